"""The minimum-norm interpolant, for a feature map with more features than distinct x.

theta = X^T (X X^T)^-1 y. The curve's terms cancel beyond the precision of floats for a
dozen points at degree 20: np.linalg.lstsq is wrong, with no warning, on 14 of the 16
such cases in the tests. There are few points, so this uses arbitrary precision.

Pickled models refer to ShortestCurve and its attributes by name.
"""

from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from cs229.safeguards.basis import build_collinear_sine_error

convert_to_decimals = np.frompyfunc(Decimal, 1, 1)  # exact, elementwise

FeatureMap = Callable[[np.ndarray], np.ndarray]


def solve_positive_definite(matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Solve in Decimal, by Gauss-Jordan elimination, which here needs no pivoting."""
    augmented = np.column_stack([matrix, y]) * Decimal(1)
    for j in range(len(augmented)):
        pivot_row = augmented[j] / augmented[j, j]
        augmented -= np.outer(augmented[:, j], pivot_row)
        augmented[j] = pivot_row
    return augmented[:, -1]


class ShortestCurve:
    """The curve theta . phi(x) with minimum |theta| that interpolates the data.

    Rows with the same x are interpolated at the mean of their y. `degree` and `sine`
    are the parameters of `phi`.
    """

    def __init__(
        self, phi: FeatureMap, x: np.ndarray, y: np.ndarray, degree: int, sine: bool
    ) -> None:
        self.phi = phi
        points = np.unique(x)
        means = np.array([y[x == point].mean() for point in points])
        exponents = [abs(point.adjusted()) for point in convert_to_decimals(points)]
        digit_count = 17 + max(exponents)
        # X X^T contains powers of x up to 2 * degree.
        self.decimal_context = Context(prec=50 + 2 * degree * digit_count)
        with localcontext(self.decimal_context):
            features = self.compute_features(points)
            dual_weights = solve_positive_definite(
                features @ features.T, convert_to_decimals(means)
            )
            self.decimal_theta = dual_weights @ features
        self.theta = self.decimal_theta.astype(float)
        # sin(x) is computed in floats, and its coefficient amplifies their error.
        max_sine_coefficient = 1e9 * max(1.0, np.abs(means).max())
        if sine and abs(self.theta[-1]) > max_sine_coefficient:
            raise build_collinear_sine_error(degree)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Migrate the attribute names in a pickle from 4.0.0."""
        if "exact" in state:
            state["decimal_theta"] = state.pop("exact")
            state["decimal_context"] = state.pop("precision")
        vars(self).update(state)

    def compute_features(self, x: np.ndarray) -> np.ndarray:
        """Return the design matrix, with elements of type Decimal."""
        features = self.phi(np.asarray(convert_to_decimals(x)))
        return np.asarray(convert_to_decimals(features))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Evaluate the curve in blocks, to limit memory use."""
        predictions = []
        with localcontext(self.decimal_context):
            for block in np.array_split(x, len(x) // 1000 + 1):
                values = self.compute_features(block) @ self.decimal_theta
                predictions.append(values.astype(float))
        return np.hstack(predictions)
