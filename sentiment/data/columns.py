"""Infer the text and label columns, or raise an error that lists the candidates."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product, starmap
from typing import NamedTuple

from polarity_io.names import (
    format_alternatives,
    normalize_column_name,
    normalize_name,
    quote_name,
)
from polarity_io.tables.cell_types import is_almost_empty
from polarity_io.tables.delimiters import SAMPLE_SIZE
from polarity_io.tables.table import Block, Table
from sentiment.model.validation import MAX_LABELS
from sentiment.terms.words import UNSPACED_CHARACTER

DEFAULT_NAMES = {
    "text": {
        "text",
        "review",
        "comment",
        "sentence",
        "tweet",
        "message",
        "content",
        "body",
    },
    "label": {"label", "labels", "sentiment", "polarity"},
}
ADDED_COLUMN = re.compile(r"(predicted|probability|doubt|audit|p\(.*\))(_\d+)?")
LETTER = re.compile(r"[^\W\d]")
# Slow to compile and seldom needed, so it is compiled on use.
MULTIPLE_WORDS = rf"[^\W\d]\W? +\S|{UNSPACED_CHARACTER.pattern}"


class ColumnSpec(NamedTuple):
    """What is known about a column to find."""

    role: str  # "text" or "label"
    requested: str  # the option's value: a name, a position from 1, or ""
    training_name: str  # the column's name in the model's training table, or ""

    @property
    def default_names(self) -> set[str]:
        training_names = {normalize_column_name(self.training_name)} - {""}
        return DEFAULT_NAMES[self.role] | training_names


def is_generated_header(cells: Sequence[str]) -> bool:
    """Return whether a row has two of the names that predict and review add."""
    return sum(ADDED_COLUMN.fullmatch(cell) is not None for cell in cells) > 1


class ColumnFinder:
    """Finds the candidates for the text and the label, by name and then by content."""

    def __init__(self, table: Table, rows: Block) -> None:
        self.table = table
        self.columns = rows.columns

    @cached_property
    def row_count(self) -> int:
        """The number of non-empty rows."""
        rows = zip(*self.columns, strict=True)
        return sum(any(map(str.strip, row)) for row in rows)

    @cached_property
    def usable_columns(self) -> list[int]:
        """All columns except those with predictions, and unused ones with no name."""
        is_reviewed = is_generated_header(self.table.names)
        columns = []
        for j, name in enumerate(map(normalize_name, self.table.names)):
            if not self.table.has_header:
                is_usable = any(map(str.strip, self.columns[j]))
            elif not name:
                is_usable = not is_almost_empty(self.columns[j])
            else:  # on its own, a column named doubt or audit is the user's
                is_own = name in ("doubt", "audit") and not is_reviewed
                is_usable = is_own or not ADDED_COLUMN.fullmatch(name)
            if is_usable:
                columns.append(j)
        return columns

    def find_candidates(
        self, specs: Sequence[ColumnSpec]
    ) -> dict[ColumnSpec, list[int]]:
        candidates = {spec: self.find_by_name(spec) for spec in specs}
        unresolved = [spec for spec in specs if not candidates[spec]]
        # Label, text, and label again: resolving the text may leave one candidate.
        for spec in unresolved[::-1] + unresolved[1:]:
            assigned = [
                columns for other, columns in candidates.items() if other != spec
            ]
            available = [j for j in self.usable_columns if [j] not in assigned]
            candidates[spec] = self.find_by_content(spec, available)
        return candidates

    def sort_choices(self, spec: ColumnSpec, candidates: list[int]) -> list[int]:
        """Return the columns to offer in an error: the candidates, or else all.

        For the text, the column with the most letters comes first.
        """
        columns = candidates or list(range(len(self.table.names)))
        if spec.role == "text":
            return sorted(columns, key=self.count_letters, reverse=True)
        return columns

    def count_letters(self, column: int) -> int:
        return sum(map(str.isalpha, "".join(self.columns[column][:SAMPLE_SIZE])))

    def find_by_name(self, spec: ColumnSpec) -> list[int]:
        """Match the requested name, else the training name, else a default name."""
        if spec.requested:
            return self.table.find_columns(spec.requested)
        if spec.training_name:
            return self.table.find_columns_by_name(spec.training_name)
        columns = [
            j
            for j, name in enumerate(self.table.names)
            if normalize_name(name) in DEFAULT_NAMES[spec.role]
        ]
        if spec.role == "text" and len(self.table.names) > 2:
            # A column "review" may hold only numbers, and "comment" only a few notes.
            return list(filter(self.is_mostly_text, columns))
        return columns

    def is_mostly_text(self, column: int) -> bool:
        """Return whether at least half of the rows have a letter in this column."""
        text_count = sum(map(bool, map(LETTER.search, self.columns[column])))
        return 2 * text_count >= self.row_count

    def find_by_content(self, spec: ColumnSpec, columns: list[int]) -> list[int]:
        """A label repeats its values. A text has several words, or else letters."""
        if spec.training_name:
            # The training column is missing, and content cannot identify a replacement.
            return columns
        if spec.role == "label":
            return self.find_categorical(columns)
        sentence_columns = self.find_matching(re.compile(MULTIPLE_WORDS), columns)
        return sentence_columns or self.find_matching(LETTER, columns)

    def find_categorical(self, columns: list[int]) -> list[int]:
        """Return the `columns` whose values repeat, or are half missing."""
        repeating_columns = []
        categorical_columns = []
        for j in columns:
            values = normalize_non_blank_cells(self.columns[j])
            unique_count = len(set(values))
            has_repeats = unique_count < min(len(values), max(5, len(values) * 2 / 3))
            is_half_empty = 2 * len(values) <= self.row_count
            if has_repeats:
                repeating_columns.append(j)
            if unique_count <= MAX_LABELS and (has_repeats or is_half_empty):
                categorical_columns.append(j)
        return (categorical_columns or repeating_columns) if repeating_columns else []

    def find_matching(self, pattern: re.Pattern[str], columns: list[int]) -> list[int]:
        """Return the columns in which some cell matches."""
        return [j for j in columns if any(map(pattern.search, self.columns[j]))]


def normalize_non_blank_cells(cells: Sequence[str]) -> list[str]:
    return [value for cell in cells if (value := cell.strip().lower())]


def select_columns(table: Table, rows: Block, specs: Sequence[ColumnSpec]) -> list[int]:
    """Return one column index for each spec, or raise an error with the choices."""
    for spec in specs:
        if spec.requested and not table.find_columns(spec.requested):
            raise table.build_error(table.describe_missing_column(spec.requested))
    finder = ColumnFinder(table, rows)
    candidates = finder.find_candidates(specs)
    messages = [
        describe_ambiguity(finder, spec, columns)
        for spec, columns in candidates.items()
        if len(columns) != 1
    ]
    if messages:
        raise table.build_error(". Also, ".join(messages))
    column_indices = [columns[0] for columns in candidates.values()]
    if len(set(column_indices)) < len(column_indices):
        name = quote_name(table.names[column_indices[0]])
        message = f"{name} is both the text and the label; expected different columns"
        raise table.build_error(message)
    return column_indices


def suggest_column_options(
    table: Table, specs: Sequence[ColumnSpec]
) -> Iterator[dict[str, int]]:
    """Yield each plausible assignment, such as {"--text": 1, "--label": 0}."""
    finder = ColumnFinder(table, table.sample)
    choices = starmap(finder.sort_choices, finder.find_candidates(specs).items())
    for indices in product(*choices):
        if len(set(indices)) == len(indices):
            yield {f"--{spec.role}": j for spec, j in zip(specs, indices, strict=True)}


def describe_ambiguity(
    finder: ColumnFinder, spec: ColumnSpec, candidates: list[int]
) -> str:
    """Say why no single column was found, and list the option for each choice."""
    table = finder.table
    if not candidates:
        problem = f"no {spec.role} column was found"
    elif spec.training_name and not table.find_columns_by_name(spec.training_name):
        name = quote_name(spec.training_name)
        problem = f"the model's {spec.role} column, {name}, is missing"
    else:
        problem = f"more than one column could be the {spec.role}"
    options = []
    for j in finder.sort_choices(spec, candidates):
        values = normalize_non_blank_cells(finder.columns[j])
        statistics = f"{len(values):,} filled, {len(set(values)):,} distinct"
        argument = table.format_columns([j])
        if argument.isdecimal():
            statistics = f"{quote_name(table.first_record.cells[j])}: {statistics}"
        options.append(f"--{spec.role} {argument} ({statistics})")
    row_count = len(finder.columns[0])
    return (
        f"{problem}; based on {row_count:,} rows, give {format_alternatives(options)}"
    )
