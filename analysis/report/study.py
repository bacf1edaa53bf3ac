"""The study as its data show it: each procedure, the flow of participants, and who they were."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.core.columns import RESPONSE_COLUMNS
from analysis.core.comparisons import Comparisons
from analysis.core.cues import Cue, Term
from analysis.core.notes import SOLE_PROCEDURE
from analysis.core.selection import INATTENTIVE, UNFINISHED
from analysis.core.words import capitalised, counted, joined
from analysis.effects.overall import UNEVEN_CUE
from analysis.effects.regression import cue_order
from analysis.output.table import Table, number, text
from analysis.report.results import Results

# A column with more different answers than this is free text, which could identify someone.
MOST_ANSWERS = 12
# For the same reason, an answer that fewer people gave is not quoted.
FEWEST_QUOTED = 3
CONSENTED = "consented"


def procedures(results: Results) -> Table:
    rows = [
        {
            "procedure": None if name == SOLE_PROCEDURE else name,
            "display": " ".join(_describe(answers)),
            "participants": answers.judges or None,
            "comparisons": answers.size,
            "ties": answers.ties.sum() / answers.size,
        }
        for name, answers in results.selection.procedures.items()
    ]
    table = pd.DataFrame(rows)
    ties = {"Ties": number("ties", ".0%")} if table["ties"].any() else {}
    return Table(
        "procedures",
        "What was shown" + " in each procedure" * (len(rows) > 1),
        "A procedure is one way of showing the options, or one file. An arm is a group of people "
        "within it. The descriptions are read from the data."
        + " A tie counts half to each side."
        * bool(ties),
        table,
        {"Procedure": text("procedure"), "Display": text("display")},
        {"People": number("participants", missing="not recorded"), "Answers": number("comparisons")}
        | ties,
    )


def _describe(answers: Comparisons) -> Iterator[str]:
    if len(answers.arms) > 1:
        yield f"{len(answers.arms)} arms."
    for cue in answers.displays.cues:
        name = capitalised(Term(cue.name).name)
        if not cue.assigned:
            yield f"{name} was observed."
            continue
        levels = [f"'{level}'" for level in cue.levels if level]
        name += f" ({joined(levels, most=5)})" if levels else ""
        without = answers.totals @ cue.absent / answers.size
        gaps = f", and {without:.0%} of questions had none" * bool(without and cue.optional)
        yield f"{name} {_placement(answers, cue)}{gaps}."
    for term in answers.reactive:
        yield f"{capitalised(term.name)} followed earlier answers."
    if not (answers.displays.cues or answers.reactive):
        yield "Sides were not recorded."


def _placement(answers: Comparisons, cue: Cue) -> str:
    arm = answers.arm[answers.person]
    largest = answers.subset(arm == np.bincount(arm).argmax())
    if cue_order(largest, cue.direction)[1] <= UNEVEN_CUE:
        return "varied freely between the items"
    return "followed an order of the items" + " set by the arm" * (len(answers.arms) > 1)


def losses(results: Results) -> tuple[str, int, dict[str, int]]:
    """Where the count of participants begins, how many that is, and the losses by reason."""
    totals = results.quality.totals
    lost = {reason: count for reason, count in results.flow.items() if reason != CONSENTED}
    lost |= {UNFINISHED: totals["dropped_out"] or 0, INATTENTIVE: totals["failed_attention"] or 0}
    start = CONSENTED if CONSENTED in results.flow else "are in the data"
    count = results.flow.get(CONSENTED, totals["started"] or 0)
    lost["were left out for another reason"] = (
        count - sum(lost.values()) - (totals["analysed"] or 0)
    )
    return start, count, {reason: count for reason, count in lost.items() if count > 0}


def flow(results: Results) -> Table | None:
    start, count, lost = losses(results)
    if not lost:
        return None
    steps = {start: count, **lost, "were analysed": results.quality.totals["analysed"]}
    return Table(
        "flow",
        "From the start to the analysis",
        "Each person is counted once."
        + " Anyone who withdrew, or left before answering, is not in the data."
        * (not results.flow),
        pd.DataFrame({"step": list(map(capitalised, steps)), "participants": steps.values()}),
        {"Participants who": text("step")},
        {"Number": number("participants")},
    )


def questionnaire(results: Results) -> Table | None:
    """What the analysed participants said of themselves."""
    responses = results.selection.responses
    if not results.selection.participants:
        return None
    rows = results.selection.rows
    names = [name for name in results.questionnaire or _asked(responses) if name in responses]
    if not names:
        return None
    people = responses[["participant", *names]].iloc[rows].groupby("participant", observed=True)
    once = people.nunique().max() <= 1
    summaries = [
        {"question": name, "answered": answers.count(), "summary": _summary(answers.dropna())}
        for name, answers in people.first().items()
        if once[name] and answers.count()
    ]
    return Table(
        "questionnaire",
        "What the participants said",
        "Among those who were analysed.",
        pd.DataFrame(summaries),
        {"Question": text("question"), "Answers": text("summary")},
        {"Answered": number("answered")},
    )


def _asked(responses: pd.DataFrame) -> list[str]:
    """In one of our own exports, the columns that may be a questionnaire's."""
    standard = {column.name for column in RESPONSE_COLUMNS} | {"context", "file", "layout"}
    if not {"completed", "passed_attention", "arm"} <= set(responses):
        return []
    paired = ("_left", "_right")
    return [name for name in responses if name not in standard and not name.endswith(paired)]


def _summary(answers: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(answers) and not pd.api.types.is_bool_dtype(answers):
        low, median, high = answers.quantile([0.25, 0.5, 0.75])
        return f"Median {median:g}; the middle half from {low:g} to {high:g}"
    # An export joins the several answers that one person may choose with a bar.
    counts = answers.astype(str).str.split("|").explode().value_counts()
    common = counts[counts >= FEWEST_QUOTED]
    if len(counts) > MOST_ANSWERS or common.empty:
        return counted(len(counts), "different answer")
    shares = [f"{answer} {count / len(answers):.0%}" for answer, count in common.items()]
    rare = len(counts) - len(common)
    return ", ".join(shares + [f"and {counted(rare, 'rarer answer')}"] * bool(rare))
