"""cs229.check, on the predictions of a solution that follows the problem set."""

import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from tests.helpers.commands import (
    read_file,
    run_command,
    run_expecting_error,
    run_expecting_success,
    write_file,
)

LOGREG = "linearclass/logreg_pred_1.txt"
GDA = "linearclass/gda_pred_1.txt"
NAIVE = "posonly/posonly_naive_pred.txt"
ADJUSTED = "posonly/posonly_adjusted_pred.txt"
POISSON = "poisson/poisson_pred.txt"


def load_dataset(name, label="y"):
    """Return x, with an intercept column as in the starter code, and the labels."""
    rows = np.genfromtxt(f"src/{name}.csv", delimiter=",", names=True)
    features = [rows[column] for column in rows.dtype.names if column.startswith("x")]
    return np.column_stack([np.ones(len(rows)), *features]), rows[label]


def predict_probabilities(x, theta):
    return 1 / (1 + np.exp(-x @ theta))


def fit_logreg(x, y, step_size=1, norm_order=1):
    """Omit the last step, for the largest error that the stopping rule allows."""
    theta = np.zeros(x.shape[1])
    while True:
        h = predict_probabilities(x, theta)
        step = step_size * np.linalg.solve(x.T * h * (1 - h) @ x, x.T @ (y - h))
        if np.linalg.norm(step, norm_order) < 1e-5:
            return theta
        theta += step


def fit_gda(x, y, ddof=0, is_total_covariance=False):
    x = x[:, 1:]
    mu_0, mu_1 = x[y == 0].mean(axis=0), x[y == 1].mean(axis=0)
    deviations = x if is_total_covariance else x - np.where(y[:, None], mu_1, mu_0)
    precision = np.linalg.inv(np.cov(deviations, rowvar=False, ddof=ddof))
    log_odds = np.log(y.mean() / (1 - y.mean()))
    theta_0 = log_odds + (mu_0 @ precision @ mu_0 - mu_1 @ precision @ mu_1) / 2
    return np.append(theta_0, precision @ (mu_1 - mu_0))


def predict_poisson_rates(step_size=1e-5, tolerance=1e-5, norm_order=2, intercept=1):
    x, y = load_dataset("poisson/train")
    x[:, 0] = intercept
    theta = np.zeros(x.shape[1])
    while True:
        step = step_size * x.T @ (y - np.exp(x @ theta))
        theta += step
        if np.linalg.norm(step, norm_order) < tolerance:
            return np.exp(load_dataset("poisson/valid")[0] @ theta)


def write_solution(data_directory, fit_logreg=fit_logreg):
    """Copy the tables into src/, and save and return all eight prediction files."""
    for name in ("linearclass", "posonly", "poisson"):
        shutil.copytree(data_directory / name, f"src/{name}")
    predictions = {}
    for number in (1, 2):
        x_valid, _ = load_dataset(f"linearclass/ds{number}_valid")
        for name, fit in {"logreg": fit_logreg, "gda": fit_gda}.items():
            theta = fit(*load_dataset(f"linearclass/ds{number}_train"))
            path = f"linearclass/{name}_pred_{number}.txt"
            predictions[path] = predict_probabilities(x_valid, theta)
    x_test, _ = load_dataset("posonly/test")
    for name, label in {"true": "t", "naive": "y"}.items():
        theta = fit_logreg(*load_dataset("posonly/train", label))
        path = f"posonly/posonly_{name}_pred.txt"
        predictions[path] = predict_probabilities(x_test, theta)
    x_valid, y_valid = load_dataset("posonly/valid")
    alpha = predict_probabilities(x_valid[y_valid == 1], theta).mean()
    predictions[ADJUSTED] = predict_probabilities(x_test, theta) / alpha
    predictions[POISSON] = predict_poisson_rates()
    for path, values in predictions.items():
        np.savetxt(f"src/{path}", values)
    return predictions


@pytest.fixture
def solution(cs229_synthetic_directory):
    return write_solution(cs229_synthetic_directory)


def run_checker(expected_status):
    """Return the checker's result for each file, without the note on balanced data."""
    result = run_command("cs229.check", ".")
    assert (result.returncode, result.stderr) == (expected_status, "")
    report = re.sub("ok; but phi is 0.5.*", "ok", result.stdout)
    return dict(line.split(": ", 1) for line in report.splitlines())


