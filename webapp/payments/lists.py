"""The lists that a researcher takes to the recruiter, and the record of which have been paid."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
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
_PAYMENTS: tuple[Action, ...] = ("approve", "bonus")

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
    # When each line was first listed, by participant and action.
    since: dict[tuple[int, Action], datetime]

    @property
    def listed_at(self) -> datetime | None:
        return max(self.since.values(), default=None)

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
    def oldest(self) -> "Lists":
        """The lines that have waited longest, which were on the first lists not marked as paid."""
        payments = [at for (_, action), at in self.since.items() if action in _PAYMENTS]
        first = min(payments, default=None)
        since = {line: at for line, at in self.since.items() if first is None or at <= first}
        listed = {
            action: [entry for entry in some if (entry.id, action) in since]
            for action, some in self.listed.items()
        }
        return replace(self, listed=listed, since=since)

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
        oldest = self.oldest
        if any(0 < len(oldest.listed[action]) < len(self.listed[action]) for action in _PAYMENTS):
            notes.append(
                f"{len({*oldest.approve, *oldest.bonuses})} of those listed were also on the lists "
                f"of {oldest.listed_at:%Y-%m-%d %H:%M} UTC, which were not marked as paid. If you "
                "paid from those, run `webapp payments --mark-paid --oldest` and list again, so "
                "that nobody is paid twice."
            )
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


def draw_up_lists(
    database: Database, study: Study, bonus: Decimal | None, held_back: Collection[int] = ()
) -> Lists:
    """List whoever is still owed. Without `bonus`, an unpaid list of bonuses stays as it is.

    The participants `held_back` are not listed, so marking these lists leaves them owed.
    """
    now, ledger = datetime.now(UTC), read_ledger(database, study)
    renewed = [action for action in get_args(Action) if bonus or action != "bonus"]
    lines = [
        (entry.id, action, str(bonus) if action == "bonus" else None)
        for entry in ledger
        for action in _actions(study, entry)
        if action in renewed and entry.id not in held_back
    ]
    names = ("participant", "action", "amount", "listed_at")
    outdated = delete(listings).where(_unsettled(study), listings.c.action.in_(renewed))
    with database.writing() as connection:
        # A line keeps its time, since it may have been paid from the earlier list.
        earlier = connection.execute(outdated.returning(*listings.c[names]))
        since = {row[:3]: row.listed_at for row in earlier}
        rows = [dict(zip(names, (*line, since.get(line, now)), strict=True)) for line in lines]
        if rows:  # those that conflict have been settled
            connection.execute(database.insert(listings).on_conflict_do_nothing(), rows)
    return _lists(database, study, ledger, bonus)


def last_lists(database: Database, study: Study) -> Lists:
    return _lists(database, study, read_ledger(database, study), None)


def mark_paid(database: Database, lists: Lists) -> None:
    """Settle exactly these lists, and so nobody who finished after they were drawn up."""
    lines = [{"who": participant, "what": action} for participant, action in lists.since]
    if not lines:
        raise analysis.InputError(
            "No list is waiting to be paid, so nothing was marked. Draw up the lists first, pay "
            "from them, and then mark them."
        )
    line = (listings.c.participant == bindparam("who")) & (listings.c.action == bindparam("what"))
    with database.writing() as connection:
        connection.execute(update(listings).where(line).values(settled_at=datetime.now(UTC)), lines)


def _lists(database: Database, study: Study, ledger: list[Entry], bonus: Decimal | None) -> Lists:
    with database.reading() as connection:
        rows = connection.execute(select(listings).where(_unsettled(study))).all()
    waiting: dict[tuple[int, str], Any] = {(row.participant, row.action): row for row in rows}
    listed: dict[Action, list[Entry]] = {action: [] for action in get_args(Action)}
    since: dict[tuple[int, Action], datetime] = {}
    for entry in ledger:
        for action in _actions(study, entry):
            if row := waiting.get((entry.id, action)):
                listed[action].append(entry)
                since[entry.id, action] = row.listed_at
                bonus = Decimal(row.amount) if row.amount else bonus
    return Lists(study, ledger, listed, bonus, since)


def _actions(study: Study, entry: Entry) -> list[Action]:
    if entry.payment == "approve":
        return list(_PAYMENTS)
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
