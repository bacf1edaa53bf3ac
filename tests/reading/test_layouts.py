import json

import numpy as np
import pandas as pd
import pytest

import analysis


@pytest.mark.parametrize(
    ("file", "answers", "people", "contexts", "items", "effect"),
    [
        ("llmfao/crowd-comparisons.csv", 8931, 124, 13, 59, 0.0405),
        ("llmfao/gpt3-crowd-comparisons.csv", 2139, 0, 13, 59, 0.3548),
        ("wikisurvey/wikisurvey_eviction_votes.csv", 3692, 113, 0, 32, -0.0054),
        ("baseball.csv", 273, 0, 0, 7, 0.1282),
        ("mtbench/gpt-4_pair.jsonl", 146, 1, 73, 2, 0.2397),
        ("pwcmp/tone_mapping.csv", 1213, 18, 5, 7, None),
    ],
)
def test_public_files_are_read_untouched(real_data, file, answers, people, contexts, items, effect):
    responses = analysis.read_responses(real_data / file)
    weight = responses.get("count", pd.Series(1, responses.index))
    lean = 1 * (responses.chosen == responses.left) - (responses.chosen == responses.right)
    assert weight.sum() == answers
    assert len(set(responses.get("participant", ()))) == people
    assert len(set(responses.get("context", ()))) == contexts
    assert len({*responses.left, *responses.right}) == items
    if effect is not None:
        assert (lean * weight).sum() / answers == pytest.approx(effect, abs=5e-5)


def test_comparative_judgements_are_read_with_their_judges_and_no_sides(real_data):
    responses = analysis.read_responses(real_data / "proofs/judgements.csv")
    assert (len(responses), responses.dimension.nunique()) == (3969, 5)
    assert responses.attrs["roles"]["JudgeID"] == "participant"
    assert not responses.sides.any()


def test_evalica_winner_is_a_side_and_the_mapping_is_told(read, cells):
    responses = read("left,right,winner,worker\nx,y,left,1\nx,y,Right,2\ny,x, TIE ,2\n")
    assert cells(responses, "participant", "chosen", "tie") == [
        ("1", "x", False),
        ("2", "y", False),
        ("2", None, True),
    ]
    assert "chosen = 'winner', participant = 'worker'" in responses.attrs["notes"][0]


def test_crowd_kit_label_is_an_item(read, cells):
    responses = read("worker\tleft\tright\tlabel\nw1\tx\ty\ty\nw2\ty\tx\ty\n")
    assert cells(responses) == [("x", "y", "y"), ("y", "x", "y")]


@pytest.mark.parametrize("tie", ["tie", "tie (bothbad)", "tie (inconsistent)", "both_bad"])
def test_arena_ties_in_every_spelling(read, cells, tie):
    battles = [
        {"model_a": "x", "model_b": "y", "winner": winner, "judge": n, "conversation_a": [{"n": 1}]}
        for n, winner in enumerate(["model_a", "model_b", tie])
    ]
    for content in (json.dumps(battles, indent=1), "\n".join(map(json.dumps, battles))):
        assert cells(read(content), "participant", "chosen") == [
            ("0", "x"),
            ("1", "y"),
            ("2", None),
        ]


@pytest.mark.parametrize("ids", [(2**70, 2**70 + 1), (1, "b"), (None, "2025-01-31"), (None, 5)])
def test_ids_in_json_keep_their_spelling(read, cells, ids):
    rows = [{"participant": id_, "left": "x", "right": "y", "chosen": "x"} for id_ in ids]
    responses = read("\n".join(map(json.dumps, rows)))
    assert cells(responses, "participant") == [(id_ and str(id_),) for id_ in ids]


def test_arena_winner_as_three_indicator_columns(read, cells):
    header = "model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
    assert cells(read(header + "x,y,1,0,0\nx,y,0,1,0\nx,y,0,0,1\n"), "chosen", "tie") == [
        ("x", False),
        ("y", False),
        (None, True),
    ]