def check_incorrect_file(name, content):
    """Return the result for `content` in the file `name`. The other seven must pass."""
    if isinstance(content, str | bytes):
        write_file(f"src/{name}", content)
    else:
        np.savetxt(f"src/{name}", content)
    results = run_checker(expected_status=1)
    result = results.pop(name)
    if result.startswith("not compared"):
        assert results.pop("not checked") == "1 of 8 files"
    assert list(results.values()) == ["ok"] * 7
    return result


def test_correct_solution_passes_without_running_its_code(solution):
    write_file("src/linearclass/logreg.py", "raise SystemExit('it ran')")
    assert solution[ADJUSTED].max() > 1
    assert run_checker(expected_status=0) == dict.fromkeys(solution, "ok")
    report_from_src = run_expecting_success("cs229.check", "src")
    assert report_from_src == run_expecting_success("cs229.check", ".")


def test_tolerances_on_course_data(cs229_course_directory):
    solution = write_solution(cs229_course_directory)
    assert run_checker(expected_status=0) == dict.fromkeys(solution, "ok")
    np.savetxt(f"src/{POISSON}", predict_poisson_rates(step_size=1e-6))
    assert run_checker(expected_status=0)[POISSON] == "ok"
    result = check_incorrect_file(POISSON, predict_poisson_rates(tolerance=1e-3))
    assert result.startswith("differs by up to 0.")
    assert ";" not in result


@pytest.mark.parametrize("norm_order", [1, np.inf])
@pytest.mark.parametrize(
    "data_fixture", ["cs229_synthetic_directory", "cs229_course_directory"]
)
def test_damped_newton_solution_passes(request, data_fixture, norm_order):
    fit_damped = partial(fit_logreg, step_size=0.01, norm_order=norm_order)
    solution = write_solution(request.getfixturevalue(data_fixture), fit_damped)
    assert run_checker(expected_status=0) == dict.fromkeys(solution, "ok")


def test_adjusted_tolerance_is_divided_by_alpha(cs229_course_directory):
    def fit_scaled(x, y):
        return fit_logreg(x, y, step_size=3 / len(y))

    solution = write_solution(cs229_course_directory, fit_scaled)
    assert run_checker(expected_status=0) == dict.fromkeys(solution, "ok")
    values = solution[ADJUSTED] + 0.012  # 2e-3 / alpha is 0.0116
    assert check_incorrect_file(ADJUSTED, values).startswith("differs by up to 0.01")


@pytest.mark.parametrize("split", ["train", "test"])
def test_alpha_from_another_table_fails(cs229_course_directory, split):
    solution = write_solution(cs229_course_directory)
    theta = fit_logreg(*load_dataset("posonly/train"))
    x, y = load_dataset(f"posonly/{split}")
    alpha = predict_probabilities(x[y == 1], theta).mean()
    values = np.minimum(solution[NAIVE] / alpha, 1)
    assert check_incorrect_file(ADJUSTED, values).startswith("differs by up to")


@pytest.mark.parametrize(
    ("name", "fit", "split"),
    [(GDA, fit_gda, "test"), (LOGREG, fit_logreg, "test"), (GDA, fit_gda, "train")],
)
def test_predictions_for_another_table_name_it(
    cs229_course_directory, name, fit, split
):
    write_solution(cs229_course_directory)
    theta = fit(*load_dataset("linearclass/ds1_train"))
    x, _ = load_dataset(f"linearclass/ds1_{split}")
    assert check_incorrect_file(name, predict_probabilities(x, theta)).endswith(
        f"; it correctly predicts ds1_{split}.csv instead of ds1_valid.csv"
    )
    result = check_incorrect_file(name, predict_probabilities(x, 1.1 * theta))
    assert "correctly predicts" not in result


def test_rates_for_another_table_name_it(solution):
    header, *rows = read_file("src/poisson/valid.csv").splitlines()
    write_file("src/poisson/test.csv", "\n".join([header, *rows[::-1]]))
    result = check_incorrect_file(POISSON, solution[POISSON][::-1])
    assert result.endswith("; it correctly predicts test.csv instead of valid.csv")


@pytest.mark.parametrize("ddof", [0, 1])
def test_total_covariance_is_diagnosed(cs229_course_directory, ddof):
    write_solution(cs229_course_directory)
    x, y = load_dataset("linearclass/ds1_train")
    theta = fit_gda(x, y, ddof, is_total_covariance=True)
    x_valid, _ = load_dataset("linearclass/ds1_valid")
    result = check_incorrect_file(GDA, predict_probabilities(x_valid, theta))
    assert "; its sigma is the covariance of all rows about their common mean" in result
    for control_theta in (1.01 * theta, fit_gda(x, y, ddof=1)):
        values = predict_probabilities(x_valid, control_theta)
        assert ";" not in check_incorrect_file(GDA, values)


