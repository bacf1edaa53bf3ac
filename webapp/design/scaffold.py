"""Starting a study from a folder of pictures, a list of texts or an example."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment

import analysis
from webapp.design.fields import CONTROL_CHARACTERS
from webapp.design.loading import STUDY_FILE
from webapp.design.pictures import CONVERTIBLE, for_the_web
from webapp.design.recruiters import id_key
from webapp.design.study import MAX_ITEMS

EXAMPLE_TEXTS = {
    "en": ["Apple", "Banana", "Cherry", "Grape", "Orange", "Peach"],
    "ja": ["りんご", "バナナ", "さくらんぼ", "ぶどう", "みかん", "もも"],
}
PICTURE_FOLDER = "items"
EXAMPLES = Path(str(files("webapp") / "studies"))
LONGEST_ID = 60
ID_OPENING = 24
_LINE_END = re.compile(r"\r\n?|\n")
_RULE = re.compile(r"^[ \t]*-{3,}[ \t]*$", re.MULTILINE)
_TABLES = (".csv", ".ods", ".tsv", ".xls", ".xlsx")
_DOCUMENTS = (".doc", ".docx", ".html", ".json", ".odt", ".pdf", ".rtf")
_SYSTEM_FILES = ("__macosx", "desktop.ini", "thumbs.db")


@dataclass
class Draft:
    """What a new study compares, and the files to write for it, before anything is written."""

    items: list[dict[str, str]]
    files: dict[str, bytes | Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Further values for the template.
    settings: dict[str, object] = field(default_factory=dict)


def draft_from_pictures(folder: Path) -> Draft:
    visible = visible_files(folder)
    found = [file for file in visible if file.suffix.lower() in CONVERTIBLE]
    others = [file for file in visible if file.suffix.lower() not in CONVERTIBLE]
    require_enough(len(found), f"pictures in {folder}")
    # Sub-folders often hold the same file names, so they are part of the id.
    names = [" ".join(file.relative_to(folder).with_suffix("").parts) for file in found]
    draft = Draft([], notes=[f"Not pictures, and left out: {_listed(others)}."] if others else [])
    for number, (item, (content, suffix)) in enumerate(
        zip(unique_ids(names), convert_pictures(found), strict=True), 1
    ):
        safe = re.sub(r"[^\w-]+", "-", item).strip("-")[:40]
        name = f"{PICTURE_FOLDER}/{number:02}-{safe}{suffix}"
        label = item.replace("_", " ").strip() or item
        draft.items.append({"id": item, "label": label, "picture": name})
        draft.files[name] = content
    return draft


def convert_pictures(found: list[Path]) -> list[tuple[bytes, str]]:
    with ThreadPoolExecutor(4) as pool:
        converted = list(pool.map(for_the_web, found))
    if damaged := [file for file, result in zip(found, converted, strict=True) if result is None]:
        raise analysis.InputError(
            f"These cannot be read as pictures: {_listed(damaged)}. Save them again, or move "
            "them out of the folder."
        )
    return list(filter(None, converted))


def visible_files(folder: Path) -> list[Path]:
    """The files under a folder that people can see, with 2 before 10."""

    def natural(file: Path) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix().casefold())

    return [
        file
        for file in sorted(folder.rglob("*"), key=natural)
        if file.is_file()
        and not any(
            part.startswith(".") or part.lower() in _SYSTEM_FILES
            for part in file.relative_to(folder).parts
        )
    ]


def read_texts(file: Path) -> list[str]:
    """The texts of a plain file, or of a spreadsheet with a single column.

    In a plain file each line is a text, unless lines of `---` part the texts.
    """
    if file.suffix.lower() not in _TABLES:
        if file.suffix.lower() in _DOCUMENTS or "\0" in (text := analysis.read_text(file)):
            raise analysis.InputError(
                f"{file} is not plain text. Save the texts as a .txt file, one a line."
            )
        text = _LINE_END.sub("\n", text)
        return _RULE.split(text) if _RULE.search(text) else text.split("\n")
    table = analysis.read_table(file, header=False)
    filled = [column for _, column in table.items() if (column != "").any()]
    if len(filled) != 1:
        raise analysis.InputError(
            f"{file} has {len(filled)} columns. Keep only the column of texts, with no heading, "
            "or save the texts as a .txt file, one a line."
        )
    return list(filled[0])


def draft_from_texts(given: Iterable[str]) -> Draft:
    texts = [text for one in given if (text := _paragraphs(one))]
    distinct = list(dict.fromkeys(texts))
    require_enough(len(distinct), "different texts")
    items = [
        {"id": item, "label": text}
        for item, text in zip(unique_ids(distinct), distinct, strict=True)
    ]
    repeats = len(texts) - len(distinct)
    return Draft(items, notes=[f"Repeated texts left out: {repeats}."] if repeats else [])


def write_study(folder: Path, draft: Draft, language: str) -> Path:
    """Write the commented study file, and the files that it names."""
    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    # A JSON string is a TOML string.
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    template = (files("webapp.design") / "template.toml.jinja").read_text(encoding="utf-8")
    plain_name = unicodedata.normalize("NFKD", folder.resolve().name).lower()
    values = {
        "name": "-".join(re.findall(r"[a-z0-9]+", plain_name))[:60] or "study",
        "language": language,
        "items": draft.items,
        "has_pictures": any("picture" in item for item in draft.items),
        "questions": 2 + min(48, max(10, math.comb(len(draft.items), 2))),
    }
    text = environment.from_string(template).render(values | draft.settings)
    return _write(folder, draft.files | {STUDY_FILE: text.encode()})


def copy_example(folder: Path, name: str) -> Path:
    example = EXAMPLES / name
    found = visible_files(example)
    return _write(folder, {file.relative_to(example).as_posix(): file for file in found})


def _write(folder: Path, contents: dict[str, bytes | Path]) -> Path:
    """Nothing that exists is replaced. Returns the study file."""
    for name in (STUDY_FILE, *contents):
        if (folder / name).exists():
            raise analysis.InputError(f"{folder / name} exists already. Choose another folder.")
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.read_bytes() if isinstance(content, Path) else content)
    return folder / STUDY_FILE


def _paragraphs(text: str) -> str:
    lines = (CONTROL_CHARACTERS.sub(" ", line).rstrip() for line in _LINE_END.split(text))
    return unicodedata.normalize("NFC", "\n".join(lines)).strip()


def unique_ids(names: Iterable[str], longest: int = LONGEST_ID) -> list[str]:
    """A short name is its own id. A long one gets its number and its first words."""
    lines = [" ".join(_paragraphs(name).split()) or "item" for name in names]
    ids: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if len(line) > longest:
            start = line[:ID_OPENING].rsplit(" ", 1)[0].rstrip(".,;:")
            line = f"{number:0{len(str(len(lines)))}} {start}"
        candidate, copy = line, 1
        while id_key(candidate) in ids:
            candidate = f"{line}-{(copy := copy + 1)}"
        ids[id_key(candidate)] = candidate
    return list(ids.values())


def require_enough(count: int, what: str) -> None:
    if not 2 <= count <= MAX_ITEMS:
        raise analysis.InputError(
            f"A study takes 2 to {MAX_ITEMS:,} items, and the number of {what} is {count:,}. "
            "Check the path."
        )


def _listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - 10} more" if len(paths) > 10 else ""
    return ", ".join(path.name for path in paths[:10]) + more
