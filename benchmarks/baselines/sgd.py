"""Reimplement lr.py with scikit-learn."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import SGDClassifier


def read_features(path: str, vocabulary_size: int) -> tuple[Any, np.ndarray]:
    """Return the sparse x, whose last column is the intercept, and the labels y."""
    x, y = load_svmlight_file(path, n_features=vocabulary_size, zero_based=True)
    return sparse.hstack([x, np.ones((len(y), 1))], format="csr"), y


def run_lr(*arguments: str) -> None:
    """Train by SGD and write labels and error rates; `arguments` are lr.py's."""
    vocabulary_size = Path(arguments[3]).read_bytes().count(b"\n")
    epoch_count = int(arguments[7])
    train, valid, test = (
        read_features(path, vocabulary_size) for path in arguments[:3]
    )
    model = SGDClassifier(
        "log_loss",
        max_iter=epoch_count,
        learning_rate="constant",
        eta0=0.1 / len(train[1]),
        penalty=None,
        shuffle=False,
        fit_intercept=False,
        tol=None,
    )

    def compute_loss(x: Any, y: np.ndarray) -> float:
        """Return the mean negative log-likelihood."""
        return np.logaddexp(0, (1 - 2 * y) * model.decision_function(x)).mean()

    if "--history" in arguments:
        history = []
        for epoch in range(1, epoch_count + 1):
            model.partial_fit(*train, classes=[0, 1])
            history.append([epoch, compute_loss(*train), compute_loss(*valid)])
        np.savetxt(arguments[-1], history, "%.6f")
    else:
        model.fit(*train)
    error_rates = []
    for (x, y), output_path in zip((train, test), arguments[4:6], strict=True):
        labels = model.predict(x).astype(int)
        Path(output_path).write_text("".join(f"{label}\n" for label in labels.tolist()))
        error_rates.append(np.mean(labels != y))
    np.savetxt(arguments[6], error_rates, "%.6f")
