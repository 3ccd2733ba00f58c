"""Convert texts to token ids.

A chunk is a run of bytes between white space, such as b"Bad!". Splitting one into words
runs Python code, so the result is cached. A Tokenizer is not thread-safe.
"""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sentiment.terms.cache import PADDING, DirectMappedCache
from sentiment.terms.words import TOKENS_PER_WORD, tokenize_text

MAX_CACHED_IDS = 1_000_000  # above this the caches are cleared, to bound the memory
WORD_COUNT_BITS = 32


class TokenizedTexts(NamedTuple):
    token_ids: np.ndarray  # (words, TOKENS_PER_WORD), text after text
    word_counts: np.ndarray  # (texts,)

    def select_batches(self, batches: Iterable[np.ndarray]) -> Iterator[TokenizedTexts]:
        """Yield the texts at each array of text indices in `batches`."""
        starts = np.cumsum(self.word_counts) - self.word_counts
        for text_indices in batches:
            word_counts = self.word_counts[text_indices]
            words = concatenate_ranges(starts[text_indices], word_counts)
            yield TokenizedTexts(self.token_ids.take(words, axis=0), word_counts)


def concatenate_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The starts [7, 2] with the lengths [2, 3]  ->  [7, 8, 2, 3, 4]"""
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts))


class ChunkTable(dict[bytes, int]):
    """Maps a chunk to its span in `rows`: first row << WORD_COUNT_BITS | word count."""

    def __init__(self, version: int, token_ids: Mapping[str, int]) -> None:
        self.version = version
        self.token_ids = token_ids
        self.rows = array("I")  # TOKENS_PER_WORD ids for each word of each chunk

    def __missing__(self, chunk: bytes) -> int:
        tokens = tokenize_text(chunk.decode(), self.version)
        first_row = len(self.rows) // TOKENS_PER_WORD
        self.rows.fromlist([self.token_ids[token] for token in tokens])
        word_count = len(tokens) // TOKENS_PER_WORD
        self[chunk] = span = first_row << WORD_COUNT_BITS | word_count
        return span


class Tokenizer:
    """Tokenizes by the rules of a model file version.

    `token_ids` must have an id for every string: a new one in training, and 0 for an
    unknown token in prediction.
    """

    def __init__(self, version: int, token_ids: Mapping[str, int]) -> None:
        self.chunks = ChunkTable(version, token_ids)
        self.cache = DirectMappedCache()

    def tokenize_texts(self, texts: Sequence[str]) -> TokenizedTexts:
        if len(self.chunks.rows) > MAX_CACHED_IDS:
            self.chunks = ChunkTable(self.chunks.version, self.chunks.token_ids)
            self.cache = DirectMappedCache()
        # "ignore" drops unpaired surrogates.
        encoded_texts = [text.encode("utf-8", "ignore") for text in texts]
        data = b" ".join([b"", *encoded_texts, PADDING])
        is_space = np.frombuffer(data, np.uint8) <= ord(" ")
        boundaries = np.flatnonzero(is_space[1:] != is_space[:-1]) + 1
        starts = boundaries[0::2].copy()
        ends = boundaries[1::2]

        spans = self.cache.get_values(data, starts, ends, self.chunks)
        first_rows = spans >> WORD_COUNT_BITS
        words_per_chunk = spans & (2**WORD_COUNT_BITS - 1)
        rows = np.frombuffer(self.chunks.rows, np.uint32).reshape(-1, TOKENS_PER_WORD)
        token_ids = rows.take(concatenate_ranges(first_rows, words_per_chunk), axis=0)

        byte_counts = np.fromiter(map(len, encoded_texts), np.int64)
        byte_offsets = np.append(0, np.cumsum(byte_counts + 1))
        chunk_offsets = np.searchsorted(starts, byte_offsets)
        word_offsets = np.append(0, np.cumsum(words_per_chunk))[chunk_offsets]
        return TokenizedTexts(token_ids, np.diff(word_offsets))
