"""Compute and format the parameters and metrics that the programs print."""

from collections.abc import Iterator

import numpy as np

from cs229.data.dataset import BINARY_CLASS_NAMES, Dataset

ROUND_TRIP_TOLERANCE = 1e-5  # relative error of the predictions from a printed theta
MAX_ROUND_TRIP_ROWS = 10_000
MAX_DIGITS = 17  # enough to represent any float exactly


def format_input_notes(train: Dataset, *others: Dataset) -> Iterator[str]:
    """Yield the notes on what was skipped, ignored or inferred in the input files.

    The last of `others` is the file that is evaluated.
    """
    sources = {dataset.source.path: dataset.source for dataset in (train, *others)}
    for path, source in sources.items():
        if lines := source.format_preamble():
            yield f"skipped above the header of {path}: {lines}"
    evaluation = others[-1]
    if train.ignored_columns:
        yield f"ignored as row identifiers: {'; '.join(train.ignored_columns)}"
    if train.class_names != BINARY_CLASS_NAMES:
        label_name = train.label_name.lower()
        negative, positive = (f"{label_name} = {name}" for name in train.class_names)
        yield f"class 1 is {positive}, and class 0 is {negative}"
    has_label = evaluation.has_true_label
    if not has_label.any():
        has_label = evaluation.has_label
    if has_label.any() and not has_label.all():
        row_counts = f"{has_label.sum():,} of {len(has_label):,}"
        yield f"evaluated on the {row_counts} rows that have a label"


def format_vector(values: np.ndarray, digit_count: int = 7) -> str:
    """Format [1, 2.5] as "(1.000000, 2.500000)"."""
    values = values + 0.0  # converts -0.0 to 0.0
    return "(" + ", ".join(f"{value:#.{digit_count}g}" for value in values) + ")"


@np.errstate(all="ignore")
def format_round_trip(
    theta: np.ndarray,
    features: np.ndarray,
    expected: np.ndarray,
    scale: float,
    min_digits: int,
) -> str:
    """Format `theta` with enough digits that `features` @ theta reproduces `expected`.

    The error is relative to the larger of |expected| and `scale`. More than
    `min_digits` are needed if the terms cancel, as for years at degree 5.
    """
    tolerances = ROUND_TRIP_TOLERANCE * np.maximum(np.abs(expected), scale)
    for digit_count in range(min_digits, MAX_DIGITS + 1):
        rounded = np.array([float(f"{value:.{digit_count}g}") for value in theta])
        if (np.abs(features @ rounded - expected) <= tolerances).all():
            return format_vector(theta, digit_count)
    return (
        f"{format_vector(theta, MAX_DIGITS)}\n"
        f"note: because of cancellation, {MAX_DIGITS} digits of theta do not "
        "reproduce the predictions; use the prediction file"
    )


def format_theta(theta: np.ndarray, dataset: Dataset, name: str = "theta") -> str:
    """Return a line such as "theta (intercept, x_1) = (-2.408600, 1.034373)"."""
    x = dataset.x[:: len(dataset.x) // MAX_ROUND_TRIP_ROWS + 1]
    features = np.column_stack([np.ones(len(x)), x])
    values = format_round_trip(theta, features, features @ theta, scale=1, min_digits=7)
    return f"{name} (intercept, {', '.join(dataset.display_names)}) = {values}"


def compute_accuracy(probabilities: np.ndarray, y: np.ndarray) -> float:
    """Predict 1 where p > 0.5, and return the fraction that is correct."""
    return float(np.mean((probabilities > 0.5) == y))


def compute_rmse(predictions: np.ndarray, dataset: Dataset) -> float:
    """Return the root-mean-square error over the rows that have a label."""
    errors = (predictions - dataset.y)[dataset.has_label]
    return float(np.sqrt(np.mean(errors**2)))
