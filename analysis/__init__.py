"""Measure how far a display swayed pairwise choices, remove that, and test what is left.

Names load on first use, so that `--help` and the web server do not pay for pandas.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "read_responses": "reading.responses",
    "read_table": "reading.tables",
    "read_text": "reading.sources",
    "estimate_effects": "effects.results",
    "analyse_effects": "effects.results",
    "assess_quality": "quality.exclusions",
    "assess_judges": "quality.judges",
    "Note": "core.notes",
    "debias": "debiasing.preferences",
    "assess_stability": "debiasing.stability",
    "write_report": "report.page",
    "simulate": "simulation.studies",
    "Crowd": "simulation.crowds",
    "plan_sample": "effects.power",
    "RESPONSE_COLUMNS": "core.columns",
    "escape_cell": "core.spreadsheet",
    "write_table": "core.spreadsheet",
    "InputError": "core.errors",
    "NotEstimableError": "core.errors",
    "Commands": "output.terminal",
    "print_json": "output.terminal",
    "print_notes": "output.terminal",
    "print_table": "output.text_tables",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
