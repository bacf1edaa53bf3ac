"""The measures of Kamishima and Akaho, from hard labels, in natural logarithms.

Arguments come in the order (y_true, y_pred, groups), each function taking those that it needs.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr, rel_entr

from analysis.core.errors import InputError, listed
from analysis.learners.discretizer import MAX_NUMERIC_LEVELS, CaldersVerwerDiscretizer
from analysis.learners.features import (
    as_table,
    checked_weights,
    column,
    column_names,
    factorize,
    locate,
)


def accuracy(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of labels predicted correctly."""
    return Outcomes(y_true, y_pred, None, sample_weight).accuracy()


def nmi(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """I(Ŷ; Y) / √(H(Ŷ)·H(Y)); 0 if either is constant."""
    return Outcomes(y_true, y_pred, None, sample_weight).nmi()


def prejudice_index(y_pred: Any, groups: Any, *, sample_weight: Any = None) -> float:
    """PI = I(Ŷ; S), equation 1."""
    return Outcomes(y_pred, y_pred, groups, sample_weight).pi()


def normalized_prejudice_index(y_pred: Any, groups: Any, *, sample_weight: Any = None) -> float:
    """NPI = I(Ŷ; S) / √(H(Ŷ)·H(S)), equation 2; 0 if either is constant."""
    return Outcomes(y_pred, y_pred, groups, sample_weight).npi()


def underestimation_index(
    y_true: Any, y_pred: Any, groups: Any, *, sample_weight: Any = None
) -> float:
    """UEI, equation 3: the Hellinger distance between Pr[Y, S] and Pr[Ŷ, S]."""
    return Outcomes(y_true, y_pred, groups, sample_weight).uei()


def cv_score(
    y_pred: Any,
    groups: Any,
    *,
    favoured: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
) -> float:
    """The Calders-Verwer score: the highest group's rate of positive decisions less the lowest's.

    With `favoured` it is signed, as in the paper: that group's rate less the lowest other rate.
    `positive` is then the label that counts as positive, by default the one that sorts last.
    """
    return Outcomes(y_pred, y_pred, groups, sample_weight).cv_score(favoured, positive)


def pi_over_mi(y_true: Any, y_pred: Any, groups: Any, *, sample_weight: Any = None) -> float:
    """I(Ŷ; S) / I(Ŷ; Y): prejudice per unit of information; NaN if there is no information."""
    return Outcomes(y_true, y_pred, groups, sample_weight).pi_over_mi()


def fairness_metrics(
    y_true: Any,
    y_pred: Any,
    groups: Any,
    *,
    favoured: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
) -> dict[str, float]:
    """All of the above: accuracy, nmi, pi, npi, uei, cv_score and pi_over_mi."""
    outcomes = Outcomes(y_true, y_pred, groups, sample_weight)
    return {
        "accuracy": outcomes.accuracy(),
        "nmi": outcomes.nmi(),
        "pi": outcomes.pi(),
        "npi": outcomes.npi(),
        "uei": outcomes.uei(),
        "cv_score": outcomes.cv_score(favoured, positive),
        "pi_over_mi": outcomes.pi_over_mi(),
    }


def potential_prejudice(X: Any, sensitive: str | int) -> pd.Series:
    """I(X; S) for each other column of X: how much of the group it gives away (section 2.2.1).

    Columns of more than 20 values are discretised first, and missing values are skipped.
    """
    table = as_table(X)
    names = column_names(table)
    position = locate(names, sensitive)
    group, groups = _coded(column(table, position), "the sensitive column")
    information = {}
    for at, name in enumerate(names):
        if at == position:
            continue
        values = pd.Series(column(table, at))
        if values.nunique() > MAX_NUMERIC_LEVELS:
            values = CaldersVerwerDiscretizer().fit_transform(values.to_frame(0))[0]
        codes, levels = factorize(values)
        cells = (codes * len(groups) + group)[codes >= 0]
        counts = np.bincount(cells, minlength=len(levels) * len(groups))
        information[name] = _information(counts.reshape(-1, len(groups)) / max(len(cells), 1))
    return pd.Series(information, name="potential_prejudice", dtype=float)


class Outcomes:
    """The joint distribution of true label, predicted label and group, on axes 0, 1 and 2."""

    def __init__(self, y_true: Any, y_pred: Any, groups: Any, sample_weight: Any) -> None:
        predicted, predicted_labels = _coded(y_pred, "y_pred")
        true, true_labels = _coded(y_true, "y_true")
        group, self.groups = _coded(np.zeros(len(true)) if groups is None else groups, "groups")
        if not len(true) == len(predicted) == len(group) > 0:
            raise InputError("The labels and groups must be equally long, and not empty.")
        self.labels = sorted(
            {*true_labels, *predicted_labels}, key=lambda v: (isinstance(v, str), v)
        )
        if len(self.labels) > 2:
            raise InputError(
                f"These measures need two classes, and the labels are {listed(self.labels)}. "
                "Pass decisions rather than probabilities, coded like the true labels."
            )
        true = np.array([self.labels.index(label) for label in true_labels])[true]
        predicted = np.array([self.labels.index(label) for label in predicted_labels])[predicted]
        cells = (2 * true + predicted) * len(self.groups) + group
        counts = np.bincount(
            cells, checked_weights(sample_weight, len(cells)), 4 * len(self.groups)
        )
        self.joint = counts.reshape(2, 2, -1) / counts.sum()

    def accuracy(self) -> float:
        return float(self.joint.sum(axis=2).trace())

    def nmi(self) -> float:
        return _normalised_information(self.joint.sum(axis=2))

    def pi(self) -> float:
        return _information(self.joint.sum(axis=0))

    def npi(self) -> float:
        return _normalised_information(self.joint.sum(axis=0))

    def uei(self) -> float:
        difference = np.sqrt(self.joint.sum(axis=1)) - np.sqrt(self.joint.sum(axis=0))
        return float(np.sqrt((difference**2).sum() / 2))

    def pi_over_mi(self) -> float:
        information = _information(self.joint.sum(axis=2))
        return self.pi() / information if information > 1e-15 else np.nan

    def cv_score(self, favoured: Any = None, positive: Any = None) -> float:
        if positive is not None and positive not in self.labels and len(self.labels) == 2:
            raise InputError(f"positive={positive!r} is not a label: {listed(self.labels)}.")
        decisions = self.joint.sum(axis=0)
        accepted = decisions[0 if positive == self.labels[0] else 1]
        rates = {
            group: float(share / size)
            for group, share, size in zip(self.groups, accepted, decisions.sum(axis=0), strict=True)
            if size > 0
        }
        if len(rates) < 2:
            raise InputError(
                f"The CV score needs two groups, and there is only {listed([*rates])}."
            )
        if favoured is None:
            return max(rates.values()) - min(rates.values())
        if favoured not in rates:
            raise InputError(f"favoured={favoured!r} is not a group: {listed([*rates])}.")
        return rates.pop(favoured) - min(rates.values())


def _coded(values: Any, name: str) -> tuple[np.ndarray, list[Any]]:
    if len(shape := getattr(values, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise InputError(f"{name} must be one column, and its shape is {shape}.")
        values = np.ravel(values)
    codes, levels = factorize(values)
    if (codes < 0).any():
        raise InputError(f"There are {(codes < 0).sum():,} missing values in {name}. Drop them.")
    return codes, levels


def _information(joint: np.ndarray) -> float:
    return max(float(rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum()), 0.0)


def _normalised_information(joint: np.ndarray) -> float:
    entropies = entr(joint.sum(axis=0)).sum(), entr(joint.sum(axis=1)).sum()
    return (
        _information(joint) / float(np.sqrt(np.prod(entropies))) if min(entropies) > 1e-12 else 0.0
    )
