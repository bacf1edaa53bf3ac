import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from analysis.learners import CaldersVerwerDiscretizer, load_adult


@pytest.fixture(scope="session")
def adult():
    """The paper's discretised features, and income."""
    X, y = load_adult()
    return CaldersVerwerDiscretizer(sensitive="sex").fit_transform(X), y


@pytest.fixture
def applicants():
    """Simulated applicants: text and unscaled columns, and labels that favour men."""
    rng = np.random.default_rng(0)
    rows = 900
    male = rng.random(rows) < 0.6
    X = pd.DataFrame(
        {
            "salary": rng.normal(40_000 + 8_000 * male, 12_000).round(),
            "sex": np.where(male, "male", "female"),
            "years": rng.integers(0, 30, rows),
            "region": rng.choice(["east", "north", "west"], rows),
        }
    )
    score = (X["salary"] - 48_000) / 9_000 + (X["years"] - 15) / 10 + male - (X["region"] == "east")
    return X, pd.Series(np.where(rng.random(rows) < expit(score), "yes", "no"), name="hired")
