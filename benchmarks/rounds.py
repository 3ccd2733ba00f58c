"""Simulate labelling in rounds: python -m benchmarks.rounds.

A user who knows the true labels labels a few rows, and then more after each review. The
first table checks the audit's intervals, and the second compares ways to choose rows.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

import sentiment
from benchmarks.texts import Rows, load_public_datasets
from polarity_io.errors import run_program
from sentiment.model.reviewing import Review
from sentiment.model.serialization import FORMAT_VERSION
from sentiment.terms.words import split_words

ROW_COUNT = 3_000
INITIAL_LABEL_COUNT = 300
LABELS_PER_ROUND = 100
ROUND_COUNT = 3
RARE_CLASS_FRACTION = 0.8  # of the initial labels
SKIP_PROBABILITY = 0.2  # of a row with one of the rarer half of the labels
TRIAL_COUNT = 5  # for each dataset and habit, both with and without duplicates
STRATEGY_ROUND_COUNT = 7
STRATEGY_DATASET_NAMES = ("banking77", "sst2", "trec6")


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


class Habit(NamedTuple):
    sort_rows: Callable[[Rows], Rows] = list  # so that the initial labels come first
    initial_fraction: float | None = None  # of the rows, instead of INITIAL_LABEL_COUNT
    skips_rare_rows: bool = False
    appended_fraction: float = 0  # of the rows, before each review but the first
    round_count: int | None = None  # instead of ROUND_COUNT


HABITS = {
    "Daily rounds": Habit(),
    "A keyword search first": Habit(sort_by_keyword),
    "The rare class first": Habit(sort_by_rare_class),
    "Skipping rare rows": Habit(skips_rare_rows=True),
    "Appending rows": Habit(appended_fraction=0.05),
    "90% labelled, no audit": Habit(sort_by_keyword, 0.9, round_count=0),
}


class Interval(NamedTuple):
    figure: str  # "accuracy" or "shares"
    coverage: float  # the fraction of the intervals that contain the truth
    width: float


def sample_rows(rows: Rows, has_duplicates: bool, rng: random.Random) -> Rows:
    """Return ROW_COUNT rows. With duplicates, their frequencies follow Zipf's law."""
    rows = [(label, text) for label, text in rows if text]
    sample = rng.sample(rows, min(len(rows), ROW_COUNT))
    if not has_duplicates:
        return sample
    frequencies = [1 / (rank + 10) for rank in range(len(sample))]
    return rng.choices(sample, frequencies, k=len(sample))


def get_predictions(review: Review) -> np.ndarray:
    return np.array(review.model.labels)[review.probabilities.argmax(axis=1)]


def check_intervals(
    review: Review, previous: Review | None, true_labels: np.ndarray
) -> Iterator[Interval]:
    """Compare the intervals that `review` has with the truth."""
    if previous and review.accuracy_interval:
        is_correct = get_predictions(previous) == true_labels[: len(previous.audit)]
        truth = is_correct[~np.isnan(previous.audit)].mean()
        lower, upper = review.accuracy_interval
        yield Interval("accuracy", float(lower <= truth <= upper), upper - lower)
    if review.share_intervals is not None:
        shares = np.array([np.mean(true_labels == y) for y in review.model.labels])
        lower, upper = review.share_intervals.T
        is_covered = np.isclose(shares, shares.clip(lower, upper))
        yield Interval("shares", is_covered.mean(), np.mean(upper - lower))


