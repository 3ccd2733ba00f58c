"""Measure train's accuracy figure on copied texts: python -m benchmarks.duplicates."""

import random
from collections.abc import Callable
from string import ascii_lowercase

import numpy as np

import sentiment
from benchmarks.texts import Rows, load_public_datasets
from polarity_io.errors import run_program
from sentiment.metrics import compute_correctness

ROW_COUNT = 1_500
EXTRA_TEST_ROW_COUNT = 2_000  # unused training rows, which enlarge the test set
USER_COUNT = 300


def add_retweets(rows: Rows, rng: random.Random) -> Rows:
    """Return `rows`, and each again after "RT" and a user name drawn with `rng`."""
    names = ["".join(rng.choices(ascii_lowercase, k=6)) for _ in range(USER_COUNT)]
    return rows + [(label, f"RT @{rng.choice(names)}: {text}") for label, text in rows]


def add_ticket_numbers(rows: Rows, rng: random.Random) -> Rows:
    """Return each of `rows` three times, after a ticket number drawn with `rng`."""
    return [(y, f"Ticket #{rng.randrange(10_000)}: {text}") for y, text in rows * 3]


def add_shortened_copies(rows: Rows, rng: random.Random) -> Rows:
    """Return `rows`, and each again without one word, which `rng` chooses."""
    copies = []
    for label, text in rows:
        separator = " " if " " in text or text.isascii() else ""  # Chinese has none
        words = text.split() if separator else list(text)
        if len(words) > 1:
            del words[rng.randrange(len(words))]
        copies.append((label, separator.join(words)))
    return rows + copies


COPY_KINDS: dict[str, Callable[[Rows, random.Random], Rows]] = {
    "No copies": lambda rows, _: rows,
    "Retweet": add_retweets,
    "Ticket number": add_ticket_numbers,
    "Dropped word": add_shortened_copies,
}


def measure_accuracies(rows: Rows, test_rows: Rows, kind: str) -> tuple[float, float]:
    """Train on `rows` with copies of this `kind`.

    Return the held-out accuracy that train reports, and the accuracy on `test_rows`.
    """
    labels, texts = zip(*COPY_KINDS[kind](rows, random.Random(0)), strict=True)
    model = sentiment.train(texts, labels)
    assert model.summary
    assert model.summary.held_out
    test_labels, test_texts = zip(*test_rows, strict=True)
    test_accuracy = np.mean(np.array(model.predict(test_texts)) == test_labels)
    return compute_correctness(model.summary.held_out).mean(), test_accuracy


def main() -> None:
    """Print the held-out minus the test accuracy, for each dataset and kind of copy."""
    datasets = load_public_datasets()
    if not datasets:
        print("The duplicates benchmark needs the public datasets in handout/texts/.")
        return
    print(f"\n| Dataset | {' | '.join(COPY_KINDS)} |")
    print("| --- |" + " ---: |" * len(COPY_KINDS))
    for name, (rows, test_rows) in datasets.items():
        rows = random.Random(1).sample(rows, len(rows))
        test_rows = test_rows + rows[ROW_COUNT:][:EXTRA_TEST_ROW_COUNT]
        cells = []
        for kind in COPY_KINDS:
            held_out, test = measure_accuracies(rows[:ROW_COUNT], test_rows, kind)
            cells.append(f"{100 * (held_out - test):+.1f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    run_program(main)
