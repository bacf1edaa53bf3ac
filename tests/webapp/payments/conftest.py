import csv
import json
from pathlib import Path

import pytest


@pytest.fixture
def pay(webapp, database_url):
    """Run `webapp payments`, and return its JSON."""

    def pay(*options):
        result = webapp("payments", "--database", database_url, "--json", *options)
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return pay


@pytest.fixture
def written():
    """The rows of a table that `webapp payments` wrote."""

    def written(name):
        with Path("payments", name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return written
