"""Where a recruiter's result file keeps the codes and the worker ids.

Each site lays its file out in its own way, so the columns are found by what they hold.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import analysis
from webapp.design.recruiters import Ending, id_key
from webapp.design.study import Study
from webapp.payments.ledger import Entry, Payment

Rows = dict[int, list[str]]

_CODE_HEADING = re.compile(
    r"(completion|confirmation|survey|pasted)?[_-]?codes?|(完了|確認|終了)?コード"
)
_LOOKS_LIKE_A_CODE = re.compile(r"(?=.*[0-9])[A-Za-z0-9]{6,}|[A-Z]{8,}")


class Records:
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
        # The study file may have had other codes when people finished.
        for entry in entries:
            if entry.given_code and entry.given_code != entry.code and not entry.trial_run:
                self.shared.setdefault(_key(entry.given_code), entry.payment)
        if recruiter.turned_away and recruiter.turned_away.code:
            self.shared.setdefault(_key(recruiter.turned_away.code), "unfinished")

    def codes_in(self, cell: str) -> list[str]:
        """The known codes in a cell, which may hold other words too."""
        words = re.findall(r"[a-z0-9_-]+", unicodedata.normalize("NFKC", cell).casefold())
        candidates = dict.fromkeys([_key(cell), *words])
        return [word for word in candidates if word in self.owners or word in self.shared]

    def worker_in(self, cell: str) -> Entry | None:
        return self.workers.get(_key(cell))


@dataclass(frozen=True)
class Layout:
    """Column positions, of which one may be absent, and the header's row number."""

    code_column: int | None
    id_column: int | None
    header: int | None


def find_layout(rows: Rows, records: Records, file_name: str) -> Layout:
    cells = [(column, cell) for row in rows.values() for column, cell in enumerate(row)]
    code_column = _commonest(column for column, cell in cells if records.codes_in(cell))
    if code_column is None:
        code_column = _commonest(column for column, cell in cells if _names_codes(cell))
    id_column = _find_ids(rows, records, code_column)
    if code_column is None and id_column is None:
        if any(column > 0 for column, _ in cells):
            raise analysis.InputError(
                f"{file_name} holds no completion code or worker id of this study. Check that it "
                "is the right file, and that --study and --database name the right study."
            )
        code_column = 0
    return Layout(code_column, id_column, _find_header(rows, records, code_column, id_column))


def _find_ids(rows: Rows, records: Records, code_column: int | None) -> int | None:
    """A typed id can equal a row number or a date, but then it sits beside other people's codes."""
    codes = [[] if code_column is None else records.codes_in(r[code_column]) for r in rows.values()]
    uses = Counter(code for found in codes for code in found if code in records.owners)
    matches: Counter[int] = Counter()
    agreement: Counter[int] = Counter()
    for row, found in zip(rows.values(), codes, strict=True):
        for column, cell in enumerate(row):
            if column != code_column and (worker := records.worker_in(cell)):
                matches[column] += 1
                if _key(worker.code) in found:
                    agreement[column] += 1
                elif any(uses[code] == 1 for code in found):  # a copied code says nothing
                    agreement[column] -= 1
    plausible = [column for column in matches if agreement[column] >= 0]
    return max(plausible, key=lambda column: (agreement[column], matches[column]), default=None)


def _find_header(
    rows: Rows, records: Records, code_column: int | None, id_column: int | None
) -> int | None:
    """A wrong code in the first row must not pass for a header."""
    leading: Rows = {}
    width = 1
    for number, cells in rows.items():
        names_a_worker = id_column is not None and records.worker_in(cells[id_column])
        if names_a_worker or any(map(records.codes_in, cells)):
            width = sum(map(bool, cells))
            break
        leading[number] = cells
    column = code_column if code_column is not None else id_column or 0
    if named := [number for number, cells in leading.items() if _names_codes(cells[column])]:
        return named[-1]
    for number, cells in leading.items():
        if cells[column] and sum(map(bool, cells)) >= width:  # a title fills fewer cells
            typed = "".join(unicodedata.normalize("NFKC", cells[column]).split())
            return None if _LOOKS_LIKE_A_CODE.fullmatch(typed) else number
    return None


def _names_codes(cell: str) -> bool:
    return bool(_CODE_HEADING.fullmatch(_key(cell)))


def _key(cell: str) -> str:
    return id_key(cell).replace("\u200b", "")


def _commonest(columns: Iterable[int]) -> int | None:
    return next((column for column, _ in Counter(columns).most_common(1)), None)
