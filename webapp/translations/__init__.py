"""The participant page's own words, one TOML file a language. A study's texts are in its file."""

import tomllib
from functools import cache
from importlib.resources import files


@cache
def interface_text(language: str) -> dict[str, str]:
    """The words for a code such as `ja` or `ja-JP`; English where there is no translation."""
    file = files(__name__) / f"{language.partition('-')[0]}.toml"
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else interface_text("en")
