"""The fairness penalties R of Kamishima and Akaho, with their exact derivatives in the scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, logit

from analysis.learners.objective import Curvature, LogLoss, Sample, Scores

_SMALLEST_RATE = 1e-12


@dataclass(frozen=True)
class MutualInformation:
    """n·I(Y; S), with Pr[y|s] and Pr[y] the means of the predicted probabilities (equation 1)."""

    sample: Sample

    def evaluate(self, scores: Scores) -> tuple[float, np.ndarray]:
        rates, overall = self._rates(scores)
        # A large η multiplies rounding error, which log1p keeps in proportion to the gaps.
        gaps = rates - overall
        divergences = rates * np.log1p(gaps / overall)
        divergences += (1 - rates) * np.log1p(-gaps / (1 - overall))
        pull = (logit(rates) - logit(overall))[self.sample.group]
        return self.sample.sizes @ divergences, self.sample.weight * scores.dp * pull

    def curvature(self, scores: Scores) -> Curvature:
        rates, overall = self._rates(scores)
        sizes = self.sample.sizes
        pull = (logit(rates) - logit(overall))[self.sample.group]
        slope = self.sample.weight * scores.dp
        coupling = np.diag(1 / (sizes * rates * (1 - rates)))
        coupling -= 1 / (sizes.sum() * overall * (1 - overall))
        return Curvature(slope * (1 - 2 * scores.p) * pull, _by_group(self.sample, slope), coupling)

    def _rates(self, scores: Scores) -> tuple[np.ndarray, float]:
        sizes = self.sample.sizes
        rates = (self.sample.sums(scores.p) / sizes).clip(_SMALLEST_RATE, 1 - _SMALLEST_RATE)
        return rates, sizes @ rates / sizes.sum()


@dataclass(frozen=True)
class MeanFeatureInformation:
    """Equation 6, which takes Pr[y|s] and Pr[y] at the mean feature vector. It can be negative.

    The score at a mean feature vector is the mean score, so with A the expected positives of a
    group, N its size, m its mean score and m̄ everyone's, R = Σ A·(m - m̄) + N·ln[σ(-m) / σ(-m̄)].
    """

    sample: Sample

    def evaluate(self, scores: Scores) -> tuple[float, np.ndarray]:
        sample, sizes = self.sample, self.sample.sizes
        means, overall = self._mean_scores(scores)
        positives = sample.sums(scores.p)
        value = positives @ (means - overall) + sizes @ (log_expit(-means) - log_expit(-overall))
        through_means = positives / sizes - expit(means)
        through_means -= positives.sum() / sizes.sum() - expit(overall)
        slope = scores.dp * (means - overall)[sample.group] + through_means[sample.group]
        return value, sample.weight * slope

    def curvature(self, scores: Scores) -> Curvature:
        sample, sizes = self.sample, self.sample.sizes
        means, overall = self._mean_scores(scores)
        slope = sample.weight * scores.dp
        # In the order of the directions: each group's A, then each group's sum of scores.
        mixed = np.diag(1 / sizes) - 1 / sizes.sum()
        of_sums = expit(overall) * expit(-overall) / sizes.sum()
        of_sums -= np.diag(expit(means) * expit(-means) / sizes)
        return Curvature(
            slope * (1 - 2 * scores.p) * (means - overall)[sample.group],
            _by_group(sample, slope) + _by_group(sample, sample.weight),
            np.block([[np.zeros_like(mixed), mixed], [mixed, of_sums]]),
        )

    def _mean_scores(self, scores: Scores) -> tuple[np.ndarray, float]:
        sums = self.sample.sums(scores.z)
        return sums / self.sample.sizes, sums.sum() / self.sample.sizes.sum()


@dataclass(frozen=True)
class Unfairness:
    """Equation 8: the log-likelihood of the predictions of a classifier that sees only S."""

    sample: Sample

    @cached_property
    def _loss(self) -> LogLoss:
        unfair = self.sample.sums(self.sample.y) / self.sample.sizes
        return LogLoss(unfair[self.sample.group], -self.sample.weight)

    def evaluate(self, scores: Scores) -> tuple[float, np.ndarray]:
        return self._loss.evaluate(scores)

    def curvature(self, scores: Scores) -> Curvature:
        return self._loss.curvature(scores)


def _by_group(sample: Sample, values: np.ndarray) -> list[np.ndarray]:
    return [values * (sample.group == group) for group in range(len(sample.sizes))]
