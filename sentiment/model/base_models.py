"""Fit the two uncalibrated models, and compute the logits that calibrate them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sentiment.model.calibration import BaseLogits, Calibration
from sentiment.model.classifier import Weights
from sentiment.model.corpus import Corpus, count_terms
from sentiment.model.naive_bayes import (
    compute_log_count_ratios,
    fit_naive_bayes,
    smooth_rare_class_counts,
)
from sentiment.model.sgd import fit_sgd
from sentiment.model.softmax import collapse_binary_logits, expand_binary_logits
from sentiment.terms.ngrams import POSITION_FEATURES

logger = logging.getLogger(__name__)


class BaseModels(NamedTuple):
    """The two uncalibrated models."""

    softmax_weights: np.ndarray  # (terms, columns)
    softmax_bias: np.ndarray  # (columns,)
    naive_bayes_weights: np.ndarray  # (terms, columns)

    def apply_calibration(self, calibration: Calibration) -> Weights:
        """Merge both models into one set of weights."""
        softmax_coefficient, naive_bayes_coefficient = calibration.coefficients
        weights = softmax_coefficient * self.softmax_weights.astype(float)
        weights += naive_bayes_coefficient * self.naive_bayes_weights
        intercepts = collapse_binary_logits(calibration.intercepts)
        bias = softmax_coefficient * self.softmax_bias + intercepts
        return Weights(weights, bias, calibration.position_weight)


class FoldSample(NamedTuple):
    """The logits that one fold adds to the calibration's sample, by batch.

    A repeated text is in both lists, since it stands for new texts and for its own
    further rows. If each shop's name is in only one repeated text, the held-out logits
    alone are at chance, and calibration would flatten the model.
    """

    held_out: list[BaseLogits]
    repeated: list[BaseLogits]  # from the final models, which were trained on them


def fit_base_models(
    corpus: Corpus, seed: int, held_out: Sequence[int] = ()
) -> BaseModels:
    """Fit to every batch except those at the indices `held_out`."""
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


def compute_batch_logits(
    corpus: Corpus, batch_index: int, models: BaseModels
) -> BaseLogits:
    matrix, targets = corpus.batches[batch_index]
    weights_by_model = [
        models.softmax_weights[matrix.column_ids],
        models.naive_bayes_weights[matrix.column_ids],
    ]
    base = [matrix.compute_product(weights) for weights in weights_by_model]
    base[0] += models.softmax_bias
    positional = [
        matrix.compute_product(weights, POSITION_FEATURES)
        for weights in weights_by_model
    ]
    logits = np.array(list(map(expand_binary_logits, base + positional)), float)
    text_indices = corpus.text_indices_by_batch[batch_index]
    return BaseLogits(logits[:2], logits[2:], targets, text_indices)


def concatenate_logits(parts: Iterable[BaseLogits]) -> BaseLogits:
    """Concatenate along the axis of texts."""
    base, positional, targets, text_indices = zip(*parts, strict=True)
    return BaseLogits(
        np.hstack(base),
        np.hstack(positional),
        np.vstack(targets),
        np.hstack(text_indices),
    )


def compute_repeated_logits(
    corpus: Corpus, batch_indices: range, final_models: BaseModels
) -> Iterator[BaseLogits]:
    """Yield, by batch, the logits of the texts that have more than one row."""
    for i in batch_indices:
        is_repeated = corpus.row_counts[corpus.text_indices_by_batch[i]] > 1
        if is_repeated.any():
            yield compute_batch_logits(corpus, i, final_models).select_texts(
                is_repeated
            )


def fit_folds(
    corpus: Corpus,
    folds: list[range],
    sample_batch_count: int,
    final_models: BaseModels,
    seed: int,
) -> Iterator[tuple[BaseModels, FoldSample]]:
    """Yield the models without each fold, and a sample of its first batches."""
    for fold_number, fold in enumerate(folds, 1):
        logger.info("fold %d of %d", fold_number, len(folds))
        models = fit_base_models(corpus, seed, held_out=fold)
        batch_indices = fold[:sample_batch_count]
        held_out = [compute_batch_logits(corpus, i, models) for i in batch_indices]
        repeated = list(compute_repeated_logits(corpus, batch_indices, final_models))
        yield models, FoldSample(held_out, repeated)
