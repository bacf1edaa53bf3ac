"""Checking the codes that workers pasted into a recruiter's site against the database.

Each site lays its result file out in its own way, so the columns are found by what they hold.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import analysis
from webapp.design.recruiters import Ending, id_key
from webapp.design.study import Study
from webapp.payments.ledger import Entry, Payment

Verdict = Payment | Literal["repeated", "unknown", "wrong_code"]
Rows = dict[int, list[str]]

_CODE_HEADING = re.compile(
    r"(completion|confirmation|survey|pasted)?[_-]?codes?|(完了|確認|終了)?コード"
)
_LOOKS_LIKE_A_CODE = re.compile(r"(?=.*[0-9])[A-Za-z0-9]{6,}|[A-Z]{8,}")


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

    def write(self, path: Path) -> None:
        """The recruiter's own rows, each with its verdict in front."""
        import pandas as pd

        names = ["row", "verdict", "detail", "participant"]
        for number, heading in enumerate(self.headings, 1):
            names.append(heading if heading and heading not in names else f"column_{number}")
        rows = [
            [one.row, one.verdict, one.detail, one.entry and one.entry.participant, *one.cells]
            for one in self.claims
        ]
        analysis.write_table(pd.DataFrame(rows, columns=names), path)


class _Records:
    """The study's codes and worker ids, looked up the way that workers type them."""

    def __init__(self, study: Study, entries: Sequence[Entry]) -> None:
        recruiter = study.recruiter
        self.owners = {_key(entry.code): entry for entry in entries}
        self.workers = {_key(entry.worker_id): entry for entry in entries if entry.worker_id}
        endings: dict[Payment, Ending | None] = {
            "unfinished": recruiter.declined,
            "failed_checks": recruiter.failed_checks,
            "approve": recruiter.completed,
        }
        self.shared = {_key(end.code): pay for pay, end in endings.items() if end and end.code}

    def codes_in(self, cell: str) -> list[str]:
        """The known codes in a cell, which may hold other words too."""
        words = re.findall(r"[a-z0-9_-]+", unicodedata.normalize("NFKC", cell).casefold())
        candidates = dict.fromkeys([_key(cell), *words])
        return [word for word in candidates if word in self.owners or word in self.shared]


def reconcile(
    path: Path, encoding: str | None, study: Study, entries: Sequence[Entry]
) -> Reconciliation:
    table = analysis.read_table(path, encoding, header=False)
    rows: Rows = dict(zip(table.index.tolist(), table.to_numpy().tolist(), strict=True))
    records = _Records(study, entries)
    code_column, id_column = _find_columns(rows, records, path)
    header = _find_header(rows, records, code_column, id_column)

    claims = [
        _judge(number, cells, records, code_column, id_column)
        for number, cells in rows.items()
        if header is None or (number > header and cells != rows[header])
    ]
    _mark_repeats(claims)
    claimed = {claim.entry for claim in claims}
    owed = [entry for entry in entries if entry.payment == "approve"]
    notes = list(table.attrs["notes"])
    if header is not None:
        notes.append(f"{path.name}: row {header} is taken as the header, and the data as after it.")
    anonymous = sum(claim.verdict == "approve" and claim.entry is None for claim in claims)
    if anonymous:
        notes.append(
            f"Everyone gets the same code, and the study stores no worker ids, so a shared code "
            f"cannot be told from an earned one: {anonymous} pasted it, and {len(owed)} earned it."
        )
    return Reconciliation(
        headings=rows[header] if header is not None else [""] * len(table.columns),
        claims=claims,
        unclaimed=[] if anonymous else [entry for entry in owed if entry not in claimed],
        notes=notes,
    )


def _key(cell: str) -> str:
    return id_key(cell).replace("\u200b", "")


def _commonest(columns: Iterable[int]) -> int | None:
    return next((column for column, _ in Counter(columns).most_common(1)), None)


