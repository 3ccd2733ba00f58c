"""The command line of `python -m cs229.posonly`."""

import os
from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cs229.cli import arguments, reports
from cs229.cli.errors import translate_fit_errors
from cs229.cli.outputs import Outputs
from cs229.cli.runner import run_command
from cs229.data.dataset import Dataset
from cs229.data.positive_only import REMOVE_T_HINT, read_positive_only_datasets
from cs229.logreg import LogisticRegression
from cs229.posonly import adjust_boundary, adjust_probabilities, estimate_alpha
from polarity_io.errors import CommandParser, wrap_os_errors
lazy from cs229.cli import plots
lazy from polarity_io.figures import MissingGlyphError

FIGURE_TITLES = {
    "true": "Trained on t",
    "naive": "Trained on y",
    "adjusted": "Trained on y, adjusted",
}


class ModelResult(NamedTuple):
    """The result of the true, the naive or the adjusted model."""

    theta: np.ndarray  # (d + 1,), the decision boundary
    probabilities: np.ndarray  # (n,), p(t = 1 | x) on the test set


def build_parser() -> CommandParser:
    parser = CommandParser(
        prog="python -m cs229.posonly", description="Learn from positive-only labels."
    )
    parser.add_argument(
        "train_path",
        metavar="TRAIN.csv",
        help="the training set, with the label y and optionally the true class t",
    )
    parser.add_argument(
        "valid_path", metavar="VALID.csv", help="the rows on which to estimate alpha"
    )
    parser.add_argument(
        "test_path", metavar="TEST.csv", help="the rows to predict and evaluate"
    )
    parser.add_argument(
        "output_directory",
        metavar="OUT_DIR",
        help="the directory for posonly_*_pred.txt",
    )
    parser.add_argument(
        "--plot", action="store_true", help="also write posonly_*.png to OUT_DIR"
    )
    arguments.add_positive_option(parser)
    arguments.add_table_options(parser)
    return parser


def fit_models(
    train: Dataset, valid: Dataset, test: Dataset
) -> tuple[dict[str, ModelResult], float]:
    """Return each model's result by name, and the estimate of alpha.

    The true model is omitted if the training file has no column t.
    """
    results = {}
    if train.has_true_label.any():
        hint = f"this occurred in the fit to the column t; {REMOVE_T_HINT}"
        with translate_fit_errors(train, train.t, separation_hint=hint):
            true_model = LogisticRegression().fit(train.x, train.t)
        results["true"] = ModelResult(true_model.theta, true_model.predict(test.x))
    with translate_fit_errors(train, train.y):
        naive_model = LogisticRegression().fit(train.x, train.y)
    with translate_fit_errors(valid, valid.y):
        alpha = estimate_alpha(naive_model, valid.x, valid.y)
    h = naive_model.predict(test.x)
    results["naive"] = ModelResult(naive_model.theta, h)
    results["adjusted"] = ModelResult(
        adjust_boundary(naive_model.theta, alpha), adjust_probabilities(h, alpha)
    )
    return results, alpha


def format_model_report(name: str, result: ModelResult, test: Dataset) -> Iterator[str]:
    """Yield a model's parameters and its accuracy, or its recall if t is unknown."""
    # h / alpha is not the sigmoid of a linear function, so it has only a boundary.
    theta_name = "decision boundary" if name == "adjusted" else "theta"
    yield reports.format_theta(result.theta, test, theta_name)
    if (has_t := test.has_true_label).any():
        accuracy = reports.compute_accuracy(result.probabilities[has_t], test.t[has_t])
        yield f"test accuracy = {accuracy:.4f}"
    elif (test.y == 1).any():
        recall = np.mean(result.probabilities[test.y == 1] > 0.5)
        yield f"test recall on labelled positives = {recall:.4f}"


def plot_model(
    title: str, result: ModelResult, train: Dataset, test: Dataset, path: str
) -> bytes:
    try:
        return plots.plot_boundary(title, result.theta, train, test, path)
    except MissingGlyphError:  # it suggests SVG, which this program does not write
        raise test.source.build_error(
            "the figure's font has no glyph for a character in this file's "
            "column names or labels; rename them, or omit --plot"
        ) from None


def compute_outputs(args: Namespace) -> Outputs:
    train, valid, test = read_positive_only_datasets(
        arguments.get_input_paths(args), arguments.get_read_options(args), args.positive
    )
    results, alpha = fit_models(train, valid, test)

    predictions = {}
    figures = {}
    report_lines = [
        *reports.format_input_notes(train, valid, test),
        f"alpha = {alpha:#.7g}",
    ]
    for name, result in results.items():
        path_prefix = os.path.join(args.output_directory, f"posonly_{name}")
        predictions[f"{path_prefix}_pred.txt"] = result.probabilities
        if args.plot:
            path = f"{path_prefix}.png"
            figures[path] = plot_model(FIGURE_TITLES[name], result, train, test, path)
        for line in format_model_report(name, result, test):
            report_lines.append(f"{name}: {line}")
    report_lines += [f"wrote {path}" for path in [*predictions, *figures]]
    return Outputs(predictions, figures, report_lines)


def main() -> None:
    def prepare_outputs(args: Namespace) -> Outputs:
        """Compute the outputs first, so that a failed run creates no directory."""
        outputs = compute_outputs(args)
        with wrap_os_errors(args.output_directory):
            os.makedirs(args.output_directory, exist_ok=True)
        return outputs

    run_command(build_parser(), prepare_outputs)
