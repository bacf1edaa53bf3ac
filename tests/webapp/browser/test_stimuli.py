"""Texts, pictures and clips in contexts: shown whole, blind, and loaded ahead."""

import pytest
from flask import request
from PIL import Image
from playwright.sync_api import expect

NAMES = ("zebra-7b", "walrus-13b")
LONG = "Municipalities with comprehensive infrastructure programmes recover sooner. " * 8


@pytest.fixture
def study_of(write_study, tmp_path):
    """A study of the folder `set`, once the test has filled its one context."""
    (tmp_path / "set" / "secret-scene").mkdir(parents=True)
    arms = [{"procedure": "random", "name": "plain"}]
    usual = {"format": 2, "emphasis": None, "items": None, "stimuli": "set", "arms": arms}
    return lambda **changes: write_study(
        **usual | {"attention_checks": [], "questions": 2} | changes
    )


@pytest.fixture
def scene(study_of, tmp_path):
    return tmp_path / "set" / "secret-scene"


def test_markdown_is_rendered_and_html_stays_text(study_of, scene, host, visit):
    (scene / "prompt.md").write_text("Why is the *sky* blue?")
    (scene / "a.md").write_text(
        "# Title\n\n- one\n- two\n\n```\nif x:\n    y\n```\n\n| a |\n|--:|\n| 1 |\n\n"
        "line\n  next\n\n"
        "<img src=x onerror=alert(1)> ![p](https://example.org/p.png) [go](https://example.org)"
    )
    (scene / "b.md").write_text("")
    tab = visit(host(study_of()).url).begin()
    texts = sorted(option["text"] for option in tab.question(1)["options"])
    assert texts[0] == "(empty)"
    for kept in ("if x:\n    y", "line\n  next", "<img src=x onerror", "[go](https://example.org)"):
        assert kept in texts[1]
    for tag, count in [("li", 2), ("pre", 1), ("table", 1), ("img", 0), ("a", 0), ("h1", 0)]:
        expect(tab.page.locator(f"#pair {tag}")).to_have_count(count)
    expect(tab.page.locator("#context em")).to_have_text("sky")


def test_nothing_that_reaches_the_browser_names_an_item_or_a_gold_answer(
    study_of, scene, host, visit, write_clip
):
    exif = Image.Exif()
    exif[0x010E] = NAMES[0]
    Image.new("RGB", (9, 9)).save(scene / f"{NAMES[0]}.jpg", exif=exif)
    write_clip(scene / f"{NAMES[1]}.wav", title=NAMES[1])
    gold = [{"better": {"content": "Four"}, "worse": {"content": "A fish"}}]
    server, received = host(study_of(gold=gold)), []

    @server.app.after_request  # which runs before the reply is compressed
    def record(reply):
        received.append((request.path, f"{request.url} {reply.headers}".encode() + reply.data))
        return reply

    tab = visit(server.url).begin()
    tab.page.wait_for_function(
        "() => performance.getEntries().filter((one) => /\\/stimuli\\//.test(one.name)).length > 3"
    )
    assert any(b'"plan"' in content for _, content in received)
    for address, content in received:
        secrets = [*NAMES, "secret-scene", *(["gold", "worse"] * ("/static/" not in address))]
        assert [word for word in secrets if word.encode() in content] == [], address


@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".webm"])
def test_answer_counts_only_once_both_clips_were_played(
    suffix, study_of, scene, host, visit, write_clip, exported
):
    for name, pitch in zip(NAMES, (300, 500), strict=True):
        write_clip(scene / f"{name}{suffix}", pitch)
    tab = visit(host(study_of()).url, phone=True).begin()
    clips, choose = (
        tab.page.locator("#pair :is(audio, video)"),
        tab.page.locator("[data-side=left]"),
    )
    expect(clips).to_have_count(2)
    assert clips.first.bounding_box()["width"] > 280
    play = "(clip) => new Promise((resolve) => { clip.onended = resolve; clip.play() })"
    clips.first.evaluate(play)
    clips.last.evaluate("(clip) => { clip.currentTime = clip.duration }")  # skipping is no playing
    tab.page.keyboard.press("a")
    expect(tab.page.locator(".played")).to_have_count(1)
    expect(choose).to_be_disabled()

    clips.last.evaluate("(clip) => { clip.currentTime = 0 }")
    clips.last.evaluate(play)
    with tab.page.expect_response("**/answers"):
        tab.answer(1, "right")
    expect(tab.page.locator("#counter")).to_have_text("Question 2 of 2")
    expect(choose).to_be_disabled()
    assert [row["chosen"] == row["right"] for row in exported()] == [True]


