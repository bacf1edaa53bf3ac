from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import analysis
from webapp.commands.options import database_option, json_option, study_option

if TYPE_CHECKING:
    from webapp.payments.pasted_codes import Reconciliation

PROBLEMS_SHOWN = 20


@click.command()
@click.option(
    "--output",
    "-o",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="payments",
    show_default=True,
    help="The folder for the lists.",
)
@click.option("--bonus", metavar="AMOUNT", help="Also list this bonus for everyone approved.")
@click.option(
    "--codes",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Check the codes that workers pasted: the recruiter's result file, or one code a line.",
)
@click.option("--encoding", help="The encoding of that file, if it is not recognised.")
@study_option
@json_option
@database_option
def payments(
    folder: Path,
    bonus: str | None,
    codes: Path | None,
    encoding: str | None,
    study_name: str | None,
    as_json: bool,
    database_url: str,
) -> None:
    """Write the lists of whom to pay, and check pasted codes.

    \b
    approve.txt   one worker id a line (the code, if the study has no ids)
    bonus.txt     id,amount, with --bonus
    ledger.csv    everyone, with whether they are paid and whether analysed
    verdicts.csv  the rows of --codes, each with its verdict

    Nothing is sent to any recruiter.
    """
    from webapp.collecting.registry import stored_study
    from webapp.payments.ledger import read_ledger
    from webapp.payments.lists import left_from_earlier, parse_amount, payee, warnings, write_lists
    from webapp.payments.pasted_codes import reconcile
    from webapp.storage.database import open_database

    amount = None if bonus is None else parse_amount(bonus)
    database = open_database(database_url)
    study = stored_study(database, study_name)
    entries = read_ledger(database, study)
    checked = reconcile(codes, encoding, study, entries) if codes else None
    files = write_lists(folder, study, entries, amount, checked, keep=codes)

    approved = [entry for entry in entries if entry.payment == "approve"]
    result: dict[str, Any] = {
        "study": study.name,
        "approve": [payee(study, entry) for entry in approved],
        "approved_but_excluded": sum(entry.standing != "usable" for entry in approved),
        "failed_checks": sum(entry.payment == "failed_checks" for entry in entries),
        "unfinished": sum(entry.payment == "unfinished" for entry in entries),
        "bonus_total": amount and str(amount * len(approved)),
        "files": list(map(str, files)),
        "notes": warnings(study, entries)
        + left_from_earlier(folder, files)
        + (checked.notes if checked else []),
    }
    if checked:
        result["codes"] = [
            {"row": claim.row, "verdict": claim.verdict, "detail": claim.detail}
            | {"participant": claim.entry and claim.entry.participant}
            for claim in checked.claims
        ]
        result["unclaimed"] = [payee(study, entry) for entry in checked.unclaimed]
    if as_json:
        analysis.print_json(result)
        return
    _print_summary(result)
    if checked:
        _print_claims(checked)
    click.echo(f"\nWrote {', '.join(result['files'])}")
    analysis.print_notes(result["notes"])


def _print_summary(result: dict[str, Any]) -> None:
    excluded = f"of whom {result['approved_but_excluded']} are excluded from analysis or withdrew"
    click.echo(f"{len(result['approve']):>7}  to approve, {excluded}")
    click.echo(f"{result['failed_checks']:>7}  not paid: failed too many attention checks")
    click.echo(f"{result['unfinished']:>7}  not paid: did not finish")
    if result["bonus_total"]:
        click.echo(f"Bonuses come to {result['bonus_total']}, before the recruiter's fee.")


def _print_claims(checked: Reconciliation) -> None:
    click.echo("\nPasted codes:")
    for verdict, count in Counter(claim.verdict for claim in checked.claims).most_common():
        click.echo(f"{count:>7}  {verdict}")
    if checked.unclaimed:
        click.echo(f"{len(checked.unclaimed):>7}  finished, but are not in the file")
    problems = [claim for claim in checked.claims if claim.verdict != "approve"]
    for claim in problems[:PROBLEMS_SHOWN]:
        click.echo(f"Row {claim.row}: {claim.verdict}. {claim.detail}")
    if len(problems) > PROBLEMS_SHOWN:
        click.echo(f"{len(problems) - PROBLEMS_SHOWN} more such rows are in verdicts.csv.")
