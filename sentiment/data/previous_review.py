"""Find the columns of the previous review in a table, and audit its predictions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from polarity_io.cells import normalize_label, parse_number
from sentiment.data.labels import LabelledDataset
from sentiment.model.audit import Audit, measure_audit
from sentiment.model.validation import NO_LABEL

REVIEW_COLUMNS = ["predicted", "probability", "doubt", "audit"]
REVIEW_ONLY_COLUMN = re.compile(r"(?:doubt|audit)(_[1-9][0-9]{0,8})?")
AUDIT_COLUMN = re.compile(r"audit(_[0-9]+)?")
AUDIT_INPUT_COLUMNS = {"predicted", "audit"}
AUDIT_NUMBER = re.compile(r"([1-9]\d{0,2}(?:[.,'\s]\d{3}){1,2}|[1-9]\d{0,8})([.,]0*)?")
THREE_DECIMALS = re.compile(r"[.,]\d{3}")
MIN_DISTINCT_FRACTION = 0.9  # of the audit numbers; the user may have copied a few rows
MIN_KNOWN_FRACTION = 0.98  # of the predictions; below it, a label has been renamed


class PreviousReview(NamedTuple):
    suffix: str  # of its column names: "", "_2", ...
    cells: dict[str, Sequence[str]]  # by name in REVIEW_COLUMNS, unless it was deleted


def find_previous_review(dataset: LabelledDataset) -> PreviousReview | None:
    """Return the columns that the latest review added to `dataset`, if any.

    Two of them must remain, one of them doubt or audit, and their content must be what
    a review writes. Otherwise they are treated as the user's own.
    """
    source = dataset.source
    index_by_name = {name: j for j, name in enumerate(source.table.names)}
    matches = filter(None, map(REVIEW_ONLY_COLUMN.fullmatch, index_by_name))
    suffixes = {match[1] or "" for match in matches}
    for suffix in sorted(suffixes, key=lambda text: (len(text), text), reverse=True):
        columns = {
            name: index_by_name[name + suffix]
            for name in REVIEW_COLUMNS
            if name + suffix in index_by_name
        }
        if len(columns) < 2 or set(columns.values()) & set(source.column_indices):
            continue
        cells = {name: dataset.get_column(j) for name, j in columns.items()}
        valid_names = {
            name for name in cells if is_review_column(name, cells[name], dataset)
        }
        # These two suffice, even if a spreadsheet has reformatted the other numbers.
        is_auditable = valid_names >= AUDIT_INPUT_COLUMNS and any(cells["audit"])
        if is_auditable or valid_names == cells.keys():
            return PreviousReview(suffix, cells)
    return None


def is_review_column(name: str, cells: Sequence[str], dataset: LabelledDataset) -> bool:
    """Return whether a review of `dataset` could have written `cells` as `name`."""
    values = list(filter(str.strip, cells))
    if name == "predicted":
        return compute_known_fraction(values, dataset) > 0.5
    if name == "audit":
        numbers = set(map(parse_audit_number, values))
        is_distinct = len(numbers) >= MIN_DISTINCT_FRACTION * len(values)
        return is_distinct and None not in numbers and len(values) < len(cells)
    probabilities = list(map(parse_number, set(values)))
    # A spreadsheet drops trailing zeros, but not from every value.
    return any(map(THREE_DECIMALS.search, values)) and all(
        x is not None and 0 <= x <= 1 and x == round(x, 4) for x in probabilities
    )


def compute_known_fraction(
    predictions: Sequence[str], dataset: LabelledDataset
) -> float:
    """Return the fraction of non-blank `predictions` that are labels in `dataset`."""
    cells = list(filter(str.strip, predictions))  # a row added later has none
    labels = {*dataset.labels, *dataset.excluded_labels.values()}
    keys = set(map(normalize_label, labels))
    known_count = sum(normalize_label(cell) in keys for cell in cells)
    return known_count / max(len(cells), 1)


def parse_audit_number(cell: str) -> int | None:
    """Return the positive integer in `cell`, such as '1234', '1,234' or '1234.0'."""
    match = AUDIT_NUMBER.fullmatch(cell.strip())
    return int(re.sub(r"\D", "", match[1])) if match else None


def has_audit_column(dataset: LabelledDataset) -> bool:
    """Return whether `dataset` has a column with the name of a review's audit."""
    return any(map(AUDIT_COLUMN.fullmatch, dataset.source.table.names))


def audit_previous_review(
    previous: PreviousReview | None, dataset: LabelledDataset, label_names: list[str]
) -> Audit | None:
    """Compare the labels of `dataset` with the predictions of `previous`.

    The shares follow `label_names`. The result is None if a needed column is absent, or
    if the predictions use other label names.
    """
    if not previous or not previous.cells.keys() >= AUDIT_INPUT_COLUMNS:
        return None
    rows = [row for row, text in enumerate(dataset.texts) if text.strip()]
    labels = [dataset.excluded_labels.get(row, dataset.labels[row]) for row in rows]
    predictions = [previous.cells["predicted"][row] for row in rows]
    if compute_known_fraction(predictions, dataset) < MIN_KNOWN_FRACTION:
        return None
    is_correct = [
        normalize_label(label) == normalize_label(prediction)
        for label, prediction in zip(labels, predictions, strict=True)
    ]
    numbers = [parse_audit_number(previous.cells["audit"][row]) for row in rows]
    index_by_label = {name: k for k, name in enumerate(label_names)} | {"": NO_LABEL}
    y = [index_by_label.get(label, len(label_names)) for label in labels]
    return measure_audit(
        np.array(numbers, float), np.array(is_correct), np.array(y), len(label_names)
    )
