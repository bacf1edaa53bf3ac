"""Install the wheel, with only its declared dependencies, and use it from outside the checkout."""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = {
    "analysis": "analysis",
    "webapp": "webapp",
    "static": "webapp/static",
    "migrations": "webapp/migrations",
}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def build_wheel() -> Path:
    """From a copy of the tracked files, so that no earlier build's leftovers get in."""
    tracked = [Path(name) for name in run("git", "-C", ROOT, "ls-files").splitlines()]
    for file in tracked:
        ("source" / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, "source" / file)
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "./source")
    shutil.rmtree("source")
    (wheel,) = Path().glob("pairbias-*.whl")
    expected = {
        Path(SHIPPED[file.parts[0]], *file.parts[1:]).as_posix()
        for file in tracked
        if file.parts[0] in SHIPPED
    }
    missing = expected - set(zipfile.ZipFile(wheel).namelist())
    assert not missing, f"The wheel lacks {sorted(missing)}"
    return wheel


def serve_the_study(programs: Path) -> None:
    sys.path.insert(0, str(ROOT))
    from tests.webapp.servers import free_port

    command = [programs / "webapp", "serve", "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(
                found[0] for line in server.stdout if (found := re.search(r"http\S+", line))
            )
            page = urlopen(link).read().decode()
            assets = re.findall(r'(?:src|href)="([^"]+\.(?:js|css))[^"]*"', page)
            assert assets, "The page names no script or style sheet"
            for asset in assets:
                assert urlopen(urljoin(link, asset)).read()
        finally:
            server.terminate()


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    programs = Path(folder, "environment", "bin")
    run(sys.executable, "-m", "venv", programs.parent)
    run(programs / "pip", "install", "--quiet", "--disable-pip-version-check", build_wheel())
    serve_the_study(programs)
    run(programs / "webapp", "demo")
    assert list(Path("demo").glob("*.html")), "The demo left no report"
    assert "CV2NB" in run(programs / "analysis", "reproduce")
print("The wheel serves the study, runs the demo and reproduces Table 1.")
