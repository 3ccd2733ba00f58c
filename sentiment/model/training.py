"""Fit a model to a corpus, and calibrate it on held-out texts."""

import logging
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sentiment.model.calibration import Calibration, HeldOutLogits, fit_calibration
from sentiment.model.classifier import Model, Outcomes, Summary, Weights
from sentiment.model.corpus import (
    Corpus,
    build_corpus,
    count_labels,
    count_terms,
)
from sentiment.model.naive_bayes import (
    compute_log_count_ratios,
    fit_naive_bayes,
    smooth_rare_class_counts,
)
from sentiment.model.near_duplicates import count_grouped_texts, count_groups
from sentiment.model.serialization import FORMAT_VERSION
from sentiment.model.softmax import (
    collapse_binary_logits,
    compute_probabilities,
    expand_binary_logits,
    fit_sgd,
)
from sentiment.model.validation import NO_LABEL, convert_texts
from sentiment.terms.ngrams import POSITION_FEATURES

FOLD_COUNT = 5
MIN_TEXTS_PER_LABEL = 3  # two labels need this many for any text to be held out
CALIBRATION_TEXT_COUNT = 2_000
MAX_ROUNDING_ERROR = 0.05  # in an average text's logit, from rounding the weights

logger = logging.getLogger(__name__)


class BaseModels(NamedTuple):
    """The two uncalibrated models."""

    softmax_weights: np.ndarray  # (terms, columns)
    softmax_bias: np.ndarray  # (columns,)
    naive_bayes_weights: np.ndarray  # (terms, columns)

    def apply_calibration(self, calibration: Calibration) -> Weights:
        """Merge both models into one set of weights, by `calibration`."""
        softmax_coefficient, naive_bayes_coefficient = calibration.coefficients
        weights = softmax_coefficient * self.softmax_weights.astype(float)
        weights += naive_bayes_coefficient * self.naive_bayes_weights
        intercepts = collapse_binary_logits(calibration.intercepts)
        bias = softmax_coefficient * self.softmax_bias + intercepts
        return Weights(weights, bias, calibration.position_weight)


def fit_base_models(
    corpus: Corpus, seed: int, held_out: Sequence[int] = ()
) -> BaseModels:
    """Fit to the batches of `corpus` except the indices `held_out`, with SGD `seed`."""
    counts = corpus.term_counts
    if held_out:
        held_out_batches = [corpus.batches[i] for i in held_out]
        counts = np.maximum(counts - count_terms(held_out_batches, len(counts)), 0)
    # A term that is in the vocabulary only because of held-out texts gets no weight.
    is_in_training = counts.sum(axis=1).round() >= corpus.min_frequencies
    counts = smooth_rare_class_counts(counts * is_in_training[:, None])
    batches = [batch for i, batch in enumerate(corpus.batches) if i not in held_out]
    term_scales = compute_log_count_ratios(counts) * is_in_training
    weights, bias = fit_sgd(batches, term_scales, seed)
    return BaseModels(weights, bias, collapse_binary_logits(fit_naive_bayes(counts)))


def can_hold_out(corpus: Corpus) -> bool:
    """Return whether `corpus` has enough texts and groups for cross-validation."""
    has_enough_texts = count_labels(corpus.batches) >= MIN_TEXTS_PER_LABEL
    return int(has_enough_texts.sum()) >= 2 and corpus.partition_count >= 2


def make_folds(corpus: Corpus, max_partitions: float = math.inf) -> list[list[int]]:
    """Return the batch indices in `corpus` of up to `max_partitions` of each fold."""
    folds: list[list[int]] = [[] for _ in range(FOLD_COUNT)]
    for batch_index, partition in enumerate(corpus.partition_by_batch):
        if partition // FOLD_COUNT < max_partitions:
            folds[partition % FOLD_COUNT].append(batch_index)
    return [fold for fold in folds if fold]


def count_calibration_partitions(corpus: Corpus) -> int:
    """Return how many partitions of `corpus` hold CALIBRATION_TEXT_COUNT texts."""
    mean_size = math.ceil(len(corpus.group_ids) / corpus.partition_count)
    return math.ceil(CALIBRATION_TEXT_COUNT / mean_size)


