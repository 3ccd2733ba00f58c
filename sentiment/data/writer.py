"""Serialize a table with added columns, in the format of the output's extension."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple
lazy import json

from polarity_io.cells import escape_formulas, restore_apostrophes
from polarity_io.errors import InputError
from polarity_io.lines import BOM, is_utf_8
from polarity_io.names import normalize_name, quote_name
from sentiment.data.formats import FORMAT_BY_EXTENSION, Format, get_extension
lazy from polarity_io.tables.quoting import format_cells
lazy from polarity_io.tables.table import Block
lazy from sentiment.data.json_lines import (
    JsonBlock,
    convert_to_cell,
    decode_json,
    encode_json,
    encode_label,
)
lazy from sentiment.data.reader import TextTable

# A column of labels, then columns of numbers. A row with no prediction has empty cells.
type PredictionColumns = list[list[str]]


class OutputOptions(NamedTuple):
    path: str  # its extension selects the format; "-" is standard output
    escape: bool  # whether CSV and TSV cells are escaped against formula injection


def choose_format(path: str, input_format: Format) -> Format:
    """The output's extension decides, and otherwise the input's format is kept."""
    return FORMAT_BY_EXTENSION.get(get_extension(path), input_format)


def choose_delimiter(path: str, input_delimiter: str = ",") -> str:
    """A .tsv file has tabs, and a .csv file never does. Otherwise keep the input's."""
    extension = get_extension(path)
    if extension == ".csv" and input_delimiter == "\t":
        return ","
    return "\t" if extension == ".tsv" else input_delimiter


def join_columns(columns: Sequence[Sequence[str]], delimiter: str) -> str:
    return "\n".join(map(delimiter.join, zip(*columns, strict=True))) + "\n"


def format_json_fields(
    names: Sequence[str], cells: Sequence[str], label_type: str
) -> str:
    """Format a label and its numbers as the members of a JSON object.

    'pos', '0.9000'  ->  "predicted": "pos", "probability": 0.9000
    """
    label, *numbers = cells
    values = [encode_label(label, label_type), *numbers]
    return ", ".join(
        f"{json.dumps(name, ensure_ascii=False)}: {value or 'null'}"
        for name, value in zip(names, values, strict=True)
    )


def remove_json_fields(source: str, names: list[str]) -> str:
    """Remove fields from a serialized object.

    If they are the last fields, the others keep their original formatting.
    """
    fields = decode_json(source)
    prefix, match, _ = source.rpartition(f', "{names[0]}": ')
    if match and list(fields)[-len(names) :] == names:
        return prefix + "}"
    return encode_json({name: fields[name] for name in fields if name not in names})


def add_suffix(names: Sequence[str], number: int) -> list[str]:
    """['a', 'b'] with 2  ->  ['a_2', 'b_2'].  The number 1 adds no suffix."""
    return [name if number == 1 else f"{name}_{number}" for name in names]


def build_unique_names(names: Sequence[str], header_keys: list[str]) -> list[str]:
    """Give all names the first suffix with which none is already in the header."""
    keys = set(header_keys)
    candidates = (add_suffix(names, number) for number in count(1))
    return next(
        candidate
        for candidate in candidates
        if keys.isdisjoint(map(normalize_name, candidate))
    )


