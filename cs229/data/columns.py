"""Find columns by name, and select the default feature columns."""

import re
from collections.abc import Sequence

import numpy as np

from cs229.data.numbers import parse_cells
from polarity_io.errors import InputError
from polarity_io.names import format_name_list, normalize_name, quote_name
from polarity_io.tables.table import Table

ROW_NAME_HEADERS = ("", "rownames", "row.names")
# Matches index, id, patient_id and PatientID, but not lipid.
IDENTIFIER_PATTERN = re.compile(r"(?i:^index|(\b|_)id)$|(Id|[^A-Z]ID)$")
NUMBERED_FEATURE_PATTERN = re.compile(r"(?i)x_?\d+")  # such as x_1
MIN_ROW_COUNTER_LENGTH = 10


def find_column_index(table: Table, argument: str, hint: str = "") -> int:
    """Resolve a name or a 1-based position, which must match exactly one column.

    `hint` is appended to the error message if there is no such column.
    """
    matches = table.find_columns(argument)
    if not matches:
        raise table.build_error(table.describe_missing_column(argument) + hint)
    if len(matches) > 1:
        raise table.build_error(f"duplicate column name {quote_name(argument)}")
    return matches[0]


def is_identifier_name(name: str) -> bool:
    return IDENTIFIER_PATTERN.search(name) is not None


def is_ignored_by_default(name: str) -> bool:
    """Return whether the name suggests row identifiers, as R and pandas write."""
    normalized_name = normalize_name(name)
    return (
        normalized_name in ROW_NAME_HEADERS
        or normalized_name.startswith("unnamed:")
        or is_identifier_name(name)
    )


def select_default_features(table: Table, label_columns: Sequence[int]) -> list[int]:
    """Select every column except the labels and the row identifiers."""
    feature_columns = [
        column
        for column, name in enumerate(table.names)
        if column not in label_columns and not is_ignored_by_default(name)
    ]
    if not feature_columns:
        names = format_name_list(table.names)
        raise table.build_error(f"no feature column among {names}; give --features")
    seen_names = set()
    for column in feature_columns:
        name = normalize_name(table.names[column])
        if name in seen_names:
            raise table.build_error(f"duplicate column name {quote_name(name)}")
        seen_names.add(name)
        if name == "t":
            reason = "may be the true class or a feature"
            raise build_ambiguity_error(table, feature_columns, column, reason)
    return feature_columns


def check_row_number_column(
    table: Table, feature_columns: list[int], x: np.ndarray
) -> None:
    """Reject a feature that may only number the rows, unless it is the only one.

    R names its row numbers X, and keeps them when it filters.
    """
    if len(feature_columns) == 1:
        return
    for column, values in zip(feature_columns, x.T, strict=True):
        name = table.names[column]
        if name == "X":
            are_integers = (values == values.round()).all()
            is_row_number = are_integers and len(np.unique(values)) == len(values)
        else:
            is_row_number = is_row_counter(
                values
            ) and not NUMBERED_FEATURE_PATTERN.fullmatch(name)
        if is_row_number:
            reason = "may be row numbers or a feature"
            raise build_ambiguity_error(table, feature_columns, column, reason)


def is_row_counter(values: np.ndarray) -> bool:
    """Return whether `values` (n,) are 0..n-1 or 1..n, for enough rows to matter."""
    return (
        len(values) >= MIN_ROW_COUNTER_LENGTH
        and values[0] in (0, 1)
        and bool((np.diff(values) == 1).all())
    )


def check_identifier_column(
    table: Table,
    feature_columns: list[int],
    column: int,
    unique_cells: list[str],
    row_count: int,
) -> None:
    """Reject a column that is named like an id, but has the values of a feature."""
    if len(unique_cells) < row_count:
        reason = "has duplicate values, so it may be a feature"
        raise build_ambiguity_error(table, feature_columns, column, reason)
    with np.errstate(invalid="ignore"):
        if (parse_cells(unique_cells) % 1 > 0).any():
            reason = "has non-integer values, so it may be a feature"
            raise build_ambiguity_error(table, feature_columns, column, reason)


def build_ambiguity_error(
    table: Table, feature_columns: list[int], column: int, reason: str
) -> InputError:
    """Return an error that offers --features both with and without `column`."""
    all_columns = sorted({*feature_columns, column})
    hint = f"give --features {table.format_columns(all_columns)} to include it"
    if other_columns := [other for other in feature_columns if other != column]:
        hint += f", or --features {table.format_columns(other_columns)} to exclude it"
    return table.build_error(f"{quote_name(table.names[column])} {reason}; {hint}")


def get_display_names(table: Table, columns: Sequence[int]) -> list[str]:
    """Name the columns for the report, omitting one that a trailing delimiter adds."""
    return [
        table.names[column] or f"column {column + 1} (unnamed)"
        for column in columns
        if table.names[column] or any(map(str.strip, table.sample.columns[column]))
    ]
