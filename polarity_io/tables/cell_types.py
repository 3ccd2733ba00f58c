"""Classify a cell by comparing it with the other cells of its column."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import filterfalse, islice
from typing import NamedTuple

from polarity_io.cells import is_missing, is_number, normalize_label

NUMERIC_SAMPLE_SIZE = 20  # cells that decide whether a column is numeric
MIN_FILLED_FRACTION = 0.02
TEXT_SAMPLE_SIZE = 200  # cells that a possible text is compared with
MIN_SIMILAR_FRACTION = 0.1  # of those cells
SENTENCE_WORD_COUNT = 4  # few column names have this many words
# Chinese has no spaces, and most of its words have two characters.
WORD = r"[\u4e00-\u9fff]{1,2}|[^\s\u4e00-\u9fff]+"  # slow to compile, so done on use


class CellType(Enum):
    NUMBER = auto()  # data: a number among numbers
    CATEGORY = auto()  # data: a value that recurs, as most in its column do
    WORD = auto()  # a header's: not a number, among numbers
    UNIQUE = auto()  # probably a header's: a unique value in a categorical column
    AMBIGUOUS = auto()  # in a categorical column: missing, a variant, or a new number


def is_almost_empty(column: Sequence[str]) -> bool:
    return len(list(filter(str.strip, column))) <= MIN_FILLED_FRACTION * len(column)


class TextShape(NamedTuple):
    word_count: int  # at most SENTENCE_WORD_COUNT
    is_question: bool  # as the column names of a survey are


def get_text_shape(cell: str) -> TextShape:
    words = list(islice(re.finditer(WORD, cell), SENTENCE_WORD_COUNT))
    return TextShape(len(words), cell.rstrip().endswith(("?", "？")))


class ColumnProfile:
    """The statistics of a column's sample. A known label counts as a category."""

    def __init__(self, column: Sequence[str], known_labels: Collection[str]) -> None:
        self.known_labels = known_labels
        values = list(islice(filterfalse(is_missing, column), NUMERIC_SAMPLE_SIZE))
        self.is_numeric = 2 * sum(map(is_number, values)) >= len(values) > 1
        self.is_almost_empty = is_almost_empty(column)
        self.counts = Counter(filter(str.strip, column))
        unique_count = list(self.counts.values()).count(1)
        self.mostly_recurs = 2 * unique_count < self.counts.total()
        # Nine cells in ten must recur, not counting one for the header.
        self.is_categorical = (
            unique_count < len(self.counts)
            and 10 * (unique_count - 1) < self.counts.total()
            and not self.is_almost_empty
        )
        categories = self.counts if self.is_categorical else ()
        self.variant_counts = Counter(map(normalize_label, categories))

    @cached_property
    def shape_counts(self) -> Counter[TextShape]:
        return Counter(map(get_text_shape, islice(self.counts, TEXT_SAMPLE_SIZE)))

    def is_like_texts(self, cell: str) -> bool:
        """Return whether `cell` is a phrase whose shape is common in a text column."""
        shape = get_text_shape(cell)
        if shape.word_count < 2 or self.is_categorical:
            return False
        similar_count = self.shape_counts[shape] - 1  # without the cell itself
        return similar_count >= MIN_SIMILAR_FRACTION * self.shape_counts.total()

    def classify_cell(self, cell: str, row_copy_count: int) -> CellType | None:
        """Return the type of `cell`, or None if the column gives no evidence.

        Its row occurs `row_copy_count` times, as a header does in concatenated files.
        """
        if is_missing(cell):
            return CellType.AMBIGUOUS if self.is_categorical else None
        if self.is_numeric and not is_number(cell):
            return CellType.WORD
        is_repeated = self.mostly_recurs and self.counts[cell] > row_copy_count
        if is_repeated or cell in self.known_labels:
            return CellType.CATEGORY
        if self.is_numeric:
            is_new_label = self.is_categorical and self.counts[cell] == 1
            return CellType.AMBIGUOUS if is_new_label else CellType.NUMBER
        if not self.is_categorical:
            return None
        if self.variant_counts[normalize_label(cell)] > 1:
            return CellType.AMBIGUOUS
        return CellType.UNIQUE if self.counts[cell] == 1 else None
