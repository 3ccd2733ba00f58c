"""A trained model, and how it predicts.

A label's logit is its bias plus, for each distinct term of the text, the term's weight
times 1 + position_weight * position^2. The position runs from 1/16 at the start of the
text to 1 at its end. Predicting does not modify a model, so threads may share one.

Pickled models refer to Model, Weights, Summary and Outcomes by module and name, and to
the fields of the named tuples by order.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from sentiment.model.serialization import (
    ModelHeader,
    TermWeights,
    read_model,
    write_model,
)
from sentiment.model.softmax import compute_log_softmax, expand_binary_logits
from sentiment.model.validation import LABEL_PARSERS, convert_texts
from sentiment.parallel import map_in_parallel
from sentiment.terms.blocks import split_into_blocks
from sentiment.terms.keys import KnownWords, format_terms
from sentiment.terms.matrix import DocumentTermMatrix
from sentiment.terms.ngrams import POSITION_FEATURES, extract_terms
from sentiment.terms.tokenizer import TokenizedTexts, Tokenizer

# The attributes of Model that pickles from releases 3.0.0 and 4.0.0 name differently.
RENAMED_ATTRIBUTES = {
    "names": "label_names",
    "kind": "label_type",
    "columns": "column_names",
    "words": "tokens",
    "keys": "vocabulary",
    "numbers": "token_ids",
}


class Weights(NamedTuple):
    term_weights: np.ndarray  # (terms, 1) for two labels, and otherwise (terms, labels)
    bias: np.ndarray
    position_weight: float

    def compute_position_factors(self) -> np.ndarray:
        """Return the factor on a term's weight in each position bucket, shape (16,)."""
        return 1 + self.position_weight * POSITION_FEATURES

    def predict_log_probabilities(self, matrix: DocumentTermMatrix) -> np.ndarray:
        """Return an array of shape (texts, labels)."""
        weights = self.term_weights.take(matrix.column_ids, axis=0)
        logits = matrix.compute_product(weights, self.compute_position_factors())
        return compute_log_softmax(expand_binary_logits(logits + self.bias))

    def scale_logits(self, factor: float) -> Weights:
        return Weights(
            factor * self.term_weights, factor * self.bias, self.position_weight
        )

    def round_values(self, decimals: int) -> Weights:
        return Weights(
            self.term_weights.round(decimals) + 0.0,  # -0.0 + 0.0 is 0.0
            self.bias.round(decimals),
            round(self.position_weight, decimals),
        )


class Outcomes(NamedTuple):
    """A model's probabilities for labelled rows, with the true labels."""

    targets: np.ndarray  # (rows, labels): one-hot, or soft if duplicates disagree
    probabilities: np.ndarray  # (rows, labels)
    sample_size: float  # the equivalent number of independent rows
    group_count: int = 0  # a group of duplicates and near-duplicates counts once


class Summary(NamedTuple):
    """Statistics of a training run. The model file does not store them."""

    row_counts: list[int]  # for each label
    unique_text_count: int
    held_out: Outcomes | None  # None if the texts were too few to hold any out
    grouped_text_count: int = 0  # unique texts that have a near-duplicate
    held_out_new: Outcomes | None = None  # of the new texts, if there are any
    accuracy_with_repeats: float | None = None  # per row, if many rows are duplicates


class Explanation(NamedTuple):
    """The term weights and the bias sum to the log-odds of `label` against `rival`."""

    label: Any
    probability: float
    rival: Any  # the second most probable label
    terms: dict[str, float]  # by decreasing magnitude
    bias: float


