"""The linear models, compared with their definitions on seeded data."""

import numpy as np
import pytest

from cs229.gda import GDA
from cs229.logreg import LogisticRegression, compute_gradient, compute_hessian
from cs229.poisson import PoissonRegression
from cs229.safeguards.arrays import compute_log_loss
from cs229.safeguards.ascent import (
    Preconditioner,
    compute_log_likelihood_change,
    find_armijo_step_size,
)
from cs229.safeguards.errors import OutlierError
from cs229.safeguards.whitening import WhiteningTransform

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
DESIGN = np.column_stack([np.ones(300), X])
CLASSES = 1.0 * (X @ [1, -2, 0.5] + RNG.logistic(size=300) > 0.7)
COUNTS = 1.0 * RNG.poisson(np.exp(1 + X @ [0.5, -1, 0.2]))
THETA = np.array([0.3, -0.5, 0.2, 0.1])
MODELS = [(LogisticRegression, CLASSES), (GDA, CLASSES), (PoissonRegression, COUNTS)]


def estimate_derivative(function):
    """Return the central finite differences of `function` at THETA."""
    differences = [function(THETA + h) - function(THETA - h) for h in 1e-5 * np.eye(4)]
    return np.array(differences) / 2e-5


def test_logistic_gradient_and_hessian_match_finite_differences():
    def compute_loss(theta):
        h = 1 / (1 + np.exp(-DESIGN @ theta))
        return -np.mean(CLASSES * np.log(h) + (1 - CLASSES) * np.log(1 - h))

    loss = compute_log_loss(DESIGN @ THETA, CLASSES)
    assert loss == pytest.approx(compute_loss(THETA))
    gradient = compute_gradient(THETA, DESIGN, CLASSES)
    assert gradient == pytest.approx(estimate_derivative(compute_loss))
    expected_hessian = estimate_derivative(
        lambda theta: compute_gradient(theta, DESIGN, CLASSES)
    )
    assert compute_hessian(THETA, DESIGN) == pytest.approx(expected_hessian)


def test_poisson_log_likelihood_change_matches_direct_difference():
    def compute_log_likelihood(theta):
        return np.sum(COUNTS * (DESIGN @ theta) - np.exp(DESIGN @ theta))

    expected = compute_log_likelihood(2 * THETA) - compute_log_likelihood(THETA)
    log_rates = DESIGN @ THETA
    actual = compute_log_likelihood_change(log_rates, np.exp(log_rates), COUNTS)
    assert actual == pytest.approx(expected)


def test_gda_posterior_matches_bayes_rule_on_two_gaussians():
    groups = [X[label == CLASSES] for label in (0, 1)]
    sigma = sum(len(group) * np.cov(group.T, bias=True) for group in groups) / len(X)

    def compute_joint_density(group):
        deviations = X - group.mean(axis=0)
        squared_distances = np.sum(deviations @ np.linalg.inv(sigma) * deviations, 1)
        return len(group) * np.exp(-squared_distances / 2)

    model = GDA().fit(X, CLASSES)
    density_0, density_1 = map(compute_joint_density, groups)
    assert model.predict(X) == pytest.approx(density_1 / (density_0 + density_1))
    assert model.sigma == pytest.approx(sigma)
    assert model.mu_1 == pytest.approx(groups[1].mean(axis=0))
    assert model.phi == len(groups[1]) / len(X)


@pytest.mark.parametrize("copy_count", [1, 20])
@pytest.mark.parametrize(("intercept", "slope"), [(-3, 1), (1, 0.5), (12, 3)])
def test_poisson_matches_newtons_method(intercept, slope, copy_count):
    theta = np.array([intercept, slope, -slope / 2, 0])
    y = np.random.default_rng(1).poisson(np.exp(DESIGN @ theta))
    for _ in range(30):
        rates = np.exp(DESIGN @ theta)
        gradient = DESIGN.T @ (y - rates)
        theta = theta + np.linalg.solve(DESIGN.T * rates @ DESIGN, gradient)
    model = PoissonRegression().fit(np.tile(X, (copy_count, 1)), np.tile(y, copy_count))
    assert model.predict(X) == pytest.approx(np.exp(DESIGN @ theta), rel=1e-3, abs=0)


