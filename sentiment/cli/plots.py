"""Plot an evaluation: accuracy against coverage, and the predictions for each label."""

from typing import Any

import numpy as np

from polarity_io.figures import (
    COLOURS,
    Axes,
    build_figure,
    render_figure,
    with_plot_style,
)
from sentiment.model import metrics
from sentiment.model.classifier import Outcomes
from sentiment.model.reviewing import Review

CORRECT_COLOUR = COLOURS[0]
TOP_ERROR_COLOUR = COLOURS[1]
OTHER_ERROR_COLOUR = "0.75"
# Sizes in inches. Each label has one bar, so the figure grows with the labels.
FIGURE_WIDTH = 10
CURVE_HEIGHT = 3.6
BAR_CHART_MARGIN = 1.8
MAX_LABEL_LENGTH = 40
MAX_LARGE_BARS = 15  # more labels get thinner bars and a smaller font
MAX_CURVE_POINTS = 500
MIN_CURVE_ROWS = 20  # the accuracy of fewer rows is mostly noise


@with_plot_style
def plot_evaluation(
    label_names: list[str],
    outcomes: Outcomes,
    row_description: str,
    review: Review | None,
    path: str,
) -> bytes:
    """Return the image, in the format that the extension of `path` names.

    The title starts with the audited accuracy, if `review` has one.
    """
    confusion = metrics.compute_confusion_matrix(outcomes)
    bar_count = np.count_nonzero(confusion.sum(axis=1))
    bar_height = 0.36 if bar_count <= MAX_LARGE_BARS else 0.16
    chart_height = BAR_CHART_MARGIN + bar_count * bar_height
    figure = build_figure(FIGURE_WIDTH, chart_height + CURVE_HEIGHT)
    figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.08)
    grid = figure.add_gridspec(2, height_ratios=[CURVE_HEIGHT, chart_height])
    # Two subfigures, so that long label names narrow only the lower one.
    upper = figure.add_subfigure(grid[0])
    lower = figure.add_subfigure(grid[1])
    figure.suptitle(format_title(outcomes, row_description, review), fontsize=14)
    curve_axes = upper.add_subplot()
    draw_coverage_curve(curve_axes, outcomes)
    short_names = list(map(truncate_label, label_names))
    draw_label_bars(lower.add_subplot(), short_names, confusion)
    return render_figure(curve_axes, path)


def format_title(
    outcomes: Outcomes, row_description: str, review: Review | None
) -> str:
    accuracy, lower, upper = metrics.estimate_accuracy(outcomes)
    title = (
        f"{accuracy:.1%} ({lower:.1%} to {upper:.1%}) "
        f"on {len(outcomes.targets):,} {row_description}"
    )
    if not review or not review.accuracy_interval:
        return f"Accuracy {title}"
    estimate = review.expected_accuracy
    lower, upper = review.accuracy_interval
    return (
        f"Audited accuracy of the input file's predictions: {estimate:.1%} "
        f"({lower:.1%} to {upper:.1%}; {review.audit_sample_size:,} rows)\n"
        f"Below: accuracy {title}"
    )


def truncate_label(name: str) -> str:
    """Cut the middle from a long `name`, since labels often differ only at one end."""
    if len(name) <= MAX_LABEL_LENGTH:
        return name
    half_length = MAX_LABEL_LENGTH // 2
    return f"{name[:half_length]}…{name[1 - half_length :]}"


def draw_coverage_curve(axes: Axes, outcomes: Outcomes) -> None:
    """Draw the accuracy of the most confident predictions against their fraction."""
    confidence = metrics.compute_confidence(outcomes)
    order = np.argsort(-confidence, kind="stable")
    row_count = len(confidence)
    correct_counts = np.cumsum(metrics.compute_correctness(outcomes)[order])

    def compute_percentages(kept_count: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the coverage and accuracy of the first `kept_count` rows."""
        coverage = 100 * kept_count / row_count
        return coverage, 100 * correct_counts[kept_count - 1] / kept_count

    min_count = min(MIN_CURVE_ROWS, (row_count + 1) // 2)
    counts = np.unique(np.linspace(min_count, row_count, MAX_CURVE_POINTS).astype(int))
    axes.plot(
        *compute_percentages(counts),
        color=CORRECT_COLOUR,
        linewidth=2,
        label="accuracy",
    )
    for threshold, marker in zip(metrics.CONFIDENCE_THRESHOLDS, "osD^", strict=True):
        count = np.sum(confidence >= threshold)
        if count >= min_count:
            coverage, accuracy = compute_percentages(count)
            label = (
                f"{threshold} or more: {coverage:.0f}% kept, {accuracy:.1f}% correct"
            )
            axes.plot(
                coverage, accuracy, marker, color="black", label=label, clip_on=False
            )
    if markers := axes.get_lines()[1:]:
        axes.legend(
            handles=markers,
            title="Predictions with a probability of",
            loc="upper left",
            bbox_to_anchor=(1.01, 1),
        )
    axes.set_title("Accuracy of the most confident predictions")
    axes.set(xlabel="Rows kept, %", ylabel="Accuracy, %", xlim=(0, 100))
    axes.set_ylim(top=min(axes.get_ylim()[1], 100.5))


def draw_label_bars(axes: Axes, label_names: list[str], confusion: np.ndarray) -> None:
    """Draw a bar for each label that has rows, the lowest recall first."""
    supports = confusion.sum(axis=1)
    present = np.flatnonzero(supports)
    recalls = confusion.diagonal()[present] / supports[present]
    order = present[np.argsort(recalls, kind="stable")]
    percentages = 100 * confusion[order] / supports[order, None]
    positions = np.arange(len(order))
    correct = percentages[positions, order]
    percentages[positions, order] = 0
    top_error = percentages.max(axis=1)

    axes.barh(positions, correct, color=CORRECT_COLOUR, label="correct")
    label = "most frequent error"
    axes.barh(positions, top_error, left=correct, color=TOP_ERROR_COLOUR, label=label)
    if len(label_names) > 2:
        left = correct + top_error
        label = "other errors"
        axes.barh(
            positions, 100 - left, left=left, color=OTHER_ERROR_COLOUR, label=label
        )

    font_size = 10 if len(order) <= MAX_LARGE_BARS else 8
    left_ticks = [f"{label_names[k]} ({supports[k]:,.0f})" for k in order]
    axes.set_yticks(positions, left_ticks, fontsize=font_size)
    right_ticks = [
        f"{percentage:.0f}% predicted {label_names[k]}" if percentage else ""
        for k, percentage in zip(percentages.argmax(axis=1), top_error, strict=True)
    ]
    right_axis = axes.secondary_yaxis("right")
    right_axis.set_yticks(positions, right_ticks, fontsize=font_size)
    right_axis.tick_params(length=0)
    axes.set(xlim=(0, 100), ylim=(len(order) - 0.5, -0.5), xlabel="The label's rows, %")
    axes.grid(False, axis="y")
    axes.set_title("Predictions for each label (with its number of rows)", pad=26)
    axes.legend(
        loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, borderpad=0
    )
