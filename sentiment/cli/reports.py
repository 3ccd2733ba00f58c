"""Report a model's metrics, for `train`, `review` and `evaluate`.

docs/reports.md lists the keys. `width` is the terminal's, or 0 for a pipe.
"""

import numpy as np

from sentiment.cli.formatting import (
    compute_ratio,
    format_count,
    format_estimate,
    format_fractions,
    format_percentages,
    quote_label,
)
from sentiment.cli.input_reports import report_input
from sentiment.cli.layout import Line, Section, build_sentence, measure_columns
from sentiment.data.labels import LabelledDataset
from sentiment.model import metrics
from sentiment.model.classifier import Model, Outcomes, Summary

MIN_RECALL = 0.5  # --balance is suggested for a label with a lower recall,
MINORITY_RATIO = 0.8  # if it also has under this fraction of the majority's texts,
MIN_HINT_ROW_COUNT = 10  # but enough rows to be learnt
MIN_RECURRING_FRACTION = 0.05  # of the held-out texts, for a second accuracy
MAX_MATRIX_LABELS = 12
MAX_LISTED_CONFUSIONS = 20


def build_metric_line(key: str, title: str, value: float) -> Line:
    displayed = [title, *format_percentages([value]), "", ""]
    return Line([key, *format_fractions([value])], displayed)


def report_accuracy(outcomes: Outcomes, row_count: int, title: str) -> Section:
    """Report the accuracy and its interval. `row_count` includes duplicates."""
    accuracy, lower, upper = values = metrics.estimate_accuracy(outcomes)
    displayed = [title, *format_estimate(values), f"{len(outcomes.targets):,}"]
    yield Line(["accuracy", f"{accuracy:.4f}"], displayed)
    margin = max(accuracy - lower, upper - accuracy)  # the interval is not symmetric
    yield Line(["95% margin", f"±{margin:.4f}", *format_fractions([lower, upper])])
    if duplicate_count := row_count - outcomes.group_count:
        yield Line(["copies of a text, counted once in that margin", duplicate_count])


def report_baselines(confusion: np.ndarray, label_names: list[str]) -> Section:
    """Report the two metrics that show whether an accuracy is due to one label."""
    yield build_metric_line("macro-F1", "Macro-F1", metrics.compute_macro_f1(confusion))
    supports = confusion.sum(axis=1)
    title = f"Baseline: always {quote_label(label_names[supports.argmax()])}"
    accuracy = supports.max() / supports.sum()
    yield build_metric_line("always the commonest label", title, accuracy)


def report_thresholds(outcomes: Outcomes) -> Section:
    """Report the coverage and the accuracy of the most confident predictions."""
    correctness = metrics.compute_correctness(outcomes)
    confidence = metrics.compute_confidence(outcomes)
    yield Line(
        ["probability", "share of rows kept", "accuracy on those"],
        ["Predictions with a probability of", "Coverage", "Accuracy"],
        "<>>",
    )
    for threshold in metrics.CONFIDENCE_THRESHOLDS:
        kept = correctness[confidence >= threshold]
        values = len(kept) / len(correctness), compute_ratio(kept.sum(), len(kept))
        key = f"at least {threshold}"
        yield Line([key, *format_fractions(values)], [key, *format_percentages(values)])


def report_held_out_metrics(
    summary: Summary, confusion: np.ndarray, label_names: list[str]
) -> Section:
    outcomes, new_outcomes = summary.held_out, summary.held_out_new
    if not outcomes:
        yield build_sentence(
            "The distinct texts are too few to hold any out and measure the model."
        )
        return
    text_count = len(outcomes.targets)
    new_count = len(new_outcomes.targets) if new_outcomes else 0
    is_complete = text_count == summary.unique_text_count
    row_count = sum(summary.row_counts) if is_complete else text_count
    notes = ["Each distinct text counts once, predicted by a model trained without it."]
    yield Line((), ["Cross-validation", "Estimate", "95% interval", "Texts"], "<>>>")
    yield from report_accuracy(outcomes, row_count, "Accuracy")
    if text_count - new_count >= MIN_RECURRING_FRACTION * text_count:
        values = (
            metrics.estimate_accuracy(new_outcomes)
            if new_outcomes
            else np.full(3, np.nan)
        )
        yield Line(
            ["accuracy on new texts", *format_fractions(values), new_count],
            ["Accuracy on new texts", *format_estimate(values), f"{new_count:,}"],
        )
        notes.append("New texts are those with no near-duplicate in training.")
    if (accuracy := summary.accuracy_with_repeats) is not None:
        yield build_metric_line(
            "accuracy with repeats", "Accuracy with repeats", accuracy
        )
        notes.append(
            "With repeats: on further rows, if their texts repeat as these do."
        )
    yield from report_baselines(confusion, label_names)
    yield from map(build_sentence, notes)


def report_recalls(
    summary: Summary, confusion: np.ndarray, label_names: list[str], balance: bool
) -> Section:
    """Report each label's recall, and suggest --balance where it would help."""
    if summary.grouped_text_count:
        yield Line(["near-duplicate texts, grouped", summary.grouped_text_count])
    supports = confusion.sum(axis=1)
    recalls = np.array(
        [*map(compute_ratio, confusion.diagonal(), supports, strict=True)]
    )
    yield Line(
        ["label", "rows", "held-out recall"],
        ["Label", "Rows", "Held-out recall"],
        "<>>",
    )
    for name, count, recall in zip(
        label_names, summary.row_counts, recalls, strict=True
    ):
        yield Line(
            [name, count, *format_fractions([recall])],
            [name, f"{count:,}", *format_percentages([recall])],
        )
    is_missed = (recalls < MIN_RECALL) & (supports < MINORITY_RATIO * supports.max())
    is_missed &= np.array(summary.row_counts) >= MIN_HINT_ROW_COUNT
    if is_missed.any() and not balance:
        name = quote_label(label_names[is_missed.argmax()])
        yield build_sentence(
            f"Most held-out texts labelled {name} were missed. --balance finds more of "
            "the rare labels, but lowers the accuracy."
        )


