"""From consent to the completion code, with the export checked against the screen."""

import random
import re
from collections import defaultdict

from playwright.sync_api import expect

from webapp.collecting.registry import set_state
from webapp.design.loading import load_studies

SHORT = {"questions": 3, "attention_checks": []}
PROLIFIC = {
    "preset": "prolific",
    "completed": {"code": "DONE42"},
    "failed_checks": {"code": "FAILED7"},
    "declined": {"code": "NOTHANKS"},
}


def intercept_prolific(context):
    requests = []

    def stand_in(route):
        requests.append(route.request)
        route.fulfill(content_type="text/html", body="<h1>Stand-in for Prolific</h1>")

    context.route("https://app.prolific.com/**", stand_in)
    return requests


def test_export_equals_the_screen_in_every_arm_across_a_reload_and_an_offline_spell(
    database_url, serve, visit, exported
):
    server = serve()
    sushi = load_studies([])["sushi"]
    ids = {item.label["en"]: item.id for item in sushi.study.items}
    tabs = [visit(server.url, phone=number == 1).begin() for number in range(5)]
    devices = ["mouse", "touch", "keyboard", "mouse", "keyboard"]
    chance, screens = random.Random(0), [[] for _ in tabs]

    for number in range(1, 51):
        for tab, device, seen in zip(tabs, devices, screens, strict=True):
            if number == 12:
                tab.page.reload()
            if number in (20, 26):
                tab.question(number)
                tab.page.context.set_offline(number == 20)
                expect(tab.page.locator("#connection")).to_have_text(
                    re.compile("^Connection lost") if number == 20 else ""
                )
            seen.append(tab.answer(number, chance.choice(["left", "right"]), device))
    for tab in tabs:
        tab.press("Finish")
        expect(tab.page.locator("#code")).to_have_text(re.compile("^[A-Z2-9]{10}$"))

    def as_row(number, screen):
        left, right = screen["options"]
        assert left["right"] <= right["left"]
        for option in (left, right):
            assert option["picture"].endswith(sushi.picture_names[ids[option["label"]]])
        badged = [option for option in (left, right) if option["badge"] == "Popular"]
        larger = [
            one
            for one, other in [(left, right), (right, left)]
            if one["width"] > other["width"] + 1
        ]
        assert badged == larger
        return {
            "trial": str(number),
            "kind": "comparison" if "like better" in screen["prompt"] else "attention",
            "left": ids[left["label"]],
            "right": ids[right["label"]],
            "emphasized": ids[badged[0]["label"]] if badged else "",
            "chosen": ids[(left if screen["side"] == "left" else right)["label"]],
            "input_device": screen["device"],
            "completed": "true",
            "passed_attention": "true",
        }

    expected = [[as_row(*pair) for pair in enumerate(seen, 1)] for seen in screens]
    by_arm = defaultdict(list)
    for row in exported():
        by_arm[row["arm"]].append({key: row[key] for key in expected[0][0]})
    assert set(by_arm) == {arm.name for arm in sushi.study.arms}
    assert list(by_arm.values()) == expected


def test_prolific_run_with_cookies_off_ends_in_its_redirect(
    database_url, serve, write_study, visit, without_cookies, exported
):
    server = serve(write_study(recruiter=PROLIFIC, questions=5))
    redirects, addresses = intercept_prolific(without_cookies), []
    without_cookies.on("request", lambda request: addresses.append(request.url))
    link = f"{server.url}/s/fruit/?PROLIFIC_PID=5f1c9a&STUDY_ID=60aa&SESSION_ID=61bb"
    tab = visit(link, without_cookies)
    assert tab.page.evaluate("() => { try { localStorage.length } catch { return 'blocked' } }")

    tab.shows("Fruit")
    tab.assert_accessible()
    tab.page.locator("#agree").click()
    tab.shows("How it works")
    tab.assert_accessible()
    tab.press("Start")
    tab.question(1)
    tab.assert_accessible()

    # Even with no storage, answers that have not been sent outlive a reload.
    tab.page.route("**/answers", lambda route: route.abort())
    tab.answer_all(1, 2)
    tab.page.reload()
    tab.answer(3)
    assert exported() == []
    tab.page.unroute("**/answers")
    tab.answer_all(4, 5)
    tab.shows("About this study")
    tab.assert_accessible()
    token = tab.page.url.partition("token=")[2]
    tab.press("Finish")

    tab.shows("Stand-in for Prolific")
    assert [one.url for one in redirects] == [
        "https://app.prolific.com/submissions/complete?cc=DONE42"
    ]
    assert "referer" not in redirects[0].all_headers()
    assert [row["completed"] for row in exported()] == ["true"] * 5
    assert token and not any(token in address for address in addresses)
    assert without_cookies.cookies() == []

    tab.page.go_back()
    expect(tab.page.locator("#code")).to_have_text("DONE42")
    tab.assert_accessible()


def test_no_code_until_every_answer_is_stored(database_url, serve, write_study, visit, exported):
    tab = visit(serve(write_study(**SHORT)).url).begin()
    tab.page.route("**/answers", lambda route: route.fulfill(status=503, json={"error": "x"}))
    tab.answer_all(1, 3)
    tab.shows("Saving your answers")
    expect(tab.page.locator("#connection")).to_contain_text("Connection lost")
    assert tab.page.locator("#code").text_content() == ""

    tab.page.unroute("**/answers")
    tab.shows("About this study")
    assert [row["trial"] for row in exported()] == ["1", "2", "3"]


