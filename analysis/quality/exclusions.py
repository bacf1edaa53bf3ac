"""Who was left out and why, who answered carelessly, and whether either moves the effects."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from analysis.core.comparisons import Comparisons, Selection, select_comparisons
from analysis.effects.backwards import backwards_arms
from analysis.effects.overall import cue_effects
from analysis.effects.samples import subset
from analysis.effects.sequence import Sequences
from analysis.effects.uncertainty import LEVEL, holm

# A speeder's median time is under this, or under a third of the median participant's.
SPEEDER_MS = 300
SPEEDER_SHARE = 1 / 3
# A run on one side is flagged if chance would give it to fewer participants than this.
RUN_CHANCE = 0.001

ALL_ARMS = "the arms of the study"
OUTCOMES = {"dropped_out": "drop-out", "failed_attention": "failed attention checks"}
COUNTS = ["started", "analysed", *OUTCOMES, "speeders", "same_side"]
PEOPLE_COLUMNS = ["procedure", "arm", "participant", "comparisons", "median_ms", "longest_run"]


@dataclass(frozen=True)
class Quality:
    arms: pd.DataFrame
    """Participants per arm: started, analysed, left out by reason, and analysed but flagged."""
    tests: pd.DataFrame
    """Whether rates of drop-out and of failed checks differ between arms (chi-square, Holm)."""
    flagged: pd.DataFrame
    """Analysed participants who are speeders or have a long same-side run. They stay in."""
    sensitivity: pd.DataFrame
    """Each effect as analysed, with the excluded kept, and without the flagged."""
    warnings: list[str]
    """Sentences on arms that look coded backwards or that lost people at different rates."""
    findings: list[str]
    """The rest, in sentences."""


def assess_quality(responses: pd.DataFrame) -> Quality:
    """Check a response table's participants, arm by arm."""
    selection = select_comparisons(responses)
    return quality_of(selection, backwards_arms(selection))


def quality_of(selection: Selection, backwards: dict[str, list[str]]) -> Quality:
    people, samples = _everyone(selection)
    fastest = np.fmax(SPEEDER_MS, SPEEDER_SHARE * people["median_ms"].astype(float).median())
    people["speeders"] = people["analysed"] & (people["median_ms"] < fastest)
    flagged = people[(people["speeders"] | people["same_side"]).astype(bool)]
    if len(flagged):
        for answers in selection.procedures.values():
            if (careful := ~np.isin(answers.participant, flagged["code"])[answers.person]).any():
                samples += _effects_in("without the flagged", subset(answers, careful))

    arms = people.groupby(["procedure", "arm"], sort=False)[COUNTS].sum().astype(int).reset_index()
    tests, sensitivity = _compare_rates(arms), _sensitivity(selection, samples)
    return Quality(
        arms=arms,
        tests=tests,
        flagged=flagged[[*PEOPLE_COLUMNS, "speeders", "same_side"]]
        .rename(columns={"speeders": "speeder"})
        .reset_index(drop=True),
        sensitivity=sensitivity,
        warnings=[*dict.fromkeys(chain(*backwards.values())), *_describe_rates(tests)],
        findings=_describe(arms, sensitivity, fastest),
    )


def _everyone(selection: Selection) -> tuple[pd.DataFrame, list[dict[str, object]]]:
    """A row for each participant, excluded or not, and the effects with the excluded kept."""
    unfinished = selection.left_out["did not finish"]
    failed = selection.left_out["did not pass the attention checks"]
    excluded = unfinished.any() or failed.any()
    everyone = (
        select_comparisons(selection.responses, keep_excluded=True) if excluded else selection
    )
    procedures, tables, effects = list(everyone.procedures.values()), [], []
    del everyone  # with millions of rows, each procedure has to go once it is used
    while procedures:
        answers = procedures.pop(0)
        if answers.clustered:
            tables.append(_people(answers, selection.responses, unfinished, failed))
        if excluded:
            effects += _effects_in("with the excluded", answers)
    columns = [*PEOPLE_COLUMNS, "code", *COUNTS]
    people = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
    return people, effects


def _people(
    answers: Comparisons, responses: pd.DataFrame, unfinished: np.ndarray, failed: np.ndarray
) -> pd.DataFrame:
    a_row = np.zeros(answers.people, dtype=int)
    a_row[answers.person] = answers.row
    people = pd.DataFrame(
        {
            "procedure": answers.procedure,
            "arm": np.array(answers.arms, dtype=object)[answers.arm],
            "participant": responses["participant"].iloc[a_row].to_numpy(),
            "code": answers.participant,
            "comparisons": np.bincount(answers.person),
            "started": True,
            "dropped_out": unfinished[a_row],
            "failed_attention": failed[a_row],
            "analysed": ~(unfinished | failed)[a_row],
            "median_ms": np.nan,
            "longest_run": np.nan,
        }
    )
    if "response_ms" in responses:
        times = responses["response_ms"].to_numpy(dtype=float, na_value=np.nan)[answers.row]
        people["median_ms"] = pd.Series(times).groupby(answers.person).median()
    if "trial" in responses:
        people["longest_run"] = _longest_runs(Sequences(answers, responses["trial"]).answers)

    # Where the popular item is always on one side, long runs there are only to be expected.
    arm = answers.arm[answers.person]
    left_share = np.bincount(arm, answers.won) / np.bincount(arm)
    usual_side = np.maximum(left_share, 1 - left_share)[answers.arm]
    run = people["longest_run"]
    chance = (people["comparisons"] - run + 1) * usual_side ** (run - 1)
    people["same_side"] = people["analysed"] & (chance < RUN_CHANCE)
    return people[people["participant"].notna()].sort_values("arm", kind="stable")


