"""The pieces that findings are written with, so that a figure reads the same wherever it stands."""

from collections.abc import Iterable


def in_points(effect: float) -> str:
    """A difference of chances in percentage points, with two digits where it is tiny."""
    size = 100 * effect
    return f"{size:+z.1f}" if abs(size) >= 0.1 or abs(size) < 1e-9 else f"{size:+.2g}"


def points(effect: float) -> str:
    return f"{in_points(effect)} points"


def with_interval(effect: float, low: float, high: float, brief: bool = False) -> str:
    ends = f"{in_points(low)} to {in_points(high)}"
    return f"{in_points(effect)} ({ends})" if brief else f"{points(effect)} (95% interval {ends})"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(names: Iterable[str], word: str = "and", most: int = 10) -> str:
    """As a sentence lists them: "a, b and c"."""
    names = list(names)
    *first, last = names
    if len(names) > most:
        first, last = names[: most - 1], f"{len(names) - most + 1:,} others"
    return f"{', '.join(first)} {word} {last}" if first else last
