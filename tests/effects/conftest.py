import pandas as pd
import pytest


@pytest.fixture
def from_counts():
    """Build a response table from (left, right, left wins, right wins), one row an answer."""

    def build(*counts, **columns):
        rows = [
            (left, right, chosen)
            for left, right, left_wins, right_wins in counts
            for chosen in [left] * left_wins + [right] * right_wins
        ]
        return pd.DataFrame(rows, columns=["left", "right", "chosen"]).assign(**columns)

    return build
