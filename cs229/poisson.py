"""Problem 3(d): Poisson regression by full-batch gradient ascent.

E[y | x] = exp(theta . x)
l(theta) = sum_i [ y_i theta . x_i - exp(theta . x_i) ] + a constant
theta   <- theta + alpha X^T (y - exp(X theta))

With a step size alpha, this runs the problem set's algorithm. With none, it whitens
the features and finds alpha by a line search, which works for data of any scale.
"""

import numpy as np
lazy from numpy.typing import ArrayLike

from cs229.safeguards.arrays import compute_logits
from cs229.safeguards.ascent import (
    NO_CONVERGENCE_MESSAGE,
    Preconditioner,
    find_armijo_step_size,
)
from cs229.safeguards.errors import FitError
from cs229.safeguards.outliers import fit_with_outlier_check
from cs229.safeguards.validation import Estimator

TOLERANCE = 1e-5
MAX_ITERATIONS = 100_000
MAX_PRECONDITIONED_ITERATIONS = 1_500
PRECONDITIONER_UPDATE_INTERVAL = 25  # iterations


@np.errstate(all="ignore")  # divergence overflows exp, which ends in FitError
def run_gradient_ascent(
    x: np.ndarray, y: np.ndarray, step_size: float
) -> tuple[np.ndarray, int]:
    """Run the problem set's algorithm; return theta and the iteration count.

    `x` (n, d) must include the intercept column.
    """
    theta = np.zeros(x.shape[1])
    for iteration in range(1, MAX_ITERATIONS + 1):
        gradient = x.T @ (y - np.exp(x @ theta))
        step = step_size * gradient
        theta += step
        if np.linalg.norm(step) < TOLERANCE:
            return theta, iteration
        if not np.isfinite(theta).all():
            break
    raise FitError(
        f"gradient ascent with step size {step_size} has diverged or not converged "
        f"after {iteration:,} iterations; use a smaller step size, or omit it"
    )


@np.errstate(all="ignore")  # an outlier may overflow exp, which ends in FitError
def run_preconditioned_ascent(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Maximize l with a line search, from the theta that predicts the mean count.

    `x` (n, d) has no intercept column, and theta (d + 1,) has the intercept first.
    """
    preconditioner = Preconditioner(x, y)
    initial_theta = np.append(np.log(y.mean()), np.zeros(x.shape[1]))
    theta = preconditioner.convert_from_raw(initial_theta)
    for iteration in range(1, MAX_PRECONDITIONED_ITERATIONS + 1):
        rates = np.exp(preconditioner.x @ theta)
        gradient = preconditioner.x.T @ (y - rates)
        alpha = find_armijo_step_size(preconditioner, gradient, rates, TOLERANCE)
        step = alpha * gradient
        theta = theta + step
        is_small_step = np.linalg.norm(step) < TOLERANCE
        if is_small_step and preconditioner.is_well_conditioned(rates):
            return preconditioner.convert_to_raw(theta)
        if iteration % PRECONDITIONER_UPDATE_INTERVAL == 0:
            theta = preconditioner.update_transform(theta)
    raise FitError(NO_CONVERGENCE_MESSAGE)


class PoissonRegression(Estimator):
    """Poisson regression with the canonical log link.

    A `step_size` selects the problem set's algorithm, and None the line search.
    """

    theta: np.ndarray  # (d + 1,), the intercept first
    iteration_count: int  # set by fit() if there is a step size
    step_size: float | None = None  # the default for models that 4.0.0 pickled

    def __init__(self, step_size: float | None = None) -> None:
        if step_size is not None and not 0 < step_size < np.inf:
            raise ValueError(f"step size must be positive and finite, not {step_size}")
        self.step_size = step_size

    def fit(self, x: ArrayLike, y: ArrayLike) -> PoissonRegression:
        """Fit features (n, d), with no intercept column, to non-negative responses."""
        x, y = self.check_training_data(x, y)
        if y.min() < 0:
            raise ValueError(f"y must be non-negative, not {y.min():g}")
        if not y.any():
            raise FitError("every count is 0, so the likelihood has no maximum")
        if self.step_size is None:
            self.theta = fit_with_outlier_check(run_preconditioned_ascent, x, y)
        else:
            x = np.column_stack([np.ones(len(x)), x])
            self.theta, self.iteration_count = run_gradient_ascent(x, y, self.step_size)
        return self

    @np.errstate(over="ignore")
    def predict(self, x: ArrayLike) -> np.ndarray:
        """Return the expected count, exp(theta . x), for each row."""
        x = self.check_prediction_data(x)
        return np.exp(compute_logits(self.theta, x))


if __name__ == "__main__":
    from cs229.cli.poisson import main

    main()
