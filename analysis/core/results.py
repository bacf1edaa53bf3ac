"""What every analysis returns: findings in sentences, tables, notes, and one way to JSON."""

import json
import math
import textwrap
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from analysis.core.notes import Note
from analysis.core.threads import one_thread

WIDTH = 100


class Result:
    """A subclass gives `tables`, `findings` and `notes`; the first table is its main one."""

    # The columns of the main table that printing the result shows, where it has them.
    _SHOWN: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        """A result computes when it is made, or when a table is first read: both on one thread."""
        for name, member in list(vars(cls).items()):
            if isinstance(member, cached_property):
                member.func = one_thread()(member.func)
            elif name == "__init__":
                setattr(cls, name, one_thread()(member))

    @property
    def tables(self) -> dict[str, Any]:
        """Every DataFrame of the result, by its name in JSON."""
        raise NotImplementedError

    @property
    def findings(self) -> list[str]:
        """The answer in plain sentences, the most important first."""
        raise NotImplementedError

    @property
    def notes(self) -> list[Note]:
        """What was left out, what limits the figures, and why any is missing."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Everything, as plain lists and dicts. `diagnostics` holds the notes with their codes."""
        return plain(
            {**self._fields(), **self.tables, "findings": self.findings, **notes_json(self.notes)}
        )

    def to_json(self) -> str:
        """What the command prints with `--json`."""
        return json.dumps(self.to_dict(), allow_nan=False)

    def _fields(self) -> dict[str, Any]:
        """What JSON holds besides tables, findings and notes."""
        return {}

    def __repr__(self) -> str:
        table = next(iter(self.tables.values()))
        shown = table[[name for name in self._SHOWN if name in table]].dropna(axis=1, how="all")
        text = shown.to_string(index=False, max_rows=40, na_rep="–", float_format="{:.3f}".format)
        findings = [textwrap.fill(sentence, WIDTH) for sentence in self.findings]
        notes = [textwrap.fill(f"Note: {note}", WIDTH) for note in self.notes]
        blocks = "\n".join(findings), text if len(shown) else "", "\n".join(notes)
        return "\n\n".join(filter(None, blocks))


def notes_json(notes: list[Note]) -> dict[str, Any]:
    return {"notes": [note.text for note in notes], "diagnostics": [n.to_dict() for n in notes]}


def plain(value: Any) -> Any:
    """As JSON takes it: a DataFrame becomes a list of rows, and NaN becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if hasattr(value, "columns"):
        return plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return value
