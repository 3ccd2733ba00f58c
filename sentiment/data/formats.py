"""Detect a file's format, and read fastText's format as a table."""

import os
import re
from collections.abc import Iterable
from enum import Enum, auto
from itertools import islice

from polarity_io.lines import LineReader
from polarity_io.names import normalize_column_name
from polarity_io.tables.delimiters import SAMPLE_SIZE, detect_delimiter
lazy from polarity_io.tables.records import Record
lazy from polarity_io.tables.table import Block, Table
lazy from sentiment.data.json_lines import MULTIPLE_LABELS_MESSAGE, parse_json_object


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


def is_table(reader: LineReader, text_column: str) -> bool:
    """Return whether the input is a table, and not one text per line.

    A table has a table extension or a header with `text_column`. A named file with
    a tab in every line is one too.
    """
    if get_extension(reader.path) in FORMAT_BY_EXTENSION:
        return True
    # Do not wait for a whole sample unless the lines that have arrived show a header.
    if reader.is_stream and not has_column(
        select_sample(reader.peek_block()), text_column
    ):
        return False
    lines = select_sample(reader.peek_lines())
    has_two_cells = any("\t" in line.strip() for line in lines)
    if reader.path != "-" and has_two_cells and all("\t" in line for line in lines):
        return not is_fasttext(lines[0], has_positions=False)
    return has_column(lines, text_column)


def select_sample(lines: Iterable[str]) -> list[str]:
    """Return the non-blank lines among the first SAMPLE_SIZE."""
    return list(filter(str.strip, islice(lines, SAMPLE_SIZE)))


def has_column(lines: list[str], name: str) -> bool:
    """Return whether `lines` start a table, or JSON Lines, with the column `name`."""
    if not lines or not name:
        return False
    key = normalize_column_name(name)
    if JSON_START.match(lines[0]):
        return key in map(normalize_column_name, parse_json_object(lines[0]))
    is_single_column = normalize_column_name(lines[0].strip('"\n')) == key
    return is_single_column or detect_delimiter(lines, {key}).has_name


def is_json_lines(path: str, first_lines: list[str]) -> bool:
    """Detect JSON by extension or content. An array counts, to get a clear error."""
    has_extension = FORMAT_BY_EXTENSION.get(get_extension(path)) is Format.JSON_LINES
    return has_extension or JSON_START.match("".join(first_lines[:3])) is not None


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
