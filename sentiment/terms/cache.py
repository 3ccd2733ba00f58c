"""A vectorized cache in front of a dictionary whose keys are short byte strings.

It exists only for speed: it saves a Python lookup for most chunks of a large file.
"""

from collections.abc import Mapping

import numpy as np

HALF_KEY_BYTES = 8  # which numpy reads as one integer
MAX_KEY_BYTES = 2 * HALF_KEY_BYTES - 1  # two halves do not identify a longer key
PADDING = b" " * (2 * HALF_KEY_BYTES)  # after the last key, so that its halves exist
BYTE_MASKS = np.array([256**size - 1 for size in range(HALF_KEY_BYTES + 1)], np.uint64)
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: 2^64 / 1.618...
MAX_SLOT_BITS = 18


def load_key_halves(
    data: bytes, starts: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return bytes 0 to 7 and 8 to 15 of each key as integers, padded with zeros.

    A key is `data[start : start + size]`, and `data` must end with PADDING.
    """
    offset_count = len(data) - HALF_KEY_BYTES + 1
    integers = np.ndarray(offset_count, "<u8", data, strides=(1,))  # one at every byte
    low = integers[starts] & BYTE_MASKS.take(sizes, mode="clip")
    high = integers[starts + HALF_KEY_BYTES]
    high &= BYTE_MASKS.take(sizes - HALF_KEY_BYTES, mode="clip")
    return low, high


class DirectMappedCache:
    """A hash table in which a slot holds the halves and the value of its latest key."""

    def __init__(self) -> None:
        self.allocate_slots(1)

    def allocate_slots(self, slot_bits: int) -> None:
        """Replace the table with an empty one."""
        self.slot_bits = slot_bits
        self.slots = np.zeros((2**slot_bits, 4), np.uint64)  # column 3 is padding

    def get_values(
        self,
        data: bytes,
        starts: np.ndarray,
        ends: np.ndarray,
        values: Mapping[bytes, int],
    ) -> np.ndarray:
        """Return `values[data[start:end]]` for each key, looking up only the misses."""
        slot_bits = min(len(starts).bit_length() + 6, MAX_SLOT_BITS)
        if slot_bits > self.slot_bits:  # a short input does not pay for a large table
            self.allocate_slots(slot_bits)
        sizes = ends - starts
        low, high = load_key_halves(data, starts, sizes)
        hashes = (low + high * HASH_MULTIPLIER) * HASH_MULTIPLIER
        slot_indices = (hashes >> np.uint64(64 - self.slot_bits)).view(np.int64)

        cached_low, cached_high, results, _ = self.slots.take(slot_indices, axis=0).T
        is_miss = (cached_low != low) | (cached_high != high) | (sizes > MAX_KEY_BYTES)
        misses = np.flatnonzero(is_miss)
        bounds = zip(starts[misses].tolist(), ends[misses].tolist(), strict=True)
        missed_values = [values[data[start:end]] for start, end in bounds]
        results[misses] = np.fromiter(missed_values, np.int64)  # faster than a list
        entries = np.column_stack([low[misses], high[misses], results[misses]])
        self.slots[slot_indices[misses], :3] = entries
        return results.astype(np.int64)
