"""Parse lines into records of cells."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from polarity_io.lines import BOM, MAX_LINE_LENGTH, LineReader
from polarity_io.tables.quoting import detect_quoting

# csv.reader needs a delimiter even for one column. Decoded text has no surrogates.
UNUSED_DELIMITER = "\ud800"


class Record(NamedTuple):
    line_number: int  # of its first line
    cells: list[str]

    @property
    def last_line_number(self) -> int:
        return self.line_number + "".join(self.cells).count("\n")


class ParsedLines(NamedTuple):
    line_numbers: Sequence[int]  # of each row's first line
    rows: list[list[str]]  # an empty line has no cells
    line_count: int  # including any further lines of the last row


def get_trimmed_width(cells: Sequence[str]) -> int:
    """Count the cells up to the last one that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


class RecordParser:
    """Parses a reader's next lines without consuming them.

    `delimiter` is None for a single column, and `width` is the usual cell count. Any
    record may start with a BOM, since files may have been concatenated.
    """

    def __init__(self, reader: LineReader, delimiter: str | None, width: int) -> None:
        self.reader = reader
        self.delimiter = delimiter or UNUSED_DELIMITER
        self.width = width
        self.is_csv = delimiter not in ("\t", None)
        # Many TSV files use no quoting, so their first quoted cell triggers detection.
        self.uses_quoting = True if self.is_csv else None

    def parse_lines(self, lines: list[str]) -> ParsedLines:
        """Parse the records that start in `lines`, the reader's next lines."""
        text = "".join(lines)
        if '"' in text:
            if self.uses_quoting is None:
                self.uses_quoting = detect_quoting(
                    self.reader, lines, self.delimiter, self.width
                )
            if self.uses_quoting:
                return self.parse_quoted_lines(len(lines))
        rows = [
            line.removeprefix(BOM).split(self.delimiter) if line else []
            for line in text.removesuffix("\n").split("\n")
        ]
        start = self.reader.line_number + 1
        return ParsedLines(range(start, start + len(rows)), rows, len(rows))

    def parse_quoted_lines(self, line_count: int) -> ParsedLines:
        """Parse the records that start in the next `line_count` lines, with quoting."""
        delimiter = re.escape(self.delimiter)
        quoted_cell = rf'"[^"]*(?:""[^"]*)*("(?={delimiter}|$)|\Z)'
        space_before_quote = re.compile(rf"(^|{delimiter}) *({quoted_cell})")

        def clean_line(line: str) -> str:
            """Remove a record's BOM, and change `1, "a, b"` to `1,"a, b"`."""
            open_quote = '"' if parser.line_num > parsed_count else ""
            line = (open_quote + line).removeprefix(BOM)
            if self.is_csv:
                line = space_before_quote.sub(r"\1\2", line)
            return line.removeprefix(open_quote)

        lines = (  # few lines need cleaning, and the condition is much faster
            clean_line(line) if BOM in line or ('"' in line and ' "' in line) else line
            for line in self.reader.peek_lines()
        )
        parser = csv.reader(lines, delimiter=self.delimiter, strict=True)
        start = self.reader.line_number + 1
        line_numbers, rows, parsed_count = [], [], 0
        try:
            for cells in parser:
                rows.append(cells)
                line_numbers.append(start + parsed_count)
                parsed_count = parser.line_num
                if parsed_count >= line_count:
                    break
        except csv.Error as error:
            message = 'unterminated quoted cell; write a literal " as ""'
            if "limit" in str(error):
                message = (
                    f"a quoted cell exceeds the limit of {MAX_LINE_LENGTH:,} "
                    "characters; shorten it, or add its closing quote"
                )
            raise self.reader.build_error(start + parsed_count, message) from None
        lines.close()  # breaks the reference cycle with `parser`, which holds a block
        return ParsedLines(line_numbers, rows, parsed_count)
