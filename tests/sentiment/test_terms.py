"""Test tokenization and sparse matrices against pure Python and dense references."""

import math
import random
import unicodedata
from collections import Counter

import numpy as np
import pytest

from sentiment.model.corpus import build_vocabulary
from sentiment.parallel import map_in_parallel
from sentiment.terms.keys import (
    TOKEN_ID_BITS,
    argsort_terms,
    build_token_ids,
    decode_terms,
    encode_terms,
)
from sentiment.terms.ngrams import MAX_TEXTS, POSITION_FEATURES, extract_terms
from sentiment.terms.tokenizer import TokenizedTexts, Tokenizer
from sentiment.terms.words import split_words

CHUNKS = [
    "a",
    "Not",
    "fine",
    "fine!",
    "wonder",
    "wonderful",
    "好吃",
    "é",
    "\u200b",
    "\0",
    "a\xa0b",
]
CHUNKS += ["x" * length + suffix for length in (7, 8, 14, 15, 16) for suffix in "xy"]


def generate_texts(seed, text_count=60):
    """Return `text_count` texts of random CHUNKS, sampled with `seed`."""
    rng = random.Random(seed)
    return [
        " ".join(rng.choices(CHUNKS, k=rng.choice([0, 1, 3, 40])))
        for _ in range(text_count)
    ]


def extract_reference_terms(text):
    """Map each term of `text` to the position bucket (1-16) of its last occurrence."""
    words = split_words(text, 2)
    bucket_by_term = {}
    for i, word in enumerate(words):
        prefixes = [word[:n] + "*" for n in (4, 6) if len(word) >= n]
        for term in [word, *prefixes, *([f"{words[i - 1]} {word}"] if i else [])]:
            bucket_by_term[term] = math.ceil(16 * (i + 1) / len(words))
    return bucket_by_term


def convert_to_dicts(matrix, term_strings):
    """Map `term_strings` to position buckets (1-16) for each text of `matrix`."""
    entries = zip(
        matrix.column_indices.tolist(), matrix.position_buckets.tolist(), strict=True
    )
    pairs = iter(
        [(term_strings[term_index], bucket + 1) for term_index, bucket in entries]
    )
    return [dict(next(pairs) for _ in range(length)) for length in matrix.row_lengths]


@pytest.mark.parametrize("slot_bits", [1, 18])
def test_extracted_terms_match_reference_for_any_cache_size(monkeypatch, slot_bits):
    monkeypatch.setattr("sentiment.terms.cache.MAX_SLOT_BITS", slot_bits)
    tokenizer = Tokenizer(2, build_token_ids())
    for seed in range(4):
        monkeypatch.setattr(
            "sentiment.terms.tokenizer.MAX_CACHED_IDS", 0 if seed == 2 else 1000
        )
        texts = generate_texts(seed)
        matrix = extract_terms(tokenizer.tokenize_texts(texts))
        term_strings = decode_terms(matrix.column_ids, list(tokenizer.chunks.token_ids))
        assert convert_to_dicts(matrix, term_strings) == list(
            map(extract_reference_terms, texts)
        )


def test_vocabulary_selection_matches_reference_counts():
    texts = generate_texts(0, 20)
    tokenizer = Tokenizer(2, build_token_ids())
    matrices = [
        extract_terms(tokenizer.tokenize_texts(texts[i : i + 5]))
        for i in range(0, 20, 5)
    ]
    document_frequencies = Counter(*extract_reference_terms(text) for text in texts)
    has_digit = np.zeros(len(tokenizer.chunks.token_ids), bool)
    term_ids = build_vocabulary(matrices, has_digit, 10_000)
    term_strings = decode_terms(term_ids, list(tokenizer.chunks.token_ids))
    assert set(term_strings) == {
        term
        for term in document_frequencies
        if " " not in term or document_frequencies[term] > 1
    }
    restricted_matrix = matrices[0].select_vocabulary(term_ids)
    expected = [
        {
            term: bucket
            for term, bucket in extract_reference_terms(text).items()
            if term in term_strings
        }
        for text in texts[:5]
    ]
    assert (
        convert_to_dicts(
            restricted_matrix, [term_strings[i] for i in restricted_matrix.column_ids]
        )
        == expected
    )
    top_terms = decode_terms(
        build_vocabulary(matrices, has_digit, 5), list(tokenizer.chunks.token_ids)
    )
    assert (
        sorted(map(document_frequencies.get, top_terms))
        == sorted(document_frequencies.values())[-5:]
    )


