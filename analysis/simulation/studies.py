"""Whole simulated studies, as response tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.core.errors import InputError
from analysis.simulation.crowds import Crowd

# Each arm's procedure. `per_question` draws the badge for each question, and leaves some without.
ARMS = {
    "random": "random",
    "popular_left": "fixed",
    "popular_right": "fixed",
    "popular_emphasized": "bandwagon",
    "unpopular_emphasized": "bandwagon",
    "per_question": "badge",
}
PAPER_ARMS = {
    "random": 120,
    "popular_left": 103,
    "popular_right": 118,
    "popular_emphasized": 99,
    "unpopular_emphasized": 96,
}
MAX_ROWS = 50_000_000


def simulate(
    crowd: Crowd | str = "shift",
    *,
    arms: Mapping[str, int] = PAPER_ARMS,
    scale: float = 1,
    questions: int = 48,
    unbadged: float = 1 / 3,
    backwards: str | None = None,
    names: Sequence[str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """A response table of `scale` times the people in `arms`; the paper's design by default.

    `backwards` names an arm whose choices are recorded the wrong way round. Items are named
    item01, item02 and so on in popularity order, the order of `Crowd.preferences()`.
    """
    crowd = Crowd(crowd) if isinstance(crowd, str) else crowd
    sizes = {arm: round(size * scale) for arm, size in arms.items()}
    if unknown := set(sizes) - set(ARMS):
        raise InputError(f"There is no arm {min(unknown)!r}. Choose from {', '.join(ARMS)}.")
    if backwards is not None and backwards not in sizes:
        raise InputError(f"The design has no arm {backwards!r}. It has {', '.join(sizes)}.")
    if min(sizes.values(), default=0) < 1 or questions < 1:
        raise InputError("Each arm needs at least one participant and one question.")
    if (rows := sum(sizes.values()) * questions) > MAX_ROWS:
        raise InputError(f"That is {rows:,} rows; the limit is {MAX_ROWS:,}. Ask for fewer.")

    rng = np.random.default_rng(seed)
    parts = []
    for arm, size in sizes.items():
        left, right, badge = _show(arm, len(crowd.means), (size, questions), unbadged, rng)
        chose_left = crowd.choose_left(crowd.draw(size, rng), left, right, badge, rng)
        emphasized = np.select([badge > 0, badge < 0], [left, right], -1)
        chosen = np.where(chose_left != (arm == backwards), left, right)
        parts.append(np.stack([left, right, emphasized, chosen]).reshape(4, -1).astype(np.int32))

    people = sum(sizes.values())
    arm_rows = [size * questions for size in sizes.values()]
    items = list(names) if names is not None else item_names(len(crowd.means))
    shown = zip(("left", "right", "emphasized", "chosen"), np.hstack(parts), strict=True)
    return pd.DataFrame(
        {
            "participant": pd.Categorical(_numbered("sim", people)).repeat(questions),
            "procedure": pd.Categorical([ARMS[arm] for arm in sizes]).repeat(arm_rows),
            "arm": pd.Categorical(list(sizes)).repeat(arm_rows),
            "trial": np.tile(np.arange(1, questions + 1), people),
            "kind": pd.Categorical(["comparison"]).repeat(rows),
            **{column: pd.Categorical.from_codes(codes, items) for column, codes in shown},
            "completed": True,
            "passed_attention": True,
            "simulated": True,
        }
    )


def item_names(count: int) -> list[str]:
    return _numbered("item", count)


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def _show(
    arm: str, items: int, shape: tuple[int, int], unbadged: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The left item, right item and badge of every question in an arm."""
    popular, unpopular = _draw_pairs(items, shape, rng)
    fixed_side = {"popular_left": 1, "popular_right": -1}.get(arm)
    side = np.full(shape, fixed_side) if fixed_side else rng.choice([1, -1], shape)
    if arm == "per_question":
        badge = rng.choice([1, -1], shape) * (rng.random(shape) >= unbadged)
    else:
        badge = side * {"popular_emphasized": 1, "unpopular_emphasized": -1}.get(arm, 0)
    return np.where(side > 0, popular, unpopular), np.where(side > 0, unpopular, popular), badge


def _draw_pairs(
    items: int, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each person sees every pair once before any repeats."""
    people, questions = shape
    first, second = np.triu_indices(items, 1)
    rounds, rest = divmod(questions, len(first))
    pairs = np.array(
        [
            np.concatenate(
                [
                    rng.choice(len(first), size, replace=False)
                    for size in [len(first)] * rounds + [rest]
                ]
            )
            for _ in range(people)
        ]
    )
    return first[pairs], second[pairs]
