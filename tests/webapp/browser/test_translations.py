import re

import pytest

from webapp.translations import interface_text, language_name


def test_japanese_has_every_phrase_with_the_same_placeholders():
    def placeholders(language):
        return {k: set(re.findall(r"{\w+}", v)) for k, v in interface_text(language).items()}

    assert placeholders("ja") == placeholders("en")
    assert not any(phrase.isascii() for phrase in interface_text("ja-JP").values())


@pytest.mark.parametrize(("code", "name"), [("de", "Deutsch"), ("xx-Yyy", "xx-Yyy")])
def test_other_languages_get_english_buttons_and_their_own_name(code, name):
    assert (interface_text(code), language_name(code)) == (interface_text("en"), name)
