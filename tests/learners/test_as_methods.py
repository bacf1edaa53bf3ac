"""The learners as debiasing methods: their matrices, and the errors of those."""

import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.debiasing.estimate import scores
from analysis.debiasing.learned import MAX_ITEMS, learned
from analysis.debiasing.pairs import Pairs
from analysis.inference.resampling import Resampler
from analysis.learners import (
    LogisticBaseline,
    NaiveBayesBaseline,
    PrejudiceRemover,
    TwoNaiveBayes,
    UnfairnessHater,
    pair_design,
)
from analysis.reading.comparisons import read_comparisons

LEARNERS = {
    "pr": PrejudiceRemover,
    "uh": partial(UnfairnessHater, 0.1),
    "cv2nb": TwoNaiveBayes,
    "lr": LogisticBaseline,
    "nb": NaiveBayesBaseline,
}
pytestmark = pytest.mark.filterwarnings("error")
every_method = pytest.mark.parametrize("method", LEARNERS)
every_procedure = pytest.mark.parametrize("procedure", ["random", "bandwagon", "badge"])


@pytest.fixture(scope="module")
def responses():
    arms = {"random": 20, "popular_emphasized": 15, "unpopular_emphasized": 11, "per_question": 20}
    table = analysis.simulate(analysis.Crowd(items=6), arms=arms, questions=20)
    tie = table.index % 17 == 0
    return table.assign(tie=tie, chosen=table["chosen"].mask(tie))


def estimate(method, data, resamples=0):
    return learned(method, data, Resampler(data, resamples, 0), Pairs.every(len(data.items)))


def of_table(**columns):
    (data,) = read_comparisons(pd.DataFrame(columns)).procedures.values()
    return data


def by_equation_2(learner, design, weight, items):
    """The public estimator on the public design, asked about every pair under every cue."""
    fitted = learner(sensitive="cue").fit(design.X, design.y, weight)
    first, second = np.indices((len(items),) * 2).reshape(2, -1)
    if "item" in design.X:
        X = pd.DataFrame({"item": np.take(items, first), "other": np.take(items, second)})
    else:
        identity = np.eye(len(items))
        X = pd.DataFrame(identity[first] - identity[second], columns=design.X.columns[:-1])
    shares = pd.Series(weight).groupby(design.X["cue"]).sum() / weight.sum()
    preferred = sum(
        share * fitted.predict_proba(X.assign(cue=cue))[:, 1].reshape(len(items), -1)
        for cue, share in shares[shares > 0].items()
    )
    return (preferred + 1 - preferred.T) / 2


@every_method
@every_procedure
def test_the_matrix_is_that_of_the_public_estimator_also_on_resamples(responses, method, procedure):
    data = read_comparisons(responses).procedures[procedure]
    design = pair_design(responses, procedure, coding="categorical" if "nb" in method else "signed")
    drawn = np.random.default_rng(0).poisson(1, data.people)[data.person]
    badged = data.displays.cued[data.display] != 0
    for times in (np.ones(len(data)), drawn, badged * 1.0):
        matrix = estimate(method, replace(data, weight=times)).matrix
        weight = design.sample_weight * pd.Series(times, data.row)[design.rows["response"]]
        expected = by_equation_2(LEARNERS[method], design, weight.to_numpy(), data.items)
        np.testing.assert_allclose(matrix, expected, atol=1e-6)
        np.testing.assert_allclose(matrix + matrix.T, 1)


