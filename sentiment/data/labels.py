"""Normalize a table's labels, and find the missing and the mistyped ones."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polarity_io.cells import (
    MISSING_VALUES,
    get_label_sort_key,
    match_labels,
    normalize_label,
)
from polarity_io.errors import InputError
from polarity_io.names import (
    format_name_list,
    normalize_name,
    quote_for_shell,
    sanitize_name,
)
from polarity_io.tables.table import Block
from sentiment.data.json_lines import (
    JsonBlock,
    JsonNumber,
    describe_nested_label,
    strip_singleton_list,
)
from sentiment.data.reader import TextTable
from sentiment.model.validation import (
    LABEL_PARSERS,
    MAX_LABELS,
    TooFewLabelsError,
)

# A rare label has fewer rows than both this count and this ratio to the majority label.
MIN_LABEL_COUNT = 3
MIN_LABEL_RATIO = 0.1
# Rare labels are likely typos if all their rows are within this count or this fraction
# of the labelled rows. Otherwise they are a long tail.
MAX_TYPO_COUNT = 2
MAX_TYPO_FRACTION = 0.02


@dataclass
class LabelledDataset:
    """`texts` and `labels` have one element for each row of the table."""

    source: TextTable
    rows: Block
    texts: list[str]
    labels: list[str]  # normalized; "" if the row is not used for training
    excluded_labels: dict[int, str]  # by row: a likely typo, or a repeated header's
    header_rows: list[int]  # that repeat the header
    long_tail_labels: dict[int, str]  # by row: a rare label that is used
    unlabelled_count: int  # rows with a text and no label
    textless_count: int  # non-empty rows with no text

    @cached_property
    def labelled_rows(self) -> list[int]:
        return [row for row, label in enumerate(self.labels) if label]

    @cached_property
    def excluded_data_labels(self) -> dict[int, str]:
        """The excluded labels by row, with "" for a repeated header."""
        return self.excluded_labels | dict.fromkeys(self.header_rows, "")

    @cached_property
    def labelled_texts(self) -> list[str]:
        return [self.texts[row] for row in self.labelled_rows]

    @cached_property
    def label_type(self) -> str:
        """The key of LABEL_PARSERS for the labels in use. Only JSON has types."""
        if not isinstance(self.rows, JsonBlock):
            return "str"
        name = self.rows.field_names[self.source.column_indices[1]]
        values = (self.rows.records[row].fields[name] for row in self.labelled_rows)
        types = {type(strip_singleton_list(value)) for value in values}
        if types == {JsonNumber}:
            return infer_number_type(set(self.labels) - {""})
        return "bool" if types == {bool} else "str"

    def get_column(self, index: int) -> Sequence[str]:
        return self.rows.columns[index]

    def get_line_number(self, row: int) -> int:
        """Return the line of the input file on which the row starts."""
        return self.rows.line_numbers[row]

    def encode_labels(self, label_names: list[str]) -> np.ndarray:
        """Return the index in `label_names` of each labelled row's label."""
        index_by_name = {name: index for index, name in enumerate(label_names)}
        return np.array([index_by_name[label] for label in self.labels if label])


def build_dataset(
    source: TextTable,
    unlabelled_values: Sequence[str] | None,
    known_labels: Sequence[str] = (),
) -> LabelledDataset:
    """Extract the texts and labels, excluding repeated headers and likely typos.

    `known_labels` are those of a model to evaluate, in which case no rare label is
    excluded.
    """
    (rows,) = source.blocks
    texts = source.get_texts(rows)
    cells = rows.columns[source.column_indices[1]]
    cell_counts = Counter(cells)
    check_label_cells(source, rows, cell_counts, unlabelled_values)

    label_by_cell = map_cells_to_labels(
        cell_counts, unlabelled_values or [], known_labels
    )
    labels = list(map(label_by_cell.__getitem__, cells))
    textless_rows = [row for row, text in enumerate(texts) if not text.strip()]
    for row in textless_rows:
        labels[row] = ""
    unlabelled_count = labels.count("") - len(textless_rows)
    textless_count = sum(
        isinstance(rows, JsonBlock)
        or any(column[row].strip() for column in rows.columns)
        for row in textless_rows
    )

    excluded_labels = {}
    header_text, header_label = (
        source.table.first_record.cells[j] for j in source.column_indices
    )
    if source.table.has_header and header_label in cell_counts:  # concatenated files
        excluded_labels = {
            row: label
            for row, label in enumerate(labels)
            if label and (texts[row], cells[row]) == (header_text, header_label)
        }
    header_rows = list(excluded_labels)
    for row in header_rows:
        labels[row] = ""
    long_tail_labels = {} if known_labels else find_rare_labels(labels)
    labelled_count = len(labels) - labels.count("")
    if len(long_tail_labels) <= max(MAX_TYPO_COUNT, MAX_TYPO_FRACTION * labelled_count):
        for row in long_tail_labels:
            labels[row] = ""
        excluded_labels = dict(sorted((excluded_labels | long_tail_labels).items()))
        long_tail_labels = {}
    if not any(labels):
        problem = "no row has both a text and a label"
        error = problem if known_labels else TooFewLabelsError(problem, [])
        raise InputError(f"{source.path}: {error}")
    return LabelledDataset(
        source=source,
        rows=rows,
        texts=texts,
        labels=labels,
        excluded_labels=excluded_labels,
        header_rows=header_rows,
        long_tail_labels=long_tail_labels,
        unlabelled_count=unlabelled_count,
        textless_count=textless_count,
    )


