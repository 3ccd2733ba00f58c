"""Compare a student's predictions for Problem Set 1 with the expected ones.

It reads the files that the starter code saves, and runs none of the student's code.
"""

import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cs229.data.dataset import Dataset
from cs229.data.reading import read_regression_datasets
from cs229.data.tables import ReadOptions
from cs229.gda import GDA
from cs229.logreg import LogisticRegression
from cs229.poisson import PoissonRegression
from cs229.posonly import adjust_probabilities
from polarity_io.errors import CommandParser, InputError, run_program, wrap_os_errors
from polarity_io.names import sanitize_name

# The largest absolute error of a prediction. docs/cs229.md has the measurements.
TOLERANCES = {
    LogisticRegression: 2e-3,  # Newton steps times 0.01 stop up to 1e-3 away
    GDA: 1e-5,  # a closed form; dividing sigma by n - 1 changes it by 3e-4
    PoissonRegression: 0.1,  # a step size of 1e-6 stops up to 0.06 away
}
OK = "ok"
NOT_DONE = "not done yet"


class CheckCase(NamedTuple):
    """The model and the tables that produce one prediction file."""

    model_class: type[LogisticRegression | GDA | PoissonRegression]
    train_name: str
    evaluation_name: str
    label: str = "y"
    is_adjusted: bool = False


DS1 = "ds1_train.csv", "ds1_valid.csv"
DS2 = "ds2_train.csv", "ds2_valid.csv"
POSONLY = "train.csv", "test.csv"
CASES = {
    "linearclass/logreg_pred_1.txt": CheckCase(LogisticRegression, *DS1),
    "linearclass/logreg_pred_2.txt": CheckCase(LogisticRegression, *DS2),
    "linearclass/gda_pred_1.txt": CheckCase(GDA, *DS1),
    "linearclass/gda_pred_2.txt": CheckCase(GDA, *DS2),
    "posonly/posonly_true_pred.txt": CheckCase(LogisticRegression, *POSONLY, label="t"),
    "posonly/posonly_naive_pred.txt": CheckCase(LogisticRegression, *POSONLY),
    "posonly/posonly_adjusted_pred.txt": CheckCase(
        LogisticRegression, *POSONLY, is_adjusted=True
    ),
    "poisson/poisson_pred.txt": CheckCase(PoissonRegression, "train.csv", "valid.csv"),
}


def read_course_tables(paths: list[Path], case: CheckCase) -> list[Dataset]:
    """Read the features and the label of `case` from `paths`, training table first."""
    feature_count = 4 if case.model_class is PoissonRegression else 2
    options = ReadOptions(case.label, [f"x_{j + 1}" for j in range(feature_count)])
    return read_regression_datasets(list(map(str, paths)), options)


def read_predictions(path: Path) -> np.ndarray | None:
    """Read the numbers (n,) in `path`, separated by white space or commas.

    Return None if the file does not exist.
    """
    with wrap_os_errors(str(path)):
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except FileNotFoundError:
            return None
    values = []
    for line_number, line in enumerate(text.split("\n"), 1):
        for cell in line.replace(",", " ").split():
            try:
                values.append(float(cell))
            except ValueError:
                message = f"expected a number, found {cell[:30]!r}"
                raise InputError(f"{path}:{line_number}: {message}") from None
    return np.array(values)


def compute_expected_predictions(directory: Path, case: CheckCase) -> list[np.ndarray]:
    """Return each correct prediction vector of `case`, from the tables in `directory`.

    The adjusted probabilities h / alpha are correct both with and without a cap at 1.
    """
    paths = [directory / case.train_name, directory / case.evaluation_name]
    if case.is_adjusted:
        paths.append(directory / "valid.csv")
    train, evaluation, *alpha_datasets = read_course_tables(paths, case)
    try:
        model = case.model_class().fit(train.x, train.y)
    except ValueError as error:
        raise train.source.make_error(str(error)) from None
    h = model.predict(evaluation.x)
    if not case.is_adjusted:
        return [h]
    (valid,) = alpha_datasets
    if not (valid.y == 1).any():
        raise valid.source.make_error("there are no labelled positives")
    alpha = model.predict(valid.x[valid.y == 1]).mean()
    return [h / alpha, adjust_probabilities(h, alpha)]


