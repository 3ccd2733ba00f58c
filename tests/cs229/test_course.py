"""The five programs on the course's data, compared with other software's results."""

import re

import numpy as np
import pytest

from cs229 import poisson
from cs229.experiments.__main__ import EXPERIMENTS, run_experiment
from cs229.featuremap import LinearModel
from cs229.gda import GDA
from cs229.logreg import compute_gradient, compute_hessian
from tests.helpers.commands import ROOT, read_file, run_expecting_success
from tests.helpers.cs229 import (
    get_posonly_paths,
    get_split_paths,
    load_csv,
    parse_report_values,
)

RESULTS_PAGE = read_file(ROOT / "docs/cs229-answers.md")
RESULTS_TEXT, DEBUG_TEXT = RESULTS_PAGE.split("## Values to debug against")


@pytest.fixture
def course(cs229_course_directory):
    return cs229_course_directory


def run_classifier(course, program, dataset_number, *options):
    inputs = get_split_paths(course, f"linearclass/ds{dataset_number}_")
    return run_expecting_success(f"cs229.{program}", *inputs, "pred", *options)


def require_file(course, name):
    """Return the path of the optional file `name`, or skip the test."""
    if not (course / name).exists():
        pytest.skip(f"needs handout/cs229/{name}, which is not a course file")
    return course / name


def load_expected(course, name):
    return np.loadtxt(require_file(course, f"expected/{name}.txt"))


@pytest.mark.parametrize(
    ("program", "dataset_number", "options", "expected_name", "accuracy"),
    [
        ("logreg", 1, [], "logreg_pred_1", 0.83),
        ("logreg", 2, [], "logreg_pred_2", 0.86),
        ("gda", 1, [], "gda_pred_1", 0.81),
        ("gda", 2, [], "gda_pred_2", 0.86),
        ("gda", 1, ["--log", "X_2"], "gda_log_x2_pred_1", 0.80),
    ],
)
def test_classifiers_match_reference_predictions(
    course, program, dataset_number, options, expected_name, accuracy
):
    report = run_classifier(course, program, dataset_number, *options)
    assert parse_report_values(report, "validation accuracy") == accuracy
    expected = load_expected(course, expected_name)
    assert np.loadtxt("pred") == pytest.approx(expected, abs=1e-6)


def test_classifiers_report_reference_theta_and_log_loss(course):
    report = run_classifier(course, "logreg", 1)
    assert "= (-2.408600, 1.034373, 0.244807" in report
    assert "iterations = 8\n" in report
    assert "stops after 8 iterations" in RESULTS_TEXT
    for options, expected_loss in [([], 0.465), (["--log", "x_2"], 0.445)]:
        report = run_classifier(course, "gda", 1, *options)
        (loss,) = parse_report_values(report, "validation log-loss").tolist()
        assert round(loss, 3) == expected_loss


def test_excel_export_matches_reference_predictions(course):
    train_path = require_file(course, "saved-by-users/excel_ds1_train.csv")
    valid_path = course / "linearclass/ds1_valid.csv"
    run_expecting_success("cs229.logreg", train_path, valid_path, "pred")
    expected = load_expected(course, "logreg_pred_1")
    assert np.loadtxt("pred") == pytest.approx(expected, abs=1e-6)


def test_posonly_matches_reference_predictions(course):
    report = run_expecting_success("cs229.posonly", *get_posonly_paths(course), "out")
    assert parse_report_values(report, "alpha").round(6) == 0.171745
    for model, accuracy in {"true": 0.9762, "naive": 0.5, "adjusted": 0.9444}.items():
        assert parse_report_values(report, f"{model}: test accuracy") == accuracy
        name = f"posonly_{model}_pred"
        expected = load_expected(course, name)
        assert np.loadtxt(f"out/{name}.txt") == pytest.approx(expected, abs=1e-6)