def test_replies_that_get_lost_cause_no_second_participant_or_answer(
    database_url, serve, write_study, visit, exported
):
    tab = visit(serve(write_study(**SHORT)).url)
    for name in ("consent", "answers"):
        tab.page.route(f"**/{name}", lambda route: (route.fetch(), route.abort()), times=1)
    tab.begin().answer_all(1, 3)
    tab.shows("About this study")
    assert [(row["trial"], row["arm"]) for row in exported()] == [
        (trial, exported()[0]["arm"]) for trial in "123"
    ]


def test_second_tab_and_later_return_continue_one_participation(
    database_url, serve, write_study, visit, exported
):
    server = serve(write_study(questions=4, attention_checks=[]))
    first = visit(server.url).begin()
    with first.page.expect_response("**/answers"):
        first.answer(1, "left")
    second = visit(server.url, first.page.context)
    for number in (2, 3):
        with second.page.expect_response("**/answers"):
            second.answer(number, "right")

    first.answer(2, "left")  # out of date: the first answer stands, and this tab catches up
    first.answer(4, "left")
    first.press("Finish")
    code = first.page.locator("#code").inner_text()
    assert [row["chosen"] == row["left"] for row in exported()] == [True, False, False, True]

    later = visit(server.url, first.page.context)
    expect(later.page.locator("#code")).to_have_text(code)
    later.press("Start as a new participant")  # the next student at the same computer
    later.begin().question(1)
    first.page.reload()
    expect(first.page.locator("#code")).to_have_text(code)


def test_link_with_a_token_resumes_in_any_browser_but_not_for_another_worker(
    database_url, serve, write_study, visit
):
    server = serve(write_study(**SHORT, recruiter={"id_parameter": "id"}))
    tab = visit(f"{server.url}/?id=tester").begin()
    with tab.page.expect_response("**/answers"):
        tab.answer(1)
    assert visit(tab.page.url).question(2) == tab.question(2)
    visit(tab.page.url.replace("?id=tester", "?id=worker")).begin().question(1)


def test_withdrawal_deletes_the_answers_and_still_gives_the_code(
    database_url, serve, write_study, visit, exported
):
    tab = visit(serve(write_study(**SHORT)).url).begin()
    tab.answer_all(1, 3)
    tab.press("Withdraw my answers")
    tab.press("Go back")
    assert len(exported()) == 3

    tab.press("Withdraw my answers")
    tab.press("Yes, delete my answers")
    expect(tab.page.locator("#outcome")).to_have_text("Your answers have been deleted.")
    code = tab.page.locator("#code").inner_text()
    assert exported() == []
    tab.page.reload()
    expect(tab.page.locator("#code")).to_have_text(re.compile(f"^(?=.{{10}}){code}$"))


def test_declining_sends_nothing_and_failing_has_its_own_ending(serve, write_study, visit):
    server = serve(write_study(recruiter=PROLIFIC, questions=3))
    tab, sent = visit(f"{server.url}/?PROLIFIC_PID=5f1c9a"), []
    redirects = intercept_prolific(tab.page.context)
    tab.page.on(
        "request", lambda request: request.resource_type == "fetch" and sent.append(request)
    )
    tab.press("I do not agree")
    expect(tab.page.locator("#leave")).to_have_attribute("href", re.compile("cc=NOTHANKS$"))
    assert sent == []
    assert tab.page.evaluate("localStorage.length + location.hash") == "0"

    tab.press("Go back")
    tab.begin().answer_all(1, 3, obey=False)
    tab.press("Finish")
    tab.shows("Stand-in for Prolific")
    assert redirects[0].url.endswith("cc=FAILED7")


def test_unavailable_study_says_so_and_lets_those_under_way_finish(
    database, serve, write_study, visit
):
    arms = [{"procedure": "random", "name": "only"}]
    server = serve(write_study(**SHORT, quota=1, arms=arms, recruiter={"ask_id": True}))
    early, late = visit(server.url), visit(server.url)
    early.page.get_by_label("Your worker ID").fill("　")
    early.page.locator("#agree").click()
    expect(early.page.get_by_role("alert")).to_contain_text("Please enter your ID")
    early.page.get_by_label("Your worker ID").fill("Ｗ１ ")
    with early.page.expect_response("**/answers"):
        early.begin().answer(1)

    late.page.get_by_label("Your worker ID").fill("w2")
    late.page.locator("#agree").click()
    late.shows("This study is full")
    for state, heading in [("paused", "This study is paused"), ("closed", "This study has ended")]:
        set_state(database, "fruit", state)
        late.page.reload()
        late.shows(heading)

    # The id alone opens the remaining questions, but neither withdrawal nor the personal code.
    late.press("I have already started, and want to continue")
    late.page.get_by_label("Your worker ID").fill("w1")
    late.page.locator("#agree").click()
    late.answer_all(2, 3)
    late.shows("About this study")
    expect(late.page.locator("#withdraw")).to_be_hidden()
    late.press("Finish")
    expect(late.page.locator("#withheld")).to_be_visible()
    early.page.reload()
    early.press("Finish")
    expect(early.page.locator("#code")).to_be_visible()
