"""Find the columns of the previous review in a table, and parse them."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from polarity_io.cells import match_labels, parse_number
from sentiment.data.labels import LabelledDataset
from sentiment.model.audit_checks import PreviousColumns

REVIEW_COLUMNS = ["predicted", "probability", "doubt", "audit"]
REVIEW_ONLY_COLUMN = re.compile(r"(?:doubt|audit)(_[1-9][0-9]{0,8})?")
AUDIT_NUMBER = re.compile(
    r"(0|[1-9]\d{0,2}(?:[.,'\s]\d{3}){1,2}|[1-9]\d{0,8})([.,]0*)?"
)
THREE_DECIMALS = re.compile(r"[.,]\d{3}")
MIN_DISTINCT_FRACTION = 0.9  # of the audit numbers; the user may have copied a few rows


class PreviousReview(NamedTuple):
    suffix: str  # of its column names: "", "_2", ...
    cells: dict[str, Sequence[str]]  # by name in REVIEW_COLUMNS, unless it was deleted


def find_previous_review(dataset: LabelledDataset) -> PreviousReview | None:
    """Return the columns that the latest review added, if any.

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
        # Either pair suffices, if numbers were reformatted or a label was renamed.
        has_numbers = "audit" in valid_names and any(cells["audit"])
        is_auditable = has_numbers and bool(valid_names & {"predicted", "doubt"})
        if is_auditable or valid_names == cells.keys():
            return PreviousReview(suffix, cells)
    return None


def is_review_column(name: str, cells: Sequence[str], dataset: LabelledDataset) -> bool:
    """Return whether a review could have written these cells in the column `name`."""
    values = list(filter(str.strip, cells))
    if name == "predicted":
        return compute_known_fraction(values, dataset) > 0.5
    if name == "audit":
        numbers = [x for x in map(parse_audit_number, values) if x != 0]
        is_distinct = len(set(numbers)) >= MIN_DISTINCT_FRACTION * len(numbers)
        return is_distinct and None not in numbers and len(values) < len(cells)
    probabilities = list(map(parse_number, set(values)))
    # A spreadsheet drops trailing zeros, but not from every value.
    return any(map(THREE_DECIMALS.search, values)) and all(
        x is not None and 0 <= x <= 1 and x == round(x, 4) for x in probabilities
    )


def compute_known_fraction(
    predictions: Sequence[str], dataset: LabelledDataset
) -> float:
    """Return the fraction of non-blank predictions that are labels of the table."""
    cells = list(filter(str.strip, predictions))  # a row added later has none
    labels = {*dataset.labels, *dataset.excluded_labels.values()}
    matches = match_labels(set(cells), labels)
    known_count = sum(cell in matches for cell in cells)
    return known_count / max(len(cells), 1)


def parse_audit_number(cell: str) -> int | None:
    """Return the integer in a cell such as '1234', '1,234' or '1234.0'."""
    match = AUDIT_NUMBER.fullmatch(cell.strip())
    return int(re.sub(r"\D", "", match[1])) if match else None


def parse_probability(cell: str) -> float:
    """Return the number in a cell such as '0.97', '0,97' or '97%', or else NaN."""
    number = parse_number(cell.replace("%", ""))
    if number is None:
        return np.nan
    return float(number) / 100 if "%" in cell else float(number)


def is_audit_lost(previous: PreviousReview | None, dataset: LabelledDataset) -> bool:
    """Return whether a review numbered the table, but its columns no longer serve."""
    if previous:
        return "audit" not in previous.cells
    return {"audit", "doubt"} <= set(dataset.source.table.names)


def parse_previous_review(
    previous: PreviousReview | None, label_names: list[str]
) -> PreviousColumns | None:
    """Return the values of the columns, or None if there is no audit column.

    A prediction that is a variant of one of `label_names` gets that spelling.
    """
    if not previous or "audit" not in previous.cells:
        return None
    name_by_cell = match_labels(set(previous.cells.get("predicted", [])), label_names)

    def parse_column[Value](name: str, parse: Callable[[str], Value]) -> list[Value]:
        cells = previous.cells.get(name, [""] * len(previous.cells["audit"]))
        return list(map(cache(parse), cells))

    def parse_label(cell: str) -> str:
        return name_by_cell.get(cell, cell.strip())

    return PreviousColumns(
        predicted=np.array(parse_column("predicted", parse_label), object),
        probability=np.array(parse_column("probability", parse_probability)),
        doubt=np.array(parse_column("doubt", parse_probability)),
        audit=np.array(parse_column("audit", parse_audit_number), float),
    )
