"""Reading a study file, and saying everything that is wrong with it at once."""

import hashlib
import json
import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

import analysis
from webapp.design import format1
from webapp.design.advice import advise
from webapp.design.fields import CONTROL_CHARACTERS
from webapp.design.mistakes import (
    MAX_MISTAKES_SHOWN,
    describe_invalid,
    find_design_mistakes,
    find_shared_codes,
)
from webapp.design.stimuli import Stimuli, Summary
from webapp.design.stimuli_reading import load_stimuli
from webapp.design.study import Study

STUDY_FILE = "study.toml"
SUSHI = Path(str(files("webapp") / "studies" / "sushi" / STUDY_FILE))
MAX_FILE_BYTES = 5 << 20


@dataclass(frozen=True)
class HostedStudy:
    """A study together with its pictures and stimuli, as one server holds it."""

    study: Study
    folder: Path
    picture_digests: dict[str, str]
    stimuli: Stimuli
    # What is doubtful about the study, though it can be served.
    notes: list[str]

    @cached_property
    def design(self) -> dict[str, object]:
        return design_of(self.study, self.picture_digests, self.stimuli.summary)

    @cached_property
    def design_digest(self) -> str:
        return hashlib.sha256(json.dumps(self.design, sort_keys=True).encode()).hexdigest()

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Each item's place in the reference order, from 0."""
        ids = [item.id for item in self.study.items] or self.stimuli.items
        return {item: rank for rank, item in enumerate(ids)}

    @cached_property
    def picture_names(self) -> dict[str, str]:
        """The name under which each item's picture is served, which changes with its content."""
        return {
            item.id: self.picture_digests[item.id][:16] + Path(item.picture).suffix.lower()
            for item in self.study.items
            if item.picture
        }

    @cached_property
    def picture_files(self) -> dict[str, Path]:
        items = self.study.items
        return {self.picture_names[i.id]: self.folder / i.picture for i in items if i.picture}


def design_of(
    study: Study, picture_digests: dict[str, str], stimuli: Summary | None
) -> dict[str, object]:
    """All that is shown or assigned, which is all but the quotas, the lease and the recruiter."""
    design = study.model_dump(
        exclude={
            "quota": True,
            "lease_minutes": True,
            "recruiter": True,
            "arms": {"__all__": {"quota"}},
            "items": {"__all__": {"picture"}},
            "gold": {"__all__": {"better": {"file"}, "worse": {"file"}}},
        }
    )
    return design | {"pictures": picture_digests, "stimuli": stimuli and stimuli["digest"]}


def load_study(path: str | Path, *, strict: bool = False) -> HostedStudy:
    """Load a study file, or the one in a folder. `sushi` names the study that is built in.

    Format 1 allowed two endings to share a code, and such a study may be under way. So there it is
    a mistake only when `strict`, and otherwise a note.
    """
    file = _find(Path(path))
    written = _parse(file)
    values = format1.upgrade(written)
    languages = values.get("languages", ["en"])
    if not (isinstance(languages, list) and all(isinstance(code, str) for code in languages)):
        languages = None
    mistakes = []
    try:
        study = Study.model_validate(values, context={"languages": languages})
    except ValidationError as error:
        mistakes = describe_invalid(error)
    mistakes += find_design_mistakes(values, file.parent)
    shared_codes = list(find_shared_codes(values.get("recruiter")))
    if strict or written.get("format") != 1:
        mistakes += shared_codes
    if written.get("format") == 1 and "cues" not in written:
        mistakes = [format1.with_old_keys(mistake) for mistake in mistakes]
    _refuse(file, mistakes)
    stimuli = load_stimuli(study, file.parent.absolute())
    _refuse(file, stimuli.mistakes)
    digests = {
        item.id: hashlib.sha256((file.parent / item.picture).read_bytes()).hexdigest()
        for item in study.items
        if item.picture
    }
    return HostedStudy(
        study,
        file.parent.absolute(),
        digests,
        stimuli,
        [*shared_codes, *stimuli.notes, *advise(study, stimuli, file.parent)],
    )


def _refuse(file: Path, mistakes: list[str]) -> None:
    if mistakes:
        count = "a mistake" if len(mistakes) == 1 else f"{len(mistakes)} mistakes"
        more = ["..."] if len(mistakes) > MAX_MISTAKES_SHOWN else []
        lines = [f"{file} has {count}:", *mistakes[:MAX_MISTAKES_SHOWN], *more]
        raise analysis.InputError("\n  ".join(lines))


def load_studies(paths: list[str]) -> dict[str, HostedStudy]:
    studies: dict[str, HostedStudy] = {}
    for path in paths or [str(SUSHI)]:
        hosted = load_study(path)
        if studies.setdefault(hosted.study.name, hosted) is not hosted:
            raise analysis.InputError(
                f"Two studies are named {hosted.study.name!r}. Change `name` in {path}."
            )
    return studies


def _find(path: Path) -> Path:
    file = path / STUDY_FILE if path.is_dir() else path
    if file.is_file():
        return file
    if path == Path("sushi"):
        return SUSHI
    raise analysis.InputError(
        f"{file} does not exist. Check the path, or start a study with `webapp init`."
    )


def _parse(file: Path) -> dict[str, object]:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise analysis.InputError(
            f"{file} is over {MAX_FILE_BYTES >> 20} MB, the limit for a study file. Check the path."
        )
    text = analysis.read_text(file)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = place and text.split("\n")[int(place[1]) - 1].strip()[:100]
        quoted = f"  {CONTROL_CHARACTERS.sub(' ', line)}\n" if line else ""
        raise analysis.InputError(
            f"{file} is not valid TOML: {error}.\n{quoted}Texts go in straight double quotes, "
            "paths are written with /, true and false are in lower case, spaces and digits are "
            "not full-width, and each key appears once."
        ) from error
