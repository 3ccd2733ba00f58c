"""Weights from counts alone: naive Bayes, and each term's log-count ratio.

`counts` has shape (terms, labels): the number of texts of each label with each term.
"""

import numpy as np

MIN_CLASS_RATIO = 0.05  # a label's total below this fraction of the largest is smoothed


def smooth_rare_class_counts(counts: np.ndarray) -> np.ndarray:
    """Add pseudo-counts to rare labels, at the overall term frequencies.

    The label totals 1,000 and 4  ->  1,000 and 50.
    """
    totals = counts.sum(axis=0)
    pseudo_totals = np.maximum(MIN_CLASS_RATIO * totals.max() - totals, 0)
    if not pseudo_totals.any():
        return counts
    term_totals = counts.sum(axis=1, keepdims=True)
    return counts + term_totals * (pseudo_totals / max(totals.sum(), 1))


def compute_log_count_ratios(counts: np.ndarray) -> np.ndarray:
    """Return each term's mean absolute one-vs-rest log-count ratio, shape (terms,).

    A term with 3% of one label's counts and 1% of the other's  ->  about log 3.
    """
    totals = counts.sum(axis=0)
    rest_counts = counts.sum(axis=1, keepdims=True) - counts
    smoothing = 2 / max(totals.sum(), 1)  # one count each, for two balanced labels
    label_frequencies = counts / np.maximum(totals, 1) + smoothing
    rest_frequencies = rest_counts / np.maximum(totals.sum() - totals, 1) + smoothing
    return np.abs(np.log(label_frequencies / rest_frequencies)).mean(axis=1)


def fit_naive_bayes(counts: np.ndarray) -> np.ndarray:
    """Return log p(term | label), shifted so that a count of 0 has the weight 0."""
    totals = np.maximum(counts.sum(axis=0), 1)
    smoothing = 0.5 / totals.mean()  # half a count
    return np.log(counts / (totals * smoothing) + 1)
