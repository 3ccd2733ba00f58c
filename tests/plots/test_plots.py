"""Homework 4's experiments and worked example, against independent values."""

import re
from functools import partial

import numpy as np
import pytest

import lr
from plots import draw, experiments
from tests.helpers import dense
from tests.helpers.commands import (
    ROOT,
    SAMPLE_DIRECTORY,
    read_file,
    run_expecting_error,
    run_expecting_success,
    write_file,
)

SOLUTIONS_PAGE = (ROOT / "docs" / "homework4-answers.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("model", "rate", "split", "expected"),
    [
        (1, 0.1, "train", {1: 0.744908, 60: 0.360141, 200: 0.166126}),
        (1, 0.1, "valid", {1: 0.764961, 60: 0.485979, 200: 0.362906}),
        (2, 0.1, "train", {1: 0.699795, 60: 0.354424, 200: 0.169279}),
        (2, 0.1, "valid", {1: 0.711279, 60: 0.487396, 200: 0.381861}),
        (1, 0.0001, "train", {60: 0.692251}),
        (1, 0.5, "train", {1: 1.323936, 60: 0.204197}),
    ],
)
def test_loss_curves_match_expected_values(
    handout_directory, model, rate, split, expected
):
    dataset = experiments.load_dataset(*draw.COURSE_PATHS, model)
    curve = experiments.compute_loss_curve(
        dataset, getattr(dataset, split), rate, max(expected)
    )
    assert {epoch: round(curve[epoch], 6) for epoch in expected} == expected
    assert (np.diff(curve[2:]) < 0).all()


def test_generated_tables_match_committed_files_and_docs(
    handout_directory, tmp_path, monkeypatch, capsys
):
    names = ["errors.md", "order.md"]
    monkeypatch.setattr(draw, "ROOT", tmp_path)
    monkeypatch.setattr("sys.argv", ["plots.draw", *names])
    draw.main()  # in this process, to reuse the other tests' cached training runs
    assert "in plots/, from the course's large data" in capsys.readouterr().out
    for name in names:
        assert read_file(f"plots/{name}") == read_file(ROOT / "plots" / name)
        assert read_file(f"plots/{name}") in SOLUTIONS_PAGE
    errors = read_file("plots/errors.md")
    assert (
        "1, 50 epochs | 0.1150 | 0.2425 |\n| Model 2, 50 epochs | 0.0792 | 0.2075 |"
        in errors
    )
    assert re.findall(r"200 epochs .* (\S+) \|", errors) == ["0.1400", "0.1500"]


def test_documented_learning_rate_results_match_curves(handout_directory):
    dataset = experiments.load_dataset(*draw.COURSE_PATHS, 1)
    low_rate_curve, default_curve, high_rate_curve = (
        np.array(experiments.compute_loss_curve(dataset, dataset.train, rate, 60))
        for rate in (1e-4, 0.1, 0.5)
    )
    assert (np.diff(low_rate_curve) < 0).all()
    for rate, curve in {0.1: default_curve, 0.5: high_rate_curve}.items():
        recovery_epoch = np.argmax(curve[1:] < np.log(2)) + 1
        peak = f"{curve.max():.4f}, epoch {curve.argmax()}"
        assert f"| {rate} | {peak} | epoch {recovery_epoch} |" in SOLUTIONS_PAGE
    crossing_epoch = np.argmax(high_rate_curve < default_curve)
    unwrapped_page = " ".join(SOLUTIONS_PAGE.split())
    assert f"passes the curve for 0.1 at epoch {crossing_epoch}" in unwrapped_page


def test_plotted_curves_match_their_legend_labels(captured_axes):
    for name in ("model2.png", "rates.png"):
        draw.RENDERERS[name](partial(experiments.load_dataset, *draw.SAMPLE_PATHS))
    curves = {
        line.get_label(): line.get_ydata()
        for axes in captured_axes
        for line in axes.get_lines()
    }

    def compute_expected_curve(model, split, rate, epochs):
        for name in ("train", split):
            write_file(
                name,
                dense.format_features(
                    SAMPLE_DIRECTORY / f"{name}_data.tsv",
                    SAMPLE_DIRECTORY / "dict.txt",
                    model,
                ),
            )
        train, evaluation = (
            dense.read_design_matrix(name, 126) for name in ("train", split)
        )
        return [
            dense.compute_loss(theta, *evaluation)
            for theta in dense.run_sgd(*train, rate, epochs)
        ]

    assert curves["Training"] == pytest.approx(
        compute_expected_curve(2, "train", 0.1, 200)
    )
    assert curves["Validation"] == pytest.approx(
        compute_expected_curve(2, "valid", 0.1, 200)
    )
    for rate in (0.0001, 0.1, 0.5):
        assert curves[f"γ = {rate}"] == pytest.approx(
            compute_expected_curve(1, "train", rate, 60)
        )


def test_without_course_data_sample_plots_go_to_build_directory(checkout):
    def read_outputs(directory):
        return [(checkout / directory / name).read_bytes() for name in draw.RENDERERS]

    committed = read_outputs("plots")
    assert "from the sample" in run_expecting_success(
        "plots.draw", PYTHONPATH=str(checkout)
    )
    first_run = read_outputs("build/plots")
    (checkout / "build/plots/rates.png").unlink()
    run_expecting_success("plots.draw", "rates.png", PYTHONPATH=str(checkout))
    assert (
        read_outputs("build/plots") == first_run != committed == read_outputs("plots")
    )


def test_unknown_figure_name_is_rejected():
    assert "unknown figure or table 'model3.png'" in run_expecting_error(
        "plots.draw", "model3.png"
    )


def test_documented_four_row_example_matches_lr():
    table = [(0, [2, 4]), (1, [1]), (1, [1, 2]), (0, [0, 3])]
    rows = [
        (y, np.array(indices), np.ones(len(indices))) for y, indices in table
    ]  # the example has no bias
    theta = np.array([1.5, 2, 1, 2, 3])
    updated_thetas = np.tile(theta, (4, 1))
    for theta_copy, row in zip(updated_thetas, rows, strict=True):
        lr.take_sgd_step(theta_copy, row, alpha=1.0, n=1)
    gradient = (theta - updated_thetas).mean(axis=0)

    assert round(lr.compute_nll(theta, rows), 4) == 1.9309
    assert (
        round(lr.compute_sigmoid(lr.compute_logits(theta - gradient, rows)[2]), 4)
        == 0.9431
    )
    for vector in (gradient, theta - gradient):
        assert f"({', '.join(f'{value:.4f}' for value in vector)})" in SOLUTIONS_PAGE
    for row in rows:
        probability = lr.compute_sigmoid(lr.compute_logits(theta, [row])[0])
        assert (
            f"| {probability:.4f} | {lr.compute_nll(theta, [row]):.4f} |"
            in SOLUTIONS_PAGE
        )