def test_a_single_judge_keeps_their_name(read):
    responses = read("model_a,model_b,winner,judge\nx,y,model_a,gpt\ny,x,model_a,gpt\n")
    assert responses.participant.tolist() == ["gpt", "gpt"]
    assert responses.attrs["roles"]["judge"] == "participant"


def test_all_our_ideas_honours_valid_and_labels_ideas_by_their_text(read, cells):
    responses = read(
        "Vote ID,Session ID,Winner ID,Winner Text,Loser ID,Loser Text,Left Choice ID,"
        "Right Choice ID,Response Time (s),Valid\n"
        "1,8,10,Parks,11,Buses,11,10,1.5,TRUE\n"
        "2,8,11,Buses,10,Parks,11,10,0.1,FALSE\n"
        "3,9,12,Buses,10,Parks,12,10,NA,TRUE\n"
        "3,9,12,Buses,10,Parks,12,10,NA,TRUE\n"
    )
    assert cells(responses, "left", "right", "chosen", "response_ms") == [
        ("Buses (11)", "Parks", "Parks", 1500),
        ("Buses (12)", "Parks", "Buses (12)", None),
    ]
    assert "left out 1 row (row 3) marked false under Valid" in " ".join(responses.attrs["notes"])


def test_any_other_layout_is_read_by_naming_columns_and_words(read, cells):
    responses = read(
        "Survey\nwho,a,b,answer\n1,1,2,2\n2,2,1,2\n2,2,1,0\n",
        columns={"participant": "who", "left": "a", "right": "b", "chosen": "answer"},
        winner_words=["1", "2", "0"],
    )
    assert cells(responses) == [("1", "2", "2"), ("2", "1", "1"), ("2", "1", None)]


@pytest.mark.parametrize(
    ("content", "chosen"),
    [
        ("left,right,chosen\nright,left,left\ntie,left,tie\n", ["left", "tie"]),
        ("left,right,label\nright,left,left\nleft,right,left\n", ["left", "left"]),
        ("left,right,winner\nright,left,left\ntie,x,tie\n", ["right", None]),
        ("left,right,winner\nx,left,left\ntie,x,x\ntie,x,tie\n", ["left", "x", "tie"]),
        ("left,right,winner\nA,B,A\nB,A,A\n", ["A", "A"]),
        ("left,right,winner\nx,y,A\ny,x,A\n", ["x", "y"]),
        ("left,right,chosen,tie\nx,y,NA,TRUE\nx,y,x,FALSE\n", [None, "x"]),
        ("left,right,chosen\nNA,None,NA\n007,7,007\n1e3,1000,1000\n", ["NA", "007", "1000"]),
        ("left,right,chosen,tie\n1,2,2.0,False\n1,2,,True\n", ["2", None]),
    ],
)
def test_items_named_like_keywords_or_numbers_are_not_misread(read, cells, content, chosen):
    assert cells(read(content), "chosen") == [(item,) for item in chosen]


def test_a_dataframe_is_read_like_a_file_and_left_unchanged(cells):
    frame = pd.DataFrame({"Left": [1, 2], "Right": [2, 3], "label": [2.0, 2.0], "worker": [7, 8]})
    frame.attrs = {"notes": ["Mine."], "truth": 1}
    before = frame.copy()
    responses = analysis.read_responses(frame)
    assert cells(responses, "participant", "left", "chosen") == [("7", "1", "2"), ("8", "2", "2")]
    assert responses.attrs["truth"] == 1
    assert responses.attrs["notes"][0] == "Mine."
    assert frame.equals(before)
    assert frame.attrs == {"notes": ["Mine."], "truth": 1}


