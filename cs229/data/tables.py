"""Parse the feature and label columns of the training table and the other tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cs229.data import columns
from cs229.data.dataset import BINARY_CLASS_NAMES, Dataset, Source
from cs229.data.numbers import check_numbers
from cs229.data.rows import CategoricalColumn, read_rows
from polarity_io.errors import InputError
from polarity_io.lines import LineReader
from polarity_io.names import (
    format_name_list,
    normalize_column_name,
    quote_name,
)
from polarity_io.paths import check_paths
from polarity_io.tables.diagnostics import MissingColumnError
from polarity_io.tables.hints import HeaderHints, parse_position
from polarity_io.tables.reading import read_table
from polarity_io.tables.table import DelimitedTable, Table

DEFAULT_LABEL = "y"
MAX_BLOCK_LINES = 25_000


class ReadOptions(NamedTuple):
    """The values of --label, --features, --encoding and --no-header."""

    label: str | None = None
    features: list[str] | None = None
    encoding: str = "UTF-8"
    no_header: bool = False


class ParsedTable(NamedTuple):
    """A table whose features are parsed, and whose class labels are still text."""

    source: Source
    x: np.ndarray  # (n, d)
    responses: np.ndarray | None  # (n,), the label column of a regression, if present
    class_columns: dict[str, CategoricalColumn]  # "y" and "t", if present
    feature_names: list[str]
    label_name: str
    ignored_columns: list[str]

    def build_dataset(
        self,
        y: np.ndarray | None,
        t: np.ndarray | None = None,
        class_names: tuple[str, ...] = BINARY_CLASS_NAMES,
    ) -> Dataset:
        """Attach the encoded labels. None means that no row has one."""
        all_missing = np.broadcast_to(np.nan, len(self.x))
        return Dataset(
            source=self.source,
            x=self.x,
            y=all_missing if y is None else y,
            t=all_missing if t is None else t,
            feature_names=self.feature_names,
            label_name=self.label_name,
            class_names=class_names,
            ignored_columns=self.ignored_columns,
        )


class TableParser(NamedTuple):
    """Parses the input files of one program."""

    options: ReadOptions
    is_regression: bool = False  # the labels are numbers, not classes
    has_true_labels: bool = False  # a column t holds the true classes, as in posonly

    def parse_files(self, paths: Sequence[str]) -> list[ParsedTable]:
        """The first path is the training file, which determines the features."""
        check_paths(paths)
        train_path, *other_paths = paths
        train = self.parse_training_file(train_path)
        others = [self.parse_evaluation_file(path, train) for path in other_paths]
        return [train, *others]

    def parse_training_file(self, path: str) -> ParsedTable:
        label = self.options.label
        features = self.options.features or []
        hints = HeaderHints(
            arguments=[label or "", *features],
            default_names=[]
            if label and not parse_position(label)
            else [{DEFAULT_LABEL}],
            min_width=2,
            no_header=self.options.no_header,
        )
        table = self.open_table(path, hints)

        hint = "; name the label with --label"
        label_column = columns.find_column_index(table, label or DEFAULT_LABEL, hint)
        label_name = table.names[label_column]
        feature_columns = list(
            dict.fromkeys(columns.find_column_index(table, name) for name in features)
        )
        if label_column in feature_columns:
            message = (
                f"{quote_name(label_name)} is the label, so it cannot be a feature"
            )
            raise table.build_error(message)
        return self.parse_columns(
            table, label_name, {"y": label_column}, feature_columns
        )

    def parse_evaluation_file(self, path: str, train: ParsedTable) -> ParsedTable:
        """Find the training file's features by name. The label is optional."""
        has_header = train.source.table.has_header
        hints = HeaderHints(
            required_names=train.feature_names if has_header else (),
            default_names=[{normalize_column_name(train.label_name)}],
            min_width=min(len(train.feature_names), 2),
            no_header=self.options.no_header,
        )
        try:
            table = self.open_table(path, hints)
        except MissingColumnError as error:
            raise InputError(
                f"{error}; it is a feature in {train.source.path}"
            ) from None
        check_same_layout(table, train)

        feature_columns = [
            columns.find_column_index(table, name) for name in train.feature_names
        ]
        # Names that differ only in letter case can resolve to the same column.
        if len(set(feature_columns)) < len(feature_columns):
            names = format_name_list(train.feature_names)
            message = f"expected the columns {names}, as in {train.source.path}"
            raise table.build_error(message)
        label_columns = {}
        if set(table.find_columns_by_name(train.label_name)) - set(feature_columns):
            label_columns["y"] = columns.find_column_index(table, train.label_name)
        return self.parse_columns(
            table, train.label_name, label_columns, feature_columns
        )

    def open_table(self, path: str, hints: HeaderHints) -> DelimitedTable:
        reader = LineReader(path, self.options.encoding, MAX_BLOCK_LINES)
        return read_table(reader, hints, self.suggest_label_options)

    def suggest_label_options(self, table: Table) -> list[dict[str, int]]:
        """List the --label options that could resolve an ambiguous header."""
        matches = table.find_columns(self.options.label or DEFAULT_LABEL)
        last_to_first = reversed(range(len(table.names)))
        return [{"--label": column} for column in matches or last_to_first]

    def parse_columns(
        self,
        table: DelimitedTable,
        label_name: str,
        label_columns: dict[str, int],
        feature_columns: list[int],
    ) -> ParsedTable:
        """Read and validate the rows. With no `feature_columns`, select the defaults.

        `label_columns` maps "y" to the label's column index, if the table has one.
        """
        uses_default_features = not feature_columns
        if self.has_true_labels and table.find_columns_by_name("t"):
            t_column = columns.find_column_index(table, "t")
            if t_column not in [*feature_columns, *label_columns.values()]:
                label_columns["t"] = t_column

        ignored_columns = []
        if uses_default_features:
            feature_columns = columns.select_default_features(
                table, list(label_columns.values())
            )
            used_columns = {*feature_columns, *label_columns.values()}
            ignored_columns = sorted({*range(len(table.names))} - used_columns)
        identifier_columns = [
            column
            for column in ignored_columns
            if columns.is_identifier_name(table.names[column])
        ]
        response_column = label_columns.pop("y", None) if self.is_regression else None
        categorical_columns = [*label_columns.values(), *identifier_columns]
        rows = read_rows(table, feature_columns, response_column, categorical_columns)

        row_count = len(rows.x)
        if uses_default_features:
            columns.check_row_number_column(table, feature_columns, rows.x)
        for column in identifier_columns:
            unique_cells = list(rows.categorical[column].code_by_cell)
            columns.check_identifier_column(
                table, feature_columns, column, unique_cells, row_count
            )
        check_numbers(table, rows.number_parser, feature_columns, row_count)

        return ParsedTable(
            source=Source(table, feature_columns, rows.line_numbers),
            x=rows.x,
            responses=None if response_column is None else rows.responses,
            class_columns={
                symbol: rows.categorical[column]
                for symbol, column in label_columns.items()
            },
            feature_names=[table.names[column] for column in feature_columns],
            label_name=label_name,
            ignored_columns=columns.get_display_names(table, ignored_columns),
        )


def check_same_layout(table: Table, train: ParsedTable) -> None:
    """Require a header in both files, or else the same columns by position."""
    train_table = train.source.table
    train_path = train.source.path
    if table.has_header and not train_table.has_header:
        raise table.build_error(
            f"this row looks like a header, and {train_path} has none; "
            "add a header to both files, or give --no-header if the row is data"
        )
    # Without a header, a missing column would shift the ones after it.
    allowed_names = (table.names, [*table.names, train.label_name])
    if not table.has_header and train_table.names not in allowed_names:
        raise table.build_error(
            f"expected {len(train_table.names)} columns, as in {train_path}, "
            f"found {len(table.names)}"
        )
