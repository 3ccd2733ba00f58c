"""Simulate labelling in rounds: python -m benchmarks.rounds.

A user who knows the true labels labels a few rows, and then more after each review. The
first table checks the audit's intervals, and the second compares ways to choose rows.
"""

import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

import sentiment
from benchmarks.habits import HABITS, INITIAL_LABEL_COUNT, Habit
from benchmarks.texts import Rows, load_public_datasets
from polarity_io.errors import run_program
from sentiment.model.corpus import build_corpus
from sentiment.model.reviewing import Review, extract_columns, review_corpus

ROW_COUNT = 3_000
LABELS_PER_ROUND = 100
TRIAL_COUNT = 5  # for each dataset and habit, both with and without duplicates
STRATEGY_ROUND_COUNT = 7
STRATEGY_DATASET_NAMES = ("banking77", "sst2", "trec6")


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


def check_intervals(
    review: Review, previous: Review | None, true_labels: np.ndarray
) -> Iterator[Interval]:
    """Compare the intervals that `review` has with the truth."""
    if previous and review.accuracy_interval:
        is_correct = true_labels[: len(previous.audit)] == previous.predicted
        truth = is_correct[previous.audit > 0].mean()
        lower, upper = review.accuracy_interval
        yield Interval("accuracy", float(lower <= truth <= upper), upper - lower)
    if review.share_intervals is not None:
        shares = np.array([np.mean(true_labels == y) for y in review.model.labels])
        lower, upper = review.share_intervals.T
        is_covered = np.isclose(shares, shares.clip(lower, upper))
        yield Interval("shares", is_covered.mean(), np.mean(upper - lower))


def run_trial(rows: Rows, habit: Habit, seed: int) -> list[Interval]:
    """Label `rows` from audit number 1, and check the intervals after each round."""
    rng = np.random.default_rng(seed)
    true_labels, texts = np.array(habit.sort_rows(rows), object).T
    sizes = [round(fraction * len(rows)) for fraction in habit.table_fractions]
    # Reversed, the appended texts have almost no word in common with the others.
    texts[sizes[0] :] = [text[::-1] for text in texts[sizes[0] :]]
    initial_count = habit.initial_fraction * len(rows) or INITIAL_LABEL_COUNT
    is_initial = np.arange(len(rows)) < initial_count
    is_initial[: sizes[0] : 100] = True  # a keyword may find only one label
    labels = np.where(is_initial, true_labels, "")
    skip_draws = rng.random(len(rows))

    intervals: list[Interval] = []
    previous = None
    for round_number, size in enumerate(sizes):
        review = review_table(texts[:size], labels[:size], previous, habit, seed)
        if round_number >= habit.first_checked_round:
            intervals += check_intervals(review, previous, true_labels[:size])
        if not previous:
            is_skipped = skip_draws < habit.compute_skip_rates(true_labels, review)
        if round_number + 1 == habit.first_checked_round:
            habit.edit_labels(labels, true_labels, texts)
        is_next = (review.audit > 0) & (review.audit <= LABELS_PER_ROUND)
        next_rows = np.flatnonzero(is_next & ~is_skipped[:size])
        labels[next_rows] = true_labels[next_rows]
        if habit.labels_carried_rows:
            carried_rows = np.flatnonzero(review.audit == 0)
            labels[carried_rows] = true_labels[carried_rows]
        previous = review
    return intervals


def review_table(
    texts: np.ndarray,
    labels: np.ndarray,
    previous: Review | None,
    habit: Habit,
    seed: int,
) -> Review:
    """Like sentiment.review(), but able to empty `predicted` cells as in a table."""
    if not previous or not habit.empties_predictions:
        return sentiment.review(texts, labels, seed=seed, previous=previous)
    corpus = build_corpus(list(texts), labels, seed)
    columns = extract_columns(previous, list(texts), corpus.labels)
    columns.predicted[::5] = ""
    review = review_corpus(corpus, list(texts), False, seed, columns, {})
    return review._replace(texts_digest=previous.texts_digest)


def summarize_intervals(intervals: list[Interval], figure: str) -> list[str]:
    """Return the count, the coverage and the mean width of one figure's intervals."""
    values = [interval[1:] for interval in intervals if interval.figure == figure]
    if not values:
        return ["0", "n/a", "n/a"]
    coverage, width = np.mean(values, axis=0)
    return [str(len(values)), f"{coverage:.1%}", f"{width:.3f}"]


def print_coverage_table(datasets: list[Rows]) -> None:
    """A cell has the value without duplicates, and then with them."""
    print("\n| Habit | Accuracies | Coverage | Width | Shares | Coverage | Width |")
    print("| --- |" + " ---: |" * 6)
    for name, habit in HABITS.items():
        summaries = []
        for has_duplicates in (False, True):
            intervals = []
            for seed, rows in enumerate(datasets * TRIAL_COUNT):
                sample = sample_rows(rows, has_duplicates, random.Random(seed))
                intervals += run_trial(sample, habit, seed)
            figures = "accuracy", "shares"
            summaries.append([*summarize_intervals(intervals, x) for x in figures])
        cells = map(", ".join, zip(*summaries, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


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
    return np.mean(is_labelled | (true_labels == review.predicted))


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
