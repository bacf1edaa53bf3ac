import pytest
from playwright.sync_api import expect

from webapp.collecting.progress import study_progress
from webapp.collecting.registry import stored_study
from webapp.researcher.password import reset_password

# The overview asks every four seconds, and waits eight for a reply.
HURRY = "const later = setTimeout; setTimeout = (f, ms) => later(f, ms === 4000 ? 100 : ms)"


@pytest.fixture
def log_in(database, visit):
    def log_in(server, script=HURRY, **options):
        def prepare(page):
            page.add_init_script(script)

        tab = visit(f"{server.url}/researcher/", gap=True, prepare=prepare, **options)
        tab.page.get_by_label("Password").fill(reset_password(database))
        tab.press("Log in")
        tab.page.wait_for_url("**/studies/*/")
        return tab

    return log_in


def test_researcher_watches_pays_and_exports(host, write_study, visit, log_in):
    server = host(write_study(questions=3, recruiter={"id_parameter": "id"}))
    visit(f"{server.url}/researcher/").assert_accessible()
    tab = log_in(server)
    page = tab.page
    worker = visit(f"{server.url}/?id=<img src=x onerror=alert(1)>").begin()
    worker.answer_all(1, 3)
    expect(page.locator(".figures .value").first).to_have_text("1")  # with no reload
    tab.assert_accessible()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download the responses").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 3

    tab.press("Pause")
    expect(page.locator(".tag")).to_have_text("Paused")
    visit(server.url).shows("This study is paused")

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Payments").click()
    tab.press("Draw up the lists")
    page.get_by_label("I have paid everyone").check()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    tab.assert_accessible()
    tab.press("Mark as paid")
    expect(page.locator(".figures .value")).to_have_text(["0", "1"])

    page.get_by_role("link", name="Participants").click()
    expect(page.locator(".typed")).to_have_text("<img src=x onerror=alert(1)>")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    tab.assert_accessible()
    tab.press("Trial run")
    tab.press("Real run")
    expect(page.get_by_role("cell", name="Usable")).to_be_visible()

    tab.press("Log out")
    page.goto(f"{server.url}/researcher/studies/fruit/")
    tab.shows("Researcher's pages")


def test_preview_of_each_arm_names_it_in_any_language_and_stores_nothing(
    database, host, write_study, log_in
):
    survey = [{"name": "why", "type": "text", "text": "Why?", "optional": True}]
    tab = log_in(host(write_study(languages=["ja", "en"], survey=survey)), locale="ja")
    for arm in ("plain", "badged"):
        with tab.page.expect_popup() as opened:
            tab.page.get_by_role("link", name=arm).click()
        preview = type(tab)(opened.value)
        preview.page.get_by_role("link", name="English").click()
        expect(preview.page.locator("#preview")).to_contain_text(f"arm “{arm}”")
        preview.begin().answer(1)
        preview.question(2)
        for button in ("Skip to the end", "Continue", "Finish"):
            preview.press(button)
        expect(preview.page.locator("#code")).to_have_text("PREVIEW")
    assert study_progress(database, stored_study(database, None)).consented == 0


@pytest.mark.parametrize("phone", [False, True])
def test_second_click_on_close_still_closes(phone, host, write_study, log_in):
    tab = log_in(host(write_study()), phone=phone)
    place = tab.middle(tab.page.get_by_role("button", name="Close").bounding_box())
    for _ in range(2):
        with tab.page.expect_navigation():
            tab.page.mouse.click(*place)
        expect(tab.page.locator(".tag")).to_have_text("Closed")


def test_back_returns_to_a_search(host, write_study, log_in, join):
    server = host(write_study(recruiter={"ask_id": True}))
    for worker in ("ann", "bob"):
        join(server.app, worker_id=worker)
    tab = log_in(server)
    tab.page.get_by_role("link", name="Participants").click()
    for worker in ("ann", "bob"):
        tab.page.get_by_role("searchbox").fill(worker)
        tab.press("Find")
        expect(tab.page.locator(".typed")).to_have_text(worker)
        assert worker not in tab.page.url
    tab.page.go_back()
    expect(tab.page.locator(".typed")).to_have_text("ann")


def test_arms_table_stays_scrolled_as_its_figures_change(host, write_study, log_in, join):
    server = host(write_study())
    page = log_in(server, viewport={"width": 300, "height": 600}).page
    page.locator(".scrolls").evaluate("(table) => { table.scrollLeft = 25 }")
    join(server.app).answer()
    expect(page.locator(".figures .value").first).to_have_text("1")
    assert page.locator(".scrolls").evaluate("(table) => table.scrollLeft") == 25


def test_server_that_hangs_does_not_look_live(host, write_study, log_in):
    page = log_in(host(write_study()), HURRY.replace("===", ">=")).page
    page.route("**/live", lambda route: None)
    page.reload()
    expect(page.locator("#stale")).to_contain_text("does not answer")
