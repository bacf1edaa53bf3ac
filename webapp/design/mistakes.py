"""What is wrong with a study file, as one line a mistake, each starting with its key."""

import difflib
import typing
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from webapp.design.clips import CLIP_TYPES, MAX_CLIP_BYTES, why_unplayable
from webapp.design.cues import Cue
from webapp.design.estimability import why_not_estimable
from webapp.design.fields import Section
from webapp.design.format1 import FORMAT_1_KEYS
from webapp.design.pictures import MAX_PICTURE_BYTES, PICTURE_TYPES, is_picture
from webapp.design.recruiters import ENDINGS, id_key
from webapp.design.study import Arm, Study

MAX_MISTAKES_SHOWN = 50
MAX_NAMES_COMPARED = 1000
SomeSection = typing.TypeVar("SomeSection", bound=Section)

_PLAIN_WORDS = {
    "int_type": "Write a whole number, without quotes.",
    "float_type": "Write a number, without quotes.",
    "bool_type": "Write true or false, without quotes.",
    "string_type": "Write a text, in quotes.",
    "list_type": "Write a list in square brackets, or one [[table]] an entry.",
    "model_type": "Write a table: { key = value }.",
    "dict_type": "Write a table: { key = value }.",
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
            guess = suggest(str(problem["input"]), choices.split("'")[1::2])
            message = f"{problem['input']!r} is not one of {choices}.{guess}"
        else:
            message = _PLAIN_WORDS.get(kind) or problem["msg"].removeprefix("Value error, ")
            message = message.replace("Input", "It").replace(" after validation", "")
        mistakes.append(f"{_key(location)}: {message}" + ("" if message[-1] in ".?" else "."))
    return mistakes


def find_design_mistakes(values: Mapping[str, Any], folder: Path) -> Iterator[str]:
    """Mistakes between keys. They are sought in whatever can be read of a faulty file."""
    items = _tables(values, "items")
    yield from _repeated("items", "id", items)
    for section in ("arms", "cues", "survey"):
        yield from _repeated(section, "name", _tables(values, section))
    yield from _picture_mistakes(items, folder)
    yield from _prose_mistakes(values)
    yield from _count_mistakes(values)
    yield from _arm_mistakes(values)


def _count_mistakes(values: Mapping[str, Any]) -> Iterator[str]:
    items, questions, attention, gold = (
        values.get(key, Study.model_fields[key].default)
        for key in ("items", "questions", "attention_checks", "gold")
    )
    if items and "stimuli" in values:
        yield "stimuli: The stimuli name their own items. Remove `stimuli`, or the [[items]]."
    elif isinstance(items, list) and len(items) < 2 and "stimuli" not in values:
        yield "items: A pair needs two. Add [[items]] tables, or name a table of `stimuli`."
    checks = sum(len(each) for each in (attention, gold) if isinstance(each, list))
    if isinstance(questions, int) and 0 < questions <= checks:
        yield (
            f"questions: {questions} leaves no comparison after {checks} attention checks. "
            "Raise it, or shorten `attention_checks`."
        )


def find_shared_codes(recruiter: Any) -> Iterator[str]:
    if not isinstance(recruiter, dict) or recruiter.get("preset") != "prolific":
        return
    first_use: dict[str, str] = {}
    for name in ENDINGS:
        ending = recruiter.get(name)
        code = ending.get("code") if isinstance(ending, dict) else None
        if isinstance(code, str) and (first := first_use.setdefault(id_key(code), name)) != name:
            yield (
                f"recruiter.{name}.code: `{first}` has the same code, so Prolific could not tell "
                "them apart. Make a code for each on Prolific."
            )


def _arm_mistakes(values: Mapping[str, Any]) -> Iterator[str]:
    tables = _tables(values, "cues").values()
    cues = {str(table.get("name")): _readable(Cue, table) for table in tables}
    readable_cues = {name: cue for name, cue in cues.items() if cue}
    procedures: dict[str, list[Arm]] = defaultdict(list)
    unreadable = set()
    for index, table in _tables(values, "arms").items():
        arm = _readable(Arm, table)
        mistakes = list(_placement_mistakes(arm, cues)) if arm else []
        yield from (f"arms[{index + 1}].{mistake}" for mistake in mistakes)
        if arm and not mistakes and arm.cues.keys() <= readable_cues.keys():
            procedures[arm.procedure].append(arm)
        else:
            unreadable.add(str(table.get("procedure")))
    for name, arms in procedures.items():
        if name not in unreadable and (cause := why_not_estimable(arms, readable_cues)):
            yield f"arms: In the procedure {name!r}, {cause}"


def _placement_mistakes(arm: Arm, cues: Mapping[str, Cue | None]) -> Iterator[str]:
    most_preselected = 0
    for name, placement in arm.cues.items():
        if name not in cues:
            yield f"cues.{name}: No [[cues]] table has this name.{suggest(name, cues)}"
        elif cue := cues[name]:
            yield from (f"cues.{name}: {mistake}" for mistake in placement.mistakes(cue))
            preselected = {level.name for level in cue.levels if level.preselected}
            counts = [len(preselected.intersection(pair)) for pair in placement.pairings(cue)]
            most_preselected += max(counts, default=0)
    if most_preselected > 1:
        yield "cues: Both options could be preselected at once. Preselect with one level only."


def _readable(section: type[SomeSection], table: dict[str, Any]) -> SomeSection | None:
    try:
        return section.model_validate(table)
    except ValidationError:
        return None


def _picture_mistakes(items: Mapping[int, dict[str, Any]], folder: Path) -> Iterator[str]:
    for index, item in items.items():
        name = item.get("picture")
        if isinstance(name, str) and (fault := file_fault(folder / name, PICTURE_TYPES)):
            yield f"items[{index + 1}].picture: {fault}"


def file_fault(file: Path, suffixes: Collection[str]) -> str | None:
    """Why a picture or a clip cannot be shown, if it cannot."""
    suffix = file.suffix.lower()
    if not file.is_file():
        beside = [path.name for path in islice(file.parent.glob("*"), MAX_NAMES_COMPARED)]
        return f"{file} does not exist.{suggest(file.name, beside)}"
    if suffix not in suffixes:
        return f"Browsers do not all show {file.name}. Use one of {', '.join(suffixes)}."
    if file.stat().st_size > (
        limit := MAX_CLIP_BYTES if suffix in CLIP_TYPES else MAX_PICTURE_BYTES
    ):
        return f"{file.name} is over {limit >> 20} MB. Save it smaller."
    if suffix in CLIP_TYPES and (cause := why_unplayable(file)):
        return f"{file.name} {cause}"
    if suffix in PICTURE_TYPES and not is_picture(file):
        return f"{file.name} is damaged, or is not a picture. Save it again."
    return None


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
    parts = iter(location[:-1])
    for part in parts:
        if isinstance(part, str):
            annotation: Any = section.model_fields[part].annotation
            if typing.get_origin(annotation) is dict:  # the next part is the user's own name
                annotation, _ = typing.get_args(annotation)[1], next(parts)
            while inner := typing.get_args(annotation):
                annotation = inner[0]
            section = annotation
    return section


def _suggest_key(location: tuple[int | str, ...]) -> str:
    section, name = _section_of(location), str(location[-1])
    if name in FORMAT_1_KEYS:
        return " It belongs to format 1. In format 2, a badge is one of the [[cues]]."
    if section is not Study and name in Study.model_fields:
        return " It belongs at the top of the file, above the first [table]."
    keys = section.model_fields
    return suggest(name, keys) or f" The keys here are: {', '.join(keys)}."


def suggest(word: str, choices: Iterable[str]) -> str:
    by_spelling = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_spelling, n=1)
    return f" Did you mean {by_spelling[close[0]]!r}?" if close else ""
