"""Build the report of `review`: the output, the audit and the doubtful rows."""

from argparse import Namespace

import numpy as np

from polarity_io.names import format_name_list, sanitize_name
from sentiment.cli.formatting import (
    format_count,
    format_estimate,
    format_excerpt,
    format_fractions,
)
from sentiment.cli.input_reports import MAX_LISTED_LABELS, report_input
from sentiment.cli.layout import Line, Section, build_sentence
from sentiment.cli.next_step import report_next_step
from sentiment.cli.reports import report_cross_validation, report_thresholds
from sentiment.data.labels import LabelledDataset
from sentiment.data.writer import get_first_row_number
from sentiment.model.audit import list_share_labels
from sentiment.model.audit_estimates import MIN_SAMPLE_SIZE
from sentiment.model.corpus import normalize_text
from sentiment.model.reviewing import Review

MAX_LISTED_ROWS = 10


def report_review(
    args: Namespace,
    dataset: LabelledDataset,
    review: Review,
    is_audit_lost: bool,
    escaped_count: int,
    width: int,
) -> list[Section]:
    """`width` is the terminal's, or 0 for a pipe."""
    assert review.model.summary
    assert review.model.summary.held_out
    output = report_output(dataset, args.output, escaped_count)
    introduction = [*output, *report_input(dataset, is_review=True)]
    audit = [
        *report_estimates(dataset, review),
        *report_audit_notes(review, is_audit_lost),
    ]
    metrics = report_cross_validation(review.model, args.balance, width)
    first_row_number = get_first_row_number(dataset.source, args.output)
    doubts = report_doubtful_rows(dataset, review, first_row_number)
    next_step = report_next_step(args, dataset, review)
    if width:
        return [introduction, audit, *metrics, doubts, next_step]
    thresholds = report_thresholds(review.model.summary.held_out)
    return [introduction, audit, next_step, *metrics, thresholds, doubts]


def report_output(
    dataset: LabelledDataset, output_name: str, escaped_count: int
) -> Section:
    labelled = format_count(len(dataset.labelled_rows), "labelled row")
    sentence = (
        f"Wrote {output_name}: {labelled} and {dataset.unlabelled_count:,} predicted."
    )
    yield Line(["output", sanitize_name(output_name)], [sentence])
    yield Line(["unlabelled rows predicted", dataset.unlabelled_count])
    if escaped_count:
        note = "--no-escape writes them unchanged"
        sentence = (
            f"Escaped {format_count(escaped_count, 'cell')} with an apostrophe, so "
            f"that a spreadsheet evaluates no formula; {note}."
        )
        yield Line(
            ["cells escaped with an apostrophe", escaped_count, note], [sentence]
        )


def report_estimates(dataset: LabelledDataset, review: Review) -> Section:
    """Report the accuracy, and the shares from the largest."""

    def format_counts(sample_size: int, skipped_count: int) -> list[str]:
        return [f"{sample_size:,}", f"{skipped_count:,}" if skipped_count else ""]

    if review.accuracy_interval or review.shares is not None:
        yield Line(
            ["audit result", "estimate", "lower 95% bound", "upper 95% bound"],
            ["Audit", "Estimate", "95% interval", "Labels", "Missing"],
            "<>>>>",
        )
    if review.expected_accuracy is not None and review.accuracy_interval:
        values = review.expected_accuracy, *review.accuracy_interval
        counts = format_counts(review.audit_sample_size, review.audit_skipped_count)
        yield Line(
            ["expected accuracy", *format_fractions(values)],
            ["Accuracy of predictions", *format_estimate(values), *counts],
        )
        yield Line(["audit sample size", review.audit_sample_size])
        if count := review.audit_skipped_count:
            yield Line(["skipped rows in the audit sample", count])
    if review.shares is None or review.share_intervals is None:
        return
    learnt_names = review.model.label_names
    names = list_share_labels(learnt_names, dataset.excluded_data_labels)
    counts = format_counts(review.share_sample_size, review.share_skipped_count)
    listed_shares = review.shares[: len(learnt_names) + MAX_LISTED_LABELS]
    for k in np.argsort(-listed_shares, stable=True).tolist():
        values = review.shares[k], *review.share_intervals[k]
        yield Line(
            [f"share of {names[k]}", *format_fractions(values)],
            [f"Share of {names[k]}", *format_estimate(values), *counts],
        )
        counts = ["", ""]  # the shares have one sample
    yield Line(["share sample size", review.share_sample_size])
    if count := review.share_skipped_count:
        yield Line(["skipped rows in the share sample", count, "they widen the bounds"])


