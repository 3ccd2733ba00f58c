"""Put a table's rows in a random order that is derived from their texts.

The order is the same in every round, however the user sorts, adds or deletes rows, so
the audit sample accumulates and nothing has to be stored.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from sentiment.model.corpus import normalize_text
from sentiment.model.validation import NO_LABEL
from sentiment.terms.cache import HASH_MULTIPLIER
from sentiment.terms.ngrams import find_run_starts


def compute_text_hashes(texts: Iterable[str], seed: int) -> np.ndarray:
    """Return 64-bit hashes that, unlike hash(), are the same in every process."""
    salt = str(seed).encode()
    digests = (
        blake2b(normalize_text(text), digest_size=8, salt=salt).digest()
        for text in texts
    )
    return np.frombuffer(b"".join(digests), "<u8")


def combine_hashes(hashes: np.ndarray, integers: np.ndarray) -> np.ndarray:
    """Return a hash of each pair, by multiplications and xorshifts."""
    combined = hashes + integers.astype(np.uint64) * HASH_MULTIPLIER
    for _ in range(3):
        combined = (combined ^ combined >> 32) * HASH_MULTIPLIER
    return combined


def hash_copies(hashes: np.ndarray) -> np.ndarray:
    """Combine each hash with its copy index: 0 for its first occurrence, then 1."""
    order = np.argsort(hashes, kind="stable")
    positions = np.arange(len(hashes))
    run_starts = np.maximum.accumulate(positions * find_run_starts(hashes[order]))
    copy_indices = np.empty_like(positions)
    copy_indices[order] = positions - run_starts
    return combine_hashes(hashes, copy_indices)


class AuditOrder(NamedTuple):
    """Each array has an element for each position."""

    rows: np.ndarray
    text_hashes: np.ndarray
    keys: np.ndarray  # sorted

    def reassign_copies(
        self, row_priorities: list[np.ndarray], position_priorities: np.ndarray
    ) -> AuditOrder:
        """Match the rows of each text with its positions, both sorted by priority."""
        sources = np.lexsort([*row_priorities, self.text_hashes])
        destinations = np.lexsort([position_priorities, self.text_hashes])
        rows = np.empty_like(self.rows)
        rows[destinations] = self.rows[sources]
        return self._replace(rows=rows)


def compute_audit_order(texts: list[str], y: np.ndarray, seed: int) -> AuditOrder:
    """Order the rows of `texts`, whose label indices `y` may be NO_LABEL.

    A text with n copies has n random positions. Its labelled copies take the earliest,
    so it does not matter which copy the user labels. If their labels differ, they are
    shuffled, so that neither the table's order nor a label's name biases the sample.
    """
    text_hashes = compute_text_hashes(texts, seed)
    keys = hash_copies(text_hashes)
    rows = np.argsort(keys)
    order = AuditOrder(rows, text_hashes[rows], keys[rows])
    tie_breakers = hash_copies(combine_hashes(order.text_hashes, y[rows]))
    return order.reassign_copies([tie_breakers, y[rows] == NO_LABEL], order.keys)


def list_unlabelled_rows(
    order: AuditOrder, y: np.ndarray, sample_end: int
) -> np.ndarray:
    """Return the unlabelled rows in the order in which to label them.

    That is the audit order, except for the unlabelled copies of a labelled text. Their
    positions are late, and they are the easiest rows, so the audited accuracy would be
    too low. Instead they are spread evenly among the other rows.
    """
    # After the sample, the labelled copies take random positions of their text.
    rest = AuditOrder(*(column[sample_end:] for column in order))
    shuffled_keys = combine_hashes(rest.keys, np.ones(1))  # a second, independent hash
    rest = rest.reassign_copies([y[rest.rows] == NO_LABEL], shuffled_keys)
    rows = np.append(order.rows[:sample_end], rest.rows)

    is_labelled = y[rows] != NO_LABEL
    is_copy = np.isin(order.text_hashes[~is_labelled], order.text_hashes[is_labelled])
    quantiles = np.empty(len(is_copy))
    for stratum in (is_copy, ~is_copy):
        quantiles[stratum] = (np.arange(stratum.sum()) + 0.5) / stratum.sum()
    return rows[~is_labelled][np.argsort(quantiles, kind="stable")]
