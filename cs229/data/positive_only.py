"""Read posonly's three files: y labels some positives, and t is the true class."""

from collections.abc import Sequence

import numpy as np

from cs229.data.dataset import BINARY_CLASS_NAMES, Dataset
from cs229.data.labels import (
    encode_classes,
    find_class_names,
    find_y_class_names,
    order_positive_last,
)
from cs229.data.reading import require_labels
from cs229.data.tables import ParsedTable, ReadOptions, TableParser
from polarity_io.cells import parse_number
from polarity_io.names import format_name_list

REMOVE_T_HINT = "remove the column t to fit only the naive and adjusted models"


def read_positive_only_datasets(
    paths: Sequence[str], options: ReadOptions, positive_label: str | None
) -> list[Dataset]:
    """Read the training, validation and test files; `positive_label` is --positive."""
    tables = TableParser(options, has_true_labels=True).parse_files(paths)
    y_class_names = find_y_class_names(tables[0], positive_label)
    if not (positive_label or are_numbers(y_class_names)):
        # A wrong guess would fit the opposite problem, with no error.
        raise tables[0].source.build_error(
            f"either of {format_name_list(y_class_names)} may be the positive label; "
            "give --positive LABEL"
        )
    y_columns = [encode_classes(table, "y", y_class_names) for table in tables]
    for table, y in zip(tables[:2], y_columns[:2], strict=True):
        require_labels(table.source, table.label_name, y)
        if not y.any():
            raise table.source.build_error("there are no labelled positives")

    t_class_names = find_t_class_names(tables, positive_label)
    datasets = []
    for table, y in zip(tables, y_columns, strict=True):
        t = encode_classes(table, "t", t_class_names)
        message = "y is 1 where t is 0; only positives may be labelled"
        table.source.raise_if_any(np.greater(y, t), message)
        datasets.append(table.build_dataset(y, t, y_class_names))

    train = datasets[0]
    if train.has_true_label.any():
        require_labels(train.source, "t", train.t)
        if train.t.all():
            raise train.source.build_error(f"every t is 1; {REMOVE_T_HINT}")
    return datasets


def find_t_class_names(
    tables: list[ParsedTable], positive_label: str | None
) -> tuple[str, ...]:
    """Return the two labels of t in the first table that has it, the positive last."""
    table = next((table for table in tables if "t" in table.class_columns), None)
    if table is None:
        return BINARY_CLASS_NAMES
    class_names = find_class_names(table, "t")
    if ordered_names := order_positive_last(class_names, positive_label or ""):
        return ordered_names
    if are_numbers(class_names):
        return class_names
    raise table.source.build_error(
        f"t has the labels {format_name_list(class_names)}; "
        "expected 0 and 1, or the value of --positive for the positive class"
    )


def are_numbers(class_names: tuple[str, ...]) -> bool:
    """Of two numbers, the larger is the positive label by default."""
    return None not in map(parse_number, class_names)