@every_method
@every_procedure
def test_the_errors_are_those_that_refitting_gives(responses, method, procedure):
    data = read_comparisons(responses).procedures[procedure]
    pairs = Pairs.every(len(data.items))
    # Each display has a change of its own, of the size that sampling makes.
    rng = np.random.default_rng(0)
    noise = np.sqrt(data.totals / 5)[:, None] * rng.normal(size=(len(data.totals), 6))
    noise = noise.clip(-data.wins[:, None], (data.totals - data.wins)[:, None])

    class FixedNoise(Resampler):
        def win_noise(self, residuals, unit):
            yield noise

    found = learned(method, data, FixedNoise(data, 6, 0), pairs)
    refitted = [
        estimate(method, replace(data, won=data.won + (change / data.totals)[data.display])).matrix
        for change in noise.T
    ]
    for errors, read in ((found.pair_errors, pairs.read), (found.score_errors, scores)):
        expected = np.array([read(matrix) - read(found.matrix) for matrix in refitted])
        # CV2NB reaches parity in steps, which no derivative follows exactly.
        tolerance = 0.2 if method == "cv2nb" else 0.12
        assert np.std(errors.draws - expected) < tolerance * np.std(expected)


@every_method
def test_the_errors_have_the_spread_of_repeated_studies(method, studies):
    pairs = Pairs.every(6)
    found = [estimate(method, data, resamples=200 * (at < 10)) for at, data in enumerate(studies)]
    matrices = [
        pd.DataFrame(each.matrix, data.items, data.items).sort_index().sort_index(axis=1)
        for each, data in zip(found, studies, strict=True)
    ]
    spread = np.var([pairs.read(matrix.to_numpy()) for matrix in matrices], axis=0, ddof=1).mean()
    claimed = np.mean([each.pair_errors.spread.variance for each in found[:10]])
    assert np.sqrt(claimed / spread) == pytest.approx(1, abs=0.15)


@pytest.fixture(scope="module")
def studies():
    arms = {"popular_emphasized": 15, "unpopular_emphasized": 15}
    tables = (
        analysis.simulate(analysis.Crowd(items=6), arms=arms, questions=20, seed=seed)
        for seed in range(40)
    )
    return [read_comparisons(table).procedures["bandwagon"] for table in tables]


@every_method
def test_unanswered_and_unlinked_items_get_no_number(method):
    left, right = np.repeat([[*"abade"], [*"baced"]], 10, axis=1)
    left_won = np.arange(50) % 10 < np.repeat([8, 3, 5, 5, 5], 10)
    data = of_table(left=left, right=right, chosen=np.where(left_won, left, right))
    found = estimate(method, data.subset(right != "c"), resamples=8)
    matrix = pd.DataFrame(found.matrix, data.items, data.items)
    known = {"".join(pair) for pair in matrix.stack().dropna().index}
    assert known == {"aa", "ab", "ba", "bb", "cc", "dd", "de", "ed", "ee"}
    assert matrix.loc["a", "b"] > 0.6
    assert np.isfinite(found.pair_errors.draws).all(axis=0).sum() == 2


def test_too_many_items_are_refused():
    chain = [f"item {number}" for number in range(MAX_ITEMS + 1)]
    chosen = np.where(np.arange(MAX_ITEMS) % 2, chain[1:], chain[:-1])
    with pytest.raises(analysis.NotEstimableError, match="up to 500 items"):
        estimate("pr", of_table(left=chain[1:], right=chain[:-1], chosen=chosen))


def test_a_covariate_that_the_learners_do_not_remove_is_named(responses):
    table = responses.assign(covariate_price_left=responses.index % 3, covariate_price_right=1)
    (note,) = estimate("lr", read_comparisons(table).procedures["bandwagon"]).notes
    assert (note.code, note.about["cues"]) == ("unused_cues", ["price"])


def test_the_methods_do_not_load_scikit_learn():
    code = "import sys, analysis.debiasing.learned; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("method", ["pr", "cv2nb"])
def test_items_that_a_procedure_lacks_do_not_count_in_its_distance(method):
    responses = analysis.simulate(scale=0.1)
    absent = responses["left"].unique()[:3]
    shown = responses["left"].isin(absent) | responses["right"].isin(absent)
    fewer = responses[~shown | (responses["procedure"] == "random")]
    stability = analysis.assess_stability(fewer, [method], resamples=100)
    assert stability.distances["pairs"].tolist() == [21, 21]
