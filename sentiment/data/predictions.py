"""Format the output of predict: one prediction per line, or a table."""

from collections import deque
from collections.abc import Iterable, Iterator
lazy import logging

import numpy as np

from polarity_io.lines import LineReader
from sentiment.data.formats import Format, strip_fasttext_labels
from sentiment.data.writer import (
    OutputOptions,
    PredictionColumns,
    TableWriter,
    choose_delimiter,
    choose_format,
    format_json_fields,
    join_columns,
)
from sentiment.model.classifier import Model
lazy from polarity_io.tables.quoting import format_cells
lazy from polarity_io.tables.table import Block
lazy from sentiment.data.reader import TextTable

PREDICT_COLUMNS = ["predicted", "probability"]
MIN_LOGGED_ROWS = 10_000  # so that a short run does not import logging


def format_predictions(
    label_names: list[str], label_indices: np.ndarray, numbers: Iterable[np.ndarray]
) -> PredictionColumns:
    """Return a column of labels, and each array of `numbers` with four decimals."""
    labels = [label_names[k] for k in label_indices.tolist()]
    template = "%.4f " * len(labels)  # one call formats a whole column
    return [labels, *((template % tuple(x.tolist())).split() for x in numbers)]


def clear_textless_rows(
    predictions: PredictionColumns, texts: list[str]
) -> PredictionColumns:
    """Empty, in place, the predictions of the rows whose text is blank."""
    for row, text in enumerate(texts):
        if not text or text.isspace():
            for column in predictions:
                column[row] = ""
    return predictions


def predict_blocks(
    model: Model,
    blocks: Iterable[list[str]],
    is_stream: bool,
    include_probabilities: bool,
) -> Iterator[tuple[list[str], PredictionColumns]]:
    """Yield each block of texts with its formatted predictions.

    A stream is not read ahead, so that no prediction waits for later input.
    """
    row_count = 0
    for texts, log_p in model.predict_blocks(blocks, is_stream=is_stream):
        label_indices = log_p.argmax(axis=1)
        numbers = [np.exp(log_p[np.arange(len(texts)), label_indices])]
        if include_probabilities:
            numbers.extend(np.exp(log_p).T)
        yield texts, format_predictions(model.label_names, label_indices, numbers)
        row_count += len(texts)
        if row_count >= MIN_LOGGED_ROWS:
            logging.getLogger(__name__).info("%d rows", row_count)


def get_added_names(model: Model, include_probabilities: bool) -> list[str]:
    """Return the names of the columns that predict_blocks() yields."""
    label_names = model.label_names if include_probabilities else []
    return PREDICT_COLUMNS + [f"p({name})" for name in label_names]


def predict_lines(
    model: Model, reader: LineReader, include_probabilities: bool, output: OutputOptions
) -> Iterator[str]:
    """Yield blocks of output with one prediction per input line, and no header."""
    output_format = choose_format(output.path, Format.PLAIN_TEXT)
    names = get_added_names(model, include_probabilities)
    blocks = map(strip_fasttext_labels, reader.read_blocks())
    for _, columns in predict_blocks(
        model, blocks, reader.is_stream, include_probabilities
    ):
        if output_format is Format.JSON_LINES:
            rows = zip(*columns, strict=True)
            fields = (format_json_fields(names, row, model.label_type) for row in rows)
            yield "".join(f"{{{text}}}\n" for text in fields)
        elif output_format is Format.DELIMITED:
            labels, *numbers = columns
            yield join_columns(
                [format_cells(labels, output.escape), *numbers],
                choose_delimiter(output.path),
            )
        else:
            yield join_columns(columns, "\t")


def predict_table(
    model: Model, source: TextTable, include_probabilities: bool, output: OutputOptions
) -> Iterator[str]:
    """Yield the header, and then blocks of rows with their predictions appended."""
    pending_blocks: deque[Block] = deque()  # read, and not yet written

    def read_texts() -> Iterator[list[str]]:
        for block in source.blocks:
            pending_blocks.append(block)
            yield source.get_texts(block)

    added_names = get_added_names(model, include_probabilities)
    writer = TableWriter(source, added_names, model.label_type, output)
    yield writer.format_header()
    is_stream = source.table.reader.is_stream
    for texts, columns in predict_blocks(
        model, read_texts(), is_stream, include_probabilities
    ):
        yield writer.format_rows(
            pending_blocks.popleft(), clear_textless_rows(columns, texts)
        )
