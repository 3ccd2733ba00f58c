"""Separation detection and line search for logistic regression's Newton steps."""

import numpy as np

from cs229.safeguards.arrays import compute_log_loss
from cs229.safeguards.errors import SeparationError

MAX_RARE_FRACTION = 0.25  # of the rows of a class


def is_separating(logits: np.ndarray, y: np.ndarray) -> bool:
    """Return whether some margin is positive, and none is negative beyond rounding."""
    margins = (2 * y - 1) * logits
    return bool(margins.min() > -1e-12 * margins.max())


def is_separating_feature(values: np.ndarray, y: np.ndarray) -> bool:
    """Return whether a threshold on `values` (n,) separates the classes.

    Rows of both classes may lie exactly on the threshold.
    """
    negatives = values[y == 0]
    positives = values[y == 1]
    is_separated = (
        negatives.max() <= positives.min() or positives.max() <= negatives.min()
    )
    return bool(is_separated and np.ptp(values) > 0)


def count_rare_rows(values: np.ndarray, y: np.ndarray) -> int:
    """Count the rows that differ from the median, if they are few and of one class.

    Otherwise return 0. Such a feature, like the one-hot column of a rare category, can
    separate the classes by chance; one that covers much of a class cannot.
    """
    labels = y[values != np.median(values)]
    is_one_class = len(np.unique(labels)) == 1
    if is_one_class and len(labels) <= MAX_RARE_FRACTION * np.sum(y == labels[0]):
        return len(labels)
    return 0


def backtrack_newton_step(
    step: np.ndarray,
    theta: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    penalty: np.ndarray,
) -> np.ndarray:
    """Halve the step until it does not increase the penalized loss, and return it.

    Raise SeparationError if there is no penalty and the step separates the classes.
    """
    logits = x @ theta
    logit_change = x @ step
    if not penalty.any() and (
        is_separating(logit_change, y) or is_separating(logits + logit_change, y)
    ):
        raise SeparationError(
            "the classes are separable (completely or with ties), "
            "so the likelihood has no maximum"
        )
    if np.abs(logit_change).max() < 1:  # the Hessian changes too little to overshoot
        return step

    def compute_loss(step_size: float) -> float:
        new_theta = theta + step_size * step
        log_loss = compute_log_loss(logits + step_size * logit_change, y)
        return log_loss + new_theta @ penalty @ new_theta / 2

    step_size = 1.0
    initial_loss = compute_loss(0)
    while compute_loss(step_size) > initial_loss + 1e-12:
        step_size /= 2
    return step_size * step
