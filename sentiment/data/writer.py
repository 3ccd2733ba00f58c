"""Serialize a table with added columns, in the format of the output's extension."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import NamedTuple
lazy import json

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
    """Return the format for the extension of `path`, or else `input_format`."""
    return FORMAT_BY_EXTENSION.get(get_extension(path), input_format)


def choose_delimiter(path: str, input_delimiter: str = ",") -> str:
    """Return the delimiter for the extension of `path`, or else `input_delimiter`."""
    extension = get_extension(path)
    if extension == ".csv" and input_delimiter == "\t":
        return ","
    return "\t" if extension == ".tsv" else input_delimiter


def join_columns(columns: Sequence[Sequence[str]], delimiter: str) -> str:
    """Return a line for each row of `columns`, with `delimiter` between the cells."""
    return "\n".join(map(delimiter.join, zip(*columns, strict=True))) + "\n"


def format_json_fields(
    names: Sequence[str], cells: Sequence[str], label_type: str
) -> str:
    """Format `cells`, a label and then numbers, as the JSON fields `names`.

    'pos', '0.9000'  ->  "predicted": "pos", "probability": 0.9000
    """
    label, *numbers = cells
    values = [encode_label(label, label_type), *numbers]
    return ", ".join(
        f"{json.dumps(name, ensure_ascii=False)}: {value or 'null'}"
        for name, value in zip(names, values, strict=True)
    )


def remove_json_fields(source: str, names: list[str]) -> str:
    """Remove the fields `names` from the JSON object `source`.

    If they are the last fields, the others keep their original formatting.
    """
    fields = decode_json(source)
    prefix, match, _ = source.rpartition(f', "{names[0]}": ')
    if match and list(fields)[-len(names) :] == names:
        return prefix + "}"
    return encode_json({name: fields[name] for name in fields if name not in names})


def add_suffix(names: Sequence[str], number: int) -> list[str]:
    """Append _`number` to each of `names`, unless `number` is 1."""
    return [name if number == 1 else f"{name}_{number}" for name in names]


def build_unique_names(names: Sequence[str], header_keys: list[str]) -> list[str]:
    """Return `names` with the first suffix that puts none of them in `header_keys`."""
    keys = set(header_keys)
    candidates = (add_suffix(names, number) for number in count(1))
    return next(
        candidate
        for candidate in candidates
        if keys.isdisjoint(map(normalize_name, candidate))
    )


class TableWriter:
    """Formats the rows of `source` with the columns `added_names`.

    A review (`is_review`) keeps the input's encoding, and always has a header.
    If `previous_names` are given, they replace `added_names`, and existing columns
    with those names are overwritten.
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
        self.format_cells = partial(format_cells, escape=output.escape)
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
            raise table.make_error("duplicate column names cannot be written as JSON")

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
        """Return the lines of `block` with their `predictions`."""
        if self.format is Format.JSON_LINES:
            rows = zip(*predictions, strict=True)
            sources = self.get_json_objects(block)
            return "".join(map(self.format_json_row, sources, rows, strict=True))
        if isinstance(block, JsonBlock):
            self.check_json_fields(block)
        labels, *numbers = predictions
        if self.delimiter == ";":
            numbers = [[cell.replace(".", ",") for cell in cells] for cells in numbers]
        columns = [
            *map(self.format_cells, block.columns),
            *([] for _ in self.new_names),
        ]
        added_columns = [self.format_cells(labels), *numbers]
        for j, column in zip(self.added_indices, added_columns, strict=True):
            columns[j] = column
        return join_columns(columns, self.delimiter)

    def get_json_objects(self, block: Block) -> list[str]:
        """Return each row of `block` as a JSON object, in its original text if any."""
        if isinstance(block, JsonBlock):
            return [record.source for record in block.records]
        rows = zip(*block.columns, strict=True)
        return [encode_json(dict(zip(self.header, row, strict=True))) for row in rows]

    def format_json_row(self, source: str, added_cells: Sequence[str]) -> str:
        """Return the line of the JSON object `source` with `added_cells`."""
        if self.overwritten_names:
            source = remove_json_fields(source, self.overwritten_names)
        input_fields = source[1:-1]
        comma = ", " if input_fields.strip() else ""
        added_fields = format_json_fields(
            self.added_names, added_cells, self.label_type
        )
        return f"{{{input_fields}{comma}{added_fields}}}\n"

    def check_json_fields(self, block: JsonBlock) -> None:
        """Raise InputError if a record in `block` has a field with no column."""
        header = set(self.header)
        for line_number, fields, _ in block.records:
            for name in fields.keys() - header:
                if convert_to_cell(name) not in header:
                    raise self.reader.make_error(
                        line_number,
                        f"the field {quote_name(name)} is not in the first records, "
                        "so the table has no column for it; write a .jsonl file",
                    )


def get_first_row_number(source: TextTable, path: str) -> int:
    """Return the number of the first data row in a review of `source` at `path`."""
    return 1 if choose_format(path, source.format) is Format.JSON_LINES else 2


def generate_header(source: TextTable) -> list[str]:
    """Return column names for `source`, which has no header."""
    header = source.table.names.copy()
    for j, role in zip(source.column_indices, ["text", "label"], strict=False):
        header[j] = role
    return header


def check_output_extension(path: str) -> None:
    """Raise InputError if `path` has the extension of a binary format."""
    if get_extension(path) in (".xlsx", ".xls", ".gz", ".zip"):
        raise InputError(
            f"{path}: the output is text; use the extension .csv, which Excel opens"
        )
