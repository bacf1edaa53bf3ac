"""The headline figures against the paper, statsmodels, and examples worked by hand."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from threadpoolctl import threadpool_info, threadpool_limits

from analysis import (
    Crowd,
    analyse_effects,
    assess_quality,
    estimate_effects,
    read_responses,
    simulate,
)
from analysis.effects import items
from tests.effects.studies import arms_of, coverage, with_side_habits

BASEBALL = {
    "left": "home.team",
    "right": "away.team",
    "left_wins": "home.wins",
    "right_wins": "away.wins",
}


def left_won(responses):
    return (responses["chosen"] == responses["left"]).to_numpy(float)


def badge_side(responses):
    emphasized = responses["emphasized"]
    return 1.0 * (emphasized == responses["left"]) - (emphasized == responses["right"])


def item_columns(responses):
    left, right = (pd.get_dummies(responses[side], dtype=float) for side in ("left", "right"))
    return (left - right).to_numpy()[:, 1:]


def clustered(model, responses):
    groups = pd.factorize(responses["participant"])[0]
    return model.fit(cov_type="cluster", cov_kwds={"groups": groups})


def within_pair_regression(responses):
    """The first item's wins on its being left, with a dummy for each pair."""
    left, right = responses["left"].astype(str), responses["right"].astype(str)
    first = left.where(left < right, right)
    pairs = pd.get_dummies(first + right.where(left < right, left), dtype=float)
    design = np.column_stack([first == left, pairs]).astype(float)
    return clustered(sm.OLS((responses["chosen"] == first).to_numpy(float), design), responses)


def test_the_papers_counts_give_its_table_2():
    responses = simulate()
    cued = responses["emphasized"].fillna(responses["left"])
    other = responses["left"].where(cued != responses["left"], responses["right"])
    counts = {"random": 2946, "fixed": 5345, "bandwagon": 6295}
    place = responses.groupby("procedure").cumcount()
    responses["chosen"] = cued.where(place < responses["procedure"].map(counts).astype(int), other)
    effects = estimate_effects(responses).drop_duplicates("procedure")
    assert list(effects["comparisons"]) == [5760, 10608, 9360]
    assert list(effects["participants"]) == [120, 221, 195]
    assert list(effects["pooled"].round(4)) == [0.0229, 0.0077, 0.3451]


@pytest.mark.parametrize(
    ("file", "options", "pooled", "log_odds", "error"),
    [
        ("llmfao/crowd-comparisons.csv", {}, 0.0405, 0.0909, 0.0518),
        ("llmfao/crowd-comparisons.csv", {"columns": {"context": ""}}, 0.0405, 0.0909, 0.0358),
        ("llmfao/gpt3-crowd-comparisons.csv", {}, 0.3548, 0.8866, 0.1078),
        ("pwcmp/tone_mapping.csv", {}, None, 0.1482, 0.0882),
        ("pwcmp/tone_mapping.csv", {"columns": {"context": ""}}, None, 0.1482, 0.0828),
        ("wikisurvey/wikisurvey_eviction_votes.csv", {}, -0.0054, -0.0244, 0.0426),
        ("baseball.csv", {"columns": BASEBALL}, 0.1282, 0.3023, 0.1309),
    ],
)
def test_public_data_give_the_reference_values(real_data, file, options, pooled, log_odds, error):
    effect = estimate_effects(read_responses(real_data / file, **options)).iloc[0]
    assert effect["log_odds"] == pytest.approx(log_odds, abs=5e-5)
    assert pooled is None or effect["pooled"] == pytest.approx(pooled, abs=5e-5)
    assert effect["log_odds_se"] == pytest.approx(error, rel=0.005)


def test_unequal_arms_bias_the_pooled_figure_and_not_the_estimate(from_counts):
    effect = estimate_effects(from_counts(("a", "b", 8, 2), ("b", "a", 12, 28))).iloc[0]
    assert effect["estimate"] == pytest.approx(8 / 10 - 28 / 40)
    assert effect["pooled"] == pytest.approx(2 * 20 / 50 - 1)


