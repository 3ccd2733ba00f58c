"""Problem 1(e) and (h): Gaussian discriminant analysis.

y ~ Bernoulli(phi),   x | y ~ N(mu_y, sigma)
p(y = 1 | x) = sigmoid(theta_0 + theta . x)
theta        = sigma^-1 (mu_1 - mu_0)
theta_0      = log(phi / (1 - phi)) - theta . (mu_0 + mu_1) / 2
"""

import numpy as np
lazy from numpy.typing import ArrayLike

from cs229.safeguards.arrays import compute_logits, compute_sigmoid
from cs229.safeguards.errors import SeparationError
from cs229.safeguards.outliers import fit_with_outlier_check
from cs229.safeguards.validation import Estimator, check_binary_labels
from cs229.safeguards.whitening import WhiteningTransform


def estimate_parameters(
    x: np.ndarray, y: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """Return the maximum-likelihood phi, mu_0 (d,), mu_1 (d,) and sigma (d, d)."""
    phi = float(y.mean())
    mu_0 = (1 - y) @ x / np.sum(1 - y)
    mu_1 = y @ x / np.sum(y)
    mu_y = np.array([mu_0, mu_1])[y.astype(int)]
    deviations = np.subtract(x, mu_y, out=mu_y)  # in place, to save an (n, d) array
    sigma = deviations.T @ deviations / len(y)
    return phi, mu_0, mu_1, sigma


def compute_theta(
    phi: float, mu_0: np.ndarray, mu_1: np.ndarray, sigma: np.ndarray
) -> np.ndarray:
    """Return theta (d + 1,) of the posterior, with theta_0 first.

    The singularity threshold for `sigma` assumes whitened features.
    """
    if (np.linalg.eigvalsh(sigma) < 1e-12).any():
        raise SeparationError(
            "sigma is singular: there are too few rows, "
            "or y is a linear function of the features"
        )
    theta = np.linalg.solve(sigma, mu_1 - mu_0)
    theta_0 = np.log(phi / (1 - phi)) - theta @ (mu_0 + mu_1) / 2
    return np.append(theta_0, theta)


class GDA(Estimator):
    """Binary Gaussian discriminant analysis, with a shared covariance matrix."""

    theta: np.ndarray  # (d + 1,), theta_0 first

    def fit(self, x: ArrayLike, y: ArrayLike) -> GDA:
        """Fit features (n, d), with no intercept column, to labels 0 and 1."""

        def fit_theta(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            whitening = WhiteningTransform(x)
            parameters = estimate_parameters(whitening.z[:, 1:], y)
            return whitening.convert_to_raw(compute_theta(*parameters))

        x, y = self.check_training_data(x, y)
        check_binary_labels(y)
        self.phi, self.mu_0, self.mu_1, self.sigma = estimate_parameters(x, y)
        self.theta = fit_with_outlier_check(fit_theta, x, y)
        return self

    def predict(self, x: ArrayLike) -> np.ndarray:
        """Return p(y = 1 | x) for each row."""
        x = self.check_prediction_data(x)
        return compute_sigmoid(compute_logits(self.theta, x))


if __name__ == "__main__":
    from cs229.cli.gda import main

    main()
