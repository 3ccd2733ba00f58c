"""Validate and convert the texts and labels of a Python caller."""

from collections.abc import Callable, Collection, Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from polarity_io.cells import get_label_sort_key
from polarity_io.names import format_name_list, sanitize_name

MAX_LABELS = 300
MIN_TEXTS_PER_LABEL = 3  # two labels need this many for any text to be held out
# By label type, the function that converts a label's name back to that type.
LABEL_PARSERS: dict[str, Callable[[str], Any]] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": lambda name: name == "True",
}
# Each of these label types, and the Python types that it can represent.
NUMERIC_LABEL_TYPES: dict[str, set[type]] = {
    "bool": {bool},
    "int": {bool, int},
    "float": {bool, int, float},
}
NO_LABEL = -1
NON_COLUMN_TYPES = (str, bytes, Mapping, Set)  # iterable, but not over rows


class DataError(ValueError):
    """No model can be fitted to these texts and labels."""


class NestedColumnError(DataError, TypeError):
    """A column holds collections: it is a matrix, or a row has several labels."""


class TooFewLabelsError(DataError):
    """Its arguments are the problem, and each label's number of texts."""

    def __str__(self) -> str:
        problem, text_counts = self.args
        largest_counts = sorted([*text_counts, 0, 0])[-2:]
        missing_count = sum(
            max(MIN_TEXTS_PER_LABEL - int(n), 0) for n in largest_counts
        )
        return (
            f"{problem}; label at least {missing_count} more, so that two labels have "
            f"{MIN_TEXTS_PER_LABEL} different texts each"
        )


class EncodedLabels(NamedTuple):
    names: list[str]  # sorted
    label_type: str  # a key of LABEL_PARSERS
    y: np.ndarray  # (rows,): an index into `names`, or NO_LABEL


def convert_to_list(column: Iterable[Any]) -> list[Any]:
    """Return the column's values, with None for each missing value."""
    shape = getattr(column, "shape", None)
    if shape and shape[1:] == (1,):  # such as a DataFrame with one column
        column = np.asarray(column, object)[:, 0]
    elif (shape is not None and len(shape) != 1) or isinstance(
        column, NON_COLUMN_TYPES
    ):
        actual = type(column).__name__ + (f" of shape {shape}" if shape else "")
        raise TypeError(f"expected a list or one column, not a {actual}")
    values = column.tolist() if hasattr(column, "tolist") else column
    return [
        value if isinstance(value, str) else convert_to_scalar(value)
        for value in values
    ]


def convert_to_scalar(value: Any) -> Any:
    """Return a Python scalar, or None for NaN, NA and NaT."""
    if isinstance(value, bytes | bytearray):
        raise DataError(f"expected a str, found {value!r:.30}; decode the bytes first")
    if isinstance(value, Collection):
        actual = f"the {type(value).__name__} {value!r:.30}"
        raise NestedColumnError(f"expected a text or one label, found {actual}")
    if isinstance(value, np.generic):
        value = value.item()
    return None if str(value) in ("nan", "<NA>", "NaT") else value


def convert_texts(column: Iterable[Any]) -> list[str]:
    """Return the values as strings, with '' for each missing value.

    A number among strings is accepted, since pandas may have parsed a text as one.
    """
    values = convert_to_list(column)
    if not any(isinstance(value, str) for value in values):
        for value in values:
            if value is not None:
                raise DataError(
                    f"expected texts, but none is a string; the first is {value!r:.30}"
                )
    return ["" if value is None else str(value) for value in values]


def is_label(value: Any) -> bool:
    """Return whether `value` is neither missing nor blank."""
    return value is not None and bool(str(value).strip())


def infer_label_type(labels: Iterable[Any]) -> str:
    """Return the key of LABEL_PARSERS that can represent every label."""
    # The types are part of the keys, since 1, 1.0 and True are equal.
    typed_labels = dict.fromkeys((type(label), label) for label in labels)
    examples = {cls: label for cls, label in typed_labels if is_label(label)}
    if len({issubclass(cls, str) for cls in examples}) > 1:
        actual = " and ".join(f"{label!r:.30}" for label in examples.values())
        raise DataError(
            f"the labels have several types, as in {actual}; convert them to one type"
        )
    for name, types in NUMERIC_LABEL_TYPES.items():
        if examples.keys() <= types:
            return name
    return "str"


def format_label(label: Any, label_type: str) -> str:
    """Return a label's name in a model file: 1 is '1.0' if `label_type` is 'float'."""
    converters = {"bool": bool, "int": int, "float": float, "str": str}
    return sanitize_name(str(converters[label_type](label)))


def encode_labels(column: Iterable[Any], texts: list[str]) -> EncodedLabels:
    """Convert labels to indices. A row with a blank text counts as unlabelled."""
    labels = convert_to_list(column)
    if len(labels) != len(texts):
        raise DataError(f"there are {len(texts):,} texts but {len(labels):,} labels")
    label_type = infer_label_type(labels)
    rows = zip(labels, texts, strict=True)
    labels = [label if text and not text.isspace() else None for label, text in rows]
    unique_labels = filter(is_label, set(labels))
    name_by_label = {label: format_label(label, label_type) for label in unique_labels}
    names = sorted(set(name_by_label.values()) - {""}, key=get_label_sort_key)
    if len(names) < 2:
        actual = format_name_list(names) or "none"
        raise TooFewLabelsError(
            f"expected two labels or more on rows with text, found {actual}",
            [sum(map(is_label, labels))],
        )
    if len(names) > MAX_LABELS:
        raise DataError(
            f"{len(names):,} labels, such as {format_name_list(names[:3])}, are above "
            f"the limit of {MAX_LABELS}; is that column the label?"
        )
    index_by_label = {
        label: names.index(name) for label, name in name_by_label.items() if name
    }
    y = np.array([index_by_label.get(label, NO_LABEL) for label in labels])
    return EncodedLabels(names, label_type, y)
