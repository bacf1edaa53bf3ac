import json

import pandas as pd
import pytest
from click.testing import CliRunner

from analysis.commands import main


@pytest.fixture
def counted():
    """A response table from (left, right, left wins, right wins), with a badge's item optional."""

    def build(*displays):
        rows = [
            {"left": left, "right": right, "emphasized": badge[0] if badge else None, "chosen": won}
            for left, right, left_wins, right_wins, *badge in displays
            for won in [left] * left_wins + [right] * right_wins
        ]
        return pd.DataFrame(rows)

    return build


@pytest.fixture
def run():
    return lambda *arguments: CliRunner().invoke(main, [str(each) for each in arguments])


@pytest.fixture
def run_json(run):
    def strictly(*arguments):
        result = run(*arguments, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout, parse_constant=pytest.fail)

    return strictly
