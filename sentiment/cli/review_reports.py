"""Build the parts of a report that only `review` has: the audit and doubtful rows."""

from itertools import islice

import numpy as np

from polarity_io.names import sanitize_name
from sentiment.cli.reports import (
    MAX_LISTED_LABELS,
    Rows,
    format_excerpt,
    format_numbers,
)
from sentiment.data.labels import LabelledDataset
from sentiment.model.audit import END_RUN_LENGTH, MIN_SAMPLE_SIZE, list_share_labels
from sentiment.model.corpus import normalize_text
from sentiment.model.reviewing import Review

MAX_LISTED_ROWS = 10


def report_audit(dataset: LabelledDataset, review: Review, is_audit_lost: bool) -> Rows:
    """Report the estimates that there are, and say how to get the others."""
    if review.accuracy_interval or review.shares is not None:
        yield ["audit result", "estimate", "lower 95% bound", "upper 95% bound"]
    yield from report_expected_accuracy(review)
    yield from report_shares(dataset, review)
    if review.copied_error_counts:
        expected_count, actual_count = review.copied_error_counts
        yield ["errors that the probabilities imply", expected_count]
        yield ["errors among the new labels", actual_count]
        yield [
            f"{review.withheld_reason} Remove the copied labels; or, if none is "
            "copied, delete the input's probability column."
        ]
    elif review.withheld_reason:
        yield [
            f"{review.withheld_reason} Rename it in the input's predicted column too, "
            "and review that file again."
        ]
    elif not review.accuracy_interval:
        yield from report_audit_hint(dataset.unlabelled_count, review, is_audit_lost)
    elif review.shares is None:
        yield [
            f"The shares need {MIN_SAMPLE_SIZE} labels before the first "
            f"{END_RUN_LENGTH} consecutive unlabelled rows of the audit order, and "
            f"have {review.share_sample_size}. Label the output from audit number 1, "
            "delete the rows that you cannot label, and keep the same --seed."
        ]


def report_expected_accuracy(review: Review) -> Rows:
    if review.expected_accuracy is None or not review.accuracy_interval:
        return
    cells = format_numbers([review.expected_accuracy, *review.accuracy_interval])
    yield ["expected accuracy", *cells]
    yield ["That accuracy is of the predictions in the input file."]
    yield ["audit sample size", review.audit_sample_size]
    if review.audit_skipped_count:
        yield ["skipped rows in the audit sample", review.audit_skipped_count]
    if count := review.unnumbered_count:
        yield ["unlabelled rows with no audit number", count, "the accuracy omits them"]


def report_shares(dataset: LabelledDataset, review: Review) -> Rows:
    if review.shares is None or review.share_intervals is None:
        return
    learnt_names = review.model.label_names
    names = list_share_labels(learnt_names, dataset.excluded_data_labels)
    rows = zip(names, review.shares, review.share_intervals, strict=True)
    for name, share, bounds in islice(rows, len(learnt_names) + MAX_LISTED_LABELS):
        yield [f"share of {name}", *format_numbers([share, *bounds])]
    yield ["share sample size", review.share_sample_size]
    if count := review.share_skipped_count:
        note = (
            "they widen the bounds, and are among the first audit numbers in the output"
        )
        yield ["skipped rows in the share sample", count, note]


def report_audit_hint(
    unlabelled_count: int, review: Review, is_audit_lost: bool
) -> Rows:
    """Say why there is no accuracy, and what to label next."""
    if is_audit_lost:
        yield [
            "The input file's predictions cannot be audited, because its audit or "
            "predicted column is deleted or changed. If the output has new columns, "
            "such as predicted_2 and audit_2, use those."
        ]
    if not unlabelled_count:
        return
    if unlabelled_count < MIN_SAMPLE_SIZE:
        yield [
            f"The unlabelled rows ({unlabelled_count}) are too few to measure the "
            "accuracy of their predictions. Label them to finish the table."
        ]
        return
    reason = "."
    if review.audit_sample_size:
        reason = (
            f": the input file's audit sample ends at {review.audit_sample_size} "
            f"labels, before {END_RUN_LENGTH} consecutive unlabelled rows."
        )
    yield [
        f"The accuracy of the predictions is not measured yet{reason} Sort the output "
        f"by its audit column, label at least the first {MIN_SAMPLE_SIZE} rows, and "
        "review that file. 200 rows give about ±7 points at worst."
    ]


def report_output(dataset: LabelledDataset, output_name: str) -> Rows:
    yield ["output", sanitize_name(output_name)]
    yield ["unlabelled rows predicted", dataset.unlabelled_count]


def report_doubtful_rows(
    dataset: LabelledDataset, review: Review, first_row_number: int
) -> Rows:
    """List the labelled rows with the highest doubt, each text and label once.

    `first_row_number` is the number of the first data row in the output table.
    """
    yield ["The labelled rows to check first, by line in the input:"]
    yield ["line", "label", "predicted", "doubt", "text", "row in the output"]
    rows = np.array(sorted([*dataset.labelled_rows, *dataset.excluded_labels]))
    order = np.argsort(-review.doubt[rows], kind="stable")
    row_by_key: dict[tuple[bytes, str], int] = {}
    for row in rows[order].tolist():
        label = dataset.labels[row] or dataset.excluded_labels[row]
        row_by_key.setdefault((normalize_text(dataset.texts[row]), label), row)
        if len(row_by_key) == MAX_LISTED_ROWS:
            break
    for (_, label), row in row_by_key.items():
        yield [
            dataset.get_line_number(row),
            format_excerpt(label),
            review.model.label_names[review.probabilities[row].argmax()],
            f"{review.doubt[row]:.4f}",
            format_excerpt(dataset.texts[row]),
            row + first_row_number,
        ]
