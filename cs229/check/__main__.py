"""Compare a student's predictions for Problem Set 1 with the expected ones.

It reads the files that the starter code saves, and runs none of the student's code.
"""

import sys
from pathlib import Path

import numpy as np

from cs229.check.cases import (
    CASES,
    CheckCase,
    ExpectedPredictions,
    compute_expected_predictions,
)
from cs229.check.diagnosis import diagnose_mismatch, diagnose_table
from cs229.check.predictions import PredictionFile, read_predictions
from cs229.gda import GDA
from polarity_io.errors import CommandParser, InputError, run_program

OK = "ok"
OK_WITH_BALANCED_CLASSES = (
    "ok; but phi is 0.5, so predictions cannot show a missing log prior or swapped "
    "class counts; try the unbalanced example in docs/cs229-answers.md"
)
NOT_DONE = "not done yet"
NOT_SAVED = "not saved"
NOT_COMPARED = "not compared"
FIGURE_EXTENSIONS = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg")


def describe_mismatch(actual: PredictionFile, expected: ExpectedPredictions) -> str:
    """Return the largest difference from the nearest candidate, and any known cause."""
    values = actual.values
    if (is_nan := np.isnan(values)).any():
        return f"has NaN in {is_nan.sum():,} rows, first in row {is_nan.argmax() + 1}"
    nearest = min(expected.candidates, key=lambda other: np.abs(values - other).max())
    errors = np.abs(values - nearest)
    index = errors.argmax()
    message = (
        f"differs by up to {errors[index]:.2g}, in row {index + 1}: "
        f"found {values[index]:.6g}, expected {nearest[index]:.6g}"
    )
    diagnosis = diagnose_mismatch(actual, expected)
    return f"{message}; {diagnosis}" if diagnosis else message


def describe_missing_file(path: Path) -> str:
    """Distinguish a problem that is not done from one that saves only figures."""
    # Beside other predictions, the name must match: *gda*1* for gda_pred_1.txt.
    name_pattern = path.stem.replace("_pred", "").replace("_", "*")
    pattern = f"*{name_pattern}*" if any(path.parent.glob("*_pred*.txt")) else "*"
    paths = path.parent.glob(pattern, case_sensitive=False)
    figures = [file.name for file in paths if file.suffix.lower() in FIGURE_EXTENSIONS]
    if not figures or find_unchecked_predictions(path.parent):
        return NOT_DONE
    return (
        f"{NOT_SAVED}: found the figure {min(figures)!r} but no predictions; "
        f"save them with np.savetxt({path.name!r}, predictions)"
    )


def check_prediction_file(path: Path, case: CheckCase) -> str:
    """Return the result to print after the file's name."""
    actual = read_predictions(path)
    if actual is None:
        return describe_missing_file(path)
    expected = compute_expected_predictions(path.parent, case)
    if expected.is_within_tolerance(actual.values):
        if case.model_class is GDA and expected.train.y.mean() == 0.5:
            return OK_WITH_BALANCED_CLASSES
        return OK
    value_count = len(actual.values)
    row_count = len(expected.evaluation.x)
    if value_count == row_count:
        return describe_mismatch(actual, expected)
    message = (
        f"has {value_count:,} values for the {row_count:,} rows of "
        f"{case.evaluation_name}"
    )
    diagnosis = diagnose_table(actual, case)
    return f"{message}; {diagnosis}" if diagnosis else message


def find_unchecked_predictions(directory: Path) -> list[str]:
    """Return the *pred* files that may be predictions saved under another name."""
    return sorted(
        path.name
        for path in directory.glob("*pred*", case_sensitive=False)
        if path.is_file()
        and path.suffix.lower() not in FIGURE_EXTENSIONS
        and f"{directory.name}/{path.name}" not in CASES
    )


def find_source_directory(directory: Path) -> Path:
    """Accept either the problem set's directory or its src."""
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
            results[name] = f"{NOT_COMPARED}: {error}"
        print(f"{name}: {results[name]}")

    missing_names = [name for name, result in results.items() if result == NOT_DONE]
    for subdirectory in dict.fromkeys(Path(name).parent for name in missing_names):
        if other_names := find_unchecked_predictions(directory / subdirectory):
            print(
                f"{subdirectory}: also contains {', '.join(map(repr, other_names))}; "
                "only the file names above are checked"
            )
    statuses = [result.partition(":")[0] for result in results.values()]
    if unchecked_count := sum(map(statuses.count, (NOT_DONE, NOT_SAVED, NOT_COMPARED))):
        print(f"not checked: {unchecked_count} of {len(CASES)} files")
    completed_statuses = set(statuses) - {NOT_DONE, NOT_SAVED}
    if not completed_statuses or completed_statuses - {OK, OK_WITH_BALANCED_CLASSES}:
        sys.exit(1)


if __name__ == "__main__":
    run_program(main)