def report_audit_notes(review: Review, is_audit_lost: bool) -> Section:
    """Say what the estimates cover, and why any is missing."""
    if (review.accuracy_interval and review.audit_skipped_count) or (
        review.shares is not None and review.share_skipped_count
    ):
        yield Line(
            (), ["Missing rows are unlabelled or deleted; they widen the intervals."]
        )
    if review.accuracy_interval:
        yield build_sentence(
            "That accuracy is of the predictions in the input file's numbered rows."
        )
        if count := review.unnumbered_count:
            key = "unlabelled rows with no audit number"
            sentence = (
                f"It omits {format_count(count, 'row')} with no audit number there."
            )
            yield Line([key, count, "the accuracy omits them"], [sentence])
        if count := review.unscored_count:
            sentence = (
                f"It skips {format_count(count, 'labelled row')} with no prediction."
            )
            yield Line(["labelled rows with no prediction", count], [sentence])
    elif review.withheld_reason:
        yield build_sentence(review.withheld_reason)
    elif is_audit_lost:
        yield build_sentence(
            "The input file's predictions cannot be audited, because its review "
            "columns are missing or changed. Use the output's new ones."
        )
    elif np.any(review.audit >= 0):
        yield build_sentence(
            f"The accuracy of the predictions is not measured yet. It needs "
            f"{MIN_SAMPLE_SIZE} labels in one round, from number 1 of the input's "
            f"audit column, and has {review.audit_sample_size}."
        )
    if review.copied_error_counts:
        expected_count, actual_count = review.copied_error_counts
        sentence = f"Errors: {expected_count:,} expected, and {actual_count:,} found."
        yield Line(["errors that the probabilities imply", expected_count], [sentence])
        yield Line(["errors among the new labels", actual_count])
    elif review.shares is None and (
        review.accuracy_interval or review.unnumbered_count
    ):
        cause = "Skipped or added rows, or another --seed, interrupt the audit order."
        yield build_sentence(
            f"The shares need {MIN_SAMPLE_SIZE} labels in their sample, and have "
            f"{review.share_sample_size}. {'' if review.late_labels else cause}".strip()
        )
    if review.late_labels:
        yield build_sentence(
            "The shares' sample omits the earlier labels, because none of those is "
            f"{format_name_list(review.late_labels)}. If you introduced it later, "
            "recheck the rows that you labelled before."
        )
    if count := int(np.sum(review.audit == 0)):
        sentence = (
            f"Audit number 0 marks {format_count(count, 'skipped or added row')} in "
            "the output. Their labels count toward the shares, but not the accuracy."
        )
        yield Line(["rows with audit number 0", count], [sentence])


def report_doubtful_rows(
    dataset: LabelledDataset, review: Review, first_row_number: int
) -> Section:
    """List the labelled rows with the highest doubt, each text and label once.

    `first_row_number` is the number of the first data row in the output table.
    """
    rows = np.array(sorted([*dataset.labelled_rows, *dataset.excluded_labels]))
    row_by_key: dict[tuple[bytes, str], int] = {}
    for row in rows[np.argsort(-review.doubt[rows], stable=True)].tolist():
        label = dataset.labels[row] or dataset.excluded_labels[row]
        row_by_key.setdefault((normalize_text(dataset.texts[row]), label), row)
        if len(row_by_key) == MAX_LISTED_ROWS:
            break
    yield Line(
        ["The labelled rows to check first, by line in the input:"],
        ["Labels to check, by row of the output"],
    )
    yield Line(
        ["line", "label", "predicted", "doubt", "text", "row in the output"],
        ["Row", "Label", "Predicted", "Doubt", "Text"],
        "<<<><",
    )
    for (_, label), row in row_by_key.items():
        cells = [
            format_excerpt(label),
            review.model.label_names[review.probabilities[row].argmax()],
            f"{review.doubt[row]:.4f}",
            format_excerpt(dataset.texts[row]),
        ]
        row_number = row + first_row_number
        yield Line(
            [dataset.get_line_number(row), *cells, row_number],
            [str(row_number), *cells],
        )
