"""Nothing but the study's own cue may favour an option."""

import re

import pytest
from playwright.sync_api import expect

PLAIN = {"attention_checks": [], "arms": [{"procedure": "random", "name": "plain"}]}
BADGED = [{"procedure": "bandwagon", "name": "badged", "badge": "random"}]
APPEARANCE = """(options) => options.map((option) => {
    const style = getComputedStyle(option);
    return [...style].map((name) => `${name}: ${style.getPropertyValue(name)}`);
})"""


def test_no_hover_or_focus_is_left_over_from_the_last_question(serve, write_study, visit):
    tab = visit(serve(write_study(**PLAIN)).url).begin()
    tab.answer(1, "right")
    for number in (2, 3):
        tab.question(number)
        left, right = tab.page.locator(".option").evaluate_all(APPEARANCE)
        assert left == right
        expect(tab.page.locator("#prompt")).to_be_focused()
        tab.page.keyboard.press("Tab")
        tab.page.keyboard.press("Enter")


def test_double_click_held_key_and_early_press_never_answer_the_next_question(
    database_url, serve, write_study, visit, exported
):
    tab = visit(serve(write_study(**PLAIN, questions=7)).url).begin()
    mouse, keyboard = tab.page.mouse, tab.page.keyboard
    left = tab.middle(tab.question(1)["options"][0])
    mouse.dblclick(*left)
    tab.answer(2, "right")

    tab.question(3)
    keyboard.down("ArrowLeft")
    tab.question(4)
    keyboard.down("ArrowLeft")  # the repeat of a key that is still down
    keyboard.up("ArrowLeft")
    mouse.move(*left)
    mouse.down()
    keyboard.press("ArrowRight")
    tab.question(5)
    mouse.up()  # of a press that began before this pair was shown

    tab.answer_all(5, 7, side="right")  # as quick as can be, in one place: all of them count
    tab.shows("About this study")
    sides = ["L" if row["chosen"] == row["left"] else "R" for row in exported()]
    assert "".join(sides) == "LRLRRRR"


def test_slow_double_click_is_one_click(serve, write_study, visit):
    tab = visit(serve(write_study(**PLAIN)).url).begin()
    x, y = tab.middle(tab.question(1)["options"][0])
    devtools = tab.page.context.new_cdp_session(tab.page)

    def click(count, at):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"x": x, "y": y, "button": "left", "clickCount": count, "timestamp": at}
            devtools.send("Input.dispatchMouseEvent", {"type": kind, **event})

    # The clicks are dated ahead, so that they are 450 ms apart however busy the machine is.
    moment = tab.page.evaluate("Date.now() / 1000") + 60
    click(1, moment)
    tab.question(2)
    click(2, moment + 0.45)
    expect(tab.page.locator(".option:enabled")).to_have_count(2)
    expect(tab.page.locator("#counter")).to_have_text("Question 2 of 8")
    click(3, moment + 0.9)
    tab.question(3)


def test_pair_waits_for_its_pictures_and_the_clock_starts_when_it_is_painted(
    database_url, serve, visit, exported
):
    tab, held = visit(serve().url), []
    tab.page.route("**/pictures/*", lambda route: held.append(route), times=1)
    tab.begin().shows("Loading the pictures…")
    tab.page.wait_for_timeout(300)
    expect(tab.page.locator(".option")).to_have_count(0)
    released = tab.page.evaluate("performance.now()")
    held[0].abort()  # and one that fails is fetched again

    assert all(option["picture"] for option in tab.question(1)["options"])
    tab.page.wait_for_timeout(200)
    tab.page.evaluate("dispatchEvent(new Event('blur'))")
    with tab.page.expect_response("**/answers"):
        tab.answer(1)
        answered = tab.page.evaluate("performance.now()")
    with tab.page.expect_response("**/answers"):
        tab.answer(2)
    first, second = exported()
    assert 200 <= float(first["response_ms"]) <= answered - released
    assert (first["lost_focus"], second["lost_focus"]) == ("true", "false")


@pytest.mark.parametrize("kind", ["sushi", "odd pictures", "long texts"])
def test_options_stay_side_by_side_at_every_width(kind, serve, write_study, visit, tmp_path):
    items = [{"id": "a", "label": "<b>x</b>" + "W" * 90}, {"id": "b", "label": "長い文章。" * 60}]
    if kind == "odd pictures":
        items = [{"id": name, "label": name, "picture": f"{name}.svg"} for name in ("tall", "wide")]
        for name, size in [("tall", (50, 3000)), ("wide", (4000, 90))]:
            svg = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}"/>'
            (tmp_path / f"{name}.svg").write_text(svg.format(*size))
    emphasis = {"label": "Most people's favourite", "scale": 2.0}
    study = write_study(items=items, arms=BADGED, emphasis=emphasis, languages=["en", "ja"])
    tab = visit((serve() if kind == "sushi" else serve(study)).url, locale="ja-JP")
    expect(tab.page.locator("#agree")).to_have_text("同意して参加する")
    tab.begin()

    for width, height in [(280, 600), (390, 800), (740, 340), (1920, 1080)]:
        tab.page.set_viewport_size({"width": width, "height": height})
        screen = tab.question(1)
        left, right = screen["options"]
        assert 0 <= left["left"] < left["right"] < right["left"] < right["right"] <= width
        assert tab.middle(left)[1] == pytest.approx(tab.middle(right)[1], abs=1)
        assert not screen["overflows"]
        if kind != "sushi":
            plain, badged = sorted((left, right), key=lambda option: bool(option["badge"]))
            assert badged["width"] == pytest.approx(2 * plain["width"], abs=1)
            assert {left["label"], right["label"]} == {item["label"] for item in items}


def test_first_load_and_the_pictures_are_small(serve, visit):
    tab = visit(f"{serve().url}/s/sushi/").begin()
    tab.question(1)
    sizes = tab.page.evaluate(
        "performance.getEntries().map((entry) => [entry.name, entry.transferSize ?? 0])"
    )
    pictures = [size for address, size in sizes if "/pictures/" in address]
    assert len(pictures) == 10
    assert sum(pictures) <= 100_000
    assert sum(size for _, size in sizes) - sum(pictures) <= 40_000


def test_pictures_without_captions_are_still_named_for_screen_readers(
    serve, write_study, visit, tmp_path
):
    (tmp_path / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"/>')
    (tmp_path / "bar.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 1"/>')
    items = [{"id": name, "label": name, "picture": f"{name}.svg"} for name in ("dot", "bar")]
    tab = visit(serve(write_study(**PLAIN, items=items, captions=False)).url).begin()
    for side in ("Left", "Right"):
        option = tab.page.get_by_role("button", name=re.compile(f"^{side}: (dot|bar)$"))
        expect(option).to_have_text("")


def test_no_label_is_broken_within_a_word_on_a_narrow_screen(serve, write_study, visit):
    items = [{"id": name, "label": name} for name in ("Pomegranate", "Strawberries")]
    arms = [{"procedure": "bandwagon", "name": "badged", "badge": "random"}]
    study = write_study(items=items, arms=arms, emphasis={"label": "Popular", "scale": 1.3})
    tab = visit(serve(study).url, viewport={"width": 320, "height": 568}).begin()
    tab.question(1)
    lines = tab.page.locator(".caption").evaluate_all(
        "(all) => all.map((one) => one.offsetHeight / parseFloat(getComputedStyle(one).lineHeight))"
    )
    assert [round(count) for count in lines] == [1, 1]
