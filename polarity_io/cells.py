"""Classify and normalize cells: numbers, missing values, labels and formulas."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
lazy from decimal import Decimal

from polarity_io.names import normalize_name

NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]{1,9})?")
# A number whose separator may be decimal or group thousands: 1,234 but not 0,234.
AMBIGUOUS_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
MISSING_VALUES = {"na", "n/a", "#n/a", "nan", "null", "\\n", "?", "<na>"}  # lowercase
SIGNED_AMOUNT = re.compile(  # such as -1,234.50, -$5.00, +7% or -1 234,50 €
    r"[-+][$€£¥₹]?[.,]?\d[\d.,]*([ '\xa0\u202f]\d{3}[\d.,]*)*([eE][-+]?\d+)?"
    r"[ \xa0]?[%$€£¥₹]? *"
)
FORMULA_PREFIXES = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
BOOLEAN_VALUES = {"false": 0, "true": 1}
LEADING_ZEROS = re.compile(r"[-+]?(0+)[0-9]")

type LabelKey = tuple[Decimal | str, str]  # the value, and a number's leading zeros


class UnescapedCell(str):
    """A cell whose first apostrophe was removed on reading."""

    __slots__ = ()


def is_number(cell: str) -> bool:
    """Accept a decimal point or a decimal comma, but no thousands separator."""
    return NUMBER.fullmatch(cell.strip()) is not None


def is_missing(cell: str) -> bool:
    return not cell.strip() or cell.strip().lower() in MISSING_VALUES


def parse_number(label: str) -> Decimal | None:
    """Return the numeric value of `label`, or None if it has none or is ambiguous.

    '4,5' -> 4.5, but '1,000' -> None, since its comma may group thousands.
    """
    text = normalize_name(label).replace("\N{MINUS SIGN}", "-")
    if NUMBER.fullmatch(text) and not (
        "," in text and AMBIGUOUS_THOUSANDS.fullmatch(text)
    ):
        return Decimal(text.replace(",", "."))
    return None


def normalize_text_label(label: str) -> str:
    """' Pos.' -> 'pos', but '...' is unchanged."""
    return normalize_name(label).rstrip(". ") or normalize_name(label)


@lru_cache(maxsize=1_000)
def normalize_label(label: str) -> LabelKey:
    """Return a key that is equal for all variants of `label`.

    'Pos.' equals 'pos', '4' equals '4.0', '4,5' equals '4.5', and 'TRUE' equals '1'.
    '1.1' and '1.10' differ, as do '011' and '11', since they may be category codes.
    """
    number = parse_number(label)
    text = normalize_text_label(label)
    if text in BOOLEAN_VALUES:
        return Decimal(BOOLEAN_VALUES[text]), ""
    if number is None:
        return text, ""
    value = number if number == number.to_integral_value() else str(number)
    match = LEADING_ZEROS.match(text)
    return value, match[1] if match else ""


def match_labels(cells: Iterable[str], labels: Iterable[str]) -> dict[str, str]:
    """Map each cell that is a variant of one of `labels` to that label.

    Spreadsheets drop leading zeros, so they are ignored if only one label has the
    value: '6' matches '06'. But '011' does not match '11' if that is a cell too.
    """
    label_by_key = {normalize_label(label): label for label in labels}
    key_by_cell = {cell: normalize_label(cell) for cell in cells}
    cell_keys = set(key_by_cell.values())
    value_counts = Counter(value for value, _ in label_by_key)
    label_by_value = {
        value: label
        for (value, zeros), label in label_by_key.items()
        if value_counts[value] == 1 and (zeros or (value, "") not in cell_keys)
    }
    return {
        cell: label
        for cell, (value, zeros) in key_by_cell.items()
        if (label := label_by_key.get((value, zeros), label_by_value.get(value)))
    }


def get_label_sort_key(label: str) -> tuple[bool, Decimal | str, str]:
    """Sort numbers first, by value, and then the other labels, ignoring case."""
    number = parse_number(label)
    return (
        number is None,
        normalize_text_label(label) if number is None else number,
        label,
    )


def is_formula(cell: str) -> bool:
    """Return whether a spreadsheet may evaluate the cell, leading apostrophes aside."""
    text = cell.lstrip("'").lstrip()  # LibreOffice can trim spaces before it evaluates
    return text.startswith(FORMULA_PREFIXES) and not SIGNED_AMOUNT.fullmatch(text)


def escape_formulas(cells: Iterable[str]) -> list[str]:
    """Put an apostrophe before each formula, to prevent CSV injection."""
    initials = {"'", *FORMULA_PREFIXES}  # much faster to test than is_formula()
    return [
        "'" + cell if cell.lstrip()[:1] in initials and is_formula(cell) else cell
        for cell in cells
    ]


def unescape_formulas(cells: Iterable[str]) -> list[str]:
    """Remove the apostrophes that escape_formulas() adds."""
    return [
        UnescapedCell(cell[1:]) if cell.startswith("'") and is_formula(cell) else cell
        for cell in cells
    ]


def restore_apostrophes(cells: Iterable[str]) -> list[str]:
    """Return the cells as they were before unescape_formulas()."""
    return ["'" + cell if type(cell) is UnescapedCell else cell for cell in cells]
