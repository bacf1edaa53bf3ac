import click

from analysis.output.terminal import print_json, print_notes
from analysis.output.text_tables import print_table

_TITLES = ("Accuracy", "NMI", "NPI", "UEI", "CV score", "PI/MI")


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def reproduce(as_json: bool) -> None:
    """Recompute the fair-learning paper's Table 1, beside the published figures.

    The paper is Kamishima and Akaho's "Fairness-Aware Learning: A Regularization Approach". Its
    data, the test split of UCI Adult, comes with pairbias.
    """
    from analysis.learners.table1 import printed, reproduce_table1

    table = reproduce_table1()
    if as_json:
        print_json({"rows": table, "notes": table.attrs["notes"]})
        return
    rows = []
    for row in table.to_dict("records"):
        sources = [(row["label"], "ours", row)]
        if row["published"]:
            sources.append(
                ("", "paper: same" if row["matches"] else "paper: differs", row["published"])
            )
        for method, source, figures in sources:
            cells = dict(zip(_TITLES, printed(figures), strict=True))
            rows.append({"Method": method, "Source": source} | cells)
    print_table("Table 1: five folds of Adult, with sex as the sensitive feature", rows, 2)
    print_notes(table.attrs["notes"])
