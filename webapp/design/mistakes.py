"""What is wrong with a study file, as one line a mistake, each starting with its key."""

import difflib
import typing
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from webapp.design.fields import Section
from webapp.design.pictures import MAX_PICTURE_BYTES, PICTURE_TYPES, is_picture
from webapp.design.recruiters import id_key
from webapp.design.study import Arm, Study

_PLAIN_WORDS = {
    "int_type": "Write a whole number, without quotes.",
    "float_type": "Write a number, without quotes.",
    "bool_type": "Write true or false, without quotes.",
    "string_type": "Write a text, in quotes.",
    "list_type": "Write a list in square brackets, or one [[table]] an entry.",
    "model_type": "Write a table: { key = value }.",
}


def describe_invalid(error: ValidationError) -> list[str]:
    """Mistakes within single keys."""
    mistakes = []
    for problem in error.errors():
        location, kind = problem["loc"], problem["type"]
        if kind == "extra_forbidden":
            message = "There is no such key." + _suggest_key(location)
        elif kind == "missing":
            meaning = _section_of(location).model_fields[str(location[-1])].description
            message = f"Add this required key. {meaning}"
        elif kind == "literal_error":
            choices = problem["ctx"]["expected"]
            guess = _suggest(str(problem["input"]), choices.split("'")[1::2])
            message = f"{problem['input']!r} is not one of {choices}.{guess}"
        else:
            message = _PLAIN_WORDS.get(kind) or problem["msg"].removeprefix("Value error, ")
            message = message.replace("Input", "It").replace(" after validation", "")
        mistakes.append(f"{_key(location)}: {message}" + ("" if message[-1] in ".?" else "."))
    return mistakes


def find_design_mistakes(values: Mapping[str, Any], folder: Path) -> Iterator[str]:
    """Mistakes between keys. They are sought in whatever can be read of a faulty file."""
    items, arms = _tables(values, "items"), _tables(values, "arms")
    yield from _repeated("items", "id", items)
    yield from _repeated("arms", "name", arms)
    yield from _picture_mistakes(items, folder)
    yield from _prose_mistakes(values)

    questions = values.get("questions", Study.model_fields["questions"].default)
    checks = values.get("attention_checks", Study.model_fields["attention_checks"].default)
    if isinstance(questions, int) and isinstance(checks, list) and 0 < questions <= len(checks):
        yield (
            f"questions: {questions} leaves no comparison after {len(checks)} attention checks. "
            "Raise it, or shorten `attention_checks`."
        )

    procedures: dict[str, list[Arm]] = defaultdict(list)
    unreadable = set()
    for index, table in arms.items():
        try:
            arm = Arm.model_validate(table)
        except ValidationError:
            unreadable.add(str(table.get("procedure")))
            continue
        procedures[arm.procedure].append(arm)
        if arm.unbadged_share and arm.badge == "none":
            yield f"arms[{index + 1}].unbadged_share: The arm has no badge. Set `badge` too."
    badged = any(arm.badge != "none" for group in procedures.values() for arm in group)
    if badged and values.get("emphasis", {}) in ({}, {"scale": 1}):
        yield "emphasis: An arm has a badge that nobody could see. Set a `label` or a `scale`."
    for name, group in procedures.items():
        if name not in unreadable and (cause := _why_not_estimable(group)):
            yield f"arms: In the procedure {name!r}, {cause}"


def _why_not_estimable(arms: list[Arm]) -> str | None:
    """Whether the displays of one pair can tell preference, position and badge apart.

    A display is (side, badge): +1 where the more popular item has the cue, -1 where the other has,
    and 0 for no badge. Preference is a constant within the pair, so the points must not lie on one
    line if there are badges, and must include both sides in any case.
    """
    sides = {"random": (1, -1), "popular_left": (1,), "popular_right": (-1,)}
    badges = {"none": (0,), "random": (1, -1), "popular": (1,), "unpopular": (-1,)}
    displays = {
        (side, badge)
        for arm in arms
        for side in sides[arm.sides]
        for badge in badges[arm.badge] + (0,) * (arm.unbadged_share > 0)
    }
    seen_badges = {badge for _, badge in displays}
    if len({side for side, _ in displays}) == 1:
        return (
            "each item of a pair is always on the same side, so position cannot be told from "
            'preference. Set sides = "random", or add an arm with the opposite sides.'
        )
    if seen_badges == {0}:
        return None
    if not {1, -1} <= seen_badges:
        return (
            "the badge is always on the same item of a pair, so it cannot be told from "
            'preference. Set badge = "random", or add an arm with the opposite badge.'
        )
    if len(displays) == 2:
        return (
            "the badge is always on the same side, so it cannot be told from position. "
            'Set sides = "random".'
        )
    return None


def _picture_mistakes(items: Mapping[int, dict[str, Any]], folder: Path) -> Iterator[str]:
    for index, item in items.items():
        if not isinstance(name := item.get("picture"), str):
            continue
        key, file = f"items[{index + 1}].picture", folder / name
        if not file.is_file():
            beside = [path.name for path in file.parent.glob("*")] if file.parent.is_dir() else []
            yield f"{key}: {file} does not exist.{_suggest(file.name, beside)}"
        elif file.suffix.lower() not in PICTURE_TYPES:
            yield f"{key}: Browsers do not all show {name}. Use one of {', '.join(PICTURE_TYPES)}."
        elif file.stat().st_size > MAX_PICTURE_BYTES:
            yield f"{key}: {name} is over {MAX_PICTURE_BYTES >> 20} MB. Save it smaller."
        elif not is_picture(file):
            yield f"{key}: {name} is damaged, or is not a picture. Save it again."


def _prose_mistakes(values: Mapping[str, Any]) -> Iterator[str]:
    from webapp.design.prose import dead_references  # commands that read no file are spared it

    for key in ("consent", "instructions", "debrief"):
        texts = values.get(key)
        for text in texts.values() if isinstance(texts, dict) else [texts]:
            if isinstance(text, str):
                yield from (f"{key}: {mistake}" for mistake in dead_references(text))


def _tables(values: Mapping[str, Any], key: str) -> dict[int, dict[str, Any]]:
    entries = values.get(key)
    entries = entries if isinstance(entries, list) else []
    return {index: entry for index, entry in enumerate(entries) if isinstance(entry, dict)}


def _repeated(section: str, key: str, tables: Mapping[int, dict[str, Any]]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for index, table in tables.items():
        if isinstance(name := table.get(key), str):
            # The analysis takes names that differ only in case or width for typing slips.
            seen[id_key(name)] += 1
            if seen[id_key(name)] > 1:
                yield f"{section}[{index + 1}].{key}: {name!r} is used above. Give each its own."


def _key(location: tuple[int | str, ...]) -> str:
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).removeprefix(".")


def _section_of(location: tuple[int | str, ...]) -> type[Section]:
    section: type[Section] = Study
    for part in location[:-1]:
        if isinstance(part, str):
            annotation: Any = section.model_fields[part].annotation
            section = next(iter(typing.get_args(annotation)), annotation)
    return section


def _suggest_key(location: tuple[int | str, ...]) -> str:
    section, name = _section_of(location), str(location[-1])
    if section is not Study and name in Study.model_fields:
        return " It belongs at the top of the file, above the first [table]."
    keys = section.model_fields
    return _suggest(name, keys) or f" The keys here are: {', '.join(keys)}."


def _suggest(word: str, choices: Iterable[str]) -> str:
    by_spelling = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_spelling, n=1)
    return f" Did you mean {by_spelling[close[0]]!r}?" if close else ""
