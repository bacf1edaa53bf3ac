from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

import analysis
from webapp.commands.options import database_option, json_option, study_option

if TYPE_CHECKING:
    from webapp.collecting.progress import Progress

RATES = {
    "drop_out_rate": "dropped out",
    "failure_rate": "failed a check",
    "withdrawal_rate": "withdrew",
}
COUNTS = ("usable", "quota", "under_way", "dropped_out", "failed")


@click.command()
@study_option
@json_option
@database_option
def status(study_name: str | None, as_json: bool, database_url: str) -> None:
    """Show each study's progress, arm by arm."""
    from webapp.collecting.progress import study_progress
    from webapp.collecting.registry import stored_studies, stored_study
    from webapp.storage.database import open_database

    database = open_database(database_url)
    studies = [stored_study(database, study_name)] if study_name else stored_studies(database)
    found = {
        study.name: [study_progress(database, study, run) for run in ("real", "trial", "bot")]
        for study in studies
    }
    if as_json:
        records = [
            {"name": name, **_record(people), "trial_runs": _record(trial), "bots": _record(bots)}
            for name, (people, trial, bots) in found.items()
        ]
        analysis.print_json({"studies": records})
        return
    for name, (people, trial, bots) in found.items():
        _print(f"{name} ({'full' if people.full else people.state})", people)
        if trial.consented:
            _print(f"{name}, trial runs", trial)
        if bots.consented:
            _print(f"{name}, simulated participants", bots)


def _record(progress: Progress) -> dict[str, Any]:
    totals = {key: getattr(progress, key) for key in ("consented", "usable", *RATES)}
    return asdict(progress) | totals


def _print(heading: str, progress: Progress) -> None:
    facts = [f"{progress.consented} consented", f"{progress.usable} usable"]
    for key, words in RATES.items():
        if (rate := getattr(progress, key)) is not None:
            facts.append(f"{rate:.0%} {words}")
    if progress.median_seconds is not None:
        facts.append(f"median time {progress.median_seconds / 60:.1f} min")
    rows = [
        {"Procedure": arm.procedure, "Arm": arm.arm}
        | {key.replace("_", " ").capitalize(): _count(getattr(arm, key)) for key in COUNTS}
        for arm in progress.arms
    ]
    analysis.print_table(f"{heading}: {', '.join(facts)}", rows, text_columns=2)


def _count(value: int | None) -> str:
    return "-" if value is None else f"{value:,}"
