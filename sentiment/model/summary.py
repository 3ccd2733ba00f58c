"""Compute the statistics of a training run."""

import numpy as np

from sentiment.model.classifier import Outcomes, Summary, Weights
from sentiment.model.corpus import Corpus
from sentiment.model.metrics import build_outcomes, compute_correctness
from sentiment.model.near_duplicates import count_grouped_texts
from sentiment.model.validation import NO_LABEL

# A fold's model has fewer texts than the final model, and some near-duplicates escape
# grouping. That adds about two points of error, as sampling this many texts does.
NEW_TEXT_ERROR_SAMPLE_SIZE = 400
MIN_REPEATED_FRACTION = 0.05  # of the labelled rows, for the accuracy with repeats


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
    final_weights: Weights,
) -> Summary:
    """Return the held-out metrics, which count each unique text once.

    `targets` and `probabilities` have one row per element of `text_indices`. `is_new`
    is a mask of all unique texts.
    """
    columns = targets, probabilities, corpus.group_ids[text_indices]
    held_out = build_outcomes(*columns, has_fixed_groups=True)
    summary = summarize_corpus(corpus)._replace(
        held_out=held_out,
        accuracy_with_repeats=estimate_accuracy_with_repeats(
            corpus, text_indices, held_out, final_weights
        ),
    )
    if not is_new.any():
        return summary
    new = build_outcomes(*(column[is_new[text_indices]] for column in columns))
    sample_size = 1 / (1 / new.sample_size + 1 / NEW_TEXT_ERROR_SAMPLE_SIZE)
    return summary._replace(held_out_new=new._replace(sample_size=sample_size))


def estimate_accuracy_with_repeats(
    corpus: Corpus, text_indices: np.ndarray, held_out: Outcomes, final_weights: Weights
) -> float | None:
    """Return the accuracy per row, or None if few rows repeat an earlier text.

    A text with several rows would still be in training without any one of them, so the
    final model scores it. The texts with one row get the held-out accuracy of those
    that are among `text_indices`, or of all of `held_out` if there is none.
    """
    row_counts = corpus.row_counts
    if 1 - len(row_counts) / row_counts.sum() < MIN_REPEATED_FRACTION:
        return None
    correctness = np.empty(len(row_counts))
    batches = zip(corpus.text_indices_by_batch, corpus.batches, strict=True)
    for indices, (matrix, targets) in batches:
        probabilities = np.exp(final_weights.predict_log_probabilities(matrix))
        outcomes = Outcomes(targets, probabilities, len(targets))
        correctness[indices] = compute_correctness(outcomes)
    sample = compute_correctness(held_out)
    is_single = row_counts[text_indices] == 1
    correctness[row_counts == 1] = sample.mean(where=is_single | ~is_single.any())
    return float(np.average(correctness, weights=row_counts))
