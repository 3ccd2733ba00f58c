"""Linear scores, and functions of them that are safe from overflow and cancellation."""

import numpy as np


def compute_scores(theta: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return theta_0 + theta . x for each row of `x` (n, d). `theta` is (d + 1,)."""
    feature_count = len(theta) - 1
    if x.shape[1] != feature_count:
        raise ValueError(
            f"x has shape {x.shape}; expected (n, {feature_count}), as in fit()"
        )
    return theta[0] + x @ theta[1:]


@np.errstate(over="ignore")  # below -709, exp overflows and the result is correctly 0
def sigmoid(scores: np.ndarray) -> np.ndarray:
    """Return 1 / (1 + exp(-scores)), elementwise."""
    return 1 / (1 + np.exp(-scores))


def compute_residuals(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return h - y, where h = sigmoid(`scores`) and `y` (n,) is 0 or 1.

    Above a score of 37, h rounds to 1, so h - 1 is computed as -sigmoid(-score).
    """
    sign = 1 - 2 * y
    return sign * sigmoid(sign * scores)


def compute_sigmoid_derivative(scores: np.ndarray) -> np.ndarray:
    """Return h (1 - h), where h = sigmoid(`scores`), without cancellation in 1 - h."""
    smaller_factor = sigmoid(-np.abs(scores))
    return smaller_factor * (1 - smaller_factor)


def compute_log_loss(scores: np.ndarray, y: np.ndarray) -> float:
    """Return the mean negative log-likelihood of 0/1 labels `y` (n,) given `scores`."""
    negative_margins = (1 - 2 * y) * scores
    # This is np.logaddexp(0, negative_margins), in operations that numpy vectorizes.
    corrections = np.log1p(np.exp(-np.abs(negative_margins)))
    return float(np.mean(np.maximum(negative_margins, 0) + corrections))
