"""Run Homework 4's experiments with lr.py's SGD. plots.draw renders the results."""

import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import feature
import lr

DEFAULT_LEARNING_RATE = 0.1
EPOCHS_BY_RATE = {0.0001: 60, DEFAULT_LEARNING_RATE: 200, 0.5: 60}


@dataclass(eq=False)  # hashed by identity, for @cache
class Dataset:
    """The examples of the three splits, under one feature model."""

    train: list[lr.Example]
    valid: list[lr.Example]
    test: list[lr.Example]
    vocabulary_size: int


@cache
def load_dataset(directory: Path, dictionary_path: Path, model: int) -> Dataset:
    """Convert reviews to examples as the two scripts do, without feature files."""
    dictionary = feature.read_dictionary(str(dictionary_path))
    select_words = feature.MODELS[model]

    def build_example(label: str, words: list[str]) -> lr.Example:
        known = [dictionary[word] for word in select_words(words) if word in dictionary]
        indices = np.array([lr.BIAS_INDEX, *known])
        return float(label), indices, lr.get_shared_ones(len(indices))

    def load_split(split: str) -> list[lr.Example]:
        reviews = feature.read_reviews(f"{directory}/{split}_data.tsv", lowercase=True)
        return [build_example(label, words) for label, words in reviews]

    train, valid, test = map(load_split, ("train", "valid", "test"))
    return Dataset(train, valid, test, max(dictionary.values()) + 1)


def record_thetas(
    examples: list[lr.Example],
    vocabulary_size: int,
    learning_rate: float,
    epoch_count: int,
) -> list[lr.Theta]:
    """Train with lr.py, and return theta at epochs 0 to `epoch_count`."""
    thetas = []

    def record_epoch(epoch: int, theta: lr.Theta) -> None:
        thetas.append(theta.copy())

    lr.train_model(examples, vocabulary_size, learning_rate, epoch_count, record_epoch)
    return thetas


@cache
def train_model(dataset: Dataset, learning_rate: float) -> list[lr.Theta]:
    """Return theta at every epoch, cached because the figures share their runs."""
    return record_thetas(
        dataset.train,
        dataset.vocabulary_size,
        learning_rate,
        EPOCHS_BY_RATE[learning_rate],
    )


def compute_loss_curve(
    dataset: Dataset, examples: list[lr.Example], learning_rate: float, epoch_count: int
) -> list[float]:
    """Train on `dataset`, and return the loss on `examples` from epoch 0 onward."""
    thetas = train_model(dataset, learning_rate)[: epoch_count + 1]
    return [lr.compute_nll(theta, examples) for theta in thetas]


def compute_error_rates(dataset: Dataset, epoch_count: int) -> list[float]:
    """Return the train and test error rates at the default learning rate."""
    theta = train_model(dataset, DEFAULT_LEARNING_RATE)[epoch_count]
    return [
        lr.compute_error_rate(lr.predict_labels(theta, examples), examples)
        for examples in (dataset.train, dataset.test)
    ]


def train_in_each_order(
    dataset: Dataset, epoch_count: int
) -> dict[str, list[lr.Theta]]:
    """Return theta at every epoch, for three orders of the training examples."""
    thetas = {
        "as in the file": train_model(dataset, DEFAULT_LEARNING_RATE)[: epoch_count + 1]
    }
    permutations = {
        "reversed": dataset.train[::-1],
        "shuffled once": random.Random(0).sample(dataset.train, len(dataset.train)),
    }
    for order, examples in permutations.items():
        thetas[order] = record_thetas(
            examples, dataset.vocabulary_size, DEFAULT_LEARNING_RATE, epoch_count
        )
    return thetas
