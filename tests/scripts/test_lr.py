"""lr.py: SGD against a dense reference implementation, and invalid input."""

import math
import os
import re

import numpy as np
import pytest

import lr
from tests.helpers import dense
from tests.helpers.commands import (
    ROOT,
    SAMPLE_DIRECTORY,
    read_file,
    run_expecting_error,
    run_expecting_success,
    run_on_terminal,
    write_file,
)

ROWS = "1\t0:1\t2:1\n0\t1:1\n1\t4:1\t0:1\n0\n"
OUTPUTS = ["train.labels", "test.labels", "metrics"]


def prepare_command(rows=ROWS, epochs=5, options=()):
    """Write `rows` and a dictionary, and return the command line."""
    inputs = [write_file("rows.tsv", rows)] * 3
    return [
        "lr",
        *inputs,
        write_file("dict.txt", "a 0\nb 1\nz 4\n"),
        *OUTPUTS,
        epochs,
        *options,
    ]


def run_lr(rows):
    """Run lr.py on `rows`, and return its four output files."""
    assert (
        run_expecting_success(*prepare_command(rows, options=["--history", "history"]))
        == ""
    )
    return [read_file(name) for name in [*OUTPUTS, "history"]]


def generate_rows(rng, row_count, vocabulary_size):
    """Return a feature file in which about half of the rows are binary."""
    rows = []
    for _ in range(row_count):
        values = (
            ["1"]
            if rng.random() < 0.5
            else ["1", "0", "-2.5", "1e-1", "+.5", "10", "1."]
        )
        indices = rng.permutation(vocabulary_size)[: rng.integers(vocabulary_size)]
        rows.append(
            "\t".join(
                [str(rng.integers(2)), *(f"{j}:{rng.choice(values)}" for j in indices)]
            )
        )
    return "\n".join(rows) + "\n"


def assert_matches_dense(dictionary, vocabulary_size, rate, epochs):
    """Compare lr.py with the dense implementation on ./train, ./valid and ./test."""
    options = ["--learning-rate", rate, "--history", "history"]
    run_expecting_success(
        "lr", "train", "valid", "test", dictionary, *OUTPUTS, epochs, *options
    )
    train, valid, test = (
        dense.read_design_matrix(name, vocabulary_size)
        for name in ("train", "valid", "test")
    )
    thetas = dense.run_sgd(*train, rate, epochs)
    metrics = ""
    for name, (x, y) in {"train": train, "test": test}.items():
        predicted = dense.compute_probability(thetas[-1], x) > 0.5
        assert read_file(f"{name}.labels") == "".join(
            f"{label:d}\n" for label in predicted.tolist()
        )
        metrics += f"error({name}): {np.mean(predicted != y):.6f}\n"
    assert read_file("metrics") == metrics
    assert read_file("history").splitlines() == ["epoch,train_nll,valid_nll"] + [
        f"{epoch},{dense.compute_loss(theta, *train):.6f},"
        f"{dense.compute_loss(theta, *valid):.6f}"
        for epoch, theta in enumerate(thetas)
    ]


@pytest.mark.parametrize(
    ("seed", "rate", "epochs"), [(0, 0.1, 0), (1, 0.1, 20), (2, 3.0, 7)]
)
def test_random_rows_match_dense_implementation(seed, rate, epochs):
    rng = np.random.default_rng(seed)
    for name, row_count in {"train": 40, "valid": 9, "test": 15}.items():
        write_file(name, generate_rows(rng, row_count, 12))
    assert_matches_dense(write_file("dict.txt", "last 11\nfirst 0\n"), 12, rate, epochs)


def test_sample_matches_dense_implementation_with_low_test_error():
    for split in ("train", "valid", "test"):
        write_file(
            split,
            dense.format_features(
                SAMPLE_DIRECTORY / f"{split}_data.tsv", SAMPLE_DIRECTORY / "dict.txt", 1
            ),
        )
    vocabulary_size = len(read_file(SAMPLE_DIRECTORY / "dict.txt").splitlines())
    assert_matches_dense(SAMPLE_DIRECTORY / "dict.txt", vocabulary_size, 0.1, 60)
    assert float(read_file("metrics").split()[-1]) < 0.2


def test_train_model_returns_theta_and_reports_every_epoch():
    path = write_file("rows", ROWS)
    epochs = []
    examples = lr.read_examples(path, 5)
    theta = lr.train_model(examples, 5, 0.1, 3, lambda epoch, _: epochs.append(epoch))
    expected = dense.run_sgd(*dense.read_design_matrix(path, 5), 0.1, 3)[-1]
    assert theta == pytest.approx(np.roll(expected, -1))  # the bias is last in lr.py
    assert epochs == [0, 1, 2, 3]


def test_sgd_step_matches_finite_difference_gradient():
    rng = np.random.default_rng(0)
    for example in lr.read_examples(write_file("rows", generate_rows(rng, 20, 6)), 6):
        theta = rng.normal(size=7)
        updated_theta = theta.copy()
        lr.take_sgd_step(updated_theta, example, alpha=1.0, n=1)
        central_differences = [
            lr.compute_nll(theta + h, [example]) - lr.compute_nll(theta - h, [example])
            for h in 1e-6 * np.eye(7)
        ]
        assert theta - updated_theta == pytest.approx(
            np.array(central_differences) / 2e-6, abs=1e-7
        )


