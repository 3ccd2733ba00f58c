"""Compute the metrics that the reports and the plot show."""

import numpy as np

from sentiment.model.classifier import Outcomes
from sentiment.model.intervals import compute_effective_sample_size, estimate_proportion
from sentiment.model.near_duplicates import count_groups

CONFIDENCE_THRESHOLDS = (0.7, 0.8, 0.9, 0.95)


def build_outcomes(
    targets: np.ndarray,
    probabilities: np.ndarray,
    group_ids: np.ndarray,
    has_fixed_groups: bool = False,
) -> Outcomes:
    """Both matrices have shape (rows, labels). Near-duplicate rows share a group id.

    The sample size is at most the number of groups, unless `has_fixed_groups` says that
    the accuracy describes only further rows of the same groups.
    """
    outcomes = Outcomes(targets, probabilities, len(targets), count_groups(group_ids))
    correctness = compute_correctness(outcomes)
    if has_fixed_groups and correctness.min() == 1:
        return outcomes._replace(group_count=len(targets))  # each row is evidence
    sample_size = compute_effective_sample_size(correctness, group_ids)
    max_sample_size = len(targets) if has_fixed_groups else outcomes.group_count
    return outcomes._replace(sample_size=min(sample_size, max_sample_size))


def compute_confusion_matrix(outcomes: Outcomes) -> np.ndarray:
    """Return counts in which [i, j] has the label i and the prediction j."""
    predictions = outcomes.probabilities.argmax(axis=1)
    columns = [
        outcomes.targets[predictions == j].sum(axis=0, dtype=float)
        for j in range(outcomes.targets.shape[1])
    ]
    return np.column_stack(columns)


def compute_correctness(outcomes: Outcomes) -> np.ndarray:
    """Return 1 for each correct row, 0 for an error, or a soft target's fraction."""
    predictions = outcomes.probabilities.argmax(axis=1)
    return outcomes.targets[np.arange(len(predictions)), predictions].astype(float)


def compute_confidence(outcomes: Outcomes) -> np.ndarray:
    """Return each prediction's probability, rounded as in an output table."""
    return outcomes.probabilities.max(axis=1).round(4)


def estimate_accuracy(outcomes: Outcomes) -> np.ndarray:
    """Return the accuracy, and its lower and upper 95% bounds."""
    correct_count = compute_correctness(outcomes).mean() * outcomes.sample_size
    return estimate_proportion(correct_count, outcomes.sample_size)


def compute_macro_f1(confusion: np.ndarray) -> float:
    """Return the mean F1 of the labels that occur or are predicted."""
    totals = confusion.sum(axis=0) + confusion.sum(axis=1)
    is_present = totals > 0
    return float(np.mean(2 * confusion.diagonal()[is_present] / totals[is_present]))
