"""Predict every labelled text with a model that was not trained on it."""

import logging
import math

import numpy as np

from sentiment.model.calibration import fit_calibration
from sentiment.model.classifier import Model
from sentiment.model.corpus import Corpus, count_labels
from sentiment.model.folds import FOLD_COUNT, build_folds, find_new_texts
from sentiment.model.training import (
    calibrate_final_model,
    can_hold_out,
    compute_held_out_logits,
    concatenate_logits,
    count_calibration_batches,
    fit_base_models,
    fit_final_model,
    summarize_cross_validation,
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
    folds = build_folds(len(corpus.batches))
    sample_size = math.ceil(count_calibration_batches(corpus) / (FOLD_COUNT - 1))
    fold_models = []
    fold_logits = []  # of a sample of each fold, for calibration
    for fold_number, fold in enumerate(folds, 1):
        logger.info("fit %d of %d", fold_number, len(folds) + 1)
        models = fit_base_models(corpus, seed, held_out=fold)
        fold_models.append(models)
        fold_logits.append(compute_held_out_logits(corpus, fold[:sample_size], models))
    is_new = find_new_texts(corpus.group_ids, corpus.text_indices_by_batch, folds)
    calibration = calibrate_final_model(
        concatenate_logits(fold_logits), is_new, balance
    )

    probabilities = np.empty((len(corpus.group_ids), len(corpus.labels.names)))
    targets = np.empty(probabilities.shape, np.float32)
    for k, (fold, models) in enumerate(zip(folds, fold_models, strict=True)):
        other_logits = concatenate_logits(fold_logits[:k] + fold_logits[k + 1 :])
        weights = models.apply_calibration(fit_calibration(other_logits, balance))
        weights = weights.scale_logits(calibration.inverse_temperature)
        for i in fold:
            text_indices = corpus.text_indices_by_batch[i]
            matrix, targets[text_indices] = corpus.batches[i]
            probabilities[text_indices] = np.exp(
                weights.predict_log_probabilities(matrix)
            )

    summary = summarize_cross_validation(
        corpus, np.arange(len(targets)), targets, probabilities, is_new
    )
    return fit_final_model(corpus, calibration, summary, seed), probabilities