def test_documented_first_steps_match_lr_and_dense_implementation():
    page = read_file(ROOT / "docs/homework4-answers.md")
    section = page.partition("## Values to debug against")[2].partition("\n## ")[0]
    (rows,) = re.findall(r"```text\n(.*?)```", section, re.DOTALL)
    table = re.findall(r"^\| \d \| (.*) \|$", section, re.MULTILINE)
    documented = np.array([row.split(" | ") for row in table], dtype=float)
    path = write_file("rows", rows.replace("<TAB>", "\t"))
    examples = lr.read_examples(path, vocabulary_size=3)
    x, y = dense.read_design_matrix(path, vocabulary_size=3)
    assert len(documented) == len(examples) == 3

    theta = np.zeros(4)
    for i, example in enumerate(examples):
        probability = lr.compute_sigmoid(lr.compute_logits(theta, [example])[0])
        lr.take_sgd_step(theta, example, alpha=0.1, n=3)
        assert documented[i] == pytest.approx([probability, *theta], abs=5e-7)
        # One epoch on the first i + 1 rows, with the same step size of 0.1 / 3.
        _, expected = dense.run_sgd(x[: i + 1], y[: i + 1], 0.1 * (i + 1) / 3, 1)
        assert documented[i, 1:] == pytest.approx(np.roll(expected, -1), abs=5e-7)


@pytest.mark.parametrize("logit", [800.0, 1.7e308])
def test_extreme_logits_give_finite_probability_and_loss(logit):
    assert (lr.compute_sigmoid(-logit), lr.compute_sigmoid(logit)) == (0, 1)
    assert lr.compute_sigmoid(-700.0) == pytest.approx(math.exp(-700), abs=0)
    misclassified = [(0, np.array([lr.BIAS_INDEX]), np.ones(1))] * 2
    assert lr.compute_nll(np.array([logit]), misclassified) == logit


@pytest.mark.parametrize(
    "rows",
    [
        "\ufeff" + ROWS.replace("\n", "\t\r\n\r\n"),
        "label\tfeatures\n" + ROWS.rstrip(),
        ROWS.replace(":1", ":1.0"),
        ROWS.replace("1:1", "1:1\t3:0"),
        '"1"\t"0:1"\t"2:1"\n"0"\t"1:1"\t""\n"1"\t"4:1"\t"0:1"\n"0"\t""\t""\n',
    ],
)
def test_feature_file_variants_give_identical_outputs(rows):
    assert run_lr(rows) == run_lr(ROWS)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("2", "expected index:value"),
        ("2:", "found '2:'"),
        (":1", "found ':1'"),
        ("2:1:1", "found '2:1:1'"),
        ("-1:1", "found '-1:1'"),
        ("1.5:1", "found '1.5:1'"),
        ("2:1_0", "found '2:1_0'"),
        ("9" * 20 + ":1", "found '9999"),
        ("2:nan", "found '2:nan'"),
        ("2:1e999", "a feature value is too large"),
        ("2:1\t0:1\t2:1", "duplicate index 2"),
        ("2:1\t02:0.5", "duplicate index 2"),
        ("5:1", "index 5 exceeds the dictionary's largest index, 4"),
        ("a fine film", "convert reviews with feature.py first"),
    ],
)
def test_invalid_feature_is_rejected_with_line_number(fields, message):
    error_line = run_expecting_error(*prepare_command(f"{ROWS}1\t{fields}\n"))
    assert error_line.startswith("error: rows.tsv:5: ")
    assert message in error_line


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"rows": "\n"}, "the file has no rows"),
        ({"rows": "-1\t0:1\n"}, "rows.tsv:1: expected the label 0 or 1"),
        ({"rows": "1\t0:1e300\n0\t0:1e300\n"}, "the weights overflow"),
        (
            {"rows": "1\t0:100\n", "options": ["--learning-rate", 1e308]},
            "the weights overflow",
        ),
        ({"epochs": -1}, "num_epoch must be 0 or more"),
        ({"epochs": 2.5}, "num_epoch: invalid int value"),
        ({"options": ["--learning-rate", 0]}, "must be positive and finite"),
        ({"options": ["--learning-rate", "nan"]}, "must be positive and finite"),
    ],
)
def test_invalid_input_is_rejected(overrides, message):
    write_file("metrics", "an earlier result")
    assert message in run_expecting_error(*prepare_command(**overrides))


def test_unwritable_history_leaves_other_outputs_unchanged():
    command = prepare_command(options=["--history", "missing/history"])
    assert "missing/history: No such file" in run_expecting_error(*command)


def test_epoch_counter_is_shown_on_a_terminal():
    assert "epoch 4/5\repoch 5/5" in run_on_terminal(*prepare_command())


@pytest.mark.parametrize("content", [ROWS, "1\ta fine film\n"])
def test_outputs_do_not_overwrite_features_or_reviews(content):
    write_file("test.labels", content)
    assert (
        "test.labels: contains input data; choose another output path"
        in run_expecting_error(*prepare_command("1\n0\n"))
    )


def test_hard_link_to_dictionary_is_rejected_as_output():
    command = prepare_command(options=["--history", "link"])
    os.link("dict.txt", "link")
    assert "link: an output cannot also be an input" in run_expecting_error(*command)
