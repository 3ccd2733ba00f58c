"""Generate synthetic texts and tables, and parse the classifier's reports."""

import csv
import io
import random

import numpy as np


def build_noisy_rows(seed, counts_by_label, signal_rate=0.15, word_count=12):
    """Return `counts_by_label[label]` rows of [label, text] for each label.

    Each text has `word_count` words, sampled with `seed`. A word is specific to its
    label with probability `signal_rate`, and is otherwise noise that all labels share.
    """
    rng = random.Random(seed)

    def sample_word(label):
        return (
            f"{label}{rng.randrange(30)}"
            if rng.random() < signal_rate
            else str(rng.randrange(300))
        )

    labels = [label for label, count in counts_by_label.items() for _ in range(count)]
    return [
        [label, " ".join(sample_word(label) for _ in range(word_count))]
        for label in labels
    ]


def format_table(rows, **dialect):
    """Return `rows` as CSV text, written with the csv.writer options `dialect`."""
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def solve_wilson_interval(count, size):
    """Return q = `count` / `size`, and the roots of (q - p)^2 = z^2 p(1 - p) / size."""
    estimate = count / size
    ratio = 1.96**2 / size
    roots = np.roots([1 + ratio, -2 * estimate - ratio, estimate**2])
    return np.array([estimate, *sorted(roots)])


def parse_report(report):
    """Map the first cell of each line of `report` to the line's other cells."""
    return {
        key: values
        for key, *values in (line.split("\t") for line in report.splitlines())
    }
