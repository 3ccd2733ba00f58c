"""Predict every row of a partly labelled table, the labelled rows out of fold."""

import logging
import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
lazy import hashlib

import numpy as np

from sentiment.model.audit import Audit, draw_audit_numbers, measure_audit
from sentiment.model.calibration import fit_calibration
from sentiment.model.classifier import Model
from sentiment.model.corpus import Corpus, build_corpus
from sentiment.model.folds import FOLD_COUNT, build_folds, find_new_texts
from sentiment.model.training import (
    MIN_TEXTS_PER_LABEL,
    calibrate_final_model,
    can_hold_out,
    compute_held_out_logits,
    concatenate_logits,
    count_calibration_batches,
    fit_base_models,
    fit_final_model,
    summarize_cross_validation,
)
from sentiment.model.validation import NO_LABEL, DataError, convert_texts
from sentiment.terms.blocks import split_into_blocks
from sentiment.terms.keys import is_bigram

logger = logging.getLogger(__name__)


class Review(NamedTuple):
    probabilities: np.ndarray  # (rows, labels), in the order of model.labels
    doubt: np.ndarray  # (rows,)
    model: Model  # fitted to all labelled rows
    # The estimates and their intervals are None without an audit of enough rows.
    expected_accuracy: float | None  # of the previous review, on its unlabelled rows
    shares: np.ndarray | None  # (labels,): each label's proportion of all texts
    audit: np.ndarray  # (rows,): the order in which to audit, from 1; NaN if labelled
    accuracy_interval: tuple[float, float] | None  # the lower and upper 95% bounds
    share_intervals: np.ndarray | None  # (labels, 2)
    audit_sample_size: int
    texts_digest: bytes  # shows whether a later review has the same rows


def review(
    texts: Iterable[Any],
    labels: Iterable[Any],
    balance: bool = False,
    seed: int = 0,
    previous: Review | None = None,
) -> Review:
    """Predict all `texts`: out of fold where `labels` has a label, else by the model.

    A row's doubt is 1 minus the probability of its label, or of its prediction if it
    has no label. An unlabelled row with no known term but punctuation has the doubt 1.
    `previous` is a review of the same `texts`, to audit against the labels added since.
    `balance` and `seed` are as in train().
    """
    texts = convert_texts(texts)
    if previous and previous.texts_digest != compute_digest(texts):
        raise DataError(
            "previous is a review of other texts; expected the same texts, in the "
            "same order"
        )
    corpus = build_corpus(texts, labels, seed)
    return review_corpus(corpus, texts, balance, seed, previous=previous)


def review_corpus(
    corpus: Corpus,
    texts: list[str],
    balance: bool,
    seed: int,
    previous: Review | None = None,
    excluded_rows: Sequence[int] = (),
) -> Review:
    """Do review() for `texts`, whose labelled rows are in `corpus`.

    `excluded_rows` have a label that was withheld from `corpus`, so their doubt is 1.
    """
    model, text_probabilities = cross_validate(corpus, balance, seed)
    y = corpus.labels.y
    labelled_rows = np.flatnonzero(y != NO_LABEL)
    other_rows = np.flatnonzero(y == NO_LABEL)

    probabilities = np.empty((len(texts), len(model.label_names)))
    doubt = np.empty(len(texts))
    probabilities[labelled_rows] = text_probabilities[corpus.text_index_by_row]
    doubt[labelled_rows] = 1 - probabilities[labelled_rows, y[labelled_rows]]
    other_texts = [texts[row] for row in other_rows.tolist()]
    probabilities[other_rows], doubt[other_rows] = predict_with_doubt(
        model, other_texts
    )
    doubt[list(excluded_rows)] = 1

    has_text = np.array([bool(text.strip()) for text in texts])
    is_unlabelled = has_text & (y == NO_LABEL)
    is_unlabelled[list(excluded_rows)] = False
    sample_size, _, _, accuracy, shares = (
        audit_review(previous, model, y, has_text) if previous else Audit(0, False, 0)
    )
    return Review(
        probabilities=probabilities,
        doubt=doubt,
        model=model,
        expected_accuracy=None if accuracy is None else float(accuracy[0]),
        shares=None if shares is None else shares[:, 0],
        audit=draw_audit_numbers(is_unlabelled, seed),
        accuracy_interval=None if accuracy is None else tuple(accuracy[1:].tolist()),
        share_intervals=None if shares is None else shares[:, 1:],
        audit_sample_size=sample_size,
        texts_digest=compute_digest(texts),
    )


def compute_digest(texts: list[str]) -> bytes:
    """Return a hash of `texts` and their order that is the same in every process."""
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="replace") + b"\0")
    return digest.digest()


def audit_review(
    previous: Review, model: Model, y: np.ndarray, has_text: np.ndarray
) -> Audit:
    """Audit `previous` on the rows that `has_text`, whose labels in `model` are `y`."""
    predictions = np.array(previous.model.labels, object)[
        previous.probabilities.argmax(axis=1)
    ]
    is_correct = predictions == np.array(model.labels, object)[y]
    return measure_audit(
        previous.audit[has_text], is_correct[has_text], y[has_text], len(model.labels)
    )


def is_punctuation(token: str) -> bool:
    """Return whether `token` is a single punctuation character."""
    return len(token) == 1 and unicodedata.category(token).startswith("P")


def find_content_terms(model: Model) -> np.ndarray:
    """Return a mask (terms,) of the terms of `model` that show a known language.

    Punctuation does not, and so neither does a bigram, which may be all punctuation.
    """
    is_punctuation_token = np.array(list(map(is_punctuation, model.tokens)))
    is_punctuation_term = is_punctuation_token.take(model.vocabulary, mode="clip")
    return ~is_bigram(model.vocabulary) & ~is_punctuation_term


def predict_with_doubt(model: Model, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities (texts, labels) and doubt from `model` for `texts`."""
    logger.info("predicting the unlabelled rows")
    is_content_term = find_content_terms(model)
    probabilities = np.empty((len(texts), len(model.label_names)))
    has_content = np.empty(len(texts), bool)
    start = 0
    for matrix in model.transform_blocks(split_into_blocks(texts)):
        rows = slice(start, start + len(matrix.row_lengths))
        probabilities[rows] = np.exp(model.weights.predict_log_probabilities(matrix))
        indicators = is_content_term[matrix.terms, None].astype(float)
        has_content[rows] = matrix.compute_product(indicators)[:, 0] > 0
        start = rows.stop
    return probabilities, np.where(has_content, 1 - probabilities.max(axis=1), 1)


def cross_validate(
    corpus: Corpus, balance: bool, seed: int
) -> tuple[Model, np.ndarray]:
    """Return the model of `corpus`, and out-of-fold probabilities (texts, labels).

    Each fold is calibrated on the other folds, so that no text's label affects its own
    probabilities directly. `balance` and `seed` are as in train().
    """
    if not can_hold_out(corpus):
        raise DataError(
            "too few rows are labelled to hold any out; expected at least "
            f"{MIN_TEXTS_PER_LABEL} different texts for each of two labels"
        )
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
