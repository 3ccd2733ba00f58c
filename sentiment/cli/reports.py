"""Build the reports that the commands print, as rows of cells.

The first cell of a row is a key that users parse, so its wording must not change.
docs/reports.md lists the keys. A row with one cell is a sentence, and may change.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from polarity_io.names import sanitize_name
from sentiment.data.labels import LabelledDataset
from sentiment.model import metrics
from sentiment.model.classifier import Model, Outcomes

MIN_RECALL = 0.5  # --balance is suggested for a label with a lower recall,
MINORITY_RATIO = 0.8  # if it also has under this fraction of the majority's rows
MIN_RECURRING_FRACTION = 0.05  # of the held-out texts, for a second accuracy
MAX_MATRIX_LABELS = 12
MAX_LISTED_CONFUSIONS = 20
MAX_LISTED_LABELS = 50
MAX_EXCERPT_LENGTH = 60

type Rows = Iterator[list[object]]


def format_ratio(numerator: float, denominator: float) -> str:
    return f"{numerator / denominator:.4f}" if denominator else "n/a"


def format_excerpt(text: str) -> str:
    """Return the start of the text, on one line."""
    start = sanitize_name(text[: 10 * MAX_EXCERPT_LENGTH])
    if len(start) <= MAX_EXCERPT_LENGTH:
        return start
    return start[:MAX_EXCERPT_LENGTH] + "..."


def report_input(dataset: LabelledDataset, *unlabelled_note: str) -> Rows:
    """Report the columns that were read, and the rows that were not used."""
    source = dataset.source
    columns = zip(source.column_names, source.column_indices, strict=True)
    for role, (name, index) in zip(["text", "label"], columns, strict=True):
        yield [f"{role} column", name or index + 1]
    if lines := source.table.format_preamble():
        yield ["skipped above the header", lines]
    if count := dataset.unlabelled_count:
        yield ["rows with no label, left out", count, *unlabelled_note]
    if count := dataset.textless_count:
        yield ["rows with no text, left out", count]
    yield from report_labels_by_line(
        dataset,
        dataset.excluded_labels,
        key="a stray label, left out",
        overflow_key="more stray labels, left out",
    )
    yield from report_labels_by_line(
        dataset,
        dataset.long_tail_labels,
        key="a rare label, learnt",
        overflow_key="more rare labels, learnt",
    )


def report_labels_by_line(
    dataset: LabelledDataset, label_by_row: dict[int, str], key: str, overflow_key: str
) -> Rows:
    """List each label with its line numbers. Those past the limit are only counted."""
    lines_by_label: dict[str, list[str]] = {}
    for row, label in label_by_row.items():
        line = f"line {dataset.get_line_number(row)}"
        lines_by_label.setdefault(label, []).append(line)
    for label, lines in islice(lines_by_label.items(), MAX_LISTED_LABELS):
        yield [key, format_excerpt(label), ", ".join(lines)]
    if len(lines_by_label) > MAX_LISTED_LABELS:
        yield [overflow_key, len(lines_by_label) - MAX_LISTED_LABELS]


def format_numbers(values: Iterable[float]) -> list[str]:
    return [f"{value:.4f}" for value in values]


def report_accuracy(
    outcomes: Outcomes, row_count: int, new_text_rows: Iterable[list[object]] = ()
) -> Rows:
    """Report the accuracy and its interval. `row_count` includes duplicates."""
    accuracy, lower, upper = metrics.estimate_accuracy(outcomes)
    yield ["accuracy", f"{accuracy:.4f}"]
    yield from new_text_rows
    margin = max(accuracy - lower, upper - accuracy)  # the interval is not symmetric
    yield ["95% margin", f"±{margin:.4f}", *format_numbers([lower, upper])]
    if duplicate_count := row_count - outcomes.group_count:
        yield ["copies of a text, counted once in that margin", duplicate_count]


def report_new_texts(outcomes: Outcomes, new_outcomes: Outcomes | None) -> Rows:
    """Report the accuracy on the new texts, unless almost all of `outcomes` are new."""
    new_count = len(new_outcomes.targets) if new_outcomes else 0
    recurring_count = len(outcomes.targets) - new_count
    if recurring_count / len(outcomes.targets) < MIN_RECURRING_FRACTION:
        return
    cells = ["n/a"] * 3
    if new_outcomes:
        cells = format_numbers(metrics.estimate_accuracy(new_outcomes))
    yield ["accuracy on new texts", *cells, new_count]
    yield [
        "The accuracy and its margin count each distinct text once;"
        " the accuracy on new texts (estimate, 95% bounds, count) is for texts "
        "with no near-duplicate in it."
    ]


def report_other_metrics(outcomes: Outcomes) -> Rows:
    """Report the macro-F1, the majority baseline and the coverage table."""
    confusion = metrics.compute_confusion_matrix(outcomes)
    yield ["macro-F1", f"{metrics.compute_macro_f1(confusion):.4f}"]
    majority_count = confusion.sum(axis=1).max()
    yield ["always the commonest label", format_ratio(majority_count, confusion.sum())]
    correctness = metrics.compute_correctness(outcomes)
    confidence = metrics.compute_confidence(outcomes)
    yield ["probability", "share of rows kept", "accuracy on those"]
    for threshold in metrics.CONFIDENCE_THRESHOLDS:
        kept = correctness[confidence >= threshold]
        coverage = format_ratio(len(kept), len(correctness))
        yield [f"at least {threshold}", coverage, format_ratio(kept.sum(), len(kept))]


def report_cross_validation(model: Model, balance: bool) -> Rows:
    """Report the held-out metrics, and suggest --balance where it would help."""
    label_names, summary = model.label_names, model.summary
    assert summary
    outcomes = summary.held_out
    if summary.grouped_text_count:
        yield ["near-duplicate texts, grouped", summary.grouped_text_count]
    confusion = np.zeros((len(label_names), len(label_names)))
    if outcomes:
        confusion = metrics.compute_confusion_matrix(outcomes)
        yield [
            f"Cross-validation on {len(outcomes.targets):,} of the labelled texts, "
            "each held out from a temporary model. These figures are about the "
            "labelled rows, and not about unlabelled ones:"
        ]
    correct_counts = confusion.diagonal()
    supports = confusion.sum(axis=1)
    yield ["label", "rows", "held-out recall"]
    for k, name in enumerate(label_names):
        recall = format_ratio(correct_counts[k], supports[k])
        yield [name, summary.row_counts[k], recall]
    if not outcomes:
        yield ["The distinct texts are too few to hold any out and measure the model."]
        return
    is_complete = len(outcomes.targets) == summary.unique_text_count
    row_count = sum(summary.row_counts) if is_complete else len(outcomes.targets)
    new_text_rows = report_new_texts(outcomes, summary.held_out_new)
    yield from report_accuracy(outcomes, row_count, new_text_rows)
    if summary.accuracy_with_repeats is not None:
        yield ["accuracy with repeats", f"{summary.accuracy_with_repeats:.4f}"]
    yield from report_other_metrics(outcomes)
    is_minority = supports < MINORITY_RATIO * supports.max()
    missed = np.flatnonzero(is_minority & (correct_counts < MIN_RECALL * supports))
    if len(missed) and not balance:
        yield [
            f"Most texts labelled {label_names[missed[0]]!r} were missed. To predict "
            "as if all labels were equally frequent, give --balance."
        ]


def report_training(model: Model, dataset: LabelledDataset, balance: bool) -> Rows:
    """Yield the report of `sentiment train`."""
    summary = model.summary
    assert summary
    row_count = sum(summary.row_counts)
    term_count = len(model.vocabulary)
    yield [f"Learnt {term_count:,} terms from all {row_count:,} labelled texts."]
    yield from report_input(dataset)
    if duplicate_count := row_count - summary.unique_text_count:
        yield ["copies of a text, counted once", duplicate_count]
    yield from report_cross_validation(model, balance)


def report_evaluation(
    label_names: list[str],
    unknown_labels: list[str],
    outcomes: Outcomes,
    losses: np.ndarray,
) -> Rows:
    """Yield the report of `sentiment evaluate`.

    The columns of `outcomes` are the model's labels, then the unknown ones. `losses`
    has the log-loss of each row whose label the model has.
    """
    confusion = metrics.compute_confusion_matrix(outcomes).astype(int)
    yield from report_accuracy(outcomes, len(outcomes.targets))
    yield ["log-loss", format_ratio(losses.sum(), len(losses))]
    for k, name in enumerate(unknown_labels, len(label_names)):
        note = "counted as errors, and left out of the log-loss"
        row_count = confusion[k].sum()
        yield ["a label that the model lacks", name, f"{row_count} rows, {note}"]

    has_matrix = len(label_names) <= MAX_MATRIX_LABELS
    headings = [f"predicted {name}" for name in label_names] if has_matrix else []
    yield ["label", "precision", "recall", *headings, "F1", "support"]
    for k, name in enumerate(label_names + unknown_labels):
        correct_count = confusion[k, k]
        predicted_count = confusion[:, k].sum()
        support = confusion[k].sum()
        yield [
            name,
            format_ratio(correct_count, predicted_count),
            format_ratio(correct_count, support),
            *confusion[k, : len(headings)],
            format_ratio(2 * correct_count, predicted_count + support),
            support,
        ]
    if not has_matrix:
        yield from report_confusions(label_names + unknown_labels, confusion)
    yield from report_other_metrics(outcomes)


def report_confusions(label_names: list[str], confusion: np.ndarray) -> Rows:
    """List the most frequent errors, for a confusion matrix too wide to print."""
    errors = confusion - np.diag(confusion.diagonal())
    order = np.argsort(-errors, axis=None, kind="stable")[: np.count_nonzero(errors)]
    if len(order):
        yield ["most frequent confusions", "label", "predicted", "rows"]
    for index in order[:MAX_LISTED_CONFUSIONS].tolist():
        i, j = divmod(index, len(label_names))
        yield ["confusion", label_names[i], label_names[j], errors[i, j]]
