"""Fit a model to a corpus, and calibrate it on held-out texts."""

import logging
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from sentiment.model.base_models import (
    BaseModels,
    FoldSample,
    concatenate_logits,
    fit_base_models,
    fit_folds,
)
from sentiment.model.calibration import (
    Calibration,
    fit_calibration,
    fit_inverse_temperature,
)
from sentiment.model.classifier import Model, Summary, Weights
from sentiment.model.corpus import Corpus, build_corpus, count_labels
from sentiment.model.folds import FOLD_COUNT, build_folds, find_new_texts
from sentiment.model.serialization import FORMAT_VERSION
from sentiment.model.softmax import compute_probabilities
from sentiment.model.summary import summarize_corpus, summarize_cross_validation
from sentiment.model.validation import MIN_TEXTS_PER_LABEL, convert_texts

CALIBRATION_TEXT_COUNT = 2_000
MAX_ROUNDING_ERROR = 0.05  # in an average text's logit, from rounding the weights

logger = logging.getLogger(__name__)


def can_hold_out(corpus: Corpus) -> bool:
    return int(np.sum(count_labels(corpus.batches) >= MIN_TEXTS_PER_LABEL)) >= 2


def count_calibration_batches(corpus: Corpus) -> int:
    """Return how many batches hold CALIBRATION_TEXT_COUNT texts."""
    return math.ceil(CALIBRATION_TEXT_COUNT / len(corpus.text_indices_by_batch[0]))


def calibrate_on_samples(samples: list[FoldSample], balance: bool) -> Calibration:
    """Fit the stacking to the held-out and the repeated texts."""
    parts = [*sample.held_out + sample.repeated for sample in samples]
    return fit_calibration(concatenate_logits(parts), balance)


def calibrate_final_model(
    samples: list[FoldSample], is_new: np.ndarray, balance: bool
) -> Calibration:
    """Fit the stacking and the temperature. `is_new` is a mask of the unique texts."""
    calibration = calibrate_on_samples(samples, balance)
    held_out = concatenate_logits(*sample.held_out for sample in samples)
    inverse_temperature = fit_inverse_temperature(
        calibration.compute_logits(held_out),
        held_out.targets,
        is_new[held_out.text_indices],
        balance,
    )
    return calibration._replace(inverse_temperature=inverse_temperature)


def compute_final_weights(
    corpus: Corpus, final_models: BaseModels, calibration: Calibration
) -> Weights:
    """Return the calibrated weights, rounded as in a model file."""
    weights = final_models.apply_calibration(calibration)
    entry_count = sum(len(matrix.column_indices) for matrix, _ in corpus.batches)
    terms_per_text = entry_count / len(corpus.group_ids)
    decimals = max(3, math.ceil(math.log10(terms_per_text / 2 / MAX_ROUNDING_ERROR)))
    # Rounding comes before the temperature, which therefore cannot break a near tie.
    weights = weights.round_values(decimals)
    weights = weights.scale_logits(calibration.inverse_temperature)
    return weights.round_values(decimals + 2)  # removes floating-point error


def build_model(corpus: Corpus, weights: Weights, summary: Summary) -> Model:
    return Model(
        version=FORMAT_VERSION,
        label_names=corpus.labels.names,
        label_type=corpus.labels.label_type,
        column_names=corpus.column_names,
        tokens=corpus.tokens,
        vocabulary=corpus.vocabulary,
        weights=weights,
        summary=summary,
    )


def train_on_corpus(corpus: Corpus, balance: bool, seed: int) -> Model:
    """Like train(), after the texts are tokenized."""
    logger.info("fitting all texts")
    final_models = fit_base_models(corpus, seed)
    if not can_hold_out(corpus):
        intercepts = np.zeros(len(corpus.labels.names))
        softmax_only = Calibration(np.array([1.0, 0.0]), 0.0, intercepts)
        weights = compute_final_weights(corpus, final_models, softmax_only)
        return build_model(corpus, weights, summarize_corpus(corpus))

    batch_count = count_calibration_batches(corpus)
    fold_count = math.ceil(FOLD_COUNT * batch_count / len(corpus.batches))
    folds = [fold[:batch_count] for fold in build_folds(len(corpus.batches))]
    folds = folds[:fold_count]
    fits = fit_folds(corpus, folds, batch_count, final_models, seed)
    samples = [sample for _, sample in fits]
    is_new = find_new_texts(corpus.group_ids, corpus.text_indices_by_batch, folds)
    calibration = calibrate_final_model(samples, is_new, balance)
    weights = compute_final_weights(corpus, final_models, calibration)

    held_out = concatenate_logits(*sample.held_out for sample in samples)
    logits = calibration.inverse_temperature * calibration.compute_logits(held_out)
    summary = summarize_cross_validation(
        corpus,
        held_out.text_indices,
        held_out.targets,
        compute_probabilities(logits),
        is_new,
        weights,
    )
    return build_model(corpus, weights, summary)


def train(
    texts: Iterable[Any], labels: Iterable[Any], balance: bool = False, seed: int = 0
) -> Model:
    """Fit a model to the texts that have a label.

    With `balance`, the probabilities assume that all labels are equally frequent.
    `seed` determines the folds and the order of SGD.
    """
    corpus = build_corpus(convert_texts(texts), labels, seed)
    return train_on_corpus(corpus, balance, seed)
