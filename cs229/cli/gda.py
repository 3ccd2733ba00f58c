"""The command line of `python -m cs229.gda`."""

from argparse import Namespace

import numpy as np

from cs229.cli import arguments
from cs229.cli.classifier import evaluate_classifier
from cs229.cli.errors import translate_fit_errors
from cs229.cli.outputs import Outputs
from cs229.cli.reports import format_vector
from cs229.cli.runner import run_command
from cs229.data.dataset import Dataset
from cs229.data.reading import read_classification_datasets
from cs229.gda import GDA
from polarity_io.errors import CommandParser
from polarity_io.names import format_alternatives, quote_name


def build_parser() -> CommandParser:
    parser = arguments.build_parser("gda", "Gaussian discriminant analysis.")
    parser.add_argument(
        "--log",
        action="append",
        metavar="COLUMN",
        help="replace this feature with its natural logarithm; may be repeated",
    )
    arguments.add_positive_option(parser)
    return parser


def find_log_features(train: Dataset, column_names: list[str]) -> list[int]:
    """Resolve the values of --log to indices in x, sorted and without duplicates."""
    feature_indices = set()
    for name in column_names:
        index = train.source.find_feature_index(name)
        if index is None:
            choices = format_alternatives(train.source.format_feature_arguments())
            message = f"--log takes {choices}, not {quote_name(name)}"
            raise train.source.build_error(message)
        feature_indices.add(index)
    return sorted(feature_indices)


def apply_log_transform(dataset: Dataset, feature_indices: list[int]) -> Dataset:
    """Return a copy in which, for example, the feature x_2 becomes "log x_2"."""
    x = dataset.x.copy()
    feature_names = dataset.feature_names.copy()
    for index in feature_indices:
        message = f"{dataset.display_names[index]} must be positive for --log"
        dataset.source.raise_if_any(x[:, index] <= 0, message)
        x[:, index] = np.log(x[:, index])
        feature_names[index] = f"log {feature_names[index]}"
    return dataset._replace(x=x, feature_names=feature_names)


def compute_outputs(args: Namespace) -> Outputs:
    train, valid = read_classification_datasets(
        arguments.get_input_paths(args), arguments.get_read_options(args), args.positive
    )
    title = "Gaussian discriminant analysis"
    if args.log:
        feature_indices = find_log_features(train, args.log)
        names = [train.display_names[index] for index in feature_indices]
        title = f"GDA on the log of {', '.join(names)}"
        train = apply_log_transform(train, feature_indices)
        valid = apply_log_transform(valid, feature_indices)
    with translate_fit_errors(train, train.y):
        model = GDA().fit(train.x, train.y)
    parameter_lines = [
        f"phi = {model.phi:#.7g}",
        f"mu_0 = {format_vector(model.mu_0)}",
        f"mu_1 = {format_vector(model.mu_1)}",
        "sigma = " + "\n        ".join(map(format_vector, model.sigma)),
    ]
    return evaluate_classifier(model, train, valid, args, title, parameter_lines)


def main() -> None:
    run_command(build_parser(), compute_outputs)
