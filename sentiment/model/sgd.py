"""Softmax regression by mini-batch SGD. docs/sentiment-method.md gives the update.

In the shapes below, `columns` is 1 for two labels, and otherwise `labels`.
"""

import logging
from typing import NamedTuple

import numpy as np

from sentiment.model.corpus import Batch, count_labels
from sentiment.model.naive_bayes import MIN_CLASS_RATIO
from sentiment.model.softmax import compute_probabilities
from sentiment.terms.matrix import DocumentTermMatrix

LEARNING_RATE_BUDGET = 12  # the learning rate times the epoch count
BIAS_LEARNING_RATE = 0.05
LENGTH_OFFSET = 0.1  # added to each text's relative length, which bounds its weight
MIN_CLASS_COUNT = 10  # texts; a smaller label puts a floor under the class counts
MAX_EPOCHS = 10
MIN_EPOCHS = 3
TARGET_EPOCH_COST = 600_000  # entries times labels; costlier epochs are fewer

logger = logging.getLogger(__name__)


class PreparedBatch(NamedTuple):
    """The parts of one batch's update that are the same in every epoch."""

    matrix: DocumentTermMatrix
    learning_rates: np.ndarray  # (terms, 1)
    targets: np.ndarray  # (texts, columns)
    sample_weights: np.ndarray  # (texts, 1)


def compute_balanced_class_weights(class_counts: np.ndarray) -> np.ndarray:
    """Return weights that equalize `class_counts`:  [3, 1]  ->  [2/3, 2].

    The counts have a floor, so that one or two texts among thousands do not weigh as
    much as a whole label.
    """
    has_tiny_class = class_counts.min() < MIN_CLASS_COUNT
    floor = MIN_CLASS_RATIO * class_counts.max() if has_tiny_class else 0
    weights = 1 / np.maximum(class_counts, floor)
    return weights / (weights @ class_counts) * class_counts.sum()


def prepare_batches(
    batches: list[Batch],
    term_scales: np.ndarray,
    column_count: int,
    learning_rate: float,
) -> list[PreparedBatch]:
    """Compute each batch's per-term learning rates and sample weights.

    `term_scales` (terms,) multiplies the learning rate, and its sum over a text's terms
    is that text's length.
    """
    class_weights = compute_balanced_class_weights(count_labels(batches))
    if column_count == 1:
        class_weights *= 2  # one column takes the updates of both labels
    lengths = [
        matrix.compute_product(term_scales[matrix.column_ids, None])
        for matrix, _ in batches
    ]
    mean_length = np.vstack(lengths).mean() or 1
    prepared_batches = []
    for (matrix, targets), length in zip(batches, lengths, strict=True):
        document_frequencies = np.bincount(matrix.column_indices).astype(np.float32)
        rates = learning_rate / mean_length * term_scales[matrix.column_ids]
        rates = rates / np.sqrt(document_frequencies)
        length_norms = np.sqrt(length / mean_length + LENGTH_OFFSET)
        weighted_targets = targets * class_weights / length_norms
        sample_weights = weighted_targets.sum(axis=1, keepdims=True)
        soft_targets = weighted_targets[:, -column_count:] / sample_weights
        prepared_batches.append(
            PreparedBatch(matrix, rates[:, None], soft_targets, sample_weights)
        )
    return prepared_batches


def choose_epoch_count(batches: list[Batch], label_count: int) -> int:
    """Return MAX_EPOCHS, or fewer if many terms and labels make an epoch costly."""
    cost = label_count * sum(len(matrix.column_indices) for matrix, _ in batches)
    epoch_count = MAX_EPOCHS * (TARGET_EPOCH_COST / max(cost, TARGET_EPOCH_COST)) ** 0.5
    return max(round(epoch_count), MIN_EPOCHS)


def fit_sgd(
    batches: list[Batch], term_scales: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights (terms, columns) and the bias (columns,).

    `term_scales` (terms,) scales each term's learning rate. The result is the average
    over the last half of the epochs.
    """
    label_count = batches[0].targets.shape[1]
    column_count = 1 if label_count == 2 else label_count
    epoch_count = choose_epoch_count(batches, label_count)
    learning_rate = LEARNING_RATE_BUDGET / epoch_count
    prepared = prepare_batches(batches, term_scales, column_count, learning_rate)
    averaged_epochs = range(epoch_count // 2, epoch_count)
    rng = np.random.RandomState(seed)

    theta = np.zeros((len(term_scales) + 1, column_count), np.float32)
    bias = theta[-1]
    theta_sum = np.zeros_like(theta)
    for epoch in range(epoch_count):
        logger.debug("epoch %d of %d", epoch + 1, epoch_count)
        for batch_index in rng.permutation(len(prepared)).tolist():
            matrix, learning_rates, targets, sample_weights = prepared[batch_index]
            x = matrix.select_kernel(column_count)
            weights = theta.take(matrix.column_ids, axis=0)
            probabilities = compute_probabilities(x.compute_product(weights) + bias)
            residuals = sample_weights * (targets - probabilities)
            weights += learning_rates * x.compute_transposed_product(residuals)
            theta[matrix.column_ids] = weights
            bias += BIAS_LEARNING_RATE / len(residuals) ** 0.5 * residuals.sum(axis=0)
        if epoch in averaged_epochs:
            theta_sum += theta
    theta_sum /= len(averaged_epochs)
    return theta_sum[:-1], theta_sum[-1]