def test_a_dataframe_gets_the_same_checks():
    frame = pd.DataFrame({"left": ["x", "x"], "right": "y", "chosen": ["x", "z"]}, index=[10, 20])
    with pytest.raises(analysis.InputError, match="row 20: chosen is 'z'"):
        analysis.read_responses(frame)


def test_reading_a_result_again_changes_nothing(read):
    content = "worker,left,right,label\n1,Tuna,egg,egg\n1,Tuna,egg,egg\n2,tuna,egg,tuna\n2,a,a,a\n"
    once = read(content, similar_names="keep")
    twice = analysis.read_responses(once)
    pd.testing.assert_frame_equal(once, twice)
    assert once.attrs == twice.attrs


def test_a_toloka_download_is_read_with_its_workers(read, cells):
    responses = read(
        "INPUT:left\tINPUT:right\tOUTPUT:result\tASSIGNMENT:worker_id\n"
        "egg\ttuna\tR\tw1\ntuna\tegg\tL\tw2\n"
    )
    assert cells(responses, "participant", "chosen") == [("w1", "tuna"), ("w2", "tuna")]


def test_participants_in_a_dataframes_index_are_still_participants(cells):
    frame = pd.DataFrame({"user_id": [7, 8], "left": "egg", "right": "tuna", "chosen": "egg"})
    responses = analysis.read_responses(frame.set_index("user_id"))
    assert cells(responses, "participant") == [("7",), ("8",)]


def test_an_open_file_is_read_like_a_path(save, cells):
    path = save("left,right,chosen\negg,tuna,egg\n")
    for mode in ("r", "rb"):
        with path.open(mode) as file:
            assert cells(analysis.read_responses(file)) == [("egg", "tuna", "egg")]


@pytest.mark.parametrize("header", ["model_a,model_b,chosen", "left,right,choice"])
def test_any_layout_may_name_the_chosen_item(read, cells, header):
    assert cells(read(f"{header}\negg,tuna,tuna\n")) == [("egg", "tuna", "tuna")]


def test_a_toloka_side_by_side_download_loses_rejected_work_and_marks_control_tasks(read, cells):
    responses = read(
        "INPUT:image_left\tINPUT:image_right\tOUTPUT:result\tGOLDEN:result\t"
        "ASSIGNMENT:worker_id\tASSIGNMENT:status\n"
        "a.png\tb.png\tLEFT\t\tw1\tAPPROVED\n"
        "b.png\tc.png\tRIGHT\tRIGHT\tw1\tAPPROVED\n\t\t\t\t\t\n"
        "a.png\tb.png\tRIGHT\t\tw2\tREJECTED\n"
    )
    assert cells(responses, "participant", "kind", "chosen") == [
        ("w1", "comparison", "a.png"),
        ("w1", "gold", "c.png"),
    ]


def test_a_mechanical_turk_batch_is_read_the_same_way(read, cells):
    responses = read(
        "WorkerId,AssignmentStatus,Input.left_id,Input.right_id,Answer.choice\n"
        "A1,Approved,x,y,left\nA2,Rejected,x,y,left\nA3,Submitted,x,y,right\n"
    )
    assert cells(responses, "participant", "chosen") == [("A1", "x"), ("A3", "y")]


@pytest.mark.parametrize(
    "name", ["observer", "Subject", "WorkerId", "JudgeID", "evaluation_session_id"]
)
def test_participants_go_by_many_names(read, name):
    assert read(f"{name},left,right,chosen\n7,x,y,x\n").participant.tolist() == ["7"]


def test_without_a_participant_the_likely_columns_are_named(read):
    content = "reviewer_code,session,topic,left,right,chosen\n7,1,t,x,y,x\n"
    (note,) = read(content, attributes=[]).attrs["notes"]
    assert note.code == "participant_candidates"
    assert note.about["columns"] == ["reviewer_code", "session"]
    assert read(content, columns={"participant": ""}).attrs["notes"] == []


