"""The five commands: predictions, reports, errors and output files."""

import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cs229.featuremap import LinearModel
from cs229.gda import GDA
from cs229.logreg import LogisticRegression
from cs229.poisson import PoissonRegression
from tests.helpers.commands import (
    ENVIRONMENT,
    read_file,
    require_linux,
    run_command,
    run_expecting_error,
    run_expecting_success,
    write_file,
)
from tests.helpers.cs229 import NON_SEPARABLE_TABLE as TABLE
from tests.helpers.cs229 import (
    get_posonly_paths,
    get_split_paths,
    load_csv,
    parse_report_values,
)

SEPARABLE_TABLE = "x_1,y\n1,0\n2,0\n3,1\n"
OVERWRITE_MESSAGE = "exists and is not a prediction file"


@pytest.mark.parametrize(
    ("command", "prefix", "model"),
    [
        ("logreg", "linearclass/ds1_", LogisticRegression()),
        ("gda", "linearclass/ds2_", GDA()),
        ("poisson", "poisson/", PoissonRegression()),
        ("featuremap --degree 4 --sine", "featuremaps/", LinearModel(4, sine=True)),
    ],
)
def test_command_writes_estimator_predictions_in_savetxt_format(
    cs229_synthetic_directory, command, prefix, model
):
    program, *options = command.split()
    paths = get_split_paths(cs229_synthetic_directory, prefix)
    result = run_command(
        f"cs229.{program}", *paths, "pred", *options, PYTHONPROFILEIMPORTTIME="1"
    )
    assert "numpy" in result.stderr
    assert "matplotlib" not in result.stderr
    assert "numpy.typing" not in result.stderr
    train, valid = map(load_csv, paths)
    model.fit(train[:, :-1], train[:, -1])
    assert np.loadtxt("pred") == pytest.approx(model.predict(valid[:, :-1]))
    np.savetxt("expected", np.loadtxt("pred"))
    assert read_file("pred") == read_file("expected")


def test_objects_are_exempt_from_garbage_collection_at_exit():
    script = (  # exit handlers run in reverse order, so this one is the last
        "import atexit, gc; atexit.register(lambda: print(gc.get_freeze_count()))\n"
        "from cs229.cli.logreg import main; main()"
    )
    arguments = [write_file("table", TABLE), "table", "pred"]
    output = subprocess.check_output(
        [sys.executable, "-c", script, *arguments], env=ENVIRONMENT
    )
    assert int(output.split()[-1]) > 1_000


def test_posonly_without_t_omits_true_model(cs229_synthetic_directory):
    paths_with_t = get_posonly_paths(cs229_synthetic_directory)
    for path in paths_with_t:
        lines = read_file(path).splitlines(keepends=True)
        write_file(path.stem, "".join(line.partition(",")[2] for line in lines))
    run_expecting_success("cs229.posonly", *paths_with_t, "out")
    write_file("out/posonly_true.png", "a user's own")
    report = run_expecting_success("cs229.posonly", "train", "valid", "test", "out")
    expected_paths = [f"out/posonly_{name}_pred.txt" for name in ("naive", "adjusted")]
    assert re.findall("wrote (.*)", report) == expected_paths
    assert len(list(Path("out").iterdir())) == 4

    train, valid, test = map(load_csv, ("train", "valid", "test"))
    model = LogisticRegression().fit(train[:, :2], train[:, 2])
    alpha = model.predict(valid[valid[:, 2] == 1, :2]).mean()
    adjusted = np.loadtxt("out/posonly_adjusted_pred.txt")
    assert adjusted == pytest.approx(np.minimum(model.predict(test[:, :2]) / alpha, 1))
    assert parse_report_values(report, "alpha") == pytest.approx(alpha)
    recall = round(np.mean(adjusted[test[:, 2] == 1] > 0.5), 4)
    assert parse_report_values(report, "adjusted: test recall") == recall != 0.5
    assert "adjusted: theta" not in report
    assert parse_report_values(report, "naive: theta") == pytest.approx(model.theta)
    intercept, *coefficients = parse_report_values(
        report, "adjusted: decision boundary"
    )
    assert list(intercept + test[:, :2] @ coefficients > 0) == list(adjusted > 0.5)