def report_cross_validation(model: Model, balance: bool, width: int) -> list[Section]:
    names, summary = model.label_names, model.summary
    assert summary
    confusion = np.zeros((len(names), len(names)))
    if summary.held_out:
        confusion = metrics.compute_confusion_matrix(summary.held_out)
    overall = report_held_out_metrics(summary, confusion, names)
    by_label = report_recalls(summary, confusion, names, balance)
    return [overall, by_label] if width else [by_label, overall]


def report_training(
    model: Model, dataset: LabelledDataset, balance: bool, width: int
) -> list[Section]:
    summary = model.summary
    assert summary
    row_count = sum(summary.row_counts)
    terms = format_count(len(model.vocabulary), "term")
    introduction = [
        build_sentence(f"Learnt {terms} from all {row_count:,} labelled rows."),
        *report_input(dataset),
    ]
    if count := row_count - summary.unique_text_count:
        sentence = f"Merged {format_count(count, 'row')} with an earlier duplicate."
        introduction.append(Line(["copies of a text, counted once", count], [sentence]))
    thresholds = report_thresholds(summary.held_out) if summary.held_out else ()
    return [introduction, *report_cross_validation(model, balance, width), thresholds]


def report_evaluation(
    label_names: list[str],
    known_count: int,
    outcomes: Outcomes,
    losses: np.ndarray,
    width: int,
) -> list[Section]:
    """Return the report of `sentiment evaluate`.

    The model has the first `known_count` of `label_names`. `losses` has the log-loss of
    each row with one of those.
    """
    confusion = metrics.compute_confusion_matrix(outcomes).astype(int)
    row_count = len(outcomes.targets)
    (loss,) = format_fractions([compute_ratio(losses.sum(), len(losses))])
    baselines = report_baselines(confusion, label_names)
    overall = [
        Line((), ["Evaluation", "Estimate", "95% interval", "Rows"], "<>>>"),
        *report_accuracy(outcomes, row_count, "Accuracy"),
        Line(["log-loss", loss], ["Log-loss", loss, "", ""]),
        *(baselines if width else ()),
    ]
    if outcomes.group_count <= (1 - MIN_RECURRING_FRACTION) * row_count:
        groups = format_count(outcomes.group_count, "group")
        sentence = (
            f"The texts form {groups} of near-duplicates, which widens the interval."
        )
        overall.append(Line((), [sentence]))
    for k, name in enumerate(label_names[known_count:], known_count):
        count = confusion[k].sum()
        rows = format_count(count, "row")
        note = "counted as errors, and left out of the log-loss"
        sentence = f"The model lacks the label {quote_label(name)}: {rows} {note}."
        overall.append(
            Line(
                ["a label that the model lacks", name, f"{count} rows, {note}"],
                [sentence],
            )
        )

    matrix_names = label_names[:known_count] if known_count <= MAX_MATRIX_LABELS else []
    matrix = [["Label (down), predicted (across)", *matrix_names]]
    for name, counts in zip(
        label_names, confusion[:, : len(matrix_names)], strict=True
    ):
        matrix.append([name, *(f"{count:,}" for count in counts)])
    errors = report_confusions(label_names, confusion)
    if matrix_names and not 0 < width < sum(measure_columns(matrix)):
        errors = [Line((), row, "<") for row in matrix]
    by_label = report_label_metrics(label_names, confusion, matrix_names)
    return [
        overall,
        by_label,
        errors,
        () if width else baselines,
        report_thresholds(outcomes),
    ]


def report_label_metrics(
    label_names: list[str], confusion: np.ndarray, matrix_names: list[str]
) -> Section:
    """In a pipe, these lines also have the confusion matrix's first columns."""
    headings = [f"predicted {name}" for name in matrix_names]
    yield Line(
        ["label", "precision", "recall", *headings, "F1", "support"],
        ["Label", "Precision", "Recall", "F1", "Rows"],
        "<>>>>",
    )
    for k, name in enumerate(label_names):
        predicted_count, support = confusion[:, k].sum(), confusion[k].sum()
        totals = predicted_count, support, (predicted_count + support) / 2
        values = [compute_ratio(confusion[k, k], total) for total in totals]
        precision, recall, f1 = format_fractions(values)
        yield Line(
            [name, precision, recall, *confusion[k, : len(headings)], f1, support],
            [name, *format_percentages(values), f"{support:,}"],
        )


def report_confusions(label_names: list[str], confusion: np.ndarray) -> Section:
    """List the most frequent errors, for a confusion matrix too wide to print."""
    errors = confusion - np.diag(confusion.diagonal())
    order = np.argsort(-errors, axis=None, kind="stable")[: np.count_nonzero(errors)]
    if len(order):
        yield Line(
            ["most frequent confusions", "label", "predicted", "rows"],
            ["Most confused label", "Predicted", "Rows"],
            "<<>",
        )
    for index in order[:MAX_LISTED_CONFUSIONS].tolist():
        i, j = divmod(index, len(label_names))
        names = label_names[i], label_names[j]
        yield Line(["confusion", *names, errors[i, j]], [*names, f"{errors[i, j]:,}"])
