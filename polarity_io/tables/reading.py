"""Open a delimited table, or raise an error that names the cause."""

from polarity_io.lines import LineReader
from polarity_io.tables import diagnostics
from polarity_io.tables.delimiters import SAMPLE_SIZE
from polarity_io.tables.hints import HeaderHints
from polarity_io.tables.records import Record
from polarity_io.tables.sample import TableSample
from polarity_io.tables.table import DelimitedTable


def read_table(
    reader: LineReader,
    hints: HeaderHints,
    suggest_options: diagnostics.OptionSuggester,
    sample_size: int = SAMPLE_SIZE,
) -> DelimitedTable:
    """Detect the delimiter and the header, and advance the reader to the first row.

    The table has every column that the hints request. If its header is ambiguous, the
    error lists the options from `suggest_options`.
    """
    sample = TableSample(reader, hints, sample_size)
    rules = sample.build_rules(hints)
    first = sample.records[0]
    header: Record | None
    if hints.is_generated_header(first.cells):
        header = first
    else:
        header = None if hints.no_header else rules.find_header()
    table = sample.build_table(header)

    if not table.delimiter:
        diagnostics.check_single_column(sample, table, suggest_options)
    if not header:
        is_headerless = hints.no_header or rules.is_headerless()
        diagnostics.check_short_rows(sample, table, is_headerless)
        if not is_headerless:
            raise diagnostics.build_ambiguity_error(sample, suggest_options)
    if error := diagnostics.build_missing_column_error(sample, table):
        raise error

    line_count = header.last_line_number if header else first.line_number - 1
    reader.skip_lines(line_count - reader.line_number)
    return table
