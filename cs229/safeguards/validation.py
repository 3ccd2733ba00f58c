"""Validate the arrays that are passed to fit() and predict()."""

from collections.abc import Hashable
from datetime import date, timedelta

import numpy as np
lazy from numpy.typing import ArrayLike

from cs229.safeguards.errors import FitError, NotFittedError

TEMPORAL_TYPES = (np.datetime64, np.timedelta64, date, timedelta)


class Estimator:
    """The input checks that the four estimators share."""

    theta: np.ndarray
    columns: list[Hashable] | None = None  # set if fit() received a DataFrame

    def check_training_data(
        self, x: ArrayLike, y: ArrayLike
    ) -> tuple[np.ndarray, np.ndarray]:
        """Convert to floats of shapes (n, d) and (n,), and record the column names."""
        x_array = check_array(x, "x")
        y_array = check_array(y, "y")
        if y_array.shape != (len(x_array), 1):
            expected_shape = (len(x_array),)
            raise ValueError(
                f"y has shape {np.shape(y)}; expected {expected_shape} to match x"
            )
        self.columns = get_column_names(x)
        return x_array, y_array[:, 0]

    def check_prediction_data(self, x: ArrayLike) -> np.ndarray:
        """Convert to floats of shape (n, d). A DataFrame needs the fitted columns."""
        if not hasattr(self, "theta"):
            name = type(self).__name__
            raise NotFittedError(f"this {name} is not fitted; call fit(x, y) first")
        columns = get_column_names(x)
        if None not in (columns, self.columns) and columns != self.columns:
            raise ValueError(
                f"x has the columns {columns}; expected {self.columns}, as in fit()"
            )
        return check_array(x, "x")


def get_column_names(x: object) -> list[Hashable] | None:
    """Return the columns of a DataFrame, or None for any other array."""
    names = getattr(x, "columns", None)
    return None if names is None else list(names)


def check_array(values: ArrayLike, name: str) -> np.ndarray:
    """Return `values` as finite floats of shape (n, d). A vector becomes one column.

    `name` is the parameter to name in an error.
    """
    requirement = f"{name} must be a non-empty vector or matrix of finite numbers"
    # np.asarray ignores a mask. hasattr avoids the slow import of np.ma.
    if hasattr(values, "mask") and np.ma.is_masked(values):
        raise ValueError(f"{requirement}; found masked values")
    try:
        reject_temporal_values(np.asarray(values))
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:  # also pd.NA, text or ragged rows
        raise ValueError(f"{requirement}; {error}") from None
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"{requirement}; found shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{requirement}; found {array[~np.isfinite(array)][0]}")
    return array.reshape(len(array), -1)


def reject_temporal_values(array: np.ndarray) -> None:
    """Raise TypeError if `array` contains a date, a duration or NaT.

    numpy would convert them to counts of their unit, which may be days in fit() and
    seconds in predict().
    """
    types = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
    if any(issubclass(value_type, TEMPORAL_TYPES) for value_type in types):
        raise TypeError(
            "found dates, durations or NaT; convert them to numbers in a fixed unit"
        )


def check_binary_labels(y: np.ndarray) -> None:
    """Require both 0 and 1, and no other value."""
    is_binary = (y == 0) | (y == 1)
    if not is_binary.all():
        raise ValueError(f"y must be 0 or 1, not {y[~is_binary][0]:g}")
    if y.min() == y.max():
        raise FitError(f"every label is {y[0]:.0f}; a classifier needs both classes")


def check_single_feature(x: np.ndarray) -> np.ndarray:
    """Convert shape (n, 1) to (n,), and reject a wider matrix."""
    if x.shape[1] != 1:
        raise ValueError(f"x has {x.shape[1]} columns; a feature map expects 1")
    return x[:, 0]
