"""Reading a study's stimuli from a table or from folders."""

import hashlib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple, cast

import analysis
from webapp.design.clips import CLIP_TYPES
from webapp.design.fields import identifier
from webapp.design.mistakes import MAX_MISTAKES_SHOWN, file_fault
from webapp.design.pictures import PICTURE_TYPES
from webapp.design.recruiters import id_key
from webapp.design.stimuli import Context, GoldStimulus, Medium, Stimuli, Stimulus, gold_items
from webapp.design.study import GoldOption, Study

MAX_STIMULI = 1_000_000
MAX_TEXT_LENGTH = 100_000
ADDRESS_LENGTH = 20
TEXT_SUFFIXES = (".md", ".txt")
COLUMNS = ("context", "item", "content", "file", "prompt", "prompt_file")

SUFFIXES = (*TEXT_SUFFIXES, *PICTURE_TYPES, *CLIP_TYPES)
_LEFT_BY_FILE_BROWSERS = ("thumbs.db", "desktop.ini", "__macosx")


def load_stimuli(study: Study, folder: Path) -> Stimuli:
    """Whatever is wrong with them is listed in the result's `mistakes`."""
    loader = _Loader()
    if study.stimuli is not None:
        loader.read(folder / study.stimuli)
        loader.arrange(Random(study.name))
    for number, gold in enumerate(study.gold, 1):
        prompt = [loader.text(gold.prompt)] if gold.prompt else []
        for item, key in zip(gold_items(number), ("better", "worse"), strict=True):
            option: GoldOption = getattr(gold, key)
            try:
                shown = None if option.content is None else loader.text(option.content)
                shown = loader.file(folder / option.file) if option.file else shown
            except ValueError as error:
                loader.result.mistakes.append(f"gold[{number}].{key}: {error}")
            else:
                loader.result.gold[item] = GoldStimulus(prompt, option.label, shown)
    return loader.result


class _Entry(NamedTuple):
    """A row of the table, or a file of a folder. A prompt's file has no item."""

    place: str
    context: str | None
    item: str | None
    content: str = ""
    file: Path | None = None
    prompt: str = ""
    prompt_file: Path | None = None


class _Ids:
    """Ids in the order of their first appearance. One that is spelt in two ways is a slip."""

    def __init__(self, what: str) -> None:
        self.known: dict[str, str] = {}
        self._what = what
        self._spellings: dict[str, str] = {}

    def admit(self, name: str) -> str:
        if name not in self.known:
            try:
                first = self._spellings.setdefault(id_key(name), identifier(name))
            except ValueError as error:
                raise ValueError(f"The {self._what} {name[:40]!r} is no id. {error}") from error
            if first != name:
                raise ValueError(
                    f"The {self._what} {name!r} is spelt {first!r} elsewhere. Choose one."
                )
            self.known[name] = name
        return self.known[name]


