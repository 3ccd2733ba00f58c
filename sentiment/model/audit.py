"""Measure earlier predictions on a random sample that the user has labelled since.

A review numbers its unlabelled rows, the audit population, in random order. The rows 1
to k are a simple random sample of it for any k, however the other labels were chosen.
"""

from typing import NamedTuple

import numpy as np

from sentiment.model.intervals import estimate_proportion
from sentiment.model.validation import NO_LABEL

MIN_SAMPLE_SIZE = 30


class Audit(NamedTuple):
    sample_size: int
    has_skipped_row: bool  # whether the labels continue after the sample's end
    unnumbered_count: int  # unlabelled texts outside the population
    # The estimate, lower bound and upper bound; None below MIN_SAMPLE_SIZE.
    accuracy: np.ndarray | None = None  # (3,)
    shares: np.ndarray | None = None  # (labels, 3)


def draw_audit_numbers(is_in_population: np.ndarray, seed: int) -> np.ndarray:
    """Number the rows where `is_in_population` from 1, in the random order of `seed`.

    The other rows are NaN, which sorts last.
    """
    numbers = np.full(len(is_in_population), np.nan)
    permutation = np.random.RandomState(seed).permutation(is_in_population.sum())
    numbers[is_in_population] = permutation + 1
    return numbers


def measure_audit(
    audit_numbers: np.ndarray, is_correct: np.ndarray, y: np.ndarray, label_count: int
) -> Audit:
    """Estimate the accuracy of the earlier predictions, and each label's share.

    The arrays have one element for each row with a text. `audit_numbers` is NaN outside
    the population. `is_correct` says whether the earlier prediction is the row's label
    now. `y` is that label's index, NO_LABEL, or `label_count` for an excluded label.
    """
    is_in_population = ~np.isnan(audit_numbers)
    is_labelled = y != NO_LABEL
    candidates = np.flatnonzero(is_in_population & is_labelled)
    numbers, first_indices = np.unique(audit_numbers[candidates], return_index=True)
    # A number that is missing, by a skipped or a deleted row, ends the sample.
    sample = candidates[first_indices[numbers == np.arange(len(numbers)) + 1]]
    # A row was skipped if two of the three rows after it are labelled. Just one may
    # have been labelled for another reason.
    has_skipped_row = bool(np.sum(numbers <= len(sample) + 4) >= len(sample) + 2)
    unnumbered_count = int(np.sum(~is_in_population & ~is_labelled))
    if len(sample) < MIN_SAMPLE_SIZE:
        return Audit(len(sample), has_skipped_row, unnumbered_count)

    def count_labels(rows: np.ndarray) -> np.ndarray:
        return np.bincount(y[rows], minlength=label_count)[:label_count]

    accuracy = estimate_proportion(is_correct[sample].sum(), len(sample))
    proportions = estimate_proportion(count_labels(sample), len(sample))
    counts = count_labels(~is_in_population & is_labelled)[:, None]
    counts = counts + is_in_population.sum() * proportions
    # Nothing is known of an unnumbered text, so the bounds allow it any label.
    counts[:, 0] += unnumbered_count * proportions[:, 0]
    counts[:, 2] += unnumbered_count
    shares = counts / len(y)
    return Audit(len(sample), has_skipped_row, unnumbered_count, accuracy, shares)