class TableWriter:
    """Formats the rows of a table with added columns.

    A review keeps the input's encoding, and always has a header. If `previous_names`
    are given, they replace `added_names`, and existing columns with those names are
    overwritten. In a review, `escaped_count` counts the cells written so far that would
    have no added apostrophe without `output.escape`.
    """

    def __init__(
        self,
        source: TextTable,
        added_names: Sequence[str],
        label_type: str,
        output: OutputOptions,
        is_review: bool = False,
        previous_names: Sequence[str] = (),
    ) -> None:
        table = source.table
        path = output.path
        self.reader = table.reader
        self.label_type = label_type
        self.escape = output.escape
        self.is_review = is_review
        self.escaped_count = 0
        self.format = choose_format(path, source.format)  # fastText's is delimited
        default_delimiter = choose_delimiter(source.path)
        self.delimiter = choose_delimiter(path, table.delimiter or default_delimiter)
        is_csv = self.format is not Format.JSON_LINES and self.delimiter != "\t"
        is_unicode = not is_review or is_utf_8(table.reader.encoding)
        # Without a byte-order mark, Excel does not read a CSV file as UTF-8.
        self.has_bom = is_csv and is_unicode and path != "-"
        self.has_header = table.has_header or is_review
        self.header = (
            table.first_record.cells if table.has_header else generate_header(source)
        )

        names = table.names
        keys = list(map(normalize_name, self.header))
        self.added_names = list(previous_names) or build_unique_names(added_names, keys)
        self.overwritten_names = [name for name in previous_names if name in names]
        self.new_names = [
            name for name in self.added_names if name not in self.overwritten_names
        ]
        self.added_indices = list(map((names + self.new_names).index, self.added_names))
        if self.format is Format.JSON_LINES and len(set(self.header)) < len(
            self.header
        ):
            raise table.build_error("duplicate column names cannot be written as JSON")

    def format_cells(self, cells: Sequence[str]) -> Sequence[str]:
        if self.is_review and self.escape:
            pairs = zip(escape_formulas(cells), restore_apostrophes(cells), strict=True)
            self.escaped_count += sum(escaped != plain for escaped, plain in pairs)
        return format_cells(cells, self.escape)

    def format_header(self) -> str:
        """Return the byte-order mark and the header line, where the output has them."""
        bom = BOM if self.has_bom else ""
        if self.format is Format.JSON_LINES or not self.has_header:
            return bom
        return (
            bom
            + self.delimiter.join(self.format_cells(self.header + self.new_names))
            + "\n"
        )

    def format_rows(self, block: Block, predictions: PredictionColumns) -> str:
        if self.format is Format.JSON_LINES:
            rows = zip(*predictions, strict=True)
            sources = self.get_json_objects(block)
            return "".join(map(self.format_json_row, sources, rows, strict=True))
        if isinstance(block, JsonBlock):
            self.check_json_fields(block)
        labels, *numbers = predictions
        if self.delimiter == ";":
            numbers = [[cell.replace(".", ",") for cell in cells] for cells in numbers]
        columns = {
            j: self.format_cells(column)
            for j, column in enumerate(block.columns)
            if j not in self.added_indices
        }
        added_columns = [self.format_cells(labels), *numbers]
        columns.update(zip(self.added_indices, added_columns, strict=True))
        return join_columns([columns[j] for j in sorted(columns)], self.delimiter)

    def get_json_objects(self, block: Block) -> list[str]:
        """Return each row as a JSON object, in its original text if it has one."""
        if isinstance(block, JsonBlock):
            return [record.source for record in block.records]
        table = [self.header, *zip(*block.columns, strict=True)]
        header, *rows = table if self.escape else map(restore_apostrophes, table)
        return [encode_json(dict(zip(header, row, strict=True))) for row in rows]

    def format_json_row(self, source: str, added_cells: Sequence[str]) -> str:
        """Append the added cells to the serialized object `source`."""
        if self.overwritten_names:
            source = remove_json_fields(source, self.overwritten_names)
        input_fields = source[1:-1]
        comma = ", " if input_fields.strip() else ""
        added_fields = format_json_fields(
            self.added_names, added_cells, self.label_type
        )
        return f"{{{input_fields}{comma}{added_fields}}}\n"

    def check_json_fields(self, block: JsonBlock) -> None:
        """Raise InputError if a record has a field that the header lacks."""
        header = set(self.header)
        for line_number, fields, _ in block.records:
            for name in fields.keys() - header:
                if convert_to_cell(name) not in header:
                    raise self.reader.build_error(
                        line_number,
                        f"the field {quote_name(name)} is not in the first records, "
                        "so the table has no column for it; write a .jsonl file",
                    )


def get_first_row_number(source: TextTable, path: str) -> int:
    """Return the number that an editor shows for a reviewed table's first data row."""
    return 1 if choose_format(path, source.format) is Format.JSON_LINES else 2


def generate_header(source: TextTable) -> list[str]:
    """Name the columns of a table that has no header: text, label, column 3, ..."""
    header = source.table.names.copy()
    for j, role in zip(source.column_indices, ["text", "label"], strict=False):
        header[j] = role
    return header


def check_output_extension(path: str) -> None:
    """Reject the extension of a binary format, since the output is text."""
    if get_extension(path) in (".xlsx", ".xls", ".gz", ".zip"):
        raise InputError(
            f"{path}: the output is text; use the extension .csv, which Excel opens"
        )
