"""PCA whitening, for columns of any scale or offset, and constant or collinear ones.

The linear models are fitted on uncorrelated features of variance 1, and theta is mapped
back. A principal axis is dropped only if rounding error can explain all its variance.
"""

from decimal import Decimal

import numpy as np

from cs229.safeguards.errors import FitError
from cs229.safeguards.outliers import detect_outliers

EPSILON = np.finfo(float).eps
MAX_ROUNDING_NOISE = 1e-8  # no larger singular value is attributed to decimal rounding
ROWS_PER_BLOCK = 4096  # blocks avoid a temporary copy of x


class WhiteningTransform:
    """Whitens `x` (n, d) under the row `weights` (n,), which default to 1.

    `z` has shape (n, r + 1) for the rank r: a column of ones, then the whitened x.
    """

    def __init__(self, x: np.ndarray, weights: np.ndarray | None = None) -> None:
        weights = np.ones(len(x)) if weights is None else weights
        is_outlier = detect_outliers(x)
        # Outliers are excluded from the centre, or they would dominate it.
        inlier_weights = weights if is_outlier.all() else weights * ~is_outlier
        self.centre = inlier_weights @ x / inlier_weights.sum()
        self.std, singular_values, axes = find_principal_axes(x, self.centre, weights)
        rank = len(singular_values)
        if rank < x.shape[1] and 0 < is_outlier.sum() < len(x):
            _, _, inlier_axes = find_principal_axes(
                x[~is_outlier], self.centre, weights[~is_outlier]
            )
            if rank < len(inlier_axes):
                raise FitError("outliers reduce the numerical rank of x")
        scales = np.where(self.std > 0, self.std, np.inf)
        self.projection = (axes / singular_values[:, None] / scales).T  # (d, r)
        self.inverse_projection = axes * singular_values[:, None] * self.std  # (r, d)

        self.z = np.ones((len(x), rank + 1), order="F")
        for start in range(0, len(x), ROWS_PER_BLOCK):
            rows = slice(start, start + ROWS_PER_BLOCK)
            self.z[rows, 1:] = (x[rows] - self.centre) @ self.projection

    def convert_to_raw(self, theta: np.ndarray) -> np.ndarray:
        """Map r + 1 coefficients of z to d + 1 of x, with the same predictions."""
        coefficients = self.projection @ theta[1:]
        return np.append(theta[0] - self.centre @ coefficients, coefficients)

    def convert_from_raw(self, theta: np.ndarray) -> np.ndarray:
        """Invert convert_to_raw()."""
        intercept = theta[0] + self.centre @ theta[1:]
        return np.append(intercept, self.inverse_projection @ theta[1:])

    def compute_penalty_matrix(self) -> np.ndarray:
        """Return the L2 penalty's matrix P (r + 1, r + 1) in whitened coordinates.

        theta^T P theta equals sum_j (raw_theta_j std_j)^2, which omits the intercept.
        """
        standardized = self.projection * self.std[:, None]
        return np.pad(standardized.T @ standardized, (1, 0))


def find_principal_axes(
    x: np.ndarray, centre: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Run weighted PCA on the standardized columns.

    `centre` is subtracted first, for precision. Return the columns' standard
    deviations (d,), and the singular values (r,) and axes (r, d) above rounding noise.
    """
    r_factor = compute_covariance_factor(x, centre, weights)
    if not np.isfinite(r_factor).all():
        raise FitError("the covariance of x overflows")
    std = np.hypot.reduce(r_factor, axis=0, initial=0)
    float_error = 4 * EPSILON * (np.abs(centre) + std)  # of the values of x
    std[std <= float_error] = 0  # a constant column
    scales = np.where(std > 0, std, np.inf)
    _, singular_values, axes = np.linalg.svd(r_factor / scales, full_matrices=False)

    noise = np.abs(axes) @ (float_error / scales)
    noise += 8 * EPSILON * np.sqrt(len(x))  # the error of the sums over rows
    if ((noise < singular_values) & (singular_values < MAX_ROUNDING_NOISE)).any():
        resolutions = estimate_decimal_resolutions(x)
        decimal_noise = np.linalg.norm(axes * resolutions / scales, axis=1) / 2
        noise += np.minimum(decimal_noise, MAX_ROUNDING_NOISE)
    is_significant = singular_values > noise
    return std, singular_values[is_significant], axes[is_significant]


def compute_covariance_factor(
    x: np.ndarray, centre: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return R such that R^T R is the weighted covariance matrix.

    R comes from a blocked QR decomposition of the centred rows. Forming the covariance
    would square the condition number.
    """
    sqrt_weights = np.sqrt(weights / weights.sum())
    r_factor = np.zeros((1, x.shape[1] + 1))
    for start in range(0, len(x), ROWS_PER_BLOCK):
        rows = slice(start, start + ROWS_PER_BLOCK)
        row_scales = sqrt_weights[rows, None]
        block = np.hstack([row_scales, (x[rows] - centre) * row_scales])
        r_factor = np.asarray(np.linalg.qr(np.vstack([r_factor, block]), mode="r"))
    return r_factor[1:, 1:]  # orthogonalizing against the first column removed the mean


def estimate_decimal_resolutions(x: np.ndarray) -> np.ndarray:
    """Return the typical decimal resolution of each column of `x` (n, d); shape (d,).

    It bounds the error in, say, a sum of two columns that was saved with ten digits.
    """
    sample = x[:: len(x) // 100 + 1]
    resolutions = np.vectorize(get_decimal_resolution, "d")(sample.astype(object))
    return np.quantile(resolutions, 0.75, axis=0)


def get_decimal_resolution(value: float) -> float:
    """Return the unit of the last digit of `value`: 0.001 for 2.718, but 0 for 27."""
    if value.is_integer():
        return 0
    return 10.0 ** int(Decimal(repr(value)).as_tuple().exponent)