def _find_columns(rows: Rows, records: _Records, path: Path) -> tuple[int | None, int | None]:
    """The positions of the codes and of the worker ids. One of them may be absent."""
    cells = [(column, cell, row) for row in rows.values() for column, cell in enumerate(row)]
    code_column = _commonest(column for column, cell, _ in cells if records.codes_in(cell))
    if code_column is None:
        code_column = _commonest(c for c, cell, _ in cells if _CODE_HEADING.fullmatch(_key(cell)))

    named = [
        (column, worker, row)
        for column, cell, row in cells
        if column != code_column and (worker := records.workers.get(_key(cell)))
    ]
    id_column = _commonest(column for column, _, _ in named)
    if code_column is not None:
        # Short ids also turn up by chance, as row numbers. Ids beside their own codes do not.
        beside_own_code = _commonest(
            column
            for column, worker, row in named
            if _key(worker.code) in records.codes_in(row[code_column])
        )
        id_column = id_column if beside_own_code is None else beside_own_code

    if code_column is None and id_column is None:
        if any(column > 0 for column, _, _ in cells):
            raise analysis.InputError(
                f"{path.name} holds no completion code or worker id of this study. Check that it "
                "is the right file, and that --study and --database name the right study."
            )
        code_column = 0
    return code_column, id_column


def _find_header(
    rows: Rows, records: _Records, code_column: int | None, id_column: int | None
) -> int | None:
    """The header's row number. A wrong code in the first row must not pass for one."""
    leading: Rows = {}
    width = 1
    for number, cells in rows.items():
        if _judge(number, cells, records, code_column, id_column).entry or any(
            map(records.codes_in, cells)
        ):
            width = sum(map(bool, cells))
            break
        leading[number] = cells
    column = code_column if code_column is not None else id_column or 0
    named = [n for n, cells in leading.items() if _CODE_HEADING.fullmatch(_key(cells[column]))]
    if named:
        return named[-1]
    for number, cells in leading.items():
        if cells[column] and sum(map(bool, cells)) >= width:  # a title fills fewer cells
            typed = "".join(unicodedata.normalize("NFKC", cells[column]).split())
            return None if _LOOKS_LIKE_A_CODE.fullmatch(typed) else number
    return None


def _judge(
    row: int, cells: list[str], records: _Records, code_column: int | None, id_column: int | None
) -> Claim:
    worker = None if id_column is None else records.workers.get(_key(cells[id_column]))
    in_place = [] if code_column is None else records.codes_in(cells[code_column])
    codes = in_place or [code for cell in cells for code in records.codes_in(cell)]
    owners = [records.owners[code] for code in codes if code in records.owners]
    shared = [records.shared[code] for code in codes if code in records.shared]

    if worker:
        fits = worker in owners or worker.payment in shared or code_column is None
        if fits or worker.payment != "approve":
            return Claim(row, cells, worker.payment, _progress(worker), worker, by_id=True)
        whose = f"that of {owners[0].participant}" if owners else "not theirs"
        detail = f"This worker finished and is owed, but the code is {whose}."
        return Claim(row, cells, "wrong_code", detail, worker, by_id=True)
    if owners:
        detail = _progress(owners[0])
        if id_column is not None:
            detail += f" The id given in the study was {owners[0].worker_id}."
        return Claim(row, cells, owners[0].payment, detail.strip(), owners[0])
    if shared and not records.workers:
        return Claim(row, cells, shared[0])
    detail = "No participant has this worker id." if shared else "No participant has this code."
    return Claim(row, cells, "unknown", detail)


def _progress(entry: Entry) -> str:
    return {
        "approve": "",
        "failed_checks": f"Failed {entry.failed_checks} attention checks.",
        "unfinished": f"Stopped after {entry.answered} questions.",
    }[entry.payment]


def _mark_repeats(claims: Sequence[Claim]) -> None:
    """A participation is paid once: to the row with the worker's own id, or else the first."""
    first: dict[Entry, Claim] = {}
    for claim in sorted(claims, key=lambda claim: (not claim.by_id, claim.verdict == "wrong_code")):
        if claim.entry and (holder := first.setdefault(claim.entry, claim)) is not claim:
            claim.verdict = "repeated"
            claim.detail = f"Row {holder.row} claims the same participation."
