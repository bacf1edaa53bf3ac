"""From consent to the completion code, with the export checked against the screen."""

import random
import re
from collections import defaultdict
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect
from sqlalchemy import select, update

from webapp.collecting.registry import set_state
from webapp.design.loading import load_studies
from webapp.storage.schema import participants

SHORT = {"questions": 3, "attention_checks": []}
PROLIFIC = {
    "preset": "prolific",
    "completed": {"code": "DONE42"},
    "failed_checks": {"code": "FAILED7"},
    "declined": {"code": "NOTHANKS"},
    "turned_away": {"code": "TOOLATE"},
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
    chance, screens = random.Random(0), [[] for _ in tabs]

    for number in range(1, 51):
        devices = ["mouse", "mouse" if number % 5 else "touch", "keyboard", "mouse", "keyboard"]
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
    host, write_study, visit, without_cookies, exported
):
    server = host(write_study(recruiter=PROLIFIC, questions=5))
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


def test_withdrawal_deletes_the_answers_and_still_gives_the_code(
    host, write_study, visit, exported
):
    tab = visit(host(write_study(**SHORT)).url).begin()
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


def test_unavailable_study_says_so_and_lets_those_under_way_finish(
    database, host, write_study, visit
):
    arms = [{"procedure": "random", "name": "only"}]
    server = host(write_study(**SHORT, quota=1, arms=arms, recruiter={"ask_id": True}))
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
    expect(late.page.locator("#cannot-withdraw")).to_be_visible()
    late.press("Finish")
    expect(late.page.locator("#withheld")).to_be_visible()
    early.page.reload()
    early.press("Finish")
    expect(early.page.locator("#code")).to_be_visible()


def test_declining_stores_nothing_and_failing_has_its_own_ending(
    database, host, write_study, visit
):
    server = host(write_study(recruiter=PROLIFIC, questions=3))
    tab = visit(f"{server.url}/?PROLIFIC_PID=5f1c9a")
    redirects = intercept_prolific(tab.page.context)
    tab.press("I do not agree")
    expect(tab.page.locator("#leave")).to_have_attribute("href", re.compile("cc=NOTHANKS$"))
    assert tab.page.evaluate("localStorage.length + location.hash") == "0"
    with database.reading() as connection:
        assert connection.execute(select(participants)).all() == []

    tab.press("Go back")
    tab.begin().answer_all(1, 3, obey=False)
    tab.press("Finish")
    tab.shows("Stand-in for Prolific")
    assert redirects[0].url.endswith("cc=FAILED7")


def test_worker_who_finished_in_another_browser_is_neither_declined_nor_turned_away(
    database, host, write_study, visit
):
    link = f"{host(write_study(**SHORT, recruiter=PROLIFIC)).url}/?PROLIFIC_PID=5f1c9a"
    stale, first = visit(link), visit(link).begin()
    first.answer_all(1, 3)
    first.shows("About this study")
    stale.press("I do not agree")
    set_state(database, "fruit", "closed")
    for tab in (stale, visit(link)):
        tab.shows("You have already joined")
        expect(tab.page.locator("#code")).to_be_hidden()
        tab.press("Continue")
        tab.shows("About this study")

    newcomer = visit(link + "2")
    newcomer.shows("This study has ended")
    expect(newcomer.page.locator("#notice-text")).to_contain_text("return your submission")
    expect(newcomer.page.locator("#code")).to_have_text("TOOLATE")
    newcomer.assert_accessible()


def test_worker_who_returns_through_another_prolific_study_is_asked_to_return_it(
    host, write_study, visit
):
    link = f"{host(write_study(**SHORT, recruiter=PROLIFIC)).url}/?PROLIFIC_PID=5f1c9a&STUDY_ID="
    visit(link + "first").begin().question(1)
    again = visit(link + "second")
    again.press("I agree to take part")
    again.shows("You have joined this study before")
    expect(again.page.locator("#notice-text")).to_contain_text("return your submission")
    expect(again.page.locator("#code")).to_have_text("TOOLATE")


def test_place_that_lapsed_and_was_refilled_is_refused_before_any_question(
    database, host, write_study, visit
):
    server = host(write_study(**SHORT, quota=1, arms=[{"procedure": "random", "name": "only"}]))
    slow = visit(server.url)
    slow.press("I agree to take part")
    slow.shows("How it works")
    with database.writing() as connection:
        long_ago = datetime(2020, 1, 1, tzinfo=UTC)
        connection.execute(update(participants).values(consented_at=long_ago, seen_at=long_ago))
    visit(server.url).begin().question(1)
    slow.press("Start")
    slow.shows("This study is full")