class _Loader:
    def __init__(self) -> None:
        self.result = Stimuli()
        self._files: dict[Path, Stimulus] = {}
        self._items, self._contexts = _Ids("item"), _Ids("context")

    def read(self, source: Path) -> None:
        mistakes = self.result.mistakes
        try:
            for count, entry in enumerate(
                self._folders(source) if source.is_dir() else self._rows(source)
            ):
                if count == MAX_STIMULI:
                    raise ValueError(f"There are over {MAX_STIMULI:,}. Split the study.")
                try:
                    self._add(entry)
                except ValueError as error:
                    mistakes.append(f"stimuli: {entry.place}: {error}")
                    if len(mistakes) > MAX_MISTAKES_SHOWN:
                        break
        except ValueError as error:
            mistakes.append(f"stimuli: {error}")

    def arrange(self, random: Random) -> None:
        """Keep the contexts that hold a pair, and shuffle them alike in every instance."""
        result = self.result
        lonely = [name for name, context in result.contexts.items() if len(context.stimuli) < 2]
        for name in lonely:
            del result.contexts[name]
        if not result.contexts and not result.mistakes:
            result.mistakes.append("stimuli: No context has two items, so there is no pair to ask.")
        elif lonely:
            result.notes.append(
                f"{len(lonely)} of the contexts have no two items and are skipped, such as "
                f"{lonely[0]!r}."
            )
        for context in result.contexts.values():
            context.dealing_order = random.sample(list(context.stimuli), len(context.stimuli))
        result.dealing_order = random.sample(list(result.contexts.values()), len(result.contexts))
        paired = {item for context in result.dealing_order for item in context.stimuli}
        result.items = [item for item in self._items.known if item in paired]

    def text(self, text: str) -> Stimulus:
        text = text.replace("\r\n", "\n")
        if len(text) > MAX_TEXT_LENGTH:
            raise ValueError(f"The text is over {MAX_TEXT_LENGTH:,} characters. Shorten it.")
        return self._keep(text.encode(), "text", text, None)

    def file(self, path: Path) -> Stimulus:
        if path not in self._files:
            if fault := file_fault(path, SUFFIXES):
                raise ValueError(fault)
            suffix = path.suffix.lower()
            if suffix in TEXT_SUFFIXES:
                text = analysis.read_text(path) if path.stat().st_size else ""
                self._files[path] = self.text(text.rstrip())
            else:
                medium = CLIP_TYPES.get(suffix, "picture").partition("/")[0]
                self._files[path] = self._keep(path.read_bytes(), cast(Medium, medium), None, path)
        return self._files[path]

    def _keep(
        self, content: bytes, medium: Medium, text: str | None, path: Path | None
    ) -> Stimulus:
        address = hashlib.sha256(content).hexdigest()[:ADDRESS_LENGTH]
        return self.result.by_address.setdefault(address, Stimulus(address, medium, text, path))

    def _add(self, entry: _Entry) -> None:
        if (context := self.result.contexts.get(entry.context)) is None:
            name = None if entry.context is None else self._contexts.admit(entry.context)
            context = self.result.contexts[name] = Context(name)
        if entry.prompt:
            _add_prompt(context, self.text(entry.prompt))
        if entry.prompt_file:
            _add_prompt(context, self.file(entry.prompt_file))
        if entry.item is None:
            return
        item = self._items.admit(entry.item)
        if item in context.stimuli:
            raise ValueError(f"{item!r} already has a stimulus in this context. Remove one.")
        if entry.file and entry.content:
            raise ValueError("It has both `content` and a `file`. Keep one.")
        context.stimuli[item] = self.file(entry.file) if entry.file else self.text(entry.content)

    def _rows(self, path: Path) -> Iterator[_Entry]:
        if not path.exists():
            raise ValueError(f"{path} does not exist. Name a table or a folder.")
        table = analysis.read_table(path)
        for note in table.attrs["notes"]:
            not_utf_8 = f"{path.name} is not UTF-8. If the preview looks garbled, save it as UTF-8."
            self.result.notes.append(not_utf_8 if "--encoding" in note else note)
        headings = {"_".join(str(name).casefold().split()): name for name in table.columns}
        if "item" not in headings or headings.keys().isdisjoint({"content", "file"}):
            raise ValueError(
                f"{path.name} needs the columns `item`, and `content` or `file`. Rename its "
                "columns, or let `webapp init --stimuli` write it."
            )
        if unused := [name for key, name in headings.items() if key not in COLUMNS]:
            self.result.notes.append(f"{path.name}: unused columns: {', '.join(unused)}.")
        columns = [
            table[headings[name]].tolist() if name in headings else [""] * len(table)
            for name in COLUMNS
        ]
        for row, context, item, content, file, prompt, prompt_file in zip(
            table.index.tolist(), *columns, strict=True
        ):
            if not file and "content" not in headings:
                raise ValueError(f"Row {row} of {path.name} names no file. Add one, or remove it.")
            yield _Entry(
                f"Row {row} of {path.name}",
                _composed(context) if "context" in headings else None,
                _composed(item),
                content,
                path.parent / file.replace("\\", "/") if file else None,
                prompt,
                path.parent / prompt_file.replace("\\", "/") if prompt_file else None,
            )

    def _folders(self, root: Path) -> Iterator[_Entry]:
        """A folder for each context, and in it a file for each item. Or only files."""
        paths = _listing(root)
        folders = [path for path in paths if path.is_dir()]
        if folders and (loose := [path.name for path in paths if not path.is_dir()]):
            self.result.notes.append(
                f"{len(loose)} files in {root.name} are in no context's folder and are not used, "
                f"such as {loose[0]}."
            )
        for folder in folders or [root]:
            context = _composed(folder.name) if folders else None
            for file in _listing(folder):
                place = file.relative_to(root.parent).as_posix()
                if file.is_dir():
                    raise ValueError(f"{place} is a folder within a context. Move its files up.")
                if file.stem.casefold() == "prompt":
                    yield _Entry(place, context, None, prompt_file=file)
                else:
                    yield _Entry(place, context, _composed(file.stem), file=file)


def _listing(folder: Path) -> list[Path]:
    return sorted(
        (
            path
            for path in folder.iterdir()
            if not path.name.startswith(".") and path.name.casefold() not in _LEFT_BY_FILE_BROWSERS
        ),
        key=lambda path: _composed(path.name),
    )


def _composed(name: str) -> str:
    """macOS stores the accents of a file's name apart from their letters."""
    return unicodedata.normalize("NFC", name)


def _add_prompt(context: Context, part: Stimulus) -> None:
    """A prompt is a text, a file, or a text and then a file."""
    if part in context.prompt:
        return
    if any((other.text is None) == (part.text is None) for other in context.prompt):
        raise ValueError("This context already has another prompt. Give it one.")
    context.prompt.insert(0 if part.text is not None else 1, part)
