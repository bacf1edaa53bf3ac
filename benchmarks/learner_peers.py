"""Time one peer's fit, in that peer's environment: `learner_peers.py PEER FOLDER`."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def aif360(data) -> tuple[float, np.ndarray]:
    from aif360.algorithms.inprocessing import PrejudiceRemover
    from aif360.datasets import BinaryLabelDataset

    def dataset(X: np.ndarray, y: np.ndarray) -> BinaryLabelDataset:
        frame = pd.DataFrame(X).rename(columns=str).assign(y=y)
        return BinaryLabelDataset(df=frame, label_names=["y"], protected_attribute_names=["0"])

    train, remover = dataset(data["X"], data["y"]), PrejudiceRemover(eta=15)
    start = time.perf_counter()
    remover.fit(train)
    seconds = time.perf_counter() - start
    return seconds, remover.predict(dataset(data["X_test"], data["y_test"])).labels.ravel()


def fairlearn(data) -> tuple[float, np.ndarray]:
    from fairlearn.postprocessing import ThresholdOptimizer
    from sklearn.linear_model import LogisticRegression

    X, y, X_test = data["X"], data["y"], data["X_test"]
    optimizer = ThresholdOptimizer(estimator=LogisticRegression(max_iter=1000))
    times = []
    for _ in range(5):
        start = time.perf_counter()
        optimizer.fit(X, y, sensitive_features=X[:, 0])
        times.append(time.perf_counter() - start)
    return min(times), optimizer.predict(X_test, sensitive_features=X_test[:, 0], random_state=0)


if __name__ == "__main__":
    peer, folder = sys.argv[1], Path(sys.argv[2])
    seconds, predicted = {"aif360": aif360, "fairlearn": fairlearn}[peer](
        np.load(folder / "adult.npz")
    )
    np.savez(folder / f"{peer}.npz", seconds=seconds, predicted=predicted)
