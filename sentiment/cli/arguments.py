"""Declare the subcommands and their options."""

from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable

import sentiment
from polarity_io.errors import CommandParser, SingleColumnAction
lazy from sentiment.cli import commands
lazy from sentiment.cli.predict import run_predict

MAX_INTEGER = 2**32 - 1  # for --seed and -n
REVIEW_EPILOG = """\
the output is the input table with four more columns:
  predicted    the most probable label; a labelled row is held out to predict it
  probability  the probability of that prediction
  doubt        1 minus the probability of the row's label; with no label, how close
               the two most probable labels are
  audit        a random order of the unlabelled rows; 0 marks a skipped or added row

workflow (edit the output, then review it into a new file):
  1. Label a few rows, and review.
  2. Hide predicted, sort by audit, label about 100 rows from number 1, and review.
     The report gives the accuracy of the predictions and each label's share.
     Repeat until the accuracy is high enough.
  3. To improve the model faster, also label the unlabelled rows with the most doubt.
  4. Sort the labelled rows by doubt, and correct the wrong labels at the top.

example:
  sentiment review feedback.csv --output round1.csv
  sentiment review round1.csv --output round2.csv
"""


class VersionAction(Action):
    """Prints the version. Unlike argparse's action, it reads it only when invoked."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        print(f"sentiment {sentiment.__version__}")
        parser.exit()


def add_column_option(parser: ArgumentParser, role: str) -> None:
    parser.add_argument(
        f"--{role}",
        action=SingleColumnAction,
        default="",
        metavar="COLUMN",
        help=f"the {role} column: its name, or its position from 1",
    )


def add_text_options(parser: ArgumentParser) -> None:
    """Add the options of every command that reads texts."""
    add_column_option(parser, "text")
    parser.add_argument(
        "--encoding",
        default="UTF-8",
        metavar="NAME",
        help="the input's encoding (default: UTF-8)",
    )
    parser.add_argument(
        "--no-header",
        action="store_true",
        help="the table's first row is data; select columns by position",
    )


def add_data_options(parser: ArgumentParser) -> None:
    """Add the arguments of every command that reads labelled texts."""
    parser.add_argument(
        "data",
        metavar="DATA",
        help="labelled texts: a CSV or TSV table, JSON Lines, or fastText's format",
    )
    add_text_options(parser)
    add_column_option(parser, "label")
    parser.add_argument(
        "--unlabelled",
        nargs="+",
        action="extend",
        metavar="VALUE",
        help='the values that mean no label, such as NA; "" for only empty cells',
    )


def add_training_options(parser: ArgumentParser) -> None:
    add_data_options(parser)
    parser.add_argument(
        "--balance",
        action="store_true",
        help="predict as if all labels were equally frequent",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)"
    )


def add_output_options(parser: ArgumentParser, is_required: bool) -> None:
    parser.add_argument(
        "--output",
        required=is_required,
        default="-",
        metavar="FILE",
        help="the file for the predictions; - is standard output",
    )
    parser.add_argument(
        "--force", action="store_true", help="replace FILE even if it is not empty"
    )
    parser.add_argument(
        "--no-escape",
        action="store_false",
        dest="escape",
        help="copy cells unchanged, and add no apostrophe before =, +, - or @; for "
        "output that a program reads, and not a spreadsheet",
    )


def add_plot_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--plot",
        metavar="FIG",
        help="plot the accuracy by confidence and by label: a .png, .pdf or .svg file",
    )


def add_model_argument(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file that train wrote")


def build_parser() -> CommandParser:
    """Return a parser that sets `handler` to the chosen subcommand's function.

    Each handler is a lambda, so that only the module of the one that runs is imported.
    """
    parser = CommandParser(
        prog="sentiment", description="Classify texts with your own labels."
    )
    parser.add_argument(
        "--version", action=VersionAction, nargs=0, help="print the version and exit"
    )
    subparsers = parser.add_subparsers(required=True, dest="command")

    def add_command(
        name: str, summary: str, handler: Callable[[Namespace], None]
    ) -> ArgumentParser:
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(handler=handler)
        return subparser

    review = add_command(
        "review",
        "Predict the missing labels of a table, and rank the labels to check.",
        lambda args: commands.run_review(args),
    )
    review.epilog = REVIEW_EPILOG
    review.formatter_class = RawDescriptionHelpFormatter
    add_training_options(review)
    add_output_options(review, is_required=True)
    add_plot_option(review)

    train = add_command(
        "train", "Fit a model to labelled texts.", lambda args: commands.run_train(args)
    )
    add_training_options(train)
    train.add_argument("model", metavar="MODEL", help="the model file to write")

    predict = add_command(
        "predict",
        "Predict a label for each line of text, or for each row of a table.",
        lambda args: run_predict(args),
    )
    add_model_argument(predict)
    predict.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        default="-",
        help="a .csv, .tsv or .jsonl table, or one text per line (default: stdin)",
    )
    add_text_options(predict)
    predict.add_argument(
        "--probabilities",
        action="store_true",
        help="add a column with each label's probability",
    )
    add_output_options(predict, is_required=False)

    evaluate = add_command(
        "evaluate",
        "Measure a model on labelled texts.",
        lambda args: commands.run_evaluate(args),
    )
    add_model_argument(evaluate)
    add_data_options(evaluate)
    add_plot_option(evaluate)

    explain = add_command(
        "explain",
        "Print each term's contribution to the prediction for one text.",
        lambda args: commands.run_explain(args),
    )
    add_model_argument(explain)
    explain.add_argument("text", metavar="TEXT", help="the text itself, in quotes")

    words = add_command(
        "words",
        "Print each label's highest-weighted terms.",
        lambda args: commands.run_words(args),
    )
    add_model_argument(words)
    words.add_argument(
        "-n", type=int, default=10, help="the number of terms per label (default: 10)"
    )
    return parser


def parse_arguments() -> Namespace:
    parser = build_parser()
    args = parser.parse_args()
    for option in ("--seed", "-n"):
        value = getattr(args, option.lstrip("-"), 0)
        if not 0 <= value <= MAX_INTEGER:
            parser.error(f"{option} must be from 0 to {MAX_INTEGER}, not {value}")
    return args
