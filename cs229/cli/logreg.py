"""The command line of `python -m cs229.logreg`."""

from argparse import Namespace

from cs229.cli import arguments
from cs229.cli.classifier import evaluate_classifier
from cs229.cli.errors import translate_fit_errors, translate_parameter_errors
from cs229.cli.outputs import Outputs
from cs229.cli.runner import run_command
from cs229.data.reading import read_classification_datasets
from cs229.logreg import LogisticRegression
from polarity_io.errors import CommandParser


def build_parser() -> CommandParser:
    parser = arguments.build_parser("logreg", "Logistic regression by Newton's method.")
    parser.add_argument(
        "--l2",
        type=float,
        default=0,
        metavar="L",
        help="the strength of the L2 penalty (default: 0)",
    )
    arguments.add_positive_option(parser)
    return parser


def compute_outputs(args: Namespace) -> Outputs:
    with translate_parameter_errors():
        model = LogisticRegression(args.l2)
    train, valid = read_classification_datasets(
        arguments.get_input_paths(args), arguments.get_read_options(args), args.positive
    )
    hint = "increase --l2" if args.l2 else "add a penalty, such as --l2 0.01"
    with translate_fit_errors(train, train.y, separation_hint=hint):
        model.fit(train.x, train.y)
    title = "Logistic regression"
    parameter_lines = [f"iterations = {model.iteration_count}"]
    return evaluate_classifier(model, train, valid, args, title, parameter_lines)


def main() -> None:
    run_command(build_parser(), compute_outputs)
