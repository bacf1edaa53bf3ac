"""The next person at a computer never carries on as the last one unawares."""

import re

import pytest
from playwright.sync_api import expect

SHORT = {"questions": 2, "attention_checks": []}
CODE = re.compile("^[A-Z2-9]{10}$")


def finish(tab):
    tab.answer_all(1, 2)
    tab.press("Finish")
    expect(tab.page.locator("#code")).to_have_text(CODE)
    return tab.page.locator("#code").inner_text()


def test_consent_page_left_open_does_not_lead_into_anothers_participation(
    host, write_study, visit, exported
):
    server = host(write_study(**SHORT))
    old = visit(server.url)
    old.shows("Fruit")
    first = visit(server.url, old.page.context).begin()
    first.answer(1)

    old.press("I agree to take part")
    expect(old.page.get_by_role("dialog")).to_contain_text("Was this you?")
    old.assert_accessible()
    old.press("No, I am someone else")
    old.press("Yes, start anew")
    old.begin().answer(1)

    first.answer(2)  # the earlier tab carries on, and does not take the browser back
    first.shows("About this study")
    visit(server.url, old.page.context).question(2)
    assert len({row["participant"] for row in exported()}) == 2


def test_question_left_open_for_ten_minutes_asks_who_is_there(host, write_study, visit):
    tab = visit(host(write_study(**SHORT)).url).begin()
    tab.question(1)
    tab.page.evaluate("() => { const now = Date.now; Date.now = () => now() + 11 * 60 * 1000 }")
    tab.page.keyboard.press("ArrowLeft")
    expect(tab.page.get_by_role("dialog")).to_be_visible()
    tab.press("Yes, continue")
    finish(tab)


@pytest.mark.parametrize("query", ["", "?room=4"])
def test_new_start_is_offered_and_asks_before_it_drops_a_code(query, host, write_study, visit):
    recruiter = {"ask_id": True, "keep_parameters": ["room"]}
    link = host(write_study(**SHORT, recruiter=recruiter)).url + query
    first = visit(link)
    first.page.get_by_label("Your worker ID").fill("first")
    code = finish(first.begin())

    later = visit(link, first.page.context)
    later.press("Start as a new participant")
    expect(later.page.get_by_role("dialog")).to_contain_text("completion code")
    later.press("Go back")
    later.page.reload()
    expect(later.page.locator("#code")).to_have_text(code)

    later.press("Start as a new participant")
    later.press("Yes, start anew")
    later.page.get_by_label("Your worker ID").fill("second")
    assert finish(later.begin()) != code
    first.page.reload()
    expect(first.page.locator("#code")).to_have_text(code)


def test_link_with_a_token_resumes_in_any_browser_but_not_for_another_worker(
    host, write_study, visit
):
    server = host(write_study(**SHORT, recruiter={"id_parameter": "id"}))
    tab = visit(f"{server.url}/?id=tester").begin()
    with tab.page.expect_response("**/answers"):
        tab.answer(1)
    assert visit(tab.page.url).question(2) == tab.question(2)
    visit(tab.page.url.replace("?id=tester", "?id=worker")).begin().question(1)
