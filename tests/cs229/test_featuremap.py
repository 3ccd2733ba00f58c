"""Feature maps, compared with the raw normal equations in 500-digit arithmetic."""

from decimal import Decimal, localcontext
from functools import cache
from itertools import product

import numpy as np
import pytest

from cs229.featuremap import LinearModel


@cache
def compute_decimal_sine(x):
    term = total = x
    for j in range(3, 601, 2):
        term *= -x * x / (j * (j - 1))
        total += term
    return total


def solve_by_conjugate_directions(matrix, vector):
    solution = 0 * vector
    previous_directions = []
    for direction in np.eye(len(vector), dtype=int).astype(object):
        for previous, image in previous_directions:
            direction = direction - previous * (direction @ image) / (previous @ image)
        image = matrix @ direction
        solution = solution + direction * (direction @ vector) / (direction @ image)
        previous_directions.append((direction, image))
    return solution


def fit_reference_model(x, y, degree, sine, points):
    """Return theta, and the predictions at `points`."""

    def compute_features(values):
        rows = []
        for value in map(Decimal, values.tolist()):
            powers = [value**j for j in range(degree + 1)]
            rows.append([*powers, compute_decimal_sine(value)] if sine else powers)
        return np.array(rows)

    with localcontext(prec=500):
        a = compute_features(x)
        b = np.array([*map(Decimal, y.tolist())])
        if len(a) >= len(a.T):
            theta = solve_by_conjugate_directions(a.T @ a, a.T @ b)
        else:
            theta = a.T @ solve_by_conjugate_directions(a @ a.T, b)
        return theta.astype(float), (compute_features(points) @ theta).astype(float)


DISTRIBUTIONS = {
    "centred": lambda rng, n: rng.uniform(-6, 6, n),
    "narrow": lambda rng, n: rng.uniform(0, 1, n),
    "wide": lambda rng, n: rng.uniform(10, 70, n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
}


def generate_case(distribution, row_count):
    """Return the points to predict, and the training x and y. x is their prefix."""
    rng = np.random.default_rng(row_count)
    points = DISTRIBUTIONS[distribution](rng, row_count + 5)
    x = points[:row_count]
    return points, x, np.sin(x) + rng.normal(0, 0.3, row_count)


@pytest.mark.parametrize("row_count", [6, 15, 40])
@pytest.mark.parametrize(
    ("degree", "sine"), [(0, True), (5, False), (20, False), (20, True)]
)
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_predictions_and_theta_match_reference(distribution, degree, sine, row_count):
    points, x, y = generate_case(distribution, row_count)
    theta, predictions = fit_reference_model(x, y, degree, sine, points)
    model = LinearModel(degree, sine).fit(x, y)
    assert model.predict(points) == pytest.approx(predictions, rel=1e-7, abs=1e-7)
    assert model.theta == pytest.approx(theta, abs=1e-6 * np.abs(theta).max())


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 2020)])
def test_predictions_are_invariant_to_scale_and_offset(scale, offset):
    x, y = np.random.default_rng(0).normal(size=(2, 50))
    transformed_x = x * scale + offset
    expected = LinearModel(20).fit(x, y).predict(x)
    actual = LinearModel(20).fit(transformed_x, y).predict(transformed_x)
    assert actual == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("degree", [1, 7])
def test_duplicate_x_is_interpolated_at_mean_y(degree):
    model = LinearModel(degree).fit([0, 0, 3, 3, 3], [1, 2, 4, 5, 9])
    assert model.predict([0, 3]) == pytest.approx([1.5, 6])


def test_sine_collinear_with_polynomial_is_rejected():
    with pytest.raises(ValueError, match="equal to a polynomial of degree 1"):
        LinearModel(1, sine=True).fit([-1, 0, 1], [1, 0, 2])


def test_lstsq_is_inaccurate_on_underdetermined_cases():
    mismatch_count = 0
    for distribution, sine, row_count in product(DISTRIBUTIONS, [False, True], [6, 15]):
        points, x, y = generate_case(distribution, row_count)
        model = LinearModel(20, sine).fit(x, y)
        theta = np.linalg.lstsq(model.phi(x), y, rcond=None)[0]
        expected = pytest.approx(model.predict(points), rel=1e-7, abs=1e-7)
        mismatch_count += model.phi(points) @ theta != expected
    assert mismatch_count > 8  # of 16; the count is 14 with OpenBLAS
