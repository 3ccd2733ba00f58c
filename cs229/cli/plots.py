"""The problem set's three types of figure.

Each plot function returns the bytes of an image, in the format of `path`'s extension.
"""

from collections.abc import Callable
from itertools import chain, count
from pathlib import Path

import numpy as np

from cs229.data.dataset import Dataset
from polarity_io.figures import (
    COLOURS,
    Axes,
    MissingGlyphError,
    add_legend,
    build_axes,
    draw_curve,
    render_figure,
    with_plot_style,
)
from polarity_io.names import sanitize_name

# Each of the problem set's degrees has the same line style in every figure.
# Styles 1 and 4 look alike, so they go to degrees that seldom share a figure.
STYLE_INDEX_BY_DEGREE = {5: 0, 3: 1, 10: 2, 20: 6, 1: 4, 2: 3, 0: 5}
MAX_ROWS_WITH_LARGE_MARKERS = 20


def render_with_file_name(axes: Axes, dataset: Dataset, path: str) -> bytes:
    """Add the name of the dataset's file to the title, if the font can render it."""
    title = axes.get_title()
    axes.set_title(f"{title}: {sanitize_name(Path(dataset.source.path).name)}")
    try:
        return render_figure(axes, path)
    except MissingGlyphError:
        axes.set_title(title)
        return render_figure(axes, path)


def select_axis_features(train: Dataset) -> np.ndarray:
    """Return the indices of the two features to plot.

    A constant feature has a coefficient of 0, so it is selected only to fill an axis.
    """
    is_varying = np.ptp(train.x, axis=0) > 0
    if is_varying.sum() > 2 or len(is_varying) < 2:
        message = f"--plot needs two features, not {is_varying.sum()}"
        raise train.source.build_error(message)
    return np.sort(np.argsort(~is_varying, kind="stable")[:2])


@with_plot_style
def plot_boundary(
    title: str, theta: np.ndarray, train: Dataset, dataset: Dataset, path: str
) -> bytes:
    """Plot the rows of `dataset` by class, and the line where p = 0.5.

    The class is t if it is known, and y otherwise. `train` determines the axes.
    """
    feature_indices = select_axis_features(train)
    x = dataset.x[:, feature_indices]
    x_label, y_label = (dataset.feature_names[index] for index in feature_indices)
    axes = build_axes(title, x_label, y_label, bottom=0.2)
    if dataset.has_true_label.any():
        classes = dataset.t
        labels = ["t = 0", "t = 1"]
    else:
        classes = dataset.y
        labels = [f"{dataset.label_name} = {name}" for name in dataset.class_names]
    is_unlabelled = np.isnan(classes)
    if not is_unlabelled.all():
        axes.plot(
            *x[classes == 0].T, "o", color=COLOURS[0], mfc="none", label=labels[0]
        )
        axes.plot(*x[classes == 1].T, "x", color="black", label=labels[1])
    if is_unlabelled.any():
        axes.plot(*x[is_unlabelled].T, ".", color="0.45", label="rows to predict")

    axes.margins(0.12)
    x_1, x_2 = np.meshgrid(axes.get_xlim(), axes.get_ylim())
    theta_1, theta_2 = theta[1:][feature_indices]
    corner_logits = theta[0] + theta_1 * x_1 + theta_2 * x_2
    is_visible = corner_logits.min() < 0 < corner_logits.max()
    if is_visible:
        axes.contour(x_1, x_2, corner_logits, levels=[0], colors="red", linewidths=2)
    boundary_label = "p = 0.5" if is_visible else "p = 0.5, out of view"
    axes.plot([], [], color="red", linewidth=2, label=boundary_label)
    add_legend(
        axes, loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=4, frameon=False
    )
    return render_with_file_name(axes, dataset, path)


@with_plot_style
def plot_counts(dataset: Dataset, predictions: np.ndarray, path: str) -> bytes:
    """Plot the predicted against the true counts."""
    axes = build_axes("Poisson regression", "True count", "Predicted expected count")
    y = dataset.y[dataset.has_label]
    predictions = predictions[dataset.has_label]
    label = f"the {len(y):,} rows"
    axes.plot(y, predictions, "o", color=COLOURS[0], mfc="none", label=label)
    limits = [0, max(y.max(), predictions.max())]
    axes.plot(
        limits, limits, "--", color="black", linewidth=1, label="predicted = true"
    )
    add_legend(axes, loc="upper left")
    return render_with_file_name(axes, dataset, path)


@with_plot_style
def plot_curves(
    title: str, dataset: Dataset, curves: dict[int, Callable], path: str
) -> bytes:
    """Plot the data and `curves`, which maps each degree to its predict function.

    The vertical range follows the data, so an overfitted curve is clipped.
    """
    x = dataset.x[:, 0]
    axes = build_axes(title, dataset.feature_names[0], dataset.label_name, width=0.69)
    (points,) = axes.plot(x, dataset.y, "o", color="0.45", mfc="white", label="data")
    if len(x) <= MAX_ROWS_WITH_LARGE_MARKERS:
        points.set(markersize=8, color="black", markeredgewidth=1.8, zorder=3)
    else:
        points.set(markersize=4.5)
    bottom, top = axes.get_ylim()
    # With their x in the grid, a steep interpolant visibly passes through the points.
    grid = np.linspace(x.min(), x.max(), 1000)
    grid = np.union1d(grid, x[:MAX_ROWS_WITH_LARGE_MARKERS])
    unused_styles = [
        style for degree, style in STYLE_INDEX_BY_DEGREE.items() if degree not in curves
    ]
    fallback_styles = chain(unused_styles, count())
    for degree in sorted(curves):
        style = STYLE_INDEX_BY_DEGREE.get(degree)
        if style is None:
            style = next(fallback_styles)
        draw_curve(axes, grid, curves[degree](grid), f"k = {degree}", style)
    margin = (top - bottom) / 5
    axes.set_ylim(bottom - margin, top + margin)
    add_legend(axes, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return render_with_file_name(axes, dataset, path)
