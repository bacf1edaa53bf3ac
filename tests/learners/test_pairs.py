import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.learners import pair_design

pytestmark = pytest.mark.filterwarnings("error")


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


def test_several_procedures_need_one_named():
    responses = analysis.simulate(scale=0.05)
    with pytest.raises(analysis.InputError, match="'random', 'fixed', 'bandwagon'"):
        pair_design(responses)
