"""Predict every row of a partly labelled table, the labelled rows out of fold."""

import hashlib
import logging
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from sentiment.model.audit import PreviousColumns, audit_table
from sentiment.model.classifier import Model
from sentiment.model.corpus import Corpus, build_corpus
from sentiment.model.cross_validation import cross_validate
from sentiment.model.validation import (
    LABEL_PARSERS,
    NO_LABEL,
    DataError,
    EncodedLabels,
    convert_texts,
)
from sentiment.terms.blocks import split_into_blocks
from sentiment.terms.keys import is_bigram

logger = logging.getLogger(__name__)


class Review(NamedTuple):
    """Pickles refer to the fields by order, so a new one comes last, with a default."""

    probabilities: np.ndarray  # (rows, labels), in the order of model.labels
    doubt: np.ndarray  # (rows,)
    model: Model  # fitted to all labelled rows
    # An estimate and its interval are None if the sample is too small, or withheld.
    expected_accuracy: float | None = None  # of the previous review's predictions
    shares: np.ndarray | None = None  # (labels,): each one's proportion of all texts
    audit: np.ndarray = np.empty(0)  # (rows,): from 1 in audit order; NaN if labelled
    accuracy_interval: tuple[float, float] | None = None  # the 95% bounds
    share_intervals: np.ndarray | None = None  # (labels, 2)
    audit_sample_size: int = 0  # of the accuracy
    texts_digest: bytes = b""  # shows whether a later review has the same rows
    audit_skipped_count: int = 0
    share_sample_size: int = 0
    share_skipped_count: int = 0
    unnumbered_count: int = 0  # unlabelled rows that the previous review did not have
    withheld_reason: str | None = None
    copied_error_counts: tuple[int, int] | None = None  # expected and actual


def review(
    texts: Iterable[Any],
    labels: Iterable[Any],
    balance: bool = False,
    seed: int = 0,
    previous: Review | None = None,
) -> Review:
    """Predict the labelled rows out of fold, and the others by the model of all labels.

    `previous` is an earlier review of the same texts, to audit against the labels added
    since. Texts may have been appended. `balance` and `seed` are as in train().
    """
    texts = convert_texts(texts)
    corpus = build_corpus(texts, labels, seed)
    columns = extract_columns(previous, texts, corpus.labels) if previous else None
    result = review_corpus(corpus, texts, balance, seed, columns, excluded_labels={})
    return result._replace(texts_digest=compute_digest(texts))


def extract_columns(
    previous: Review, texts: list[str], labels: EncodedLabels
) -> PreviousColumns:
    """Convert a review to columns for `texts`, with the label names now in use."""
    if not previous.texts_digest:
        raise DataError("previous has no audit numbers; review the texts again")
    row_count = len(previous.doubt)
    if previous.texts_digest != compute_digest(texts[:row_count]):
        raise DataError(
            "previous is a review of other texts; expected the same texts, in the "
            "same order"
        )
    # The label 1 is named "1.0" once a pandas column has a missing value.
    parse_label = LABEL_PARSERS[labels.label_type]
    name_by_label = {parse_label(name): name for name in labels.names}
    names = [name_by_label.get(label, str(label)) for label in previous.model.labels]
    predicted = np.full(len(texts), "", object)
    for row, k in enumerate(previous.probabilities.argmax(axis=1).tolist()):
        if texts[row].strip():
            predicted[row] = names[k]
    padding = np.full(len(texts) - row_count, np.nan)
    numbers = [previous.probabilities.max(axis=1), previous.doubt, previous.audit]
    return PreviousColumns(predicted, *(np.append(x, padding) for x in numbers))


def review_corpus(
    corpus: Corpus,
    texts: list[str],
    balance: bool,
    seed: int,
    previous: PreviousColumns | None,
    excluded_labels: Mapping[int, str],
) -> Review:
    """Like review(), after the labelled texts are tokenized.

    `excluded_labels` is as in audit_table(). The shares follow list_share_labels().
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
    doubt[list(excluded_labels)] = 1

    audit = audit_table(texts, corpus.labels, excluded_labels, seed, previous)
    accuracy, shares = audit.accuracy.values, audit.shares.values
    return Review(
        probabilities=probabilities,
        doubt=doubt,
        model=model,
        expected_accuracy=None if accuracy is None else float(accuracy[0]),
        shares=None if shares is None else shares[:, 0],
        audit=audit.numbers,
        accuracy_interval=None if accuracy is None else tuple(accuracy[1:].tolist()),
        share_intervals=None if shares is None else shares[:, 1:],
        audit_sample_size=audit.accuracy.sample_size,
        audit_skipped_count=audit.accuracy.skipped_count,
        share_sample_size=audit.shares.sample_size,
        share_skipped_count=audit.shares.skipped_count,
        unnumbered_count=audit.unnumbered_count,
        withheld_reason=audit.withheld_reason,
        copied_error_counts=audit.copied_error_counts,
    )


def compute_digest(texts: list[str]) -> bytes:
    """Return a hash of the texts and their order that is the same in every process."""
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="replace") + b"\0")
    return digest.digest()


def is_punctuation(token: str) -> bool:
    return len(token) == 1 and unicodedata.category(token).startswith("P")


def find_content_terms(model: Model) -> np.ndarray:
    """Return a mask of the unigrams that are not punctuation."""
    is_punctuation_token = np.array(list(map(is_punctuation, model.tokens)))
    is_punctuation_term = is_punctuation_token.take(model.vocabulary, mode="clip")
    return ~is_bigram(model.vocabulary) & ~is_punctuation_term


def predict_with_doubt(model: Model, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities (texts, labels) and the doubt of unlabelled texts.

    The doubt is (1 - p1 + p2) / 2 for the two highest probabilities, from 0 to 0.5.
    It is 1 for a text with no known term but punctuation.
    """
    logger.info("predicting the unlabelled rows")
    is_content_term = find_content_terms(model)
    probabilities = np.empty((len(texts), len(model.label_names)))
    doubt = np.empty(len(texts))
    start = 0
    for matrix in model.transform_blocks(split_into_blocks(texts)):
        rows = slice(start, start + len(matrix.row_lengths))
        probabilities[rows] = np.exp(model.weights.predict_log_probabilities(matrix))
        indicators = is_content_term[matrix.column_ids, None].astype(float)
        has_content = matrix.compute_product(indicators)[:, 0] > 0
        second, first = np.partition(probabilities[rows], -2)[:, -2:].T
        doubt[rows] = np.where(has_content, (1 - first + second) / 2, 1)
        start = rows.stop
    return probabilities, doubt
