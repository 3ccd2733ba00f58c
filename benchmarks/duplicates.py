"""Check the accuracy on new texts: python -m benchmarks.duplicates."""

import random
from collections.abc import Callable
from itertools import product
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

import sentiment
from benchmarks.texts import Rows, load_public_datasets
from polarity_io.errors import run_program
from sentiment.model.metrics import estimate_accuracy

ROW_COUNT = 1_500
MAX_TEST_ROW_COUNT = 5_000  # from the other rows of the training file
TRIAL_COUNT = 10  # for each dataset and kind of copy
USER_COUNT = 300


def add_retweets(rows: Rows, rng: random.Random) -> Rows:
    """Add each text again, after "RT" and a user name."""
    names = ["".join(rng.choices(ascii_lowercase, k=6)) for _ in range(USER_COUNT)]
    return rows + [(label, f"RT @{rng.choice(names)}: {text}") for label, text in rows]


def add_ticket_numbers(rows: Rows, rng: random.Random) -> Rows:
    """Return each text three times, after different ticket numbers."""
    return [(y, f"Ticket #{rng.randrange(10_000)}: {text}") for y, text in rows * 3]


def add_shortened_copies(rows: Rows, rng: random.Random) -> Rows:
    """Add each text again, without one of its words."""
    copies = []
    for label, text in rows:
        separator = " " if " " in text or text.isascii() else ""  # Chinese has none
        words = text.split() if separator else list(text)
        if len(words) > 1:
            del words[rng.randrange(len(words))]
        copies.append((label, separator.join(words)))
    return rows + copies


COPY_KINDS: dict[str, Callable[[Rows, random.Random], Rows]] = {
    "Retweet": add_retweets,
    "Ticket number": add_ticket_numbers,
    "Dropped word": add_shortened_copies,
}


class Trial(NamedTuple):
    coverage: float  # 1 if the bounds of the accuracy on new texts contain the truth
    optimism: float  # 1 if the lower bound is above the truth
    bias: float  # that estimate minus the truth
    overconfidence: float  # the mean probability on unseen texts minus the truth


def run_trial(rows: Rows, test_rows: Rows, kind: str, seed: int) -> Trial:
    """Train on `rows` with copies. The truth is the accuracy on `test_rows`."""
    labels, texts = zip(*COPY_KINDS[kind](rows, random.Random(seed)), strict=True)
    model = sentiment.train(texts, labels, seed=seed)
    assert model.summary
    assert model.summary.held_out_new
    estimate, lower, upper = estimate_accuracy(model.summary.held_out_new)
    test_labels, test_texts = zip(*test_rows, strict=True)
    probabilities = model.probabilities(test_texts)
    truth = np.mean(np.array(model.labels)[probabilities.argmax(axis=1)] == test_labels)
    return Trial(
        coverage=float(lower <= truth <= upper),
        optimism=float(truth < lower),
        bias=estimate - truth,
        overconfidence=probabilities.max(axis=1).mean() - truth,
    )


def main() -> None:
    """Print a table row for each kind of copy, over all public datasets."""
    datasets = load_public_datasets()
    if not datasets:
        print("The duplicates benchmark needs the public datasets in handout/texts/.")
        return
    print("\n| Copies | Coverage | Bounds too high | Mean error | Overconfidence |")
    print("| --- |" + " ---: |" * 4)
    for kind in COPY_KINDS:
        trials = []
        for (all_rows, _), seed in product(datasets.values(), range(TRIAL_COUNT)):
            rows = random.Random(seed).sample(all_rows, len(all_rows))
            test_rows = rows[ROW_COUNT:][:MAX_TEST_ROW_COUNT]
            trials.append(run_trial(rows[:ROW_COUNT], test_rows, kind, seed))
        coverage, optimism, bias, overconfidence = np.mean(trials, axis=0)
        print(
            f"| {kind} | {coverage:.1%} | {optimism:.1%} | {100 * bias:+.1f} "
            f"| {100 * overconfidence:+.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    run_program(main)
