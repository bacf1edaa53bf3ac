"""What `analysis learn` cross-validates, whichever kind of table it came from."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.learners.intervals import Unit
from analysis.learners.sensitive import Sensitive


class Coded(NamedTuple):
    """Features, and the sensitive columns among them."""

    X: Any
    sensitive: Sensitive


@dataclass(frozen=True)
class Cases:
    """The rows that decisions are judged on."""

    y: np.ndarray  # whether the row's class is the positive one
    groups: pd.Categorical
    weight: np.ndarray
    fold: np.ndarray
    units: list[Unit]  # none if the rows are independent
    identity: pd.DataFrame  # what names each row in a file of predictions
    uncrossed: dict[str, pd.Categorical] = field(default_factory=dict)  # if there are several


@dataclass(frozen=True)
class Problem:
    """Cases, and their features. Cases that are alike may share one row of features."""

    cases: Cases
    for_logistic: Coded
    for_naive_bayes: Coded
    row_of: np.ndarray  # each case's row of features
    classes: list[Any]
    target: str
    sensitive: list[str]
    split_by: str  # what the folds keep together: "participant", "context", "answer" or "row"
    procedure: str | None = None
    item: str | None = None
    simulated: bool = False
