import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.core.comparisons import Displays
from analysis.core.selection import select_comparisons
from analysis.learners import pair_design
from analysis.learners.matrices import LEARNERS, MAX_ITEMS, matrix_fitter

pytestmark = pytest.mark.filterwarnings("error")
every_method = pytest.mark.parametrize("method", LEARNERS)


@pytest.fixture(scope="module")
def responses():
    arms = {"random": 20, "popular_emphasized": 15, "unpopular_emphasized": 11, "per_question": 20}
    table = analysis.simulate(analysis.Crowd(items=6), arms=arms, questions=20)
    tie = table.index % 17 == 0
    return table.assign(tie=tie, chosen=table["chosen"].mask(tie))


def test_each_comparison_is_written_from_both_sides():
    table = pd.DataFrame(
        {
            "participant": ["p", "q", "q"],
            "left": ["cue", "b", "b"],
            "right": ["b", "cue", "cue"],
            "emphasized": ["b", None, None],
            "chosen": ["cue", "cue", None],
            "tie": [False, False, True],
        }
    )
    design = pair_design(table)
    rows = design.X.assign(y=design.y, weight=design.sample_weight, who=design.groups)
    assert sorted(
        rows[["item=cue", "item=b", "cue", "y", "weight", "who"]].to_numpy().tolist()
    ) == [
        [-1, 1, 0, 0, 0.5, 1],
        [-1, 1, 0, 0, 1, 1],
        [-1, 1, 0, 1, 0.5, 1],
        [-1, 1, 1, 0, 1, 0],
        [1, -1, -1, 1, 1, 0],
        [1, -1, 0, 0, 0.5, 1],
        [1, -1, 0, 1, 0.5, 1],
        [1, -1, 0, 1, 1, 1],
    ]
    np.testing.assert_array_equal(pair_design(table, coding="sparse").X.toarray(), design.X)


def test_several_procedures_need_one_named(responses):
    with pytest.raises(analysis.InputError, match="'random', 'bandwagon', 'badge'"):
        pair_design(responses)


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
@pytest.mark.parametrize("procedure", ["random", "bandwagon", "badge"])
def test_the_matrix_is_that_of_the_public_estimator_also_on_resamples(responses, method, procedure):
    comparisons = select_comparisons(responses).procedures[procedure]
    design = pair_design(responses, procedure, coding="categorical" if "nb" in method else "signed")
    fit = matrix_fitter(method, comparisons.displays)
    drawn = np.random.default_rng(0).poisson(1, comparisons.people)[comparisons.person]
    badged = comparisons.displays.cued[comparisons.display] != 0
    for times in (np.ones(len(comparisons)), drawn, badged * 1.0):
        matrix = fit(
            comparisons.per_display(times * comparisons.won), comparisons.per_display(times)
        )
        weight = design.sample_weight * pd.Series(times, comparisons.row)[design.rows["response"]]
        expected = by_equation_2(LEARNERS[method], design, weight.to_numpy(), comparisons.items)
        np.testing.assert_allclose(matrix, expected, atol=1e-6)
        np.testing.assert_allclose(matrix + matrix.T, 1)


@every_method
def test_unanswered_and_unlinked_items_get_no_number(method):
    left, right = np.array([0, 1, 0, 3, 4]), np.array([1, 0, 2, 4, 3])
    fit = matrix_fitter(method, Displays(tuple("abcdef"), left, right, np.zeros(5, np.int8)))
    matrix = fit(np.array([8.0, 3, 0, 5, 5]), np.array([10.0, 10, 0, 10, 10]))
    known = {(0, 0), (0, 1), (1, 0), (1, 1), (3, 3), (3, 4), (4, 3), (4, 4)}
    assert set(map(tuple, np.argwhere(~np.isnan(matrix)).tolist())) == known | {(2, 2), (5, 5)}
    assert matrix[0, 1] > 0.6


def test_too_many_items_are_refused():
    chain = np.arange(MAX_ITEMS + 1)
    displays = Displays(tuple(map(str, chain)), chain[1:], chain[:-1], np.zeros(MAX_ITEMS, np.int8))
    with pytest.raises(analysis.NotEstimableError, match="up to 500 items"):
        matrix_fitter("pr", displays)


@pytest.mark.parametrize("method", ["pr", "cv2nb"])
def test_items_that_a_procedure_lacks_do_not_count_in_its_distance(method):
    responses = analysis.simulate(scale=0.1)
    absent = responses["left"].unique()[:3]
    shown = responses["left"].isin(absent) | responses["right"].isin(absent)
    fewer = responses[~shown | (responses["procedure"] == "random")]
    stability = analysis.assess_stability(fewer, [method], resamples=100)
    assert stability.distances["pairs"].tolist() == [21, 21]
