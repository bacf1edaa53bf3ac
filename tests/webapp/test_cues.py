from collections import Counter
from random import Random

import numpy as np
import pytest

import analysis
from analysis.reading.cells import MISSING_WORDS
from webapp.bots.crowd import Bots
from webapp.collecting.codebook import codebook
from webapp.design.cues import Cue
from webapp.design.estimability import why_not_estimable
from webapp.design.loading import load_study
from webapp.design.plan import draw_plan
from webapp.design.study import Arm

VOTES = {
    "name": "votes",
    "levels": [
        {"name": "few", "line": "12 votes"},
        {"name": "many", "label": "Top", "line": "1,200 votes", "scale": 1.2},
    ],
}
DEFAULT = {"name": "default", "levels": [{"name": "yes", "preselected": True}]}


def plans(path, people=50):
    hosted = load_study(path)
    return [draw_plan(hosted, hosted.study.arms[0], Random(seed)) for seed in range(people)]


def shown(plan, cue="votes"):
    return [tuple((t.cues or {}).get(cue, ())) for t in plan if t.kind == "comparison"]


def test_each_person_sees_each_level_equally_often_and_cues_are_independent(write_design):
    placed = {"votes": {"absent_share": 1 / 3}, "default": {"absent_share": 0.5}}
    drawn = plans(write_design(placed, cues=[VOTES, DEFAULT], questions=50))
    for plan in drawn:
        assert Counter("".join(filter(None, each)) for each in shown(plan)) == dict.fromkeys(
            ["few", "many", ""], 16
        )
        assert not any(trial.cues for trial in plan if trial.expected)
    cells = Counter(
        both for plan in drawn for both in zip(shown(plan), shown(plan, "default"), strict=True)
    )
    expected = {(v, d): 2400 * (1 / 6 if v else 1 / 3) * (1 / 4 if d else 1 / 2) for v, d in cells}
    assert len(cells) == 15
    assert cells == pytest.approx(expected, rel=0.3)


@pytest.mark.parametrize(
    ("placement", "displays"),
    [
        ({"levels": ["few"]}, {("few", None), (None, "few")}),
        ({"on": "both"}, {("few", "many"), ("many", "few")}),
        ({"on": "right", "other": "few", "absent_share": 0.5}, {("few", "many"), ()}),
    ],
)
def test_an_arm_shows_only_what_it_places(write_design, placement, displays):
    drawn = plans(write_design({"votes": placement}, cues=[VOTES]))
    assert {display for plan in drawn for display in shown(plan)} == displays


def test_the_export_and_codebook_hold_what_each_option_showed(
    make_app, write_design, join, exported, database
):
    placed = {"votes": {"absent_share": 0.2}, "default": {}}
    person = join(make_app(write_design(placed, cues=[VOTES, DEFAULT], questions=30)))
    person.answer()
    looks = {"few": "line: 12 votes", "many": "badge: Top / line: 1,200 votes / size: 1.2"}
    looks["yes"] = "preselected"
    for row, question in zip(exported(), person.session["plan"], strict=True):
        for side, option in zip(("left", "right"), question["options"], strict=True):
            levels = {cue: row[f"cue_{cue}_{side}"] for cue in ("votes", "default")}
            assert {cue: level for cue, level in levels.items() if level} == option["cues"]
            assert row[f"look_{side}"] == " / ".join(looks[n] for n in levels.values() if n)
            assert option["label"] == row[side].title()
    book = codebook(database, None)
    assert all(text in book for text in [*looks.values(), *(f"| {n} |" for n in exported()[0])])


def test_a_design_passes_exactly_when_the_plans_that_it_draws_identify_every_effect(write_design):
    """The reference is the design matrix of one pair, from plans that were really drawn."""
    items = [{"id": name, "label": name} for name in "ab"]
    cues = {cue["name"]: Cue.model_validate(cue) for cue in (VOTES, DEFAULT)}
    hosted = load_study(write_design(cues=[VOTES, DEFAULT], items=items, questions=200))
    random, rank, verdicts = Random(0), np.linalg.matrix_rank, Counter()

    def any_arm():
        def placement(*more):
            on = random.choice(["random", "popular", "unpopular", "left", "right", *more])
            return {"on": on, "absent_share": random.choice([0, 0, 0.3])}

        placed = {"votes": placement("both"), "default": placement()}
        sides = random.choice(["random", "random", "popular_left", "popular_right"])
        kept = {name: each for name, each in placed.items() if random.random() < 0.7}
        return Arm(procedure="p", name="a", sides=sides, cues=kept)

    def row(trial):
        sign = 1 if trial.left_item == "a" else -1
        left, right = zip(*(trial.cues or {}).values(), (None, None), strict=True)
        return [1, sign, *(sign * ((n in left) - (n in right)) for n in ("few", "many", "yes"))]

    for _ in range(300):
        arms = [any_arm() for _ in range(random.randint(1, 2))]
        drawn = [trial for arm in arms for trial in draw_plan(hosted, arm, random)]
        matrix = np.array([row(trial) for trial in drawn if trial.kind == "comparison"])
        full = rank(matrix) == 2 + rank(matrix[:, 2:4]) + rank(matrix[:, 4:])
        on_both_items = all(len(set(column) - {0}) != 1 for column in matrix[:, 2:].T)
        assert (why_not_estimable(arms, cues) is None) == (full and on_both_items), arms
        verdicts[full and on_both_items] += 1
    assert min(verdicts.values()) > 50


