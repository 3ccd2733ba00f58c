"""Predict every labelled text with a model that was not trained on it."""

import logging
import math

import numpy as np

from sentiment.model.base_models import fit_base_models, fit_folds
from sentiment.model.classifier import Model
from sentiment.model.corpus import Corpus, count_labels
from sentiment.model.folds import FOLD_COUNT, build_folds, find_new_texts
from sentiment.model.summary import summarize_cross_validation
from sentiment.model.training import (
    build_model,
    calibrate_final_model,
    calibrate_on_samples,
    can_hold_out,
    compute_final_weights,
    count_calibration_batches,
)
from sentiment.model.validation import TooFewLabelsError

logger = logging.getLogger(__name__)


def cross_validate(
    corpus: Corpus, balance: bool, seed: int
) -> tuple[Model, np.ndarray]:
    """Return the model of `corpus`, and out-of-fold probabilities (texts, labels).

    Each fold is calibrated on the other folds, so that no text's label affects its own
    probabilities directly.
    """
    if not can_hold_out(corpus):
        problem = "too few rows are labelled to hold any out"
        raise TooFewLabelsError(problem, count_labels(corpus.batches).tolist())
    logger.info("fitting all texts")
    final_models = fit_base_models(corpus, seed)
    folds = build_folds(len(corpus.batches))
    batch_count = math.ceil(count_calibration_batches(corpus) / (FOLD_COUNT - 1))
    fits = list(fit_folds(corpus, folds, batch_count, final_models, seed))
    samples = [sample for _, sample in fits]
    is_new = find_new_texts(corpus.group_ids, corpus.text_indices_by_batch, folds)
    calibration = calibrate_final_model(samples, is_new, balance)

    probabilities = np.empty((len(corpus.group_ids), len(corpus.labels.names)))
    targets = np.empty(probabilities.shape, np.float32)
    for k, (models, _) in enumerate(fits):
        other_samples = samples[:k] + samples[k + 1 :]
        weights = models.apply_calibration(calibrate_on_samples(other_samples, balance))
        weights = weights.scale_logits(calibration.inverse_temperature)
        for i in folds[k]:
            text_indices = corpus.text_indices_by_batch[i]
            matrix, targets[text_indices] = corpus.batches[i]
            probabilities[text_indices] = np.exp(
                weights.predict_log_probabilities(matrix)
            )

    final_weights = compute_final_weights(corpus, final_models, calibration)
    summary = summarize_cross_validation(
        corpus, np.arange(len(targets)), targets, probabilities, is_new, final_weights
    )
    return build_model(corpus, final_weights, summary), probabilities
