"""A table's columns, and the cursor over its data rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, compress

from polarity_io.cells import unescape_formulas
from polarity_io.errors import InputError
from polarity_io.lines import LineReader
from polarity_io.names import (
    MAX_NAME_LENGTH,
    format_name_list,
    normalize_column_name,
    quote_for_shell,
    quote_name,
    sanitize_name,
)
from polarity_io.tables.hints import parse_position
from polarity_io.tables.records import Record, RecordParser, get_trimmed_width


@dataclass
class Block:
    """Consecutive data rows, stored by column."""

    line_numbers: Sequence[int]  # of each row's first line
    columns: Sequence[Sequence[str]]


@dataclass
class Table:
    """The columns of a table in any file format."""

    reader: LineReader
    first_record: Record  # the header, or else the first data row
    has_header: bool
    sample: Block  # a preview of the first data rows
    delimiter: str | None = None  # None unless the file has delimited columns
    preamble_line_numbers: Sequence[int] = ()

    @cached_property
    def names(self) -> list[str]:
        """The column names, without the "# " that starts a commented header."""
        cells = self.first_record.cells
        if not self.has_header:
            return [f"column {index + 1}" for index in range(len(cells))]
        first, *others = (sanitize_name(cell[:MAX_NAME_LENGTH]) for cell in cells)
        return [first.removeprefix("# "), *others]

    @cached_property
    def indices_by_key(self) -> dict[str, list[int]]:
        """The column indices for each normalized name."""
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            indices.setdefault(normalize_column_name(name), []).append(index)
        return indices

    def find_columns_by_name(self, name: str) -> list[int]:
        """Return the matching indices. Letter case matters only as a tie-breaker."""
        indices = self.indices_by_key.get(normalize_column_name(name), [])
        return [index for index in indices if self.names[index] == name] or indices

    def find_columns(self, argument: str) -> list[int]:
        """Resolve a column option: as a name, or else as a position from 1."""
        position = parse_position(argument)
        by_position = [position - 1] if 0 < position <= len(self.names) else []
        return self.find_columns_by_name(argument) or by_position

    def format_columns(self, indices: Iterable[int]) -> str:
        """Return shell arguments that select `indices`, by name where that is safe."""
        return " ".join(
            quote_for_shell(self.names[index], otherwise=str(index + 1))
            if self.has_header and self.find_columns(self.names[index]) == [index]
            else str(index + 1)
            for index in indices
        )

    def format_preamble(self) -> str:
        """Return the preamble's lines for a report, such as "line 1, line 2"."""
        return ", ".join(f"line {number}" for number in self.preamble_line_numbers)

    def describe_missing_column(self, name: str) -> str:
        cells = format_name_list(self.first_record.cells)
        if self.has_header:
            return f"no column is named {quote_name(name)}; the header has {cells}"
        return (
            f"no column is named {quote_name(name)}, since the table has no header; "
            f"its first row has {cells}, at positions 1 to {len(self.names)}"
        )

    def build_error(self, message: str) -> InputError:
        """Return an error located at the header, or else at the first row."""
        return self.reader.build_error(self.first_record.line_number, message)


@dataclass(kw_only=True)
class DelimitedTable(Table):
    """A CSV or TSV table, whose `reader` is positioned at the first data row."""

    parser: RecordParser
    min_cell_count: int  # a row may omit the empty columns after these

    def read_blocks[Result = Block](
        self,
        keep_empty_rows: bool = True,
        parse_fast: Callable[[list[str], int], Result | None] | None = None,
    ) -> Iterator[Block | Result]:
        """Consume and yield the data rows, in blocks.

        With `keep_empty_rows`, rows of empty cells are kept unless they end the file.
        `parse_fast(lines, first_line_number)` may return a replacement for a block
        whose every line is one valid row, or None to leave it to this parser.
        """
        reader = self.reader
        empty_count = 0  # rows held back; only counted, since there may be millions
        while lines := reader.peek_block():
            if parse_fast and (result := parse_fast(lines, reader.line_number + 1)):
                reader.skip_lines(len(lines))
                yield result
                continue
            line_numbers, rows, line_count = self.parser.parse_lines(lines)
            reader.skip_lines(line_count)
            if not keep_empty_rows:
                # In a single column, "" is a missing value and not an empty row.
                mask = [bool("".join(row).strip()) or row == [""] for row in rows]
                line_numbers, rows = apply_mask(mask, line_numbers, rows)
            if set(map(len, rows)) != {len(self.names)}:
                line_numbers, rows = self.pad_rows(line_numbers, rows)
            end = len(rows)
            while keep_empty_rows and end and not "".join(rows[end - 1]).strip():
                end -= 1
            if end:
                yield from self.build_empty_blocks(line_numbers[0], empty_count)
                empty_count = 0
                columns = zip(*rows[:end], strict=True)
                yield Block(line_numbers[:end], list(map(unescape_formulas, columns)))
            empty_count += len(rows) - end

    def build_empty_blocks(self, end_line_number: int, count: int) -> Iterator[Block]:
        """Yield the `count` empty rows that were held back before `end_line_number`."""
        line_numbers = range(end_line_number - count, end_line_number)
        for batch in batched(line_numbers, self.reader.max_block_lines, strict=False):
            yield Block(batch, [[""] * len(batch)] * len(self.names))

    def pad_rows(
        self, line_numbers: Sequence[int], rows: list[list[str]]
    ) -> tuple[Sequence[int], list[list[str]]]:
        """Bring each row to the table's width, or raise InputError if it cannot be.

        A blank line is a row only in a table of one column.
        """
        width = len(self.names)
        mask = [
            width == 1 or len(row) > 1 or bool("".join(row).strip()) for row in rows
        ]
        line_numbers, rows = apply_mask(mask, line_numbers, rows)
        for line_number, row in zip(line_numbers, rows, strict=True):
            trimmed_width = get_trimmed_width(row)
            if trimmed_width > width or (
                trimmed_width and len(row) < self.min_cell_count
            ):
                hint = "an empty cell also needs its delimiter"
                if trimmed_width > width:
                    hint = "quote any cell that contains the delimiter"
                raise self.reader.build_error(
                    line_number,
                    f"expected {width} cells delimited by {self.delimiter!r}, as in "
                    f"line {self.first_record.line_number}, but found {len(row)}; "
                    + hint,
                )
        return line_numbers, [(row + [""] * width)[:width] for row in rows]


def apply_mask(
    mask: list[bool], line_numbers: Sequence[int], rows: list[list[str]]
) -> tuple[Sequence[int], list[list[str]]]:
    return list(compress(line_numbers, mask)), list(compress(rows, mask))