@pytest.mark.parametrize(
    ("column_count", "max_cells_per_entry"), [(1, 100), (3, 100), (9, 100), (20, 0)]
)
def test_sparse_products_match_dense_products(
    monkeypatch, column_count, max_cells_per_entry
):
    monkeypatch.setattr(
        "sentiment.terms.matrix.MAX_CELLS_PER_ENTRY", max_cells_per_entry
    )
    texts = generate_texts(1)
    tokenizer = Tokenizer(2, build_token_ids())
    rng = np.random.default_rng(0)
    matrix = extract_terms(tokenizer.tokenize_texts(texts))
    term_strings = decode_terms(matrix.column_ids, list(tokenizer.chunks.token_ids))
    buckets = np.array(
        [
            [terms.get(term, 0) for term in term_strings]
            for terms in map(extract_reference_terms, texts)
        ]
    )
    weights, values = (
        rng.normal(size=(n, column_count)) for n in (len(term_strings), len(texts))
    )
    assert matrix.compute_product(weights) == pytest.approx((buckets > 0) @ weights)
    assert matrix.compute_product(weights, POSITION_FEATURES) == pytest.approx(
        (buckets / 16) ** 2 @ weights
    )
    assert matrix.select_kernel(column_count).compute_transposed_product(
        values
    ) == pytest.approx((buckets > 0).T @ values)


def test_maximum_block_size_and_token_id_do_not_overflow():
    max_token_id = 2**TOKEN_ID_BITS - 1
    token_ids = np.tile([max_token_id, 0, 0], (2 * MAX_TEXTS, 1))
    matrix = extract_terms(TokenizedTexts(token_ids, np.full(MAX_TEXTS, 2)))
    assert matrix.column_ids.tolist() == [
        max_token_id,
        max_token_id * 2**TOKEN_ID_BITS + max_token_id,
    ]
    assert matrix.row_lengths.tolist() == [2] * MAX_TEXTS


def test_terms_are_sorted_as_strings():
    terms = list({*extract_reference_terms(text) for text in generate_texts(0)})
    order = argsort_terms(*encode_terms(terms))
    assert [terms[i] for i in order] == sorted(terms)


def test_term_encoding_round_trips():
    terms = ["not bad", "bad", "! not", "wond*"]
    assert decode_terms(*encode_terms(terms)) == terms


@pytest.mark.parametrize("item_count", [0, 1, 50])
def test_parallel_map_preserves_order(item_count):
    assert list(map_in_parallel(str, range(item_count))) == list(
        map(str, range(item_count))
    )


@pytest.mark.parametrize("word", ["İyi", "جَمِيل", "טוֹב", "अच्छा", "naïve", "don't"])
def test_word_with_diacritics_or_apostrophe_is_one_token(word):
    assert len(split_words(word, 1)) == len(split_words(word, 3)) == 1


@pytest.mark.parametrize(
    "variant", ["KİRLİ", "kir\xadli", "kir\u200bli", "kir\u200dli\ufe0f"]
)
def test_word_variants_are_normalized_since_version_2(variant):
    assert split_words(variant, 3) == split_words(variant, 2) == ["kirli"]
    assert split_words(variant, 1) != ["kirli"]


def test_long_combining_sequence_is_normalized_in_bounded_chunks(monkeypatch):
    def record_and_normalize(form, text, original_normalize=unicodedata.normalize):
        lengths.append(len(text))
        return original_normalize(form, text)

    lengths = []
    monkeypatch.setattr(unicodedata, "normalize", record_and_normalize)
    (word,) = split_words("z" + "\u0316\u0300" * 50_000, 3)
    assert (len(word), max(lengths)) == (100_001, 256)
