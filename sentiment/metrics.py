"""Compute the metrics that the reports and the plot show."""

import numpy as np

from sentiment.model.audit import Z_95
from sentiment.model.classifier import Outcomes
from sentiment.model.corpus import Corpus, compute_soft_targets
from sentiment.model.near_duplicates import count_groups
from sentiment.model.validation import NO_LABEL

CONFIDENCE_THRESHOLDS = (0.7, 0.8, 0.9, 0.95)


def build_outcomes(
    y: np.ndarray, probabilities: np.ndarray, sample_size: int
) -> Outcomes:
    """Pair the labels `y` (rows,) with `probabilities` (rows, labels).

    `sample_size` counts each group of duplicates and near-duplicates once.
    """
    targets = np.eye(probabilities.shape[1], dtype=np.uint8)[y]
    return Outcomes(targets, probabilities, sample_size)


def build_text_outcomes(corpus: Corpus, probabilities: np.ndarray) -> Outcomes:
    """Pair each unique text of `corpus` with its row of `probabilities` (rows, labels).

    Counting rows would let one held-out text with many duplicates decide the accuracy.
    """
    labelled_rows = np.flatnonzero(corpus.labels.y != NO_LABEL)
    text_indices = corpus.text_index_by_row
    y = corpus.labels.y[labelled_rows]
    targets = compute_soft_targets(text_indices, y, probabilities.shape[1])
    _, first_rows = np.unique(text_indices, return_index=True)
    text_probabilities = probabilities[labelled_rows[first_rows]]
    return Outcomes(targets, text_probabilities, count_groups(corpus.group_ids))


def compute_confusion_matrix(outcomes: Outcomes) -> np.ndarray:
    """Count the rows of `outcomes`: [i, j] has the label i and the prediction j."""
    predictions = outcomes.probabilities.argmax(axis=1)
    columns = [
        outcomes.targets[predictions == j].sum(axis=0, dtype=float)
        for j in range(outcomes.targets.shape[1])
    ]
    return np.column_stack(columns)


def compute_correctness(outcomes: Outcomes) -> np.ndarray:
    """Return 1 for each correct row of `outcomes`, or a fraction for a soft target."""
    predictions = outcomes.probabilities.argmax(axis=1)
    return outcomes.targets[np.arange(len(predictions)), predictions].astype(float)


def compute_confidence(outcomes: Outcomes) -> np.ndarray:
    """Return each prediction's probability in `outcomes`, rounded as in a table."""
    return outcomes.probabilities.max(axis=1).round(4)


def compute_accuracy_margin(outcomes: Outcomes) -> float:
    """Return the Agresti-Coull 95% margin of the accuracy of `outcomes`.

    Unlike the Wald margin, it is not 0 when every prediction is correct.
    """
    adjusted_size = outcomes.sample_size + Z_95**2
    correct_count = compute_correctness(outcomes).mean() * outcomes.sample_size
    accuracy = (correct_count + Z_95**2 / 2) / adjusted_size
    return Z_95 * np.sqrt(accuracy * (1 - accuracy) / adjusted_size)


def compute_macro_f1(confusion: np.ndarray) -> float:
    """Return the mean F1 over the true or predicted labels of `confusion`."""
    totals = confusion.sum(axis=0) + confusion.sum(axis=1)
    is_present = totals > 0
    return float(np.mean(2 * confusion.diagonal()[is_present] / totals[is_present]))
