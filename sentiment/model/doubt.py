"""Compute each row's probabilities and doubt, from the model and from duplicates."""

import logging
import unicodedata

import numpy as np

from sentiment.model.classifier import Model
from sentiment.model.corpus import Corpus
from sentiment.model.validation import NO_LABEL
from sentiment.terms.blocks import split_into_blocks
from sentiment.terms.keys import is_bigram

logger = logging.getLogger(__name__)


def predict_rows(
    corpus: Corpus,
    model: Model,
    held_out_probabilities: np.ndarray,
    texts: list[str],
    text_hashes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities (rows, labels) and the doubt (rows,).

    A labelled row has its text's row of `held_out_probabilities`. Its doubt is 1 minus
    the probability of its label, or 1 if its duplicates outvote it. An unlabelled row's
    doubt is (1 - p1 + p2) / 2 for the two highest probabilities, or 1 if neither its
    terms nor its duplicates are known.

    For an unlabelled or outvoted row, each labelled duplicate is a vote, and the
    model's probabilities are one more.
    """
    is_labelled = corpus.labels.y != NO_LABEL
    y, text_indices = corpus.labels.y[is_labelled], corpus.text_index_by_row
    votes = np.zeros_like(held_out_probabilities, np.int32)
    np.add.at(votes, (text_indices, y), 1)
    is_outvoted = votes[text_indices, y] < votes.max(axis=1)[text_indices]

    probabilities = np.empty((len(texts), len(model.label_names)))
    probabilities[is_labelled] = held_out_probabilities[text_indices]
    other_rows = np.flatnonzero(~is_labelled)
    other_texts = [texts[row] for row in other_rows.tolist()]
    is_known = np.zeros(len(texts), bool)
    probabilities[other_rows], is_known[other_rows] = predict_texts(model, other_texts)

    hashes, first_rows = np.unique(text_hashes[is_labelled], return_index=True)
    has_votes = np.isin(text_hashes, hashes)
    has_votes[is_labelled] = is_outvoted
    matches = first_rows[np.searchsorted(hashes, text_hashes[has_votes])]
    probabilities[has_votes] += votes[text_indices[matches]]
    probabilities[has_votes & is_labelled, y[is_outvoted]] -= 1  # the row's own vote
    probabilities[has_votes] /= probabilities[has_votes].sum(axis=1, keepdims=True)

    second, first = np.partition(probabilities, -2)[:, -2:].T
    doubt = np.where(is_known | has_votes, (1 - first + second) / 2, 1)
    label_probabilities = held_out_probabilities[text_indices, y]
    doubt[is_labelled] = np.where(is_outvoted, 1, 1 - label_probabilities)
    return probabilities, doubt


def is_punctuation(token: str) -> bool:
    return len(token) == 1 and unicodedata.category(token).startswith("P")


def find_content_terms(model: Model) -> np.ndarray:
    """Return a mask of the unigrams that are not punctuation."""
    is_punctuation_token = np.array(list(map(is_punctuation, model.tokens)))
    is_punctuation_term = is_punctuation_token.take(model.vocabulary, mode="clip")
    return ~is_bigram(model.vocabulary) & ~is_punctuation_term


def predict_texts(model: Model, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities, and a mask of the texts with a known content term."""
    logger.info("predicting the unlabelled rows")
    is_content_term = find_content_terms(model)
    probabilities = np.empty((len(texts), len(model.label_names)))
    has_content = np.empty(len(texts), bool)
    start = 0
    for matrix in model.transform_blocks(split_into_blocks(texts)):
        rows = slice(start, start + len(matrix.row_lengths))
        probabilities[rows] = np.exp(model.weights.predict_log_probabilities(matrix))
        indicators = is_content_term[matrix.column_ids, None].astype(float)
        has_content[rows] = matrix.compute_product(indicators)[:, 0] > 0
        start = rows.stop
    return probabilities, has_content
