"""Fit a model to a corpus, and calibrate it on held-out texts."""

import logging
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sentiment.model.calibration import (
    Calibration,
    HeldOutLogits,
    fit_calibration,
    fit_inverse_temperature,
)
from sentiment.model.classifier import Model, Summary, Weights
from sentiment.model.corpus import (
    Corpus,
    build_corpus,
    count_labels,
    count_terms,
)
from sentiment.model.folds import FOLD_COUNT, build_folds, find_new_texts
from sentiment.model.metrics import build_outcomes, compute_correctness
from sentiment.model.naive_bayes import (
    compute_log_count_ratios,
    fit_naive_bayes,
    smooth_rare_class_counts,
)
from sentiment.model.near_duplicates import count_grouped_texts
from sentiment.model.serialization import FORMAT_VERSION
from sentiment.model.sgd import fit_sgd
from sentiment.model.softmax import (
    collapse_binary_logits,
    compute_probabilities,
    expand_binary_logits,
)
from sentiment.model.validation import MIN_TEXTS_PER_LABEL, NO_LABEL, convert_texts
from sentiment.terms.ngrams import POSITION_FEATURES

CALIBRATION_TEXT_COUNT = 2_000
# A fold's model has fewer texts than the final model, and some copies escape grouping.
# That adds about two points of error, as much as sampling this many texts does.
NEW_TEXT_ERROR_SAMPLE_SIZE = 400
MAX_ROUNDING_ERROR = 0.05  # in an average text's logit, from rounding the weights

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


def can_hold_out(corpus: Corpus) -> bool:
    return int(np.sum(count_labels(corpus.batches) >= MIN_TEXTS_PER_LABEL)) >= 2


def count_calibration_batches(corpus: Corpus) -> int:
    """Return how many batches hold CALIBRATION_TEXT_COUNT texts."""
    return math.ceil(CALIBRATION_TEXT_COUNT / len(corpus.text_indices_by_batch[0]))


def compute_held_out_logits(
    corpus: Corpus, batch_indices: range, models: BaseModels
) -> HeldOutLogits:
    parts = []
    for i in batch_indices:
        matrix, targets = corpus.batches[i]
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
        text_indices = corpus.text_indices_by_batch[i]
        parts.append(HeldOutLogits(logits[:2], logits[2:], targets, text_indices))
    return concatenate_logits(parts)


def concatenate_logits(parts: Iterable[HeldOutLogits]) -> HeldOutLogits:
    """Concatenate along the axis of texts."""
    base, positional, targets, text_indices = zip(*parts, strict=True)
    return HeldOutLogits(
        np.hstack(base),
        np.hstack(positional),
        np.vstack(targets),
        np.hstack(text_indices),
    )


def calibrate_final_model(
    held_out: HeldOutLogits, is_new: np.ndarray, balance: bool
) -> Calibration:
    """Fit the stacking and the temperature. `is_new` is a mask of the unique texts."""
    calibration = fit_calibration(held_out, balance)
    inverse_temperature = fit_inverse_temperature(
        calibration.compute_logits(held_out),
        held_out.targets,
        is_new[held_out.text_indices],
        balance,
    )
    return calibration._replace(inverse_temperature=inverse_temperature)


def fit_final_model(
    corpus: Corpus, calibration: Calibration, summary: Summary, seed: int
) -> Model:
    """Fit to every text, and round the weights."""
    logger.info("the final fit")
    weights = fit_base_models(corpus, seed).apply_calibration(calibration)
    entry_count = sum(len(matrix.column_indices) for matrix, _ in corpus.batches)
    terms_per_text = entry_count / len(corpus.group_ids)
    decimals = max(3, math.ceil(math.log10(terms_per_text / 2 / MAX_ROUNDING_ERROR)))
    # Rounding comes before the temperature, which therefore cannot break a near tie.
    weights = weights.round_values(decimals)
    weights = weights.scale_logits(calibration.inverse_temperature)
    return Model(
        version=FORMAT_VERSION,
        label_names=corpus.labels.names,
        label_type=corpus.labels.label_type,
        column_names=corpus.column_names,
        tokens=corpus.tokens,
        vocabulary=corpus.vocabulary,
        weights=weights.round_values(decimals + 2),  # removes floating-point error
        summary=summary,
    )


def summarize_corpus(corpus: Corpus) -> Summary:
    """Return the statistics that need no held-out texts."""
    y = corpus.labels.y
    return Summary(
        row_counts=np.bincount(y[y != NO_LABEL]).tolist(),
        unique_text_count=len(corpus.group_ids),
        held_out=None,
        grouped_text_count=count_grouped_texts(corpus.group_ids),
    )


def summarize_cross_validation(
    corpus: Corpus,
    text_indices: np.ndarray,
    targets: np.ndarray,
    probabilities: np.ndarray,
    is_new: np.ndarray,
) -> Summary:
    """The two matrices have a row for each of the held-out `text_indices`."""
    columns = targets, probabilities, corpus.group_ids[text_indices]
    held_out = build_outcomes(*columns)
    if compute_correctness(held_out).all():
        # Further rows of the table belong to the same groups, so each text is evidence.
        held_out = held_out._replace(sample_size=len(targets), group_count=len(targets))
    summary = summarize_corpus(corpus)._replace(held_out=held_out)
    if not is_new.any():
        return summary
    new = build_outcomes(*(column[is_new[text_indices]] for column in columns))
    sample_size = 1 / (1 / new.sample_size + 1 / NEW_TEXT_ERROR_SAMPLE_SIZE)
    return summary._replace(held_out_new=new._replace(sample_size=sample_size))


def train_on_corpus(corpus: Corpus, balance: bool, seed: int) -> Model:
    """Like train(), after the texts are tokenized."""
    if not can_hold_out(corpus):
        intercepts = np.zeros(len(corpus.labels.names))
        softmax_only = Calibration(np.array([1.0, 0.0]), 0.0, intercepts)
        return fit_final_model(corpus, softmax_only, summarize_corpus(corpus), seed)

    sample_size = count_calibration_batches(corpus)
    fold_count = math.ceil(FOLD_COUNT * sample_size / len(corpus.batches))
    folds = [fold[:sample_size] for fold in build_folds(len(corpus.batches))]
    folds = folds[:fold_count]
    fold_logits = []
    for fold_number, fold in enumerate(folds, 1):
        logger.info("fit %d of %d", fold_number, len(folds) + 1)
        models = fit_base_models(corpus, seed, held_out=fold)
        fold_logits.append(compute_held_out_logits(corpus, fold, models))
    held_out = concatenate_logits(fold_logits)

    is_new = find_new_texts(corpus.group_ids, corpus.text_indices_by_batch, folds)
    calibration = calibrate_final_model(held_out, is_new, balance)
    logits = calibration.inverse_temperature * calibration.compute_logits(held_out)
    summary = summarize_cross_validation(
        corpus,
        held_out.text_indices,
        held_out.targets,
        compute_probabilities(logits),
        is_new,
    )
    return fit_final_model(corpus, calibration, summary, seed)


def train(
    texts: Iterable[Any], labels: Iterable[Any], balance: bool = False, seed: int = 0
) -> Model:
    """Fit a model to the texts that have a label.

    With `balance`, the probabilities assume that all labels are equally frequent.
    `seed` determines the folds and the order of SGD.
    """
    corpus = build_corpus(convert_texts(texts), labels, seed)
    return train_on_corpus(corpus, balance, seed)
