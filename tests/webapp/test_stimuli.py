import csv
import math
from collections import Counter
from random import Random

import pytest
from PIL import Image

from analysis import InputError
from webapp.bots.crowd import Bots
from webapp.design.loading import load_study
from webapp.design.plan import draw_plan

GOLD = [{"prompt": "2 + 2?", "better": {"content": "Four."}, "worse": {"content": "A fish."}}]


def grid(sizes):
    return [
        [f"topic{context}", f"model{item}", f"Answer {'!' * item}{context}", f"Why {context}?"]
        for context, size in enumerate(sizes)
        for item in range(size)
    ]


@pytest.fixture
def write_table(write_design, tmp_path):
    def write(rows, header=("context", "item", "content", "prompt"), saved=None, **changes):
        saved = saved or {}
        with (tmp_path / "s.csv").open(
            "w", encoding=saved.get("encoding", "utf-8"), newline=""
        ) as file:
            csv.writer(file, delimiter=saved.get("delimiter", ",")).writerows([header, *rows])
        return write_design(items=None, stimuli="s.csv", **changes)

    return write


def pairs(plan):
    compared = (trial for trial in plan if trial.kind == "comparison")
    return [(trial.context, frozenset((trial.left_item, trial.right_item))) for trial in compared]


@pytest.mark.parametrize("sizes", [[2], [7], [8], [2, 3, 4, 9], [4] * 23])
def test_contexts_and_their_pairs_are_asked_equally_often(write_table, sizes):
    hosted = load_study(write_table(grid(sizes), questions=9))
    asked = Counter()
    for hand in range(40):
        asked.update(pairs(draw_plan(hosted, hosted.study.arms[0], Random(hand), hand)))
        visits = []
        for context, size in enumerate(sizes):
            counts = [count for (name, _), count in asked.items() if name == f"topic{context}"]
            counts += [0] * (math.comb(size, 2) - len(counts))
            assert (len(counts), max(counts) - min(counts) <= 1) == (math.comb(size, 2), True)
            visits.append(sum(counts))
        assert max(visits) - min(visits) <= 1


def test_the_pairs_of_someone_who_is_lost_are_dealt_again(make_app, write_table, join, exported):
    app = make_app(write_table(grid([3] * 10)))
    people = [join(app) for _ in range(4)]
    people.pop(1).answer(fail=1)
    people[0].answer(), people.pop(0).withdraw()
    for person in [*people, *(join(app) for _ in range(3))]:
        person.answer()
    usable = [r for r in exported() if (r["passed_attention"], r["kind"]) == ("true", "comparison")]
    assert len({(r["context"], frozenset((r["left"], r["right"]))) for r in usable}) == 30


def test_the_browser_learns_no_name_and_the_export_holds_what_it_showed(
    make_app, write_table, join, exported
):
    rows = [*grid([3] * 6), ["topic0", "silent", "", ""]]
    app = make_app(write_table(rows, gold=GOLD, practice=2, questions=40))
    person = join(app)
    stimuli = app.extensions["site"].studies["fruit"].stimuli.by_address
    person.answer()
    sent = person.call("").text + person.call("session").text + person.call("bots/plan").text
    assert [name for name in ("model0", "silent", "topic0", "gold", "s.csv") if name in sent] == []

    def text(part):
        return stimuli[part["url"].removeprefix("stimuli/")].text

    contents = {(context, item): content for context, item, content, _ in rows}
    contents |= {("", "gold1_better"): "Four.", ("", "gold1_worse"): "A fish."}
    for row, question in zip(exported(), person.session["plan"], strict=True):
        for side, option in zip(("left", "right"), question["options"], strict=True):
            assert text(option) == contents[row["context"], row[side]]
            assert int(row[f"length_{side}"]) == len(text(option))
        prompts = {"gold": ["2 + 2?"], "attention": []}.get(
            row["kind"], [f"Why {row['context'][5:]}?"]
        )
        assert list(map(text, question["prompt"])) == prompts
    kinds = [row["kind"] for row in exported()]
    assert (kinds[:2], Counter(kinds[2:])) == (
        ["practice"] * 2,
        {"comparison": 37, "attention": 2, "gold": 1},
    )


@pytest.mark.parametrize(("choice", "passed"), [("Yes", "true"), ("No", "false"), (None, "false")])
def test_a_gold_question_is_a_check(make_app, write_design, join, exported, choice, passed):
    gold = [{"better": {"label": "Yes"}, "worse": {"label": "No"}}]
    recruiter = {"reject_after": 1, "failed_checks": {"code": "FAILED"}}
    path = write_design(gold=gold, attention_checks=[], tie="Neither", recruiter=recruiter)
    person = join(make_app(path))
    for question in person.session["plan"]:
        labels = [option["label"] for option in question["options"]]
        side = dict(zip(labels, ("left", "right"), strict=True)).get(choice, "tie")
        receipt = person.send(question["trial"], side).json
    assert (receipt["ending"]["outcome"] == "completed") == (passed == "true")
    assert {row["passed_attention"] for row in exported()} == {passed}
    assert {row["chosen"] for row in exported() if row["tie"] == "true"} == {""}


