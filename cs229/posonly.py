"""Problem 2: learn the true class t from labels y that cover only some positives.

p(y = 1 | t = 1, x) = alpha,   p(y = 1 | t = 0, x) = 0
p(t = 1 | x)        = h(x) / alpha,   where h(x) = p(y = 1 | x)
alpha               = the mean of h(x) over the validation rows with y = 1

The naive model h is a LogisticRegression that is fitted to y.
"""

import numpy as np

from cs229.logreg import LogisticRegression
from cs229.safeguards.errors import FitError


def estimate_alpha(
    naive_model: LogisticRegression, x: np.ndarray, y: np.ndarray
) -> float:
    """Return the mean of h(x) over the labelled positives."""
    alpha = float(naive_model.predict(x[y == 1]).mean())
    if alpha == 0:
        raise FitError("alpha is 0: every labelled positive has probability 0")
    return alpha


def adjust_probabilities(h: np.ndarray, alpha: float) -> np.ndarray:
    """Return p(t = 1 | x) = h / alpha, capped at 1."""
    return np.minimum(h, alpha) / alpha


def adjust_boundary(theta: np.ndarray, alpha: float) -> np.ndarray:
    """Shift the naive model's boundary to where h / alpha = 1/2.

    That is the line theta . x = log(alpha / (2 - alpha)).
    """
    return np.append(theta[0] - np.log(alpha / (2 - alpha)), theta[1:])


if __name__ == "__main__":
    from cs229.cli.posonly import main

    main()
