"""Read the training and validation files of a regression or a binary classifier."""

from collections.abc import Sequence

import numpy as np

from cs229.data.dataset import Dataset, Source
from cs229.data.labels import encode_classes, find_y_class_names
from cs229.data.numbers import INVALID_CELLS_HINT
from cs229.data.tables import ReadOptions, TableParser
from polarity_io.names import quote_name


def read_regression_datasets(
    paths: Sequence[str], options: ReadOptions
) -> list[Dataset]:
    """Read files with numeric labels. The first is the training file."""
    tables = TableParser(options, is_regression=True).parse_files(paths)
    datasets = [table.build_dataset(table.responses) for table in tables]
    train = datasets[0]
    require_labels(train.source, train.label_name, train.y)
    return datasets


def read_classification_datasets(
    paths: Sequence[str], options: ReadOptions, positive_label: str | None
) -> list[Dataset]:
    """Encode the labels as 0 and 1, as determined by the first (training) file."""
    tables = TableParser(options).parse_files(paths)
    class_names = find_y_class_names(tables[0], positive_label)
    datasets = [
        table.build_dataset(
            encode_classes(table, "y", class_names), class_names=class_names
        )
        for table in tables
    ]
    train = datasets[0]
    require_labels(train.source, train.label_name, train.y)
    return datasets


def require_labels(source: Source, column_name: str, labels: np.ndarray) -> None:
    """Raise if the label column is absent, or any row has no label."""
    if not source.table.find_columns_by_name(column_name):
        raise source.table.build_error(
            source.table.describe_missing_column(column_name)
        )
    is_missing = np.isnan(labels)
    source.raise_if_any(
        is_missing,
        f"{quote_name(column_name)} is missing in {is_missing.sum():,} of "
        f"{len(labels):,} rows, first here; {INVALID_CELLS_HINT}",
    )
