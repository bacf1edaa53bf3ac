"""No answer that was given is lost, and no question that was answered is asked again."""

import random
import time
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect
from sqlalchemy import delete, update

from webapp.storage.schema import answers, participants

PLAIN = {"attention_checks": [], "arms": [{"procedure": "random", "name": "plain"}]}
# Quicker than a profile that blocks storage, which the tests of single cases use.
NO_STORAGE = "Object.defineProperty(window, 'localStorage', { get() { throw new Error() } })"
LEAVING = {
    "reload": lambda page: page.reload(),
    "back": lambda page: page.go_back(),
    "close": lambda page: page.close(),
}


def sides(exported):
    return ["left" if row["chosen"] == row["left"] else "right" for row in exported()]


def leave(tab, how):
    with suppress(Error):  # with the server away, the browser shows its own error page
        LEAVING[how](tab.page)


def come_back(tab):
    """The error page may still be on its way, and then cuts an attempt short."""
    for _ in range(100):
        with suppress(Error):
            tab.page.go_forward() if tab.page.url == "about:blank" else tab.page.reload()
            if tab.page.url.startswith("http"):
                return
        time.sleep(0.1)


@pytest.mark.parametrize("how", LEAVING)
def test_answers_of_a_tab_that_left_during_an_outage_reach_the_server(
    how, host, write_study, visit, exported
):
    server = host(write_study(**PLAIN, questions=12))
    first = visit(server.url).begin()
    first.answer_all(1, 3)
    second = visit(server.url, first.page.context)
    second.question(4)
    server.stop()
    second.answer_all(4, 11, side="right")
    leave(second, how)
    server.start()
    first.page.reload()
    first.answer(12)
    first.shows("About this study")
    assert sides(exported) == ["left"] * 3 + ["right"] * 8 + ["left"]
    assert first.page.evaluate("localStorage.length") == 1  # the token, and no answer


def test_with_storage_blocked_answers_outlive_a_reload_during_an_outage(
    host, write_study, visit, without_cookies, exported
):
    server = host(write_study(**PLAIN, questions=6))
    tab = visit(server.url, without_cookies).begin()
    tab.answer(1)
    server.stop()
    tab.answer_all(2, 5, side="right")
    leave(tab, "reload")
    server.start()
    come_back(tab)
    tab.answer(6)
    tab.shows("About this study")
    assert sides(exported) == ["left", *["right"] * 4, "left"]
    assert "unsent" not in tab.page.url


@pytest.mark.parametrize(("seed", "blocked"), [(1, False), (2, False), (3, True), (4, True)])
def test_random_mishaps_lose_no_answer_and_repeat_no_question(
    seed, blocked, host, write_study, visit, exported
):
    chance, given, total = random.Random(seed), [], 14
    server = host(write_study(**PLAIN, questions=total))
    prepare = (lambda page: page.context.add_init_script(NO_STORAGE)) if blocked else None
    live, away = [visit(server.url, prepare=prepare).begin()], []
    context = live[0].page.context
    given.append(live[0].answer(1)["side"])

    while len(given) < total:
        move = chance.choice(["answer"] * 3 + ["reload", "back", "close", "new tab", "server"])
        tab = chance.choice(live) if live else None
        if move == "server" or not live:
            server.stop() if server.server else server.start()
        elif move == "answer":
            given.append(tab.answer(len(given) + 1, chance.choice(["left", "right"]))["side"])
        elif move == "new tab" and server.server and len(live) < 3:
            # Without storage, only the address bar's link leads to the same participation.
            live.append(visit(tab.page.url if blocked else server.url, context))
        elif move in LEAVING and not (move == "close" and blocked and len(live) == 1):
            leave(tab, move)
            if move != "reload" or not server.server:
                live.remove(tab)
                away += [tab] * (move != "close")
        if server.server:
            for tab in away:
                come_back(tab)
            live, away = [*live, *away] or [visit(server.url, context)], []
        for tab in live if len(given) < total else []:
            tab.question(len(given) + 1)

    if not server.server:
        server.start()
    live[0].page.evaluate("dispatchEvent(new Event('online'))")  # which cuts its wait short
    live[0].shows("About this study")
    assert sides(exported) == given


def test_database_restored_from_a_backup_is_refilled(database, host, write_study, visit, exported):
    tab = visit(host(write_study(**PLAIN, questions=4)).url).begin()
    for number in (1, 2):
        with tab.page.expect_response("**/answers"):
            tab.answer(number, "right")
    with database.writing() as connection:
        connection.execute(delete(answers))
        connection.execute(update(participants).values(answered=0))
    with tab.page.expect_event("load"):
        tab.answer(3)
    tab.answer(4)
    tab.shows("About this study")
    assert sides(exported) == ["right", "right", "left", "left"]


def test_answers_that_release_0_1_left_waiting_are_sent(host, write_study, visit, exported):
    server = host(write_study(**PLAIN, questions=2))
    tab = visit(server.url).begin()
    tab.question(1)
    tab.page.evaluate("""() => {
        const key = localStorage.key(0), { token } = JSON.parse(localStorage[key]);
        const unsent = [{ trial: 1, side: "right", response_ms: 5 }];
        localStorage[key] = JSON.stringify({ token, unsent, debriefed: false });
    }""")
    later = visit(server.url, tab.page.context)
    later.press("Yes, continue")
    later.answer(2)
    later.shows("About this study")
    assert sides(exported) == ["right", "left"]


def test_no_code_until_every_answer_is_stored(host, write_study, visit, exported):
    tab = visit(host(write_study(**PLAIN, questions=3)).url).begin()
    tab.page.route("**/answers", lambda route: route.fulfill(status=503, json={"error": "x"}))
    tab.answer_all(1, 3)
    tab.shows("Saving your answers")
    expect(tab.page.locator("#connection")).to_contain_text("Connection lost")
    assert tab.page.locator("#code").text_content() == ""

    tab.page.unroute("**/answers")
    tab.shows("About this study")
    assert [row["trial"] for row in exported()] == ["1", "2", "3"]


def test_replies_that_get_lost_cause_no_second_participant_or_answer(
    host, write_study, visit, exported
):
    tab = visit(host(write_study(**PLAIN, questions=3)).url)
    for name in ("consent", "answers"):
        tab.page.route(f"**/{name}", lambda route: (route.fetch(), route.abort()), times=1)
    tab.begin().answer_all(1, 3)
    tab.shows("About this study")
    assert [(row["trial"], row["participant"]) for row in exported()] == [
        (trial, exported()[0]["participant"]) for trial in "123"
    ]


def test_questionnaire_filled_in_during_an_outage_is_not_asked_again(
    host, write_study, visit, without_cookies, exported
):
    survey = [
        {"name": name, "type": "text", "text": name, "when": when}
        for name, when in [("town", "before"), ("remark", "after")]
    ]
    server = host(write_study(**PLAIN, format=2, emphasis=None, questions=1, survey=survey))
    tab = visit(server.url, without_cookies).begin()
    tab.page.get_by_role("textbox", name="town").fill("京都 & #1 100%")
    server.stop()
    tab.press("Continue")
    tab.answer(1)
    tab.page.get_by_role("textbox", name="remark").fill("fine")
    tab.press("Continue")
    tab.shows("Saving your answers")
    leave(tab, "reload")
    server.start()
    come_back(tab)
    tab.shows("About this study")
    assert [(row["town"], row["remark"]) for row in exported()] == [("京都 & #1 100%", "fine")]
