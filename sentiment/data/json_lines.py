"""Parse JSON Lines into table rows, and serialize JSON with its numbers unchanged."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from polarity_io.lines import LineReader
from polarity_io.tables.table import Block

MAX_JSON_DEPTH = 100
MULTIPLE_LABELS_MESSAGE = "this text has several labels; expected one"
NOT_JSON_LINES_MESSAGE = (
    "expected JSON Lines, with each row as an object on its own line"
)
JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
NON_ASCII_TEXT = re.compile(r"[^\x00-\x7f]+")

type JsonObject = dict[str, Any]


class JsonNumber(str):
    """A number as it was written, since a float would turn 19.90 into 19.9."""


class JsonRecord(NamedTuple):
    line_number: int
    fields: JsonObject
    source: str


@dataclass
class JsonBlock(Block):
    """Rows that can be written back as their original JSON."""

    records: list[JsonRecord]
    field_names: Sequence[str]  # of the columns


decode_json = json.JSONDecoder(
    parse_float=JsonNumber, parse_int=JsonNumber, parse_constant=JsonNumber
).decode


def encode_json(value: object) -> str:
    """Like json.dumps(), but keep numbers' spelling and non-ASCII characters.

    Only an unpaired surrogate is escaped, since UTF-8 cannot encode it.
    """
    if isinstance(value, JsonNumber):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(encode_json, value))}]"
    if isinstance(value, dict):
        fields = (
            f"{encode_json(key)}: {encode_json(item)}" for key, item in value.items()
        )
        return f"{{{', '.join(fields)}}}"
    text = json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()


def encode_label(name: str, label_type: str) -> str:
    """Serialize the label `name` as the type `label_type`, or as null if it is empty.

    A number keeps its spelling. JSON has no infinity, so that becomes a string.
    """
    if name and label_type == "bool":
        return name.lower()
    if label_type in ("int", "float") and JSON_NUMBER.fullmatch(name):
        return name
    return json.dumps(name or None, ensure_ascii=False)


def escape_non_ascii(text: str) -> str:
    """Replace each non-ASCII character of serialized JSON with its escape sequence."""
    return NON_ASCII_TEXT.sub(lambda match: json.dumps(match[0])[1:-1], text)


def is_json_object(line: str) -> bool:
    try:
        return isinstance(decode_json(line), dict)
    except ValueError, RecursionError:
        return False


def parse_json_records(reader: LineReader, lines: dict[int, str]) -> list[JsonRecord]:
    """Parse one object from each line. `lines` are by line number."""
    depth_message = f"this JSON is nested more than {MAX_JSON_DEPTH} deep"
    records = []
    for line_number, line in lines.items():
        try:
            fields = decode_json(line)
        except RecursionError:
            raise reader.build_error(line_number, depth_message) from None
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise reader.build_error(line_number, NOT_JSON_LINES_MESSAGE)
        bracket_count = line.count("[") + line.count("{")  # a cheap bound on the depth
        if bracket_count > MAX_JSON_DEPTH and measure_depth(fields) > MAX_JSON_DEPTH:
            raise reader.build_error(line_number, depth_message)
        records.append(JsonRecord(line_number, fields, line.strip()))
    return records


def build_json_block(records: list[JsonRecord], names: Sequence[str]) -> JsonBlock:
    columns = [
        [convert_to_cell(record.fields.get(name)) for record in records]
        for name in names
    ]
    line_numbers = [record.line_number for record in records]
    return JsonBlock(line_numbers, columns, records, names)


def measure_depth(value: object) -> int:
    """Return the nesting depth:  {"a": [1]}  ->  2."""
    depth = 0
    values = [value]
    while containers := [item for item in values if isinstance(item, list | dict)]:
        values = [
            *(item.values() if isinstance(item, dict) else item) for item in containers
        ]
        depth += 1
    return depth


def strip_singleton_list(value: object) -> object:
    """Return x for [x], None for [], and any other value unchanged."""
    while isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    return value


def convert_to_cell(value: object) -> str:
    """Convert a JSON value to text. [x] gives x, and other containers stay JSON."""
    value = strip_singleton_list(value)
    if value is None or (isinstance(value, JsonNumber) and value == "NaN"):
        return ""
    if isinstance(value, list | dict):
        value = encode_json(value)
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")  # as in any other file
    return text.encode(errors="ignore").decode()  # drops unpaired surrogates


def describe_nested_label(record: JsonRecord, cell: str) -> str:
    """Return an error message if the label is a list or an object, and otherwise ''."""
    values = record.fields.values()
    if not cell.startswith(("[", "{")) or cell in values or [cell] in values:
        return ""  # a string, even if it looks like JSON
    if cell.startswith("["):
        return MULTIPLE_LABELS_MESSAGE
    return "the label is nested; expected one value"
