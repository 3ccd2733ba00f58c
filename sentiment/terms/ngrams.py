"""Extract the terms of many texts at once: words, prefixes and bigrams.

Each occurrence of a term is packed into one int64: the term id, then the text index,
then the position bucket. One sort then orders the occurrences by term, text and
position.
"""

import numpy as np

from sentiment.terms.keys import encode_bigrams
from sentiment.terms.matrix import DocumentTermMatrix
from sentiment.terms.tokenizer import TokenizedTexts
from sentiment.terms.words import TOKENS_PER_WORD

TEXT_BITS = 11  # the bits of an int64 that the other two fields leave
BUCKET_BITS = 4
MAX_TEXTS = 2**TEXT_BITS  # in one matrix
BUCKET_COUNT = 2**BUCKET_BITS  # a position bucket is one sixteenth of a text
# The squared relative position of each bucket, from (1/16)^2 to 1.
POSITION_FEATURES = (np.arange(1, BUCKET_COUNT + 1) / BUCKET_COUNT) ** 2


def compute_term_ids(texts: TokenizedTexts) -> np.ndarray:
    """Return the term ids at each word, shape (4, words).

    The rows are the word's three tokens, and the bigram that it ends.
    """
    term_ids = np.empty((TOKENS_PER_WORD + 1, len(texts.token_ids)), np.int64)
    term_ids[:TOKENS_PER_WORD] = texts.token_ids.T
    word_ids = term_ids[0]
    bigram_ids = term_ids[TOKENS_PER_WORD]
    bigram_ids[1:] = encode_bigrams(word_ids[:-1], word_ids[1:])
    text_starts = np.cumsum(texts.word_counts) - texts.word_counts
    bigram_ids[text_starts[texts.word_counts > 0]] = 0  # a first word ends no bigram
    return term_ids


def pack_occurrences(term_ids: np.ndarray, word_counts: np.ndarray) -> np.ndarray:
    """Add the text index and position bucket to each term id, in place, and flatten."""
    bucket_starts = word_counts[:, None] * np.arange(BUCKET_COUNT + 1) // BUCKET_COUNT
    words_per_bucket = np.diff(bucket_starts).ravel()
    # Numbering the buckets across all texts gives  text << BUCKET_BITS | bucket.
    text_and_bucket = np.arange(len(words_per_bucket)).repeat(words_per_bucket)
    term_ids <<= TEXT_BITS + BUCKET_BITS
    term_ids |= text_and_bucket
    return term_ids.ravel()


def unpack_occurrences(
    occurrences: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the term ids, text indices and position buckets."""
    text_indices = (occurrences >> BUCKET_BITS).astype(np.uint16) & (MAX_TEXTS - 1)
    buckets = occurrences.astype(np.uint8) & (BUCKET_COUNT - 1)
    return occurrences >> (TEXT_BITS + BUCKET_BITS), text_indices, buckets


def find_run_starts(sorted_values: np.ndarray) -> np.ndarray:
    """Return a mask of the first element of each run of equal values.

    [3, 3, 5, 8, 8]  ->  [True, False, True, True, False]
    """
    is_start = np.ones(len(sorted_values), bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_start[1:])
    return is_start


def extract_terms(texts: TokenizedTexts) -> DocumentTermMatrix:
    """Return the distinct terms of each text. There may be at most MAX_TEXTS texts.

    'so so good'  ->  so, good, good*, 'so so', 'so good'. A repeated term has the
    position of its last occurrence.
    """
    occurrences = pack_occurrences(compute_term_ids(texts), texts.word_counts)
    occurrences.sort()
    first_valid = np.searchsorted(occurrences, MAX_TEXTS * BUCKET_COUNT)  # term id > 0
    occurrences = occurrences[first_valid:]
    is_last_in_text = np.roll(find_run_starts(occurrences >> BUCKET_BITS), -1)
    term_ids, text_indices, buckets = unpack_occurrences(
        occurrences.compress(is_last_in_text)
    )

    is_new_term = find_run_starts(term_ids)
    column_indices = np.cumsum(is_new_term, dtype=np.int32) - 1
    row_order = np.argsort(text_indices, kind="stable")
    return DocumentTermMatrix(
        column_ids=term_ids.compress(is_new_term),
        column_indices=column_indices.take(row_order),
        position_buckets=buckets.take(row_order),
        row_lengths=np.bincount(text_indices, minlength=len(texts.word_counts)),
    )
