"""Results must never replace the files that they came from."""

from collections.abc import Iterable
from pathlib import Path

from analysis.core.errors import InputError


def protect_inputs(inputs: Iterable[str], *outputs: Path | None) -> None:
    sources = [Path(name) for name in inputs if Path(name).exists()]
    for output in filter(None, outputs):
        if output.exists() and any(map(output.samefile, sources)):
            raise InputError(f"{output} is the input, and would be overwritten. Use another name.")