def test_collinear_table_gets_no_covariance_diagnosis(solution):
    rows = "1,1,0\n2,2,1\n3,3,0\n4,4,1\n"
    write_file("src/linearclass/ds1_train.csv", f"x_1,x_2,y\n{rows}")
    assert re.fullmatch("differs [^;]*", run_checker(expected_status=1)[GDA])


def test_gda_predictions_do_not_pass_as_logreg(cs229_course_directory):
    solution = write_solution(cs229_course_directory)
    gda_values = solution["linearclass/gda_pred_2.txt"]  # the two fits are similar
    result = check_incorrect_file("linearclass/logreg_pred_2.txt", gda_values)
    assert result.startswith("differs by up to 0.0058")
    assert result.endswith("; it contains the expected values of gda_pred_2.txt")


@pytest.mark.parametrize(("norm_order", "intercept"), [(1, 1), (2, 0), (np.inf, 1)])
def test_averaged_poisson_gradient_is_diagnosed(
    cs229_course_directory, norm_order, intercept
):
    shutil.copytree(cs229_course_directory / "poisson", "src/poisson")
    # Five times the step size and the tolerance stop at the same rates, sooner.
    rates = predict_poisson_rates(5e-5 / 2500, 5e-5, norm_order, intercept)
    np.savetxt(f"src/{POISSON}", rates)
    assert run_checker(expected_status=1)[POISSON].endswith(
        "stops before converging; sum the gradient over the rows instead"
    )


def test_gda_passes_with_a_note_only_if_classes_are_balanced(cs229_course_directory):
    write_solution(cs229_course_directory)
    report = run_expecting_success("cs229.check", ".")
    assert re.findall(r"(\w+).txt: ok; .* missing log prior", report) == [
        "gda_pred_1",
        "gda_pred_2",
    ]
    table_path = "src/linearclass/ds1_train.csv"
    write_file(table_path, "\n".join(read_file(table_path).splitlines()[:501]))
    theta = fit_gda(*load_dataset("linearclass/ds1_train"))
    x_valid, _ = load_dataset("linearclass/ds1_valid")
    np.savetxt(f"src/{GDA}", predict_probabilities(x_valid, theta))
    assert f"{GDA}: ok\n" in run_command("cs229.check", ".").stdout


def test_integer_format_is_diagnosed_as_truncation(cs229_course_directory):
    solution = write_solution(cs229_course_directory)
    for name, values in solution.items():
        np.savetxt(f"src/{name}", values, fmt="%d")
    for name, result in run_checker(expected_status=1).items():
        # The naive model's labels are all 0, like its truncated probabilities.
        prefix = "either it contains labels, or " if "naive" in name else ""
        assert f"; {prefix}the values are truncated to integers" in result


def test_other_case_is_named_although_some_tables_are_missing(solution):
    Path("src/linearclass/ds2_train.csv").unlink()
    np.savetxt(f"src/{LOGREG}", solution[GDA])
    result = run_checker(expected_status=1)[LOGREG]
    assert result.endswith("; it contains the expected values of gda_pred_1.txt")


def test_capped_probabilities_and_other_file_formats_pass(solution):
    np.savetxt(f"src/{ADJUSTED}", np.minimum(solution[ADJUSTED], 1))
    np.savetxt(f"src/{GDA}", [solution[GDA]], fmt="%.6f", delimiter=",")
    text = read_file(f"src/{LOGREG}")
    write_file(f"src/{LOGREG}", "\ufeff" + text.replace("\n", "\r\n\r\n"))
    assert set(run_checker(expected_status=0).values()) == {"ok"}


@pytest.mark.parametrize(
    ("name", "error"), [(LOGREG, 0.003), (GDA, 2e-5), (POISSON, 0.2)]
)
def test_largest_error_is_reported_with_its_row(solution, name, error):
    values = solution[name].copy()
    values[[2, 6]] += 0.7 * error, error
    result = check_incorrect_file(name, values)
    expected = f"differs by up to {error}, in row 7: found {values[6]:.6g}, "
    assert result.startswith(expected)
    assert ";" not in result


