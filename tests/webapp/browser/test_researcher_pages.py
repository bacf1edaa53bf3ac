from playwright.sync_api import expect

from webapp.collecting.progress import study_progress
from webapp.collecting.registry import stored_study


def test_researcher_watches_previews_pauses_and_exports(database, serve, write_study, visit):
    server = serve(write_study(questions=3, recruiter={"id_parameter": "id"}))
    tab = visit(f"{server.url}/researcher/")
    page = tab.page
    tab.assert_accessible()
    page.get_by_label("Password").fill(server.password)
    tab.press("Log in")
    tab.shows("Fruit")

    with page.expect_popup() as opened:
        page.get_by_role("link", name="badged").click()
    preview = type(tab)(opened.value).begin()
    preview.answer(1)
    preview.question(2)
    preview.press("Skip to the end")
    preview.press("Finish")
    expect(preview.page.locator("#code")).to_have_text("PREVIEW")
    preview.page.close()
    assert study_progress(database, stored_study(database, None)).consented == 0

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
    page.get_by_role("link", name="Participants").click()
    expect(page.locator(".typed")).to_have_text("<img src=x onerror=alert(1)>")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    tab.assert_accessible()

    tab.press("Log out")
    page.goto(f"{server.url}/researcher/studies/fruit/")
    tab.shows("Researcher's pages")
