"""Encode each term as one integer, its term id, so that numpy can sort and match terms.

Tokens have ids from 1, and a token's term id is its token id. A bigram's term id has
the id of its first word in the bits above that of its second. The id 0 is no term.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

lazy from sentiment.terms.clusters import merge_overlapping_pairs

TOKEN_ID_BITS = 24


def build_token_ids() -> defaultdict[str, int]:
    """Return a dictionary that assigns the next id to each new token."""
    return defaultdict(count(1).__next__, {"": 0})


class KnownWords(dict[str, int]):
    """A model's token ids. An unknown token has the id 0, and is not inserted.

    Pickled models refer to this class by module and name.
    """

    def __missing__(self, token: str) -> int:
        return 0


def encode_bigrams(first_ids: np.ndarray, second_ids: np.ndarray) -> np.ndarray:
    return first_ids << TOKEN_ID_BITS | second_ids


def is_bigram(term_ids: np.ndarray) -> np.ndarray:
    return term_ids >= 2**TOKEN_ID_BITS


def decode_terms(term_ids: np.ndarray, tokens: list[str]) -> list[str]:
    """Convert term ids to the strings of the model file. `tokens` is indexed by id.

    With the tokens '', 'not', 'bad':  2 and encode_bigrams(1, 2)  ->  'bad', 'not bad'.
    """
    first_ids, second_ids = np.divmod(term_ids, 2**TOKEN_ID_BITS)
    return [
        f"{tokens[first]} {tokens[second]}" if first else tokens[second]
        for first, second in zip(first_ids.tolist(), second_ids.tolist(), strict=True)
    ]


def format_terms(term_ids: np.ndarray, tokens: list[str], version: int) -> list[str]:
    """Decode terms for display, with overlapping pairs written as in the text."""
    terms = decode_terms(term_ids, tokens)
    return list(map(merge_overlapping_pairs, terms)) if version >= 3 else terms


def argsort_terms(term_ids: np.ndarray, tokens: list[str]) -> np.ndarray:
    """Return the indices that sort the terms by their decoded strings.

    Only the tokens, which are far fewer than the terms, are compared as strings.
    """
    ranks = np.argsort(sorted(range(len(tokens)), key=tokens.__getitem__))
    first_ranks, second_ranks = ranks[np.array(np.divmod(term_ids, 2**TOKEN_ID_BITS))]
    keys = np.where(
        is_bigram(term_ids),
        encode_bigrams(first_ranks, second_ranks),
        encode_bigrams(second_ranks, np.zeros_like(second_ranks)),
    )
    return np.argsort(keys)


def encode_terms(terms: Iterable[str]) -> tuple[np.ndarray, list[str]]:
    """Invert decode_terms(): return the term ids, and the tokens indexed by id."""
    token_ids = build_token_ids()
    first_ids = []
    second_ids = []
    for term in terms:
        first, _, second = term.rpartition(" ")
        first_ids.append(token_ids[first])
        second_ids.append(token_ids[second])
    term_ids = encode_bigrams(
        np.array(first_ids, np.int64), np.array(second_ids, np.int64)
    )
    return term_ids, list(token_ids)