LOGREG = "logreg train valid pred"
GDA_COMMAND = "gda train valid pred"
POISSON = "poisson train valid pred"
POSONLY = "posonly train valid valid out"


@pytest.mark.parametrize(
    ("command", "train", "valid", "message"),
    [
        (LOGREG, SEPARABLE_TABLE, TABLE, "the classes are separable"),
        (
            LOGREG,
            SEPARABLE_TABLE,
            TABLE,
            "train: 'x_1' alone separates the classes, so it may leak the label",
        ),
        (
            LOGREG,
            "a,b,y\n2,1,0\n1,2,0\n1.5,3,1\n",
            "a,b\n1,1\n",
            "may leak the label (--features a excludes it)",
        ),
        (  # constant except in a few rows, but of both classes
            LOGREG,
            "x_1,y\n-1,0\n1,1\n" + "0,0\n0,1\n" * 10,
            TABLE,
            "'x_1' alone separates the classes",
        ),
        (LOGREG, TABLE + "1e30,1\n", TABLE, "train:6: this row is an outlier"),
        (f"{LOGREG} --plot f.png", TABLE, TABLE, "needs two features, not 1"),
        (f"{LOGREG} --l2 -1", TABLE, TABLE, "l2 must be a number from 0"),
        (f"{LOGREG} --features y", TABLE, TABLE, "'y' is the label, so it cannot"),
        (f"{LOGREG} --encoding x", TABLE, TABLE, "train:1: unknown encoding: x"),
        ("logreg train valid valid", TABLE, TABLE, "an output cannot also be an input"),
        ("logreg train train valid", TABLE, TABLE, f"valid: {OVERWRITE_MESSAGE}"),
        (GDA_COMMAND, "x_1,y\n1,1\n", TABLE, "train: every label is 1"),
        (
            f"{GDA_COMMAND} --log x_1",
            TABLE,
            TABLE + "0,1\n",
            "valid:6: x_1 must be positive",
        ),
        (f"{GDA_COMMAND} --log y", TABLE, TABLE, "--log takes x_1, not 'y'"),
        (POSONLY, "x_1,y,t\n1,0,0\n2,1,1\n", TABLE, "remove the column t"),
        (POSONLY, TABLE, "x_1,y\n1,0\n", "valid: there are no labelled"),
        (POSONLY, "x_1,y\n1,0\n", TABLE, "train: there are no labelled"),
        (POSONLY, TABLE, "x_1,y,t\n1,1,0\n", "valid:2: y is 1 where t is 0"),
        (POSONLY, TABLE, "x_1,y,t\n1,1,2\n", "valid: every t is '2'"),
        (POSONLY, TABLE, "x_1\n1\n", "valid:1: no column is named 'y'"),
        (POISSON, TABLE + "1,-1\n", TABLE, "train:6: y must be non-negative"),
        (POISSON, TABLE, TABLE + "1e9,1\n", "valid:6: the prediction for this"),
        (POISSON, TABLE + "1e12,0\n", TABLE, "train:6: this row is an outlier"),
        (POISSON, TABLE + "1,few\n", TABLE, "train:6: 'y' is not a number"),
        (f"{POISSON} --step-size 0", TABLE, TABLE, "positive and finite, not 0.0"),
        (f"{POISSON} --step-size nan", TABLE, TABLE, "positive and finite, not nan"),
        (  # overflows
            f"{POISSON} --step-size 1000",
            "x_1,y\n1,5\n2,9\n",
            TABLE,
            "train: gradient ascent with step size 1000.0 has diverged or not "
            "converged after 2 iterations",
        ),
        (  # oscillates
            f"{POISSON} --step-size 0.2",
            TABLE,
            TABLE,
            "step size 0.2 has diverged or not converged after 1,000 iterations",
        ),
        (f"{POISSON} --plot f.doc", TABLE, TABLE, "f.doc: a figure's name must end"),
        ("featuremap train valid pred --degree 31", TABLE, TABLE, "0 to 30, not 31"),
        (
            "featuremap train train pred --degree 1",
            "x,x2,y\n1,2,3",
            "",
            "one x column; select x or x2",
        ),
    ],
)
def test_invalid_input_reports_error(command, train, valid, message, monkeypatch):
    monkeypatch.setattr("cs229.poisson.MAX_ITERATIONS", 1_000)
    write_file("train", train)
    write_file("valid", valid)
    write_file("pred", "5.000000000000000000e-01\n")
    assert message in run_expecting_error(*f"cs229.{command}".split())


