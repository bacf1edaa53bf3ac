"""Time one peer's work, in that peer's environment: `learner_peers.py WORK FOLDER`."""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd


def aif360(folder: Path) -> dict:
    from aif360.algorithms.inprocessing import PrejudiceRemover
    from aif360.datasets import BinaryLabelDataset

    def dataset(X: np.ndarray, y: np.ndarray) -> BinaryLabelDataset:
        frame = pd.DataFrame(X).rename(columns=str).assign(y=y)
        return BinaryLabelDataset(df=frame, label_names=["y"], protected_attribute_names=["0"])

    data = np.load(folder / "adult.npz")
    train, remover = dataset(data["X"], data["y"]), PrejudiceRemover(eta=15)
    start = time.perf_counter()
    remover.fit(train)
    seconds = time.perf_counter() - start
    predicted = remover.predict(dataset(data["X_test"], data["y_test"])).labels.ravel()
    return {"seconds": seconds, "predicted": predicted}


def fairlearn(folder: Path) -> dict:
    from fairlearn.postprocessing import ThresholdOptimizer
    from sklearn.linear_model import LogisticRegression

    data = np.load(folder / "adult.npz")
    X, y, X_test = data["X"], data["y"], data["X_test"]
    optimizer = ThresholdOptimizer(estimator=LogisticRegression(max_iter=1000))
    times = []
    for _ in range(5):
        start = time.perf_counter()
        optimizer.fit(X, y, sensitive_features=X[:, 0])
        times.append(time.perf_counter() - start)
    predicted = optimizer.predict(X_test, sensitive_features=X_test[:, 0], random_state=0)
    return {"seconds": min(times), "predicted": predicted}


def five_folds(folder: Path, boosted: bool) -> dict:
    """Each model gets the coding that suits it, prepared outside the time."""
    from fairlearn import metrics
    from fairlearn.postprocessing import ThresholdOptimizer
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    table = pd.read_csv(folder / "adult.csv")
    y, sex = table.pop("y").to_numpy(), table["sex"].to_numpy(str)
    numeric = table.select_dtypes("number").columns
    if boosted:
        X = table.astype(dict.fromkeys(table.columns.drop(numeric), "category"))
    else:
        indicators = pd.get_dummies(table.drop(columns=[*numeric, "sex"]))
        X = np.column_stack([scale(table[numeric]), indicators])
    predicted, seconds = np.empty_like(y), 0.0
    for test in (np.arange(len(y)) % 5 == number for number in range(5)):
        if boosted:
            trees = HistGradientBoostingClassifier(random_state=0)
            model = ThresholdOptimizer(estimator=trees, predict_method="predict_proba")
        else:
            model = ExponentiatedGradient(LogisticRegression(max_iter=1000), DemographicParity())
        start = time.process_time()
        model.fit(X[~test], y[~test], sensitive_features=sex[~test])
        seconds += time.process_time() - start
        groups = {"sensitive_features": sex[test]} if boosted else {}
        predicted[test] = model.predict(X[test], random_state=0, **groups)

    measured = {"y_true": y, "y_pred": predicted, "sensitive_features": table[["sex", "race"]]}
    names = "selection_rate", "true_positive_rate", "false_positive_rate"
    rates = metrics.MetricFrame(
        metrics={name: getattr(metrics, name) for name in names}, **measured
    )
    odds = metrics.equalized_odds_difference(**measured)
    return {"seconds": seconds, "predicted": predicted, "rates": rates.by_group, "odds": odds}


WORK = {
    "aif360": aif360,
    "fairlearn": fairlearn,
    "boosted_thresholds": partial(five_folds, boosted=True),
    "exponentiated_gradient": partial(five_folds, boosted=False),
}

if __name__ == "__main__":
    work, folder = sys.argv[1], Path(sys.argv[2])
    np.savez(folder / f"{work}.npz", **WORK[work](folder))
