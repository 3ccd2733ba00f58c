"""The prediction files that the starter code saves, and their expected values."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cs229.cli.errors import translate_fit_errors
from cs229.data.dataset import Dataset
from cs229.data.reading import read_regression_datasets
from cs229.data.tables import ReadOptions
from cs229.gda import GDA
from cs229.logreg import LogisticRegression
from cs229.poisson import PoissonRegression
from cs229.posonly import adjust_probabilities, estimate_alpha

# The largest absolute error of a prediction, measured on the course's data.
TOLERANCES = {
    LogisticRegression: 2e-3,  # Newton steps times 0.01 stop up to 1e-3 away
    GDA: 1e-5,  # a closed form; dividing sigma by n - 1 changes it by 3e-4
    PoissonRegression: 0.1,  # a step size of 1e-6 stops up to 0.06 away
}


class CheckCase(NamedTuple):
    """The model and the tables that produce one prediction file."""

    model_class: type[LogisticRegression | GDA | PoissonRegression]
    train_name: str
    evaluation_name: str
    label: str = "y"
    is_adjusted: bool = False


DS1 = "ds1_train.csv", "ds1_valid.csv"
DS2 = "ds2_train.csv", "ds2_valid.csv"
POSONLY = "train.csv", "test.csv"
CASES = {
    "linearclass/logreg_pred_1.txt": CheckCase(LogisticRegression, *DS1),
    "linearclass/logreg_pred_2.txt": CheckCase(LogisticRegression, *DS2),
    "linearclass/gda_pred_1.txt": CheckCase(GDA, *DS1),
    "linearclass/gda_pred_2.txt": CheckCase(GDA, *DS2),
    "posonly/posonly_true_pred.txt": CheckCase(LogisticRegression, *POSONLY, label="t"),
    "posonly/posonly_naive_pred.txt": CheckCase(LogisticRegression, *POSONLY),
    "posonly/posonly_adjusted_pred.txt": CheckCase(
        LogisticRegression, *POSONLY, is_adjusted=True
    ),
    "poisson/poisson_pred.txt": CheckCase(PoissonRegression, "train.csv", "valid.csv"),
}


class ExpectedPredictions(NamedTuple):
    case: CheckCase
    train: Dataset
    evaluation: Dataset
    candidates: list[np.ndarray]  # h / alpha is correct with and without a cap at 1
    tolerance: float

    def is_within_tolerance(self, values: np.ndarray) -> bool:
        return len(values) == len(self.evaluation.x) and any(
            np.abs(values - candidate).max() <= self.tolerance
            for candidate in self.candidates
        )


def compute_expected_predictions(
    directory: Path, case: CheckCase
) -> ExpectedPredictions:
    """Fit this project's model to the starter's columns of the student's tables."""
    paths = [str(directory / case.train_name), str(directory / case.evaluation_name)]
    if case.is_adjusted:
        paths.append(str(directory / "valid.csv"))
    feature_count = 4 if case.model_class is PoissonRegression else 2
    options = ReadOptions(case.label, [f"x_{j + 1}" for j in range(feature_count)])
    train, evaluation, *alpha_datasets = read_regression_datasets(paths, options)
    try:
        model = case.model_class().fit(train.x, train.y)
    except ValueError as error:
        raise train.source.build_error(str(error)) from None
    h = model.predict(evaluation.x)
    tolerance = TOLERANCES[case.model_class]
    if not case.is_adjusted:
        return ExpectedPredictions(case, train, evaluation, [h], tolerance)

    (valid,) = alpha_datasets
    if not (valid.y == 1).any():
        raise valid.source.build_error("there are no labelled positives")
    assert isinstance(model, LogisticRegression)
    with translate_fit_errors(valid, valid.y):
        alpha = estimate_alpha(model, valid.x, valid.y)
    candidates = [h / alpha, adjust_probabilities(h, alpha)]
    # Dividing h by alpha also divides its error by alpha.
    return ExpectedPredictions(case, train, evaluation, candidates, tolerance / alpha)