def test_withdrawal_shows_in_every_tab_and_browser_and_keeps_the_reason_for_the_code(
    host, write_study, visit
):
    recruiter = {"completed": {"code": "DONE"}, "failed_checks": {"code": "FAILED"}}
    tab = visit(host(write_study(questions=3, recruiter=recruiter)).url).begin()
    tab.answer_all(1, 3, obey=False)
    tab.shows("About this study")
    same_browser, elsewhere = visit(tab.page.url, tab.page.context), visit(tab.page.url)
    same_browser.press("Finish")
    expect(same_browser.page.locator("#outcome")).to_have_text("Your answers are saved.")
    elsewhere.shows("About this study")

    tab.press("Withdraw my answers")
    tab.press("Yes, delete my answers")
    tab.shows("Thank you")
    elsewhere.page.locator("#finish").dispatch_event("click")
    for one in (tab, same_browser, elsewhere):
        expect(one.page.locator("#outcome")).to_have_text("Your answers have been deleted.")
        expect(one.page.locator("#failed-checks")).to_be_visible()
        expect(one.page.locator("#code")).to_have_text("FAILED")


def test_code_is_given_while_the_server_is_away_with_no_claim_about_the_answers(
    host, write_study, visit
):
    server = host(write_study(**SHORT))
    tab = visit(server.url).begin()
    tab.answer_all(1, 3)
    tab.shows("About this study")
    server.stop()
    tab.press("Finish")
    expect(tab.page.locator("#code")).to_be_visible()
    expect(tab.page.locator("#outcome")).to_have_text("You have finished the study.")


def test_language_stays_that_of_the_consent(host, write_study, visit):
    server = host(write_study(**SHORT, languages=["en", "ja"]))
    tab = visit(server.url)
    entries = tab.page.evaluate("history.length")
    tab.page.get_by_role("link", name="日本語").click()
    tab.press("同意して参加する")
    tab.press("始める")
    tab.answer(1)
    assert tab.page.evaluate("history.length") == entries
    tab.page.goto(f"{server.url}/s/fruit/?lang=en")
    expect(tab.page.locator("#counter")).to_have_text("2問目／全3問")


def test_enter_in_the_id_field_is_no_consent(host, write_study, visit):
    tab, sent = visit(host(write_study(recruiter={"ask_id": True})).url), []
    tab.page.on("request", lambda request: sent.append(request.url))
    tab.page.get_by_label("Your worker ID").fill("w1")
    tab.page.get_by_label("Your worker ID").press("Enter")
    tab.press("I do not agree")
    tab.shows("Thank you")
    assert not any(address.endswith("/consent") for address in sent)


def test_faulty_link_is_refused_except_for_a_trial_of_the_printed_one(
    database, host, write_study, visit
):
    server = host(write_study(**SHORT, recruiter=PROLIFIC))
    unfilled = f"{server.url}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
    for link in (unfilled, f"{server.url}/?PROLIFIC_PID=a&PROLIFIC_PID=b"):
        visit(link).shows("This link is not complete")
    set_state(database, "fruit", "trial")
    tab = visit(unfilled)
    tab.page.get_by_label("Your worker ID").fill("me")
    tab.begin().question(1)
    expect(tab.page.locator("#trial-run")).to_be_visible()


@pytest.mark.parametrize("file", ["main.js", "outbox.js", "page.css"])
def test_page_that_did_not_wholly_arrive_says_so(file, host, write_study, visit):
    def block(page):
        page.route(f"**/{file}", lambda route: route.abort())

    tab = visit(host(write_study()).url, prepare=block)
    expect(tab.page.locator("#not-loaded")).to_be_visible()
    tab.page.unroute(f"**/{file}")
    tab.page.get_by_role("link", name="Load the page again").click()
    tab.begin()


def test_old_browser_is_told_before_consent(host, write_study, visit):
    def age(page):
        page.add_init_script("delete window.HTMLDialogElement")

    tab = visit(host(write_study()).url, prepare=age)
    expect(tab.page.locator("#old-browser")).to_be_visible()
    expect(tab.page.locator("#agree")).to_be_hidden()
