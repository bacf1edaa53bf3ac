"""The measures of Kamishima and Akaho, from hard labels, in natural logarithms.

Arguments come in the order (y_true, y_pred, groups), each function taking those that it needs.

Parameters
----------
y_true, y_pred : array-like
    The true labels and the decisions, with two classes between them.
groups : array-like
    Each row's group. Several columns, such as `X[["sex", "region"]]`, are crossed.
sample_weight : array-like, optional
    A weight of 2 counts a row twice.
positive : optional
    The label that counts as positive, by default the one that sorts last.
favoured : optional
    The group whose advantage is measured, which gives the gap a sign.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr, rel_entr

from analysis.core.errors import InputError, listed
from analysis.learners.discretizer import MAX_NUMERIC_LEVELS, CaldersVerwerDiscretizer
from analysis.learners.features import as_table, checked_weights, column, column_names, factorize
from analysis.learners.sensitive import Sensitive, cross, locate, read_groups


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
    """The measures of Kamishima and Akaho: accuracy, nmi, pi, npi, uei, cv_score, pi_over_mi."""
    return Outcomes(y_true, y_pred, groups, sample_weight).measures(favoured, positive)


def group_rates(
    y_true: Any, y_pred: Any, groups: Any, *, positive: Any = None, sample_weight: Any = None
) -> pd.DataFrame:
    """A row for each group, with its `size` and three rates of positive decisions.

    `positive_rate` is among all of the group, `true_positive_rate` among those whose label is
    positive, and `false_positive_rate` among the others. A rate among nobody is NaN.
    """
    return Outcomes(y_true, y_pred, groups, sample_weight).group_rates(positive)


def equalized_odds(y_true: Any, y_pred: Any, groups: Any, *, sample_weight: Any = None) -> float:
    """The equalized-odds difference: the largest gap in true-positive or false-positive rates.

    A group with no positive labels, or no negative ones, has no part in that comparison.
    """
    return Outcomes(y_true, y_pred, groups, sample_weight).equalized_odds()


def potential_prejudice(X: Any, sensitive: Sensitive, *, sample_weight: Any = None) -> pd.Series:
    """I(X; S) for each other column of X: how much of the group it gives away (section 2.2.1).

    Columns of more than 20 values are discretised first, and missing values are skipped.
    """
    table = as_table(X)
    names = column_names(table)
    positions = locate(names, sensitive)
    group, groups = read_groups(table, positions)
    weight = checked_weights(sample_weight, len(group))
    information = {}
    for at, name in enumerate(names):
        if at in positions:
            continue
        values = pd.Series(column(table, at))
        if values.nunique() > MAX_NUMERIC_LEVELS:
            values = CaldersVerwerDiscretizer().fit_transform(values.to_frame(0))[0]
        codes, levels = factorize(values)
        cells = (codes * len(groups) + group)[codes >= 0]
        counts = np.bincount(cells, weight[codes >= 0], len(levels) * len(groups))
        information[name] = _information(counts.reshape(-1, len(groups)) / (counts.sum() or 1))
    return pd.Series(information, name="potential_prejudice", dtype=float)


class Outcomes:
    """The joint distribution of true label, predicted label and group, on axes 0, 1 and 2."""

    def __init__(self, y_true: Any, y_pred: Any, groups: Any, sample_weight: Any) -> None:
        predicted, predicted_labels = _coded(y_pred, "y_pred")
        true, true_labels = _coded(y_true, "y_true")
        groups = np.zeros(len(true)) if groups is None else groups
        group, self.groups = _coded(groups, "groups", crossed=True)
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
        self.cells = (2 * true + predicted) * len(self.groups) + group
        self.weight = checked_weights(sample_weight, len(group))
        self.counts = np.bincount(self.cells, self.weight, 4 * len(self.groups)).reshape(2, 2, -1)
        self.joint = self.counts / self.counts.sum()

    def measures(self, favoured: Any = None, positive: Any = None) -> dict[str, float]:
        return {
            "accuracy": self.accuracy(),
            "nmi": self.nmi(),
            "pi": self.pi(),
            "npi": self.npi(),
            "uei": self.uei(),
            "cv_score": self.cv_score(favoured, positive),
            "pi_over_mi": self.pi_over_mi(),
        }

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

    def positive_class(self, positive: Any) -> int:
        """Where the positive label is, on the axes of labels."""
        if positive is not None and positive not in self.labels and len(self.labels) == 2:
            raise InputError(f"positive={positive!r} is not a label: {listed(self.labels)}.")
        if positive is None and len(self.labels) == 1:
            positive = True  # a lone label is positive only if it is 1
        return 0 if positive == self.labels[0] else 1

    def group_rates(self, positive: Any = None) -> pd.DataFrame:
        yes = self.positive_class(positive)
        accepted, sizes = self.counts[:, yes], self.counts.sum(axis=1)
        with np.errstate(invalid="ignore"):
            rates = {
                "size": sizes.sum(axis=0),
                "positive_rate": accepted.sum(axis=0) / sizes.sum(axis=0),
                "true_positive_rate": accepted[yes] / sizes[yes],
                "false_positive_rate": accepted[1 - yes] / sizes[1 - yes],
            }
        return pd.DataFrame(rates, pd.Index(self.groups, tupleize_cols=False, name="group"))

    def equalized_odds(self) -> float:
        rates = self.group_rates()[["true_positive_rate", "false_positive_rate"]]
        return float((rates.max() - rates.min())[rates.count() > 1].max())

    def cv_score(self, favoured: Any = None, positive: Any = None) -> float:
        rates = self.group_rates(positive)["positive_rate"].dropna().to_dict()
        if len(rates) < 2:
            raise InputError(
                f"The CV score needs two groups, and there is only {listed([*rates])}."
            )
        if favoured is None:
            return max(rates.values()) - min(rates.values())
        if favoured not in rates:
            raise InputError(f"favoured={favoured!r} is not a group: {listed([*rates])}.")
        return rates.pop(favoured) - min(rates.values())


def _coded(values: Any, name: str, crossed: bool = False) -> tuple[np.ndarray, list[Any]]:
    columns = [values]
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) > 1:
        if shape[1:] != (1,) and not crossed:
            raise InputError(f"{name} must be one column, and its shape is {shape}.")
        table = as_table(values)
        columns = [column(table, at) for at in range(shape[1])]
    codes, levels = cross(columns)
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
