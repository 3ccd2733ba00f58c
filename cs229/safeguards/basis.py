"""Well-conditioned bases for polynomials of high degree, or for x with a large offset.

They span the same functions as 1, x, ..., x^k and sin(x). The raw powers are nearly
collinear, so their normal equations lose all precision. The Newton polynomials

    1,  (x - a),  (x - a)(x - b),  ...

are products, so they have a small relative error at every x. They are well-conditioned
if each root is the training point that maximizes the previous polynomial (Leja order).

Pickled models refer to the classes and their attributes by name.
"""

import math
from typing import Any

import numpy as np

from cs229.safeguards.errors import FitError

SERIES_RADIUS = 16  # within this of its centre, the sine series is accurate to 9 digits
SERIES_TERM_COUNT = 110


def build_collinear_sine_error(degree: int) -> FitError:
    return FitError(
        f"on these x, sin(x) is numerically equal to a polynomial of degree {degree}"
    )


class Polynomials:
    """The Newton polynomials p_0 to p_k, scaled so that |p_j| <= 1 on the data."""

    def __init__(self, x: np.ndarray, degree: int) -> None:
        self.roots = np.zeros(degree)
        self.scales = np.zeros(degree)
        p = np.ones(len(x))
        root = x.min()
        for j in range(degree):
            p *= x - root
            max_index = np.abs(p).argmax()
            self.roots[j] = root
            self.scales[j] = p[max_index]
            p /= self.scales[j]
            root = x[max_index]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Return one row for each basis function; shape (k + 1, n)."""
        p = np.ones((len(self.roots) + 1, len(x)))
        for j, (root, scale) in enumerate(zip(self.roots, self.scales, strict=True)):
            p[j + 1] = p[j] * (x - root) / scale
        return p

    def convert_to_monomials(self, weights: np.ndarray) -> np.ndarray:
        """Return the coefficients of 1, x, ..., x^k in the sum of `weights`[j] p_j."""
        theta = weights[-1:]
        for j in reversed(range(len(weights) - 1)):
            theta = np.convolve(theta, [-self.roots[j], 1]) / self.scales[j]
            theta[0] += weights[j]
        return theta


class PolynomialsAndSine:
    """p_0 to p_k for k = `degree`, and the interpolation residual of the sine.

    The residual is sin(x) minus the polynomial that interpolates it at the roots of
    p_(k+1). If `x` has a small range, that subtraction leaves only rounding error. The
    residual is then p_(k+1) times the quotient of the sine's Taylor series by p_(k+1).
    """

    def __init__(self, x: np.ndarray, degree: int) -> None:
        self.polynomials = Polynomials(x, degree + 1)
        roots = self.polynomials.roots
        self.centre = (x.max() + x.min()) / 2
        radius = np.ptp(x) / 2
        self.quotient: np.ndarray | None = None
        if radius <= SERIES_RADIUS:
            series = compute_sine_series(self.centre)
            quotient, remainders = divide_by_roots(series, roots - self.centre)
            scale_products = np.cumprod([1, *self.polynomials.scales])
            self.interpolant = remainders * scale_products[:-1]
            self.quotient = quotient * scale_products[-1]
            term_magnitude = np.polyval(np.abs(self.quotient), radius)
        else:
            self.interpolant = np.linalg.solve(
                self.polynomials(roots)[:-1].T, np.sin(roots)
            )
            term_magnitude = np.abs(self.interpolant).sum()
        residual = self.compute_residual(x, self.polynomials(x))
        self.residual_scale = np.abs(residual).max()
        if not self.residual_scale > 1e-10 * term_magnitude:
            raise build_collinear_sine_error(degree)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Migrate the attribute names in a pickle from 4.0.0."""
        if "size" in state:
            state["residual_scale"] = state.pop("size")
        vars(self).update(state)

    def compute_residual(self, x: np.ndarray, p: np.ndarray) -> np.ndarray:
        """Return the residual (n,), where `p` (k + 2, n) holds p_0 to p_(k+1)."""
        by_subtraction = np.sin(x) - self.interpolant @ p[:-1]
        if self.quotient is None:
            return by_subtraction
        by_series = np.polyval(self.quotient, x - self.centre) * p[-1]
        is_within_radius = np.abs(x - self.centre) <= SERIES_RADIUS
        return np.where(is_within_radius, by_series, by_subtraction)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Return one row for each basis function; shape (k + 2, n)."""
        p = self.polynomials(x)
        p[-1] = self.compute_residual(x, p) / self.residual_scale
        return p

    def convert_to_monomials(self, weights: np.ndarray) -> np.ndarray:
        """Convert basis `weights` to the coefficients of 1, x, ..., x^k and sin(x)."""
        sine_coefficient = weights[-1] / self.residual_scale
        polynomial_weights = weights[:-1] - sine_coefficient * self.interpolant
        coefficients = self.polynomials.convert_to_monomials(polynomial_weights)
        return np.append(coefficients, sine_coefficient)


class StableCurve:
    """A linear combination of basis functions, evaluated in that basis."""

    def __init__(
        self, basis: Polynomials | PolynomialsAndSine, weights: np.ndarray
    ) -> None:
        self.basis = basis
        self.weights = weights
        self.theta = basis.convert_to_monomials(weights)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.weights @ self.basis(x)


def compute_sine_series(centre: float) -> np.ndarray:
    """Return the Taylor coefficients of sin about `centre`, highest power first."""
    sine, cosine = math.sin(centre), math.cos(centre)
    derivatives = sine, cosine, -sine, -cosine
    powers = reversed(range(SERIES_TERM_COUNT))
    return np.array([derivatives[j % 4] / math.factorial(j) for j in powers])


def divide_by_roots(
    polynomial: np.ndarray, roots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Divide by (x - root) for each root in turn, by synthetic division.

    Coefficients have the highest power first. Return the final quotient, and the
    remainder of each division.
    """
    remainders = np.zeros(len(roots))
    for j, root in enumerate(roots):
        polynomial = polynomial.copy()
        for i in range(1, len(polynomial)):
            polynomial[i] += root * polynomial[i - 1]
        remainders[j] = polynomial[-1]
        polynomial = polynomial[:-1]
    return polynomial, remainders
