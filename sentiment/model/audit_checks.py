"""Detect the edits since the previous review that would make an audit false.

`row_labels` has each row's label name, or "" if it has none.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

MAX_RENAMED_FRACTION = 0.02  # of the predictions; above it, the accuracy is withheld
# The fraction of a renamed label's rows that may still have it, by oversight.
MAX_RETAINED_FRACTION = 0.5
MAX_RETAINED_FRACTION_WITHOUT_DOUBT = 0.2  # lower, since wrong predictions count too
MIN_RELABELLED_COUNT = 3
# Labels were copied if the probabilities imply at least this many errors,
MIN_EXPECTED_ERRORS = 20
MIN_ERROR_RATIO = 0.2  # and under this fraction of those errors occur.
MIN_CALIBRATED_RATIO = 0.5  # of the actual to the implied errors in the earlier labels


class PreviousColumns(NamedTuple):
    """What the previous review wrote for each row. An unknown number is NaN."""

    predicted: np.ndarray  # label names, as objects; "" if there is none
    probability: np.ndarray
    doubt: np.ndarray
    audit: np.ndarray


def find_renamed_labels(previous: PreviousColumns, row_labels: np.ndarray) -> list[str]:
    """Return the predicted labels that the user has since renamed or merged.

    No row has such a label now, or only a few of the rows that had it. A labelled row
    had its predicted label if its doubt was below 0.5, and is assumed to if unknown.
    """
    predicted = previous.predicted
    had_prediction = np.isnan(previous.audit) & ~(previous.doubt >= 0.5)
    had_prediction &= row_labels != ""  # clearing a label does not rename it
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
    is_scored = (row_labels != "") & (previous.predicted != "")
    rows = np.flatnonzero(is_scored & ~np.isnan(previous.probability))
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


def detect_copied_labels(
    previous: PreviousColumns, row_labels: np.ndarray, text_hashes: np.ndarray
) -> tuple[int, int] | None:
    """Return the result of count_errors() if the errors are too few, or else None."""
    expected_count, actual_count = count_errors(previous, row_labels, text_hashes)
    has_few_errors = actual_count < MIN_ERROR_RATIO * expected_count
    if expected_count >= MIN_EXPECTED_ERRORS and has_few_errors:
        return round(expected_count), actual_count
    return None
