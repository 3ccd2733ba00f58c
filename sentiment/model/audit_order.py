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


def hash_duplicates(hashes: np.ndarray) -> np.ndarray:
    """Combine each hash with the number of its earlier occurrences."""
    order = np.argsort(hashes, kind="stable")
    positions = np.arange(len(hashes))
    run_starts = np.maximum.accumulate(positions * find_run_starts(hashes[order]))
    earlier_counts = np.empty_like(positions)
    earlier_counts[order] = positions - run_starts
    return combine_hashes(hashes, earlier_counts)


class AuditOrder(NamedTuple):
    """Each array has an element for each position."""

    rows: np.ndarray
    text_hashes: np.ndarray
    keys: np.ndarray  # sorted

    def reassign_duplicates(
        self, row_priorities: list[np.ndarray], position_priorities: np.ndarray
    ) -> AuditOrder:
        """Permute each text's duplicates among their positions.

        The rows that sort first by `row_priorities`, whose last element is the primary
        key, take the positions that sort first by `position_priorities`.
        """
        sources = np.lexsort([*row_priorities, self.text_hashes])
        destinations = np.lexsort([position_priorities, self.text_hashes])
        rows = np.empty_like(self.rows)
        rows[destinations] = self.rows[sources]
        return self._replace(rows=rows)


def compute_audit_order(
    text_hashes: np.ndarray, y: np.ndarray, is_carried: np.ndarray
) -> AuditOrder:
    """Order the rows, whose label indices `y` may be NO_LABEL.

    A text with n rows has n random positions. Its labelled rows take the earliest, so
    it does not matter which one the user labels, and those in `is_carried` the next. If
    the labels differ, they are shuffled, so that neither the table's order nor a
    label's name biases the sample.
    """
    keys = hash_duplicates(text_hashes)
    rows = np.argsort(keys)
    order = AuditOrder(rows, text_hashes[rows], keys[rows])
    tie_breakers = hash_duplicates(combine_hashes(order.text_hashes, y[rows]))
    priorities = [tie_breakers, ~is_carried[rows], y[rows] == NO_LABEL]
    return order.reassign_duplicates(priorities, order.keys)


def list_unlabelled_rows(
    order: AuditOrder, y: np.ndarray, is_carried: np.ndarray, passed_count: int
) -> np.ndarray:
    """Return the unlabelled rows that are not carried over, in the order to label.

    That is the audit order, except for the duplicates of a labelled text. Their
    positions are late, and they are the easiest rows, so the audited accuracy would be
    too low. Instead they are spread evenly among the other rows.
    """
    is_listed = (y == NO_LABEL) & ~is_carried
    # After the positions that the audit has passed, the labelled and carried rows take
    # random positions of their text.
    rest = AuditOrder(*(column[passed_count:] for column in order))
    shuffled_keys = combine_hashes(rest.keys, np.ones(1))  # a second, independent hash
    rest = rest.reassign_duplicates([is_listed[rest.rows]], shuffled_keys)
    rows = np.append(order.rows[:passed_count], rest.rows)

    labelled_hashes = order.text_hashes[y[rows] != NO_LABEL]
    is_duplicate = np.isin(order.text_hashes[is_listed[rows]], labelled_hashes)
    quantiles = np.empty(len(is_duplicate))
    for stratum in (is_duplicate, ~is_duplicate):
        quantiles[stratum] = (np.arange(stratum.sum()) + 0.5) / stratum.sum()
    return rows[is_listed[rows]][np.argsort(quantiles, kind="stable")]