def run_on_splits(directory, program, prefix, *options):
    """Return the report, the training and validation tables, and the predictions."""
    paths = get_split_paths(directory, prefix)
    report = run_expecting_success(f"cs229.{program}", *paths, "pred", *options)
    return report, *map(load_csv, paths), np.loadtxt("pred")


@pytest.mark.parametrize("program", ["logreg", "gda"])
def test_classifier_reports_theta_and_metrics(cs229_synthetic_directory, program):
    report, _, valid, p = run_on_splits(
        cs229_synthetic_directory, program, "linearclass/ds2_"
    )
    intercept, *coefficients = parse_report_values(report, "theta")
    logits = intercept + valid[:, :2] @ coefficients
    assert logits == pytest.approx(np.log(p / (1 - p)), abs=1e-4)
    y = valid[:, 2]
    assert parse_report_values(report, "validation accuracy") == np.mean(p.round() == y)
    expected_loss = round(-np.log(np.abs(1 - y - p)).mean(), 4)
    assert parse_report_values(report, "validation log-loss") == expected_loss


def test_logreg_reports_iteration_count_of_newtons_method(cs229_synthetic_directory):
    report, train, _, _ = run_on_splits(
        cs229_synthetic_directory, "logreg", "linearclass/ds2_"
    )
    x = np.insert(train[:, :2], 0, 1, axis=1)
    iterates = [np.zeros(3)]
    while len(iterates) < 2 or np.abs(iterates[-1] - iterates[-2]).sum() >= 1e-5:
        h = 1 / (1 + np.exp(-x @ iterates[-1]))
        step = np.linalg.solve(x.T * h * (1 - h) @ x, x.T @ (train[:, 2] - h))
        iterates.append(iterates[-1] + step)
    assert parse_report_values(report, "iterations") == len(iterates) - 1


def test_gda_reports_maximum_likelihood_estimates(cs229_synthetic_directory):
    report, train, _, _ = run_on_splits(
        cs229_synthetic_directory, "gda", "linearclass/ds2_"
    )
    groups = [train[train[:, 2] == label, :2] for label in (0, 1)]
    phi = len(groups[1]) / len(train)
    assert parse_report_values(report, "phi") == pytest.approx(phi)
    for label, group in enumerate(groups):
        mu = group.mean(axis=0)
        assert parse_report_values(report, f"mu_{label}") == pytest.approx(mu)
    scatter = sum(len(group) * np.cov(group.T, bias=True) for group in groups)
    sigma = scatter / len(train)
    assert parse_report_values(report, "sigma") == pytest.approx(sigma[0])


def test_poisson_reports_theta_and_rmse(cs229_synthetic_directory):
    report, _, valid, rates = run_on_splits(
        cs229_synthetic_directory, "poisson", "poisson/"
    )
    intercept, *coefficients = parse_report_values(report, "theta")
    log_rates = intercept + valid[:, :4] @ coefficients
    assert np.exp(log_rates) == pytest.approx(rates, rel=1e-5)
    rmse = np.linalg.norm(rates - valid[:, 4]) / np.sqrt(len(rates))
    actual_rmse = parse_report_values(report, "validation RMSE")
    assert actual_rmse == pytest.approx(rmse, rel=1e-4)


def test_poisson_step_size_runs_problem_set_algorithm(cs229_synthetic_directory):
    report, train, valid, rates = run_on_splits(
        cs229_synthetic_directory, "poisson", "poisson/", "--step-size", 1e-5
    )
    x = np.insert(train[:, :4], 0, 1, axis=1)
    iterates = [np.zeros(5)]
    while len(iterates) < 2 or math.dist(*iterates[-2:]) >= 1e-5:
        residuals = train[:, 4] - np.exp(x @ iterates[-1])
        iterates.append(iterates[-1] + 1e-5 * (residuals[:, None] * x).sum(axis=0))
    theta = iterates[-1]
    assert parse_report_values(report, "iterations") == len(iterates) - 1
    assert parse_report_values(report, "theta") == pytest.approx(theta)
    assert rates == pytest.approx(np.exp(theta[0] + valid[:, :4] @ theta[1:]), 1e-12)


