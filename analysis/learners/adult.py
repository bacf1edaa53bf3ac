"""The test split of UCI Adult, by Barry Becker and Ronny Kohavi (CC BY 4.0; see data/CREDIT.md)."""

from importlib.resources import files

import pandas as pd

_COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation",
    "relationship", "race", "sex", "capital-gain", "capital-loss", "hours-per-week",
    "native-country", "income",
]  # fmt: skip


def load_adult() -> tuple[pd.DataFrame, pd.Series]:
    """Fourteen raw features of 16,281 people, and their income: ">50K" or "<=50K"."""
    with (files("analysis.learners") / "data" / "adult.test.gz").open("rb") as file:
        table = pd.read_csv(
            file,
            compression="gzip",
            skiprows=1,
            names=_COLUMNS,
            skipinitialspace=True,
            na_values="?",
        )
    income = table.pop("income").str.removesuffix(".")
    return table, income
