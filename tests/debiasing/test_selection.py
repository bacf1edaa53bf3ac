import pytest

import analysis
from analysis.core.selection import select_comparisons


@pytest.fixture
def table():
    people = analysis.simulate(arms={"random": 6}, questions=4).assign(simulated=False)
    people["passed_attention"] = people["passed_attention"].astype("boolean")
    people.loc[people["participant"] == "sim1", ["completed", "passed_attention"]] = [False, None]
    people.loc[people["participant"] == "sim2", "passed_attention"] = False
    people.loc[people["participant"] == "sim3", "simulated"] = True
    return people


def test_only_real_people_who_finished_and_passed_are_kept_and_the_rest_counted(table):
    selection = select_comparisons(table)
    assert selection.procedures["random"].people == 3
    assert not selection.simulated
    for reason in ("simulated", "did not finish", "did not pass the attention checks"):
        assert f"Left out ({reason}): 1 participant, 4 comparisons." in selection.notes


def test_the_excluded_can_be_kept_but_bots_cannot(table):
    assert select_comparisons(table, keep_excluded=True).procedures["random"].people == 5


def test_a_table_of_only_bots_is_analysed_and_labelled():
    assert "The data are simulated." in select_comparisons(analysis.simulate(scale=0.1)).notes


def test_a_table_with_nobody_usable_says_why(table):
    with pytest.raises(analysis.InputError, match="did not finish"):
        select_comparisons(table.assign(completed=False))
