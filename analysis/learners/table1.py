"""Table 1 of Kamishima and Akaho, recomputed in the paper's own coding of Adult."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.learners.adult import load_adult
from analysis.learners.discretizer import CaldersVerwerDiscretizer
from analysis.learners.logistic import LogisticBaseline, PrejudiceRemover, UnfairnessHater
from analysis.learners.metrics import fairness_metrics
from analysis.learners.naive_bayes import NaiveBayesBaseline, TwoNaiveBayes
from analysis.learners.validation import Candidate, out_of_fold

FORMATS = {
    "accuracy": ".3f",
    "nmi": ".3f",
    "npi": ".2e",
    "uei": ".4f",
    "cv_score": ".3f",
    "pi_over_mi": ".2e",
}
"""The table's columns, and the digits that the paper prints."""

PUBLISHED: dict[tuple[str, float | None], tuple[float, ...]] = {
    ("LR", None): (0.850, 0.265, 5.31e-2, 0.0447, 0.188, 2.16e-1),
    ("LRns", None): (0.850, 0.264, 4.50e-4, 0.0407, -0.031, 9.66e-4),
    ("PR", 0.01): (0.851, 0.267, 5.08e-2, 0.0398, 0.187, 2.06e-1),
    ("PR", 1): (0.843, 0.243, 1.78e-2, 0.0548, 0.110, 7.88e-2),
    ("PR", 2): (0.756, 0.149, 1.84e-1, 0.1230, 0.444, 1.33),
    ("PR", 10): (0.588, 0.037, 6.02e-2, 0.2697, -0.297, 1.77),
    ("UH", 0.01): (0.851, 0.267, 5.16e-2, 0.0375, 0.190, 2.08e-1),
    ("UH", 1): (0.696, 0.205, 1.11e-1, 0.2116, 0.400, 5.84e-1),
    ("NB", None): (0.822, 0.246, 1.12e-1, 0.0679, 0.332, 4.90e-1),
    ("NBns", None): (0.826, 0.249, 7.17e-2, 0.0427, 0.267, 3.11e-1),
    ("CV2NB", None): (0.813, 0.191, 3.64e-6, 0.0819, -0.002, 2.05e-5),
}

_EXPLANATIONS = (
    "LRns: the published CV score of -0.031 is very likely an error. Its accuracy and NMI agree "
    "with ours, and the authors' 2012 results give 0.184. Dropping the sensitive feature does not "
    "remove the gap, because the other features stand in for it.",
    "PR at eta 0.01 and 1, UH at eta 0.01: close, but not to every digit. We solve each objective "
    "to convergence; the paper does not say where its optimiser stopped.",
    "PR at eta 2 and 10: equation 6 is not a mutual information and can turn negative, so the "
    "objective has minima far from any useful classifier. Which one is reached depends on the "
    "optimiser, so the figures differ; both show the breakdown.",
    "LR and LRns are fitted at lambda = 10, which gives the published LR row, and PR and UH at "
    "the paper's stated 0.1.",
    "UH widens the gap between the sexes as eta grows, in the paper as here.",
    "PR-MI is our default PrejudiceRemover, which penalises the true mutual information, and "
    "PR-MI-parity adds parity=True. They are not in the paper.",
    "Data: the test split of UCI Adult, by Barry Becker and Ronny Kohavi (CC BY 4.0).",
)


class _AsPublished:
    """Keeps the degenerate fits that the public classes object to, since the table shows them."""

    def _object_to_breakdown(self) -> None:
        pass


class _Remover(_AsPublished, PrejudiceRemover):
    pass


class _Hater(_AsPublished, UnfairnessHater):
    pass


def reproduce_table1(jobs: int = -1) -> pd.DataFrame:
    """Our figures by method, the `published` ones, and whether every printed digit `matches`."""
    X, income = load_adult()
    y = (income == ">50K").to_numpy()
    levels = CaldersVerwerDiscretizer(sensitive="sex").fit_transform(X).astype("category")
    candidates = _candidates(levels)
    log_odds, warnings = out_of_fold(candidates, y, np.arange(len(y)) % 5, jobs=jobs)
    rows = []
    for candidate, scores in zip(candidates, log_odds, strict=True):
        ours = fairness_metrics(y, scores > 0, levels["sex"], favoured="Male")
        row = candidate.identity | ours
        if figures := PUBLISHED.get((candidate.method, candidate.eta)):
            published = dict(zip(FORMATS, figures, strict=True))
            rows.append(
                row | {"published": published, "matches": printed(ours) == printed(published)}
            )
        else:
            rows.append(row | {"published": None, "matches": None})
    table = pd.DataFrame(rows)
    table.attrs["notes"] = [*warnings, *_EXPLANATIONS]
    return table


def printed(figures: dict[str, float]) -> list[str]:
    return [format(figures[name], digits) for name, digits in FORMATS.items()]


def paper_indicators(levels: pd.DataFrame) -> pd.DataFrame:
    """An indicator per level: one for a feature of two levels, and none for a missing value."""
    indicators = [
        pd.get_dummies(values, prefix=name, drop_first=values.nunique() == 2, dtype=np.int8)
        for name, values in levels.items()
    ]
    return pd.concat(indicators, axis="columns").rename(columns={"sex_Male": "sex"})


def _candidates(levels: pd.DataFrame) -> list[Candidate]:
    # The paper penalises its intercept. Its λ is 0.1, but its LR rows come out only at λ = 10, as
    # they would if 0.1 had been passed as a library's C = 1/λ.
    indicators = paper_indicators(levels).assign(intercept=1)
    coded = sparse.csr_array(indicators.to_numpy(float))
    paper: dict[str, Any] = {"sensitive": indicators.columns.get_loc("sex"), "fit_intercept": False}
    return [
        Candidate("LR", LogisticBaseline(l2=10, **paper), coded),
        Candidate("LRns", LogisticBaseline(l2=10, drop_sensitive=True, **paper), coded),
        *(
            Candidate("PR", _Remover(eta, penalty="equation6", l2=0.1, **paper), coded, eta)
            for eta in (0.01, 1, 2, 10)
        ),
        *(Candidate("UH", _Hater(eta, l2=0.1, **paper), coded, eta) for eta in (0.01, 1)),
        Candidate("NB", NaiveBayesBaseline(sensitive="sex"), levels),
        Candidate("NBns", NaiveBayesBaseline(sensitive="sex", drop_sensitive=True), levels),
        Candidate("CV2NB", TwoNaiveBayes(sensitive="sex"), levels),
        *(
            Candidate("PR-MI", PrejudiceRemover(eta, sensitive="sex"), levels, eta)
            for eta in (0, 1, 10, 30, 100, 1000)
        ),
        Candidate("PR-MI-parity", PrejudiceRemover(30, sensitive="sex", parity=True), levels, 30),
    ]
