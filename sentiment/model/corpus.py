"""Turn labelled texts into training batches, with each unique text once."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from polarity_io.names import casefold_text
from sentiment.model.folds import build_stratified_batches
from sentiment.model.near_duplicates import group_near_duplicates
from sentiment.model.serialization import FORMAT_VERSION
from sentiment.model.validation import NO_LABEL, DataError, EncodedLabels, encode_labels
from sentiment.parallel import map_in_parallel
from sentiment.terms.blocks import split_into_blocks
from sentiment.terms.keys import TOKEN_ID_BITS, build_token_ids, is_bigram
from sentiment.terms.matrix import DocumentTermMatrix
from sentiment.terms.ngrams import extract_terms, find_run_starts
from sentiment.terms.tokenizer import TokenizedTexts, Tokenizer

MAX_WEIGHTS = 20_000_000  # terms times labels; above it, the rarest terms are dropped
MAX_TARGETS = 100_000_000  # unique texts times labels
MERGE_PASS_COUNT = 4  # merging the batches' terms in several passes saves memory
MIN_THREADED_CHARACTERS = 10_000  # per batch; threads do not speed up smaller ones
DIGIT = re.compile(r"\d")
WHITESPACE_TO_SPACE = bytes.maketrans(b"\t\n\v\f\r", b"     ")

logger = logging.getLogger(__name__)


class Batch(NamedTuple):
    matrix: DocumentTermMatrix  # its terms are vocabulary indices
    targets: np.ndarray  # (texts, labels): each label's fraction of the text's rows


@dataclass
class Corpus:
    labels: EncodedLabels
    column_names: list[str]  # of the text and the label in the source table, or ""
    text_index_by_row: np.ndarray  # for each labelled row, its unique text
    row_counts: np.ndarray  # for each unique text
    group_ids: np.ndarray  # for each unique text, the first of its near-duplicates
    text_indices_by_batch: Sequence[np.ndarray]
    batches: list[Batch]
    vocabulary: np.ndarray  # (terms,): sorted term ids
    tokens: list[str]  # indexed by token id
    min_frequencies: np.ndarray  # (terms,): how many training texts each term needs
    term_counts: np.ndarray  # (terms, labels), over all batches


def normalize_text(text: str) -> bytes:
    """Return a key that ignores letter case and the amount of white space."""
    folded = text.lower() if text.isascii() else casefold_text(text)
    normalized = folded.encode().translate(WHITESPACE_TO_SPACE).strip()
    if b"  " in normalized:  # the search is much faster than the split
        normalized = b" ".join(normalized.split())
    return normalized


def deduplicate_texts(texts: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """Return the unique texts, and each text's index among them.

    ['ok', 'bad', 'OK']  ->  ['ok', 'bad'] and [0, 1, 0]
    """
    index_by_hash: dict[int, int] = {}
    unique_texts: list[str] = []
    indices = []
    for text in texts:
        index = index_by_hash.setdefault(hash(normalize_text(text)), len(unique_texts))
        if index == len(unique_texts):
            unique_texts.append(text)
        indices.append(index)
    return unique_texts, np.array(indices)


def compute_soft_targets(
    text_indices: np.ndarray, y: np.ndarray, label_count: int
) -> np.ndarray:
    """Return each unique text's distribution of labels, shape (texts, labels).

    `text_indices` [0, 1, 0] with `y` [0, 0, 1]  ->  [[0.5, 0.5], [1, 0]]
    """
    row_counts = np.bincount(text_indices)
    if len(row_counts) * label_count > MAX_TARGETS:
        raise DataError(
            f"{len(row_counts):,} texts times {label_count} labels exceed the limit "
            f"of {MAX_TARGETS:,}"
        )
    targets = np.zeros((len(row_counts), label_count), np.float32)
    np.add.at(targets, (text_indices, y), 1)
    targets /= row_counts[:, None]
    return targets


def tokenize_corpus(texts: list[str]) -> tuple[TokenizedTexts, list[str]]:
    """Return the texts as token ids, and the tokens indexed by id."""
    token_ids = build_token_ids()
    tokenizer = Tokenizer(FORMAT_VERSION, token_ids)
    blocks = map(tokenizer.tokenize_texts, split_into_blocks(texts))
    tokenized = TokenizedTexts(*map(np.concatenate, zip(*blocks, strict=True)))
    if len(token_ids) > 2**TOKEN_ID_BITS:
        raise DataError(
            f"the texts exceed the limit of {2**TOKEN_ID_BITS:,} distinct words"
        )
    return tokenized, list(token_ids)


def find_digit_tokens(texts: TokenizedTexts, tokens: list[str]) -> np.ndarray:
    """Return a mask, by token id, of the words with a digit and their prefixes.

    The word 'abcd1234'  ->  'abcd1234', 'abcd*' and 'abcd12*'.
    """
    has_digit = np.array([DIGIT.search(token) is not None for token in tokens])
    has_digit[texts.token_ids[has_digit.take(texts.token_ids[:, 0])]] = True
    return has_digit


def get_min_document_frequencies(
    term_ids: np.ndarray, has_digit: np.ndarray
) -> np.ndarray:
    """Return how many texts must contain each term for it to be learnt.

    A bigram needs two. So does a token with a digit, which keeps one text's card or
    phone number out of the model file.
    """
    return np.where(is_bigram(term_ids) | has_digit.take(term_ids, mode="clip"), 2, 1)


def build_vocabulary(
    matrices: list[DocumentTermMatrix],
    has_digit: np.ndarray,
    max_terms: int,
    map_function: Callable = map,
) -> np.ndarray:
    """Return the sorted ids of the terms that enough texts contain.

    Above `max_terms`, the most frequent are kept. `map_function` may be parallel.
    """
    term_ids = np.empty(0, np.int64)
    for start in range(MERGE_PASS_COUNT):
        new_ids = [matrix.column_ids for matrix in matrices[start::MERGE_PASS_COUNT]]
        term_ids = np.concatenate([term_ids, *new_ids])
        term_ids.sort()
        term_ids = term_ids[find_run_starts(term_ids)]

    def count_documents(matrix: DocumentTermMatrix) -> tuple[np.ndarray, np.ndarray]:
        indices = np.searchsorted(term_ids, matrix.column_ids)
        return indices, np.bincount(matrix.column_indices)

    frequencies = np.zeros(len(term_ids), np.int32)
    for indices, counts in map_function(count_documents, matrices):
        frequencies[indices] += counts
    kept = np.flatnonzero(
        frequencies >= get_min_document_frequencies(term_ids, has_digit)
    )
    if len(kept) > max_terms:
        by_frequency = np.argsort(-frequencies[kept], kind="stable")
        kept = np.sort(kept[by_frequency[:max_terms]])
    return term_ids[kept]


def count_labels(batches: list[Batch]) -> np.ndarray:
    """Return the number of texts of each label, shape (labels,)."""
    return np.sum([targets.sum(axis=0) for _, targets in batches], axis=0)


def count_terms(batches: list[Batch], term_count: int) -> np.ndarray:
    """Count the texts by term and label, shape (terms, labels)."""
    label_count = batches[0].targets.shape[1]
    counts = np.zeros((term_count, label_count), np.float32)
    for matrix, targets in batches:
        kernel = matrix.select_kernel(label_count)
        batch_counts = kernel.compute_transposed_product(targets)
        counts[matrix.column_ids] = (
            counts.take(matrix.column_ids, axis=0) + batch_counts
        )
    return np.asfortranarray(counts)  # numpy reduces very short rows slowly


def group_texts(texts: list[str]) -> np.ndarray:
    """Return an id for each text, which its duplicates and near-duplicates share."""
    unique_texts, text_indices = deduplicate_texts(texts)
    tokenized, tokens = tokenize_corpus(unique_texts)
    has_digit = find_digit_tokens(tokenized, tokens)
    return group_near_duplicates(tokenized, has_digit)[text_indices]


def build_corpus(
    texts: list[str],
    labels: Iterable[Any],
    seed: int,
    column_names: Sequence[str] = ("", ""),
) -> Corpus:
    """Deduplicate, tokenize and batch the labelled texts."""
    encoded_labels = encode_labels(labels, texts)
    label_count = len(encoded_labels.names)
    rows = np.flatnonzero(encoded_labels.y != NO_LABEL)
    texts, text_index_by_row = deduplicate_texts(texts[row] for row in rows.tolist())
    y = encoded_labels.y[rows]
    targets = compute_soft_targets(text_index_by_row, y, label_count)

    logger.info("extracting the terms")
    tokenized, tokens = tokenize_corpus(texts)
    has_digit = find_digit_tokens(tokenized, tokens)
    group_ids = group_near_duplicates(tokenized, has_digit)
    text_indices_by_batch = build_stratified_batches(targets, seed)

    characters_per_batch = sum(map(len, texts)) / len(text_indices_by_batch)
    use_threads = characters_per_batch > MIN_THREADED_CHARACTERS
    map_function: Callable = map_in_parallel if use_threads else map
    tokenized_batches = tokenized.select_batches(text_indices_by_batch)
    matrices = list(map_function(extract_terms, tokenized_batches))
    del tokenized  # to save memory
    max_terms = MAX_WEIGHTS // label_count
    vocabulary = build_vocabulary(matrices, has_digit, max_terms, map_function)
    if not len(vocabulary):
        raise DataError("the texts have no words, or only numbers that occur once")
    selected = map_function(lambda x: x.select_vocabulary(vocabulary), matrices)
    for i, matrix in enumerate(selected):
        matrices[i] = matrix  # frees the original, to save memory

    batches = [
        Batch(matrix, targets[text_indices])
        for matrix, text_indices in zip(matrices, text_indices_by_batch, strict=True)
    ]
    return Corpus(
        labels=encoded_labels,
        column_names=list(column_names),
        text_index_by_row=text_index_by_row,
        row_counts=np.bincount(text_index_by_row),
        group_ids=group_ids,
        text_indices_by_batch=text_indices_by_batch,
        batches=batches,
        vocabulary=vocabulary,
        tokens=tokens,
        min_frequencies=get_min_document_frequencies(vocabulary, has_digit),
        term_counts=count_terms(batches, len(vocabulary)),
    )
