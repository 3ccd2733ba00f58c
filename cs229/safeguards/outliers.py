"""Detect extreme outliers, such as 999999999 entered as a placeholder for "unknown"."""

from collections.abc import Callable

import numpy as np

from cs229.safeguards.errors import FitError, OutlierError

OUTLIER_THRESHOLD = 1e5  # in median absolute deviations from a column's median


def detect_outliers(x: np.ndarray) -> np.ndarray:
    """Return the mask of the rows with an outlier in any column."""
    sample = x[:: len(x) // 1000 + 1]
    median = np.sort(sample, axis=0)[len(sample) // 2]
    deviations = np.sort(np.abs(sample - median), axis=0)
    # Zero deviations are excluded, or a one-hot column's median deviation would be 0.
    zero_counts = np.sum(deviations == 0, axis=0)
    median_indices = (zero_counts + len(sample) - 1) // 2
    median_deviation = deviations[median_indices, np.arange(x.shape[1])]
    radius = OUTLIER_THRESHOLD * np.where(
        median_deviation > 0, median_deviation, np.inf
    )
    return ((x < median - radius) | (x > median + radius)).any(axis=1)


def fit_with_outlier_check[Result](
    fit: Callable[[np.ndarray, np.ndarray], Result], x: np.ndarray, y: np.ndarray
) -> Result:
    """Call `fit`, and raise OutlierError if it succeeds only without the outliers."""
    try:
        return fit(x, y)
    except FitError:
        is_outlier = detect_outliers(x)
        if not is_outlier.any() or is_outlier.all() or np.ptp(y[~is_outlier]) == 0:
            raise
    fit(x[~is_outlier], y[~is_outlier])  # raises if the other rows fail too
    raise OutlierError(int(is_outlier.argmax()))
