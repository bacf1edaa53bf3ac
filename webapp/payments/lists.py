"""The files that a researcher takes to the recruiter."""

import csv
import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path

import analysis
from webapp.design.study import Study
from webapp.payments.ledger import Entry
from webapp.payments.pasted_codes import Reconciliation

# What a recruiter's id can look like. It is written as it is, since the recruiter must match it.
_PLAIN_ID = re.compile(r"\w[\w.@+ -]*")


def parse_amount(text: str) -> Decimal:
    amount = unicodedata.normalize("NFKC", text).strip()
    if not re.fullmatch(r"([0-9]{1,7})?(\.[0-9]{1,2})?", amount) or not Decimal(amount or 0):
        raise analysis.InputError(
            f"The bonus {text!r} is no amount. Write a positive number in the recruiter's "
            "currency, with a point and at most two decimals: 0.50 or 100."
        )
    return Decimal(amount)


def payee(study: Study, entry: Entry) -> str:
    """What the recruiter knows a participant by: their worker id, or else their own code."""
    if entry.worker_id:
        return entry.worker_id
    return entry.code if study.recruiter.completed.is_personal else entry.participant


def write_lists(
    folder: Path,
    study: Study,
    entries: Sequence[Entry],
    bonus: Decimal | None,
    checked: Reconciliation | None,
    keep: Path | None,
) -> list[Path]:
    """Write every list that applies, but never over `keep`. Returns the files."""
    approved = [payee(study, entry) for entry in entries if entry.payment == "approve"]
    writers: dict[str, Callable[[Path], None]] = {
        "approve.txt": lambda path: _write_payees(path, approved, []),
        "ledger.csv": lambda path: _write_ledger(path, study, entries),
    }
    if bonus:
        writers["bonus.txt"] = lambda path: _write_payees(path, approved, [bonus])
    if checked:
        writers["verdicts.csv"] = checked.write
    if keep and keep.resolve() in [(folder / name).resolve() for name in writers]:
        raise analysis.InputError(f"{keep} would be overwritten. Name another folder with -o.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold worker ids
    for name, write in writers.items():
        write(folder / name)
    return [folder / name for name in writers]


def left_from_earlier(folder: Path, written: Sequence[Path]) -> list[str]:
    """Lists that this run did not renew, which may be of another study or hold the erased."""
    return [
        f"{path} is from an earlier run, and may not match these lists. Add {option} to renew it."
        for name, option in (("bonus.txt", "--bonus"), ("verdicts.csv", "--codes"))
        if (path := folder / name).exists() and path not in written
    ]


def warnings(study: Study, entries: Sequence[Entry]) -> list[str]:
    """What to know before paying from these lists."""
    notes = []
    if under_way := sum(e.standing == "under_way" for e in entries):
        notes.append(f"{under_way} are still under way. Run this again once they have finished.")
    if odd := [
        entry.participant
        for entry in entries
        if entry.payment == "approve" and not _PLAIN_ID.fullmatch(payee(study, entry))
    ]:
        notes.append(
            "Some worker ids hold unusual characters, and are quoted in the lists. Look them up "
            f"in ledger.csv before paying: {', '.join(odd[:10])}{', ...' * (len(odd) > 10)}"
        )
    return notes


def _write_payees(path: Path, payees: Sequence[str], amount: list[Decimal]) -> None:
    """One `id` or `id,amount` a line with no header, as Prolific's bulk forms take them."""
    with path.open("w", encoding="utf-8", newline="") as file:
        plain = csv.writer(file, lineterminator="\n")
        # Quoted and escaped, a typed id can neither set its own amount nor run as a formula.
        quoted = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        for name in payees:
            if _PLAIN_ID.fullmatch(name):
                plain.writerow([name, *amount])
            else:
                quoted.writerow([analysis.escape_cell(name), *amount])


def _write_ledger(path: Path, study: Study, entries: Sequence[Entry]) -> None:
    import pandas as pd

    columns = {
        "participant": [entry.participant for entry in entries],
        "worker_id": [entry.worker_id for entry in entries],
        "code": [_shown_code(study, entry) for entry in entries],
        "payment": [entry.payment for entry in entries],
        "analysis": ["included" if entry.standing == "usable" else "excluded" for entry in entries],
        "standing": [entry.standing for entry in entries],
        "answered": [entry.answered for entry in entries],
        "failed_checks": [entry.failed_checks for entry in entries],
        "consented_at": pd.to_datetime([entry.consented_at for entry in entries], utc=True),
        "completed_at": pd.to_datetime([entry.completed_at for entry in entries], utc=True),
    }
    for name in study.recruiter.keep_parameters:
        heading = f"link_{name}" if name in columns else name
        columns[heading] = [entry.parameters.get(name) for entry in entries]
    analysis.write_table(pd.DataFrame(columns), path)


def _shown_code(study: Study, entry: Entry) -> str | None:
    """The code that a participant was given at the end, if any."""
    if entry.payment == "unfinished":
        return None
    ending = getattr(study.recruiter, study.recruiter.outcome(entry.failed_checks))
    return entry.code if ending.is_personal else ending.code
