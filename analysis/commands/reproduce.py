import click

from analysis.commands.options import json_option
from analysis.output.terminal import print_json

_TITLES = ("Accuracy", "NMI", "NPI", "UEI", "CV score", "PI/MI")
_CAPTION = (
    "NMI (normalised mutual information): how much the decisions tell of the labels. NPI "
    "(normalised prejudice index): how much they tell of sex. UEI (underestimation index): how far "
    "each sex's share of positive decisions is from its share of positive labels. CV score: men's "
    "rate of positive decisions less women's. PI/MI: prejudice per unit of information."
)


@click.command()
@json_option
def reproduce(as_json: bool) -> None:
    """Recompute the fair-learning paper's Table 1, beside the published figures.

    The paper is Kamishima and Akaho's "Fairness-Aware Learning: A Regularization Approach". Its
    data, the test split of UCI Adult, comes with pairbias.
    """
    import pandas as pd

    from analysis.core.notes import distinct
    from analysis.core.results import notes_json
    from analysis.core.words import joined
    from analysis.learners.table1 import printed, reproduce_table1
    from analysis.output.screen import show
    from analysis.output.table import Table, text

    table = reproduce_table1()
    notes = distinct(table.attrs["notes"])
    if as_json:
        print_json({"rows": table} | notes_json(notes))
        return
    rows = []
    for row in table.to_dict("records"):
        sources = [("ours", row)]
        if row["published"]:
            sources.append(
                ("paper: same" if row["matches"] else "paper: differs", row["published"])
            )
        for source, figures in sources:
            cells = dict(zip(_TITLES, printed(figures), strict=True))
            rows.append({"Method": row["label"], "Source": source} | cells)
    published = table.dropna(subset="matches")
    same = published["label"][published["matches"].astype(bool)]
    finding = (
        f"Of the paper's {len(published)} rows, {len(same)} come out to every printed digit: "
        f"{joined(same)}. The notes say why the others differ."
    )
    title = "Table 1: five folds of Adult, with sex as the sensitive feature"
    labels, numbers = (
        {name: text(name) for name in part} for part in (("Method", "Source"), _TITLES)
    )
    show([finding], [Table("table1", title, _CAPTION, pd.DataFrame(rows), labels, numbers)], notes)