def test_gda_with_unbiased_covariance_fails(solution):
    theta = fit_gda(*load_dataset("linearclass/ds1_train"), ddof=1)
    values = predict_probabilities(load_dataset("linearclass/ds1_valid")[0], theta)
    assert check_incorrect_file(GDA, values).startswith("differs by up to 0.000")


def test_incorrect_adjusted_probability_above_one_fails(solution):
    values = np.where(solution[ADJUSTED] > 1, 7, solution[ADJUSTED])
    assert ": found 7, expected 1." in check_incorrect_file(ADJUSTED, values)


# Each has a file, a function of its correct values, and the end of the result.
DIAGNOSED_ERRORS = {
    "correct labels": (
        GDA,
        lambda p: p > 0.5,
        "only 0 and 1, not probabilities; "
        "0 of 100 labels differ from the expected ones",
    ),
    "three incorrect labels": (
        GDA,
        lambda p: (p > 0.5) ^ (np.arange(100) < 3),
        "; 3 of 100 labels differ from the expected ones",
    ),
    "adjusted labels": (
        ADJUSTED,
        lambda p: p > 0.5,
        "; 0 of 150 labels differ from the expected ones",
    ),
    "zeros as floats": (GDA, np.zeros_like, " labels differ from the expected ones"),
    "labels as integers": (
        GDA,
        lambda p: " ".join(map(str, 1 * (p > 0.5))),
        "; 0 of 100 labels differ from the expected ones",
    ),
    "truncated rates": (POISSON, np.trunc, '"%d"; save them as floats'),
    "truncated within the tolerance": (
        POISSON,
        lambda p: np.trunc(p + np.resize([0.05, -0.05], len(p))),
        '"%d"; save them as floats',
    ),
    "log-rates": (POISSON, np.log, "the log-rates theta . x; apply exp to them"),
    "1 - p": (GDA, lambda p: 1 - p, "1 - p, the probability of class 0"),
    "1 - p, adjusted": (ADJUSTED, lambda p: 1 - p, "the probability of class 0"),
    "training rows": (
        LOGREG,
        lambda p: np.tile(p, 8),
        "each row of ds1_train.csv or ds2_train.csv",
    ),
    "missing row": (
        GDA,
        lambda p: p[1:],
        "99 values for the 100 rows of ds1_valid.csv",
    ),
    "NaN": (POISSON, lambda p: [*p[:-2], np.nan, np.nan], "2 rows, first in row 249"),
    "empty": (POISSON, lambda p: "", "has 0 values for the 250 rows of valid.csv"),
    "header": (GDA, lambda p: "\np\n0.5", "1.txt:2: expected a number, found 'p'"),
    "binary": (
        GDA,
        lambda p: b"\x93NUMPY",
        ":1: expected a number, found '\ufffdNUMPY'",
    ),
}


@pytest.mark.parametrize("error_name", DIAGNOSED_ERRORS)
def test_known_error_is_diagnosed(solution, error_name):
    name, corrupt, expected_suffix = DIAGNOSED_ERRORS[error_name]
    assert check_incorrect_file(name, corrupt(solution[name])).endswith(expected_suffix)


@pytest.mark.parametrize(
    ("name", "corrupt"),
    [
        (POISSON, np.zeros_like),
        (POISSON, lambda p: p * np.inf),
        (POISSON, lambda p: p * 1000),
        (POISSON, lambda p: np.log(p + 1)),
        (POISSON, np.round),
        (POISSON, lambda p: np.trunc(p) - 1),
        (POISSON, lambda p: (p + np.trunc(p)) / 2),
        (GDA, lambda p: 1 - p**2),
    ],
    ids=[
        "rates of 0",
        "infinite rates",
        "huge rates",
        "nearly log-rates",
        "rounded rates",
        "below the truncated rates",
        "nearly truncated rates",
        "nearly 1 - p",
    ],
)
def test_unknown_error_gets_no_diagnosis(solution, name, corrupt):
    result = check_incorrect_file(name, corrupt(solution[name]))
    assert result.startswith("differs ")
    assert ";" not in result


def test_missing_prediction_files_fail_only_if_all_are_missing(solution):
    for path in Path("src").glob("*/*"):
        if path.name not in ("ds1_train.csv", "ds1_valid.csv", Path(LOGREG).name):
            path.unlink()
    not_done = dict.fromkeys(solution, "not done yet")
    assert run_checker(expected_status=0) == not_done | {
        LOGREG: "ok",
        "not checked": "7 of 8 files",
    }
    Path("src", LOGREG).unlink()
    assert run_checker(expected_status=1) == not_done | {"not checked": "8 of 8 files"}


