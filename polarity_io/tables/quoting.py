"""Detect whether a TSV or single-column file uses quoting, and quote output cells."""

import csv
import re
from collections.abc import Sequence
from itertools import islice, tee

from polarity_io.cells import FORMULA_PREFIXES, escape_formulas, restore_apostrophes
from polarity_io.lines import LineReader

QUOTING_SAMPLE_CHARACTERS = 10_000_000
SPECIAL_CHARACTERS = [*',";\n\t|', *FORMULA_PREFIXES]
ALL_CELLS_QUOTED = re.compile(r'"[^"\t]*"(\t"[^"\t]*")+\n')


def detect_quoting(
    reader: LineReader, lines: list[str], delimiter: str, width: int
) -> bool | None:
    """Return whether quotes enclose cells, or None if no cell starts with one yet.

    `lines` are the reader's next lines. The decision is made once, from up to
    QUOTING_SAMPLE_CHARACTERS after the first such cell. Quotes are literal if one does
    not close at the end of its cell, or if they would join lines that are each a
    complete row. In that second case, other quoted cells make the file ambiguous.
    """
    has_quote = (line.startswith('"') or f'{delimiter}"' in line for line in lines)
    start = next((index for index, is_match in enumerate(has_quote) if is_match), None)
    if start is None:
        return None
    if ALL_CELLS_QUOTED.fullmatch(lines[start]):
        return True

    parser_lines, source_lines = tee(islice(reader.peek_lines(), start, None))
    parser = csv.reader(parser_lines, delimiter=delimiter, strict=True)
    joining_line_number = 0  # the first line at which quotes join complete rows
    has_other_quoting = False
    line_count = size = 0
    try:
        for cells in parser:
            source = list(islice(source_lines, parser.line_num - line_count))
            text = "".join(source)
            if are_complete_rows(source, delimiter, width):
                line_number = reader.line_number + start + line_count + 1
                joining_line_number = joining_line_number or line_number
                has_other_quoting |= '""' in text
            else:
                has_other_quoting |= delimiter.join(cells) != text.removesuffix("\n")
            line_count = parser.line_num
            size += len(text)
            if size > QUOTING_SAMPLE_CHARACTERS:
                break
    except csv.Error as error:
        # An oversized quoted cell is left for the record parser to report.
        source = list(islice(source_lines, parser.line_num - line_count))
        return "limit" in str(error) and not are_complete_rows(source, delimiter, width)
    if not joining_line_number or (width == 1 and reader.path.lower().endswith(".csv")):
        return True
    if has_other_quoting or width == 1:
        raise reader.build_error(
            joining_line_number,
            "ambiguous quote: it may enclose one multi-line cell, or be a literal "
            "character; save the table as a comma-delimited .csv file",
        )
    return False


def are_complete_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Return whether there are several lines, and each has the cells of a whole row."""
    rows = list(filter(str.strip, lines))
    return len(rows) > 1 and all(row.count(delimiter) >= width - 1 for row in rows)


def format_cells(cells: Sequence[str], escape: bool = True) -> Sequence[str]:
    """Quote the cells that a delimited file needs quoted, and `escape` formulas.

    A spreadsheet may split at another delimiter than the file's, so each gets quotes.
    """
    text = "".join(cells)
    if not any(character in text for character in SPECIAL_CHARACTERS):
        return cells  # fast path for most ids and labels
    return [
        f'"{cell.replace('"', '""')}"'
        if "," in cell
        or '"' in cell
        or ";" in cell
        or "\n" in cell
        or "\t" in cell
        or "|" in cell
        else cell
        for cell in (escape_formulas(cells) if escape else restore_apostrophes(cells))
    ]
