"""The lists that a researcher takes to the recruiter, and the record of which have been paid."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, bindparam, delete, select, update

import analysis
from webapp.design.study import Study
from webapp.payments import prolific
from webapp.payments.ledger import Entry, read_ledger
from webapp.storage.database import Database
from webapp.storage.schema import listings, participants

Action = Literal["approve", "bonus", "reject", "return"]

# The names that `Lists.files` can have.
FILE_NAMES = re.compile(r"(approve|approve_form|bonus)(-\w+)?(\.\d+)?\.txt|(reject|return)\.csv")
# What a recruiter's id can look like. It is written as it is, since the recruiter must match it.
_PLAIN_ID = re.compile(r"\w[\w.@+ -]*")


@dataclass(frozen=True)
class Lists:
    """The last lists that were drawn up, without those that have since been marked as paid."""

    study: Study
    ledger: list[Entry]
    listed: dict[Action, list[Entry]]
    bonus: Decimal | None
    listed_at: datetime | None

    @property
    def approve(self) -> list[Entry]:
        return self.listed["approve"]

    @property
    def bonuses(self) -> list[Entry]:
        return self.listed["bonus"]

    @property
    def bonus_total(self) -> Decimal | None:
        return self.bonus and self.bonus * len(self.bonuses)

    @cached_property
    def files(self) -> dict[str, bytes]:
        files = {}
        for name, part in self._split("approve", self.approve, None):
            files[f"{name}.txt"] = "".join(f"{_payee(one)}\n" for one in part).encode()
        if self.bonus:
            for name, part in self._split("bonus", self.bonuses, prolific.LINES_PER_LIST):
                files[f"{name}.txt"] = "".join(f"{_payee(e)},{self.bonus}\n" for e in part).encode()
        if _on_prolific(self.study):
            for name, part in self._split("approve_form", self.approve, prolific.LINES_PER_LIST):
                files[f"{name}.txt"] = ",".join(map(_payee, part)).encode()
            files["reject.csv"] = prolific.review_list(self.listed["reject"])
            files["return.csv"] = prolific.review_list(self.listed["return"])
        return files

    @property
    def notes(self) -> list[str]:
        """What to know before paying from these lists."""
        notes = []
        if under_way := sum(entry.standing == "under_way" for entry in self.ledger):
            notes.append(f"{under_way} are still under way. List again once they have finished.")
        owed = dict.fromkeys(self.approve + self.bonuses)
        if odd := [entry.participant for entry in owed if not _PLAIN_ID.fullmatch(entry.payee)]:
            notes.append(
                "Some worker ids hold unusual characters, and are quoted in the lists. Look them "
                f"up in ledger.csv before paying: {', '.join(odd[:10])}{', ...' * (len(odd) > 10)}"
            )
        if self.bonus and (had := sum(entry.bonus_paid is not None for entry in self.ledger)):
            notes.append(f"{had} have had their bonus, and are not listed for another.")
        if trial_runs := sum(entry.trial_run for entry in self.ledger):
            notes.append(
                f"{trial_runs} trial runs are not paid. If one was a real worker's, say so with "
                "`webapp trial --undo ID`."
            )
        return [*notes, *prolific.review_notes(self.listed["reject"] + self.listed["return"])]

    def _split(
        self, stem: str, entries: Sequence[Entry], length: int | None
    ) -> Iterator[tuple[str, Sequence[Entry]]]:
        if _on_prolific(self.study):
            yield from prolific.split(stem, entries, length)
        else:
            yield stem, entries


def parse_amount(text: str) -> Decimal:
    amount = unicodedata.normalize("NFKC", text).strip()
    if not re.fullmatch(r"([0-9]{1,7})?(\.[0-9]{1,2})?", amount) or not Decimal(amount or 0):
        raise analysis.InputError(
            f"The bonus {text!r} is no amount. Write a positive number in the recruiter's "
            "currency, with a point and at most two decimals: 0.50 or 100."
        )
    return Decimal(amount)


def draw_up_lists(database: Database, study: Study, bonus: Decimal | None) -> Lists:
    """List whoever is still owed. Without `bonus`, an unpaid list of bonuses stays as it is."""
    now, ledger = datetime.now(UTC), read_ledger(database, study)
    renewed = [action for action in get_args(Action) if bonus or action != "bonus"]
    rows = [
        {"participant": entry.id, "action": action, "listed_at": now}
        | {"amount": str(bonus) if action == "bonus" else None}
        for entry in ledger
        for action in _actions(study, entry)
        if action in renewed
    ]
    with database.writing() as connection:
        connection.execute(
            delete(listings).where(_unsettled(study), listings.c.action.in_(renewed))
        )
        if rows:  # those that conflict have been settled
            connection.execute(database.insert(listings).on_conflict_do_nothing(), rows)
    return _lists(database, study, ledger, bonus)


def keep_owing(database: Database, study: Study, entries: Sequence[Entry]) -> None:
    """Take people off the last list of approvals, so that marking it leaves them owed."""
    line = (listings.c.participant == bindparam("who")) & (listings.c.action == "approve")
    with database.writing() as connection:
        connection.execute(
            delete(listings).where(line, _unsettled(study)), [{"who": one.id} for one in entries]
        )


def last_lists(database: Database, study: Study) -> Lists:
    return _lists(database, study, read_ledger(database, study), None)


def mark_paid(database: Database, study: Study) -> Lists:
    """Settle exactly the last lists, and so nobody who finished after they were drawn up."""
    lists = last_lists(database, study)
    lines = [
        {"who": one.id, "what": action} for action, some in lists.listed.items() for one in some
    ]
    if not lines:
        raise analysis.InputError(
            "No list is waiting to be paid, so nothing was marked. Draw up the lists first, pay "
            "from them, and then mark them."
        )
    line = (listings.c.participant == bindparam("who")) & (listings.c.action == bindparam("what"))
    with database.writing() as connection:
        connection.execute(update(listings).where(line).values(settled_at=datetime.now(UTC)), lines)
    return lists


def _lists(database: Database, study: Study, ledger: list[Entry], bonus: Decimal | None) -> Lists:
    with database.reading() as connection:
        rows = connection.execute(select(listings).where(_unsettled(study))).all()
    waiting: dict[tuple[int, str], Any] = {(row.participant, row.action): row for row in rows}
    listed: dict[Action, list[Entry]] = {action: [] for action in get_args(Action)}
    listed_at = None
    for entry in ledger:
        for action in _actions(study, entry):
            if row := waiting.get((entry.id, action)):
                listed[action].append(entry)
                listed_at = max(listed_at or row.listed_at, row.listed_at)
                bonus = Decimal(row.amount) if row.amount else bonus
    return Lists(study, ledger, listed, bonus, listed_at)


def _actions(study: Study, entry: Entry) -> list[Action]:
    if entry.payment == "approve":
        return ["approve", "bonus"]
    verdict = prolific.verdict(entry) if _on_prolific(study) else None
    return [verdict] if verdict else []


def _unsettled(study: Study) -> ColumnElement[bool]:
    people = select(participants.c.id).where(participants.c.study == study.name)
    return listings.c.settled_at.is_(None) & listings.c.participant.in_(people)


def _on_prolific(study: Study) -> bool:
    return study.recruiter.preset == "prolific"


def _payee(entry: Entry) -> str:
    """Quoted and escaped, a typed id can neither set its own amount nor run as a formula."""
    if _PLAIN_ID.fullmatch(entry.payee):
        return entry.payee
    return '"' + analysis.escape_cell(entry.payee).replace('"', '""') + '"'