def score_held_out_batches(
    corpus: Corpus, batch_indices: list[int], models: BaseModels
) -> dict[int, HeldOutLogits]:
    """Return the logits from `models` for each of `batch_indices` in `corpus`."""
    logits_by_batch = {}
    for i in batch_indices:
        matrix, targets = corpus.batches[i]
        weights_by_model = [
            models.softmax_weights[matrix.terms],
            models.naive_bayes_weights[matrix.terms],
        ]
        base = [matrix.compute_product(weights) for weights in weights_by_model]
        base[0] += models.softmax_bias
        positional = [
            matrix.compute_product(weights, POSITION_FEATURES)
            for weights in weights_by_model
        ]
        logits = np.array(list(map(expand_binary_logits, base + positional)), float)
        logits_by_batch[i] = HeldOutLogits(logits[:2], logits[2:], targets)
    return logits_by_batch


def concatenate_logits(parts: Iterable[HeldOutLogits]) -> HeldOutLogits:
    """Concatenate `parts` along the axis of texts."""
    base, positional, targets = zip(*parts, strict=True)
    return HeldOutLogits(np.hstack(base), np.hstack(positional), np.vstack(targets))


def fit_final_model(
    corpus: Corpus, logits_by_batch: dict[int, HeldOutLogits], balance: bool, seed: int
) -> Model:
    """Fit to all of `corpus`, and calibrate on the held-out `logits_by_batch`.

    `balance` and `seed` are as in train().
    """
    logger.info("the final fit")
    label_names, label_type, y = corpus.labels
    calibration = Calibration(np.array([1.0, 0.0]), 0.0, np.zeros(len(label_names)))
    outcomes = None
    if logits_by_batch:
        held_out = concatenate_logits(logits_by_batch.values())
        calibration = fit_calibration(held_out, balance)
        probabilities = compute_probabilities(calibration.compute_logits(held_out))
        text_indices = np.hstack(
            [corpus.text_indices_by_batch[i] for i in logits_by_batch]
        )
        group_count = count_groups(corpus.group_ids[text_indices])
        outcomes = Outcomes(held_out.targets, probabilities, group_count)
    weights = fit_base_models(corpus, seed).apply_calibration(calibration)

    text_count = len(corpus.group_ids)
    entry_count = sum(len(matrix.column_indices) for matrix, _ in corpus.batches)
    terms_per_text = entry_count / text_count
    decimals = max(3, math.ceil(math.log10(terms_per_text / 2 / MAX_ROUNDING_ERROR)))
    return Model(
        version=FORMAT_VERSION,
        label_names=label_names,
        label_type=label_type,
        column_names=corpus.column_names,
        tokens=corpus.tokens,
        vocabulary=corpus.vocabulary,
        weights=weights.round_values(decimals),
        summary=Summary(
            row_counts=np.bincount(y[y != NO_LABEL]).tolist(),
            unique_text_count=text_count,
            held_out=outcomes,
            grouped_text_count=count_grouped_texts(corpus.group_ids),
        ),
    )


def train_on_corpus(corpus: Corpus, balance: bool, seed: int) -> Model:
    """Fit and calibrate on `corpus`, with `balance` and `seed` as in train()."""
    max_partitions = count_calibration_partitions(corpus)
    fold_count = math.ceil(FOLD_COUNT * max_partitions / corpus.partition_count)
    folds = (
        make_folds(corpus, max_partitions)[:fold_count] if can_hold_out(corpus) else []
    )
    logits_by_batch: dict[int, HeldOutLogits] = {}
    for fold_number, fold in enumerate(folds, 1):
        logger.info("fit %d of %d", fold_number, len(folds) + 1)
        models = fit_base_models(corpus, seed, held_out=fold)
        logits_by_batch |= score_held_out_batches(corpus, fold, models)
    return fit_final_model(corpus, logits_by_batch, balance, seed)


def train(
    texts: Iterable[Any], labels: Iterable[Any], balance: bool = False, seed: int = 0
) -> Model:
    """Fit a model to `texts` and their `labels`.

    With `balance`, the probabilities assume that all labels are equally frequent.
    `seed` determines the folds and the order of SGD.
    """
    corpus = build_corpus(convert_texts(texts), labels, seed)
    return train_on_corpus(corpus, balance, seed)
