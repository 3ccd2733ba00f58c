"""Predict every row of a partly labelled table, the labelled rows out of fold."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from polarity_io.names import format_name_list
from sentiment.model.audit import Audit, audit_table
from sentiment.model.audit_checks import PreviousColumns
from sentiment.model.audit_order import compute_text_hashes
from sentiment.model.classifier import Model
from sentiment.model.corpus import Corpus, build_corpus
from sentiment.model.cross_validation import cross_validate
from sentiment.model.doubt import predict_rows
from sentiment.model.validation import (
    LABEL_PARSERS,
    DataError,
    EncodedLabels,
    convert_texts,
)


class ReviewFields(NamedTuple):
    """Pickles refer to the fields by order, so a new one comes last, with a default."""

    probabilities: np.ndarray  # (rows, labels), in the order of model.labels
    doubt: np.ndarray  # (rows,)
    model: Model  # fitted to all labelled rows
    # An estimate and its interval are None if the sample is too small, or withheld.
    expected_accuracy: float | None = None  # of the previous review's predictions
    shares: np.ndarray | None = None  # (labels,): each one's proportion of all texts
    audit: np.ndarray = np.empty(0)  # (rows,): 0 if carried over; NaN if labelled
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
    renamed_labels: tuple[str, ...] = ()  # their names in the previous predictions
    late_labels: tuple[str, ...] = ()  # the names that restarted the shares' sample
    unscored_count: int = 0  # labels of the accuracy's sample that had no prediction


class Review(ReviewFields):
    """The result of review(). Unlike a named tuple, it can cache a property."""

    @cached_property
    def predicted(self) -> list[Any]:
        """Each row's most probable label."""
        labels = self.model.labels
        return [labels[k] for k in self.probabilities.argmax(axis=1).tolist()]

    def __repr__(self) -> str:
        def format_estimate(estimate: float, bounds: Iterable[float]) -> str:
            lower, upper = bounds
            return f"{estimate:.1%} (95% interval {lower:.1%} to {upper:.1%})"

        accuracy = self.withheld_reason or "not measured"
        if self.expected_accuracy is not None and self.accuracy_interval:
            accuracy = format_estimate(self.expected_accuracy, self.accuracy_interval)
            accuracy += f", from {self.audit_sample_size:,} labels"
        labels = self.model.labels
        lines = [
            f"Review of {len(self.doubt):,} rows with {len(labels)} labels",
            f"Accuracy of the previous predictions: {accuracy}",
        ]
        if self.shares is not None and self.share_intervals is not None:
            for k in np.argsort(-self.shares, stable=True).tolist():
                share = format_estimate(self.shares[k], self.share_intervals[k])
                lines.append(f"Share of {labels[k]!r}: {share}")
        return "\n  ".join(lines)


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
    text_hashes = compute_text_hashes(texts, seed)
    probabilities, doubt = predict_rows(
        corpus, model, text_probabilities, texts, text_hashes
    )
    doubt[list(excluded_labels)] = 1

    audit = audit_table(texts, text_hashes, corpus.labels, excluded_labels, previous)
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
        withheld_reason=describe_withholding(audit),
        copied_error_counts=audit.copied_error_counts,
        renamed_labels=audit.renamed_labels,
        late_labels=audit.late_labels,
        unscored_count=audit.unscored_count,
    )


def describe_withholding(audit: Audit) -> str | None:
    if audit.copied_error_counts:
        return (
            "The accuracy and the shares are withheld, because the new labels agree "
            "with the predictions far more often than their probabilities imply, as if "
            "they were copied."
        )
    if audit.renamed_labels:
        return (
            "The accuracy is withheld, because the predictions have a label that was "
            f"renamed or merged: {format_name_list(audit.renamed_labels)}."
        )
    if audit.unscored_count and audit.accuracy.values is None:
        return (
            f"The accuracy is withheld, because {audit.unscored_count:,} of the newly "
            "labelled rows have no prediction to score: their predicted cells were "
            "emptied or deleted."
        )
    return None


def compute_digest(texts: list[str]) -> bytes:
    """Return a hash of the texts and their order that is the same in every process."""
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="replace") + b"\0")
    return digest.digest()
