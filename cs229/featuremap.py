"""Problem 5: linear regression on a feature map, by the normal equations.

phi(x)      = 1, x, ..., x^k, and optionally sin(x)
h(x)        = theta . phi(x)
X^T X theta = X^T y,   where row i of X is phi(x_i)
"""

from functools import partial

import numpy as np
lazy from numpy.typing import ArrayLike

from cs229.safeguards.basis import Polynomials, PolynomialsAndSine, StableCurve
from cs229.safeguards.minimum_norm import ShortestCurve
from cs229.safeguards.validation import Estimator, check_single_feature

MAX_DEGREE = 30


def feature_map(x: np.ndarray, degree: int, sine: bool) -> np.ndarray:
    """Return the design matrix X, with columns 1, x, ..., x^k and perhaps sin(x)."""
    powers = np.vander(x, degree + 1, increasing=True)
    return np.column_stack([powers, np.sin(x.astype(float))]) if sine else powers


def solve_normal_equations(features: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Solve X^T X theta = X^T y, where X is `features` (n, d)."""
    return np.linalg.solve(features.T @ features, features.T @ y)


class LinearModel(Estimator):
    """Least squares on the powers of x up to `degree`, and on sin(x) if `sine`."""

    theta: np.ndarray  # the coefficients of 1, x, ..., x^k, and then of sin(x)
    curve: StableCurve | ShortestCurve

    def __init__(self, degree: int = 1, sine: bool = False) -> None:
        if not 0 <= degree <= MAX_DEGREE:
            raise ValueError(f"degree must be from 0 to {MAX_DEGREE}, not {degree}")
        self.degree = degree
        self.sine = sine
        self.phi = partial(feature_map, degree=degree, sine=sine)

    @np.errstate(all="ignore")
    def fit(self, x: ArrayLike, y: ArrayLike) -> LinearModel:
        """Apply the feature map to the raw attribute (n,) or (n, 1), and fit it."""
        x, y = self.check_training_data(x, y)
        x = check_single_feature(x)
        feature_count = self.degree + (2 if self.sine else 1)
        if len(np.unique(x)) < feature_count:  # X^T X is singular
            self.curve = ShortestCurve(self.phi, x, y, self.degree, self.sine)
        else:
            # This basis spans the same functions as phi, and is well-conditioned.
            basis = (PolynomialsAndSine if self.sine else Polynomials)(x, self.degree)
            self.curve = StableCurve(basis, solve_normal_equations(basis(x).T, y))
        self.theta = self.curve.theta
        return self

    @np.errstate(all="ignore")
    def predict(self, x: ArrayLike) -> np.ndarray:
        """Evaluate the fitted curve at the raw attribute, of shape (n,) or (n, 1)."""
        x = self.check_prediction_data(x)
        return self.curve(check_single_feature(x))


if __name__ == "__main__":
    from cs229.cli.featuremap import main

    main()
