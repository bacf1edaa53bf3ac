import gzip
import re

import pytest


@pytest.mark.parametrize(
    ("query", "accepted", "expected"),
    [
        ("", "", "en"),
        ("", "ja-JP,en;q=0.5", "ja"),
        ("", "fr,en-GB;q=0.8,ja;q=0.7", "en"),
        ("?lang=ja", "en", "ja"),
        ("?lang=xx", "ja", "ja"),
    ],
)
def test_the_page_is_in_the_language_asked_for(make_app, query, accepted, expected):
    page = make_app().test_client().get(f"/s/sushi/{query}", headers={"Accept-Language": accepted})
    assert f'<html lang="{expected}"' in page.text


def test_the_root_leads_to_the_only_study_and_lists_none_of_several(make_app, write_study):
    assert make_app().test_client().get("/?id=W1").location == "/s/sushi/?id=W1"
    client = make_app(write_study(name="a"), write_study(name="b")).test_client()
    assert [client.get(path).status_code for path in ("/", "/s/a/", "/s/c/")] == [404, 200, 404]


def test_text_from_the_study_and_the_link_stays_text(make_app, write_study):
    tag = "</script><img src=x>"
    items = [{"id": tag, "label": tag}, {"id": "b", "label": "b"}]
    consent = f"**Yes** {tag} [link](javascript:alert(1))"
    path = write_study(title=tag, consent=consent, items=items, recruiter={"id_parameter": "id"})
    page = make_app(path).test_client().get("/s/fruit/", query_string={"id": tag})
    assert "<strong>Yes</strong>" in page.text
    assert "<img src=x" not in page.text
    assert 'href="javascript' not in page.text
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert page.headers["Cache-Control"] == "no-store"
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_the_first_load_is_small_and_is_cached_for_good(make_app, join):
    app, zipped = make_app(), {"Accept-Encoding": "gzip"}
    client = app.test_client()
    page = client.get("/s/sushi/", headers=zipped).data
    named = set(re.findall('"(/static/[^"]+)"', gzip.decompress(page).decode()))
    files = [client.get(url, headers=zipped) for url in named]
    shown = {one["url"] for trial in join(app).session["plan"] for one in trial["options"]}
    pictures = [client.get(f"/s/sushi/{url}", headers=zipped) for url in shown]
    assert len(pictures) == 10
    assert len(page) + sum(len(file.data) for file in files) <= 40_000
    assert sum(len(picture.data) for picture in pictures) <= 100_000
    assert all("immutable" in reply.headers["Cache-Control"] for reply in files + pictures)
    assert all("sandbox" in picture.headers["Content-Security-Policy"] for picture in pictures)


def test_only_listed_files_are_served(make_app):
    client = make_app().test_client()
    paths = ["/static/v/__init__.py", "/static/v/../pyproject.toml", "/s/sushi/pictures/study.toml"]
    assert [client.get(path).status_code for path in paths] == [404] * 3


def test_links_follow_the_public_address_and_not_the_request(make_app):
    client = make_app(public_url="https://lab.example/taste").test_client()
    forged = {"X-Forwarded-Host": "elsewhere.example"}
    assert client.get("/s/sushi", headers=forged).location == "https://lab.example/taste/s/sushi/"
    assert '"api": "/taste/s/sushi/"' in client.get("/s/sushi/").text


def test_a_link_in_a_text_leaves_the_study_open(make_app, write_study):
    path = write_study(debrief="[More](https://lab.example/sheet)")
    page = make_app(path).test_client().get("/s/fruit/")
    assert '<a href="https://lab.example/sheet" target="_blank">More</a>' in page.text