def test_a_tie_counts_half_to_each_side(from_counts):
    responses = from_counts(("a", "b", 6, 4), ("b", "a", 5, 5), tie=False)
    responses.loc[8:9, ["chosen", "tie"]] = None, True
    effect = estimate_effects(responses).iloc[0]
    assert effect[["estimate", "pooled"]].tolist() == pytest.approx([0.2, 0.2])


def test_the_estimate_and_its_error_match_a_clustered_regression_within_pairs():
    responses = simulate(arms={"popular_left": 30, "popular_right": 34})
    effect, expected = estimate_effects(responses).iloc[0], within_pair_regression(responses)
    assert effect["estimate"] == pytest.approx(expected.params[0])
    assert effect["se"] == pytest.approx(expected.bse[0], rel=0.003)


def test_a_small_arm_gets_welchs_interval():
    responses = simulate(arms={"popular_left": 4, "popular_right": 100}, questions=45)
    popular = responses["left"].where(responses["arm"] == "popular_left", responses["right"])
    shares = (responses["chosen"] == popular).groupby(responses["participant"]).mean()
    low, high = stats.ttest_ind(shares[:4], shares[4:], equal_var=False).confidence_interval()
    effect = estimate_effects(responses).iloc[0]
    assert effect["estimate"] == pytest.approx((low + high) / 2)
    assert effect["ci_high"] - effect["ci_low"] == pytest.approx(high - low, rel=0.05)


@pytest.mark.parametrize("named", [True, False])
def test_log_odds_and_their_errors_match_statsmodels(named):
    responses = simulate("varied", arms={"per_question": 25})
    design = np.column_stack([badge_side(responses), np.ones(1200), item_columns(responses)])
    model = sm.GLM(left_won(responses), design, sm.families.Binomial())
    expected = clustered(model, responses) if named else model.fit(cov_type="HC0")
    effects = estimate_effects(responses if named else responses[responses.columns[4:]])
    assert list(effects["cue"]) == ["bandwagon", "position"]
    assert list(effects["log_odds"]) == pytest.approx(expected.params[:2])
    assert list(effects["log_odds_se"]) == pytest.approx(expected.bse[:2], rel=1e-4)


def test_sparse_data_get_the_models_average_effect_with_its_delta_method_error():
    responses = simulate(Crowd("shift", 80, position_effect=0.2), arms={"random": 40})
    strengths = item_columns(responses)
    design = np.column_stack([np.ones(len(responses)), strengths])
    fit = clustered(sm.GLM(left_won(responses), design, sm.families.Binomial()), responses)

    def average_effect(params):
        gap = strengths @ params[1:]
        return np.mean(stats.logistic.cdf(gap + params[0]) - stats.logistic.cdf(gap - params[0]))

    slopes = sm.tools.numdiff.approx_fprime(fit.params, average_effect, centered=True)
    effect = estimate_effects(responses).iloc[0]
    assert effect["method"] == "model"
    assert effect["estimate"] == pytest.approx(average_effect(fit.params))
    assert effect["se"] == pytest.approx(np.sqrt(slopes @ fit.cov_params() @ slopes), rel=0.03)


def test_sides_drawn_once_a_pair_widen_the_interval_by_the_pairs_quirks():
    def study(seed):
        rng = np.random.default_rng(seed)
        pairs = rng.permuted(np.array(np.triu_indices(15, 1)), axis=0)
        left, right = np.tile(pairs, 40).astype(str)
        won = rng.random(len(left)) < np.tile(rng.uniform(0.1, 0.9, 105), 40)
        participant = np.repeat(np.arange(40), 105).astype(str)
        columns = {"participant": participant, "chosen": np.where(won, left, right)}
        return pd.DataFrame({"left": left, "right": right} | columns)

    assert coverage(pd.concat(estimate_effects(study(seed)) for seed in range(40)), 0) >= 0.85