@dataclass(eq=False, repr=False)
class Model:
    version: int  # of the model file, which also selects the tokenization rules
    label_names: list[str]
    label_type: str  # a key of LABEL_PARSERS
    column_names: list[str]  # of the training table's text and label, or ""
    tokens: list[str]  # indexed by token id
    vocabulary: np.ndarray  # (terms,): sorted term ids
    weights: Weights
    summary: Summary | None = None
    token_ids: KnownWords = field(init=False)

    def __post_init__(self) -> None:
        self.token_ids = KnownWords(zip(self.tokens, count()))

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, RENAMED_ATTRIBUTES.get(name, name), value)

    @property
    def labels(self) -> list[Any]:
        """The labels, in the order of the columns of probabilities()."""
        return list(map(LABEL_PARSERS[self.label_type], self.label_names))

    def predict(self, texts: Iterable[Any]) -> list[Any]:
        """Return each text's most probable label."""
        labels = self.labels
        label_indices = self.predict_log_probabilities(texts).argmax(axis=1)
        return [labels[index] for index in label_indices.tolist()]

    def probabilities(self, texts: Iterable[Any]) -> np.ndarray:
        """Return an array of shape (texts, labels), in the order of `labels`."""
        return np.exp(self.predict_log_probabilities(texts))

    def predict_log_probabilities(self, texts: Iterable[Any]) -> np.ndarray:
        """Return the logarithm of probabilities(), which cannot underflow."""
        empty_result = np.empty((0, len(self.label_names)))
        results = self.predict_blocks(split_into_blocks(convert_texts(texts)))
        return np.vstack([empty_result, *(log_p for _, log_p in results)])

    def predict_blocks(
        self, blocks: Iterable[list[str]], is_stream: bool = False
    ) -> Iterator[tuple[list[str], np.ndarray]]:
        """Yield each block of texts with its log-probabilities, (texts, labels).

        If `is_stream`, a block is yielded before the next one is read.
        """
        tokenizer = Tokenizer(self.version, self.token_ids)

        def predict_block(
            item: tuple[list[str], TokenizedTexts],
        ) -> tuple[list[str], np.ndarray]:
            block, tokenized = item
            matrix = self.build_matrix(tokenized)
            return block, self.weights.predict_log_probabilities(matrix)

        items = ((block, tokenizer.tokenize_texts(block)) for block in blocks)
        if is_stream:
            return map(predict_block, items)
        return map_in_parallel(predict_block, items)

    def transform_blocks(
        self, blocks: Iterable[list[str]]
    ) -> Iterator[DocumentTermMatrix]:
        """Yield each block's document-term matrix."""
        tokenizer = Tokenizer(self.version, self.token_ids)
        return map_in_parallel(self.build_matrix, map(tokenizer.tokenize_texts, blocks))

    def build_matrix(self, texts: TokenizedTexts) -> DocumentTermMatrix:
        """Extract the terms that are in the model's vocabulary."""
        return extract_terms(texts).select_vocabulary(self.vocabulary)

    def explain(self, text: str) -> Explanation:
        """Split the prediction's log-odds into a contribution from each known term."""
        (matrix,) = self.transform_blocks([convert_texts([text])])
        (log_p,) = self.weights.predict_log_probabilities(matrix)
        best, runner_up = np.argsort(-log_p, kind="stable")[:2]
        weights = expand_binary_logits(self.weights.term_weights[matrix.column_ids])
        position_factors = self.weights.compute_position_factors()
        contributions = weights[:, best] - weights[:, runner_up]
        contributions *= position_factors[matrix.position_buckets]
        order = np.argsort(-np.abs(contributions), kind="stable")
        term_ids = self.vocabulary[matrix.column_ids[order]]
        terms = format_terms(term_ids, self.tokens, self.version)
        (bias,) = expand_binary_logits(self.weights.bias[None])
        return Explanation(
            label=self.labels[best],
            probability=float(np.exp(log_p[best])),
            rival=self.labels[runner_up],
            terms=dict(zip(terms, contributions[order].tolist(), strict=True)),
            bias=float(bias[best] - bias[runner_up]),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to `path`, which must be new, empty or another model."""
        header = ModelHeader(
            version=self.version,
            label_names=self.label_names,
            label_type=self.label_type,
            column_names=self.column_names,
            position_weight=self.weights.position_weight,
            bias=self.weights.bias,
        )
        terms = TermWeights(self.tokens, self.vocabulary, self.weights.term_weights)
        write_model(os.fspath(path), header, terms)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file of any released version."""
    header, terms = read_model(os.fspath(path))
    return Model(
        version=header.version,
        label_names=header.label_names,
        label_type=header.label_type,
        column_names=header.column_names,
        tokens=terms.tokens,
        vocabulary=terms.term_ids,
        weights=Weights(terms.weights, header.bias, header.position_weight),
    )