def _longest_runs(answers: Comparisons) -> np.ndarray:
    """Per person, the most answers in a row on one side; `answers` are in the order given."""
    starts = np.flatnonzero(np.diff(3 * answers.person + 2 * answers.won, prepend=-1))
    lengths = np.diff(starts, append=len(answers)) * (answers.won[starts] != 0.5)
    longest = np.zeros(answers.people, dtype=int)
    np.maximum.at(longest, answers.person[starts], lengths)
    return longest


def _compare_rates(arms: pd.DataFrame) -> pd.DataFrame:
    groups = {f"the arms of {name}": table for name, table in arms.groupby("procedure", sort=False)}
    if len(groups) > 1:
        groups[ALL_ARMS] = arms
    rows = []
    for between, table in groups.items():
        finished = table["started"] - table["dropped_out"]
        for outcome, at_risk in zip(OUTCOMES, (table["started"], finished), strict=True):
            count, at_risk = table[outcome][at_risk > 0], at_risk[at_risk > 0]
            rarer = min(count.sum(), (at_risk - count).sum())
            # Cochran's condition for the chi-square test: no expected count under one.
            if len(count) > 1 and rarer * at_risk.min() >= at_risk.sum():
                from statsmodels.stats.proportion import proportions_chisquare

                rates = count / at_risk
                p_value = proportions_chisquare(count.to_numpy(), at_risk.to_numpy())[1]
                rows.append((OUTCOMES[outcome], between, rates.min(), rates.max(), p_value))
    tests = pd.DataFrame(rows, columns=["rate", "between", "lowest", "highest", "p_value"])
    return tests.assign(p_adjusted=holm(tests["p_value"]))


def _effects_in(sample: str, answers: Comparisons) -> list[dict[str, object]]:
    return [
        {
            "procedure": answers.procedure,
            "cue": cue.cue,
            "sample": sample,
            **cue.effect.summary(bound=1),
        }
        for cue in cue_effects(answers)
    ]


def _sensitivity(selection: Selection, others: list[dict[str, object]]) -> pd.DataFrame:
    compared = selection.procedures.values() if others else []
    rows = [row for answers in compared for row in _effects_in("analysed", answers)] + others
    table = pd.DataFrame(
        rows, columns=["procedure", "cue", "sample", "estimate", "ci_low", "ci_high"]
    )
    effect = table.groupby(["procedure", "cue"], sort=False).ngroup()
    analysed = table["estimate"].where(table["sample"] == "analysed").groupby(effect)
    table["change"] = table["estimate"] - analysed.transform("first")
    return table.iloc[np.argsort(effect, kind="stable")].reset_index(drop=True)


def _describe_rates(tests: pd.DataFrame) -> list[str]:
    differing = tests[tests["p_adjusted"] < 1 - LEVEL]
    # The test over all arms adds nothing once a procedure's own arms are known to differ.
    repeated = (differing["between"] == ALL_ARMS) & differing["rate"].duplicated()
    return [
        f"The rate of {test.rate} differs between {test.between}, from {test.lowest:.0%} to "
        f"{test.highest:.0%}, so those who remain may not be comparable."
        for test in differing[~repeated].itertuples()
    ]


def _describe(arms: pd.DataFrame, sensitivity: pd.DataFrame, fastest: float) -> list[str]:
    if arms.empty:
        return []
    total = arms[COUNTS].sum()
    findings = [
        f"Participants analysed: {total['analysed']:,} of {total['started']:,} "
        f"({total['dropped_out']:,} did not finish, {total['failed_attention']:,} did not pass "
        "the attention checks)."
    ]
    if total["speeders"]:
        findings.append(
            f"Speeders, with a median time under {fastest:,.0f} ms: {total['speeders']:,}. "
            "They stay in the analysis."
        )
    if total["same_side"]:
        findings.append(
            f"Participants with an improbably long run on one side: {total['same_side']:,}. "
            "They stay in the analysis."
        )
    changes = sensitivity.dropna(subset="change").groupby("sample", sort=False)["change"]
    findings += [
        f"{sample.capitalize()}, effects move by at most {100 * change.abs().max():.1f} points."
        for sample, change in changes
        if sample != "analysed"
    ]
    return findings
