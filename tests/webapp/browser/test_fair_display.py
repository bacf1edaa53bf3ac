"""Nothing but the study's own cue may favour an option."""

import re

import pytest
from PIL import Image
from playwright.sync_api import expect

PLAIN = {"attention_checks": [], "arms": [{"procedure": "random", "name": "plain"}]}
BADGED = [{"procedure": "bandwagon", "name": "badged", "badge": "random"}]
APPEARANCE = """(options) => options.map((option) => {
    const style = getComputedStyle(option);
    return [...style].map((name) => `${name}: ${style.getPropertyValue(name)}`);
})"""


def test_no_hover_or_focus_is_left_over_from_the_last_question(host, write_study, visit):
    tab = visit(host(write_study(**PLAIN)).url).begin()
    tab.answer(1, "right")
    for number in (2, 3):
        tab.question(number)
        left, right = tab.page.locator(".option").evaluate_all(APPEARANCE)
        assert left == right
        expect(tab.page.locator("#prompt")).to_be_focused()
        tab.page.keyboard.press("Tab")
        tab.page.keyboard.press("Enter")


def test_double_click_held_key_and_early_press_never_answer_the_next_question(
    host, write_study, visit, exported
):
    tab = visit(host(write_study(**PLAIN, questions=7)).url, gap=True).begin()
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


def test_pair_waits_for_its_pictures_and_the_clock_starts_when_it_is_painted(host, visit, exported):
    tab, held = visit(host().url), []
    tab.page.route("**/pictures/*", lambda route: held.append(route), times=1)
    tab.begin().shows("Loading the next question…")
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


@pytest.mark.parametrize("kind", ["sushi", "odd pictures", "short texts"])
def test_options_stay_side_by_side_at_every_width(kind, host, write_study, visit, tmp_path):
    items = [{"id": "a", "label": "<b>x</b>" + "W" * 50}, {"id": "b", "label": "長い文章。" * 12}]
    if kind == "odd pictures":
        items = [{"id": name, "label": name, "picture": f"{name}.svg"} for name in ("tall", "wide")]
        for name, size in [("tall", (50, 3000)), ("wide", (4000, 90))]:
            svg = '<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}"/>'
            (tmp_path / f"{name}.svg").write_text(svg.format(*size))
    emphasis = {"label": "Most people's favourite", "scale": 2.0}
    study = write_study(items=items, arms=BADGED, emphasis=emphasis, languages=["en", "ja"])
    tab = visit((host() if kind == "sushi" else host(study)).url, locale="ja-JP")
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


