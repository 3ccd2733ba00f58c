"""Linear logits, and functions of them that are safe from overflow and cancellation."""

import numpy as np


def compute_logits(theta: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return theta_0 + theta . x for each row. In Poisson regression, the log-rate."""
    feature_count = len(theta) - 1
    if x.shape[1] != feature_count:
        raise ValueError(
            f"x has shape {x.shape}; expected (n, {feature_count}), as in fit()"
        )
    return theta[0] + x @ theta[1:]


@np.errstate(over="ignore")  # below -709, exp overflows and the result is correctly 0
def compute_sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


def compute_residuals(logits: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return y - h for labels 0 and 1, where h is the sigmoid of the logit.

    Above a logit of 37, h rounds to 1, so 1 - h is computed as sigmoid(-logit).
    """
    sign = 2 * y - 1
    return sign * compute_sigmoid(-sign * logits)


def compute_sigmoid_derivative(logits: np.ndarray) -> np.ndarray:
    """Return h (1 - h), without cancellation in 1 - h."""
    smaller_factor = compute_sigmoid(-np.abs(logits))
    return smaller_factor * (1 - smaller_factor)


def compute_log_loss(logits: np.ndarray, y: np.ndarray) -> float:
    """Return the mean negative log-likelihood of labels 0 and 1."""
    negative_margins = (1 - 2 * y) * logits
    # This is np.logaddexp(0, negative_margins), in operations that numpy vectorizes.
    corrections = np.log1p(np.exp(-np.abs(negative_margins)))
    return float(np.mean(np.maximum(negative_margins, 0) + corrections))
