"""Group the texts that share most of their words, by weighted MinHash.

The similarity of two texts is the weight of the words in both over the weight of the
words in either. Rare words weigh more, so a prefix or signature that many texts have
neither makes them similar nor keeps a copy from matching its original.

A text's group id is the index of the first text in its group.
"""

import numpy as np

from sentiment.terms.cache import HASH_MULTIPLIER
from sentiment.terms.tokenizer import TokenizedTexts

HASH_COUNT = 64  # of 16 bits each; four form one band, which is read as a 64-bit key
MIN_SIMILARITY = 0.6
MIN_NESTED_SIMILARITY = 0.3  # if one text has all the words of the other
STOP_WORD_FREQUENCY = 0.3  # occurrences per text; a more frequent word has MIN_WEIGHT
MIN_WEIGHT = 0.02  # also that of a word with a digit, such as a ticket number
MAX_WEIGHT = 2  # so that one rare word, such as a user name, does not outweigh the rest
SINGLETON_FACTOR = 0.5  # on the weight of a word that occurs only once
WORDS_PER_STACK = 2**13  # so that their hashes stay in the CPU cache
INDEX_BITS = 28  # enough for the largest number of texts


def compute_word_hashes(
    word_ids: np.ndarray, text_count: int, has_digit: np.ndarray
) -> np.ndarray:
    """Return each word's hashes, shape (tokens, HASH_COUNT).

    A hash is an exponential variate whose rate is the word's weight. Two texts then
    have the same minimum with a probability equal to their similarity.
    """
    counts = np.bincount(word_ids)
    used_ids = np.flatnonzero(counts)
    counts = counts[used_ids]
    rarity = np.maximum(STOP_WORD_FREQUENCY * text_count / counts, 1)
    weights = np.minimum(np.log(rarity, dtype=np.float32) + MIN_WEIGHT, MAX_WEIGHT)
    weights[has_digit[used_ids]] = MIN_WEIGHT
    weights[counts == 1] *= SINGLETON_FACTOR

    rng = np.random.default_rng(0)
    variates = rng.standard_exponential((len(used_ids), HASH_COUNT), np.float32)
    variates /= weights[:, None]
    hashes = np.zeros((len(has_digit), HASH_COUNT), np.float16)
    hashes[used_ids] = variates
    return hashes.view(np.uint16)  # positive floats have the order of their bits


def compute_signatures(texts: TokenizedTexts, has_digit: np.ndarray) -> np.ndarray:
    """Return the minimum of each hash over each text, shape (texts, HASH_COUNT)."""
    word_ids = np.ascontiguousarray(texts.token_ids[:, 0])
    word_counts = texts.word_counts
    hashes = compute_word_hashes(word_ids, len(word_counts), has_digit)
    starts = np.cumsum(word_counts) - word_counts
    signatures = np.zeros((len(word_counts), HASH_COUNT), np.uint16)
    # Texts of equal length form one array, which is far faster than reduceat.
    order = np.argsort(word_counts)
    for text_indices in np.split(
        order, np.flatnonzero(np.diff(word_counts[order])) + 1
    ):
        length = word_counts[text_indices[0]]
        if not length:
            continue
        stack_size = WORDS_PER_STACK // length + 1
        for start in range(0, len(text_indices), stack_size):
            stack = text_indices[start : start + stack_size]
            stack_ids = word_ids.take(starts[stack] + np.arange(length)[:, None])
            signatures[stack] = hashes.take(stack_ids, axis=0).min(axis=0)
    return signatures


def compare_signatures(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that are near-duplicates in the two arrays."""
    lower_counts = (first < second).sum(axis=1)
    higher_counts = (first > second).sum(axis=1)
    similarities = 1 - (lower_counts + higher_counts) / HASH_COUNT
    # Adding words to a text can only lower its minima.
    is_nested = (lower_counts == 0) | (higher_counts == 0)
    return similarities >= np.where(is_nested, MIN_NESTED_SIMILARITY, MIN_SIMILARITY)


def find_similar_pairs(signatures: np.ndarray) -> np.ndarray:
    """Return the indices of near-duplicate texts, shape (2, pairs).

    Only neighbours in the order of some band are compared, so there are few pairs.
    """
    indices = np.arange(len(signatures), dtype=np.uint64)
    pairs = []
    for band in signatures.view(np.uint64).T:
        # Sorting a key with its index in the low bits is faster than a stable argsort.
        packed = np.sort((band * HASH_MULTIPLIER) >> INDEX_BITS << INDEX_BITS | indices)
        order = (packed & (2**INDEX_BITS - 1)).astype(np.intp)
        matches = np.flatnonzero(np.diff(packed >> INDEX_BITS) == 0)
        candidates = order[[matches, matches + 1]]
        is_similar = compare_signatures(*signatures.take(candidates, axis=0))
        pairs.append(candidates[:, is_similar])
    return np.hstack(pairs)


def find_connected_components(pairs: np.ndarray, node_count: int) -> np.ndarray:
    """Return the lowest node that `pairs` (2, edges) connect to each node.

    The pairs 1-3 and 2-3 with a `node_count` of 4  ->  [0, 1, 1, 1]
    """
    roots = np.arange(node_count)
    while pairs.size:
        np.minimum.at(roots, pairs.max(axis=0), pairs.min(axis=0))
        while not np.array_equal(roots[roots], roots):
            roots = roots[roots]
        pairs = roots[pairs]
        pairs = pairs[:, pairs[0] != pairs[1]]
    return roots


def group_near_duplicates(texts: TokenizedTexts, has_digit: np.ndarray) -> np.ndarray:
    """Return each text's group id. `has_digit` is a mask by token id."""
    signatures = compute_signatures(texts, has_digit)
    return find_connected_components(find_similar_pairs(signatures), len(signatures))


def count_groups(group_ids: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(group_ids)))


def count_grouped_texts(group_ids: np.ndarray) -> int:
    """Return the number of texts that share their group with another."""
    return int(np.count_nonzero(np.bincount(group_ids)[group_ids] > 1))
