"""Logistic regression with a fairness penalty: LR, PR and UH are one core and three penalties."""

import warnings
from collections.abc import Callable
from numbers import Integral, Real

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from analysis.core.errors import InputError, listed
from analysis.learners.base import Learner
from analysis.learners.design import design_matrix
from analysis.learners.features import Features
from analysis.learners.objective import LogLoss, Matrix, Objective, Sample, Scores, Term
from analysis.learners.parity import parity_thresholds
from analysis.learners.penalties import MeanFeatureInformation, MutualInformation, Unfairness
from analysis.learners.sensitive import Sensitive
from analysis.learners.shapes import Shapes
from analysis.learners.solver import minimise

_PREJUDICE: dict[str, Callable[[Sample], Term]] = {
    "mutual_information": MutualInformation,
    "equation6": MeanFeatureInformation,
}
_LARGEST_VALUE = 1e100


class LogisticLearner(Learner):
    """A learner that minimises -log-likelihood + η·R + (λ/2)·‖w‖², summed over rows.

    It has these parameters and attributes beside those of `Learner`.

    Parameters
    ----------
    l2 : float, default=1
        The ridge penalty λ; scikit-learn's C is 1/λ.
    fit_intercept : bool, default=True
        Add an unpenalised intercept. Without one, it matters which group sorts first.
    max_iter : int, default=1000
        Stop with a ConvergenceWarning after this many steps.

    Attributes
    ----------
    coef_, coef_names_, intercept_ : arrays
        The weights, in X's order and units, what each belongs to, and the intercept.
    thresholds_ : array
        What is taken off each group's log-odds. It is zero except under `parity=True`.
    n_iter_, converged_ : int, bool
        The steps taken, and whether they reached the optimum.
    """

    eta: float
    l2: float
    fit_intercept: bool
    max_iter: int

    def _penalty(self, sample: Sample) -> Term | None:
        return None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not (isinstance(self.eta, Real) and 0 <= self.eta < np.inf):
            raise InputError(f"eta must be a finite number of at least 0, not {self.eta!r}.")
        if not (isinstance(self.l2, Real) and 0 < self.l2 < np.inf):
            raise InputError(f"l2 must be a finite number above 0, not {self.l2!r}.")
        if not (isinstance(self.max_iter, Integral) and self.max_iter > 0):
            raise InputError(f"max_iter must be a whole number above 0, not {self.max_iter!r}.")

    def _fit(self, features: Features, sample: Sample) -> None:
        self._refuse_gaps(features)
        numeric = [self._schema.names[at] for at in self._schema.numeric]
        self._shapes = Shapes()
        if self.nonlinear:
            self._shapes = Shapes.learn(features.numbers, numeric, sample)
        centre = np.zeros(len(numeric))
        if self.fit_intercept and isinstance(features.numbers, np.ndarray):
            # A column far from zero, such as a timestamp, is all but a copy of the intercept.
            centre = sample.weight @ features.numbers / sample.weight.sum()
        design = self._design(features, sample.group, self.fit_intercept, centre)
        weights = self._solve(design, sample)
        scores = design @ weights
        loss, _ = LogLoss(sample.y, sample.weight).evaluate(Scores(scores))
        if loss > 1.001 * np.log(2) * sample.sizes.sum():
            self._object_to_breakdown()
        self.thresholds_ = self._thresholds(scores, sample)
        self._weights, intercept = np.split(weights, [-1]) if self.fit_intercept else (weights, 0)
        self.intercept_ = np.atleast_1d(intercept - centre @ self._weights[: len(centre)])
        positions, names = self._design_columns()
        order = np.argsort(positions, kind="stable")
        self.coef_, self.coef_names_ = self._weights[None, order], np.array(names, object)[order]

    def _solve(self, design: Matrix, sample: Sample) -> np.ndarray:
        """The weights that minimise this learner's objective."""
        objective = Objective(design, sample, self._ridge(design), self._penalty(sample), self.eta)
        start = np.zeros(design.shape[1])
        weights, self.n_iter_, self.converged_ = minimise(objective, start, self.max_iter)
        if not self.converged_:
            warnings.warn(
                f"{type(self).__name__} did not converge in {self.n_iter_} iterations, so its "
                "weights are not the optimum. Raise max_iter or l2, or lower eta.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return weights

    def _object_to_breakdown(self) -> None:
        """Called if the fit is worse than a coin's, which takes a penalty that can be negative."""

    def _ridge(self, design: Matrix) -> np.ndarray:
        ridge = np.full(design.shape[1], float(self.l2))
        if self.fit_intercept:
            ridge[-1] = 0
        return ridge

    def _thresholds(self, scores: np.ndarray, sample: Sample) -> np.ndarray:
        return np.zeros(len(self.groups_))

    def _log_odds(self, features: Features, group: np.ndarray) -> np.ndarray:
        self._refuse_gaps(features)
        scores = self._design(features, group, intercept=False) @ self._weights
        return scores + self.intercept_[0] - self.thresholds_[group]

    def _design(
        self,
        features: Features,
        group: np.ndarray,
        intercept: bool,
        centre: np.ndarray | None = None,
    ) -> Matrix:
        numbers = features.numbers
        curves, steps = self._shapes.expand(numbers)
        if centre is not None and centre.any():
            numbers -= centre
        if curves:
            numbers = sparse.hstack([sparse.csr_array(numbers), *curves], format="csr")
        sizes = map(len, self._schema.levels.values())
        categories = [*steps, *zip(features.codes, sizes, strict=True)]
        groups = len(self.groups_) if self._decides_by_group else 1
        return design_matrix(numbers, categories, group, groups, intercept)

    def _design_columns(self) -> tuple[list[int], list[str]]:
        """For each weight, the column of X that it belongs to, and a name."""
        names, numeric, levels = self._schema.names, self._schema.numeric, self._schema.levels
        columns = [(at, str(names[at])) for at in numeric]
        columns += [(numeric[index], name) for index, name in self._shapes.columns()]
        columns += [(at, f"{names[at]}={level}") for at in levels for level in levels[at]]
        if self._decides_by_group:
            for group in self.groups_[0 if len(self.groups_) > 2 else 1 :]:
                values = group if len(self._positions) > 1 else [group]
                parts = zip(self._positions, values, strict=True)
                name = " & ".join(f"{names[at]}={value}" for at, value in parts)
                columns.append((self._positions[0], name))
        return [at for at, _ in columns], [name for _, name in columns]

    def _refuse_gaps(self, features: Features) -> None:
        totals = abs(features.numbers).sum(axis=0)
        faulty = np.flatnonzero(~(totals < _LARGEST_VALUE))
        if len(faulty):
            names = [self._schema.names[self._schema.numeric[at]] for at in faulty]
            raise InputError(
                f"X has missing (NaN), infinite or absurdly large numbers in {listed(names)}. "
                "Fill them in, with sklearn.impute.SimpleImputer for example, or drop those rows."
            )


class LogisticBaseline(LogisticLearner):
    """Logistic regression with no fairness penalty: the LR of Kamishima and Akaho.

    `Learner` and `LogisticLearner` describe the other parameters and the attributes.

    Parameters
    ----------
    drop_sensitive : bool, default=False
        Never read the sensitive columns, which gives their LRns. With no penalty to use the groups
        in, `blind=True` does the same.
    """

    eta = 0.0
    _is_baseline = True

    def __init__(
        self,
        *,
        sensitive: Sensitive | None = None,
        blind: bool = False,
        nonlinear: bool = False,
        drop_sensitive: bool = False,
        l2: float = 1.0,
        fit_intercept: bool = True,
        max_iter: int = 1000,
    ) -> None:
        self.sensitive = sensitive
        self.blind = blind
        self.nonlinear = nonlinear
        self.drop_sensitive = drop_sensitive
        self.l2 = l2
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter

    @property
    def _ignores_groups(self) -> bool:
        return self.drop_sensitive or self.blind or super()._ignores_groups


class PrejudiceRemover(LogisticLearner):
    """Logistic regression that pays for the information its predictions carry about a group.

    Equation 7 of Kamishima and Akaho, *Fairness-Aware Learning: A Regularization Approach*.
    `Learner` and `LogisticLearner` describe the other parameters and the attributes.

    Parameters
    ----------
    eta : float, default=30
        The price η of prejudice. 0 is plain logistic regression.
    parity : bool, default=False
        Also move each group's threshold until all have the same rate of positive decisions. This
        needs each person's group, so it cannot be `blind`.
    penalty : {"mutual_information", "equation6"}, default="mutual_information"
        The true mutual information, or the paper's approximation, which breaks down as η grows.
    """

    def __init__(
        self,
        eta: float = 30.0,
        *,
        sensitive: Sensitive | None = None,
        blind: bool = False,
        nonlinear: bool = False,
        parity: bool = False,
        penalty: str = "mutual_information",
        l2: float = 1.0,
        fit_intercept: bool = True,
        max_iter: int = 1000,
    ) -> None:
        self.eta = eta
        self.sensitive = sensitive
        self.blind = blind
        self.nonlinear = nonlinear
        self.parity = parity
        self.penalty = penalty
        self.l2 = l2
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.penalty not in list(_PREJUDICE):
            raise InputError(f"penalty must be one of {listed([*_PREJUDICE])}: {self.penalty!r}.")
        if self.parity and self.blind:
            raise InputError(
                "parity=True cannot be blind: it gives each group a threshold of its own. With "
                "blind=True, leave parity out and choose eta to close the gap."
            )

    def _penalty(self, sample: Sample) -> Term:
        return _PREJUDICE[self.penalty](sample)

    def _object_to_breakdown(self) -> None:
        raise InputError(
            f"eta={self.eta} makes equation 6 degenerate on these data: the penalty turns negative "
            "and the fit ends worse than guessing. Lower eta, or use the default penalty."
        )

    def _thresholds(self, scores: np.ndarray, sample: Sample) -> np.ndarray:
        if not self.parity or len(self.groups_) == 1:
            return super()._thresholds(scores, sample)
        thresholds = parity_thresholds(scores, sample)
        if len(np.unique(scores > thresholds[sample.group])) == 1:
            warnings.warn(
                "With parity=True every row gets the same decision: no other thresholds give the "
                "groups equal rates more accurately. Add features that tell rows apart.",
                stacklevel=4,
            )
        return thresholds


class UnfairnessHater(LogisticLearner):
    """Logistic regression that moves away from a classifier which sees only the group.

    Equation 9 of Kamishima and Akaho. It is here for comparison: on Adult it *widens* the gap
    between the groups.
    `Learner` and `LogisticLearner` describe the other parameters and the attributes.

    Parameters
    ----------
    eta : float, default=0.01
        How far to move, from 0 to 1. Above 1 the objective has no minimum.
    """

    def __init__(
        self,
        eta: float = 0.01,
        *,
        sensitive: Sensitive | None = None,
        blind: bool = False,
        nonlinear: bool = False,
        l2: float = 1.0,
        fit_intercept: bool = True,
        max_iter: int = 1000,
    ) -> None:
        self.eta = eta
        self.sensitive = sensitive
        self.blind = blind
        self.nonlinear = nonlinear
        self.l2 = l2
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.eta > 1:
            raise InputError(
                f"eta={self.eta} makes the unfairness hater's objective degenerate: above 1 its "
                "data term is concave, and the classifier collapses to one class. Use 0 to 1."
            )

    def _penalty(self, sample: Sample) -> Term:
        return Unfairness(sample)

    def _object_to_breakdown(self) -> None:
        message = (
            f"eta={self.eta} makes the unfairness hater's objective degenerate on these data: only "
            "the ridge holds its weights back, and its probabilities are worse than guessing. "
            "Lower eta, raise l2, or scale the numeric columns."
        )
        if not self.converged_:
            raise InputError(message)
        warnings.warn(message, stacklevel=4)

    def _ridge(self, design: Matrix) -> np.ndarray:
        # At η = 1 the intercept drops out of the objective; a ridge holds it still until `_solve`.
        return np.maximum(super()._ridge(design), self.l2 if self.eta == 1 else 0)

    def _solve(self, design: Matrix, sample: Sample) -> np.ndarray:
        weights = super()._solve(design, sample)
        if self.eta == 1 and self.fit_intercept:
            # The limit as η → 1: the predicted probabilities average to the share of positives.
            scores = design @ weights
            reach = np.abs(scores).max() + 50
            weights[-1] += optimize.brentq(
                lambda shift: sample.weight @ (expit(scores + shift) - sample.y), -reach, reach
            )
        return weights
