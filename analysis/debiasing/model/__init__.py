"""`model`: what people would choose with no cue. docs/debiasing.md sets it out on one page."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.comparisons import Comparisons
from analysis.core.cues import Term
from analysis.core.graph import graph_faults
from analysis.core.notes import Note
from analysis.debiasing.estimate import Estimate, Mechanism
from analysis.debiasing.model.design import Design
from analysis.debiasing.model.matrix import Matrix
from analysis.debiasing.model.people import People
from analysis.debiasing.model.regression import Regression, link
from analysis.debiasing.model.sway import following_errors, habit_shares, sway_of
from analysis.debiasing.model.uneven import Uneven
from analysis.debiasing.pairs import Pairs
from analysis.inference.resampling import Resampler

# Step 2 would miss following that differs by item. So if the strengths' deviation is above this,
# they become part of the cue, and the three steps are taken again.
UNEVEN = 0.3


def smoothed_chances(data: Comparisons) -> NDArray:
    """Pr[left chosen] in each display, cues and all."""
    return Regression(Design(data)).chance


def model(data: Comparisons, resampler: Resampler, wanted: Pairs) -> Estimate:
    design = Design(data)
    fit, uneven, mechanisms = Regression(design), None, []
    optional = [cue for cue in design.cues if cue.optional]
    if design.cues:
        people = People(fit)
        mechanisms = list(_mechanisms(fit, people))
        # With two items, a strength for each cannot be told from their utilities.
        if optional and len(design.pairs) > 1:
            uneven = Uneven(fit, people)
        fit.effects[fit.names == "shifts"] = people["shifts"]
        fit.refit(sway_of(people, fit), uneven.blocks if uneven else {})
    fit.allow_for_clusters(resampler.sampled)

    if uneven and fit.priors.deviation[fit.priors.kinds == "strengths"] > UNEVEN:
        stronger = copy(design)
        stronger.add_shift(optional[0], uneven.blocks["strengths"] @ fit["strengths"])
        people = People(first := Regression(stronger))
        mechanisms = list(_mechanisms(first, people))
        # The strengths stay as free as they were, since following now holds their noise too.
        fit.priors.known |= fit.priors.kinds == "strengths"
        fit.refit(sway_of(people, first), {})
    estimate = Matrix(fit, uneven, wanted).estimate(resampler)
    return replace(estimate, notes=tuple(_notes(design)), mechanisms=tuple(mechanisms))


def _mechanisms(first: Regression, people: People) -> Iterator[Mechanism]:
    """For each level of the experiment's own cues, or for position where it has none."""
    design, data, (along, against) = first.design, first.data, habit_shares(people)
    evidence = "participants" if data.clustered and data.size > data.people else "counts"
    following = people.following * (1 - np.sum(along + against)) + along - against
    found = following + 1.96 * np.outer([0, -1, 1], following_errors(people))
    shares = {
        cue.name: share
        for cue, share in zip(design.cues, (found / people.effects).clip(0, 1).T, strict=True)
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
