"""Read and write the model file, which docs/sentiment-method.md specifies."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from polarity_io.lines import DecodingError, LineReader
from polarity_io.writing import check_overwrite_allowed, write_files
from sentiment.model.validation import LABEL_PARSERS
from sentiment.terms.keys import argsort_terms, decode_terms, encode_terms

FORMAT_VERSION = 3
FIRST_LINE = re.compile(r"\s*sentiment model ([1-9][0-9]{0,8})\s*")
HEADER_KEYS = {
    1: ("labels", "columns", "bias"),
    2: ("labels", "kind", "columns", "lateness", "bias"),
    3: ("labels", "kind", "columns", "lateness", "bias"),
}
MAX_WEIGHT = 1e100
WEIGHTS_PER_BLOCK = 100_000


class ModelHeader(NamedTuple):
    version: int
    label_names: list[str]
    label_type: str  # the key `kind`
    column_names: list[str]
    position_weight: float  # the key `lateness`
    bias: np.ndarray


class TermWeights(NamedTuple):
    tokens: list[str]  # indexed by token id
    term_ids: np.ndarray  # (terms,), sorted
    weights: np.ndarray  # (terms, columns)


def is_model_file(file: BinaryIO) -> bool:
    """Recognize a model of any version by its first line."""
    line = file.readline(100).decode("utf-8-sig", errors="replace")
    return FIRST_LINE.fullmatch(line) is not None


def check_model_path(path: str) -> None:
    """Raise InputError unless `path` is new, empty or a model file."""
    message = "exists and is not a model file; choose another path"
    check_overwrite_allowed(path, message, is_model_file)


def write_model(path: str, header: ModelHeader, terms: TermWeights) -> None:
    """Write the file atomically, and only over an empty file or another model."""
    check_model_path(path)
    write_files({path: format_model(header, terms)}, lambda: check_model_path(path))


def format_model(header: ModelHeader, terms: TermWeights) -> Iterator[str]:
    """Yield the file in blocks of lines, to bound the memory."""
    yield f"sentiment model {header.version}\n"
    cells = {
        "labels": header.label_names,
        "kind": [header.label_type],
        "columns": header.column_names,
        "lateness": [str(float(header.position_weight))],
        "bias": list(map(str, header.bias.tolist())),
    }
    for key in HEADER_KEYS[header.version]:
        yield "\t".join([key, *cells[key]]) + "\n"
    # In order of id, the terms would spell out the training texts. Sorting prevents
    # only that: equal weights and bigrams still link the words of one text.
    order = argsort_terms(terms.term_ids, terms.tokens)
    block_size = WEIGHTS_PER_BLOCK // terms.weights.shape[1]
    for start in range(0, len(order), block_size):
        block = order[start : start + block_size]
        names = decode_terms(terms.term_ids[block], terms.tokens)
        yield format_term_lines(names, terms.weights[block])
    yield f"end\t{len(terms.term_ids)}\n"


def format_term_lines(names: list[str], weights: np.ndarray) -> str:
    """Return one line per term. `weights` has the shape (terms, columns)."""
    # Rounded weights repeat, so each distinct value is formatted only once.
    values, inverse = np.unique(weights.ravel(), return_inverse=True)
    strings = np.array([f"\t{value:.12g}" for value in values.tolist()], object)
    cells = np.full((len(names), weights.shape[1] + 2), "\n", object)
    cells[:, 0] = names
    cells[:, 1:-1] = strings[inverse].reshape(weights.shape)
    return "".join(cells.ravel().tolist())


def read_model(path: str) -> tuple[ModelHeader, TermWeights]:
    """Raise InputError if the file is damaged, or is not a model of a known version."""
    lines = LineReader(path)
    version = read_version(lines)
    try:
        header = read_header(lines, version)
        return header, read_terms(lines, len(header.bias))
    except ValueError, DecodingError:
        message = "the model file is truncated or damaged"
        raise lines.build_error(lines.line_number, message) from None


def read_version(lines: LineReader) -> int:
    try:
        match = FIRST_LINE.fullmatch(next(iter(lines), ""))
    except DecodingError:
        match = None
    if not match:
        hint = "'python -m sentiment train' writes one"
        raise lines.build_error(1, f"not a sentiment model; {hint}")
    version = int(match[1])
    if version > FORMAT_VERSION:
        raise lines.build_error(
            1, f"model format {version} is newer than this program's {FORMAT_VERSION}"
        )
    return version


def read_header(lines: LineReader, version: int) -> ModelHeader:
    """Read the lines from `labels` to `bias`. Any damage raises ValueError."""
    cells = {"kind": ["str"], "lateness": ["0"]}  # the defaults for version 1
    for expected_key in HEADER_KEYS[version]:
        key, *cells[expected_key] = next(iter(lines), "").rstrip("\n").split("\t")
        if key != expected_key:
            raise ValueError(f"expected the key {expected_key}")
    label_names = cells["labels"]
    (label_type,) = cells["kind"]
    text_column, label_column = cells["columns"]
    (position_weight,) = check_weights(np.array(cells["lateness"], float))
    bias = check_weights(np.array(cells["bias"], float))
    column_count = 1 if len(label_names) == 2 else len(label_names)
    if len(label_names) < 2 or len(bias) != column_count:
        raise ValueError("the bias does not match the labels")
    if label_type not in LABEL_PARSERS:
        raise ValueError("unknown label type")
    labels = set(map(LABEL_PARSERS[label_type], label_names))  # raises for another type
    if len(labels) < len(label_names):
        raise ValueError("a label is repeated")
    column_names = [text_column, label_column]
    return ModelHeader(
        version, label_names, label_type, column_names, position_weight, bias
    )


def read_terms(lines: LineReader, column_count: int) -> TermWeights:
    """Read the terms, in any order, and the `end` line. Damage raises ValueError."""
    *rows, last_line = filter(str.strip, lines.read_remaining())
    if not rows or last_line.split() != ["end", str(len(rows))]:
        raise ValueError("the last line does not count the terms")
    if any(row.count("\t") != column_count for row in rows):
        raise ValueError("a term has too many or too few weights")
    weights = np.loadtxt(
        rows, delimiter="\t", comments=None, usecols=range(1, column_count + 1), ndmin=2
    )
    term_ids, tokens = encode_terms([row.partition("\t")[0] for row in rows])
    order = np.argsort(term_ids)
    if not np.diff(term_ids[order]).all():
        raise ValueError("a term is repeated")
    return TermWeights(tokens, term_ids[order], check_weights(weights)[order])


def check_weights(weights: np.ndarray) -> np.ndarray:
    """Return `weights`, or raise ValueError if one is NaN or above MAX_WEIGHT."""
    if not np.abs(weights).max() < MAX_WEIGHT:
        raise ValueError("a weight is out of range")
    return weights
