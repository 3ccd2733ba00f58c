"""Peek at a table's first records, which determine its delimiter and its header."""

import re
from itertools import islice, takewhile

from polarity_io.cells import unescape_formulas
from polarity_io.lines import LineReader
from polarity_io.names import normalize_column_name
from polarity_io.tables.candidates import estimate_width, find_candidates
from polarity_io.tables.delimiters import (
    DELIMITERS,
    SAMPLE_SIZE,
    DelimiterScore,
    detect_delimiter,
    score_delimiter,
)
from polarity_io.tables.header import HeaderRules
from polarity_io.tables.hints import HeaderHints
from polarity_io.tables.records import Record, RecordParser, get_trimmed_width
from polarity_io.tables.table import Block, DelimitedTable

MAX_SAMPLE_LINES = 100_000  # including the empty ones
CELL_CONTENT = re.compile(rf'[^\s"{DELIMITERS}]')
SPACES_MESSAGE = "space-delimited cells are not supported; use commas or tabs"


def peek_sample_lines(reader: LineReader, size: int = SAMPLE_SIZE) -> list[str]:
    """Skip leading blank lines, and peek at the lines up to `size` non-empty ones."""
    while blank_lines := list(takewhile(str.isspace, reader.peek_block())):
        reader.skip_lines(len(blank_lines))
    lines = []
    non_empty_count = 0
    for line in islice(reader.peek_lines(), MAX_SAMPLE_LINES):
        lines.append(line)
        non_empty_count += bool(CELL_CONTENT.search(line))
        if non_empty_count == size:
            break
    if not non_empty_count:
        message = "the file has no rows"
        if len(lines) == MAX_SAMPLE_LINES:
            message = f"the first {MAX_SAMPLE_LINES:,} rows are empty; delete them"
        raise reader.build_error(1, message)
    return lines


def choose_delimiter(
    reader: LineReader, lines: list[str], hints: HeaderHints
) -> DelimiterScore:
    """Detect the delimiter, allowing for one column whose cells contain commas.

    Space-delimited cells raise InputError.
    """
    lines = list(islice(filter(CELL_CONTENT.search, lines), SAMPLE_SIZE))
    names = hints.get_known_names()
    best = detect_delimiter(lines, names, hints.min_width)
    if best.has_name or hints.no_header:
        return best
    name = lines[0].strip('"\n')
    is_name = normalize_column_name(name) in names
    if is_name and best.delimiter == "," and hints.min_width == 1:
        return DelimiterScore(None, has_name=True)  # the commas are part of the cells
    # The first line of a single column of texts may contain a default name by chance.
    if hints.min_width > 1 or hints.get_requested_names():
        has_name = score_delimiter(lines[:1], " ", names).has_name
        if (
            has_name
            and score_delimiter(lines, " ", names).consistency > best.consistency
        ):
            raise reader.build_error(reader.line_number + 1, SPACES_MESSAGE)
    return best


class TableSample:
    """A table's first records, from which it can be built with any header."""

    def __init__(self, reader: LineReader, hints: HeaderHints, size: int) -> None:
        self.reader = reader
        self.hints = hints
        self.lines = peek_sample_lines(reader, size)
        score = choose_delimiter(reader, self.lines, hints)
        self.delimiter = score.delimiter
        self.is_name_above_commas = score.has_name and not score.delimiter
        self.parser = RecordParser(reader, score.delimiter, score.width)
        line_numbers, rows, _ = self.parser.parse_lines(self.lines)
        self.records = [
            Record(line_number, unescape_formulas(cells))
            for line_number, cells in zip(line_numbers, rows, strict=True)
            if "".join(cells).strip()
        ]
        self.width = estimate_width(self.records)
        self.candidates = find_candidates(self.records, self.width, hints.known_labels)

    def build_rules(self, hints: HeaderHints) -> HeaderRules:
        return HeaderRules(self.candidates, self.width, hints)

    def build_table(self, header: Record | None) -> DelimitedTable:
        """Return the table that starts at `header`, or at the first record if None."""
        first = header or self.records[0]
        start = self.records.index(first)
        data = self.records[start + bool(header) :]
        padding = [""] * len(first.cells)
        rows = [(cells + padding)[: len(padding)] for _, cells in data]
        columns = list(zip(*rows, strict=True)) or [()] * len(padding)
        return DelimitedTable(
            self.reader,
            first,
            has_header=bool(header),
            sample=Block([record.line_number for record in data], columns),
            delimiter=self.delimiter,
            preamble_line_numbers=[number for number, _ in self.records[:start]],
            parser=self.parser,
            min_cell_count=max(
                get_trimmed_width(first.cells), 0 if header else self.width
            ),
        )
