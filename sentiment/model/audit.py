"""Audit a table: number its unlabelled rows, and estimate what its labels allow.

The first audit numbers must be a random sample of the numbered rows. A row that the
user skipped is probably hard, and one that was added may be on another subject, yet the
audit order would put both first. They are carried over with the number 0 instead.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sentiment.model.audit_checks import (
    PreviousColumns,
    detect_copied_labels,
    find_renamed_labels,
)
from sentiment.model.audit_estimates import (
    MIN_SAMPLE_SIZE,
    Estimate,
    estimate_audited_accuracy,
    estimate_shares,
    find_accuracy_sample,
    find_narrowest_sample,
    find_share_sample,
)
from sentiment.model.audit_order import compute_audit_order, list_unlabelled_rows
from sentiment.model.validation import NO_LABEL, EncodedLabels


class Audit(NamedTuple):
    numbers: np.ndarray  # (rows,): NaN if labelled, 0 if carried over, or from 1
    shares: Estimate
    late_labels: tuple[str, ...] = ()  # that restarted the shares' sample
    accuracy: Estimate = Estimate()
    unnumbered_count: int = 0  # unlabelled rows that the previous review did not number
    unscored_count: int = 0  # labelled rows of the accuracy's sample with no prediction
    renamed_labels: tuple[str, ...] = ()
    copied_error_counts: tuple[int, int] | None = None  # expected and actual


def find_sample_end(previous_numbers: np.ndarray, y: np.ndarray) -> int:
    """Return the last of the `previous_numbers` that is in the accuracy's sample."""
    is_numbered = previous_numbers > 0
    positions = np.unique(previous_numbers[is_numbered & (y != NO_LABEL)]).astype(int)
    last_position = int(previous_numbers.max(where=is_numbered, initial=0))
    return find_accuracy_sample(positions, last_position)


def find_carried_rows(
    previous_numbers: np.ndarray,
    sample_end: int,
    text_hashes: np.ndarray,
    y: np.ndarray,
) -> np.ndarray:
    """Return a mask of the unlabelled rows that get the audit number 0.

    They had 0, or were skipped, or were added at a position that the audit has passed.
    It has passed the labelled rows before the first text whose rows are all pending.
    """
    is_unlabelled = y == NO_LABEL
    is_carried = is_unlabelled & (previous_numbers <= sample_end)
    is_pending = is_unlabelled & (previous_numbers > sample_end)
    is_added = is_unlabelled & np.isnan(previous_numbers)
    # If too few rows are pending for an audit, the added rows start a new one.
    if is_added.any() and is_pending.sum() >= MIN_SAMPLE_SIZE:
        order = compute_audit_order(text_hashes, y, is_carried | is_added)
        is_pending_text = ~np.isin(order.text_hashes, text_hashes[~is_pending])
        earlier_rows = order.rows[: np.argmax(is_pending_text)]
        end = np.flatnonzero(~is_unlabelled[earlier_rows]).max(initial=0)
        is_carried[earlier_rows[:end]] |= is_added[earlier_rows[:end]]
    return is_carried


def find_conflicting_rows(text_hashes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a mask of the rows whose text has two labels or more."""
    hashes, labels = text_hashes[y != NO_LABEL], y[y != NO_LABEL]
    order = np.argsort(hashes)
    has_conflict = (np.diff(hashes[order]) == 0) & (np.diff(labels[order]) != 0)
    return np.isin(text_hashes, hashes[order][1:][has_conflict])


def audit_predictions(
    audit: Audit,
    previous: PreviousColumns,
    sample_end: int,
    row_labels: np.ndarray,
    text_hashes: np.ndarray,
) -> Audit:
    """Compare the previous predictions with the labels added since.

    Withhold the accuracy if a label was renamed, and the shares too if the labels look
    copied. `row_labels` has each row's label name, or "".
    """
    is_labelled = row_labels != ""
    is_scored = is_labelled & (previous.predicted != "")
    is_correct = row_labels == previous.predicted
    accuracy = estimate_audited_accuracy(
        previous.audit[is_scored], is_correct[is_scored], sample_end
    )
    is_in_sample = (previous.audit > 0) & (previous.audit <= sample_end)
    audit = audit._replace(
        accuracy=accuracy,
        unnumbered_count=int(np.sum((audit.numbers >= 0) & np.isnan(previous.audit))),
        unscored_count=int(np.sum(is_in_sample & is_labelled & ~is_scored)),
    )
    if error_counts := detect_copied_labels(previous, row_labels, text_hashes):
        return audit._replace(
            shares=audit.shares._replace(values=None),
            accuracy=accuracy._replace(values=None),
            copied_error_counts=error_counts,
        )
    renamed_labels = tuple(find_renamed_labels(previous, row_labels))
    if renamed_labels and accuracy.values is not None:
        accuracy = accuracy._replace(values=None)
        return audit._replace(accuracy=accuracy, renamed_labels=renamed_labels)
    return audit


def list_share_labels(
    learnt_names: list[str], excluded_labels: Mapping[int, str]
) -> list[str]:
    """Return every label in the table, since one that is not learnt has a share too."""
    return learnt_names + list(filter(None, dict.fromkeys(excluded_labels.values())))


def audit_table(
    texts: list[str],
    text_hashes: np.ndarray,
    labels: EncodedLabels,
    excluded_labels: Mapping[int, str],
    previous: PreviousColumns | None,
) -> Audit:
    """Audit the rows that have a text.

    `excluded_labels` has, by row, a label that `labels` omits, or "" to ignore the row.
    """
    names = list_share_labels(labels.names, excluded_labels)
    index_by_name = {name: k for k, name in enumerate(names)}
    y = labels.y.copy()
    is_data = np.array([bool(text.strip()) for text in texts])
    for row, name in excluded_labels.items():
        y[row] = index_by_name.get(name, NO_LABEL)
        is_data[row] = bool(name)
    y, text_hashes = y[is_data], text_hashes[is_data]

    is_carried = np.zeros(len(y), bool)
    if previous:
        previous = PreviousColumns(*(column[is_data] for column in previous))
        sample_end = find_sample_end(previous.audit, y)
        is_carried = find_carried_rows(previous.audit, sample_end, text_hashes, y)
    order = compute_audit_order(text_hashes, y, is_carried)
    ordered_y = y[order.rows]
    is_conflicting = find_conflicting_rows(order.text_hashes, ordered_y)
    sample, late_labels = find_share_sample(ordered_y, is_conflicting, len(names))
    if late_labels:  # some of the conflicting labels are then out of date
        ordered_y[is_conflicting] = NO_LABEL
    shares = estimate_shares(ordered_y, sample, len(names))
    passed_count = find_narrowest_sample(((y != NO_LABEL) | is_carried)[order.rows])
    numbered_rows = list_unlabelled_rows(order, y, is_carried, passed_count)
    numbers = np.where(is_carried, 0, np.nan)
    numbers[numbered_rows] = np.arange(len(numbered_rows)) + 1

    audit = Audit(numbers, shares, tuple(names[k] for k in late_labels))
    if previous:
        row_labels = np.array([*names, ""], object)[y]  # NO_LABEL is the last index
        audit = audit_predictions(audit, previous, sample_end, row_labels, text_hashes)
    all_numbers = np.full(len(texts), np.nan)
    all_numbers[is_data] = numbers
    return audit._replace(numbers=all_numbers)