def run_trial(rows: Rows, habit: Habit, seed: int) -> list[Interval]:
    """Label `rows` in audit order, and check the intervals after each round."""
    true_labels, texts = np.array(habit.sort_rows(rows), object).T
    is_labelled = np.arange(len(rows)) < (
        len(rows) * habit.initial_fraction
        if habit.initial_fraction
        else INITIAL_LABEL_COUNT
    )
    is_labelled[::100] = True  # a keyword may find only copies of one label
    label_counts = Counter(label for label, _ in rows)
    rare_labels = [y for y, _ in label_counts.most_common()[len(label_counts) // 2 :]]
    is_skipped = np.random.default_rng(seed).random(len(rows)) < SKIP_PROBABILITY
    is_skipped &= np.isin(true_labels, rare_labels) & habit.skips_rare_rows
    round_count = ROUND_COUNT if habit.round_count is None else habit.round_count

    intervals: list[Interval] = []
    previous = None
    for remaining_count in range(round_count, -1, -1):
        size = round(len(rows) * (1 - remaining_count * habit.appended_fraction))
        labels = np.where(is_labelled, true_labels, "")[:size]
        review = sentiment.review(texts[:size], labels, seed=seed, previous=previous)
        intervals += check_intervals(review, previous, true_labels[:size])
        audit_rows = np.argsort(review.audit)[:LABELS_PER_ROUND]
        is_labelled[audit_rows] = ~is_skipped[audit_rows]
        previous = review
    return intervals


def summarize_intervals(intervals: list[Interval], figure: str) -> str:
    """Return the table cells for one figure: the count, coverage and mean width."""
    values = [interval[1:] for interval in intervals if interval.figure == figure]
    if not values:
        return "0 | |"
    coverage, width = np.mean(values, axis=0)
    return f"{len(values)} | {coverage:.1%} | {width:.3f}"


def print_coverage_table(datasets: list[Rows]) -> None:
    headings = "Coverage | Width"
    print(f"\n| Habit | Duplicates | Accuracies | {headings} | Shares | {headings} |")
    print("| --- | --- |" + " ---: |" * 6)
    for (name, habit), has_duplicates in product(HABITS.items(), [False, True]):
        intervals = []
        for seed, rows in enumerate(datasets * TRIAL_COUNT):
            sample = sample_rows(rows, has_duplicates, random.Random(seed))
            intervals += run_trial(sample, habit, seed)
        cells = [summarize_intervals(intervals, x) for x in ("accuracy", "shares")]
        print(
            f"| {name} | {'yes' if has_duplicates else 'no'}",
            *cells,
            sep=" | ",
            end=" |\n",
            flush=True,
        )


# By name, the sort key of the unlabelled rows to label next.
STRATEGIES: dict[str, Callable[[Review], np.ndarray]] = {
    "By audit number": lambda review: review.audit,
    "By lowest probability": lambda review: review.probabilities.max(axis=1),
    "By doubt": lambda review: -review.doubt,
}


def measure_finished_table(rows: Rows, strategy: str, seed: int) -> float:
    """Return the fraction of correct rows after the rounds, labelled ones included."""
    true_labels, texts = np.array(rows, object).T
    is_labelled = np.arange(len(rows)) < INITIAL_LABEL_COUNT
    review = sentiment.review(texts, np.where(is_labelled, true_labels, ""), seed=seed)
    for _ in range(STRATEGY_ROUND_COUNT):
        keys = np.where(is_labelled, np.inf, STRATEGIES[strategy](review))
        is_labelled[np.argsort(keys)[:LABELS_PER_ROUND]] = True
        labels = np.where(is_labelled, true_labels, "")
        review = sentiment.review(texts, labels, seed=seed)
    return np.mean(is_labelled | (get_predictions(review) == true_labels))


def print_strategy_table(datasets: dict[str, Rows]) -> None:
    print(f"\n| Dataset | {' | '.join(STRATEGIES)} |")
    print("| --- |" + " ---: |" * len(STRATEGIES))
    for name, rows in datasets.items():
        samples = [
            sample_rows(rows, False, random.Random(seed)) for seed in range(TRIAL_COUNT)
        ]
        accuracies = [
            np.mean(
                [measure_finished_table(x, strategy, i) for i, x in enumerate(samples)]
            )
            for strategy in STRATEGIES
        ]
        print(f"| {name} |", *(f"{x:.1%} |" for x in accuracies), flush=True)


def main() -> None:
    datasets = {name: rows for name, (rows, _) in load_public_datasets().items()}
    if not datasets.keys() >= set(STRATEGY_DATASET_NAMES):
        print("The rounds benchmark needs the public datasets in handout/texts/.")
        return
    print_coverage_table(list(datasets.values()))
    print_strategy_table({name: datasets[name] for name in STRATEGY_DATASET_NAMES})


if __name__ == "__main__":
    run_program(main)
