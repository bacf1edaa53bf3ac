"""The kinds of value that a study file holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Section(BaseModel):
    """A table of the study file. An unknown key is a mistake, and no value is coerced."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


def _in_every_language(value: Any, info: ValidationInfo) -> Any:
    languages = (info.context or {}).get("languages")
    if isinstance(value, str):
        value = dict.fromkeys(languages or ["en"], value)
    if not isinstance(value, dict) or not all(isinstance(text, str) for text in value.values()):
        raise ValueError('Write a text in quotes, or one per language: { en = "...", ja = "..." }.')
    if languages and (missing := [code for code in languages if code not in value]):
        raise ValueError(f"There is no text in {', '.join(missing)}. Add it, or edit `languages`.")
    texts = {code: value[code].strip() for code in languages or value}
    if not all(texts.values()):
        raise ValueError("The text is empty. Write one.")
    return texts


def identifier(value: str) -> str:
    value = unicodedata.normalize("NFC", value)
    if not 0 < len(value) <= 100 or value != value.strip() or CONTROL_CHARACTERS.search(value):
        raise ValueError("Use 1 to 100 characters on one line, with no space at either end.")
    return value


Text = Annotated[dict[str, str], BeforeValidator(_in_every_language)]
"""A text by language code. In the file, a plain string stands for every language."""

Identifier = Annotated[str, AfterValidator(identifier)]
"""A name that appears in the response table."""


def _column_name(value: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", value):
        raise ValueError("It names a column: use up to 40 of a-z, 0-9 and _, with a letter first.")
    return value


ColumnName = Annotated[str, AfterValidator(_column_name)]
"""A name that heads a column of the response table."""


def require_distinct(names: Iterable[str], what: str) -> None:
    """Letter case does not tell names apart, since the analysis takes it for a typing slip."""
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise ValueError(f"Two {what} are named {name!r}. Give each its own name.")
