import json
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from analysis.commands import main
from analysis.learners import PrejudiceRemover, fairness_metrics, table1

KEYS = ["accuracy", "nmi", "npi", "uei", "cv_score", "pi_over_mi"]


@pytest.fixture(scope="module")
def reproduce():
    """The command, with the table computed only once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table1, "reproduce_table1", cache(table1.reproduce_table1))
        yield lambda *options: CliRunner().invoke(main, ["reproduce", *options]).stdout


@pytest.fixture(scope="module")
def rows(reproduce):
    return {(row["method"], row["eta"]): row for row in json.loads(reproduce("--json"))["rows"]}


def test_the_printed_table_has_our_figures_above_the_papers(reproduce):
    lines = reproduce().splitlines()
    ours, published = (line.split()[-6:] for line in lines if line.startswith("NB "))
    assert ours == published == ["0.822", "0.246", "1.12e-01", "0.0679", "0.332", "4.90e-01"]
    assert max(map(len, lines)) <= 100


def test_table_1_and_the_steady_trade_off_of_the_default_remover(rows):
    every_digit = {
        ("LR", None): "0.850 0.265 5.31e-02 0.0447 0.188 2.16e-01",
        ("UH", 1): "0.696 0.205 1.11e-01 0.2116 0.400 5.84e-01",
        ("NB", None): "0.822 0.246 1.12e-01 0.0679 0.332 4.90e-01",
        ("NBns", None): "0.826 0.249 7.17e-02 0.0427 0.267 3.11e-01",
        ("CV2NB", None): "0.813 0.191 3.64e-06 0.0819 -0.002 2.05e-05",
    }
    for key, published in every_digit.items():
        ours = [rows[key][name] for name in KEYS]
        assert "{:.3f} {:.3f} {:.2e} {:.4f} {:.3f} {:.2e}".format(*ours) == published
    assert {key for key, row in rows.items() if row["matches"]} == set(every_digit)

    close = {("PR", 0.01): (0.851, 0.187), ("PR", 1): (0.843, 0.110), ("UH", 0.01): (0.851, 0.190)}
    for key, (accuracy, gap) in close.items():
        assert rows[key]["accuracy"] == pytest.approx(accuracy, abs=0.002)
        assert rows[key]["cv_score"] == pytest.approx(gap, abs=0.01)
    assert rows["LRns", None]["cv_score"] == pytest.approx(0.183, abs=0.001)

    ours = [row for (method, _), row in rows.items() if method == "PR-MI"]
    assert (ours[0]["eta"], ours[-1]["eta"]) == (0, 1000)
    assert (np.diff([row["cv_score"] for row in ours]) < 0).all()
    assert 0 < ours[-1]["cv_score"] <= 0.02
    assert min(row["accuracy"] for row in ours) >= 0.830


@pytest.mark.parametrize("eta", [0, 1, 30, 1000])
def test_parity_closes_the_gap_on_held_out_adult(adult, eta):
    X, y = adult
    remover = PrejudiceRemover(eta, sensitive="sex", parity=True)
    predicted = cross_val_predict(remover, X, y, cv=PredefinedSplit(np.arange(len(y)) % 5))
    measures = fairness_metrics(y, predicted, X["sex"])
    assert measures["cv_score"] <= 0.005
    assert measures["accuracy"] >= 0.826
