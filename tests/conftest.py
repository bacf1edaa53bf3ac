import gc
import os
from pathlib import Path

import pytest

# The workers already fill the cores. numpy and scikit-learn read these when first imported.
for library in ("OPENBLAS", "MKL", "OMP"):
    os.environ[f"{library}_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets that may not be copied into the project."""
    folder = os.environ.get("PAIRBIAS_TEST_DATA")
    if not folder:
        pytest.skip("PAIRBIAS_TEST_DATA does not name the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def cases():
    """The folder of small, made-up inputs."""
    return Path(__file__).parent / "cases"


def pytest_collection_finish():
    gc.freeze()  # or each full collection would look through every library again


def pytest_sessionfinish(session):
    """CI installs everything that the tests need, so a skip there is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nA skipped test is a failure in CI.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
