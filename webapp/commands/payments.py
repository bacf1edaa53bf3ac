from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import analysis
from webapp.commands.options import database_option, json_option, study_option

if TYPE_CHECKING:
    from decimal import Decimal

    from webapp.design.study import Study
    from webapp.payments.lists import Lists
    from webapp.payments.pasted_codes import Reconciliation
    from webapp.storage.database import Database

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
@click.option("--bonus", metavar="AMOUNT", help="Also list this bonus for all who have had none.")
@click.option("--mark-paid", is_flag=True, help="Record that the last lists have been paid.")
@click.option(
    "--oldest", is_flag=True, help="With --mark-paid: only the oldest lists that are not marked."
)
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
    mark_paid: bool,
    oldest: bool,
    codes: Path | None,
    encoding: str | None,
    study_name: str | None,
    as_json: bool,
    database_url: str,
) -> None:
    """Write the lists of who is still owed, and check pasted codes.

    \b
    approve.txt   one worker id a line (the code, if the study has no ids)
    bonus.txt     id,amount, with --bonus
    ledger.csv    everyone, with whether they are paid and whether analysed
    verdicts.csv  the rows of --codes, each with its verdict

    Prolific also gets approve_form.txt, reject.csv and return.csv. Nothing is sent to any
    recruiter: pay from the lists, and then run this again with --mark-paid.
    """
    from webapp.collecting.registry import stored_study
    from webapp.payments.lists import parse_amount
    from webapp.storage.database import open_database

    if mark_paid and codes:
        raise analysis.InputError("Check the codes first, pay, and then run --mark-paid by itself.")
    if oldest and not mark_paid:
        raise analysis.InputError("--oldest says which lists to mark. Add --mark-paid.")
    amount = None if bonus is None else parse_amount(bonus)
    database = open_database(database_url)
    study = stored_study(database, study_name)
    if mark_paid:
        _mark(database, study, amount, oldest, as_json)
        return

    from webapp.payments.folder import write_folder
    from webapp.payments.ledger import read_ledger
    from webapp.payments.pasted_codes import reconcile

    checked = reconcile(codes, encoding, study, read_ledger(database, study)) if codes else None
    lists, files, notes = write_folder(folder, database, study, amount, checked, keep=codes)
    result = _summary(lists) | {"files": list(map(str, files)), "notes": lists.notes + notes}
    if checked:
        result["notes"] += checked.notes
        result["codes"] = [
            {"row": claim.row, "verdict": claim.verdict, "detail": claim.detail}
            | {"participant": claim.entry and claim.entry.participant}
            for claim in checked.claims
        ]
        result["unclaimed"] = [entry.payee for entry in checked.unclaimed]
    if as_json:
        analysis.print_json(result)
        return
    _print_summary(result)
    if checked:
        _print_claims(checked)
    click.echo(f"\nWrote {', '.join(result['files'])}")
    if lists.listed_at:
        click.echo("Once you have paid from them, run `webapp payments --mark-paid`.")
    analysis.print_notes(result["notes"])


def _mark(
    database: Database, study: Study, bonus: Decimal | None, oldest: bool, as_json: bool
) -> None:
    from webapp.payments.lists import last_lists, mark_paid

    lists = last_lists(database, study)
    if bonus and lists.bonus != bonus:
        raise analysis.InputError(
            f"No list of bonuses of {bonus} is waiting, so nothing was marked. Write it without "
            "--mark-paid, pay from it, and then mark it."
        )
    lists = lists.oldest if oldest else lists
    mark_paid(database, lists)
    marked = {action: [entry.payee for entry in some] for action, some in lists.listed.items()}
    if as_json:
        analysis.print_json({"study": study.name, "marked": marked})
        return
    words = {"approve": "approved", "bonus": f"given a bonus of {lists.bonus}"}
    words |= {"reject": "rejected", "return": "asked to return"}
    click.echo(f"Marked the lists of {lists.listed_at:%Y-%m-%d %H:%M} UTC:")
    for action, payees in marked.items():
        if payees:
            click.echo(f"{len(payees):>7}  {words[action]}")


def _summary(lists: Lists) -> dict[str, Any]:
    payments = Counter(entry.payment for entry in lists.ledger)
    return {
        "study": lists.study.name,
        **{action: [entry.payee for entry in some] for action, some in lists.listed.items()},
        "approved_but_excluded": sum(entry.standing != "usable" for entry in lists.approve),
        "paid": sum(entry.paid_at is not None for entry in lists.ledger),
        "failed_checks": payments["failed_checks"],
        "unfinished": payments["unfinished"],
        "trial_runs": payments["trial_run"],
        "bonus_total": None if lists.bonus_total is None else str(lists.bonus_total),
    }


def _print_summary(result: dict[str, Any]) -> None:
    excluded = f"of whom {result['approved_but_excluded']} are excluded from analysis or withdrew"
    click.echo(f"{len(result['approve']):>7}  to approve, {excluded}")
    if result["paid"]:
        click.echo(f"{result['paid']:>7}  paid already")
    click.echo(f"{result['failed_checks']:>7}  not paid: failed too many attention checks")
    click.echo(f"{result['unfinished']:>7}  not paid: did not finish")
    if result["bonus_total"]:
        click.echo(
            f"Bonuses come to {float(result['bonus_total']):,.2f}, before the recruiter's fee."
        )


def _print_claims(checked: Reconciliation) -> None:
    click.echo("\nPasted codes:")
    for verdict, count in Counter(claim.verdict for claim in checked.claims).most_common():
        click.echo(f"{count:>7}  {verdict}")
    if checked.unclaimed:
        click.echo(f"{len(checked.unclaimed):>7}  finished, but are not in the file")
    problems = [claim for claim in checked.claims if claim.verdict not in ("approve", "paid")]
    for claim in problems[:PROBLEMS_SHOWN]:
        click.echo(f"Row {claim.row}: {claim.verdict}. {claim.detail}")
    if len(problems) > PROBLEMS_SHOWN:
        click.echo(f"{len(problems) - PROBLEMS_SHOWN} more such rows are in verdicts.csv.")
