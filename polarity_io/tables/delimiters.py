"""Detect a table's delimiter from its first lines."""

import csv
from collections import Counter
from collections.abc import Set
from contextlib import suppress
from typing import Any, NamedTuple

from polarity_io.lines import MAX_LINE_LENGTH
from polarity_io.names import normalize_column_name

DELIMITERS = "\t;,|"  # a tie goes to the earlier one
SAMPLE_SIZE = 200  # non-empty lines that decide the delimiter and the header


class DelimiterScore(NamedTuple):
    delimiter: str | None  # None for a single column
    width: int = 1  # the most frequent cell count above 1
    consistency: float = 0  # the fraction of rows with that cell count
    has_name: bool = False  # whether some cell is a known column name


def score_delimiter(
    lines: list[str], delimiter: str, names: Set[str]
) -> DelimiterScore:
    """Measure how consistently a delimiter splits the lines. `names` are normalized."""
    csv.field_size_limit(MAX_LINE_LENGTH)
    scores = [DelimiterScore(delimiter)]
    quoting_modes: list[Any] = [csv.QUOTE_MINIMAL]
    if delimiter == "\t":  # many TSV files use no quoting
        quoting_modes.append(csv.QUOTE_NONE)
    for quoting in quoting_modes:
        parser = csv.reader(
            lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True
        )
        rows: list[list[str]] = []
        with suppress(csv.Error):  # a quoted cell exceeds the size limit
            rows.extend(parser)
        split_rows = [row for row in rows if len(row) > 1]
        cells = {*row for row in split_rows}
        has_name = not names.isdisjoint(map(normalize_column_name, cells))
        for width, count in Counter(map(len, split_rows)).most_common(1):
            scores.append(DelimiterScore(delimiter, width, count / len(rows), has_name))
    return max(scores, key=lambda score: score.consistency)


def detect_delimiter(
    lines: list[str], names: Set[str], min_width: int = 1
) -> DelimiterScore:
    """Return the delimiter that splits the most lines into the same number of cells.

    Among those that do so for over half of the lines, one that reveals a name is
    preferred. If none does, the lines are one column, unless `min_width` rules that
    out.
    """
    best = max(
        (score_delimiter(lines, delimiter, names) for delimiter in DELIMITERS),
        key=lambda score: (
            score.consistency > 0.5 and score.has_name,
            score.consistency,
        ),
    )
    threshold = 0.5 if min_width == 1 else 0
    return best if best.consistency > threshold else DelimiterScore(None)


def find_row_with_name(lines: list[str], name: str) -> list[str]:
    """Return the cells of a row in which one is `name`, with no spaces around it.

    Any delimiter may split the row. The result is empty if there is none, or no name.
    """
    csv.field_size_limit(MAX_LINE_LENGTH)
    key = normalize_column_name(name)
    for delimiter in DELIMITERS:
        with suppress(csv.Error):  # a quoted cell exceeds the size limit
            for row in csv.reader(lines, delimiter=delimiter):
                unpadded_cells = (cell for cell in row if cell == cell.strip())
                if key and key in map(normalize_column_name, unpadded_cells):
                    return row
    return []
