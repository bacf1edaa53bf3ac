"""Checking the codes that workers pasted into a recruiter's site against the database."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import analysis
from webapp.design.study import Study
from webapp.payments.layout import Layout, Records, Rows, find_layout
from webapp.payments.ledger import Entry, Payment, as_csv

Verdict = Payment | Literal["paid", "repeated", "unknown", "wrong_code"]


@dataclass
class Claim:
    """A row of the file, and what the database says to it."""

    row: int
    cells: list[str]
    verdict: Verdict
    detail: str = ""
    entry: Entry | None = None
    # Whether the row names the worker, which outranks holding their code.
    by_id: bool = False


@dataclass(frozen=True)
class Reconciliation:
    headings: list[str]
    claims: list[Claim]
    # People who are owed, and are not in the file.
    unclaimed: list[Entry]
    notes: list[str]

    def to_csv(self) -> bytes:
        """The recruiter's own rows, each with its verdict in front."""
        names = ["row", "verdict", "detail", "participant"]
        for number, heading in enumerate(self.headings, 1):
            names.append(heading if heading and heading not in names else f"column_{number}")
        rows = [
            [one.row, one.verdict, one.detail, one.entry and one.entry.participant, *one.cells]
            for one in self.claims
        ]
        return as_csv({name: [row[index] for row in rows] for index, name in enumerate(names)})


def reconcile(
    path: Path, encoding: str | None, study: Study, entries: Sequence[Entry]
) -> Reconciliation:
    table = analysis.read_table(path, encoding, header=False)
    rows: Rows = dict(zip(table.index.tolist(), table.to_numpy().tolist(), strict=True))
    records = Records(study, entries)
    layout = find_layout(rows, records, path.name)
    header = layout.header

    claims = [
        _judge(number, cells, records, layout)
        for number, cells in rows.items()
        if header is None or (number > header and cells != rows[header])
    ]
    _mark_repeats(claims)
    for claim in claims:
        if claim.verdict in ("approve", "wrong_code") and claim.entry and claim.entry.paid_at:
            claim.verdict, claim.detail = (
                "paid",
                f"Marked as paid on {claim.entry.paid_at:%Y-%m-%d}.",
            )
    claimed = {claim.entry for claim in claims}
    owed = [entry for entry in entries if entry.payment == "approve"]
    notes = list(table.attrs["notes"])
    if header is not None:
        notes.append(f"{path.name}: row {header} is taken as the header: {rows[header][:6]}.")
    anonymous = sum(claim.verdict == "approve" and claim.entry is None for claim in claims)
    if anonymous:
        notes.append(
            "Everyone gets the same code, and the study stores no worker ids, so a shared code "
            f"cannot be told from an earned one: {anonymous} pasted it, and {len(owed)} earned it."
        )
    return Reconciliation(
        headings=rows[header] if header is not None else [""] * len(table.columns),
        claims=claims,
        unclaimed=[]
        if anonymous
        else [entry for entry in owed if not (entry in claimed or entry.paid_at)],
        notes=notes,
    )


def _judge(row: int, cells: list[str], records: Records, layout: Layout) -> Claim:
    code_column, id_column = layout.code_column, layout.id_column
    worker = None if id_column is None else records.worker_in(cells[id_column])
    codes = dict.fromkeys(code for cell in cells for code in records.codes_in(cell))
    owners = [records.owners[code] for code in codes if code in records.owners]
    shared = [records.shared[code] for code in codes if code in records.shared]

    if worker:
        fits = worker in owners or worker.payment in shared or code_column is None
        if fits or worker.payment != "approve":
            return Claim(row, cells, worker.payment, _progress(worker), worker, by_id=True)
        whose = f"that of {owners[0].participant}" if owners else "not theirs"
        detail = f"This worker finished and is owed, but the code is {whose}."
        return Claim(row, cells, "wrong_code", detail, worker, by_id=True)
    if len(owners) > 1:
        return Claim(row, cells, "unknown", "The row holds several codes. Give each its own row.")
    if owners:
        detail = _progress(owners[0])
        if id_column is not None:
            detail += f" The id given in the study was {owners[0].worker_id}."
        return Claim(row, cells, owners[0].payment, detail.strip(), owners[0])
    if shared and not records.workers:
        return Claim(row, cells, shared[0])
    detail = "The row has no known worker id." if shared else "No participant has this code."
    return Claim(row, cells, "unknown", detail)


def _progress(entry: Entry) -> str:
    return {
        "approve": "",
        "failed_checks": f"Failed {entry.failed_checks} attention checks.",
        "trial_run": "This was a trial run.",
        "unfinished": f"Stopped after {entry.answered} questions.",
    }[entry.payment]


def _mark_repeats(claims: Sequence[Claim]) -> None:
    """A participation is paid once: to the row with the worker's own id, or else the first."""
    first: dict[Entry, Claim] = {}
    for claim in sorted(claims, key=lambda claim: (not claim.by_id, claim.verdict == "wrong_code")):
        if claim.entry and (holder := first.setdefault(claim.entry, claim)) is not claim:
            claim.verdict = "repeated"
            claim.detail = f"Row {holder.row} claims the same participation."
