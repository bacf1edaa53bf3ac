"""`model`: what people would choose with no cue. docs/debiasing.md sets it out on one page."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from analysis.core.comparisons import Comparisons
from analysis.core.cues import Term
from analysis.core.graph import graph_faults
from analysis.core.notes import Note
from analysis.debiasing.estimate import Estimate, Mechanism
from analysis.debiasing.model.design import Design, Sway
from analysis.debiasing.model.matrix import without_cues
from analysis.debiasing.model.population import Population, link
from analysis.debiasing.model.sway import sway_of
from analysis.debiasing.pairs import Pairs
from analysis.inference.resampling import Resampler

# The matrices are small or are waiting on memory, so more threads would only slow each other.
_THREADS = ThreadpoolController()


@_THREADS.wrap(limits=1, user_api="blas")
def smoothed_chances(data: Comparisons) -> NDArray:
    """Pr[left chosen] in each display, cues and all."""
    return Population(Design(data)).chance


@_THREADS.wrap(limits=1, user_api="blas")
def model(data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    design = Design(data)
    fit, sway, mechanisms = Population(design), None, []
    if design.cues:
        pulls = np.array([_pull(fit, cue.name) for cue in design.cues])
        sway = sway_of(fit, pulls)
        mechanisms = list(_mechanisms(fit, sway))
        fit.refit(sway, _uneven(design, pulls[[cue.optional for cue in design.cues]], sway))
    fit.allow_for_clusters(resampler.sampled)
    estimate = without_cues(fit, sway, resampler, wanted)
    return replace(estimate, notes=tuple(_notes(design)), mechanisms=tuple(mechanisms))


def _pull(first: Population, cue: str) -> NDArray:
    """By display: how much likelier the left item is than if the cue changed sides, on average."""
    mine = [term.cue == cue for term in first.design.terms]
    # A cue with no effect at all still needs a direction, for the habits to refer to.
    shifts = np.where(np.abs(first["shifts"]) < 1e-6, 1e-6, first["shifts"])
    shift = shifts[mine] @ first.design.values[mine]
    rest = np.average((first.margin - shift) ** 2, weights=first.totals)
    return 2 * link(shift / np.sqrt(1 + rest))[0] - 1


def _uneven(design: Design, pulls: NDArray, sway: Sway) -> dict[str, NDArray]:
    """The blocks for cues that a question can do without, which may act unevenly."""
    if not len(pulls):
        return {}
    blocks, uncued = design.strength_blocks(pulls, sway), np.abs(pulls).sum(axis=0) == 0
    if uncued.any():
        control = Population(design, uncued[design.data.display])
        blocks |= design.asymmetry_blocks(pulls, control.utilities(control.effects))
    return blocks


def _mechanisms(first: Population, sway: Sway) -> Iterator[Mechanism]:
    """For each level of the experiment's own cues, or for position where it has none."""
    design, data = first.design, first.data
    evidence = "participants" if data.clustered and data.size > data.people else "counts"
    shares = {
        cue.name: np.clip(share + 1.96 * error * np.array([0, -1, 1]), 0, 1)
        for cue, share, error in zip(design.cues, *sway.following, strict=True)
        if cue.optional or data.displays.plain
    }
    for term, values, shift in zip(design.terms, design.values, first["shifts"], strict=True):
        if term.cue in shares and not term.numeric:
            swing = first.considered - link(first.margin - 2 * shift * values)[0]
            effect = float(np.average(swing * values, weights=data.totals * values**2))
            following, *ends = (effect * shares[term.cue]).tolist()
            yield Mechanism(term, effect, following, min(ends), max(ends), evidence)


def _notes(design: Design) -> Iterator[Note]:
    data, shown = design.data, design.data.displays
    if faults := graph_faults(shown.left, shown.right, data.wins, data.totals, data.items):
        yield Note("graph_faults", " ".join(faults), "caveat")
    for term in shown.terms:
        if term not in design.terms:
            text = (
                f"The same items always had the advantage in {term.name}, so its effect cannot be "
                "told from theirs. It was not removed, and the scores include it."
            )
            yield Note("not_removed", text, "warning", cue=term.cue)
    for cue in design.cues:
        if cue.optional and not cue.numeric and cue.direction.all():
            text = (
                f"Every question had {Term(cue.name).name}, so the model had to assume symmetry: "
                "that it acts equally on popular and unpopular items."
            )
            yield Note("symmetry_assumed", text, "caveat", cue=cue.name)
