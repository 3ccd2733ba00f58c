"""Read a table in any supported format, and find its text and label columns."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from polarity_io.lines import BOM, LineReader
from polarity_io.tables.delimiters import SAMPLE_SIZE
from polarity_io.tables.hints import HeaderHints, parse_position
from polarity_io.tables.reading import read_table
from polarity_io.tables.records import Record
from polarity_io.tables.sample import peek_sample_lines
from polarity_io.tables.table import Block, DelimitedTable, Table
from sentiment.data import formats
from sentiment.data.columns import (
    ColumnSpec,
    is_generated_header,
    select_columns,
    suggest_column_options,
)
from sentiment.data.formats import Format
from sentiment.data.json_lines import (
    NOT_JSON_LINES_MESSAGE,
    build_json_block,
    convert_to_cell,
    parse_json_records,
)

MAX_CHARACTERS = 300_000_000  # in a labelled table, which is loaded into memory
LABELLED_SAMPLE_SIZE = 5_000  # rows, so that even among 300 labels each one recurs


@dataclass
class TextTable:
    table: Table
    format: Format
    column_indices: list[int]  # of the text and, in a labelled table, of the label
    blocks: Iterable[Block]  # every data row; a labelled table has a single block

    @property
    def path(self) -> str:
        return self.table.reader.path

    @property
    def column_names(self) -> list[str]:
        """The header's names for the text and the label, each "" if there is none."""
        has_header = self.table.has_header and self.format is not Format.FASTTEXT
        return [self.table.names[j] if has_header else "" for j in self.column_indices]

    def get_texts(self, block: Block) -> list[str]:
        return formats.strip_fasttext_labels(block.columns[self.column_indices[0]])


def open_delimited_table(
    reader: LineReader,
    specs: Sequence[ColumnSpec],
    no_header: bool,
    known_labels: Collection[str] = (),
) -> DelimitedTable:
    """Open a CSV or TSV table whose header may have the names in `specs`.

    A table to predict may have no label column to tell its header from its data, so
    there a header needs a known name.
    """
    is_labelled = len(specs) > 1
    hints = HeaderHints(
        arguments=[spec.requested for spec in specs],
        default_names=[
            spec.default_names
            for spec in specs
            if not spec.requested or parse_position(spec.requested)
        ],
        known_labels=known_labels,
        min_width=len(specs),
        infer_from_types=is_labelled,
        no_header=no_header,
        is_generated_header=is_generated_header,
    )
    suggest_options = partial(suggest_column_options, specs=specs)
    sample_size = LABELLED_SAMPLE_SIZE if is_labelled else SAMPLE_SIZE
    return read_table(reader, hints, suggest_options, sample_size)


def read_text_table(
    reader: LineReader, text_spec: ColumnSpec, no_header: bool
) -> TextTable:
    """Open a table to predict. Only a sample is loaded, and the rest is streamed."""
    first_lines = peek_sample_lines(reader)
    table: Table
    blocks: Iterable[Block]
    if formats.is_json_lines(reader.path, first_lines):
        file_format = Format.JSON_LINES
        sample = index_non_blank_lines(first_lines, reader.line_number + 1)
        table, names = parse_json_table(reader, sample)
        blocks = (
            build_json_block(parse_json_records(reader, lines), names)
            for lines in read_non_blank_lines(reader)
            if lines
        )
    else:
        file_format = Format.DELIMITED
        table = open_delimited_table(reader, [text_spec], no_header)
        blocks = table.read_blocks()
    column_indices = select_columns(table, table.sample, [text_spec])
    return TextTable(table, file_format, column_indices, blocks)


def read_labelled_table(
    reader: LineReader,
    specs: Sequence[ColumnSpec],
    no_header: bool,
    known_labels: Collection[str],
) -> TextTable:
    """Load a whole table, and find its text and label columns.

    A row with one of `known_labels` is never taken for the header.
    """
    first_lines = peek_sample_lines(reader)
    has_positions = any(parse_position(spec.requested) for spec in specs)
    if formats.is_json_lines(reader.path, first_lines):
        file_format = Format.JSON_LINES
        table, _ = parse_json_table(reader, load_lines(reader))
        rows = table.sample
    elif formats.is_fasttext(first_lines[0], has_positions):
        file_format = Format.FASTTEXT
        table = formats.parse_fasttext_table(reader, load_lines(reader))
        rows = table.sample
        specs = [spec._replace(requested=spec.requested or spec.role) for spec in specs]
    else:
        file_format = Format.DELIMITED
        table = open_delimited_table(reader, specs, no_header, known_labels)
        rows = load_rows(table)
    return TextTable(table, file_format, select_columns(table, rows, specs), [rows])


def parse_json_table(
    reader: LineReader, lines: dict[int, str]
) -> tuple[Table, list[str]]:
    """Return the table, and its field names as the records spell them."""
    records = parse_json_records(reader, lines)
    value_types = set(map(type, records[0].fields.values()))
    if len(records) == 1 and value_types == {dict}:  # pandas' table in one object
        raise reader.build_error(records[0].line_number, NOT_JSON_LINES_MESSAGE)
    names = list(dict.fromkeys(*record.fields for record in records))
    check_size(reader, len(records) * len(names))
    header = Record(records[0].line_number, list(map(convert_to_cell, names)))
    sample = build_json_block(records, names)
    return Table(reader, header, has_header=True, sample=sample), names


def index_non_blank_lines(lines: list[str], start: int) -> dict[int, str]:
    """Map line numbers, from `start`, to the lines that are not blank."""
    records = (line.removeprefix(BOM) for line in lines)  # of concatenated files
    return {number: line for number, line in enumerate(records, start) if line.strip()}


def read_non_blank_lines(reader: LineReader) -> Iterator[dict[int, str]]:
    for lines in reader.read_blocks():
        yield index_non_blank_lines(lines, reader.line_number - len(lines) + 1)


def load_lines(reader: LineReader) -> dict[int, str]:
    all_lines: dict[int, str] = {}
    size = 0
    for lines in read_non_blank_lines(reader):
        size += sum(map(len, lines.values()))
        check_size(reader, size)
        all_lines |= lines
    return all_lines


def load_rows(table: DelimitedTable) -> Block:
    """Concatenate all data rows into one block."""
    line_numbers: list[int] = []
    columns: list[list[str]] = [[] for _ in table.names]
    size = 0
    for block in table.read_blocks():
        line_numbers += block.line_numbers
        for column, cells in zip(columns, block.columns, strict=True):
            column += cells
            size += len(cells) + sum(map(len, cells))
        check_size(table.reader, size)
    return Block(line_numbers, columns)


def check_size(reader: LineReader, character_count: int) -> None:
    if character_count > MAX_CHARACTERS:
        message = f"the file exceeds the limit of {MAX_CHARACTERS:,} characters"
        raise reader.build_error(max(reader.line_number, 1), message)
