"""Reimplement four CS229 programs with pandas and statsmodels."""

import os
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from statsmodels.discrete.discrete_model import Logit
from statsmodels.genmod.families import Poisson
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS

from benchmarks.baselines.tables import read_table


def read_with_intercept(path: str) -> tuple[np.ndarray, Any]:
    """Return the design matrix, (rows, 1 + features), and the whole DataFrame."""
    x, table = read_table(path)
    return np.column_stack([np.ones(len(x)), x]), table


def run_logreg(train_path: str, valid_path: str, output_path: str) -> None:
    """Write p(y = 1) for each validation row."""
    x, table = read_with_intercept(train_path)
    model = Logit(table.y.to_numpy(), x).fit(disp=0)
    np.savetxt(output_path, model.predict(read_with_intercept(valid_path)[0]))


def run_posonly(
    train_path: str, valid_path: str, test_path: str, output_directory: str
) -> None:
    """Write the three methods' test predictions, with alpha from the validation set."""
    (x, table), (x_valid, valid_table), (x_test, _) = map(
        read_with_intercept, (train_path, valid_path, test_path)
    )
    true_model, naive_model = (
        Logit(table[column].to_numpy(), x).fit(disp=0) for column in "ty"
    )
    alpha = naive_model.predict(x_valid[valid_table.y == 1]).mean()
    h = naive_model.predict(x_test)
    predictions_by_method = {
        "true": true_model.predict(x_test),
        "naive": h,
        "adjusted": np.minimum(h / alpha, 1),
    }
    for method, predictions in predictions_by_method.items():
        output_path = os.path.join(output_directory, f"posonly_{method}_pred.txt")
        np.savetxt(output_path, predictions)


def run_poisson(train_path: str, valid_path: str, output_path: str) -> None:
    """Write the predicted rate of each validation row."""
    x, table = read_with_intercept(train_path)
    model = GLM(table.y.to_numpy(), x, Poisson()).fit()
    np.savetxt(output_path, model.predict(read_with_intercept(valid_path)[0]))


def run_featuremap(
    train_path: str, valid_path: str, output_path: str, _option: str, *degrees: str
) -> None:
    """Write a column of validation predictions for each polynomial degree.

    `_option` receives the literal `--degree` of the command line.
    """
    x_train, table = read_table(train_path)
    x_valid, _ = read_table(valid_path)
    columns = []
    for degree in map(int, degrees):
        train_basis, valid_basis = (
            chebvander(x[:, 0] / np.abs(x_train).max(), degree)
            for x in (x_train, x_valid)
        )
        columns.append(OLS(table.y.to_numpy(), train_basis).fit().predict(valid_basis))
    np.savetxt(output_path, np.column_stack(columns))
