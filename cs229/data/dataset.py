"""The Dataset that the programs fit and predict, and the file that it came from."""

from typing import NamedTuple

import numpy as np

from cs229.data.columns import find_column_index
from polarity_io.errors import InputError
from polarity_io.tables.table import Table

BINARY_CLASS_NAMES = ("0", "1")


class Source(NamedTuple):
    """Maps a dataset's rows and features to the lines and columns of its file.

    Code outside cs229.data uses the methods, and never `table`.
    """

    table: Table
    feature_columns: list[int]  # the column index of each feature
    line_numbers: np.ndarray  # (n,), the line on which each row starts

    @property
    def path(self) -> str:
        return self.table.reader.path

    def format_preamble(self) -> str:
        """Return the lines that were skipped above the header, or "" if none were."""
        return self.table.format_preamble()

    def build_error(self, message: str) -> InputError:
        return InputError(f"{self.path}: {message}")

    def build_row_error(self, row_index: int, message: str) -> InputError:
        return self.table.reader.build_error(self.line_numbers[row_index], message)

    def raise_if_any(self, is_invalid: np.ndarray, message: str) -> None:
        """Report the line of the first invalid row, if there is one."""
        if is_invalid.any():
            raise self.build_row_error(int(is_invalid.argmax()), message)

    def find_feature_index(self, name: str) -> int | None:
        """Return the index in x of a named column, or None if it is not a feature."""
        column = find_column_index(self.table, name)
        if column not in self.feature_columns:
            return None
        return self.feature_columns.index(column)

    def format_feature_arguments(self) -> list[str]:
        """Return, for each feature, the shell argument that selects its column."""
        return [self.table.format_columns([column]) for column in self.feature_columns]


class Dataset(NamedTuple):
    """The n rows of one file, with d features."""

    source: Source
    x: np.ndarray  # (n, d)
    y: np.ndarray  # (n,), NaN for a row with no label
    t: np.ndarray  # (n,), posonly's true class, NaN for a row with none
    feature_names: list[str]  # as written in the header
    label_name: str
    class_names: tuple[str, ...]  # a classifier's labels for y = 0 and y = 1
    ignored_columns: list[str]  # the names of the row identifier columns

    @property
    def display_names(self) -> list[str]:
        """The feature names in lower case, unless two names would then be equal."""
        lowercase_names = [name.lower() for name in self.feature_names]
        unique_names = {*lowercase_names, self.label_name.lower()}
        are_unique = len(unique_names) > len(lowercase_names)
        return lowercase_names if are_unique else self.feature_names

    @property
    def has_label(self) -> np.ndarray:
        """The mask (n,) of the rows with a value of y."""
        return ~np.isnan(self.y)

    @property
    def has_true_label(self) -> np.ndarray:
        """The mask (n,) of the rows with a value of t."""
        return ~np.isnan(self.t)
