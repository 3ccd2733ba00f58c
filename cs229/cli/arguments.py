"""The command-line arguments that the five programs share."""

from argparse import Namespace

from cs229.data.tables import ReadOptions
from polarity_io.errors import CommandParser, SingleColumnAction
from polarity_io.paths import resolve_output_path


def build_parser(program_name: str, description: str) -> CommandParser:
    """Return a parser of the arguments that all programs but posonly take."""
    parser = CommandParser(
        prog=f"python -m cs229.{program_name}", description=description
    )
    parser.add_argument("train_path", metavar="TRAIN.csv", help="the training set")
    parser.add_argument(
        "valid_path", metavar="VALID.csv", help="the rows to predict and evaluate"
    )
    parser.add_argument(
        "prediction_path",
        type=resolve_output_path,
        metavar="PRED.txt",
        help="the output file for the predictions; - is standard output",
    )
    parser.add_argument(
        "--plot",
        dest="figure_path",
        metavar="FIG",
        help="write a figure to this .png, .pdf or .svg file",
    )
    add_table_options(parser)
    return parser


def add_positive_option(parser: CommandParser) -> None:
    parser.add_argument(
        "--positive", metavar="LABEL", help="the label of the positive class"
    )


def add_table_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--label",
        action=SingleColumnAction,
        metavar="COLUMN",
        help="the column to predict (default: y)",
    )
    parser.add_argument(
        "--features",
        nargs="+",
        action="extend",
        metavar="COLUMN",
        help="the feature columns (default: all except the label and row identifiers)",
    )
    parser.add_argument(
        "--encoding",
        default="UTF-8",
        metavar="NAME",
        help="the encoding of the input files (default: UTF-8)",
    )
    parser.add_argument(
        "--no-header",
        action="store_true",
        help="read the first row as data; select columns by position, from 1",
    )


def get_input_paths(args: Namespace) -> list[str]:
    """Return two paths, or three for posonly, with the training file first."""
    names = ("train_path", "valid_path", "test_path")
    return [getattr(args, name) for name in names if name in args]


def get_read_options(args: Namespace) -> ReadOptions:
    return ReadOptions(args.label, args.features, args.encoding, args.no_header)
