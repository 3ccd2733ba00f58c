"""Errors for a table whose header is missing, misplaced or ambiguous."""

import re
from collections.abc import Callable, Iterable
from itertools import islice, takewhile

from polarity_io.errors import InputError
from polarity_io.names import (
    format_alternatives,
    format_name_list,
    normalize_column_name,
)
from polarity_io.tables.candidates import MAX_PREAMBLE_ROWS
from polarity_io.tables.delimiters import DELIMITERS
from polarity_io.tables.records import get_trimmed_width
from polarity_io.tables.sample import SPACES_MESSAGE, TableSample
from polarity_io.tables.table import Table

MAX_SEARCHED_LINES = 2_000  # for a misplaced header, to name it in an error
MAX_SUGGESTIONS = 10

# Yields each complete set of options that could select a table's columns, as a mapping
# from an option such as "--label" to a column index.
type OptionSuggester = Callable[[Table], Iterable[dict[str, int]]]


class MissingColumnError(InputError):
    """A table lacks a requested column."""


def check_single_column(
    sample: TableSample, table: Table, suggest_options: OptionSuggester
) -> None:
    """Reject a table with no delimiter if it needs more columns, or may have them.

    A name above lines with commas is either the header of one column, or the preamble
    of a CSV table.
    """
    if sample.is_name_above_commas and not sample.hints.get_requested_names():
        raise table.build_error(
            "this row is either a preamble or the header of one column with commas in "
            f"its cells; give {format_options(sample, table, suggest_options)} if it "
            "is the header, or else delete it"
        )
    if sample.hints.min_width > 1:
        hint = describe_misplaced_header(sample, table) or f"; {SPACES_MESSAGE}"
        cells = format_name_list(table.first_record.cells)
        message = (
            f"expected {sample.hints.min_width} columns or more, found only {cells}"
        )
        raise table.build_error(message + hint)


def check_short_rows(sample: TableSample, table: Table, is_headerless: bool) -> None:
    """Reject short rows at the start of a table in which no header was found.

    Unless the table is known to have no header, they may still be a preamble, and are
    left to the error about an ambiguous header.
    """
    width = sample.width
    short_rows = list(takewhile(lambda row: len(row.cells) < width, sample.records))
    if short_rows and get_trimmed_width(short_rows[-1].cells) == width - 1 > 1:
        raise sample.reader.build_error(
            short_rows[-1].line_number,
            f"this row has {width - 1} cells, but most rows have {width}; add the "
            "missing cell (a header must also name a column of row names), and "
            f"quote any cell that contains {table.delimiter!r}",
        )
    if short_rows and is_headerless:
        hint = describe_misplaced_header(sample, table) or (
            "; an empty cell also needs its delimiter, and a preamble needs a header"
        )
        raise table.build_error(
            f"expected {width} cells delimited by {table.delimiter!r}, as in most "
            f"rows, but found {len(table.names)}{hint}"
        )


def build_missing_column_error(sample: TableSample, table: Table) -> InputError | None:
    """Return an error for the first requested name that the table lacks, if any."""
    for name in sample.hints.get_requested_names(len(table.names)):
        if not table.find_columns_by_name(name):
            error = table.build_error(table.describe_missing_column(name))
            return MissingColumnError(
                f"{error}{describe_misplaced_header(sample, table)}"
            )
    return None


def build_ambiguity_error(
    sample: TableSample, suggest_options: OptionSuggester
) -> InputError:
    """Return an error that lists each possible header, with the options for it.

    If no usable header has the requested names, the error is about those instead.
    """
    headers = sample.build_rules(sample.hints).get_possible_headers()
    tables = list(map(sample.build_table, headers))
    sentences = []
    name_error = None
    has_usable_header = False
    for header, table in zip(headers, tables, strict=True):
        options = format_options(sample, table, suggest_options)
        error = build_missing_column_error(sample, table)
        name_error = name_error or error
        has_usable_header |= bool(options and not error)
        if options:
            action = f"give {options}"
        elif table.preamble_line_numbers:
            action = "delete the rows above it"
        else:
            action = "give its columns plain names"
        names = format_name_list(header.cells)
        sentences.append(f"If it is line {header.line_number} ({names}), {action}")
    if name_error and not has_usable_header:
        return name_error

    table = sample.build_table(None)
    if len(table.names) < sample.width:
        action = f"line {table.first_record.line_number} needs {sample.width} cells"
    else:
        action = (
            f"give {format_options(sample, table, suggest_options) or '--no-header'}"
        )
    sentences.append(f"If there is none, {action}")
    hint = describe_misplaced_header(sample, tables[0])
    return tables[0].build_error(
        f"the header is ambiguous{hint}. {'. '.join(sentences)}"
    )


def format_options(
    sample: TableSample, table: Table, suggest_options: OptionSuggester
) -> str:
    """Join the suggestions with "or", omitting any that would select another header."""
    alternatives = []
    for indices in islice(suggest_options(table), MAX_SUGGESTIONS):
        values = {option: table.format_columns([j]) for option, j in indices.items()}
        text = " ".join(f"{option} {value}" for option, value in values.items())
        arguments = [value.strip('"') for value in values.values()]
        hints = sample.hints._replace(arguments=arguments, default_names=())
        if not table.has_header:
            alternatives.append(f"--no-header {text}")
        elif sample.build_rules(hints).find_header() == table.first_record:
            alternatives.append(text)
    return format_alternatives(alternatives)


def describe_misplaced_header(sample: TableSample, table: Table) -> str:
    """Return a hint if exactly one later line has the known names, and otherwise ''."""
    hints, reader = sample.hints, sample.reader
    names = hints.get_known_names()
    column_count = len(hints.get_requested_names()) or len(hints.default_names)
    min_name_count = 2 if column_count > 1 else 1
    line_count = len(sample.lines) if reader.is_stream else MAX_SEARCHED_LINES
    matches = []
    for index, line in enumerate(islice(reader.peek_lines(), line_count)):
        cells = re.split(f"[{DELIMITERS}]", line.replace('"', ""))
        if len(names.intersection(map(normalize_column_name, cells))) >= min_name_count:
            matches.append(reader.line_number + index + 1)
    if len(matches) != 1 or matches[0] <= table.first_record.line_number:
        return ""
    return (
        f"; if line {matches[0]} is the header, move it to the top: it may follow "
        f"at most {MAX_PREAMBLE_ROWS} preamble rows, and no data rows"
    )
