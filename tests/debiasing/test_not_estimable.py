"""Where the data cannot support a number, there is a named cause and no number."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis.debiasing import METHODS


def both_ways(*pairs):
    return [shown for a, b in pairs for shown in ((a, b, 7, 3), (b, a, 4, 6))]


@pytest.mark.parametrize("method", ["stratified", "model", "pr", "cv2nb"])
def test_one_arm_cannot_separate_cue_from_preference(method):
    table = analysis.simulate(arms={"random": 20, "popular_emphasized": 20})
    result = analysis.debias(table, method)
    assert result.matrices["bandwagon"].notna().sum().sum() == 10  # the diagonal
    assert result.matrices["random"].notna().all().all()
    assert any("one arm only" in note for note in result.notes)


def test_a_disconnected_graph_is_ranked_in_groups(counted):
    result = analysis.debias(counted(*both_ways("ab", "bc", "xy")))
    matrix = result.matrices["all"]
    assert np.isnan(matrix.loc["a", "x"])
    assert matrix.loc["a", "c"] > 0.5
    assert result.ranking.set_index("item").loc[["a", "x"], ["group", "rank"]].values.tolist() == [
        [1, 1],
        [2, 1],
    ]
    assert any("disconnected" in note and "'x', 'y'" in note for note in result.notes)


def test_an_unknown_method_is_refused_by_name(counted):
    with pytest.raises(analysis.InputError, match="no method 'magic'"):
        analysis.debias(counted(("a", "b", 1, 1)), "magic")


ANSWERS = st.lists(
    st.tuples(
        st.integers(0, 7),
        st.sampled_from(["random", "other"]),
        st.permutations("abcd"),
        st.sampled_from([0, 1, None]),
        st.sampled_from([0, 1, None]),
    ),
    min_size=1,
    max_size=60,
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=25, deadline=None, derandomize=True)
@given(ANSWERS)
def test_any_small_table_gives_proper_matrices_or_gaps(answers):
    table = pd.DataFrame(
        {
            "participant": f"{procedure}{person}",
            "procedure": procedure,
            "left": items[0],
            "right": items[1],
            "emphasized": None if badge is None or procedure == "random" else items[badge],
            "chosen": None if side is None else items[side],
            "tie": side is None,
        }
        for person, procedure, items, badge, side in answers
    )
    result = analysis.assess_stability(table, METHODS, resamples=100)
    for debiased in result.debiased.values():
        for matrix in debiased.matrices.values():
            total = (matrix + matrix.T).to_numpy()
            assert np.allclose(total[np.isfinite(total)], 1)
            assert matrix.min().min() >= 0
        ranked = debiased.ranking.dropna(subset="ci_low")
        assert (ranked["ci_low"] <= ranked["score"] + 1e-9).all()
    assert result.distances["verdict"].notna().all()


def test_answers_that_all_follow_the_cue_show_no_preference(counted):
    result = analysis.debias(counted(("a", "b", 9, 0, "a"), ("a", "b", 0, 9, "b")))
    assert result.ranking["score"].isna().all()
    assert any("decided every answer" in note for note in result.notes)
