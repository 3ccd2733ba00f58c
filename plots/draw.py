"""Render Homework 4's figures and tables: python -m plots.draw [NAME ...]."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import feature
import lr
from plots.experiments import (
    DEFAULT_LEARNING_RATE,
    EPOCHS_BY_RATE,
    Dataset,
    compute_error_rates,
    compute_loss_curve,
    load_dataset,
    train_in_each_order,
)
from polarity_io.errors import CommandParser, InputError, run_program
from polarity_io.figures import (
    Axes,
    add_legend,
    build_axes,
    draw_curve,
    render_figure,
    with_plot_style,
)
from polarity_io.writing import write_files

ROOT = Path(__file__).parent.parent
# Each is a data directory and its dictionary.
COURSE_PATHS = ROOT / "handout/largedata", ROOT / "handout/dict.txt"
SAMPLE_PATHS = ROOT / "handout/sample", ROOT / "handout/sample/dict.txt"
MODEL_DESCRIPTIONS = {
    1: "every word that occurs",
    2: "words seen fewer than four times in the review",
}

DatasetLoader = Callable[[int], Dataset]  # takes the model, 1 or 2


def plot_loss_curves(title: str, curves: dict[str, list[float]]) -> Axes:
    """`curves` maps each legend label to the losses from epoch 0."""
    axes = build_axes(title, "Epoch", "Average negative log-likelihood")
    epoch_count = max(map(len, curves.values())) - 1
    for style_index, (label, curve) in enumerate(curves.items()):
        draw_curve(axes, range(epoch_count + 1), curve, label, style_index)
    axes.set(xlim=(0, epoch_count), ylim=(0, max(0.82, axes.get_ylim()[1])))
    return axes


def format_markdown_table(header: list[str], rows: list[list[str]]) -> bytes:
    """Right-align every column but the first."""
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines).encode()


@with_plot_style
def render_model_figure(model: int, loader: DatasetLoader) -> bytes:
    """Plot the training and validation loss over 200 epochs, as a PNG."""
    dataset = loader(model)
    splits = {"Training": dataset.train, "Validation": dataset.valid}
    curves = {
        name: compute_loss_curve(dataset, examples, DEFAULT_LEARNING_RATE, 200)
        for name, examples in splits.items()
    }
    axes = plot_loss_curves(f"Model {model}: {MODEL_DESCRIPTIONS[model]}", curves)
    axes.axhline(
        math.log(2), color="0.5", linewidth=0.8, zorder=1, label="ln 2: chance level"
    )
    add_legend(axes)
    return render_figure(axes, "model.png")


@with_plot_style
def render_learning_rate_figure(loader: DatasetLoader) -> bytes:
    """Plot Model 1's training loss at each learning rate, as a PNG."""
    dataset = loader(1)
    curves = {
        f"γ = {rate}": compute_loss_curve(dataset, dataset.train, rate, 60)
        for rate in EPOCHS_BY_RATE
    }
    axes = plot_loss_curves("Model 1: training loss at three learning rates", curves)
    add_legend(axes)
    return render_figure(axes, "rates.png")


def render_error_rate_table(loader: DatasetLoader) -> bytes:
    """Tabulate each model's error rates after 50 and 200 epochs."""
    rows = []
    for epoch_count in (50, 200):
        for model in feature.MODELS:
            error_rates = compute_error_rates(loader(model), epoch_count)
            cells = [f"{error_rate:.4f}" for error_rate in error_rates]
            rows.append([f"Model {model}, {epoch_count} epochs", *cells])
    return format_markdown_table(["Run", "Train error", "Test error"], rows)


def render_example_order_table(loader: DatasetLoader) -> bytes:
    """Tabulate Model 1's results for each order of the training examples."""
    dataset = loader(1)
    rows = []
    for order, thetas in train_in_each_order(dataset, 60).items():
        loss = lr.compute_nll(thetas[1], dataset.train)
        predictions = lr.predict_labels(thetas[60], dataset.test)
        positives = f"{predictions.sum()} of {len(predictions)}"
        error_rate = lr.compute_error_rate(predictions, dataset.test)
        rows.append([order, f"{loss:.4f}", positives, f"{error_rate:.4f}"])
    return format_markdown_table(
        ["Training rows", "Loss after epoch 1", "Predicted positive", "Test error"],
        rows,
    )


RENDERERS: dict[str, Callable[[DatasetLoader], bytes]] = {
    "model1.png": partial(render_model_figure, 1),
    "model2.png": partial(render_model_figure, 2),
    "rates.png": render_learning_rate_figure,
    "errors.md": render_error_rate_table,
    "order.md": render_example_order_table,
}


def main() -> None:
    parser = CommandParser(
        prog="python -m plots.draw",
        description="Render Homework 4's figures and tables.",
    )
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(RENDERERS)}")
    names = parser.parse_args().names or list(RENDERERS)
    if unknown_names := [name for name in names if name not in RENDERERS]:
        parser.error(f"unknown figure or table {unknown_names[0]!r}")
    if all(path.exists() for path in COURSE_PATHS):
        data_paths = COURSE_PATHS
        output_directory = "plots"
        data_description = "the course's large data"
    else:
        data_paths = SAMPLE_PATHS
        output_directory = "build/plots"
        data_description = "the sample, as the course data is missing"
    (ROOT / output_directory).mkdir(parents=True, exist_ok=True)
    loader = partial(load_dataset, *data_paths)
    try:
        files = {
            str(ROOT / output_directory / name): RENDERERS[name](loader)
            for name in names
        }
    except feature.InputError as error:
        raise InputError(error) from None
    write_files(files)
    print(f"Wrote {', '.join(names)} in {output_directory}/, from {data_description}.")


if __name__ == "__main__":
    run_program(main)
