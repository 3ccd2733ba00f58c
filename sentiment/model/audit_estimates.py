"""Estimate the label shares and the accuracy from a random sample of labelled rows.

Any start of a random order is a simple random sample, however its rows came to be
labelled. A row that the user skipped may have any label, so it counts against each
lower bound and for each upper bound.
"""

from typing import NamedTuple

import numpy as np

from sentiment.model.intervals import Z_95, estimate_proportion
from sentiment.model.validation import NO_LABEL

MIN_SAMPLE_SIZE = 30
MIN_LABELLED_FRACTION = 0.6  # of the rows in the shares' sample
LATE_LABEL_SIGNIFICANCE = 0.01  # over all labels


class Estimate(NamedTuple):
    sample_size: int = 0  # labelled rows
    skipped_count: int = 0  # the other rows of the sample
    # The estimate, lower bound and upper bound, along the last axis.
    values: np.ndarray | None = None


def compute_widths(positions: np.ndarray) -> np.ndarray:
    """Return the widest bounds of a sample that ends at each labelled row.

    `positions` are those of the labelled rows, sorted and from 1. The width is infinite
    where under MIN_LABELLED_FRACTION of the sample is labelled.
    """
    labelled_fractions = np.arange(1, len(positions) + 1) / positions
    widths = 1 - labelled_fractions + Z_95 / np.sqrt(positions)
    return np.where(labelled_fractions >= MIN_LABELLED_FRACTION, widths, np.inf)


def find_accuracy_sample(positions: np.ndarray, last_position: int) -> int:
    """Return how many of the first audit numbers the user has worked through.

    `positions` are the labelled numbers, sorted. Rows are also labelled for other
    reasons, at the rate b of the second half of the numbers. The sample maximizes the
    sum of (labelled - t), with t = b + (1 - b) / 3, and is the longest on a tie.

    [1, 2, 5, 9] of 100 numbers  ->  5
    """
    half_count = last_position - last_position // 2
    background_count = np.sum(positions > last_position // 2)
    ends = np.append(0, positions)
    # Multiplied by 3 * half_count, so that ties are exact.
    sums = 3 * half_count * np.arange(len(ends))
    sums -= (half_count + 2 * background_count) * ends
    size = int(np.flatnonzero(sums == sums.max())[-1])
    # If the user has worked through most numbers, b is not a background rate.
    if len(positions) >= MIN_LABELLED_FRACTION * last_position > 0:
        widths = np.append(np.inf, compute_widths(positions))
        size = size if widths[size] < widths[-1] else -1
    return int(ends[size])


def find_late_labels(sample_labels: np.ndarray, label_count: int) -> dict[int, int]:
    """Return each label that starts too late for a random order, with its first index.

    The user has probably introduced such a label after labelling the earlier rows.
    """
    labels, first_indices, counts = np.unique(
        sample_labels, return_index=True, return_counts=True
    )
    p_values = (1 - first_indices / len(sample_labels)) ** counts
    is_late = p_values < LATE_LABEL_SIGNIFICANCE / label_count
    return dict(np.column_stack([labels, first_indices])[is_late].tolist())


def find_narrowest_sample(is_labelled: np.ndarray) -> int:
    """Return the length of the start of the audit order with the narrowest bounds.

    It has fewer than MIN_SAMPLE_SIZE labels only if no longer one has finite bounds.
    """
    positions = np.flatnonzero(is_labelled) + 1
    widths = compute_widths(positions)
    sizes = np.flatnonzero(np.isfinite(widths)) + 1
    if not len(sizes):
        return 0
    sizes = sizes[sizes >= min(MIN_SAMPLE_SIZE, int(sizes[-1]))]
    return int(positions[sizes - 1][np.argmin(widths[sizes - 1])])


def find_share_sample(
    y: np.ndarray, is_conflicting: np.ndarray, label_count: int, start: int = 0
) -> tuple[slice, list[int]]:
    """Return the shares' sample, and the late labels that restarted it.

    `y` has every row's label index, in audit order. The rows in `is_conflicting` do not
    show when a label started, since their labels are shuffled.
    """
    sample = slice(start, start + find_narrowest_sample(y[start:] != NO_LABEL))
    ordered_rows = start + np.flatnonzero(((y != NO_LABEL) & ~is_conflicting)[sample])
    first_index_by_label = find_late_labels(y[ordered_rows], label_count)
    if not first_index_by_label:
        return sample, []
    restart = int(ordered_rows[max(first_index_by_label.values())]) + 1
    sample, later_labels = find_share_sample(y, is_conflicting, label_count, restart)
    return sample, list(dict.fromkeys([*first_index_by_label, *later_labels]))


def estimate_with_skips(
    counts: np.ndarray, sample_size: int, skipped_count: int
) -> np.ndarray:
    """Return the proportion of `counts` and its bounds, along a last axis."""
    total = sample_size + skipped_count
    lower = estimate_proportion(counts, total)[..., 1]
    upper = estimate_proportion(counts + skipped_count, total)[..., 2]
    return np.stack([counts / sample_size, lower, upper], axis=-1)


def estimate_shares(y: np.ndarray, sample: slice, label_count: int) -> Estimate:
    """Estimate each label's share. `y` has every row's label index, in audit order."""
    sample_labels = y[sample][y[sample] != NO_LABEL]
    sample_size = len(sample_labels)
    skipped_count = len(y[sample]) - sample_size
    if sample_size < MIN_SAMPLE_SIZE:
        return Estimate(sample_size, skipped_count)
    sample_counts = np.bincount(sample_labels, minlength=label_count)
    estimates, lower, upper = estimate_with_skips(
        sample_counts, sample_size, skipped_count
    ).T

    # The table proves that a share is its labelled part plus some of the rest. The
    # labels before a restart may be out of date, and prove nothing.
    labels = y[sample.start :][y[sample.start :] != NO_LABEL]
    labelled_parts = np.bincount(labels, minlength=label_count) / len(y)
    unlabelled_fraction = 1 - len(labels) / len(y)
    lower, upper = np.clip(
        [lower, upper], labelled_parts, labelled_parts + unlabelled_fraction
    )
    # Rescaling the unlabelled parts keeps the sum at 1 when one of them is clipped.
    unlabelled_parts = np.maximum(estimates - labelled_parts, 0)
    unlabelled_parts *= unlabelled_fraction / (unlabelled_parts.sum() or 1)
    estimates = labelled_parts + unlabelled_parts
    values = np.column_stack([estimates, np.minimum(lower, estimates), upper])
    return Estimate(sample_size, skipped_count, values)


def estimate_audited_accuracy(
    audit_numbers: np.ndarray, is_correct: np.ndarray, sample_end: int
) -> Estimate:
    """Estimate the accuracy from the scored rows among the numbers 1 to `sample_end`.

    A number that is missing is a skipped row, and one that is repeated counts once.
    """
    numbers, first_indices = np.unique(audit_numbers, return_index=True)
    scores = is_correct[first_indices[(numbers > 0) & (numbers <= sample_end)]]
    counts = len(scores), sample_end - len(scores)
    if len(scores) < MIN_SAMPLE_SIZE:
        return Estimate(*counts)
    return Estimate(*counts, estimate_with_skips(scores.sum(), *counts))