def test_poisson_matches_reference_predictions(course):
    run_expecting_success("cs229.poisson", *get_split_paths(course, "poisson/"), "pred")
    expected = load_expected(course, "poisson_pred")
    assert np.loadtxt("pred") == pytest.approx(expected, rel=1e-4)


def test_make_target_runs_poisson_for_documented_iteration_count(course):
    outputs = run_experiment("poisson", course)
    assert "iterations = 262" in outputs.report_lines
    assert "stops after 262 iterations" in RESULTS_TEXT
    (rates,) = outputs.predictions.values()
    assert rates == pytest.approx(load_expected(course, "poisson_pred"), abs=0.005)


@pytest.mark.parametrize(
    ("name", "train_split", "options"),
    [
        ("poly", "train", "--degree 0 1 2 3 5 10 20"),
        ("sine", "train", "--degree 0 1 2 3 5 10 20 --sine"),
        ("small", "small", "--degree 1 2 3 5 10 20"),
    ],
)
def test_featuremap_matches_reference_predictions(course, name, train_split, options):
    inputs = get_split_paths(course, "featuremaps/", (train_split, "valid"))
    run_expecting_success("cs229.featuremap", *inputs, "pred", *options.split())
    expected = load_expected(course, f"featuremap_{name}_valid_pred")
    assert np.loadtxt("pred") == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_featuremap_matches_nist_certified_filip_coefficients(course):
    x, y = load_csv(require_file(course, "nist/filip.csv")).T
    expected = np.loadtxt(require_file(course, "nist/filip_certified_theta.txt"))
    assert LinearModel(10).fit(x, y).theta == pytest.approx(expected, rel=1e-10)


def test_documented_results_match_experiment_reports(course, monkeypatch):
    monkeypatch.setattr("cs229.cli.plots.render_figure", lambda axes, path: b"")
    reported_values = [
        float(number)
        for name in EXPERIMENTS
        for line in run_experiment(name, course).report_lines
        for number in re.findall(r"-?\d+\.\d+(?:e[-+]\d+)?", line)
    ]
    documented_numbers = re.findall(r"-?\d+\.\d{2,}", RESULTS_TEXT)
    assert len(documented_numbers) > 40
    for number in documented_numbers:
        tolerance = 0.501 / 10 ** len(number.partition(".")[2])
        errors = np.abs(np.array(reported_values) - float(number))
        assert errors.min() <= tolerance, number


def load_design_matrix(path):
    """Return x, with an intercept column, and y."""
    table = load_csv(path)
    return np.insert(table[:, :-1], 0, 1, axis=1), table[:, -1]


def test_documented_debug_values_match_first_iterations(course, monkeypatch):
    x, y = load_design_matrix(course / "linearclass/ds1_train.csv")
    gradient = compute_gradient(np.zeros(3), x, y)
    hessian = compute_hessian(np.zeros(3), x)
    vectors = [gradient, *hessian, -np.linalg.solve(hessian, gradient)]

    x, y = load_design_matrix(course / "poisson/train.csv")
    # The first two steps have the norms 0.53 and 0.38.
    for tolerance, expected_iteration_count in [(1, 1), (0.5, 2)]:
        monkeypatch.setattr(poisson, "TOLERANCE", tolerance)
        theta, iteration_count = poisson.run_gradient_ascent(x, y, step_size=1e-5)
        assert iteration_count == expected_iteration_count
        vectors.append(theta)

    x, y = load_csv(course / "featuremaps/train.csv").T
    vectors.append(LinearModel(3).fit(x, y).theta)
    assert vectors[-1] == pytest.approx(np.polyfit(x, y, 3)[::-1])

    x, y = load_design_matrix(course / "linearclass/ds1_train.csv")
    model = GDA().fit(x[:500, 1:], y[:500])
    vectors += [[model.phi], model.mu_0, model.mu_1, *model.sigma, model.theta]

    documented_values = list(map(float, re.findall(r"-?\d+\.\d+", DEBUG_TEXT)))
    assert documented_values == pytest.approx(np.concatenate(vectors), rel=5e-7)