@pytest.mark.parametrize(
    ("placed", "cues", "key", "words"),
    [
        ({"vote": {}}, [VOTES], "arms[1].cues.vote", "Did you mean 'votes'"),
        ({"votes": {"absent": 0.3}}, [VOTES], "arms[1].cues.votes.absent", "'absent_share'"),
        ({"votes": "random"}, [VOTES], "arms[1].cues.votes", "Write a table"),
        ({"votes": {"levels": ["lots"]}}, [VOTES], "arms[1].cues.votes", "few, many"),
        ({"votes": {"on": "popular"}}, [VOTES], "arms", "from preference"),
        ({"votes": {"on": "left"}}, [VOTES], "arms", "from position"),
        ({"default": {"on": "both"}}, [DEFAULT], "arms[1].cues.default", "different levels"),
        ({"default": {}, "b": {}}, [DEFAULT, DEFAULT | {"name": "b"}], "arms[1].cues", "at once"),
        ({}, [VOTES, VOTES], "cues[2].name", "used above"),
        ({}, [VOTES | {"name": "position"}], "cues[1]", "analysis uses"),
        ({}, [VOTES | {"levels": [{"name": "a"}]}], "cues[1].levels[1]", "nobody could see"),
        ({}, [VOTES | {"levels": [{"name": n, "line": "x"} for n in "ab"]}], "cues[1]", "same"),
    ],
)
def test_a_mistake_in_a_cue_names_its_key(write_design, mistakes, placed, cues, key, words):
    assert words in mistakes(write_design(placed, cues=cues))[key]


@pytest.mark.parametrize("name", ["None", "FALSE", *sorted(MISSING_WORDS - {""})])
def test_a_level_that_would_be_read_as_no_cue_is_refused(write_design, mistakes, name):
    cue = VOTES | {"levels": [{"name": name, "line": "No votes yet"}]}
    assert "cues[1].levels[1].name" in mistakes(write_design({"votes": {}}, cues=[cue]))


@pytest.mark.parametrize(
    ("debrief", "placed", "doubtful"),
    [
        ('One was labelled "Popular". That was random.', {"votes": {}}, True),
        ('One was labelled "**Top**." That was random.', {"votes": {}}, False),
        ('One was labelled "Top".', {"votes": {"levels": ["few"]}}, True),
        ("一方に「人気」と表示しました。", {"votes": {}}, True),
        ('The badge was random. Write to "the lab".', {"votes": {}}, False),
        ("The badge was random.", {"default": {}}, True),
        ("One option was selected for you.", {"default": {}}, False),
    ],
)
def test_check_notices_a_debrief_about_a_label_that_is_not_shown(
    write_design, webapp, debrief, placed, doubtful
):
    result = webapp("check", write_design(placed, cues=[VOTES, DEFAULT], debrief=debrief))
    assert (result.exit_code, "The debrief explains" in result.stderr) == (0, doubtful)


def test_the_analysis_recovers_what_is_planted_in_bots(serve, webapp):
    webapp("init", "votes", "--example", "votes")
    server = serve("votes", options=["--allow-bots"])
    planted = {"often": {"few": 0.2, "many": 0.7}, "rarely": {"few": -0.3, "many": 0.0}}
    for seed, (group, levels) in enumerate(planted.items()):
        effects = {f"votes.{level}": effect for level, effect in levels.items()}
        behaviour = {"effects": effects, "answers": {"shops_online": group}, "seed": seed}
        assert Bots(server.url, 100, answers_per_request=200, **behaviour).run().completed == 100
    assert "votes.few, votes.many" in webapp("bots", server.url, "--effect", "vote=0.1").stderr
    assert "often, rarely" in webapp("bots", server.url, "--answer", "shops_online=no").stderr

    webapp("export", "-o", "out.csv", "--database", server.database_url)
    found = analysis.estimate_effects(analysis.read_responses("out.csv"), by="shops_online")
    estimates = found.query("cue == 'votes'").set_index(["by", "level"])["estimate"].to_dict()
    expected = {(group, level): size for group in planted for level, size in planted[group].items()}
    assert estimates == pytest.approx(expected, abs=0.13)
