"""Classify a cell by comparing it with the other cells of its column."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum, auto
from itertools import filterfalse, islice, takewhile

from polarity_io.cells import (
    is_missing,
    is_number,
    normalize_label,
    normalize_text_label,
)

NUMERIC_SAMPLE_SIZE = 20  # cells that decide whether a column is numeric
MIN_FILLED_FRACTION = 0.02
TEXT_SAMPLE_SIZE = 200  # cells that a possible text is compared with
MIN_SIMILAR_FRACTION = 0.1  # of those cells
SENTENCE_WORD_COUNT = 5  # few column names have this many words
MIN_MISTYPED_LENGTH = 3  # a shorter label is one edit from names such as y and id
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


def is_sentence(cell: str) -> bool:
    words = list(islice(re.finditer(WORD, cell), SENTENCE_WORD_COUNT))
    return len(words) == SENTENCE_WORD_COUNT


def is_question(cell: str) -> bool:
    """Return whether `cell` ends like the column names of a survey, or "Spam?"."""
    return cell.rstrip().endswith(("?", "？"))


def is_within_one_edit(a: str, b: str) -> bool:
    """An edit adds, deletes or replaces a character, or swaps two adjacent ones."""
    prefix_length = sum(takewhile(bool, map(str.__eq__, a, b, strict=False)))
    a, b = a[prefix_length:], b[prefix_length:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a[1::-1] + a[2:] == b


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

    def is_like_texts(self, cell: str) -> bool:
        """Return whether `cell` is a sentence of a kind that its column often has."""
        if self.is_categorical or not is_sentence(cell):
            return False
        texts = list(islice(self.counts, TEXT_SAMPLE_SIZE))
        similar_count = sum(
            text != cell
            and is_sentence(text)
            and is_question(text) == is_question(cell)
            for text in texts
        )
        return similar_count >= MIN_SIMILAR_FRACTION * len(texts)

    def is_mistyped_label(self, cell: str) -> bool:
        """Return whether `cell` is one edit from exactly one value that recurs.

        These are names: "Class" above class1 and class2, "Spam?" above spam, and
        "Mood" above good, whose first letter differs in case too.
        """
        values = (value for value, count in self.counts.items() if count > 1)
        label_by_key = {normalize_text_label(value): value for value in values}
        cell_key = normalize_text_label(cell)
        keys = [key for key in label_by_key if is_within_one_edit(cell_key, key)]
        if len(keys) != 1 or len(keys[0]) < MIN_MISTYPED_LENGTH or is_question(cell):
            return False
        has_new_capital = cell.istitle() and label_by_key[keys[0]].islower()
        return not has_new_capital or cell_key[0] == keys[0][0]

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
