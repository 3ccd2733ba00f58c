"""Read the data rows of a table in blocks."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from cs229.data.numbers import MAX_MAGNITUDE, NumberParser
from polarity_io.cells import unescape_formulas
from polarity_io.errors import InputError
from polarity_io.tables.table import DelimitedTable

MAX_FEATURES = 1_000
MAX_CELLS = 50_000_000
POINT_COMMA_SWAP = bytes.maketrans(b".,", b",.")


class NumericBlock(NamedTuple):
    """Consecutive rows of a table."""

    line_numbers: np.ndarray  # (n,), the line on which each row starts
    x: np.ndarray  # (n, d)
    text_cells: list[Sequence[str]]  # the cells of each column that is read as text


class CategoricalColumn:
    """A text column, stored as one integer code per row."""

    def __init__(self) -> None:
        self.code_by_cell: defaultdict[str, int] = defaultdict(count().__next__)
        self.code_blocks: list[np.ndarray] = []

    def append_cells(self, cells: Sequence[str]) -> None:
        """Assign codes from 0, in order of first occurrence."""
        codes = np.fromiter(map(self.code_by_cell.__getitem__, cells), np.int32)
        self.code_blocks.append(codes)

    def get_codes(self) -> np.ndarray:
        """Return the code of each row; shape (n,)."""
        return np.concatenate(self.code_blocks)


class Rows(NamedTuple):
    """All the data rows of a table."""

    line_numbers: np.ndarray  # (n,)
    x: np.ndarray  # (n, d)
    responses: np.ndarray  # (n,), or empty if there is no response column
    categorical: dict[int, CategoricalColumn]  # by column index
    number_parser: NumberParser  # has recorded the invalid cells of x and responses


def read_rows(
    table: DelimitedTable,
    feature_columns: list[int],
    response_column: int | None,
    categorical_columns: list[int],
) -> Rows:
    """Parse the features and the response as numbers, and encode the other columns.

    Only the response may have missing values.
    """
    if len(feature_columns) > MAX_FEATURES:
        raise table.build_error(
            f"{len(feature_columns):,} features are above the limit of {MAX_FEATURES:,}"
        )
    parser = NumberParser(table.delimiter)
    categorical = {column: CategoricalColumn() for column in categorical_columns}
    text_columns = list(categorical_columns)
    if response_column is not None:
        text_columns.append(response_column)

    x_buffer = bytearray()  # grows in place; np.concatenate would double peak memory
    line_number_blocks = []
    response_blocks = [np.empty(0)]
    for block in iter_blocks(table, parser, feature_columns, text_columns):
        x_buffer += block.x.tobytes()
        line_number_blocks.append(block.line_numbers.astype(np.int32))
        for column, cells in zip(text_columns, block.text_cells, strict=True):
            if column == response_column:
                responses = parser.parse_column(
                    column, cells, block.line_numbers, allow_missing=True
                )
                response_blocks.append(responses)
            else:
                categorical[column].append_cells(cells)
    if not line_number_blocks:
        raise table.build_error("the file has no rows")
    return Rows(
        line_numbers=np.concatenate(line_number_blocks),
        x=np.frombuffer(x_buffer).reshape(-1, len(feature_columns)),
        responses=np.concatenate(response_blocks),
        categorical=categorical,
        number_parser=parser,
    )


def iter_blocks(
    table: DelimitedTable,
    parser: NumberParser,
    feature_columns: list[int],
    text_columns: list[int],
) -> Iterator[NumericBlock]:
    """Parse each block with the faster np.loadtxt if possible, or else by cell."""
    check_table_size(table, count_lines_if_large(table.reader.path))
    # The sample usually determines the decimal separator, which np.loadtxt needs.
    sample_line_numbers = np.array(table.sample.line_numbers)
    for column in feature_columns:
        parser.record_separators(
            column, table.sample.columns[column], sample_line_numbers
        )

    parse_fast = partial(
        parse_with_loadtxt, table, parser, feature_columns, text_columns
    )
    for block in table.read_blocks(keep_empty_rows=False, parse_fast=parse_fast):
        # A pipe's lines cannot be counted in advance.
        check_table_size(table, block.line_numbers[-1])
        if isinstance(block, NumericBlock):
            yield block
            continue
        line_numbers = np.array(block.line_numbers)
        features = [
            parser.parse_column(
                column, block.columns[column], line_numbers, allow_missing=False
            )
            for column in feature_columns
        ]
        text_cells = [block.columns[column] for column in text_columns]
        yield NumericBlock(line_numbers, np.column_stack(features), text_cells)


def parse_with_loadtxt(
    table: DelimitedTable,
    parser: NumberParser,
    feature_columns: list[int],
    text_columns: list[int],
    lines: list[str],
    first_line_number: int,
) -> NumericBlock | None:
    """Return None if the lines need the general parser.

    Each line must be one complete row, and each of its features a valid number.
    """
    decimal_separator = parser.get_decimal_separator()
    delimiter = table.delimiter or "\t"  # any that a single column lacks
    last_column = len(table.names) - 1
    text = "".join(lines)
    if text.count(delimiter) != last_column * len(lines) or text.count('"') % 2:
        return None
    if text.isspace():
        return None
    candidate_separators = {".", ","} - {delimiter}
    if decimal_separator is None and any(map(text.__contains__, candidate_separators)):
        return None
    if decimal_separator == ",":  # np.loadtxt parses only decimal points
        delimiter = swap_points_and_commas(delimiter)
        rows = swap_points_and_commas(text).split("\n")
    else:
        rows = lines
    # The last column is always read, so that np.loadtxt rejects a short row.
    row_dtype = [
        ("x", float, (len(feature_columns),)),
        ("text", object, (len(text_columns),)),
        ("", "U1"),
    ]
    try:
        parsed = np.loadtxt(
            rows,
            dtype=row_dtype,
            delimiter=delimiter,
            comments=None,
            quotechar='"',
            usecols=[*feature_columns, *text_columns, last_column],
            ndmin=1,
        )
    except ValueError:
        return None
    if len(parsed) != len(lines) or not np.abs(parsed["x"]).max() <= MAX_MAGNITUDE:
        return None
    text_cells = parsed["text"].T.tolist()
    if decimal_separator == ",":
        text_cells = [
            swap_points_and_commas("\n".join(cells)).split("\n") for cells in text_cells
        ]
    if "'" in text:  # as the general parser does
        text_cells = list(map(unescape_formulas, text_cells))
    line_numbers = first_line_number + np.arange(len(lines))
    return NumericBlock(line_numbers, parsed["x"], text_cells)


def swap_points_and_commas(text: str) -> str:
    return text.encode().translate(POINT_COMMA_SWAP).decode()


def count_lines_if_large(path: str) -> int:
    """Return 0 without reading a file that is too small to exceed MAX_CELLS."""
    if not os.path.isfile(path) or os.path.getsize(path) < MAX_CELLS:
        return 0
    with open(path, "rb") as file:
        chunks = iter(partial(file.read, 2**20), b"")
        return sum(chunk.count(b"\n") for chunk in chunks)


def check_table_size(table: DelimitedTable, last_line_number: int) -> None:
    """Raise if the rows up to `last_line_number` have more than MAX_CELLS cells."""
    if (last_line_number - table.first_record.line_number) * len(
        table.names
    ) > MAX_CELLS:
        message = f"the table is above the limit of {MAX_CELLS:,} cells"
        raise InputError(f"{table.reader.path}: {message}")
