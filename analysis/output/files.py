"""Results must never replace the files that they came from, or one another."""

from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from analysis.core.errors import InputError


def protect_inputs(inputs: Iterable[str], *outputs: Path | None) -> None:
    """Refuse an output that is an input, or another output. `-` is standard output."""
    sources = [Path(name) for name in inputs if Path(name).is_file()]
    given = list(filter(None, outputs))
    for output in given:
        if str(output) != "-" and any(_same(output, source) for source in sources):
            raise InputError(f"{output} is the input, and would be overwritten. Use another name.")
    for first, second in combinations(given, 2):
        if _same(first, second):
            place = "standard output" if str(first) == "-" else first
            raise InputError(f"Two results would be written to {place}. Give each its own file.")


def _same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return first.resolve() == second.resolve()