@pytest.mark.parametrize(
    ("study", "truth"),
    [
        (partial(simulate, Crowd(), arms=arms_of("fixed")), 0.0229),
        (partial(simulate, Crowd("followers"), arms=arms_of("bandwagon")), 0.3451),
        (partial(with_side_habits, Crowd(position_effect=0.2), {"random": 40}), 0.16),
        (
            partial(simulate, Crowd("shift", 100), arms={"popular_left": 45, "popular_right": 5}),
            0.0229,
        ),
    ],
    ids=["fixed", "followers", "side habits", "sparse and unequal"],
)
def test_estimates_centre_on_the_truth_and_intervals_cover_it(study, truth):
    effects = pd.concat(estimate_effects(study(seed=seed)).head(1) for seed in range(80))
    assert abs(effects["estimate"].mean() - truth) < 3 * effects["estimate"].sem()
    assert coverage(effects, truth) >= 0.87
    assert effects["se"].mean() == pytest.approx(effects["estimate"].std(), rel=0.25)


def test_an_items_effect_is_the_effect_among_its_own_comparisons(monkeypatch):
    monkeypatch.setattr(items, "BLOCK_ANSWERS", 500)
    responses = simulate(arms={"popular_left": 20, "popular_right": 30})
    table = analyse_effects(responses).items
    for row in table.itertuples():
        on_left, on_right = (responses[side] == row.item for side in ("left", "right"))
        own = estimate_effects(responses[on_left | on_right]).iloc[0]
        assert [row.estimate, row.ci_low, row.p_value] == pytest.approx(
            own[["estimate", "ci_low", "p_value"]].tolist()
        )
        chosen = responses["chosen"] == row.item
        assert row.pooled == pytest.approx(chosen[on_left].mean() - chosen[on_right].mean())
    assert list(table["p_adjusted"]) == pytest.approx(
        multipletests(table["p_value"], 0.05, "holm")[1]
    )


def test_in_sparse_data_the_one_item_that_position_sways_stands_out():
    responses = simulate(Crowd("shift", 150, position_effect=0), arms={"random": 150})
    involved = (responses["left"] == "item075") | (responses["right"] == "item075")
    swayed = involved & (np.arange(len(responses)) % 3 > 0)
    responses.loc[swayed, "chosen"] = responses["left"]
    found = analyse_effects(responses)
    standing_out = found.items.query("p_adjusted < 0.001")
    assert found.effects.loc[0, "method"] == "model"
    assert list(standing_out["item"]) == ["item075"]
    assert coverage(standing_out, 2 / 3) == 1


@settings(max_examples=4, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), size=st.sampled_from([4, 40]))
def test_results_ignore_row_order_and_item_names(seed, size):
    crowd = Crowd("follow", size)
    names = [f"x{number}" for number in np.random.default_rng(seed).permutation(size)]
    plain = analyse_effects(simulate(crowd, scale=0.08, seed=seed))
    renamed = simulate(crowd, scale=0.08, seed=seed, names=names)
    shuffled = analyse_effects(renamed.sample(frac=1, random_state=seed))
    for table in ("effects", "directions", "tests"):
        pd.testing.assert_frame_equal(getattr(plain, table), getattr(shuffled, table))


def test_swapping_the_sides_negates_position_and_leaves_the_badge():
    responses = simulate(arms={"per_question": 30})
    swapped = responses.rename(columns={"left": "right", "right": "left"})
    before, after = (
        estimate_effects(each)[["estimate", "log_odds"]] for each in (responses, swapped)
    )
    assert after.to_numpy() == pytest.approx(before.to_numpy() * [[1], [-1]])


def test_results_compute_on_one_thread_and_restore_the_callers_setting(monkeypatch):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen, solve = [], np.linalg.solve
    monkeypatch.setattr(np.linalg, "solve", lambda *args: seen.append(threads()) or solve(*args))
    with threadpool_limits(2):
        before = threads()
        assess_quality(simulate(scale=0.05)).to_dict()
        assert threads() == before
    assert set().union(*seen) == {1}
