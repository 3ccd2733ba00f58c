"""Estimate the label shares and the accuracy from a random sample of labelled rows.

Any start of the audit order is a simple random sample, however its rows came to be
labelled. A row that the user skipped may have any label, so it counts against each
lower bound and for each upper bound.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from polarity_io.names import format_name_list
from sentiment.model.audit_order import compute_audit_order, list_unlabelled_rows
from sentiment.model.intervals import estimate_proportion
from sentiment.model.validation import NO_LABEL, EncodedLabels

MIN_SAMPLE_SIZE = 30
END_RUN_LENGTH = 3  # consecutive unlabelled rows that end a sample
MAX_RENAMED_FRACTION = 0.02  # of the predictions; above it, the accuracy is withheld
# The fraction of a renamed label's rows that may still have it, by oversight.
MAX_RETAINED_FRACTION = 0.5
MAX_RETAINED_FRACTION_WITHOUT_DOUBT = 0.2  # lower, since wrong predictions count too
MIN_RELABELLED_COUNT = 3
# Predictions were copied if their probabilities imply at least this many errors,
MIN_EXPECTED_ERRORS = 20
MIN_ERROR_RATIO = 0.2  # and under this fraction of those errors occur.
MIN_CALIBRATED_RATIO = 0.5  # of the actual to the implied errors in the earlier labels


class PreviousColumns(NamedTuple):
    """What the previous review wrote for each row. An unknown number is NaN."""

    predicted: np.ndarray  # label names, as objects; "" if there is none
    probability: np.ndarray
    doubt: np.ndarray
    audit: np.ndarray


class Estimate(NamedTuple):
    sample_size: int = 0  # labelled rows
    skipped_count: int = 0  # unlabelled rows between them
    # The estimate, lower bound and upper bound, along the last axis.
    values: np.ndarray | None = None


class Audit(NamedTuple):
    numbers: np.ndarray  # (rows,): from 1 for the unlabelled rows, and otherwise NaN
    shares: Estimate
    accuracy: Estimate = Estimate()
    unnumbered_count: int = 0  # unlabelled rows that the previous review did not number
    withheld_reason: str | None = None
    copied_error_counts: tuple[int, int] | None = None  # expected and actual


def find_sample(positions: np.ndarray) -> tuple[int, int]:
    """Return the counts of labelled and skipped rows in the sample.

    `positions` are those of the labelled rows, sorted and from 1.

    [1, 2, 5, 9]  ->  3 and 2, since the unlabelled rows 6 to 8 end the sample.
    """
    run_lengths = np.diff(positions, prepend=0) - 1  # unlabelled rows before each
    size = int(np.argmax(np.append(run_lengths >= END_RUN_LENGTH, True)))
    return size, int(run_lengths[:size].sum())


def estimate_with_skips(
    counts: np.ndarray, sample_size: int, skipped_count: int
) -> np.ndarray:
    """Return the proportion of `counts` and its bounds, along a last axis."""
    total = sample_size + skipped_count
    lower = estimate_proportion(counts, total)[..., 1]
    upper = estimate_proportion(counts + skipped_count, total)[..., 2]
    return np.stack([counts / sample_size, lower, upper], axis=-1)


def estimate_shares(y: np.ndarray, label_count: int) -> Estimate:
    """Estimate each label's share. `y` has every row's label index, in audit order."""
    is_labelled = y != NO_LABEL
    sample_size, skipped_count = find_sample(np.flatnonzero(is_labelled) + 1)
    if sample_size < MIN_SAMPLE_SIZE:
        return Estimate(sample_size, skipped_count)
    labels = y[is_labelled]
    sample_counts = np.bincount(labels[:sample_size], minlength=label_count)
    estimates, lower, upper = estimate_with_skips(
        sample_counts, sample_size, skipped_count
    ).T

    # The table proves that a share is its labelled part plus some of the rest.
    labelled_parts = np.bincount(labels, minlength=label_count) / len(y)
    unlabelled_fraction = np.mean(~is_labelled)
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
    audit_numbers: np.ndarray, is_correct: np.ndarray
) -> Estimate:
    """Estimate the accuracy from the labelled rows that have `audit_numbers`.

    A number that is missing is a skipped row, and one that is repeated counts once.
    """
    numbers, first_indices = np.unique(audit_numbers, return_index=True)
    # Rows that were skipped before have the first numbers, and are often skipped again,
    # so a run at the start does not end the sample.
    leading_count = int(numbers[0]) - 1 if len(numbers) else 0
    sample_size, skipped_count = find_sample(numbers - leading_count)
    if sample_size < MIN_SAMPLE_SIZE:
        return Estimate(*find_sample(numbers))
    skipped_count += leading_count
    correct_count = is_correct[first_indices[:sample_size]].sum()
    values = estimate_with_skips(correct_count, sample_size, skipped_count)
    return Estimate(sample_size, skipped_count, values)


def find_renamed_labels(previous: PreviousColumns, row_labels: np.ndarray) -> list[str]:
    """Return the predicted labels that the user has since renamed or merged.

    No row has such a label now, or only a few of the rows that had it. A labelled row
    had its predicted label if its doubt was below 0.5, and is assumed to if unknown.
    """
    predicted = previous.predicted
    had_prediction = np.isnan(previous.audit) & ~(previous.doubt >= 0.5)
    earlier_counts = Counter(predicted[had_prediction])
    retained_counts = Counter(predicted[had_prediction & (row_labels == predicted)])
    current_names = set(row_labels)
    has_doubt = not np.isnan(previous.doubt).all()
    max_fraction = (
        MAX_RETAINED_FRACTION if has_doubt else MAX_RETAINED_FRACTION_WITHOUT_DOUBT
    )

    def is_renamed(name: str) -> bool:
        return name not in current_names or (
            earlier_counts[name] >= MIN_RELABELLED_COUNT
            and retained_counts[name] < max_fraction * earlier_counts[name]
        )

    counts = Counter(filter(None, predicted))
    names = sorted(filter(is_renamed, counts))
    renamed_count = sum(counts[name] for name in names)
    return names if renamed_count > MAX_RENAMED_FRACTION * counts.total() else []


def count_errors(
    previous: PreviousColumns, row_labels: np.ndarray, text_hashes: np.ndarray
) -> tuple[float, int]:
    """Return the expected and the actual number of errors among the new labels.

    Probabilities overstate the errors in two cases, and honest labels would then look
    copied. One is a duplicate of a labelled text, so each text counts only in the round
    that first labelled it. The other, as with --balance, shows on the earlier labels.
    """
    is_error = row_labels != previous.predicted
    rows = np.flatnonzero((row_labels != "") & ~np.isnan(previous.probability))
    rows = rows[np.argsort(~np.isnan(previous.audit[rows]), stable=True)]
    rows = rows[np.unique(text_hashes[rows], return_index=True)[1]]
    is_earlier = np.isnan(previous.audit[rows])
    earlier_rows, new_rows = rows[is_earlier], rows[~is_earlier]

    implied_errors = 1 - previous.probability
    error_ratio = (is_error[earlier_rows].sum() + 1) / (
        implied_errors[earlier_rows].sum() + 1
    )
    scale = error_ratio if error_ratio < MIN_CALIBRATED_RATIO else 1
    return scale * implied_errors[new_rows].sum(), int(is_error[new_rows].sum())


def audit_predictions(
    audit: Audit,
    previous: PreviousColumns,
    row_labels: np.ndarray,
    text_hashes: np.ndarray,
) -> Audit:
    """Compare the previous predictions with the labels added since.

    `row_labels` has each row's label name, or "". A false figure is withheld.
    """
    is_correct = row_labels == previous.predicted
    is_numbered = ~np.isnan(previous.audit)
    is_audited = is_numbered & (row_labels != "")
    accuracy = estimate_audited_accuracy(
        previous.audit[is_audited], is_correct[is_audited]
    )
    unnumbered_count = int(np.sum(~np.isnan(audit.numbers) & ~is_numbered))
    audit = audit._replace(accuracy=accuracy, unnumbered_count=unnumbered_count)

    expected_errors, error_count = count_errors(previous, row_labels, text_hashes)
    has_few_errors = error_count < MIN_ERROR_RATIO * expected_errors
    if expected_errors >= MIN_EXPECTED_ERRORS and has_few_errors:
        return audit._replace(
            shares=audit.shares._replace(values=None),
            accuracy=accuracy._replace(values=None),
            withheld_reason="The accuracy and the shares are withheld, because the new "
            "labels agree with the predictions far more often than their probabilities "
            "imply, as if they were copied.",
            copied_error_counts=(round(expected_errors), error_count),
        )
    renamed_labels = find_renamed_labels(previous, row_labels)
    if renamed_labels and accuracy.values is not None:
        return audit._replace(
            accuracy=accuracy._replace(values=None),
            withheld_reason="The accuracy is withheld, because the predictions have a "
            f"label that was renamed or merged: {format_name_list(renamed_labels)}.",
        )
    return audit


def list_share_labels(
    learnt_names: list[str], excluded_labels: Mapping[int, str]
) -> list[str]:
    """Return every label in the table, since one that is not learnt has a share too."""
    return learnt_names + list(filter(None, dict.fromkeys(excluded_labels.values())))


def audit_table(
    texts: list[str],
    labels: EncodedLabels,
    excluded_labels: Mapping[int, str],
    seed: int,
    previous: PreviousColumns | None,
) -> Audit:
    """Number the unlabelled rows, and estimate what the labelled rows allow.

    `excluded_labels` has, by row, a label that `labels` omits, or "" to ignore the row.
    """
    names = list_share_labels(labels.names, excluded_labels)
    index_by_name = {name: k for k, name in enumerate(names)}
    y = labels.y.copy()
    is_data = np.array([bool(text.strip()) for text in texts])
    for row, name in excluded_labels.items():
        y[row] = index_by_name.get(name, NO_LABEL)
        is_data[row] = bool(name)

    rows = np.flatnonzero(is_data)
    order = compute_audit_order([texts[i] for i in rows.tolist()], y[rows], seed)
    shares = estimate_shares(y[rows[order.rows]], len(names))
    sample_end = shares.sample_size + shares.skipped_count
    unlabelled_rows = rows[list_unlabelled_rows(order, y[rows], sample_end)]
    numbers = np.full(len(texts), np.nan)
    numbers[unlabelled_rows] = np.arange(len(unlabelled_rows)) + 1
    audit = Audit(numbers, shares)
    if not previous:
        return audit
    row_labels = np.array([*names, ""], object)[y]  # NO_LABEL is the last index
    text_hashes = np.zeros(len(texts), np.uint64)
    text_hashes[rows[order.rows]] = order.text_hashes
    return audit_predictions(audit, previous, row_labels, text_hashes)