def test_a_table_saved_another_way_is_the_same_study(write_table):
    rows = [*grid([3, 3]), ["topic1", "名前", 'これは、日本語の答えです。 "two";\n\n- three', ""]]
    clean = load_study(write_table(rows)).design_digest
    header = ("Context", "ITEM", " Content", "Prompt")
    for saved in {"encoding": "cp932", "delimiter": ";"}, {"encoding": "utf-16", "delimiter": "\t"}:
        assert load_study(write_table([*rows, [""] * 4], header, saved)).design_digest == clean


def test_folders_hold_contexts_with_prompts_of_text_and_picture(write_design, tmp_path):
    for context, colour in ("cat", "red"), ("dog", "blue"), ("lonely", None):
        (folder := tmp_path / "stimuli" / context).mkdir(parents=True)
        (folder / "b.md").write_text(f"A {context}\n")
        (folder / ".DS_Store").write_bytes(b"\0")
        if colour:
            Image.new("RGB", (4, 4), colour).save(folder / "a.png")
            Image.new("RGB", (8, 8), colour).save(folder / "Prompt.jpg")
            (folder / "prompt.txt").write_text("Which fits?")
    hosted = load_study(write_design(items=None, stimuli="stimuli"))
    assert (list(hosted.stimuli.contexts), hosted.ranks) == (["cat", "dog"], {"a": 0, "b": 1})
    dog = hosted.stimuli.contexts["dog"]
    assert [one.medium for one in dog.prompt] == ["text", "picture"]
    assert (dog.stimuli["a"].medium, dog.stimuli["b"].text) == ("picture", "A dog")
    assert "'lonely'" in hosted.notes[0]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (["topic0", "model0", "Again", ""], "Row 6 of s.csv: 'model0' already has"),
        (["topic1", "MODEL0", "x", ""], "spelt 'model0' elsewhere"),
        (["Topic1", "new", "x", ""], "spelt 'topic1' elsewhere"),
        (["topic0", "new", "x", "Another?"], "another prompt"),
        (["", "new", "x", ""], "context '' is no id"),
        (["topic0", "", "x", ""], "item '' is no id"),
        (["topic0", "new", "x" * 100_001, ""], "over 100,000"),
    ],
)
def test_a_faulty_row_is_named(write_table, mistakes, row, words):
    assert words in mistakes(write_table([*grid([2, 2]), row]))["stimuli"]


def test_a_table_that_gives_no_pair_is_refused(write_table, mistakes):
    for rows, header, words in [
        (grid([1, 1]), ("context", "item", "content", "prompt"), "no pair"),
        (grid([2]), ("context", "model", "answer", "prompt"), "needs the columns"),
        ([["a", "a.wav"], ["b", "s.csv"]], ("item", "file"), "Browsers do not all show"),
    ]:
        assert words in mistakes(write_table(rows, header))["stimuli"]


def test_a_changed_stimulus_is_a_changed_design(make_app, write_table, join):
    rows = grid([2, 2])
    join(make_app(write_table(rows)))
    make_app(write_table(rows, quota=5))
    rows[3][2] = "Another answer"
    with pytest.raises(InputError, match="assigned: stimuli"):
        make_app(write_table(rows))


def test_bots_take_a_blind_study_and_pass_its_gold_questions(
    serve, write_table, database_url, exported
):
    server = serve(write_table(grid([4] * 5), gold=GOLD, tie="Same"), options=["--allow-bots"])
    tally = Bots(server.url, 8, answers_per_request=8).run()
    rows = exported()
    assert {(r["completed"], r["passed_attention"]) for r in rows} == {("true", "true")}
    stored = {(row["participant"], int(row["trial"]), row["chosen"] or None) for row in rows}
    assert (set(tally.acknowledged), len(stored)) == (stored, 64)


def test_a_text_that_names_its_item_and_a_heavy_picture_are_pointed_out(write_table, tmp_path):
    Image.frombytes("RGB", (500, 500), Random(0).randbytes(750_000)).save(tmp_path / "noise.png")
    rows = [
        ["model0", "I am Model0.", ""],
        ["model1", "Not model0.", ""],
        ["model2", "", "noise.png"],
    ]
    heavy, signed = load_study(write_table(rows, ("item", "content", "file"))).notes
    assert ("noise.png" in heavy, "are 1, such as one of 'model0'" in signed) == (True, True)
