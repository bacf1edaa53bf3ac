"""Contexts, cues, covariates and attributes reach the response table."""

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.core.notes import Note

WIDE = (
    "judge,scene,left,right,winner,votes_a,votes_b,text_a,text_b,age,zip,kind\n"
    "j1,s1,x,y,left,few,many,hello,,31,007,practice\n"
    "j2,s2,y,x,right,,few,hi,good day,,120,gold\n"
)


def codes(responses):
    return [note.code for note in responses.attrs["notes"]]


@pytest.mark.parametrize(
    "name", ["context", "Prompt", "prompt_id", "question_id", "scene", "query"]
)
def test_a_context_is_recognised_and_can_be_turned_off(read, name):
    content = f"{name},left,right,chosen\n1,x,y,x\n2,x,y,y\n"
    assert read(content).context.tolist() == ["1", "2"]
    without = read(content, columns={"context": ""})
    assert "context" not in without
    assert "context" not in analysis.read_responses(without.iloc[:1])


def test_cues_and_lengths_come_from_named_columns(read, cells):
    responses = read(WIDE, cues={"votes": ("votes_a", "Votes B")}, length=("text_a", "text_b"))
    assert cells(responses, "cue_votes_left", "cue_votes_right") == [("few", "many"), (None, "few")]
    assert responses.cue_votes_left.dtype == responses.cue_votes_right.dtype
    np.testing.assert_allclose(responses.covariate_length_left, np.log([6, 3]))
    np.testing.assert_allclose(responses.covariate_length_right, np.log([1, 9]))
    assert "unused_pair" not in codes(responses)


def test_our_own_cue_columns_pass_through_and_need_their_partner(read, cells):
    header = "left,right,chosen,cue_n_left,cue_n_right,covariate_p_left,covariate_p_right"
    content = f"{header},length_left,length_right\nx,y,x,12,,1.5,2,0,9\n"
    responses = read(content, length=("length_left", "length_right"), attributes=[])
    assert cells(responses, *responses.columns[3:]) == [(12, None, 1.5, 2, 0, np.log1p(9))]
    with pytest.raises(analysis.InputError, match="no column 'cue_n_right'"):
        read("left,right,chosen,cue_n_left\nx,y,x,1\n")


def test_an_unused_pair_of_columns_is_named(read):
    notes = read(WIDE, attributes=[]).attrs["notes"]
    assert all(isinstance(note, Note) for note in notes)
    assert [note.about["columns"] for note in notes if note.code == "unused_pair"] == [
        [["votes_a", "votes_b"], ["text_a", "text_b"]]
    ]


def test_other_columns_are_attributes(read, cells):
    assert cells(read(WIDE), "age", "zip", "kind") == [
        (31, "007", "practice"),
        (None, "120", "gold"),
    ]
    some = read(WIDE, attributes=["age", "judge"])
    assert "zip" not in some
    assert some.attrs["roles"].items() >= {("judge", "participant"), ("scene", "context")}
    with pytest.raises(analysis.InputError, match=r"No column 'height'.*'zip'"):
        read(WIDE, attributes=["height"])


def test_several_files_share_their_columns(save, cells):
    other = "left,right,chosen,cue_votes_left,cue_votes_right,age\nx,z,z,few,lots,old\n"
    first = WIDE.replace("votes_a,votes_b", "cue_votes_left,cue_votes_right")
    responses = analysis.read_responses([save(first, "a.csv"), save(other, "b.csv")])
    assert cells(responses, "file", "age", "context", "cue_votes_right") == [
        ("a", "31", "s1", "many"),
        ("a", None, "s2", "few"),
        ("b", "old", None, "lots"),
    ]
    assert responses.cue_votes_left.dtype == responses.cue_votes_right.dtype


def test_a_changed_table_loses_its_files_checksum(read):
    responses = read(WIDE)
    assert analysis.read_responses(responses.copy()).attrs == responses.attrs
    edited = responses.copy()
    edited.loc[0, "chosen"] = "y"
    for changed in (responses.iloc[:1], responses.assign(age=3), edited):
        assert analysis.read_responses(changed).attrs["sources"] == []
    pd.testing.assert_frame_equal(analysis.read_responses(responses.iloc[:1]), responses.iloc[:1])


def test_an_attribute_of_a_dataframe_may_have_any_name_and_type():
    odd = {"self": [1j], 3: [[1]], "mixed": [object()], "sparse": pd.arrays.SparseArray([1])}
    frame = pd.DataFrame({"left": "x", "right": "y", "chosen": "x"} | odd)
    assert analysis.read_responses(frame).iloc[0].tolist() == frame.iloc[0].tolist()


def test_levels_that_differ_only_in_case_are_one_level(read):
    responses = read("LEFT,RIGHT,CHOSEN,CUE_N_LEFT,CUE_N_RIGHT\nx,y,x,Few,few\nx,y,y,NA,many\n")
    assert list(responses.cue_n_left.cat.categories) == ["few", "many"]


def test_a_survey_question_in_our_export_is_not_taken_for_a_count(read):
    responses = read("left,right,chosen,passed_attention,lost_focus,weight\nx,y,x,true,false,71\n")
    assert responses.weight.tolist() == [71]
