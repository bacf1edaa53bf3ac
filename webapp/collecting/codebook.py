"""What the columns, arms, cues and items of an export mean, in Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from webapp.collecting.columns import export_columns
from webapp.collecting.registry import stored_stimuli, stored_study
from webapp.design.cues import EMPHASIS_CUE, Placement
from webapp.design.stimuli import gold_items
from webapp.design.study import Study
from webapp.storage.database import Database


def codebook(database: Database, study_name: str | None, trial_runs: bool = False) -> str:
    study = stored_study(database, study_name)
    with database.reading() as connection:
        columns = export_columns(connection, study, trial_runs)
        stimuli = stored_stimuli(connection, study)
    arms = [
        (arm.procedure, arm.name, arm.sides, "; ".join(map(_placement, arm.cues.items())) or "none")
        for arm in study.arms
    ]
    sections = [
        f"# Codebook of the study {study.name}",
        " ".join(_overview(study, trial_runs)),
        "## Columns",
        _table(("Column", "Type", "Meaning"), columns),
        "## Arms",
        _table(("Procedure", "Arm", "Sides", "Cues"), arms),
        *_cues(study),
        *_gold(study),
        "## Items, in reference order",
    ]
    if stimuli:
        sections.append(f"Their stimuli are in {_cell(study.stimuli)}, and were shown unnamed.")
        sections.append(_table(("Rank", "Id"), enumerate(stimuli["items"], 1)))
    else:
        language = study.languages[0]
        items = [(rank, one.id, one.label[language]) for rank, one in enumerate(study.items, 1)]
        sections.append(_table(("Rank", "Id", "Label"), items))
    return "\n\n".join(sections) + "\n"


def _overview(study: Study, trial_runs: bool) -> Iterator[str]:
    yield "One row per answered question."
    if trial_runs:
        yield "Only trial runs are included."
    else:
        yield "Everyone is included, with flags, except trial runs and those who withdrew."
    yield (
        f"Each participant is asked {study.questions} questions, of which "
        f"{len(study.check_trials)} are attention checks."
    )
    if study.practice:
        yield f"Before those come {study.practice} for practice."
    if study.tie:
        yield f'The button for a tie reads "{_cell(study.tie[study.languages[0]])}".'
    if study.confirms:
        yield "Every answer needs a confirming press."
    yield "An id that a spreadsheet would run or respell has an apostrophe before it."


def _placement(named: tuple[str, Placement]) -> str:
    name, placement = named
    parts = [
        f"{name} on {placement.on}",
        placement.levels and f"as {' or '.join(placement.levels)}",
        placement.other and f"against {placement.other}",
        placement.absent_share and f"absent from {100 * placement.absent_share:g}% of questions",
    ]
    return ", ".join(part for part in parts if part)


def _cues(study: Study) -> Iterator[str]:
    looks = [
        (cue.name, level.name, language, level.describe(language))
        for cue in study.shown_cues
        for level in cue.levels
        for language in study.languages
    ]
    if looks:
        yield "## Cues"
        yield _table(("Cue", "Level", "Language", "Look"), looks)
    if any(cue.name == EMPHASIS_CUE for cue in study.shown_cues):
        yield f"The column `emphasized` names the item that had the cue {EMPHASIS_CUE}."


def _gold(study: Study) -> Iterator[str]:
    options = []
    for number, gold in enumerate(study.gold, 1):
        for item, option in zip(gold_items(number), (gold.better, gold.worse), strict=True):
            label = option.label[study.languages[0]] if option.label else ""
            options.append((item, gold.prompt or "", option.content or option.file or "", label))
    if options:
        yield "## Gold questions"
        yield _table(("Id", "Prompt", "Content or file", "Label"), options)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    return re.sub(r"[\\|<\[`*]", r"\\\g<0>", " ".join(str(value).split()))
