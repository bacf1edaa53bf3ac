"""The participant page's own words, one TOML file a language. A study's texts are in its file."""

import tomllib
from functools import cache
from importlib.resources import files

from babel import Locale, UnknownLocaleError
from flask import Flask


@cache
def interface_text(language: str) -> dict[str, str]:
    """The words for a code such as `ja` or `ja-JP`; English where there is no translation."""
    file = files(__name__) / f"{language.partition('-')[0]}.toml"
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else interface_text("en")


@cache
def language_name(language: str) -> str:
    """What its speakers call a language."""
    try:
        return Locale.parse(language, sep="-").display_name or language
    except (UnknownLocaleError, ValueError):
        return language


def install(app: Flask) -> None:
    app.add_template_global(interface_text)
    app.add_template_global(language_name)
