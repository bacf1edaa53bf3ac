import itertools
from pathlib import Path

import numpy as np
import pytest

from analysis import InputError
from webapp.design.cues import Cue, Level, Placement
from webapp.design.loading import load_studies, load_study
from webapp.design.recruiters import Ending, Recruiter
from webapp.design.study import Arm, Gold, GoldOption, Item, Study
from webapp.design.survey import Option, SurveyQuestion


def test_every_mistake_is_reported_at_once_by_key(write_study, mistakes, tmp_path, webapp):
    (tmp_path / "Pear.svg").write_text("<svg/>")
    (tmp_path / "plum.png").write_text("not a picture")
    path = write_study(
        languages=["en", "ja"],
        title={"en": "Fruit"},
        debrief=None,
        qouta=5,
        questions=2,
        lease_minutes="15",
        emphasis={"lable": "Popular", "scale": 9},
        recruiter={"completed": {"redirect": "javascript:alert(1)", "kode": "X"}},
        arms=[
            {"procedure": "random", "name": "a", "sides": "randon", "repeat_pairs": "freely"},
            {"procedure": "fixed", "name": "a", "sides": "popular_left"},
        ],
        items=[
            {"id": "pear", "label": "Pear", "picture": "peer.svg"},
            {"id": "Pear", "label": " ", "picture": "plum.png"},
        ],
    )
    expected = {
        "title": "no text in ja",
        "debrief": "required",
        "qouta": "Did you mean 'quota'?",
        "questions": "leaves no comparison",
        "lease_minutes": "without quotes",
        "emphasis.lable": "Did you mean 'label'?",
        "emphasis.scale": "less than or equal to 2",
        "recruiter.completed.redirect": "https://",
        "recruiter.completed.kode": "Did you mean 'code'?",
        "arms[1].sides": "Did you mean 'random'?",
        "arms[1].repeat_pairs": "top of the file",
        "arms[2].name": "used above",
        "arms": "position cannot be told from preference",
        "items[1].picture": "Did you mean 'Pear.svg'?",
        "items[2].id": "used above",
        "items[2].label": "empty",
        "items[2].picture": "not a picture",
    }
    found = mistakes(path)
    assert found.keys() == expected.keys()
    assert [key for key, words in expected.items() if words not in found[key]] == []
    assert webapp("check", path).exit_code == 2


def test_a_design_passes_exactly_when_its_effects_can_be_estimated(write_study, mistakes):
    """The reference is the rank of the design matrix that the displays of one pair give."""
    items = [{"id": name, "label": name} for name in "ab"]
    signs = {"random": [1, -1], "none": [0], "popular": [1], "unpopular": [-1]}
    signs |= {"popular_left": [1], "popular_right": [-1]}
    kinds = [
        {"sides": sides, "badge": badge}
        for sides in ("random", "popular_left", "popular_right")
        for badge in ("none", "random", "popular", "unpopular")
    ]
    for pair in itertools.combinations_with_replacement(kinds, 2):
        arms = [{"procedure": "p", "name": str(n), **kind} for n, kind in enumerate(pair)]
        matrix = np.array(
            [
                [1, side, badge]
                for kind in pair
                for side in signs[kind["sides"]]
                for badge in signs[kind["badge"]]
            ]
        )
        badges = set(matrix[:, 2]) - {0}
        # The badge's effect compares the same pair with the badge on one item and on the other.
        estimable = np.linalg.matrix_rank(matrix) == 2 + bool(badges) and len(badges) != 1
        path = write_study(items=items, arms=arms)
        assert load_study(path) if estimable else "cannot be told" in mistakes(path)["arms"]


@pytest.mark.parametrize(
    ("changes", "key", "words"),
    [
        ({"emphasis": None}, "emphasis", "nobody could see"),
        ({"format": 3}, "format", "not one of 2"),
        ({"format": 2}, "emphasis", "belongs to format 1"),
        ({"name": "My Study"}, "name", "link"),
        ({"items": "apple"}, "items", "list"),
        ({"languages": "en"}, "languages", "list"),
        ({"recruiter": {"preset": "prolific"}}, "recruiter", "Copy the code"),
        ({"recruiter": {"preset": "Prolific"}}, "recruiter.preset", "Did you mean 'prolific'"),
        ({"recruiter": {"preset": "sona"}}, "recruiter", "completion URL"),
        ({"consent": "![Our logo](logo.png)"}, "consent", "would not be shown"),
        ({"debrief": "[More](sheet.pdf)"}, "debrief", "whole address"),
        ({"recruiter": {"keep_parameters": ["group"]}}, "recruiter", "Set `id_parameter`"),
        (
            {
                "recruiter": {
                    "preset": "prolific",
                    "completed": {"code": "A"},
                    "declined": {"code": "a"},
                }
            },
            "recruiter.declined.code",
            "same code",
        ),
        ({"recruiter": {"turned_away": {}}}, "recruiter", "nothing is stored"),
        ({"recruiter": {"declined": {}}}, "recruiter", "nothing is stored"),
        ({"recruiter": {"completed": {"redirect": "https://a.example/{id}"}}}, "recruiter", "{id}"),
    ],
)
def test_a_mistake_names_its_remedy(write_study, mistakes, changes, key, words):
    assert words in mistakes(write_study(**changes))[key]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_a_file_saved_by_a_windows_editor_is_the_same_study(write_study, encoding):
    path = write_study(question="どちらの果物が好きですか？")
    clean = load_study(path)
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert load_study(path).design_digest == clean.design_digest


def test_bad_toml_is_named_by_line(tmp_path):
    (tmp_path / "study.toml").write_text("format = 1\nname = “fruit”\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"line 2.*\n  name = “fruit”\n.*straight double quotes"):
        load_study(tmp_path)


def test_two_studies_cannot_share_a_name(write_study):
    with pytest.raises(InputError, match="Two studies"):
        load_studies([str(write_study())] * 2)


@pytest.mark.parametrize(
    "section",
    [
        Study,
        Item,
        Arm,
        Cue,
        Level,
        Placement,
        Gold,
        GoldOption,
        SurveyQuestion,
        Option,
        Recruiter,
        Ending,
    ],
)
def test_the_manual_documents_every_key(section):
    manual = (Path(__file__).parents[2] / "docs" / "studies.md").read_text(encoding="utf-8")
    assert [key for key in section.model_fields if f"| `{key}` |" not in manual] == []


def test_a_file_of_format_1_whose_endings_share_a_code_is_still_served(write_study, write_design):
    recruiter = {"preset": "prolific", "completed": {"code": "A"}, "failed_checks": {"code": "A"}}
    hosted = load_study(write_study(format=1, recruiter=recruiter))
    assert any(note.startswith("recruiter.failed_checks.code") for note in hosted.notes)
    with pytest.raises(InputError, match="same code"):
        load_study(write_design(recruiter=recruiter))