def test_clip_that_this_browser_cannot_play_is_said_to_be_so(
    study_of, scene, host, visit, write_clip
):
    for name, pitch in zip(NAMES, (300, 500), strict=True):
        write_clip(scene / f"{name}.wav", pitch)
    tab = visit(host(study_of()).url)
    tab.page.route("**/stimuli/*", lambda route: route.fulfill(content_type="audio/wav", body="?"))
    tab.begin().shows("This browser cannot play a clip")


def test_long_labels_get_a_phones_whole_width_and_the_check_says_where_to_press(
    write_study, host, visit, exported
):
    items = [{"id": name, "label": f"{name}\n\n{LONG[:200]}"} for name in "ab"]
    study = write_study(items=items, questions=3, arms=[{"procedure": "random", "name": "plain"}])
    tab = visit(host(study).url, phone=True).begin()
    screens = tab.answer_all(1, 3)
    tab.shows("About this study")
    assert all(option["width"] > 320 for screen in screens for option in screen["options"])
    assert sum(" at the " in screen["prompt"] for screen in screens) == 2
    assert {(row["layout"], row["passed_attention"]) for row in exported()} == {("stacked", "true")}


def test_first_question_waits_for_its_own_pictures_alone(write_study, host, visit, tmp_path):
    for number in range(30):
        Image.new("RGB", (9, 9), (number, 0, 0)).save(tmp_path / f"{number}.png")
    items = [{"id": f"{n}", "label": f"{n}", "picture": f"{n}.png"} for n in range(30)]
    tab, asked = visit(host(write_study(items=items)).url), []

    def let_two_through(route):
        asked.append(route)
        if len(asked) <= 2:
            route.continue_()

    tab.page.route("**/pictures/*", let_two_through)
    assert all(option["picture"] for option in tab.begin().answer(1)["options"])
    tab.shows("Loading the next question…")
    assert 2 < len(asked) <= 4


def test_several_cues_combine_on_both_options_without_overflow(write_study, host, visit):
    sizes = [{"name": "small", "scale": 1.2}, {"name": "large", "scale": 1.5}]
    cues = [
        {"name": "size", "levels": sizes},
        {"name": "award", "levels": [{"name": "won", "label": "Winner", "line": "★★★★★"}]},
    ]
    placed = {"size": {"on": "both"}, "award": {"on": "random"}}
    arms = [{"procedure": "mixed", "name": "mixed", "cues": placed}]
    study = write_study(format=2, emphasis=None, cues=cues, arms=arms, attention_checks=[])
    screen = visit(host(study).url, phone=True).begin().question(1)
    small, large = sorted(screen["options"], key=lambda option: option["width"])
    assert large["width"] / small["width"] == pytest.approx(1.5 / 1.2, rel=0.01)
    assert 0 < screen["options"][0]["left"] < screen["options"][1]["right"] < 360
    looks = {(option["badge"], option["line"]) for option in screen["options"]}
    assert looks == {("Winner", "★★★★★"), (None, None)}


def test_confirming_by_keyboard_takes_its_own_press(write_study, host, visit, exported):
    cues = [{"name": "default", "levels": [{"name": "set", "preselected": True}]}]
    arms = [{"procedure": "default", "name": "default", "cues": {"default": {"on": "random"}}}]
    study = write_study(
        format=2, emphasis=None, cues=cues, arms=arms, attention_checks=[], questions=2, tie="Same"
    )
    tab = visit(host(study).url).begin()
    tab.question(1)
    for key in ("ArrowLeft", "ArrowRight", "Enter"):
        tab.page.keyboard.press(key)
    tab.question(2)
    tab.assert_accessible()
    tab.answer(2, "tie")
    tab.shows("About this study")
    first, second = exported()
    assert (first["chosen"], first["input_device"]) == (first["right"], "keyboard")
    assert second["tie"] == "true"