def test_pictures_without_captions_are_still_named_for_screen_readers(
    host, write_study, visit, tmp_path
):
    (tmp_path / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"/>')
    (tmp_path / "bar.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 1"/>')
    items = [{"id": name, "label": name, "picture": f"{name}.svg"} for name in ("dot", "bar")]
    tab = visit(host(write_study(**PLAIN, items=items, captions=False)).url).begin()
    for side in ("Left", "Right"):
        option = tab.page.get_by_role("button", name=re.compile(f"^{side}: (dot|bar)$"))
        expect(option).to_have_text("")


def test_no_label_is_broken_within_a_word_on_a_narrow_screen(host, write_study, visit):
    items = [{"id": name, "label": name} for name in ("Pomegranate", "Strawberries")]
    arms = [{"procedure": "bandwagon", "name": "badged", "badge": "random"}]
    study = write_study(items=items, arms=arms, emphasis={"label": "Popular", "scale": 1.3})
    tab = visit(host(study).url, viewport={"width": 320, "height": 568}).begin()
    tab.question(1)
    lines = tab.page.locator(".caption").evaluate_all(
        "(all) => all.map((one) => one.offsetHeight / parseFloat(getComputedStyle(one).lineHeight))"
    )
    assert [round(count) for count in lines] == [1, 1]


def test_slow_double_click_is_one_click(host, write_study, visit):
    tab = visit(host(write_study(**PLAIN)).url).begin()
    x, y = tab.middle(tab.question(1)["options"][0])
    devtools = tab.page.context.new_cdp_session(tab.page)

    def click(count, at):
        # The page's clock is set by hand, so the clicks are 450 ms apart on any machine.
        tab.page.evaluate(f"() => {{ performance.now = () => 1e6 + {at} }}")
        for kind in ("mousePressed", "mouseReleased"):
            event = {"x": x, "y": y, "button": "left", "clickCount": count}
            devtools.send("Input.dispatchMouseEvent", {"type": kind, **event})

    click(1, 0)
    tab.question(2)
    click(2, 450)
    expect(tab.page.locator(".option:enabled")).to_have_count(2)
    expect(tab.page.locator("#counter")).to_have_text("Question 2 of 8")
    click(3, 900)
    tab.question(3)


@pytest.mark.parametrize("stamp", ["0", "Date.now()"])
def test_input_does_not_depend_on_the_clock_of_events(stamp, host, write_study, visit, exported):
    def skew(page):
        getter = f"{{ get: () => {stamp} }}"
        page.add_init_script(f"Object.defineProperty(Event.prototype, 'timeStamp', {getter})")

    tab = visit(host(write_study(**PLAIN, questions=2)).url, prepare=skew).begin()
    tab.answer(1)
    tab.answer(2, device="keyboard")
    tab.shows("About this study")
    elapsed = tab.page.evaluate("performance.now()")
    assert [0 < float(row["response_ms"]) < elapsed for row in exported()] == [True, True]


@pytest.fixture
def photos(tmp_path):
    def write(*sizes):
        for number, size in enumerate(sizes):
            Image.new("RGB", size, (20 * number, 90, 90)).save(tmp_path / f"{number}.png")
        return [
            {"id": str(number), "label": f"Photo number {number}", "picture": f"{number}.png"}
            for number in range(len(sizes))
        ]

    return write


def area(option):
    return option["boxes"]["img"]["width"] * option["boxes"]["img"]["height"]


@pytest.mark.parametrize("phone", [False, True])
def test_upright_and_landscape_photos_are_drawn_at_equal_area_before_and_after_a_reload(
    phone, host, write_study, visit, photos
):
    sizes = [(120, 90)] * 3 + [(90, 120), (400, 200)]
    study = write_study(**PLAIN, items=photos(*sizes), questions=10)
    tab = visit(host(study).url, phone=phone).begin()
    options = [option for screen in tab.answer_all(1, 8) for option in screen["options"]]
    tab.page.reload()
    options += [option for screen in tab.answer_all(9, 10) for option in screen["options"]]
    assert list(map(area, options)) == pytest.approx([area(options[0])] * 20, rel=0.01)
    for option in options:
        (width, height), drawn = sizes[int(option["label"][-1])], option["boxes"]["img"]
        assert drawn["width"] / drawn["height"] == pytest.approx(width / height, rel=0.01)


def test_panorama_gets_no_less_area_than_its_partner(host, write_study, visit, photos):
    tab = visit(host(write_study(**PLAIN, items=photos((900, 100), (90, 120)))).url).begin()
    left, right = tab.question(1)["options"]
    assert area(left) == pytest.approx(area(right), rel=0.01)


@pytest.mark.parametrize(
    "badge", ["Popular", "Chosen by most of the people who took part before you"]
)
def test_both_names_and_the_question_stay_in_view(badge, host, write_study, visit, photos):
    emphasis = {"label": badge, "scale": 1.3}
    study = write_study(
        items=photos((120, 90), (90, 120)), arms=BADGED, emphasis=emphasis, attention_checks=[]
    )
    tab = visit(host(study).url, phone=True).begin()
    tab.answer(1)
    for number, (width, height) in enumerate([(667, 320), (320, 568), (1280, 720)], 2):
        tab.page.set_viewport_size({"width": width, "height": height})
        tab.page.reload()
        screen = tab.answer(number)
        plain, badged = sorted(screen["options"], key=lambda option: bool(option["badge"]))
        assert max(plain["bottom"], badged["bottom"]) <= height
        assert badged["boxes"][".badges"]["top"] >= screen["heading"]["bottom"]
        assert area(badged) / area(plain) == pytest.approx(1.3**2, rel=0.03)


@pytest.mark.parametrize("size", [(360, 700), (667, 320)])
def test_banners_neither_move_nor_cover_the_options(size, host, write_study, visit):
    server = host(write_study(**PLAIN))
    first = visit(server.url, viewport=dict(zip(("width", "height"), size, strict=True))).begin()
    undisturbed = first.question(1)
    tab = visit(server.url, first.page.context)
    tab.press("Start")
    screens = [tab.question(1)]
    boxes = [tab.page.locator("#resumed").bounding_box()]
    server.stop()
    tab.answer(1)
    expect(tab.page.locator("#connection")).to_contain_text("Connection lost")
    screens.append(tab.question(2))
    boxes.append(tab.page.locator("#connection").bounding_box())
    for screen, banner in zip(screens, boxes, strict=True):
        assert screen["options"][0]["top"] == undisturbed["options"][0]["top"]
        assert banner["y"] + banner["height"] <= screen["heading"]["top"] + 4


@pytest.mark.parametrize("fate", ["removed", "changed"])
def test_missing_picture_is_said_to_be_missing(fate, host, write_study, visit, photos, tmp_path):
    server = host(write_study(**PLAIN, items=photos((9, 9), (9, 9))))
    file = tmp_path / "0.png"
    original = file.read_bytes()
    file.unlink() if fate == "removed" else file.write_bytes(original + b" ")
    tab = visit(server.url).begin()
    tab.shows("This question cannot be shown")
    file.write_bytes(original)
    tab.press("Load the page again")
    tab.press("Start")
    tab.question(1)


def test_first_load_and_the_pictures_are_small(host, visit):
    tab = visit(f"{host().url}/s/sushi/").begin()
    entries = "performance.getEntries().map((entry) => [entry.name, entry.transferSize ?? 0])"
    tab.page.wait_for_function(f"() => {entries}.filter(([x]) => /pictures/.test(x)).length > 9")
    sizes = tab.page.evaluate(entries)
    pictures = [size for address, size in sizes if "/pictures/" in address]
    assert sum(pictures) <= 100_000
    assert sum(size for _, size in sizes) - sum(pictures) <= 40_000