def check_label_cells(
    source: TextTable,
    rows: Block,
    cell_counts: Counter[str],
    unlabelled_values: Sequence[str] | None,
) -> None:
    """Raise InputError for a nested JSON label, or one that may be a missing value.

    A label such as NA is accepted only once the user has given --unlabelled.
    """
    cells = rows.columns[source.column_indices[1]]
    reader = source.table.reader
    if isinstance(rows, JsonBlock):
        for record, cell in zip(rows.records, cells, strict=True):
            if message := describe_nested_label(record, cell):
                raise reader.build_error(record.line_number, message)
    ambiguous = [cell for cell in cell_counts if normalize_name(cell) in MISSING_VALUES]
    if ambiguous and unlabelled_values is None:
        row_count = sum(cell_counts[cell] for cell in ambiguous)
        names = list(dict.fromkeys(map(sanitize_name, ambiguous)))
        arguments = " ".join(quote_for_shell(name, f'"{name}"') for name in names)
        raise reader.build_error(
            rows.line_numbers[cells.index(ambiguous[0])],
            f"the label {format_name_list(names)}, in {row_count:,} of the rows, may "
            f"be a missing value; give --unlabelled {arguments} if it is, or "
            '--unlabelled "" if it is a label',
        )


def map_cells_to_labels(
    cell_counts: Counter[str],
    unlabelled_values: Sequence[str],
    known_labels: Sequence[str],
) -> dict[str, str]:
    """Map each distinct cell to its label, or to '' if it means no label.

    The variants of a label get the model's spelling, or else the most frequent one.
    """
    matches = match_labels(cell_counts, known_labels)
    label_by_key = {normalize_label(cell): label for cell, label in matches.items()}
    unlabelled_cells = match_labels(unlabelled_values, cell_counts).values()
    label_by_key |= {normalize_label(cell): "" for cell in ["", *unlabelled_cells]}
    label_by_cell = {}
    for cell, _ in cell_counts.most_common():
        label = label_by_key.setdefault(normalize_label(cell), sanitize_name(cell))
        # A model trained from Python may have both "a" and "A".
        label_by_cell[cell] = cell if label and cell in known_labels else label
    return label_by_cell


def infer_number_type(label_names: set[str]) -> str:
    """Return the first type that parses `label_names` and keeps them distinct.

    1 and 2 -> "int";  1 and 2.5 -> "float";  the codes 1.1 and 1.10 -> "str"
    """
    for label_type in ("int", "float"):
        with suppress(ValueError):
            labels = set(map(LABEL_PARSERS[label_type], label_names))
            if len(labels) == len(label_names):
                return label_type
    return "str"


def find_rare_labels(labels: list[str]) -> dict[int, str]:
    """Return, by row, the labels below both MIN_LABEL_COUNT and MIN_LABEL_RATIO."""
    counts = Counter(filter(None, labels))
    min_count = min(MIN_LABEL_COUNT, MIN_LABEL_RATIO * max(counts.values(), default=0))
    rare_labels = {label for label, count in counts.items() if count < min_count}
    return {row: label for row, label in enumerate(labels) if label in rare_labels}


def find_unknown_labels(dataset: LabelledDataset, label_names: list[str]) -> list[str]:
    """Return the dataset's labels that a model lacks, sorted."""
    unknown_labels = set(dataset.labels) - {"", *label_names}
    sorted_labels = sorted(unknown_labels, key=get_label_sort_key)
    if len(sorted_labels) > MAX_LABELS:
        raise dataset.source.table.build_error(
            f"{len(sorted_labels):,} labels are unknown to the model, such as "
            f"{format_name_list(sorted_labels[:3])}; check the --label option"
        )
    return sorted_labels
