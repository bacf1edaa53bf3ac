"""Prolific's rules for approving, rejecting and paying bonuses in bulk."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal

from webapp.payments.ledger import Entry, as_csv

LINES_PER_LIST = 200
REVIEW_PERIOD = timedelta(days=21)
CHECKS_TO_REJECT = 2

# Prolific takes no message of under 100 characters.
_REJECTED = (
    "You failed {failed} of the attention checks in this study, so we cannot use your answers and "
    "are rejecting the submission. If you think that this is a mistake, please write to us."
)
_FAILED_ONE = (
    "You failed an attention check in this study, so we cannot use your answers. Please return "
    "the submission. If you think that this is a mistake, please write to us."
)
_UNFINISHED = (
    "Our records show that you began this study but did not reach its end. Please return the "
    "submission. If a technical problem stopped you, please write to us."
)


def verdict(entry: Entry) -> Literal["reject", "return"] | None:
    """What to do about someone who is not owed. Only repeated failure is a ground to reject."""
    if entry.payment == "failed_checks":
        return "reject" if entry.failed_checks >= CHECKS_TO_REJECT else "return"
    return "return" if entry.standing == "dropped_out" else None


def split(
    stem: str, entries: Sequence[Entry], length: int | None
) -> Iterator[tuple[str, Sequence[Entry]]]:
    """Name the parts of a list. One id from another of Prolific's studies would fail it whole."""
    by_study: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_study[_file_name(entry.parameters.get("STUDY_ID", "unknown"))].append(entry)
    for study_id, group in (by_study or {"": []}).items():
        name = stem if len(by_study) < 2 else f"{stem}-{study_id}"
        if length is None or len(group) <= length:
            yield name, group
        else:
            for number, start in enumerate(range(0, len(group), length), 1):
                yield f"{name}.{number}", group[start : start + length]


def review_list(entries: Sequence[Entry]) -> bytes:
    """Whom to reject or ask to return, each with a message to send."""
    return as_csv(
        {
            "worker_id": [entry.worker_id for entry in entries],
            "STUDY_ID": [entry.parameters.get("STUDY_ID") for entry in entries],
            "SESSION_ID": [entry.parameters.get("SESSION_ID") for entry in entries],
            "review_by": list(map(_deadline, entries)),
            "message": list(map(_message, entries)),
        }
    )


def review_notes(entries: Sequence[Entry]) -> Iterator[str]:
    now, deadlines = datetime.now(UTC), list(map(_deadline, entries))
    rule = f"Prolific approves and pays whatever is unreviewed after {REVIEW_PERIOD.days} days."
    if waiting := [deadline for deadline in deadlines if deadline > now]:
        yield f"{rule} Reject {len(waiting)}, or ask them to return, by {min(waiting):%Y-%m-%d}."
    if late := len(deadlines) - len(waiting):
        yield f"{rule} For {late} of those not owed, that time has passed."


def _deadline(entry: Entry) -> datetime:
    return (entry.completed_at or entry.consented_at) + REVIEW_PERIOD


def _message(entry: Entry) -> str:
    if verdict(entry) == "reject":
        return _REJECTED.format(failed=entry.failed_checks)
    return _FAILED_ONE if entry.completed_at else _UNFINISHED


def _file_name(study_id: str) -> str:
    """It came in a link, so it may hold anything."""
    plain = re.fullmatch(r"[a-z0-9_]{1,40}", study_id)
    return study_id if plain else hashlib.sha256(study_id.encode()).hexdigest()[:12]
