"""Problem 1(b): logistic regression by Newton's method.

    h(x)     = sigmoid(theta . x)
    J(theta) = -1/n sum_i [ y_i log h(x_i) + (1 - y_i) log(1 - h(x_i)) ]
    theta   <- theta - H^-1 grad J

--l2 L adds L/2 sum_j (theta_j s_j)^2 to J, where s_j is column j's standard deviation.
"""

from contextlib import suppress

import numpy as np
lazy from numpy.typing import ArrayLike

from cs229.safeguards.arrays import (
    compute_logits,
    compute_residuals,
    compute_sigmoid,
    compute_sigmoid_derivative,
)
from cs229.safeguards.errors import SeparationError
from cs229.safeguards.newton import backtrack_newton_step
from cs229.safeguards.outliers import fit_with_outlier_check
from cs229.safeguards.validation import Estimator, check_binary_labels
from cs229.safeguards.whitening import WhiteningTransform

TOLERANCE = 1e-5
MAX_ITERATIONS = 100


def compute_gradient(theta: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return grad J = -1/n X^T (y - h), of shape (d,)."""
    residuals = compute_residuals(x @ theta, y)  # y - h
    return -(x.T @ residuals) / len(x)


def compute_hessian(theta: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Return H = 1/n X^T diag(h (1 - h)) X, of shape (d, d)."""
    weights = compute_sigmoid_derivative(x @ theta)  # h (1 - h)
    weighted_x = x * np.sqrt(weights)[:, None]
    return weighted_x.T @ weighted_x / len(x)


def run_newtons_method(
    x: np.ndarray, y: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, int]:
    """Minimize J + 1/2 theta^T `penalty` theta; return theta and the iteration count.

    `x` (n, d) must include the intercept column.
    """
    theta = np.zeros(x.shape[1])
    with suppress(np.linalg.LinAlgError):
        for iteration in range(1, MAX_ITERATIONS + 1):
            gradient = compute_gradient(theta, x, y) + penalty @ theta
            hessian = compute_hessian(theta, x) + penalty
            step = -np.linalg.solve(hessian, gradient)
            # This term matters only if an outlier makes theta very large.
            rounding_error = 1e-9 * np.abs(theta).sum()
            if np.abs(step).sum() < TOLERANCE + rounding_error:
                return theta + step, iteration
            theta += backtrack_newton_step(step, theta, x, y, penalty)
    raise SeparationError(
        "Newton's method does not converge: the classes are nearly separable"
    )


class LogisticRegression(Estimator):
    """Binary logistic regression, with an L2 penalty of strength `l2`."""

    theta: np.ndarray  # (d + 1,), the intercept first
    iteration_count: int

    def __init__(self, l2: float = 0) -> None:
        if not 0 <= l2 < 1e100:
            raise ValueError(f"l2 must be a number from 0 to 1e100, not {l2}")
        self.l2 = l2

    def fit(self, x: ArrayLike, y: ArrayLike) -> LogisticRegression:
        """Fit features (n, d), with no intercept column, to labels 0 and 1."""

        def fit_theta(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, int]:
            # Newton's method is affine invariant: converted to raw coordinates, each
            # step equals the step on the raw features.
            whitening = WhiteningTransform(x)
            penalty = self.l2 * whitening.compute_penalty_matrix()
            theta, iteration_count = run_newtons_method(whitening.z, y, penalty)
            return whitening.convert_to_raw(theta), iteration_count

        x, y = self.check_training_data(x, y)
        check_binary_labels(y)
        self.theta, self.iteration_count = fit_with_outlier_check(fit_theta, x, y)
        return self

    def predict(self, x: ArrayLike) -> np.ndarray:
        """Return p(y = 1 | x) for each row."""
        x = self.check_prediction_data(x)
        return compute_sigmoid(compute_logits(self.theta, x))


if __name__ == "__main__":
    from cs229.cli.logreg import main

    main()
