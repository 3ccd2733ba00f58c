"""Write a program's predictions and figures, and print its report."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from polarity_io.paths import check_paths, get_report_stream
from polarity_io.writing import Content, check_overwrite_allowed, write_files
lazy from polarity_io.figures import check_figure_path

NUMBER_PATTERN = rb"-?\d\.\d{18}e[-+]\d+"  # np.savetxt's default format
SINGLE_COLUMN_ROW = re.compile(rb"%b\r?\n" % NUMBER_PATTERN)
MULTI_COLUMN_ROW = re.compile(rb"(%b )*%b\r?\n" % (NUMBER_PATTERN, NUMBER_PATTERN))
ROWS_PER_BLOCK = 10_000


class Outputs(NamedTuple):
    """The results of one program, before they are written."""

    predictions: dict[str, np.ndarray]  # by output path; shape (n,) or (n, k)
    figures: dict[str, bytes]  # by output path
    report_lines: list[str]

    def format_files(self) -> dict[str, Content]:
        """Return the content of each output file, by path."""
        files: dict[str, Content] = dict(self.figures)
        for path, predictions in self.predictions.items():
            files[path] = format_predictions(predictions)
        return files


def format_predictions(predictions: np.ndarray) -> Iterator[str]:
    """Yield the text that np.savetxt would write, in blocks of rows for speed."""
    column_count = predictions.size // len(predictions)
    row_format = " ".join(["%.18e"] * column_count) + "\n"
    for start in range(0, len(predictions), ROWS_PER_BLOCK):
        block = predictions[start : start + ROWS_PER_BLOCK]
        yield row_format * len(block) % tuple(block.ravel().tolist())


def is_prediction_file(row_pattern: re.Pattern[bytes], file: BinaryIO) -> bool:
    lines = iter(partial(file.readline, 100_000), b"")
    return all(map(row_pattern.fullmatch, lines))


def check_overwrites(outputs: Outputs) -> None:
    """Raise if an output would replace a file of another format.

    A vector of predictions does not replace a matrix.
    """
    for path in outputs.figures:
        check_figure_path(path)
    for path, predictions in outputs.predictions.items():
        row_pattern = SINGLE_COLUMN_ROW if predictions.ndim == 1 else MULTI_COLUMN_ROW
        check_overwrite_allowed(
            path,
            "exists and is not a prediction file of this program; choose another path",
            partial(is_prediction_file, row_pattern),
        )


def write_outputs(outputs: Outputs, input_paths: Sequence[str]) -> None:
    """Write all the files or none, and then print the report."""
    check_paths(input_paths, [*outputs.predictions, *outputs.figures])
    check_overwrites(outputs)  # before anything is written to a stream
    write_files(outputs.format_files(), partial(check_overwrites, outputs))
    print(*outputs.report_lines, sep="\n", file=get_report_stream(outputs.predictions))
