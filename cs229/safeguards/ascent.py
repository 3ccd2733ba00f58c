"""Preconditioning and line search for Poisson regression's gradient ascent.

With raw features, a step size that suits one dataset diverges or stalls on another.
"""

import numpy as np

from cs229.safeguards.arrays import compute_logits
from cs229.safeguards.errors import FitError
from cs229.safeguards.whitening import WhiteningTransform

MIN_RELATIVE_CURVATURE = 0.2  # relative to the curvature at the last whitening
MIN_WEIGHT_RATIO = 1e-3  # of a row's count, in case a step takes its rate to 0
RATE_UNDERFLOW_RATIO = 1e-12  # of sum(y); a smaller rate is lost to rounding
NO_CONVERGENCE_MESSAGE = (
    "gradient ascent does not converge; a feature may select only rows with y = 0"
)


class Preconditioner:
    """Transforms the features so that the Hessian is nearly isotropic.

    A row's weight in the Hessian is its rate, so x is whitened with the rates as
    weights. It is then divided by the largest row norm. As a result no log-rate changes
    by more than theta does, and the stopping rule is independent of the units of x.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.raw_x = x
        self.y = y
        initial_rates = y + min(y.mean(), 1) / 10
        self.whiten_features(initial_rates)

    def whiten_features(self, rates: np.ndarray) -> None:
        """Set the transformed features `x`, and the largest step size `alpha`."""
        self.whitening = WhiteningTransform(self.raw_x, rates)
        self.x = self.whitening.z  # includes the intercept column
        self.max_row_norm = np.sqrt(np.einsum("ij,ij->i", self.x, self.x).max())
        self.x /= self.max_row_norm
        self.alpha = self.max_row_norm**2 / self.y.sum()  # 1 / curvature

    def convert_to_raw(self, theta: np.ndarray) -> np.ndarray:
        return self.whitening.convert_to_raw(theta / self.max_row_norm)

    def convert_from_raw(self, theta: np.ndarray) -> np.ndarray:
        return self.whitening.convert_from_raw(theta) * self.max_row_norm

    def is_well_conditioned(self, rates: np.ndarray) -> bool:
        """Return whether a small step implies convergence.

        It does not if the curvature in some direction has become small.
        """
        negative_hessian = self.x.T @ (self.x * rates[:, None])
        min_curvature = np.linalg.eigvalsh(negative_hessian).min()
        return self.alpha * min_curvature > MIN_RELATIVE_CURVATURE

    def update_transform(self, theta: np.ndarray) -> np.ndarray:
        """Whiten for the rates at `theta`, and return it in the new coordinates."""
        raw_theta = self.convert_to_raw(theta)
        rates = np.exp(compute_logits(raw_theta, self.raw_x))
        # If a feature selects only rows with y = 0, their rates fall until the gradient
        # rounds to 0, which looks like a maximum. A weight of 0 for those rows reduces
        # the rank of the whitened features, which is detected below.
        rates[(self.y == 0) & (rates < RATE_UNDERFLOW_RATIO * self.y.sum())] = 0
        self.whiten_features(np.maximum(rates, MIN_WEIGHT_RATIO * self.y))
        if self.x.shape[1] < len(theta):
            raise FitError(NO_CONVERGENCE_MESSAGE)
        return self.convert_from_raw(raw_theta)


def compute_log_likelihood_change(
    log_rate_change: np.ndarray, rates: np.ndarray, y: np.ndarray
) -> float:
    """Return l(new) - l(old), without the cancellation of subtracting the two."""
    return y @ log_rate_change - rates @ np.expm1(log_rate_change)


def find_armijo_step_size(
    preconditioner: Preconditioner,
    gradient: np.ndarray,
    rates: np.ndarray,
    min_step_norm: float,
) -> float:
    """Halve the preconditioner's step size until the step meets Armijo's rule.

    No step is shortened below `min_step_norm`, where it would be mistaken for
    convergence.
    """
    alpha = preconditioner.alpha
    log_rate_direction = preconditioner.x @ gradient
    squared_norm = gradient @ gradient
    while alpha / 2 * np.sqrt(squared_norm) > min_step_norm:
        increase = compute_log_likelihood_change(
            alpha * log_rate_direction, rates, preconditioner.y
        )
        if increase >= alpha * squared_norm / 4:
            break
        alpha /= 2
    return alpha