def test_poisson_converges_with_outliers_whose_rates_underflow():
    rng = np.random.default_rng(11)
    x = rng.lognormal(0, 2, (200, 3))
    y = rng.poisson(np.exp(1 + x @ [-0.5, 0.001, 0]))
    residuals = y - PoissonRegression().fit(x, y).predict(x)
    assert [residuals.sum(), *residuals @ x] == pytest.approx([0, 0, 0, 0], abs=1e-2)


EQUIVALENT_FEATURES = {
    "scaled": X * [1e-30, 1, 1e30],
    "offset": X + [1e9, -2020, 0],
    "constant column": np.column_stack([np.full(300, 0.1), X]),
    "duplicate in other units": np.column_stack([X, 1.8 * X[:, 0] + 32]),
    "duplicate with large offset": np.column_stack([X, X[:, 0] + 1e10]),
    "sum rounded to ten digits": np.column_stack([X, X.sum(axis=1).round(9)]),
    "start and end times": np.column_stack(
        [X[:, 0] * 1e10, X[:, 0] * 1e10 + X[:, 1], X[:, 2]]
    ),
    "nearly collinear": X @ [[1, 1, 0], [0, 1e-6, 0], [0, 0, 1]],
}


@pytest.mark.parametrize("transform", EQUIVALENT_FEATURES)
@pytest.mark.parametrize(("model_class", "y"), MODELS)
def test_predictions_are_invariant_to_affine_transforms(model_class, y, transform):
    x = EQUIVALENT_FEATURES[transform]
    expected = model_class().fit(X, y).predict(X)
    assert model_class().fit(x, y).predict(x) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("model_class", "y"), MODELS)
def test_constant_feature_predicts_mean_label(model_class, y):
    assert model_class().fit(np.ones(300), y).predict([1]) == pytest.approx([y.mean()])


@pytest.mark.parametrize("seed", range(40))
def test_logreg_raises_if_and_only_if_classes_are_separable(seed):
    rng = np.random.default_rng(seed)
    x = np.append([0, 4], rng.integers(5, size=8))
    y = np.append([0, 1], x[2:] + rng.logistic(size=8) > 2)
    if x[y == 0].max() <= x[y == 1].min():
        with pytest.raises(ValueError, match=r"separable \(completely or with ties\)"):
            LogisticRegression().fit(x, y)
    else:
        residuals = y - LogisticRegression().fit(x, y).predict(x)
        assert [residuals.sum(), residuals @ x] == pytest.approx([0, 0], abs=1e-8)


def test_logreg_converges_when_full_newton_step_overshoots():
    x = np.array([[1, 356], [-132, 1], [0, -1], [5, 0], [20, 5]])
    y = np.array([1, 0, 1, 0, 1])
    residuals = y - LogisticRegression().fit(x, y).predict(x)
    assert [residuals.sum(), *residuals @ x] == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("model_class", "x", "y", "message"),
    [
        (LogisticRegression, [1, 2, 3], [1, 1, 1], "needs both classes"),
        (LogisticRegression, [1, 2, 3], [1, 2, 1], "y must be 0 or 1, not 2"),
        (LogisticRegression, [1, 2, np.nan], [1, 0, 1], "finite numbers; found nan"),
        (LogisticRegression, [1, 2, 3], [1, 0], r"shape \(2,\); expected \(3,\)"),
        (GDA, [[5, 1], [5, 2], [7, 1], [7, 3]], [0, 0, 1, 1], "sigma is singular"),
        (PoissonRegression, [1, 2, 3], [0, 0, 0], "every count is 0"),
        (PoissonRegression, [1, 2, 3], [0, -1.5, 2], "non-negative, not -1.5"),
        (PoissonRegression, [0, 0, 1, 1], [3, 5, 0, 0], "does not converge"),
    ],
)
def test_fit_rejects_invalid_or_unsolvable_data(model_class, x, y, message):
    with pytest.raises(ValueError, match=message):
        model_class().fit(x, y)


