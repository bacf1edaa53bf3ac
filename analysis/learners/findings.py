"""A sweep's answer in plain sentences: the gap, what closes it, and what that costs."""

import math
from typing import Any

from analysis.core.cues import Term
from analysis.core.notes import SOLE_PROCEDURE
from analysis.core.words import capitalised, joined
from analysis.learners.problems import Problem

Row = dict[str, Any]

NAMES = {
    "lr": "plain logistic regression",
    "lrns": "logistic regression without the sensitive column",
    "nb": "plain naive Bayes",
    "nbns": "naive Bayes without the sensitive column",
    "pr": "the prejudice remover",
    "parity": "the prejudice remover with parity",
    "uh": "the unfairness hater",
    "cv2nb": "two naive Bayes",
}
_BASELINES = ("lr", "lrns", "nb", "nbns")
# Gaps this close count as equal, and the more accurate method is then the better one.
_SAME_GAP = 0.01


def headline_rows(rows: list[Row]) -> tuple[Row | None, Row | None]:
    """The first baseline, and the most accurate fairness-aware method with the least gap."""
    baseline = next((row for row in rows if row["method"] in _BASELINES), None)
    aware = [row for row in rows if row["method"] not in _BASELINES]
    # Giving everyone the same decision closes any gap, and is no answer while there is another.
    aware = [row for row in aware if not _is_constant(row)] or aware
    least = min((abs(row["cv_score"]) for row in aware), default=0)
    fairest = [row for row in aware if abs(row["cv_score"]) <= least + _SAME_GAP]
    return baseline, max(fairest, key=lambda row: row["accuracy"], default=None)


def findings(problems: list[Problem], summaries: list[dict[str, Any]]) -> list[str]:
    """Several sentences on one problem, or one on each of several, the largest gap first."""
    if len(problems) > 1:
        both = sorted(zip(problems, summaries, strict=True), key=lambda b: -abs(b[1]["gap_before"]))
        return [_in_brief(*each) for each in both]
    (summary,) = summaries
    baseline, fairest = headline_rows(summary["rows"])
    sentences = [_in_the_labels(problems[0], summary)]
    if baseline:
        sentences.append(_of_method(baseline))
    if baseline and baseline["cv_score_low"] <= 0 <= baseline["cv_score_high"]:
        sentences[-1] += " That may be chance, so no gap to close was found."
        if summary["gap_before_low"] <= 0 <= summary["gap_before_high"]:
            fairest = None  # there is nothing to pay for
    if fairest:
        sentences.append(_of_method(fairest))
        if gaps := fairest["gaps"]:
            each = joined(f"{gap:.3f} by {name}" for name, gap in gaps.items())
            sentences[-1] += f" Column by column, it is {each}."
    if baseline and fairest:
        sentences += _price(baseline, fairest)
    shown = fairest or baseline
    if shown and shown["accuracy_low"] <= summary["guessing_accuracy"]:
        sentences.append(
            f"Always guessing the commoner answer is right {summary['guessing_accuracy']:.1%} of "
            f"the time, and {shown['label']} does not clearly beat that."
        )
    return sentences


def _in_the_labels(problem: Problem, summary: dict[str, Any]) -> str:
    rates = summary["rates"]
    top, bottom = (
        f"{rates[group]:.1%} for {group}"
        for group in (max(rates, key=rates.get), min(reversed(rates), key=rates.get))
    )
    if summary["procedure"] is not None:
        share = "an item's chance of being chosen"
    elif summary["item"] is not None:
        share = f"the chance that {summary['item']} is chosen"
    else:
        share = f"the share with {problem.target} = {summary['positive']}"
    span = f"is {top} and {bottom}" if len(rates) == 2 else f"runs from {bottom} to {top}"
    gap, low, high = (summary[f"gap_before{end}"] for end in ("", "_low", "_high"))
    if gap < 0:
        gap, low, high = -gap, -high, -low
    interval = "" if math.isnan(low) else f" (95% interval {low:z.3f} to {high:z.3f})"
    return f"By {_sensitive(problem)}, {share} {span}: a gap of {gap:.3f}{interval}."


def _of_method(row: Row) -> str:
    name = f"{capitalised(NAMES[row['method']])} ({row['label']})"
    if _is_constant(row):
        return f"{name} gives every row the same decision, so it has no gap."
    return (
        f"{name} is right {row['accuracy']:.1%} of the time, with a gap of "
        f"{row['cv_score']:z.3f} in its decisions."
    )


def _price(baseline: Row, fairest: Row) -> list[str]:
    before, after = baseline["equalized_odds"], fairest["equalized_odds"]
    if math.isnan(before):
        return []
    change = f"{'rises' if after > before else 'falls'} from {before:.3f} to {after:.3f}"
    if f"{before:.3f}" == f"{after:.3f}":
        change = f"stays at {after:.3f}"
    return [
        f"The equalized-odds difference, which compares the groups' rates of error, then {change}."
    ]


def _in_brief(problem: Problem, summary: dict[str, Any]) -> str:
    place = "" if summary["procedure"] == SOLE_PROCEDURE else f"In {summary['procedure']}, "
    results = [
        f"{row['cv_score']:z.3f} for {row['label']} (right {row['accuracy']:.1%} of the time)"
        for row in headline_rows(summary["rows"])
        if row
    ]
    return capitalised(
        f"{place}the gap by {_sensitive(problem)} is {summary['gap_before']:z.3f} in the "
        f"answers. In decisions it is {joined(results)}."
    )


def _sensitive(problem: Problem) -> str:
    names = problem.sensitive
    return joined(names) if problem.procedure is None else Term(names[0]).name


def _is_constant(row: Row) -> bool:
    return {group["positive_rate"] for group in row["groups"].values()} in ({0}, {1})
