"""A dense reference implementation of Homework 4, independent of the project's code."""

from pathlib import Path

import numpy as np


def format_features(reviews_path, dictionary_path, model):
    """Return the expected feature file. The input files must be well-formed."""
    entries = Path(dictionary_path).read_text().splitlines()
    dictionary = dict(entry.split() for entry in entries)
    rows = []
    for line in Path(reviews_path).read_text().splitlines():
        row, *words = line.split()
        for position, word in enumerate(words):
            is_first_occurrence = words.index(word) == position
            is_selected = model == 1 or words.count(word) < 4
            if word in dictionary and is_first_occurrence and is_selected:
                row += f"\t{dictionary[word]}:1"
        rows.append(row + "\n")
    return "".join(rows)


def read_design_matrix(path, vocabulary_size):
    """Return x, shape (N, `vocabulary_size` + 1) with the bias in column 0, and y."""
    rows = [line.split("\t") for line in Path(path).read_text().splitlines()]
    x = np.zeros((len(rows), vocabulary_size + 1))
    x[:, 0] = 1
    for i, row in enumerate(rows):
        for field in row[1:]:
            j, value = field.split(":")
            x[i, int(j) + 1] = float(value)
    return x, np.array([int(row[0]) for row in rows])


def compute_probability(theta, x):
    return np.exp(x @ theta) / (1 + np.exp(x @ theta))


def compute_loss(theta, x, y):
    """Return the average negative log-likelihood."""
    return np.mean(-y * (x @ theta) + np.log(1 + np.exp(x @ theta)))


def run_sgd(x, y, alpha, epoch_count):
    """Return theta at epochs 0 to `epoch_count`."""
    thetas = [np.zeros(x.shape[1])]
    for _ in range(epoch_count):
        theta = thetas[-1]
        for i in range(len(y)):
            residual = y[i] - compute_probability(theta, x[i])
            theta = theta + alpha * x[i] / len(y) * residual
        thetas.append(theta)
    return thetas
