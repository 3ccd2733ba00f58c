"""The command line of `python -m cs229.poisson`."""

from argparse import Namespace

from cs229.cli import arguments, reports
from cs229.cli.errors import (
    check_overflow,
    translate_fit_errors,
    translate_parameter_errors,
)
from cs229.cli.outputs import Outputs
from cs229.cli.runner import run_command
from cs229.data.reading import read_regression_datasets
from cs229.poisson import PoissonRegression
from polarity_io.errors import CommandParser
lazy from cs229.cli import plots


def build_parser() -> CommandParser:
    description = "Poisson regression by gradient ascent."
    parser = arguments.build_parser("poisson", description)
    parser.add_argument(
        "--step-size",
        type=float,
        metavar="S",
        help="run the problem set's algorithm with this fixed step size, such as 1e-5 "
        "(default: whiten the features and use a line search)",
    )
    return parser


def compute_outputs(args: Namespace) -> Outputs:
    with translate_parameter_errors():
        model = PoissonRegression(args.step_size)
    train, valid = read_regression_datasets(
        arguments.get_input_paths(args), arguments.get_read_options(args)
    )
    for dataset in (train, valid):
        message = f"{dataset.label_name} must be non-negative"
        dataset.source.raise_if_any(dataset.y < 0, message)
    with translate_fit_errors(train, train.y):
        model.fit(train.x, train.y)
    predictions = model.predict(valid.x)
    check_overflow(predictions, valid)

    report_lines = list(reports.format_input_notes(train, valid))
    if model.step_size is not None:
        report_lines.append(f"iterations = {model.iteration_count}")
    report_lines.append(reports.format_theta(model.theta, valid))
    if valid.has_label.any():
        rmse = reports.compute_rmse(predictions, valid)
        report_lines.append(f"validation RMSE = {rmse:#.5g}")
    figures = {}
    if path := args.figure_path:
        dataset = valid if valid.has_label.any() else train  # the plot needs labels
        figures[path] = plots.plot_counts(dataset, model.predict(dataset.x), path)
    return Outputs({args.prediction_path: predictions}, figures, report_lines)


def main() -> None:
    run_command(build_parser(), compute_outputs)
