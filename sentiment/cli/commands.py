"""The subcommands other than `predict`. Each checks paths, reads, computes, writes."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from polarity_io.errors import InputError
from polarity_io.lines import LineReader
from polarity_io.names import format_name_list
from polarity_io.paths import (
    STDOUT,
    check_paths,
    get_report_stream,
)
from polarity_io.writing import Content, write_files
from sentiment.cli.input_reports import report_input
from sentiment.cli.layout import Section, format_report, get_terminal_width
from sentiment.cli.outputs import check_plot_paths, check_table_output
from sentiment.cli.progress import show_progress
from sentiment.cli.reports import report_evaluation, report_training
from sentiment.cli.review_reports import report_review
from sentiment.cli.term_reports import report_explanation, report_top_terms
from sentiment.data.columns import ColumnSpec
from sentiment.data.labels import LabelledDataset, build_dataset, find_unknown_labels
from sentiment.data.previous_review import (
    find_previous_review,
    is_audit_lost,
    parse_previous_review,
)
from sentiment.data.reader import read_labelled_table
from sentiment.data.reviewed_table import format_reviewed_table
from sentiment.data.writer import OutputOptions
from sentiment.model.classifier import Model, Outcomes, load
from sentiment.model.corpus import Corpus, build_corpus, group_texts
from sentiment.model.metrics import build_outcomes
from sentiment.model.reviewing import Review, review_corpus
from sentiment.model.serialization import check_model_path
from sentiment.model.training import train_on_corpus
from sentiment.model.validation import DataError, TooFewLabelsError
lazy from sentiment.cli.plots import plot_evaluation


def run_train(args: Namespace) -> None:
    check_paths([args.data], [args.model])
    check_model_path(args.model)
    with show_progress():
        dataset = read_dataset(args)
        with translate_data_errors(dataset):
            corpus = build_dataset_corpus(dataset, args.seed)
            model = train_on_corpus(corpus, args.balance, args.seed)
        model.save(args.model)
    print_report(partial(report_training, model, dataset, args.balance), [args.model])


def run_review(args: Namespace) -> None:
    check_outputs = partial(check_table_output, args, [args.data])
    output_path = check_outputs()
    with show_progress(is_disabled=output_path == STDOUT and sys.stdout.isatty()):
        dataset = read_dataset(args)
        previous = find_previous_review(dataset)
        with translate_data_errors(dataset):
            corpus = build_dataset_corpus(dataset, args.seed)
            label_names = corpus.labels.names
            columns = parse_previous_review(previous, label_names)
            review = review_corpus(
                corpus,
                dataset.texts,
                args.balance,
                args.seed,
                columns,
                dataset.excluded_data_labels,
            )
        assert review.model.summary
        outcomes = review.model.summary.held_out
        assert outcomes
        description = "labelled texts, each held out"
        files = render_plot(args, label_names, outcomes, description, review)
        files[output_path], escaped_count = format_reviewed_table(
            dataset, review, previous, OutputOptions(args.output, args.escape)
        )
        write_files(files, check_outputs)
    is_lost = is_audit_lost(previous, dataset)
    report = partial(report_review, args, dataset, review, is_lost, escaped_count)
    print_report(report, [output_path])


def run_evaluate(args: Namespace) -> None:
    check_paths([args.model, args.data], check_plot_paths(args))
    with show_progress():
        model = load(args.model)
        dataset = read_dataset(args, model)
        unknown_labels = find_unknown_labels(dataset, model.label_names)
        label_names = model.label_names + unknown_labels
        y = dataset.encode_labels(label_names)
        log_p = model.predict_log_probabilities(dataset.labelled_texts)
        known_rows = np.flatnonzero(y < len(model.label_names))
        losses = np.abs(log_p[known_rows, y[known_rows]])
        probabilities = np.pad(np.exp(log_p), [(0, 0), (0, len(unknown_labels))])
        targets = np.eye(len(label_names), dtype=np.uint8)[y]
        group_ids = group_texts(dataset.labelled_texts)
        outcomes = build_outcomes(targets, probabilities, group_ids)
        files = render_plot(args, label_names, outcomes, "labelled rows")
        write_files(files, partial(check_plot_paths, args))
    known_count = len(model.label_names)
    report = partial(report_evaluation, label_names, known_count, outcomes, losses)
    print_report(lambda width: [*report(width), report_input(dataset)])


def run_explain(args: Namespace) -> None:
    check_paths([args.model])
    print_report(lambda _: report_explanation(load(args.model), args.text))


def run_words(args: Namespace) -> None:
    check_paths([args.model])
    print_report(lambda _: report_top_terms(load(args.model), args.n))


def read_dataset(args: Namespace, model: Model | None = None) -> LabelledDataset:
    """Read DATA. A `model` supplies the expected column names and label spellings."""
    text_column, label_column = model.column_names if model else ["", ""]
    specs = [
        ColumnSpec("text", args.text, text_column),
        ColumnSpec("label", args.label, label_column),
    ]
    known_labels = model.label_names if model else []
    reader = LineReader(args.data, args.encoding)
    table = read_labelled_table(reader, specs, args.no_header, known_labels)
    return build_dataset(table, args.unlabelled, known_labels)


def build_dataset_corpus(dataset: LabelledDataset, seed: int) -> Corpus:
    corpus = build_corpus(
        dataset.texts, dataset.labels, seed, dataset.source.column_names
    )
    # The labels stay strings, so that a JSON number keeps its spelling.
    corpus.labels = corpus.labels._replace(label_type=dataset.label_type)
    return corpus


@contextmanager
def translate_data_errors(dataset: LabelledDataset) -> Iterator[None]:
    """Convert a DataError into an InputError that names the input file."""
    try:
        yield
    except DataError as error:
        rare_counts = Counter(filter(None, dataset.excluded_data_labels.values()))
        if isinstance(error, TooFewLabelsError):
            problem, text_counts = error.args
            error.args = problem, [*text_counts, *rare_counts.values()]
        message = str(error)
        if rare_counts:
            message += (
                f"; rows excluded for a rare label: {rare_counts.total():,} "
                f"({format_name_list(list(rare_counts))})"
            )
        raise InputError(f"{dataset.source.path}: {message}") from None


def render_plot(
    args: Namespace,
    label_names: list[str],
    outcomes: Outcomes,
    row_description: str,
    review: Review | None = None,
) -> dict[str, Content]:
    """Return the image by its path, or nothing without --plot."""
    if not args.plot:
        return {}
    image = plot_evaluation(label_names, outcomes, row_description, review, args.plot)
    return {args.plot: image}


def print_report(
    build_sections: Callable[[int], Iterable[Section]], output_paths: Iterable[str] = ()
) -> None:
    """Print to stdout, or to stderr if an output file is stdout.

    `build_sections` takes the width of the terminal, which is 0 for a pipe.
    """
    stream = get_report_stream(output_paths)
    width = get_terminal_width(stream)
    stream.write(format_report(build_sections(width), width))
