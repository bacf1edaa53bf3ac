"""Running one method on each procedure, with the checks and notes that all methods share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from analysis.core.comparisons import Comparisons, Displays
from analysis.core.errors import InputError, NotEstimableError, listed
from analysis.core.graph import cue_cycles
from analysis.core.notes import SOLE_PROCEDURE, Note
from analysis.core.selection import Selection
from analysis.core.words import joined
from analysis.debiasing import METHODS
from analysis.debiasing.estimate import Estimate
from analysis.debiasing.learned import learned
from analysis.debiasing.model import model
from analysis.debiasing.pairs import Pairs
from analysis.debiasing.proportions import raw, stratified
from analysis.inference.resampling import Resampler

MAX_ITEMS = 10_000  # a matrix of this size is already 800 MB
MOST_ITEMS_WITH_PAIR_INTERVALS = 150
SAMPLED_PAIRS = 5_000
RESAMPLES = 1000
COSTLY_RESAMPLES = 200  # for the learners, and for very many displays
MANY_DISPLAYS = 100_000
RESAMPLE_RANGE = (100, 10_000)

Method = Callable[[Comparisons, Resampler, Pairs], Estimate]
OWN_METHODS: dict[str, Method] = {"raw": raw, "stratified": stratified, "model": model}


def settle_resamples(selection: Selection, method: str, resamples: int | None) -> int:
    """Check what was asked for, and give the number of resamples."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if (items := len(selection.items)) > MAX_ITEMS:
        raise InputError(
            f"There are {items:,} items, and a preference matrix takes up to {MAX_ITEMS:,}. "
            "Keep the comparisons among the items that matter."
        )
    if resamples is None:
        displays = max(len(data.displays) for data in selection.procedures.values())
        return (
            RESAMPLES if method in OWN_METHODS and displays <= MANY_DISPLAYS else COSTLY_RESAMPLES
        )
    if not RESAMPLE_RANGE[0] <= resamples <= RESAMPLE_RANGE[1]:
        raise InputError("Ask for {:,} to {:,} resamples.".format(*RESAMPLE_RANGE))
    return resamples


def pairs_to_follow(selection: Selection, method: str) -> Pairs:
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


def apply_method(method: str, resampler: Resampler, pairs: Pairs) -> Estimate:
    """One procedure's estimate. Where there is none, it is empty and a note says why."""
    data = resampler.comparisons
    try:
        _require_separable(data, method)
        estimate = OWN_METHODS.get(method, partial(learned, method))(data, resampler, pairs)
        notes = [*estimate.notes, *_limits(data, method, resampler)]
    except NotEstimableError as error:
        estimate, notes = Estimate.none(pairs), [Note("no_estimate", str(error), "caveat")]
    return replace(estimate, notes=(*notes, *_never_shown(data)))


def unadjusted_matrix(method: str, data: Comparisons) -> np.ndarray:
    """What the method would give if it knew of no cue: the model's own fit, or else `raw`."""
    displays, display = Displays.among(data.items, data.displays.left, data.displays.right, [])
    blind = replace(data, displays=displays, display=display[data.display])
    nothing = Pairs(np.empty(0, dtype=int), np.empty(0, dtype=int), len(data.items))
    method = method if method == "model" else "raw"
    return apply_method(method, Resampler(blind, 0, 0), nothing).matrix


def method_notes(estimates: Mapping[str, Mapping[str, Estimate]]) -> list[Note]:
    """The notes of estimates by method and procedure. What several share is said once."""
    shared: dict[Note, dict[str, list[str]]] = {}
    for method, by_procedure in estimates.items():
        for procedure, estimate in by_procedure.items():
            for note in estimate.notes:
                shared.setdefault(note, {}).setdefault(procedure, []).append(method)
    notes = []
    for note, places in shared.items():
        for methods in dict.fromkeys(map(tuple, places.values())):
            procedures = [name for name, each in places.items() if tuple(each) == methods]
            heading = _heading(procedures, methods if len(estimates) > 1 else ())
            about = note.about | {"procedures": procedures, "methods": list(methods)}
            notes.append(Note(note.code, heading + note, note.level, **about))
    return notes


def _heading(procedures: list[str], methods: Iterable[str]) -> str:
    place = "" if procedures == [SOLE_PROCEDURE] else f"In {joined(procedures)}"
    if methods := ", ".join(methods):
        place = f"{place}, for {methods}" if place else f"For {methods}"
    return f"{place}: " if place else ""


def _require_separable(data: Comparisons, method: str) -> None:
    shown = data.displays
    if (shown.left == shown.right).all():
        raise NotEstimableError("Each item met only itself, so the answers show no preference.")
    if method == "raw" or shown.main is None:
        return
    # Where no arm was meant to keep the sides in one order, the model ranks and warns instead.
    incidental = method == "model" and shown.plain and len(data.items) > 2 and not any(data.arms)
    if not (incidental or cue_cycles(shown.left, shown.right, shown.cued, len(data.items)).any()):
        raise NotEstimableError(
            "The cue follows one order of the items, as with one arm only, so cue and preference "
            "cannot be separated. The method raw shows the two together. If the two columns of "
            "items are not positions on a screen, give --no-sides."
        )
    if abs(shown.cued @ (2 * data.wins - data.totals)) == data.size:
        raise NotEstimableError("The cue decided every answer, so they show no preference.")


def _limits(data: Comparisons, method: str, resampler: Resampler) -> Iterator[Note]:
    if data.clustered and not resampler.sampled.clustered:
        text = "So few judges cannot speak for others, so the intervals describe just them."
        yield Note("two_judges", text, "caveat")
    covariates = [cue.name for cue in data.displays.cues if not cue.assigned]
    if covariates and method not in ("raw", "model"):
        text = f"Only the model method removes covariates, so {joined(covariates)} is still in."
        yield Note("covariates_kept", text, "caveat")


def _never_shown(data: Comparisons) -> list[Note]:
    shown = np.zeros(len(data.items), dtype=bool)
    shown[data.displays.left] = shown[data.displays.right] = True
    absent = list(np.array(data.items, dtype=object)[~shown])
    text = f"Never shown, so without an estimate: {listed(absent)}."
    return [Note("never_shown", text, "caveat", items=absent)] if absent else []
