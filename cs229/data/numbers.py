"""Parse cells as numbers, with either a decimal point or a decimal comma."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from polarity_io.cells import AMBIGUOUS_THOUSANDS, BOOLEAN_VALUES, is_missing, is_number
from polarity_io.errors import InputError
from polarity_io.names import format_name_list, quote_name
from polarity_io.tables.table import Table

MAX_MAGNITUDE = 1e100
MISSING_REASON = "is missing"
INVALID_CELLS_HINT = "fix those cells or remove their rows"


class CellLocation(NamedTuple):
    line_number: int
    column: int
    cell: str


def parse_cell(cell: str) -> float:
    """Parse a number or a boolean: "1,5" -> 1.5, "True" -> 1, "abc" -> NaN."""
    cell = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
    if is_number(cell):
        return float(cell.replace(",", "."))
    return BOOLEAN_VALUES.get(cell, math.nan)


def parse_cells(cells: Sequence[str]) -> np.ndarray:
    """Apply parse_cell() to each cell."""
    if "_" not in "".join(cells):  # float() would parse 1_0 as 10
        with suppress(ValueError):  # fast path, if every cell is a float literal
            return np.array(cells, float)
    return np.array(list(map(parse_cell, cells)), float)


def describe_invalid_cell(cell: str) -> str:
    if is_missing(cell):
        return MISSING_REASON
    if math.isnan(parse_cell(cell)):
        return "is not a number"
    return f"is above the limit of {MAX_MAGNITUDE:g}"


class NumberParser:
    """Parses one file's numbers, detects its decimal separator and records errors.

    The default decimal separator is a comma if `delimiter` is a semicolon, and a point
    otherwise. The alternate one may also be a thousands separator, as in 1,234.
    """

    def __init__(self, delimiter: str | None) -> None:
        self.default_separator = "," if delimiter == ";" else "."
        self.alternate_separator = "." if delimiter == ";" else ","
        self.has_default_separator = False
        self.first_alternate_location: CellLocation | None = None
        self.is_alternate_decimal = False  # set by an unambiguous number, such as 0,5
        # Both are keyed by the column index and the reason.
        self.first_errors: dict[tuple[int, str], CellLocation] = {}
        self.error_counts: Counter[tuple[int, str]] = Counter()

    def parse_column(
        self,
        column: int,
        cells: Sequence[str],
        line_numbers: np.ndarray,
        allow_missing: bool,
    ) -> np.ndarray:
        """Parse one block of a column. Invalid cells are recorded, not raised."""
        self.record_separators(column, cells, line_numbers)
        values = parse_cells(cells)
        for index in np.flatnonzero(~(np.abs(values) <= MAX_MAGNITUDE)).tolist():
            reason = describe_invalid_cell(cells[index])
            if not (allow_missing and reason == MISSING_REASON):
                location = CellLocation(line_numbers[index], column, cells[index])
                self.first_errors.setdefault((column, reason), location)
                self.error_counts[column, reason] += 1
        return values

    def record_separators(
        self, column: int, cells: Sequence[str], line_numbers: np.ndarray
    ) -> None:
        """Collect evidence for whether the decimal separator is a point or a comma."""
        text = "".join(cells)
        self.has_default_separator |= self.default_separator in text
        if self.alternate_separator not in text or self.is_alternate_decimal:
            return
        for line_number, cell in zip(line_numbers.tolist(), cells, strict=True):
            if self.alternate_separator in cell:
                if self.first_alternate_location is None:
                    location = CellLocation(line_number, column, cell)
                    self.first_alternate_location = location
                if not AMBIGUOUS_THOUSANDS.fullmatch(cell.strip()):
                    self.is_alternate_decimal = True

    def get_decimal_separator(self) -> str | None:
        """Return the decimal separator, or None if no number has determined it yet."""
        if self.has_default_separator:
            return self.default_separator
        return self.alternate_separator if self.is_alternate_decimal else None

    def get_ambiguous_location(self) -> CellLocation | None:
        """Return the first cell that may have a thousands separator, if any."""
        if self.get_decimal_separator() == self.alternate_separator:
            return None
        return self.first_alternate_location


def check_numbers(
    table: Table, parser: NumberParser, feature_columns: list[int], row_count: int
) -> None:
    """Raise for the first invalid or ambiguous cell, once the whole file is parsed."""
    if parser.first_errors:
        raise build_invalid_cell_error(table, parser, feature_columns, row_count)
    if location := parser.get_ambiguous_location():
        raise table.reader.build_error(
            location.line_number,
            f"{quote_name(table.names[location.column])} is "
            f"{quote_name(location.cell)}, where {parser.alternate_separator!r} may be "
            "a decimal or a thousands separator; save every number with the decimal "
            f"separator {parser.default_separator!r} and no thousands separator",
        )


def build_invalid_cell_error(
    table: Table, parser: NumberParser, feature_columns: list[int], row_count: int
) -> InputError:
    """Describe the first invalid cell, count those like it, and suggest --features."""
    column, reason = min(parser.first_errors, key=parser.first_errors.__getitem__)
    location = parser.first_errors[column, reason]
    example = f"such as {quote_name(location.cell)}"
    if reason == MISSING_REASON:
        example = "first here"

    hint = INVALID_CELLS_HINT
    invalid_columns = {invalid_column for invalid_column, _ in parser.first_errors}
    valid_features = [j for j in feature_columns if j not in invalid_columns]
    if column in feature_columns and valid_features:
        names = [table.names[j] for j in feature_columns if j in invalid_columns]
        hint += (
            f", or exclude {format_name_list(names)} "
            f"with --features {table.format_columns(valid_features)}"
        )
    return table.reader.build_error(
        location.line_number,
        f"{quote_name(table.names[column])} {reason} in "
        f"{parser.error_counts[column, reason]:,} of {row_count:,} rows, "
        f"{example}; {hint}",
    )