@pytest.mark.parametrize("form", ["to_parquet", "to_json"])
def test_nested_columns_are_read_and_a_conversation_has_the_length_of_its_answers(tmp_path, form):
    def said(answer):
        return [{"content": "Why?", "role": "user"}, {"content": answer, "role": "assistant"}]

    frame = pd.DataFrame({"model_a": "x", "model_b": "y", "winner": ["model_a", "model_b"]})
    frame = frame.assign(
        judge=[["gpt-4", "pair-v2"], ["gpt-4", "pair-math-v1"]],
        conversation_a=[said("So."), said("")],
        conversation_b=[said("Because."), said("はい")],
        tags=[{"math": {"hard": True}}] * 2,
    )
    options = {"orient": "records", "lines": True} if form == "to_json" else {}
    getattr(frame, form)(tmp_path / "battles", **options)
    responses = analysis.read_responses(
        tmp_path / "battles", length=("conversation_a", "conversation_b")
    )
    assert responses.participant.tolist() == ["gpt-4", "gpt-4"]
    np.testing.assert_allclose(np.expm1(responses.filter(like="length")), [[3, 8], [0, 2]])
    assert json.loads(responses.tags[0]) == {"math": {"hard": True}}


def test_an_item_or_a_context_may_be_named_by_several_columns(case, cells):
    columns = {"left": ["codec1", "level1"], "right": "codec2+level2", "chosen": "selected"}
    responses = case("item_in_two_columns.csv", columns=columns, winner_words=["1", "2"])
    assert responses.chosen.tolist() == ["jpg/1", "png/1", "jpg/1", "png/1"]
    assert len({*responses.left, *responses.right}) == 4


def test_rows_from_other_screens_and_time_outs_are_left_out_and_counted(case):
    responses = case(
        "other_screens.csv", columns={"chosen": "key.keys"}, winner_words=["1", "2", "", "None"]
    )
    assert responses.chosen.tolist() == ["fig", "fig", "lime", "kiwi", "fig", "lime"]
    assert {note.code: note.about["rows"] for note in responses.attrs["notes"]} == {
        "other_screens": 2,
        "no_answer": 1,
    }


@pytest.mark.parametrize("words", [None, ["A>B|A>>B", ["B>A", "B>>A"], "A=B", "error"]])
def test_several_words_may_mean_one_side(case, cells, words):
    responses = case("graded_words.csv", winner_words=words)
    assert cells(responses, "chosen") == [("x",), ("y",), ("y",), ("x",), (None,)]


@pytest.mark.parametrize("name", ["prompt", "instruction"])
def test_rows_that_differ_in_any_column_are_not_called_copies(read, name):
    content = f"worker,{name},left,right,chosen\nw,1,x,y,x\nw,2,x,y,x\n"
    for more, copies in (("", False), ("w,2,x,y,x\n", True)):
        notes = read(content + more, attributes=[]).attrs["notes"]
        assert ("identical_rows" in [note.code for note in notes]) == copies


def test_a_judge_who_is_asked_again_and_again_has_made_no_copies(case):
    responses = case(
        "one_judge.csv", columns={"left": "first", "right": "second", "chosen": "pick"}
    )
    assert [note.code for note in responses.attrs["notes"]] == ["layout"]


def test_a_repeated_header_does_not_make_its_words_items(read):
    responses = read("left,right,choice\nx,y,left\nx,y,right\n" * 20)
    assert responses.chosen.tolist() == ["x", "y"] * 20


def test_truth_values_in_json_are_not_taken_for_numbers(read, cells):
    rows = [{"left": "x", "right": "y", "chosen": "x", "anony": flag} for flag in (True, None)]
    assert read(json.dumps(rows)).anony.dtype == "boolean"


def test_a_repeated_heading_that_is_not_used_does_no_harm(read, cells):
    responses = read("left,right,chosen,note,note\nx,y,x,a,b\n")
    assert cells(responses, "note", "note_other") == [("a", "b")]
