import click

from analysis.terminal import print_json, print_notes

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

    def line(name: str, source: str, cells: list[str], remark: str = "") -> None:
        figures = "".join(f"{cell:>10}" for cell in cells)
        click.echo(f"{name:<21}{source:<6}{figures}  {remark}".rstrip())

    line("Method", "", list(_TITLES))
    for row in table.to_dict("records"):
        line(row["label"], "ours", printed(row))
        if row["published"]:
            line("", "paper", printed(row["published"]), "same" if row["matches"] else "differs")
    print_notes(table.attrs["notes"])
