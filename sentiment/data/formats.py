"""Detect a file's format, and read fastText's format as a table."""

import os
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice

from polarity_io.lines import LineReader
from polarity_io.names import normalize_column_name
from polarity_io.tables.delimiters import (
    SAMPLE_SIZE,
    detect_delimiter,
    find_row_with_name,
)
lazy from polarity_io.tables.records import Record
lazy from polarity_io.tables.table import Block, Table
lazy from sentiment.data.json_lines import MULTIPLE_LABELS_MESSAGE, is_json_object


class Format(Enum):
    DELIMITED = auto()  # CSV or TSV
    JSON_LINES = auto()
    FASTTEXT = auto()
    PLAIN_TEXT = auto()  # one text or prediction per line


FORMAT_BY_EXTENSION = {
    ".csv": Format.DELIMITED,
    ".tsv": Format.DELIMITED,
    ".jsonl": Format.JSON_LINES,
    ".ndjson": Format.JSON_LINES,
    ".json": Format.JSON_LINES,
}
JSON_START = re.compile(r'[\s\[]*\{\s*"[^"]*"\s*:')
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


def get_extension(path: str) -> str:
    """'Data.CSV' -> '.csv'"""
    return os.path.splitext(path)[1].lower()


def is_table(reader: LineReader, text_column: str, may_have_header: bool) -> bool:
    """Return whether the input is a table, and not one text per line.

    The result never depends on how much of a pipe has arrived. Its first non-blank
    line decides, unless that reads as both a header and a sentence. A named file may
    also have a preamble, or no header and a tab in every line.
    """
    if get_extension(reader.path) in FORMAT_BY_EXTENSION:
        return True
    header = []
    if may_have_header:
        first_line = next(peek_non_blank_lines(reader), "")
        if first_line.lstrip().startswith("{") and is_json_object(first_line):
            return True
        header = find_row_with_name([first_line], text_column)
        if header and not any(cell.startswith(" ") for cell in header):
            return True
    is_named_file = reader.path != "-" and not reader.is_stream
    if not (header or is_named_file):
        return False
    lines = list(peek_non_blank_lines(reader))
    has_two_cells = any("\t" in line.strip() for line in lines)
    if is_named_file and has_two_cells and all("\t" in line for line in lines):
        return not is_fasttext(lines[0], has_positions=False)
    # Only the other lines distinguish "text, label" from "text, or call me".
    return bool(
        may_have_header
        and text_column
        and len(lines) > 1
        and detect_delimiter(lines, {normalize_column_name(text_column)}).has_name
        and find_row_with_name(lines, text_column)
    )


def peek_non_blank_lines(reader: LineReader) -> Iterator[str]:
    """Yield the non-blank lines among the first SAMPLE_SIZE, as they arrive."""
    return filter(str.strip, islice(reader.peek_lines(), SAMPLE_SIZE))


def is_json_lines(path: str, first_lines: list[str]) -> bool:
    """Detect JSON by extension or content. An array counts, to get a clear error."""
    has_extension = FORMAT_BY_EXTENSION.get(get_extension(path)) is Format.JSON_LINES
    has_json_start = JSON_START.match("".join(first_lines[:3])) is not None
    return has_extension or has_json_start or is_json_object(first_lines[0])


def is_fasttext(line: str, has_positions: bool) -> bool:
    """Return whether `line` has a fastText label that is not a cell of a table.

    If the options select columns by position (`has_positions`), a tab means a table.
    """
    label = FASTTEXT_LABEL.search(line)
    if not label or re.search("[,;|]", label[1]):
        return False
    return "\t" not in line if has_positions else line.strip().count("\t") < 2


def strip_fasttext_labels(texts: Iterable[str]) -> list[str]:
    """Remove each __label__x, so that no label becomes a term."""
    return [
        FASTTEXT_LABEL.sub("", text) if "_" in text and "__label__" in text else text
        for text in texts
    ]


def parse_fasttext_table(reader: LineReader, lines: dict[int, str]) -> Table:
    """Return a table with the columns label and text. `lines` are by line number."""
    labels = []
    for line_number, line in lines.items():
        line_labels = set(FASTTEXT_LABEL.findall(line))
        if len(line_labels) > 1:
            raise reader.build_error(line_number, MULTIPLE_LABELS_MESSAGE)
        labels.append("".join(line_labels))
    texts = list(map(str.strip, strip_fasttext_labels(lines.values())))
    rows = Block(list(lines), [labels, texts])
    return Table(reader, Record(1, ["label", "text"]), has_header=True, sample=rows)
