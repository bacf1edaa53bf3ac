"""For each example, at desktop and phone width: the export equals what was shown and answered.

The sushi example is taken in all five of its arms in test_taking_part.py.
"""

import random
import re

import pytest
from playwright.sync_api import expect

from webapp.design.loading import load_study

WIDTHS = pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])


@pytest.fixture
def example(webapp, host, visit):
    """Start an example as a researcher would. Returns it, and a new participant for each arm."""

    def start(name, phone):
        assert webapp("init", "mine", "--example", name).exit_code == 0
        hosted, server = load_study("mine"), host("mine")
        return hosted, [visit(server.url, phone=phone).begin() for _ in hosted.study.arms]

    return start


def by_person(rows, columns):
    people = {}
    for row in rows:
        people.setdefault(row["participant"], []).append({key: row[key] for key in columns})
    return list(people.values())


def pair_row(screen, names):
    return {
        "left": names[0],
        "right": names[1],
        "chosen": "" if screen["side"] == "tie" else names[screen["side"] == "right"],
        "input_device": screen["device"],
        "passed_attention": "true",
    }


def device(phone, number):
    return "touch" if phone and number == 1 else "mouse"


@WIDTHS
def test_votes(phone, example, exported):
    hosted, tabs = example("votes", phone)
    ids = {item.label["en"]: item.id for item in hosted.study.items}
    levels = {None: "", "▲ 12 votes": "few", "▲ 1,200 votes": "many"}
    chance, expected = random.Random(0), []
    for tab, age in zip(tabs, ["34", ""], strict=True):
        screens = [
            tab.answer(number, chance.choice(["left", "right"]), device(phone, number))
            for number in range(1, 31)
        ]
        tab.page.get_by_role("spinbutton", name="How old").fill("7")
        tab.press("Continue")
        expect(tab.page.locator("fieldset .error:not(:empty)")).to_have_count(3)
        tab.page.get_by_role("spinbutton", name="How old").fill(age)
        for answer in ("Less often", "The price", "Ratings and reviews", "4"):
            tab.page.get_by_label(answer, exact=True).check()
        tab.page.get_by_role("textbox").fill("Nice mugs, <b>really</b>")
        tab.page.get_by_role("textbox").press("Enter")  # which sends nothing
        assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        if age:
            tab.assert_accessible()
        tab.press("Continue")
        tab.shows("About this study")
        survey = {"age": age, "shops_online": "rarely", "looks_at": "price|reviews", "trust": "4"}
        expected.append([])
        for screen in screens:
            left, right = screen["options"]
            assert not screen["overflows"] and left["width"] == pytest.approx(right["width"], abs=1)
            for option in (left, right):
                assert option["picture"].endswith(hosted.picture_names[ids[option["label"]]])
            expected[-1].append(
                pair_row(screen, [ids[left["label"]], ids[right["label"]]])
                | {"cue_votes_left": levels[left["line"]], "cue_votes_right": levels[right["line"]]}
                | {"comment": "Nice mugs, <b>really</b>", **survey}
            )
    assert by_person(exported(), expected[0][0]) == expected
    assert {row[f"cue_votes_{side}"] for row in exported() for side in ("left", "right")} == set(
        levels.values()
    )


@WIDTHS
def test_default(phone, example, exported):
    hosted, tabs = example("default", phone)
    ids = {item.label["en"]: item.id for item in hosted.study.items}
    chance, expected = random.Random(0), []
    for tab in tabs:
        screens = [tab.answer(n, device=device(phone, n), kind="Practice") for n in (1, 2)]
        tab.shows("That was the practice")
        tab.press("Continue")
        for number in range(1, 24):
            screen = tab.question(number)
            selected = [option["selected"] for option in screen["options"]]
            confirm = tab.page.get_by_role("button", name="Confirm")
            assert confirm.is_enabled() == any(selected)
            if any(selected) and chance.random() < 0.5:
                confirm.click()
                side = "left" if selected[0] else "right"
                screens.append(screen | {"side": side, "device": "mouse"})
            else:
                screens.append(tab.answer(number, chance.choice(["left", "right"])))
        tab.shows("About this study")
        expected.append([])
        for number, screen in enumerate(screens):
            top, bottom = screen["options"]
            assert top["bottom"] < bottom["top"] and top["left"] == bottom["left"]
            kind = "attention" if "please choose" in screen["prompt"] else "comparison"
            expected[-1].append(
                pair_row(screen, [ids[top["label"]], ids[bottom["label"]]])
                | {"kind": "practice" if number < 2 else kind, "layout": "stacked"}
                | {"cue_default_left": "preselected" * top["selected"]}
                | {"cue_default_right": "preselected" * bottom["selected"]}
            )
    assert by_person(exported(), expected[0][0]) == expected
    assert any(row["cue_default_left"] or row["cue_default_right"] for row in exported())


@WIDTHS
def test_answers(phone, example, exported):
    def letters(text):
        return re.sub(r"```\w*|^\d\. |\W", "", text, flags=re.MULTILINE)

    hosted, (tab,) = example("answers", phone)
    screens = [tab.answer(1, device=device(phone, 1), kind="Practice")]
    tab.press("Continue")
    tab.question(1)
    tab.assert_accessible()
    for number, side in enumerate(["left", "right", "tie"] * 2 + ["left"], 1):
        texts = [option["text"] for option in tab.question(number)["options"]]
        if "120" in "".join(texts):
            side = "left" if "120" in texts[0] else "right"
        screens.append(tab.answer(number, side))
    tab.shows("About this study")

    rows = exported()
    assert sorted(row["kind"] for row in rows) == ["comparison"] * 6 + ["gold", "practice"]
    for screen, row in zip(screens, rows, strict=True):
        first, second = screen["options"]
        assert not screen["overflows"] and first["width"] > 300
        assert (first["bottom"] < second["top"]) == phone
        if row["kind"] == "gold":
            continue
        context = hosted.stimuli.contexts[row["context"]]
        items = {letters(stimulus.text): item for item, stimulus in context.stimuli.items()}
        expected = pair_row(screen, [items[letters(one["text"])] for one in (first, second)])
        expected["layout"] = "stacked" if phone else "side_by_side"
        expected["tie"] = str(screen["side"] == "tie").lower()
        assert {key: row[key] for key in expected} == expected
        assert letters(screen["context"]) == letters(context.prompt[0].text)
