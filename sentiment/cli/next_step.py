"""Choose the step that follows a review, and build its command."""

import os
import re
import shlex
import shutil
import string
import sys
from argparse import Namespace
from itertools import chain, count

import numpy as np

from polarity_io.lines import is_utf_8
from polarity_io.names import quote_for_shell, sanitize_name
from polarity_io.paths import is_stream
from sentiment.cli.formatting import format_count
from sentiment.cli.layout import Line, Section, build_sentence
from sentiment.data.formats import Format
from sentiment.data.labels import LabelledDataset
from sentiment.data.writer import choose_format
from sentiment.model.audit_estimates import MIN_SAMPLE_SIZE
from sentiment.model.reviewing import Review

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def report_next_step(
    args: Namespace, dataset: LabelledDataset, review: Review
) -> Section:
    """The command reads the output, or the input again if that needs a correction."""
    rereads_input = bool(review.copied_error_counts or review.renamed_labels)
    output_path = get_file_name(args.output, "OUTPUT")
    path = get_file_name(args.data, "DATA") if rereads_input else output_path
    yield build_sentence(f"Next: {describe_next_step(review, path)}. Then run:")

    # An output in JSON Lines is UTF-8, whatever the input's encoding.
    is_json = choose_format(args.output, dataset.source.format) is Format.JSON_LINES
    keeps_encoding = not is_utf_8(args.encoding) and (rereads_input or not is_json)
    options = [
        *format_option("--text", sanitize_name(args.text)),
        *format_option("--label", sanitize_name(args.label)),
        *format_option("--encoding", args.encoding * keeps_encoding),
        *format_option("--seed", str(args.seed or "")),
        *["--no-header"] * args.no_header,
        *["--balance"] * args.balance,
    ]
    options += (f"--unlabelled={quote_argument(x)}" for x in args.unlabelled or [])
    stem, extension = os.path.splitext(output_path)
    if rereads_input or dataset.unlabelled_count:
        options += ["--no-escape"] * (not args.escape)
        options += format_option("--plot", args.plot)
        options += format_option("--output", choose_new_path(stem, extension))
        command = ["review", quote_argument(path), *options]
    else:
        paths = path, choose_new_path(stem, ".model")
        command = ["train", *map(quote_argument, paths), *options]
    program = "sentiment"
    if not shutil.which(program):
        program = f"{quote_argument(sys.executable)} -m {program}"
    yield Line([" ".join([program, *command])], [program, *command], is_command=True)


def describe_next_step(review: Review, path: str) -> str:
    """Return the one edit to the file `path` that the state of the audit calls for."""
    carried_count = int(np.sum(review.audit == 0))
    numbered_count = int(np.sum(review.audit > 0))
    if review.copied_error_counts:
        return (
            f"remove the copied labels from {path} (or, if none is copied, delete its "
            "probability column)"
        )
    if review.renamed_labels:
        return f"repeat the renaming in the predicted column of {path}"
    if not carried_count + numbered_count:
        return f"check the doubtful labels of {path}, which is fully labelled"
    if numbered_count < MIN_SAMPLE_SIZE:
        rows = format_count(carried_count + numbered_count, "unlabelled row")
        return f"finish the {rows} of {path}, too few for an audit"
    rows = "about 100 rows from number 1"
    if review.shares is None and carried_count >= MIN_SAMPLE_SIZE:
        rows = f"the {carried_count:,} rows with number 0 to restore the shares"
    step = (
        f"in {path}, hide the predicted column (do not empty it), sort by the audit "
        f"column, and label {rows}"
    )
    if review.accuracy_interval and review.shares is not None:
        return f"stop if the accuracy's lower bound is high enough. Otherwise, {step}"
    return step


def get_file_name(path: str, placeholder: str) -> str:
    """Return `path` so that it does not parse as an option, unless it is a stream."""
    if path == "-" or is_stream(path):
        return placeholder
    return os.path.join(os.curdir, path) if path.startswith("-") else path


def choose_new_path(stem: str, extension: str) -> str:
    """Return a path that does not exist:  'round1' and '.csv'  ->  'round2.csv'."""
    prefix = stem.rstrip(string.digits)
    digits = stem.removeprefix(prefix)
    numbers = count(int(digits or 1) + 1)
    stems = chain([stem], (f"{prefix}{number:0{len(digits)}}" for number in numbers))
    return next(x + extension for x in stems if not os.path.lexists(x + extension))


def format_option(name: str, value: str | None) -> list[str]:
    """Return the option as one word of the command, or nothing if `value` is empty."""
    if not value:
        return []
    return [f"{name}{'=' if value.startswith('-') else ' '}{quote_argument(value)}"]


def quote_argument(argument: str) -> str:
    """Quote for every shell if possible, and otherwise for sh."""
    argument = CONTROL_CHARACTER.sub("?", argument)
    is_plain = shlex.quote(argument) == argument and os.name == "posix"
    return argument if is_plain else quote_for_shell(argument, shlex.quote(argument))
