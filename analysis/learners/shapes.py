"""A fitted shape for each numeric feature: a smooth curve, and steps where the labels jump.

The curve is a spline on the feature's quartiles. The steps are the leaves of a decision tree on
that feature alone, which finds thresholds that no quantile would hit, such as a tax bracket. Both
only add columns to the design, so the fairness penalty and the ridge apply to them as to any other.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import SplineTransformer
from sklearn.tree import DecisionTreeClassifier

from analysis.core.errors import InputError
from analysis.learners.discretizer import bin_codes, quartile_cuts
from analysis.learners.objective import Sample

MAX_SHAPES = 500
_MOST_STEPS = 32
_FEWEST_ROWS = 5
# A step must raise the log-likelihood by this much. The best of all cuts in pure noise does so
# about one time in ten, so a feature without jumps mostly gets none.
_LEAST_GAIN = 5


class Shape(NamedTuple):
    position: int  # among the numeric columns
    name: Hashable
    curve: SplineTransformer
    cuts: np.ndarray


@dataclass(frozen=True)
class Shapes:
    shapes: Sequence[Shape] = ()

    @classmethod
    def learn(
        cls, numbers: np.ndarray | sparse.csc_array, names: Sequence[Hashable], sample: Sample
    ) -> Self:
        shapes: list[Shape] = []
        for index, name in enumerate(names):
            codes, distinct = pd.factorize(_dense_column(numbers, index), sort=True)
            if len(distinct) <= 2:
                continue  # a straight line already fits two values exactly
            if len(shapes) == MAX_SHAPES:
                raise InputError(
                    f"nonlinear=True shapes up to {MAX_SHAPES} numeric features, and X has more. "
                    "Select features first, or leave it out."
                )
            counts = np.bincount(codes, sample.weight)
            knots = np.unique([distinct[0], *quartile_cuts(distinct, counts), distinct[-1]])
            curve = SplineTransformer(degree=2, knots=knots[:, None]).fit(knots[:, None])
            cuts = step_cuts(distinct, counts, np.bincount(codes, sample.weight * sample.y))
            shapes.append(Shape(index, name, curve, cuts))
        return cls(shapes)

    def expand(
        self, numbers: np.ndarray | sparse.csc_array
    ) -> tuple[list[sparse.csr_array], list[tuple[np.ndarray, int]]]:
        """The curves as blocks of columns, and the steps as (codes, levels) categories."""
        curves, steps = [], []
        for index, _, curve, cuts in self.shapes:
            codes, distinct = pd.factorize(_dense_column(numbers, index))
            curves.append(sparse.csr_array(curve.transform(distinct[:, None]))[codes])
            if len(cuts):
                steps.append((bin_codes(distinct, cuts)[codes], len(cuts) + 1))
        return curves, steps

    def columns(self) -> list[tuple[int, str]]:
        """For each column of `expand`, the numeric column that it comes from, and a name."""
        curves = [
            (index, f"{name}: spline {number + 1}")
            for index, name, curve, _ in self.shapes
            for number in range(curve.n_features_out_)
        ]
        return curves + [
            (index, f"{name} in ({low:g}, {high:g}]")
            for index, name, _, cuts in self.shapes
            if len(cuts)
            for low, high in pairwise([-np.inf, *cuts, np.inf])
        ]


def step_cuts(distinct: np.ndarray, counts: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """Where the share of positives jumps, given the rows and positives at each sorted value."""
    total = counts.sum()
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=_MOST_STEPS,
        min_weight_fraction_leaf=min(_FEWEST_ROWS / total, 0.5),
        min_impurity_decrease=_LEAST_GAIN / np.log(2) / total,
        random_state=0,
    )
    # A tree works in single precision, which keeps ranks apart where it would merge timestamps.
    ranks = np.arange(len(distinct), dtype=np.float32).repeat(2)
    weight = np.column_stack([counts - positives, positives]).ravel().clip(min=0)
    tree.fit(ranks[:, None], np.tile([0, 1], len(distinct)), weight)
    below = np.sort(tree.tree_.threshold[tree.tree_.feature == 0]).astype(int)
    return (distinct[below] + distinct[below + 1]) / 2


def _dense_column(numbers: np.ndarray | sparse.csc_array, index: int) -> np.ndarray:
    if isinstance(numbers, np.ndarray):
        return numbers[:, index]
    return numbers[:, [index]].toarray().ravel()