def test_figures_without_predictions_are_reported(solution):
    for path in [*Path("src/posonly").glob("*.txt"), Path("src", POISSON)]:
        path.unlink()
    write_file("src/posonly/2a.PNG", "a figure")
    results = run_checker(expected_status=0)
    assert results[NAIVE] == (
        "not saved: found the figure '2a.PNG' but no predictions; save them "
        "with np.savetxt('posonly_naive_pred.txt', predictions)"
    )
    assert results[POISSON] == "not done yet"
    assert list(results.items())[-1] == ("not checked", "4 of 8 files")


def test_figure_needs_a_matching_name_if_other_predictions_exist(solution):
    Path("src", GDA).unlink()
    for name in ("logreg_pred_1.png", "gda_pred_2.png", "plot.png", "gda_1.py"):
        write_file(f"src/linearclass/{name}", "")
    assert run_checker(expected_status=0)[GDA] == "not done yet"
    write_file("src/linearclass/GDA_ds1.pdf", "")
    assert "the figure 'GDA_ds1.pdf' but" in run_checker(expected_status=0)[GDA]


def test_label_at_probability_of_one_half_is_not_counted_as_incorrect(solution):
    theta = fit_logreg(*load_dataset("linearclass/ds1_train"))
    x_1 = (0.004 - theta[0]) / theta[1]  # p = 0.501
    write_file("src/linearclass/ds1_valid.csv", f"x_1,x_2,y\n{x_1},0,1\n")
    write_file(f"src/{LOGREG}", "0.0\n")
    assert "; 0 of 1 labels differ" in run_checker(expected_status=1)[LOGREG]


def test_value_count_is_matched_with_any_table_in_the_directory(solution):
    write_file("src/posonly/valid.csv", "x_1,x_2,y\n" + "1,2,1\n" * 7)
    write_file("src/posonly/notes.csv", "an unrelated file\n" * 8)
    name = "posonly/posonly_true_pred.txt"
    np.savetxt(f"src/{name}", np.full(7, 0.5))
    assert run_checker(expected_status=1)[name] == (
        "has 7 values for the 150 rows of test.csv; "
        "that is one for each row of valid.csv"
    )


def test_other_prediction_files_are_listed_where_one_is_missing(solution):
    Path("src", GDA).rename("src/linearclass/gda_ds1_Predictions.txt")
    Path("src/linearclass/old_predictions").mkdir()
    write_file("src/linearclass/logreg_pred_1.txt.png", "a figure")
    write_file("src/linearclass/gda_pred_1.JPG", "a figure")
    write_file("src/poisson/old_pred.txt", "1\n")
    assert run_checker(expected_status=0) == dict.fromkeys(solution, "ok") | {
        GDA: "not done yet",
        "linearclass": "also contains 'gda_ds1_Predictions.txt'; "
        "only the file names above are checked",
        "not checked": "1 of 8 files",
    }


def test_unreadable_file_does_not_stop_remaining_checks(solution):
    Path("src", LOGREG).unlink()
    Path("src", LOGREG).mkdir()
    assert run_checker(expected_status=1) == dict.fromkeys(solution, "ok") | {
        LOGREG: f"not compared: src/{LOGREG}: Is a directory",
        "not checked": "1 of 8 files",
    }


def test_missing_or_invalid_table_is_reported(solution):
    Path("src/poisson/train.csv").unlink()
    write_file("src/posonly/valid.csv", "t,x_1,x_2,y\n1,2,3,0\n")
    write_file("src/linearclass/ds2_train.csv", "x_1,x_2,y\n1,2,1\n3,4,1\n")
    results = run_checker(expected_status=1)
    assert "poisson/train.csv: No such file" in results[POISSON]
    assert "valid.csv: there are no labelled positives" in results[ADJUSTED]
    assert "ds2_train.csv: every label is 1" in results["linearclass/gda_pred_2.txt"]
    assert results[LOGREG] == "ok"


def test_alpha_of_zero_is_reported(solution):
    write_file("src/posonly/valid.csv", "x_1,x_2,y\n-1e9,-1e9,1\n")
    assert "valid.csv: alpha is 0" in run_checker(expected_status=1)[ADJUSTED]


@pytest.mark.parametrize("directory", ["missing", "src/linearclass", f"src/{LOGREG}"])
def test_invalid_directory_is_rejected(solution, directory):
    error = run_expecting_error("cs229.check", directory)
    assert f"{directory}: expected a directory that contains" in error
