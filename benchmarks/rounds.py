"""Measure the coverage and width of the audit's intervals: python -m benchmarks.rounds.

A simulated user who knows the true labels chooses the first rows to label in a biased
way. After a review, the user labels the most doubtful rows and the audit sample.
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import mean
from typing import NamedTuple

import numpy as np

import sentiment
from benchmarks.texts import Rows, load_public_datasets
from polarity_io.errors import run_program
from sentiment.model.serialization import FORMAT_VERSION
from sentiment.terms.words import split_words

ROW_COUNT = 3_000
INITIAL_LABEL_COUNT = 300
DOUBTFUL_LABEL_COUNT = 100
AUDIT_LABEL_COUNT = 200
RARE_CLASS_FRACTION = 0.8  # of the initial labels
TRIAL_COUNT = 20  # for each dataset and selection


class Trial(NamedTuple):
    """Whether the intervals of one audit contain the truth, and their widths."""

    accuracy_coverage: float
    accuracy_width: float
    share_coverage: float  # the mean over the labels
    share_width: float


def sort_by_keyword(rows: Rows) -> Rows:
    """Put first the `rows` with the word that is in about INITIAL_LABEL_COUNT texts."""
    words_by_text = {text: split_words(text, FORMAT_VERSION) for _, text in rows}
    frequencies = Counter(*dict.fromkeys(words_by_text[text]) for _, text in rows)
    keyword = min(
        filter(str.isalnum, frequencies),
        key=lambda word: abs(frequencies[word] - INITIAL_LABEL_COUNT),
    )
    return sorted(rows, key=lambda row: keyword not in words_by_text[row[1]])


def sort_by_rare_class(rows: Rows) -> Rows:
    """Put first RARE_CLASS_FRACTION of the initial `rows` from the rarest labels."""
    counts = Counter(label for label, _ in rows)
    by_rarity = sorted(range(len(rows)), key=lambda i: counts[rows[i][0]])
    rare_indices = set(by_rarity[: round(RARE_CLASS_FRACTION * INITIAL_LABEL_COUNT)])
    order = sorted(range(len(rows)), key=lambda i: i not in rare_indices)
    return [rows[i] for i in order]


# Each function reorders shuffled rows, so that those to label come first.
INITIAL_SELECTIONS: dict[str, Callable[[Rows], Rows]] = {
    "Random": list,
    "Sorted by text": lambda rows: sorted(rows, key=lambda row: row[1].lower()),
    "Longest texts": lambda rows: sorted(rows, key=lambda row: -len(row[1])),
    "Keyword search": sort_by_keyword,
    "Mostly the rare class": sort_by_rare_class,
}


def run_trial(rows: Rows, selection: str, seed: int) -> Trial:
    """Label a sample of `rows` by `selection`, and audit it, with the random `seed`."""
    sample = random.Random(seed).sample(rows, min(len(rows), ROW_COUNT))
    true_labels, texts = np.array(INITIAL_SELECTIONS[selection](sample), object).T
    is_labelled = np.arange(len(texts)) < INITIAL_LABEL_COUNT
    first = sentiment.review(texts, np.where(is_labelled, true_labels, ""), seed=seed)
    predictions = np.array(first.model.labels)[first.probabilities.argmax(axis=1)]
    true_accuracy = np.mean((predictions == true_labels)[~is_labelled])

    by_doubt = np.argsort(np.where(is_labelled, 0, -first.doubt))
    is_labelled[by_doubt[:DOUBTFUL_LABEL_COUNT]] = True
    is_labelled[np.argsort(first.audit)[:AUDIT_LABEL_COUNT]] = True
    labels = np.where(is_labelled, true_labels, "")
    second = sentiment.review(texts, labels, seed=seed, previous=first)

    assert second.accuracy_interval is not None
    assert second.share_intervals is not None
    lower, upper = second.accuracy_interval
    true_shares = [np.mean(true_labels == label) for label in second.model.labels]
    share_lower, share_upper = second.share_intervals.T
    return Trial(
        accuracy_coverage=float(lower <= true_accuracy <= upper),
        accuracy_width=upper - lower,
        share_coverage=np.mean(
            (share_lower <= true_shares) & (true_shares <= share_upper)
        ),
        share_width=np.mean(share_upper - share_lower),
    )


def average_trials(trials: Sequence[Trial]) -> Trial:
    """Return the mean of each field of `trials`."""
    return Trial(*map(mean, zip(*trials, strict=True)))


def main() -> None:
    """Print a table row for each of INITIAL_SELECTIONS, over all public datasets."""
    datasets = load_public_datasets()
    if not datasets:
        print("The audit benchmark needs the public datasets in handout/texts/.")
        return
    print(
        "\n| Initial labels | Accuracy: coverage | Width | Shares: coverage | Width |"
    )
    print("| --- |" + " ---: |" * 4)
    for selection in INITIAL_SELECTIONS:
        trials = [
            run_trial([row for row in rows if row[1]], selection, seed)
            for rows, _ in datasets.values()
            for seed in range(TRIAL_COUNT)
        ]
        result = average_trials(trials)
        print(
            f"| {selection} "
            f"| {result.accuracy_coverage:.1%} | {result.accuracy_width:.3f} "
            f"| {result.share_coverage:.1%} | {result.share_width:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    run_program(main)
