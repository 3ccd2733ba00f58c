"""Convert the estimators' errors into one-line errors that name the file and line."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from cs229.data.dataset import Dataset
from cs229.safeguards.errors import FitError, OutlierError, SeparationError
from cs229.safeguards.newton import find_separating_feature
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
    """Convert a FitError from fitting `dataset` to labels `y` (n,) into an InputError.

    `separation_hint` is appended to the message if the classes are separable.
    """
    try:
        yield
    except OutlierError as error:
        message = f"this row {error.reason}"
        raise dataset.source.make_row_error(error.row_index, message) from None
    except SeparationError as error:
        clauses = [format_leakage_warning(dataset, y), str(error), separation_hint]
        raise dataset.source.make_error("; ".join(filter(None, clauses))) from None
    except FitError as error:
        raise dataset.source.make_error(str(error)) from None


def format_leakage_warning(dataset: Dataset, y: np.ndarray) -> str:
    """Return a warning if one feature of `dataset` separates `y` (n,), or else ""."""
    index = find_separating_feature(dataset.x, y)
    if index is None:
        return ""
    name = quote_name(dataset.feature_names[index])
    warning = f"{name} alone separates the classes, so it may leak the label"
    other_features = dataset.source.format_feature_arguments()
    del other_features[index]
    if other_features:
        warning += f" (--features {' '.join(other_features)} excludes it)"
    return warning


def check_overflow(predictions: np.ndarray, dataset: Dataset) -> None:
    """Raise at the first row of `dataset` whose value in `predictions` overflows."""
    is_in_range = np.abs(predictions) < MAX_PREDICTION  # false for NaN
    dataset.source.raise_if_any(~is_in_range, "the prediction for this row overflows")
