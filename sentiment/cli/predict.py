"""The `predict` subcommand, which imports no training code."""

import sys
from argparse import Namespace
from functools import partial

from polarity_io.lines import LineReader
from polarity_io.paths import STDOUT
from polarity_io.writing import write_files
from sentiment.cli.outputs import check_table_output
from sentiment.cli.progress import show_progress
from sentiment.data import predictions
from sentiment.data.formats import is_table
from sentiment.data.writer import OutputOptions
from sentiment.model.classifier import load
from sentiment.terms.ngrams import MAX_TEXTS
lazy from sentiment.data.columns import ColumnSpec
lazy from sentiment.data.reader import read_text_table


def run_predict(args: Namespace) -> None:
    check_outputs = partial(check_table_output, args, [args.model, args.file])
    output_path = check_outputs()
    reads_terminal = args.file == "-" and sys.stdin is not None and sys.stdin.isatty()
    writes_terminal = output_path == STDOUT and sys.stdout.isatty()
    with show_progress(is_disabled=reads_terminal or writes_terminal):
        model = load(args.model)
        output = OutputOptions(args.output, args.escape)
        reader = LineReader(args.file, args.encoding, max_block_lines=MAX_TEXTS)
        text_column = model.column_names[0]
        may_have_header = not (args.no_header or reads_terminal)
        if args.text or is_table(reader, text_column, may_have_header):
            text_spec = ColumnSpec("text", args.text, text_column)
            table = read_text_table(reader, text_spec, args.no_header)
            if lines := table.table.format_preamble():
                print(
                    f"skipped above the header of {args.file}: {lines}", file=sys.stderr
                )
            blocks = predictions.predict_table(model, table, args.probabilities, output)
        else:
            blocks = predictions.predict_lines(
                model, reader, args.probabilities, output
            )
        if args.output == "-":
            for block in blocks:
                print(block, end="", flush=True)
        else:
            write_files({output_path: blocks}, check_outputs)
