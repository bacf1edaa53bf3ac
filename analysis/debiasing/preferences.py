"""`debias`: run one method on each procedure, and turn its estimates into tables."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.core.comparisons import SOLE_PROCEDURE, Comparisons, Selection, select_comparisons
from analysis.core.errors import InputError, NotEstimableError, listed
from analysis.core.graph import components, cue_cycles
from analysis.debiasing import METHODS
from analysis.debiasing.estimate import Estimate, scores
from analysis.debiasing.learned import learned
from analysis.debiasing.model import model
from analysis.debiasing.pairs import Pairs
from analysis.debiasing.proportions import raw, stratified
from analysis.debiasing.resampling import FEWEST_PEOPLE, Resampler
from analysis.effects.backwards import backwards_arms
from analysis.effects.symmetry import badge_directions, lopsided

MAX_ITEMS = 10_000  # a matrix of this size is already 800 MB
MOST_ITEMS_WITH_PAIR_INTERVALS = 150
SAMPLED_PAIRS = 5_000
RESAMPLES = 1000
COSTLY_RESAMPLES = 200  # for methods that are refitted, and for very many displays
MANY_DISPLAYS = 100_000
RESAMPLE_RANGE = (100, 10_000)

LINEAR_METHODS: dict[str, Callable[[Comparisons, Resampler, Pairs], Estimate]] = {
    "raw": raw,
    "stratified": stratified,
    "model": model,
}


@dataclass(frozen=True, repr=False)
class Debiased:
    """One method's preferences in each procedure. NaN stands where there is no estimate."""

    method: str
    items: list[str]
    estimates: dict[str, Estimate]
    pairs: Pairs  # those whose errors were drawn
    notes: list[str] = field(default_factory=list)

    @cached_property
    def matrices(self) -> dict[str, pd.DataFrame]:
        """Pr[row preferred to column], by procedure."""
        return {name: self._label(each.matrix) for name, each in self.estimates.items()}

    @cached_property
    def intervals(self) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        """The low and high ends of each entry's 95% interval, by procedure; up to 150 items."""
        if len(self.items) > MOST_ITEMS_WITH_PAIR_INTERVALS:
            return {}
        intervals = {}
        for name, each in self.estimates.items():
            low, high = _interval(self.pairs.read(each.matrix), each.pair_errors)
            ends = self.pairs.fill(low, 1 - high), self.pairs.fill(high, 1 - low)
            intervals[name] = self._label(ends[0]), self._label(ends[1])
        return intervals

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Each item's mean chance of being preferred, and its rank, with 95% intervals.

        Items are ranked within their `group`. There is one, unless some cannot be compared.
        """
        tables = {name: _rank(self.items, each) for name, each in self.estimates.items()}
        return pd.concat(tables, names=["procedure"]).reset_index(level=0).reset_index(drop=True)

    @cached_property
    def mechanisms(self) -> pd.DataFrame:
        """For `model`: each cue's effect, and how much of it is shift and how much is following."""
        rows = [
            {"procedure": name, **asdict(each.mechanism)}
            for name, each in self.estimates.items()
            if each.mechanism
        ]
        table = pd.DataFrame(rows, columns=_MECHANISM_COLUMNS)
        return table.assign(shift=table["effect"] - table["following"])

    def __repr__(self) -> str:
        return "\n".join([f"Debiased by {self.method}", str(self.ranking), *self.notes])

    def _label(self, matrix: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(matrix, self.items, self.items, copy=False)


_MECHANISM_COLUMNS = [
    *("procedure", "cue", "effect", "shift", "following", "following_low", "following_high"),
    "evidence",
]


def debias(
    responses: pd.DataFrame, method: str = "model", *, resamples: int | None = None, seed: int = 0
) -> Debiased:
    """Estimate the preferences without the cue, fitting each procedure on its own data alone.

    `resamples` is 1,000 by default, or 200 for the learners and past 100,000 distinct displays.
    """
    selection = select_comparisons(responses)
    result = apply_method(selection, method, resamples, seed)
    notes = [*selection.notes, *warnings_about(selection).values(), *method_notes([result])]
    return replace(result, notes=notes)


def warnings_about(selection: Selection) -> dict[str, str]:
    """By procedure: what no method can put right, namely a backwards arm or a lopsided badge."""
    backwards = backwards_arms(selection)
    found = lopsided(badge_directions(selection), backwards) | backwards
    return {procedure: " ".join(sentences) for procedure, sentences in found.items()}


def apply_method(selection: Selection, method: str, resamples: int | None, seed: int) -> Debiased:
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if (items := len(selection.items)) > MAX_ITEMS:
        raise InputError(
            f"There are {items:,} items, and a preference matrix takes up to {MAX_ITEMS:,}. "
            "Keep the comparisons among the items that matter."
        )
    if resamples is None:
        displays = max(len(data.displays) for data in selection.procedures.values())
        cheap = method in LINEAR_METHODS and displays <= MANY_DISPLAYS
        resamples = RESAMPLES if cheap else COSTLY_RESAMPLES
    if not RESAMPLE_RANGE[0] <= resamples <= RESAMPLE_RANGE[1]:
        raise InputError("Ask for {:,} to {:,} resamples.".format(*RESAMPLE_RANGE))

    estimate = LINEAR_METHODS.get(method, partial(learned, method))
    pairs = _pairs_to_follow(selection, method)
    estimates = {}
    for name, data in selection.procedures.items():
        resampler = Resampler(data, resamples, seed)
        try:
            if method != "raw":
                _require_separable(data)
            estimates[name] = estimate(data, resampler, pairs)
            said = list(estimates[name].notes)
            if not resampler.count:
                said.append(
                    f"There are too few participants for intervals or tests: {data.people}, "
                    f"where {FEWEST_PEOPLE} are needed."
                )
        except NotEstimableError as error:
            estimates[name], said = Estimate.none(pairs), [str(error)]
        estimates[name] = replace(estimates[name], notes=(*said, *_never_shown(data)))
    return Debiased(method, list(selection.items), estimates, pairs)


def method_notes(results: Iterable[Debiased]) -> list[str]:
    """The estimates' notes by procedure, with those that several methods share given once."""
    shared: dict[str, dict[str, list[str]]] = {}
    for result in results:
        for procedure, estimate in result.estimates.items():
            notes = shared.setdefault(procedure, {})
            for note in estimate.notes:
                notes.setdefault(note, []).append(result.method)
    return [
        f"{'For' if procedure == SOLE_PROCEDURE else f'In {procedure}, for'} "
        f"{', '.join(methods)}: {note}"
        for procedure, notes in shared.items()
        for note, methods in notes.items()
    ]


def _require_separable(data: Comparisons) -> None:
    shown = data.displays
    if not cue_cycles(shown.left, shown.right, shown.cued, len(data.items)).any():
        raise NotEstimableError(
            "The cue follows one order of the items, as with one arm only, so cue and preference "
            "cannot be separated. The method raw shows the two together."
        )
    if abs(shown.cued @ (2 * data.wins - data.totals)) == len(data):
        raise NotEstimableError("The cue decided every answer, so they show no preference.")


def _never_shown(data: Comparisons) -> list[str]:
    shown = np.union1d(data.displays.left, data.displays.right)
    absent = np.delete(np.array(data.items, dtype=object), shown)
    return [f"Never shown, so without an estimate: {listed(absent)}."] if len(absent) else []


def _pairs_to_follow(selection: Selection, method: str) -> Pairs:
    """Every pair, or with many items a sample of those that the method is likely to estimate."""
    items = len(selection.items)
    if items <= MOST_ITEMS_WITH_PAIR_INTERVALS:
        return Pairs.every(items)
    known = np.ones((items, items), dtype=bool)
    if method in ("raw", "stratified"):
        procedures = np.zeros((items, items), dtype=np.int16)
        for data in selection.procedures.values():
            shown = Pairs.shown_in(data.displays)[0]
            procedures[shown.first, shown.second] += 1
        known = procedures >= min(2, len(selection.procedures))
    return Pairs.sample(known, SAMPLED_PAIRS)


def _interval(chance: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """95% intervals, bent inward near 0 and 1 as Wilson's is."""
    if not len(errors):
        return np.full_like(chance, np.nan), np.full_like(chance, np.nan)
    reach = np.maximum(np.quantile(np.abs(errors), 0.95, axis=0), 1e-12)
    bend = reach**2 / np.maximum(chance * (1 - chance), reach)
    centre, half = chance + bend / 2, np.sqrt(reach**2 + bend**2 / 4)
    return ((centre - half) / (1 + bend)).clip(0, 1), ((centre + half) / (1 + bend)).clip(0, 1)


def _rank(items: list[str], estimate: Estimate) -> pd.DataFrame:
    score, known = scores(estimate.matrix), np.isfinite(estimate.matrix)
    low, high = _interval(score, estimate.score_errors)
    # Linking each item to its first known opponent joins full blocks without listing every pair.
    item, opponent = np.arange(len(items)), known.argmax(axis=1)
    if not np.array_equal(known, np.equal.outer(opponent, opponent)):
        item, opponent = np.nonzero(known)
    group = pd.Series(components(item, opponent, len(items), strong=False))
    group = group.where(np.isfinite(score))
    group = group.map({label: place for place, label in enumerate(group.value_counts().index, 1)})

    def ranks(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values.T).groupby(group).rank(method="min", ascending=False)

    table = pd.DataFrame({"item": items, "score": score, "ci_low": low, "ci_high": high})
    table["rank"] = ranks(score.round(12))[0]
    table[["rank_low", "rank_high"]] = np.nan
    if len(estimate.score_errors):
        drawn = ranks(score - estimate.score_errors).to_numpy()
        ends = np.quantile(drawn, [0.025, 0.975], axis=1, method="nearest")
        table["rank_low"] = np.minimum(ends[0], table["rank"])
        table["rank_high"] = np.maximum(ends[1], table["rank"])
    table["group"] = group
    whole = dict.fromkeys(["rank", "rank_low", "rank_high", "group"], "Int64")
    return table.astype(whole).sort_values(["group", "rank"], kind="stable")