@pytest.mark.parametrize("model_class", [LogisticRegression, GDA])
def test_start_and_end_times_are_equivalent_to_start_and_duration(model_class):
    rng = np.random.default_rng(0)
    start = np.round(1.7e12 + 3.15e10 * rng.random(1000))
    duration = np.round(rng.normal(400, 100, 1000))
    y = duration + 40 * rng.logistic(size=1000) > 400
    x_with_end = np.column_stack([start, start + duration])
    x_with_duration = np.column_stack([start, duration])
    expected = model_class().fit(x_with_duration, y).predict(x_with_duration)
    actual = model_class().fit(x_with_end, y).predict(x_with_end)
    assert actual == pytest.approx(expected, abs=1e-4)


def test_whitening_drops_redundant_one_hot_column_with_many_rows():
    categories = np.random.default_rng(0).integers(5, size=300_000)
    assert WhiteningTransform(0.3 * np.eye(5)[categories]).z.shape == (300_000, 5)


def test_whitening_keeps_differences_of_a_few_units_in_the_last_digit():
    rng = np.random.default_rng(0)
    start = np.round(2e9 + 3e7 * rng.random(1000), 1)
    end = np.round(start + rng.integers(1, 4, 1000) / 10, 1)
    assert WhiteningTransform(np.column_stack([start, end])).z.shape[1] == 3


@pytest.mark.parametrize("label", [0, 1])
def test_logreg_includes_outlier_in_fit(label):
    x = np.vstack([X, [999_999_999, 999_999_999, 0]])
    y = np.append(CLASSES, label)
    residuals = y - LogisticRegression().fit(x, y).predict(x)
    directions = np.column_stack([np.ones(301), x[:, 0] - x[:, 1], x[:, 2]])
    assert residuals @ directions == pytest.approx([0, 0, 0], abs=1e-3)


@pytest.mark.parametrize(("model_class", "y"), MODELS)
def test_outlier_that_prevents_fit_is_reported_by_index(model_class, y):
    x = np.insert(X, 7, [1e20, 1e20, 0], axis=0)
    with pytest.raises(OutlierError, match="row 7 is an outlier"):
        model_class().fit(x, np.insert(y, 7, 0))


@pytest.mark.parametrize("l2", [1e-6, 0.01, 10])
@pytest.mark.parametrize("row_count", [3, 300])
def test_penalized_gradient_is_zero_on_separable_classes(l2, row_count):
    x = np.column_stack([X * [1e3, 1, 1e-3], 2 * X[:, 0] + 5, np.ones(300)])[:row_count]
    y = x[:, 0] > np.median(x[:, 0])
    model = LogisticRegression(l2).fit(x, y)
    residuals = model.predict(x) - y
    assert residuals.mean() == pytest.approx(0, abs=1e-9)
    loss_gradient = residuals @ (x - x.mean(axis=0)) / row_count
    penalty_gradient = l2 * model.theta[1:] * x.std(axis=0) ** 2
    assert loss_gradient == pytest.approx(-penalty_gradient, rel=1e-5, abs=1e-10)


def test_poisson_accepts_non_integer_responses():
    expected = PoissonRegression().fit(X, COUNTS).predict(X) / 7
    actual = PoissonRegression().fit(X, COUNTS / 7).predict(X)
    assert actual == pytest.approx(expected, rel=1e-4)


def test_poisson_continues_after_small_step_when_ill_conditioned():
    x = np.array([[1, 1], [0, 2], [1, 1], [3, 0], [1, 0]])
    y = np.array([0, 0, 3.8e9, 0, 4.3e7])
    residuals = y - PoissonRegression().fit(x, y).predict(x)
    assert np.abs([residuals.sum(), *residuals @ x]).max() < 1e-4 * y.sum()


def test_line_search_terminates_on_nan_rates():
    preconditioner = Preconditioner(np.array([[0.0], [1.0]]), np.ones(2))
    alpha = find_armijo_step_size(
        preconditioner, np.array([0, 1]), np.full(2, np.nan), min_step_norm=1e-5
    )
    assert 1e-5 < alpha <= 2e-5