def test_featuremap_reports_theta_and_rmse(cs229_synthetic_directory):
    report, train, valid, h = run_on_splits(
        cs229_synthetic_directory, "featuremap", "featuremaps/", "--degree", 3
    )
    theta = np.polyfit(*train.T, 3)[::-1]
    assert parse_report_values(report, "k = 3: theta") == pytest.approx(theta)
    rmse = np.linalg.norm(h - valid[:, 1]) / np.sqrt(len(h))
    actual_rmse = parse_report_values(report, "k = 3: validation RMSE")
    assert actual_rmse == pytest.approx(rmse, rel=1e-4)


@pytest.mark.parametrize(
    ("degree", "is_reproducible"), [(2, True), (4, True), (8, False)]
)
def test_printed_theta_reproduces_predictions_or_has_note(degree, is_reproducible):
    years = np.arange(1990.0, 2025)
    rows = [f"{year},{20 + 5 * np.sin(year / 4)}\n" for year in years]
    write_file("table", "year,y\n" + "".join(rows))
    report = run_expecting_success(
        "cs229.featuremap", "table", "table", "pred", "--degree", degree
    )
    theta = parse_report_values(report, f"k = {degree}: theta")
    curve = np.polyval(theta[::-1], years)
    assert np.allclose(curve, np.loadtxt("pred"), rtol=0, atol=1e-3) == is_reproducible
    assert ("note: because of cancellation" in report) != is_reproducible


def write_table_with_extra_features(**row_indices):
    """Write 40 rows of each class. Each extra feature is 1 in its `row_indices`."""
    columns = {"age": np.random.default_rng(0).normal(size=80)}
    for name, indices in row_indices.items():
        columns[name] = np.isin(np.arange(80), indices)
    columns["y"] = np.arange(80) >= 40
    table = np.column_stack(list(columns.values()))
    np.savetxt("table", table, delimiter=",", header=",".join(columns), comments="")


def test_rare_features_are_listed_in_one_error_whose_remedies_work():
    write_table_with_extra_features(a=[41, 42, 43], b=[0], c=range(2, 80), d=[5, 50])
    command = ["cs229.logreg", "table", "table", "pred"]
    error = run_expecting_error(*command)
    assert "leak" not in error
    assert "of one class: 'a' in 3 rows, 'b' in 1 row, 'c' in 2 rows (" in error
    assert "(--features age d excludes them)" in error
    assert error.endswith("such as --l2 0.01\n")
    run_expecting_success(*command, "--l2", 0.01)
    run_expecting_success(*command, "--features", "age", "d")


def test_features_that_cover_much_of_a_class_may_leak_the_label():
    write_table_with_extra_features(a=range(40, 80), b=range(11), c=range(10))
    assert run_expecting_error("cs229.logreg", "table", "table", "pred").startswith(
        "error: table: each of 'a', 'b' alone separates the classes, so it may leak "
        "the label; some features are constant except in a few rows of one class: "
        "'c' in 10 rows (--features age excludes them); "
    )


def test_l2_option_fits_separable_classes():
    write_file("table", SEPARABLE_TABLE)
    run_expecting_success("cs229.logreg", "table", "table", "pred", "--l2", 0.1)
    expected = LogisticRegression(0.1).fit([1, 2, 3], [0, 0, 1]).predict([1, 2, 3])
    assert np.loadtxt("pred") == pytest.approx(expected)


@pytest.mark.parametrize(
    "content",
    ["a,b\n1,2\n", "0\n1\n", "x,y\n1,é\n".encode("cp1252"), TABLE.encode("utf-16")],
)
def test_predictions_do_not_overwrite_other_formats(content):
    write_file("table", TABLE)
    write_file("test.csv", content)
    error = run_expecting_error("cs229.logreg", "table", "table", "test.csv")
    assert f"test.csv: {OVERWRITE_MESSAGE}" in error


