"""Encode a column's two labels, which may be any text, as the classes 0 and 1."""

import math
from collections import Counter

import numpy as np

from cs229.data.dataset import BINARY_CLASS_NAMES
from cs229.data.tables import ParsedTable
from polarity_io.cells import (
    LabelKey,
    get_label_sort_key,
    is_missing,
    match_labels,
    normalize_label,
)
from polarity_io.names import format_name_list, quote_name, sanitize_name

UNKNOWN_CLASS = -1


def find_class_names(table: ParsedTable, symbol: str) -> tuple[str, ...]:
    """Return the two labels in sort order, each as it is first written.

    `symbol` selects the column, "y" or "t".
    """
    column = table.class_columns[symbol]
    column_name = table.label_name if symbol == "y" else symbol
    codes = column.get_codes()
    cell_counts = zip(column.code_by_cell, np.bincount(codes).tolist(), strict=True)
    label_by_key: dict[LabelKey, str] = {}
    row_counts: Counter[str] = Counter()
    for cell, count in cell_counts:
        if not is_missing(cell):
            label = label_by_key.setdefault(normalize_label(cell), cell)
            row_counts[label] += count
    if all(value in (0, 1) for value, _ in label_by_key):
        return BINARY_CLASS_NAMES

    labels = [label for label, _ in row_counts.most_common()]
    if len(labels) == 1:
        raise table.source.build_error(
            f"every {column_name} is {quote_name(labels[0])}; "
            "a classifier needs both classes"
        )
    if len(labels) > 2:
        hint = "select another column with --label"
        if symbol == "t":
            hint = "list it in --features if it is a feature"
        table.source.raise_if_any(
            codes == column.code_by_cell[labels[2]],
            f"{column_name} must have two labels, and has "
            f"{format_name_list(labels[:10])}; {hint}",
        )
    return tuple(sorted(map(sanitize_name, labels), key=get_label_sort_key))


def find_y_class_names(
    train: ParsedTable, positive_label: str | None
) -> tuple[str, ...]:
    """Return the two labels of y in sort order, or else with `positive_label` last."""
    class_names = find_class_names(train, "y")
    if not positive_label:
        return class_names
    if ordered_names := order_positive_last(class_names, positive_label):
        return ordered_names
    raise train.source.build_error(
        f"--positive {quote_name(positive_label)} is not one of "
        + format_name_list(class_names)
    )


def order_positive_last(
    class_names: tuple[str, ...], positive_label: str
) -> tuple[str, ...] | None:
    """Reorder two labels, or return None if neither is `positive_label`."""
    match = match_labels([positive_label], class_names).get(positive_label)
    if match is None:
        return None
    return class_names[::-1] if match == class_names[0] else class_names


def encode_classes(
    table: ParsedTable, symbol: str, class_names: tuple[str, ...]
) -> np.ndarray:
    """Return each row's index in `class_names`, or NaN for a missing label.

    `symbol` selects the column, "y" or "t". If it is absent, every value is NaN.
    """
    if symbol not in table.class_columns:
        return np.broadcast_to(math.nan, len(table.x))
    column = table.class_columns[symbol]
    column_name = table.label_name if symbol == "y" else symbol
    label_by_cell = match_labels(column.code_by_cell, class_names)
    class_by_code = []
    for cell in column.code_by_cell:
        label = label_by_cell.get(cell)
        class_index = class_names.index(label) if label else UNKNOWN_CLASS
        class_by_code.append(math.nan if is_missing(cell) else class_index)
    if UNKNOWN_CLASS in class_by_code:
        code = class_by_code.index(UNKNOWN_CLASS)
        cell = list(column.code_by_cell)[code]
        table.source.raise_if_any(
            column.get_codes() == code,
            f"{column_name} must be {' or '.join(class_names)}, not {quote_name(cell)}",
        )
    return np.array(class_by_code, float)[column.get_codes()]