def compare_predictions(
    actual: np.ndarray, candidates: list[np.ndarray], case: CheckCase
) -> str:
    """Return OK, or the difference of `actual` from the nearest of `candidates`."""
    if (is_nan := np.isnan(actual)).any():
        return f"has NaN in {is_nan.sum():,} rows, first in row {is_nan.argmax() + 1}"
    expected = min(candidates, key=lambda values: np.abs(actual - values).max())
    errors = np.abs(actual - expected)
    index = errors.argmax()
    if errors[index] <= TOLERANCES[case.model_class]:
        return OK
    message = (
        f"differs by up to {errors[index]:.2g}, in row {index + 1}: "
        f"found {actual[index]:.6g}, expected {expected[index]:.6g}"
    )
    diagnosis = diagnose_mismatch(actual, candidates, case)
    return f"{message}; {diagnosis}" if diagnosis else message


@np.errstate(over="ignore")
def diagnose_mismatch(
    actual: np.ndarray, candidates: list[np.ndarray], case: CheckCase
) -> str | None:
    """Return why `actual` matches none of `candidates`, if its values show why."""
    tolerance = TOLERANCES[case.model_class]

    def is_correct(values: np.ndarray) -> bool:
        return any(np.abs(values - other).max() <= tolerance for other in candidates)

    if case.model_class is PoissonRegression:
        if is_correct(np.exp(actual)):
            return "it contains the log-rates theta . x; apply exp to them"
    elif np.isin(actual, (0, 1)).all():
        probabilities = np.minimum(candidates[0], 1)
        # A probability within the tolerance of 0.5 may round to either label.
        error_count = np.sum(np.abs(actual - probabilities) > 0.5 + tolerance)
        return (
            "it contains only 0 and 1, not probabilities; "
            f"{error_count:,} of {len(actual):,} labels differ from the expected ones"
        )
    elif is_correct(1 - actual):
        return "it contains 1 - p, the probability of class 0"
    return None


def find_tables_by_row_count(
    directory: Path, case: CheckCase, row_count: int
) -> list[str]:
    """Return the tables for `case` in `directory` with `row_count` rows."""
    names = []
    for path in sorted(directory.glob("*.csv", case_sensitive=False)):
        with suppress(InputError):  # an unrelated or unreadable file
            _, dataset = read_course_tables([directory / case.train_name, path], case)
            if len(dataset.x) == row_count:
                names.append(sanitize_name(path.name))
    return names


def check_prediction_file(path: Path, case: CheckCase) -> str:
    """Return the result for the predictions of `case` at `path`."""
    actual = read_predictions(path)
    if actual is None:
        return NOT_DONE
    candidates = compute_expected_predictions(path.parent, case)
    row_count = len(candidates[0])
    if len(actual) == row_count:
        return compare_predictions(actual, candidates, case)
    message = (
        f"has {len(actual):,} values for the {row_count:,} rows of "
        f"{case.evaluation_name}"
    )
    if table_names := find_tables_by_row_count(path.parent, case, len(actual)):
        message += f"; that is one for each row of {' or '.join(table_names)}"
    return message


def find_unchecked_predictions(directory: Path) -> list[str]:
    """Return the names of the *pred* files in `directory` that are not in CASES."""
    return sorted(
        path.name
        for path in directory.glob("*pred*", case_sensitive=False)
        if path.is_file() and f"{directory.name}/{path.name}" not in CASES
    )


def find_source_directory(directory: Path) -> Path:
    """Return `directory` or its src, whichever contains the problems' directories."""
    for candidate in (directory / "src", directory):
        if any((candidate / name).parent.is_dir() for name in CASES):
            return candidate
    raise InputError(
        f"{directory}: expected a directory that contains linearclass, posonly or "
        "poisson, directly or in src"
    )


def main() -> None:
    parser = CommandParser(
        prog="python -m cs229.check",
        description="Check your predictions for Problem Set 1.",
    )
    parser.add_argument(
        "directory",
        metavar="DIR",
        type=Path,
        help="the problem set's directory, or its src directory",
    )
    directory = find_source_directory(parser.parse_args().directory.expanduser())

    results = {}
    for name, case in CASES.items():
        try:
            results[name] = check_prediction_file(directory / name, case)
        except InputError as error:  # continue with the remaining files
            results[name] = f"not compared: {error}"
        print(f"{name}: {results[name]}")

    missing_names = [name for name, result in results.items() if result == NOT_DONE]
    for subdirectory in dict.fromkeys(Path(name).parent for name in missing_names):
        if other_names := find_unchecked_predictions(directory / subdirectory):
            print(
                f"{subdirectory}: also contains {', '.join(map(repr, other_names))}; "
                "only the file names above are checked"
            )
    if set(results.values()) - {NOT_DONE} != {OK}:
        sys.exit(1)


if __name__ == "__main__":
    run_program(main)