def test_predictions_overwrite_empty_file_and_earlier_predictions():
    write_file("table", TABLE)
    write_file("pred", "")
    paths = ["table", "table", "pred"]
    run_expecting_success("cs229.featuremap", *paths, "--degree", 0, 1)
    run_expecting_success("cs229.featuremap", *paths, "--degree", 1)
    run_expecting_success("cs229.logreg", *paths)
    assert np.loadtxt("pred").shape == (4,)


@pytest.mark.parametrize("program", ["logreg", "gda", "poisson"])
def test_prediction_vector_does_not_overwrite_matrix(program):
    write_file("table", TABLE)
    np.savetxt("matrix", np.ones((50, 7)))
    error = run_expecting_error(f"cs229.{program}", "table", "table", "matrix")
    assert f"matrix: {OVERWRITE_MESSAGE}" in error


def test_posonly_with_text_labels_requires_positive_option(cs229_synthetic_directory):
    paths = get_posonly_paths(cs229_synthetic_directory)
    run_expecting_success("cs229.posonly", *paths, "numeric")
    for path in paths:
        table = read_file(path).replace(",1\n", ",positive\n")
        write_file(path.name, table.replace(",0\n", ",unlabeled\n"))
    command = ["cs229.posonly", "train.csv", "valid.csv", "test.csv", "text"]
    error = run_expecting_error(*command)
    assert "may be the positive label; give --positive LABEL" in error
    error = run_expecting_error(*command, "--positive", "yes")
    assert "'yes' is not one of 'positive', 'un" in error
    report = run_expecting_success(*command, "--positive", "Positive")
    assert "class 1 is y = positive," in report
    name = "posonly_adjusted_pred.txt"
    assert read_file(f"text/{name}") == read_file(f"numeric/{name}")


@pytest.mark.parametrize("program", ["cs229.logreg", "cs229.gda"])
@pytest.mark.parametrize(
    ("negative", "positive", "argument"),
    [
        ("control", "case", "Case"),
        ("case", "control", "control"),
        ("1", "0", "0"),
        ("02", "01", "1"),
    ],
)
def test_positive_option_selects_the_predicted_class(
    program, negative, positive, argument
):
    expected = run_expecting_success(program, write_file("a", TABLE), "a", "expected")
    labels = {",0": f",{negative}", ",1": f",{positive}"}
    write_file("b", re.sub(",[01]", lambda match: labels[match[0]], TABLE))
    command = [program, "b", "b", "actual", "--positive"]
    assert "'ill' is not one of '" in run_expecting_error(*command, "ill")
    note = f"class 1 is y = {positive}, and class 0 is y = {negative}\n"
    assert run_expecting_success(*command, argument) == note + expected
    assert read_file("actual") == read_file("expected")


def test_missing_responses_are_excluded_from_rmse():
    write_file("train", TABLE)
    write_file("valid", TABLE + "9,NA\n")
    expected = run_expecting_success("cs229.poisson", "train", "train", "pred")
    actual = run_expecting_success("cs229.poisson", "train", "valid", "pred")
    assert actual.endswith(expected)


@pytest.mark.parametrize("output", ["/dev/stdout", "out", "-"])
def test_report_goes_to_stderr_when_predictions_go_to_stdout(output):
    write_file("table", TABLE)
    report = run_expecting_success("cs229.logreg", "table", "table", "pred")
    result = run_command("cs229.logreg", "table", "table", output, shell='"$@" > out')
    assert (read_file("out"), result.stderr) == (read_file("pred"), report)


@require_linux("/dev/full")
def test_full_disk_on_stdout_reports_error():
    command = ["cs229.logreg", write_file("table", TABLE), "table", "/dev/null"]
    error = run_expecting_error(*command, shell='"$@" > /dev/full', PYTHONUNBUFFERED="")
    assert error == "error: standard output: No space left on device\n"


@pytest.mark.parametrize(
    ("program", "options"), [("gda", ["--log", "y"]), ("featuremap", ["--degree", 1])]
)
def test_list_of_features_to_choose_from_is_truncated(program, options):
    header = ",".join(f"x_{j}" for j in range(200))
    write_file("table", f"{header},y\n" + "".join(f"{'2,' * 200}{y}\n" for y in "0101"))
    error = run_expecting_error(f"cs229.{program}", "table", "table", "pred", *options)
    assert "x_0 or x_1 or " in error
    assert "x_51 or another" in error
