"""Convert the estimators' errors into one-line errors that name the file and line."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from cs229.data.dataset import Dataset
from cs229.safeguards.errors import FitError, OutlierError, SeparationError
from cs229.safeguards.newton import count_rare_rows, is_separating_feature
from polarity_io.errors import InputError
from polarity_io.names import quote_name

MAX_PREDICTION = 1e150  # so that the squared error is finite too


@contextmanager
def translate_parameter_errors() -> Iterator[None]:
    """Convert a ValueError from an estimator's constructor into a usage error."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{error} (see --help)") from None


@contextmanager
def translate_fit_errors(
    dataset: Dataset, y: np.ndarray, separation_hint: str = ""
) -> Iterator[None]:
    """Convert a FitError into an InputError that names the file, and any known cause.

    `y` holds the labels that were fitted, which in posonly may be the column t.
    `separation_hint` is the remedy to offer if the classes are separable.
    """
    try:
        yield
    except OutlierError as error:
        message = f"this row {error.reason}"
        raise dataset.source.build_row_error(error.row_index, message) from None
    except SeparationError as error:
        clauses = [
            describe_separating_features(dataset, y),
            str(error),
            separation_hint,
        ]
        raise dataset.source.build_error("; ".join(filter(None, clauses))) from None
    except FitError as error:
        raise dataset.source.build_error(str(error)) from None


def describe_separating_features(dataset: Dataset, y: np.ndarray) -> str:
    """List every feature that separates `y` (n,) by itself; "" if there is none."""
    leaking_names = []
    rare_names = []
    other_arguments = []
    arguments = dataset.source.format_feature_arguments()
    for name, argument, values in zip(
        map(quote_name, dataset.feature_names), arguments, dataset.x.T, strict=True
    ):
        if not is_separating_feature(values, y):
            other_arguments.append(argument)
        elif row_count := count_rare_rows(values, y):
            unit = "row" if row_count == 1 else "rows"
            rare_names.append(f"{name} in {row_count:,} {unit}")
        else:
            leaking_names.append(name)

    clauses = []
    if leaking_names:
        subject = ", ".join(leaking_names)
        if len(leaking_names) > 1:
            subject = f"each of {subject}"
        clauses.append(
            f"{subject} alone separates the classes, so it may leak the label"
        )
    if rare_names:
        clauses.append(
            "some features are constant except in a few rows of one class: "
            + ", ".join(rare_names)
        )
    description = "; ".join(clauses)
    if description and other_arguments:
        pronoun = "it" if len(leaking_names + rare_names) == 1 else "them"
        description += f" (--features {' '.join(other_arguments)} excludes {pronoun})"
    return description


def check_overflow(predictions: np.ndarray, dataset: Dataset) -> None:
    """Raise at the first row whose prediction is NaN or too large to square."""
    is_in_range = np.abs(predictions) < MAX_PREDICTION  # false for NaN
    dataset.source.raise_if_any(~is_in_range, "the prediction for this row overflows")
