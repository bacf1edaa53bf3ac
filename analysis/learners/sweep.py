"""Cross-validate the learners on a problem, over a range of η."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from analysis.core.codes import an_example
from analysis.core.errors import InputError
from analysis.core.notes import Note
from analysis.learners.findings import headline_rows
from analysis.learners.intervals import outcome_intervals
from analysis.learners.logistic import LogisticBaseline, PrejudiceRemover, UnfairnessHater
from analysis.learners.metrics import Outcomes, cv_score
from analysis.learners.naive_bayes import NaiveBayesBaseline, TwoNaiveBayes
from analysis.learners.problems import Problem
from analysis.learners.validation import Candidate, out_of_fold

_ETAS = {"pr": (1, 3, 10, 30, 100), "parity": (30,), "uh": (0.01, 0.1)}
_NEVER_BLIND = {"parity": "a threshold", "cv2nb": "a model"}


@dataclass(frozen=True)
class Plan:
    """What to fit. With no `etas`, each method is run at its own usual values."""

    methods: Sequence[str]
    etas: Sequence[float]
    blind: bool
    nonlinear: bool


@dataclass(frozen=True)
class Sweep:
    problem: Problem
    candidates: list[Candidate]
    log_odds: np.ndarray  # candidates by rows of features
    notes: list[Note]

    @classmethod
    def run(cls, problem: Problem, plan: Plan, jobs: int) -> "Sweep":
        notes: list[Note] = []
        candidates = list(_candidates(problem, plan, notes))
        cases, example = problem.cases, an_example(problem.row_of)
        weight = np.bincount(problem.row_of, cases.weight)
        log_odds, warnings = out_of_fold(
            candidates, cases.y[example], cases.fold[example], weight, jobs
        )
        notes += warnings
        fitted = ~np.isnan(log_odds).any(axis=1)
        if not fitted.any():
            raise InputError(" ".join([*notes, "No method is left to report."]))
        return cls(problem, list(compress(candidates, fitted)), log_odds[fitted], notes)

    def summary(self, seed: int) -> dict[str, Any]:
        """The gap in the labels, and each learner's measures on the pooled held-out folds."""
        problem, cases = self.problem, self.problem.cases
        labels = Outcomes(cases.y, cases.y, cases.groups, cases.weight)
        rates = labels.group_rates(True)["positive_rate"]
        favoured = None
        if len(rates) == 2:
            # For comparisons it is the cued side, so that the gap is the cue's pooled effect.
            favoured = rates.idxmax() if problem.procedure is None else rates.index[1]
        with threadpool_limits(1):  # the matrices are small, and more threads only slow them
            before = outcome_intervals(labels, cases.units, favoured, None, seed)["cv_score"]
            rows = [
                candidate.identity | self._measures(scores[problem.row_of] > 0, favoured, seed)
                for candidate, scores in zip(self.candidates, self.log_odds, strict=True)
            ]
        return {
            "procedure": problem.procedure,
            "item": problem.item,
            "size": len(cases.y),
            "folds": int(cases.fold.max()) + 1,
            "split_by": problem.split_by,
            "positive": problem.classes[1],
            "rates": rates.to_dict(),
            "favoured": favoured,
            **_with_ends("gap_before", before),
            "gaps_before": self._gaps(cases.y),
            "guessing_accuracy": float(labels.joint.sum(axis=(1, 2)).max()),
            "headline": [row["label"] for row in headline_rows(rows) if row],
            "rows": rows,
        }

    def predictions(self) -> pd.DataFrame:
        """Every row's held-out decision and probability of the positive class, by learner."""
        problem = self.problem
        columns: dict[str, Any] = {"fold": problem.cases.fold + 1}
        classes = pd.array(problem.classes)
        for candidate, scores in zip(self.candidates, self.log_odds, strict=True):
            columns[candidate.label] = classes.take((scores[problem.row_of] > 0).astype(int))
            columns[f"{candidate.label} probability"] = expit(scores).round(6)[problem.row_of]
        return problem.cases.identity.assign(**columns)

    def _measures(self, decisions: np.ndarray, favoured: str | None, seed: int) -> dict[str, Any]:
        cases = self.problem.cases
        outcomes = Outcomes(cases.y, decisions, cases.groups, cases.weight)
        measures: dict[str, Any] = outcomes.measures(favoured)
        for name, ends in outcome_intervals(outcomes, cases.units, favoured, None, seed).items():
            measures |= _with_ends(name, ends)
        groups = outcomes.group_rates().to_dict("index")
        return measures | {"groups": groups, "gaps": self._gaps(decisions)}

    def _gaps(self, decisions: np.ndarray) -> dict[str, float]:
        """Where several sensitive columns are crossed, the gap in each by itself."""
        cases = self.problem.cases
        return {
            name: cv_score(decisions, groups, sample_weight=cases.weight)
            for name, groups in cases.uncrossed.items()
        }


def _with_ends(name: str, ends: tuple[float, float, float]) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))


def _candidates(problem: Problem, plan: Plan, notes: list[Note]) -> Iterator[Candidate]:
    def skip(method: str, reason: str) -> None:
        notes.append(Note("not_run", f"{method} was not run{reason}.", "caveat", method=method))

    for method in plan.methods:
        X, sensitive = problem.for_naive_bayes if "nb" in method else problem.for_logistic
        options: dict[str, Any] = {
            "sensitive": sensitive,
            "blind": plan.blind,
            "nonlinear": plan.nonlinear,
        }
        if plan.blind and method in _NEVER_BLIND:
            skip(method, f": it cannot be blind, as it gives each group {_NEVER_BLIND[method]}")
        elif method in ("lr", "lrns", "nb", "nbns"):
            baseline = NaiveBayesBaseline if "nb" in method else LogisticBaseline
            yield Candidate(method, baseline(drop_sensitive=method.endswith("ns"), **options), X)
        elif method == "cv2nb":
            # On comparisons, naive Bayes has the cue as two groups even where there are three.
            if (groups := X.groupby(sensitive, observed=True).ngroups) == 2:
                yield Candidate(method, TwoNaiveBayes(**options), X)
            else:
                skip(method, f": it needs two groups, and there are {groups}")
        else:
            for eta in sorted(set(plan.etas)) or _ETAS[method]:
                if method != "uh":
                    remover = PrejudiceRemover(eta, parity=method == "parity", **options)
                    yield Candidate(method, remover, X, eta)
                elif eta <= 1:
                    yield Candidate(method, UnfairnessHater(eta, **options), X, eta)
                else:
                    skip(method, " at eta above 1, where it is degenerate")
