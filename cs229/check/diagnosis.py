"""Find why predictions are incorrect. A cause is given only if the values show it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from cs229.check.cases import (
    CASES,
    CheckCase,
    ExpectedPredictions,
    compute_expected_predictions,
)
from cs229.check.predictions import PredictionFile
from cs229.data.dataset import Dataset
from cs229.gda import GDA, compute_theta
from cs229.poisson import PoissonRegression
from cs229.safeguards.errors import SeparationError
from polarity_io.errors import InputError
from polarity_io.names import sanitize_name

# On the course's data, this follows the iterates of the step size 1e-5 to within 0.03
# in every rate, in a twentieth of the iterations.
SIMULATED_STEP_SIZE = 2e-4
MAX_SIMULATED_ITERATIONS = 5_000
TRUNCATION_MESSAGE = (
    'the values are truncated to integers, as by fmt="%d"; save them as floats'
)


@np.errstate(over="ignore")
def diagnose_mismatch(actual: PredictionFile, expected: ExpectedPredictions) -> str:
    """Return the cause, or "". There must be one value for each row, and no NaN."""
    is_poisson = expected.case.model_class is PoissonRegression
    diagnose_values = diagnose_rates if is_poisson else diagnose_probabilities
    return diagnose_values(actual, expected) or diagnose_table(actual, expected.case)


def diagnose_rates(actual: PredictionFile, expected: ExpectedPredictions) -> str:
    if expected.is_within_tolerance(np.exp(actual.values)):
        return "it contains the log-rates theta . x; apply exp to them"
    if is_truncated(actual, expected):
        return TRUNCATION_MESSAGE
    early_rates = list(simulate_averaged_ascent(expected.train, expected.evaluation))
    if expected._replace(candidates=early_rates).is_within_tolerance(actual.values):
        return (
            "it matches gradient ascent with step size 1e-5 on the mean gradient, "
            "which stops before converging; sum the gradient over the rows instead"
        )
    return ""


def diagnose_probabilities(
    actual: PredictionFile, expected: ExpectedPredictions
) -> str:
    has_only_labels = np.isin(actual.values, (0, 1)).all()
    # A probability within the tolerance of 0.5 may round to either label.
    errors = np.abs(actual.values - np.minimum(expected.candidates[0], 1))
    label_error_count = np.sum(errors > 0.5 + expected.tolerance)
    if is_truncated(actual, expected):
        if has_only_labels and not label_error_count:  # as in posonly's naive model
            return f"either it contains labels, or {TRUNCATION_MESSAGE}"
        return TRUNCATION_MESSAGE
    if has_only_labels:
        return (
            "it contains only 0 and 1, not probabilities; "
            f"{label_error_count:,} of {len(errors):,} labels differ from the "
            "expected ones"
        )
    if expected.is_within_tolerance(1 - actual.values):
        return "it contains 1 - p, the probability of class 0"
    if names := find_matching_cases(actual):
        return f"it contains the expected values of {' or '.join(names)}"
    if expected.case.model_class is GDA and has_total_covariance(actual, expected):
        return (
            "its sigma is the covariance of all rows about their common mean; "
            "subtract from each row the mean of its own class, and divide by n"
        )
    return ""


def has_total_covariance(actual: PredictionFile, expected: ExpectedPredictions) -> bool:
    """Return whether the values are GDA's with np.cov(x) as sigma, over n or n - 1."""
    model = GDA().fit(expected.train.x, expected.train.y)
    candidates = []
    for ddof in (0, 1):
        sigma = np.cov(expected.train.x, rowvar=False, ddof=ddof)
        with suppress(SeparationError):  # collinear columns, which the course lacks
            model.theta = compute_theta(model.phi, model.mu_0, model.mu_1, sigma)
            candidates.append(model.predict(expected.evaluation.x))
    return expected._replace(candidates=candidates).is_within_tolerance(actual.values)


def is_truncated(actual: PredictionFile, expected: ExpectedPredictions) -> bool:
    """Return whether every value is the integer part of a correct one."""
    values = actual.values
    if not values.any() and not actual.has_integer_format:
        return False  # many other bugs also give only zeros
    return (values == np.trunc(values)).all() and any(
        np.all(np.trunc(candidate - expected.tolerance) <= values)
        and np.all(values <= candidate + expected.tolerance)
        for candidate in expected.candidates
    )


@np.errstate(all="ignore")  # the ascent may diverge on other data than the course's
def simulate_averaged_ascent(
    train: Dataset, evaluation: Dataset
) -> Iterator[np.ndarray]:
    """Yield the rates at which Poisson's ascent stops if it averages the gradient.

    With a step size and a tolerance of 1e-5, it stops once the mean gradient has a norm
    below 1. The problem set leaves the norm and the intercept open, so there are six.
    """
    for intercept_value in (1, 0):
        x = np.insert(train.x, 0, intercept_value, axis=1)
        theta = np.zeros(x.shape[1])
        for norm_order in (np.inf, 2, 1):  # in the order in which they fall below 1
            for _ in range(MAX_SIMULATED_ITERATIONS):
                mean_gradient = x.T @ (train.y - np.exp(x @ theta)) / len(x)
                if np.linalg.norm(mean_gradient, norm_order) < 1:
                    yield np.exp(theta[0] + evaluation.x @ theta[1:])
                    break
                theta += SIMULATED_STEP_SIZE * mean_gradient


def find_matching_cases(actual: PredictionFile) -> list[str]:
    """Return the file names under which the same values would pass."""
    names = []
    for name, case in CASES.items():
        with suppress(InputError):  # the directory lacks that case's tables
            expected = compute_expected_predictions(actual.path.parent, case)
            if expected.is_within_tolerance(actual.values):
                names.append(Path(name).name)
    return names


def diagnose_table(actual: PredictionFile, case: CheckCase) -> str:
    """Name the tables that the student may have predicted by mistake, or return ""."""
    names = []
    for path in sorted(actual.path.parent.glob("*.csv", case_sensitive=False)):
        other_case = case._replace(evaluation_name=path.name)
        with suppress(InputError):  # an unrelated or unreadable file
            expected = compute_expected_predictions(path.parent, other_case)
            name = sanitize_name(path.name)
            if expected.is_within_tolerance(actual.values):
                return f"it correctly predicts {name} instead of {case.evaluation_name}"
            if len(expected.evaluation.x) == len(actual.values):
                names.append(name)
    if not names or case.evaluation_name in names:
        return ""
    return f"that is one for each row of {' or '.join(names)}"
