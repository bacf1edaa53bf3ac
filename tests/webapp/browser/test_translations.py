import re

from playwright.sync_api import expect

from webapp.translations import interface_text


def test_japanese_has_every_phrase_with_the_same_placeholders():
    def placeholders(language):
        return {k: set(re.findall(r"{\w+}", v)) for k, v in interface_text(language).items()}

    assert placeholders("ja") == placeholders("en")
    assert not any(phrase.isascii() for phrase in interface_text("ja-JP").values())


def test_other_languages_get_english_buttons_and_their_own_name(host, write_study, visit):
    tab = visit(host(write_study(languages=["de", "ja", "xx-Yyy"])).url, locale="de")
    expect(tab.page.locator("#agree")).to_have_text(interface_text("en")["agree"])
    expect(tab.page.locator(".languages a")).to_have_text(["Deutsch", "日本語", "xx-Yyy"])
