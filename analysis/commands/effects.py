from typing import TYPE_CHECKING, Any

import click

from analysis.commands.inputs import response_files
from analysis.output.terminal import print_json, print_notes
from analysis.output.text_tables import interval, number, p_value, print_sentences, print_table

if TYPE_CHECKING:
    import pandas as pd

    from analysis.effects import EffectAnalysis
    from analysis.quality.exclusions import Quality

ITEMS_SHOWN = 12
TEST_TITLES = {
    "procedures differ": "Do the procedures' effects differ?",
    "popular against unpopular": "Does the badge move the unpopular item more? (It has more room.)",
    "symmetry": "Is that gap more than room to move explains?",
    "drift": "Do the effects drift over the sequence?",
    "carry-over": "Does one answer carry over to the next?",
}


@click.command()
@response_files
@click.option(
    "--all-items",
    is_flag=True,
    help=f"List every item's effect, not only the {ITEMS_SHOWN} clearest of each procedure's cue.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every table as one JSON object.")
def effects(responses: "pd.DataFrame", all_items: bool, as_json: bool) -> None:
    """Estimate how far position and the badge swayed the choices.

    An effect is an item's chance of being chosen when it has the cue, less its chance when the
    other item has it. Intervals treat participants as the sampling unit.
    """
    from analysis.effects import analyse_effects
    from analysis.quality.exclusions import quality_of

    found = analyse_effects(responses)
    quality = quality_of(found.selection, found.backwards)
    warnings = list(dict.fromkeys([*found.warnings, *quality.warnings]))
    notes = [note for note in found.notes if note not in warnings]
    if as_json:
        print_json(
            {
                "effects": found.effects,
                "items": found.items,
                "directions": found.directions,
                "tests": found.tests,
                "quality": vars(quality),
                "findings": found.findings,
                "notes": [*warnings, *notes],
            }
        )
        return
    print_sentences("Warnings", warnings)
    print_sentences("Findings" + " (simulated data)" * found.selection.simulated, found.findings)
    _print_effects(found)
    _print_items(found, all_items)
    _print_tests(found)
    _print_quality(quality)
    print_notes(notes)


def _estimate(row: Any) -> dict[str, str]:
    return {"Estimate": number(row.estimate), "95% interval": interval(row.ci_low, row.ci_high)}


def _print_effects(found: "EffectAnalysis") -> None:
    rows = [
        {
            "Procedure": row["procedure"],
            "Cue": row["cue"],
            "Estimate": number(row["estimate"]),
            "95% interval": interval(row["ci_low"], row["ci_high"]),
            "Pooled": number(row["pooled"]),
            "Log-odds (SE)": f"{number(row['log_odds'])} ({number(row['log_odds_se'], '.4f')})",
            "People": number(row["participants"], ","),
            "Answers": f"{row['comparisons']:,}",
        }
        for row in found.effects.to_dict("records")
    ]
    print_table("Effects (the estimate compares like with like; pooled is the paper's)", rows, 2)


def _print_items(found: "EffectAnalysis", all_items: bool) -> None:
    shown = found.items if all_items else found.items.dropna(subset="estimate")
    for (procedure, cue), table in shown.groupby(["procedure", "cue"], sort=False):
        if not all_items and cue != found.selection.procedures[procedure].displays.cue:
            continue
        title = f"Per item: {procedure}, {cue}"
        if not all_items and len(table) > ITEMS_SHOWN:
            title += f" (the {ITEMS_SHOWN} clearest of {len(table):,}; --all-items lists all)"
            table = table.sort_values("p_value", kind="stable").head(ITEMS_SHOWN)
        rows = [
            {"Item": row.item}
            | _estimate(row)
            | {"Holm p": p_value(row.p_adjusted), "Pooled": number(row.pooled)}
            for row in table.itertuples()
        ]
        print_table(title, rows, 1)


def _print_tests(found: "EffectAnalysis") -> None:
    rows = [
        {"Procedure": row.procedure, "Badge on": f"the {row.badge_on} item", "Against": row.control}
        | _estimate(row)
        for row in found.directions.dropna(subset="estimate").itertuples()
    ]
    print_table("The badge's two directions", rows, 3)
    for test, table in found.tests.groupby("test", sort=False):
        rows = [
            {"Procedure": row.procedure, "Contrast": row.contrast}
            | _estimate(row)
            | {"Holm p": p_value(row.p_adjusted)}
            for row in table.itertuples()
        ]
        print_table(TEST_TITLES[test], rows, 2)


def _print_quality(quality: "Quality") -> None:
    print_sentences("Data quality", quality.findings)
    rows = [
        {
            "Procedure": row.procedure,
            "Arm": row.arm,
            "Started": f"{row.started:,}",
            "Dropped": f"{row.dropped_out:,}",
            "Failed": f"{row.failed_attention:,}",
            "Analysed": f"{row.analysed:,}",
            "Speeders": f"{row.speeders:,}",
            "One side": f"{row.same_side:,}",
        }
        for row in quality.arms.itertuples()
    ]
    print_table("Participants", rows if len(rows) > 1 else [], 2)
    rows = [
        {"Procedure": row.procedure, "Cue": row.cue, "Sample": row.sample}
        | _estimate(row)
        | {"Change": "" if row.sample == "analysed" else number(row.change)}
        for row in quality.sensitivity.itertuples()
    ]
    print_table("The effects in other samples", rows, 3)
