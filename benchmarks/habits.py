"""The labelling habits that benchmarks.rounds simulates."""

import random
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.texts import Rows
from sentiment.model.reviewing import Review
from sentiment.model.serialization import FORMAT_VERSION
from sentiment.terms.words import split_words

INITIAL_LABEL_COUNT = 300
RARE_CLASS_FRACTION = 0.8  # of the initial labels


def sort_by_keyword(rows: Rows) -> Rows:
    """Put first the rows with a word that about INITIAL_LABEL_COUNT texts have."""
    words_by_text = {text: split_words(text, FORMAT_VERSION) for _, text in rows}
    frequencies = Counter(*dict.fromkeys(words_by_text[text]) for _, text in rows)
    keyword = min(
        filter(str.isalnum, frequencies),
        key=lambda word: abs(frequencies[word] - INITIAL_LABEL_COUNT),
    )
    return sorted(rows, key=lambda row: keyword not in words_by_text[row[1]])


def sort_by_rare_class(rows: Rows) -> Rows:
    """Reorder the rows so that most of the initial labels are the rarest ones."""
    counts = Counter(label for label, _ in rows)
    by_rarity = sorted(range(len(rows)), key=lambda i: counts[rows[i][0]])
    rare_indices = set(by_rarity[: round(RARE_CLASS_FRACTION * INITIAL_LABEL_COUNT)])
    order = sorted(range(len(rows)), key=lambda i: i not in rare_indices)
    return [rows[i] for i in order]


def sort_with_drift(rows: Rows) -> Rows:
    """Reorder the rows so that the share of one label grows toward the end."""
    rng = random.Random(0)
    return sorted(rows, key=lambda row: rng.random() ** (1 + (row[0] != rows[0][0])))


def compute_rare_skip_rates(true_labels: np.ndarray, _: Review) -> np.ndarray:
    """Skip a fifth of the rows that have one of the rarer half of the labels."""
    labels = [label for label, _ in Counter(true_labels).most_common()]
    return 0.2 * np.isin(true_labels, labels[len(labels) // 2 :])


def compute_hard_skip_rates(true_labels: np.ndarray, review: Review) -> np.ndarray:
    """Skip two fifths of the rows that the first review predicts wrongly."""
    return 0.4 * (true_labels != review.predicted)


def split_label(labels: np.ndarray, true_labels: np.ndarray, texts: np.ndarray) -> None:
    """Give a third of the majority label a new one, except in `labels`."""
    ((label, _),) = Counter(true_labels).most_common(1)
    true_labels[(true_labels == label) & [len(x) % 3 == 0 for x in texts]] = "new"


def clear_labels(labels: np.ndarray, *_: np.ndarray) -> None:
    """Clear three fifths of the labels."""
    labels[np.arange(len(labels)) % 5 > 1] = ""


class Habit(NamedTuple):
    sort_rows: Callable[[Rows], Rows] = list  # so that the initial labels come first
    initial_fraction: float = 0  # of the rows, instead of INITIAL_LABEL_COUNT
    table_fractions: tuple[float, ...] = (1, 1, 1, 1)  # of the rows, at each review
    compute_skip_rates: Callable[..., np.ndarray | float] = lambda *_: 0
    labels_carried_rows: bool = False
    empties_predictions: bool = False  # of every fifth row
    first_checked_round: int = 0
    edit_labels: Callable[..., None] = lambda *_: None  # before that round


HABITS = {
    "Daily rounds": Habit(),
    "A keyword search first": Habit(sort_by_keyword),
    "The rare class first": Habit(sort_by_rare_class),
    "Skipping rare rows": Habit(compute_skip_rates=compute_rare_skip_rates),
    "Skipping hard rows": Habit(compute_skip_rates=compute_hard_skip_rates),
    "Labelling them a round later": Habit(
        compute_skip_rates=compute_hard_skip_rates, labels_carried_rows=True
    ),
    "Splitting a label": Habit(
        table_fractions=(1,) * 6, first_checked_round=4, edit_labels=split_label
    ),
    "Emptying predictions": Habit(empties_predictions=True),
    "Clearing labels": Habit(first_checked_round=2, edit_labels=clear_labels),
    "Appending 25%": Habit(sort_with_drift, table_fractions=(0.8, 0.8, 1, 1)),
    "Appending 100%": Habit(
        sort_with_drift, table_fractions=(0.5, 0.5, 1, 1), labels_carried_rows=True
    ),
    "90% labelled, no audit": Habit(sort_by_keyword, 0.9, table_fractions=(1,)),
}
