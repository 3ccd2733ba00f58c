"""Assign unique texts to stratified mini-batches, and mini-batches to folds.

The assignment ignores near-duplicates. If their groups were held out whole, the logits
of recurring texts would be at chance, and calibration would flatten the model.
"""

import math
from collections.abc import Sequence

import numpy as np

FOLD_COUNT = 5
MIN_BATCH_COUNT = 100
TARGETS_PER_BATCH = 2_000  # texts times labels, since a step's cost grows with both
MIN_BATCH_SIZE = 24  # the bounds on the size that TARGETS_PER_BATCH gives
MAX_BATCH_SIZE = 256


def build_stratified_batches(targets: np.ndarray, seed: int) -> list[np.ndarray]:
    """Return the text indices of each batch. `targets` has shape (texts, labels)."""
    text_count, label_count = targets.shape
    size = min(max(TARGETS_PER_BATCH // label_count, MIN_BATCH_SIZE), MAX_BATCH_SIZE)
    batch_count = min(text_count, max(MIN_BATCH_COUNT, math.ceil(text_count / size)))
    # RandomState gives the same sequence in every numpy release.
    random_ranks = np.random.RandomState(seed).permutation(text_count)
    order = np.lexsort((random_ranks, targets.argmax(axis=1)))
    return [order[start::batch_count] for start in range(batch_count)]


def build_folds(batch_count: int) -> list[range]:
    """Return the batch indices of each fold."""
    return [range(start, batch_count, FOLD_COUNT) for start in range(FOLD_COUNT)]


def find_new_texts(
    group_ids: np.ndarray,
    text_indices_by_batch: Sequence[np.ndarray],
    folds: Sequence[range],
) -> np.ndarray:
    """Return a mask of the held-out texts whose whole group is in the same fold.

    The model that predicts such a text was trained on none of its near-duplicates.
    """
    group_sizes = np.bincount(group_ids)
    is_new = np.zeros(len(group_ids), bool)
    for fold in folds:
        text_indices = np.hstack([text_indices_by_batch[i] for i in fold])
        fold_ids = group_ids[text_indices]
        is_new[text_indices] = np.bincount(fold_ids)[fold_ids] == group_sizes[fold_ids]
    return is_new
