"""Cross-validate the learners on a problem, over a range of η."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.core.errors import InputError
from analysis.learners.logistic import LogisticBaseline, PrejudiceRemover, UnfairnessHater
from analysis.learners.metrics import cv_score, fairness_metrics
from analysis.learners.naive_bayes import NaiveBayesBaseline, TwoNaiveBayes
from analysis.learners.problems import Problem
from analysis.learners.validation import Candidate, out_of_fold

_ETAS = {"pr": (1, 3, 10, 30, 100), "parity": (30,), "uh": (0.01, 0.1)}


@dataclass(frozen=True)
class Sweep:
    problem: Problem
    candidates: list[Candidate]
    log_odds: np.ndarray
    notes: list[str]

    @classmethod
    def run(
        cls, problem: Problem, methods: Collection[str], etas: Sequence[float], jobs: int
    ) -> "Sweep":
        """With no `etas`, each method is run at its own usual values."""
        notes: list[str] = []
        candidates = list(_candidates(problem, methods, etas, notes))
        log_odds, warnings = out_of_fold(candidates, problem.y, problem.fold, problem.weight, jobs)
        notes += warnings
        fitted = ~np.isnan(log_odds).any(axis=1)
        if not fitted.any():
            raise InputError(" ".join([*notes, "No method is left to report."]))
        return cls(problem, list(compress(candidates, fitted)), log_odds[fitted], notes)

    def summary(self) -> dict[str, Any]:
        """The gap in the labels, and each learner's measures on the pooled held-out folds."""
        y, groups, weight = self.problem.y, self.problem.groups, self.problem.weight
        shares = np.bincount(groups.codes, weight * y) / np.bincount(groups.codes, weight)
        rates = dict(zip(map(str, groups.categories), shares.tolist(), strict=True))
        favoured = None
        if len(rates) == 2:
            # For comparisons it is the cued side, so that the gap is the cue's pooled effect.
            favoured = groups.categories[shares.argmax() if self.problem.procedure is None else 1]
        measured: dict[str, Any] = {"favoured": favoured, "sample_weight": weight}
        rows = [
            candidate.identity | fairness_metrics(y, scores > 0, groups, **measured)
            for candidate, scores in zip(self.candidates, self.log_odds, strict=True)
        ]
        return {
            "procedure": self.problem.procedure,
            "size": len(self.problem.rows),
            "folds": int(self.problem.fold.max()) + 1,
            "positive": self.problem.classes[1],
            "rates": rates,
            "favoured": None if favoured is None else str(favoured),
            "gap_before": cv_score(y, groups, **measured),
            "rows": rows,
        }

    def predictions(self) -> pd.DataFrame:
        """Every row's held-out decision and probability of the positive class, by learner."""
        rows = self.problem.merged_into
        columns: dict[str, Any] = {"fold": self.problem.fold[rows] + 1}
        classes = pd.array(self.problem.classes)
        for candidate, scores in zip(self.candidates, self.log_odds[:, rows], strict=True):
            columns[candidate.label] = classes.take((scores > 0).astype(int))
            columns[f"{candidate.label} probability"] = expit(scores).round(6)
        return self.problem.rows.assign(**columns)


def _candidates(
    problem: Problem, methods: Collection[str], etas: Sequence[float], notes: list[str]
) -> Iterator[Candidate]:
    for method in methods:
        coded = problem.for_naive_bayes if "nb" in method else problem.for_logistic
        options: dict[str, Any] = {"sensitive": coded.sensitive}
        if method in ("lr", "lrns", "nb", "nbns"):
            baseline = NaiveBayesBaseline if "nb" in method else LogisticBaseline
            yield Candidate(
                method, baseline(drop_sensitive=method.endswith("ns"), **options), coded.X
            )
        elif method == "cv2nb":
            if (groups := coded.X[coded.sensitive].nunique()) == 2:
                yield Candidate(method, TwoNaiveBayes(**options), coded.X)
            else:
                notes.append(f"cv2nb was not run: it needs two groups, and there are {groups}.")
        else:
            for eta in sorted(set(etas)) or _ETAS[method]:
                if method != "uh":
                    remover = PrejudiceRemover(eta, parity=method == "parity", **options)
                    yield Candidate(method, remover, coded.X, eta)
                elif eta <= 1:
                    yield Candidate(method, UnfairnessHater(eta, **options), coded.X, eta)
                else:
                    notes.append("uh was not run at eta above 1, where it is degenerate.")
