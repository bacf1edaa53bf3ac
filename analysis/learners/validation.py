"""Out-of-fold predictions of several learners, fitted in parallel."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from analysis.core.errors import InputError
from analysis.core.notes import Note
from analysis.core.progress import progress
from analysis.learners.base import Learner


@dataclass(frozen=True)
class Candidate:
    """A learner, and the features in the coding that it needs."""

    method: str
    learner: Learner
    X: Any
    eta: float | None = None

    @property
    def label(self) -> str:
        return self.method if self.eta is None else f"{self.method} eta={self.eta:g}"

    @property
    def identity(self) -> dict[str, Any]:
        return {"method": self.method, "eta": self.eta, "label": self.label}


def deal_folds(strata: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Shuffle the units and deal each stratum round the folds in turn."""
    if len(strata) < folds:
        raise InputError(f"{folds} folds need {folds} rows or participants, not {len(strata)}.")
    order = np.random.default_rng(seed).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    fold = np.empty(len(strata), dtype=np.intp)
    fold[order] = np.arange(len(strata)) % folds
    return fold


def out_of_fold(
    candidates: Sequence[Candidate],
    y: np.ndarray,
    fold: np.ndarray,
    weight: np.ndarray | None = None,
    jobs: int = -1,
) -> tuple[np.ndarray, list[Note]]:
    """Each candidate's log-odds of every row, from a fit without its fold; and any warnings.

    A candidate that refuses some fold has NaN there, and its reason is among the warnings.
    """
    log_odds = np.full((len(candidates), len(y)), np.nan)
    refusals = set()

    def predict(index: int, held_out: int) -> None:
        candidate, test = candidates[index], fold == held_out
        try:
            fitted = clone(candidate.learner).fit(
                candidate.X[~test], y[~test], None if weight is None else weight[~test]
            )
            log_odds[index, test] = fitted.decision_function(candidate.X[test])
        except InputError as error:
            text = f"{candidate.label} was left out: {error}"
            refusals.add(Note("not_run", text, "caveat", method=candidate.method))

    tasks = [(index, held_out) for index in range(len(candidates)) for held_out in np.unique(fold)]
    # Threads: a fit is over long before another process could import scikit-learn.
    parallel = Parallel(jobs, require="sharedmem", return_as="generator")
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        fits = parallel(delayed(predict)(*task) for task in tasks)
        list(progress(fits, "Fitting", len(tasks)))
    return log_odds, sorted(
        refusals | {Note("fit_warning", str(each.message), "caveat") for each in caught}
    )
