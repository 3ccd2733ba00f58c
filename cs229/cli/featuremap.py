"""The command line of `python -m cs229.featuremap`."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from cs229.cli import arguments, reports
from cs229.cli.errors import (
    check_overflow,
    translate_fit_errors,
    translate_parameter_errors,
)
from cs229.cli.outputs import Outputs
from cs229.cli.runner import run_command
from cs229.data.dataset import Dataset
from cs229.data.reading import read_regression_datasets
from cs229.featuremap import MAX_DEGREE, LinearModel
from polarity_io.errors import CommandParser
from polarity_io.names import format_alternatives
lazy from cs229.cli import plots


def build_parser() -> CommandParser:
    description = "Polynomial regression by the normal equations."
    parser = arguments.build_parser("featuremap", description)
    parser.add_argument(
        "--degree",
        dest="degrees",
        type=int,
        nargs="+",
        action="extend",
        required=True,
        metavar="K",
        help=f"the polynomial degrees to fit, each from 0 to {MAX_DEGREE}",
    )
    parser.add_argument("--sine", action="store_true", help="add the feature sin(x)")
    return parser


def format_model_report(
    model: LinearModel, predictions: np.ndarray, train: Dataset, valid: Dataset
) -> Iterator[str]:
    """Yield one degree's theta, and its RMSE if any validation row has a label."""
    with np.errstate(all="ignore"):
        features = model.phi(valid.x[:, 0])
    theta = reports.format_round_trip(
        model.theta, features, predictions, scale=np.abs(train.y).max(), min_digits=12
    )
    yield f"k = {model.degree}: theta = {theta}"
    if valid.has_label.any():
        rmse = reports.compute_rmse(predictions, valid)
        yield f"k = {model.degree}: validation RMSE = {rmse:#.5g}"


def compute_outputs(args: Namespace) -> Outputs:
    with translate_parameter_errors():
        models = [LinearModel(degree, args.sine) for degree in args.degrees]
    train, valid = read_regression_datasets(
        arguments.get_input_paths(args), arguments.get_read_options(args)
    )
    if len(train.feature_names) > 1:
        choices = format_alternatives(train.source.format_feature_arguments())
        raise train.source.build_error(
            f"a feature map takes one x column; select {choices} with --features"
        )

    terms = "1, x, ..., x^k and sin(x)" if args.sine else "1, x, ..., x^k"
    report_lines = list(reports.format_input_notes(train, valid))
    report_lines.append(f"theta holds the coefficients of {terms}")
    prediction_columns = []
    for model in models:
        with translate_fit_errors(train, train.y):
            model.fit(train.x, train.y)
        predictions = model.predict(valid.x)
        check_overflow(predictions, valid)
        prediction_columns.append(predictions)
        report_lines += format_model_report(model, predictions, train, valid)
    figures = {}
    if path := args.figure_path:
        title = "Polynomials and a sine" if args.sine else "Polynomials"
        curves = {model.degree: model.predict for model in models}
        figures[path] = plots.plot_curves(title, train, curves, path)
    prediction_matrix = np.column_stack(prediction_columns)
    return Outputs({args.prediction_path: prediction_matrix}, figures, report_lines)


def main() -> None:
    run_command(build_parser(), compute_outputs)
