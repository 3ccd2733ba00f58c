"""Convert logits to probabilities.

Two labels need only one column of weights, that of the second label. The first label's
logit is then 0. In the shapes below, `columns` is 1 for two labels, and else `labels`.
"""

import numpy as np


def expand_binary_logits(logits: np.ndarray) -> np.ndarray:
    """Convert (n, columns) to (n, labels):  [[2]]  ->  [[0, 2]]."""
    if logits.shape[1] == 1:
        return np.hstack([np.zeros_like(logits), logits])
    return logits


def collapse_binary_logits(logits: np.ndarray) -> np.ndarray:
    """Convert (n, labels) to (n, columns):  [[1, 3]]  ->  [[2]]."""
    return np.diff(logits) if logits.shape[-1] == 2 else logits


def compute_log_softmax(logits: np.ndarray) -> np.ndarray:
    """Normalize each row:  [[0, log 3]]  ->  [[log 0.25, log 0.75]]."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def compute_probabilities(logits: np.ndarray) -> np.ndarray:
    """Return the softmax of each row, or the sigmoid if there is one column."""
    if logits.shape[1] == 1:
        return 0.5 + 0.5 * np.tanh(logits / 2)  # in this form it cannot overflow
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)
