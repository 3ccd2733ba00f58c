"""Property-based tests: a command reads every row of a table, or exits with an error.

Set TABLE_SEEDS, such as 1000:5000, to run another range of seeds.
"""

import csv
import io
import os
import re
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from cs229.logreg import LogisticRegression
from tests.helpers.commands import (
    TEST_DATA,
    run_command,
    run_expecting_success,
    write_file,
)
from tests.helpers.generated_tables import (
    generate_numeric_table,
    generate_text_table,
    generate_wrong_argument,
)
from tests.helpers.synthetic import parse_report

SEEDS = range(*map(int, os.environ.get("TABLE_SEEDS", "0:80").split(":")))
SEED_GROUPS = [SEEDS[start::2] for start in range(2)]
REVIEW = ["sentiment", "review", "--force", "--output"]
MIN_SUCCESS_RATE = 0.4  # without options; rejecting every table must not pass


def run_on_table(table, *command):
    """Run `command` on `table`. Return its result, which may be a one-line error."""
    write_file("in", table.content)
    is_utf_8 = table.encoding.startswith("utf-8")
    result = run_command(
        *command, *([] if is_utf_8 else ["--encoding", table.encoding])
    )
    if result.returncode:
        assert result.returncode == 1
        assert re.fullmatch(r"error: in(:\d+)?: .*\n", result.stderr)
    return result


def check_preamble(table, report):
    """Assert that `report` lists exactly the preamble's lines of `table`."""
    actual = re.findall(r"(?m)above the header.*?((?:line \d+(?:, )?)+)$", report)
    expected = ", ".join(f"line {i + 1}" for i in range(len(table.preamble)))
    assert actual == ([expected] if expected else [])
    assert table.header or not table.preamble


def check_rows(table, rows):
    """Assert that the output `rows` start with the cells of every row of `table`."""
    width = len(table.rows[0])
    actual = [[re.sub("^'(?='*[-=+@])", "", c) for c in row[:width]] for row in rows]
    expected = [[re.sub("^'(?=[-=+@])", "", c) for c in row] for row in table.rows]
    assert actual == expected


def run_review(table, *options):
    """Review `table`, and check the rows of the output if there is one."""
    result = run_on_table(table, *REVIEW, "first", "in", *options)
    if not result.returncode:
        assert not result.stderr
        encoding = "utf-8-sig" if table.encoding == "utf-8" else table.encoding
        with open("first", encoding=encoding, newline="") as file:
            header, *rows = csv.reader(file, delimiter=table.delimiter)
        check_rows(table, rows)
        check_preamble(table, result.stdout)
        assert not table.header or header[:-4] == table.header
    return result


def review_twice(table, *options):
    """Also check the selected columns, and that a second review changes nothing."""
    result = run_review(table, *options)
    if result.returncode:
        return result
    (text,), (label,) = table.columns_by_option.values()
    report = parse_report(result.stdout.partition("\nline\tlabel\t")[0])
    assert report["text column"] == [table.get_argument(text)]
    assert report["label column"] == [table.get_argument(label)]
    counts = Counter(row[label] for row in table.rows if row[label] and row[text])
    assert {name: int(report[name][0]) for name in counts} == counts

    encoding = (
        [] if table.encoding.startswith("utf-8") else ["--encoding", table.encoding]
    )
    run_expecting_success(*REVIEW, "second", "first", *encoding, *options)
    assert Path("first").read_bytes() == Path("second").read_bytes()
    return result


def run_predict(table, *options):
    """Predict `table`, and check the rows of the output if there is one."""
    model = TEST_DATA / "version1.model"
    result = run_on_table(table, "sentiment", "predict", model, "in", *options)
    if not result.returncode:
        rows = list(csv.reader(io.StringIO(result.stdout), delimiter=table.delimiter))
        check_rows(table, rows[bool(table.header) :])
        check_preamble(table, result.stderr)
    return result


def run_logreg(table, *options):
    """Fit `table`, and check the predictions if there are any."""
    result = run_on_table(table, "cs229.logreg", "in", "in", "pred", *options)
    if not result.returncode:
        assert not result.stderr
        check_preamble(table, result.stdout)
        (label,), features = table.columns_by_option.values()
        x = [[float(row[j]) for j in features] for row in table.rows]
        labels = [row[label] for row in table.rows]
        y = [value == max(labels) for value in labels]
        expected = LogisticRegression().fit(x, y).predict(x)
        assert np.loadtxt("pred") == pytest.approx(expected)
    return result


def find_suggested_options(table, error):
    """Return the options in `error` that select the true header and columns."""
    reading = "there is none"
    if table.header:
        reading = re.escape(", ".join(map(repr, table.header))) + r"\)"
    match = re.search(rf"{reading}, give (--.*?)(\. If|$)", error)
    correct_options = table.get_correct_options()
    for suggestion in match[1].split(" or ") if match else []:
        options = shlex.split(suggestion)
        if options == correct_options[: len(options)]:
            return options
    return None


def check_table(table, run, *options):
    """Return whether `run` succeeds with `options`; check that errors are fixable."""
    error = run(table, *options).stderr
    if suggested_options := find_suggested_options(table, error):
        second_error = run(table, *suggested_options).stderr
        assert not second_error or "--features" in second_error
    if final_error := run(table, *table.get_correct_options()).stderr:
        # No option can turn these rows into a preamble, so they must be deleted.
        assert table.preamble
        assert not table.header or is_preamble_ambiguous(table), final_error
    return not error


def is_preamble_ambiguous(table):
    """Return whether the preamble resembles data, or the header has only one name."""
    has_unnamed_label = not table.header[table.columns_by_option["--label"][0]]
    return has_unnamed_label or any("300" in row for row in table.preamble)


@pytest.mark.parametrize("seeds", SEED_GROUPS)
@pytest.mark.usefixtures("few_batches")
def test_review_reads_every_row_or_suggests_options(seeds, subtests):
    success_count = 0
    for seed in seeds:
        with subtests.test(seed=seed):
            success_count += check_table(generate_text_table(seed), review_twice)
    assert success_count >= MIN_SUCCESS_RATE * len(seeds)


def test_logreg_reads_every_row_or_suggests_options(subtests):
    success_count = 0
    for seed in SEEDS:
        with subtests.test(seed=seed):
            table = generate_numeric_table(seed)
            options = table.get_correct_options()
            if table.header:
                options = [] if options[1] in "yY" else options[:2]
            else:
                options.remove("--no-header")
            success_count += check_table(table, run_logreg, *options)
            run_logreg(table)
    assert success_count >= MIN_SUCCESS_RATE * len(SEEDS)


@pytest.mark.parametrize("seeds", SEED_GROUPS)
def test_wrong_column_option_never_drops_a_row(seeds, subtests):
    for seed in seeds:
        with subtests.test(seed=seed):
            table = generate_text_table(seed)
            text, label = (
                f"{option}={generate_wrong_argument(seed, table, option)}"
                for option in ("--text", "--label")
            )
            (text_column,), (label_column,) = table.columns_by_option.values()
            run_review(table, text)
            run_review(table, label)
            run_review(table, text, "--label", table.get_argument(label_column))
            run_review(table, label, "--text", table.get_argument(text_column))
            run_predict(table, text)
            run_predict(table, "--text", table.get_argument(text_column))

            table = generate_numeric_table(seed)
            label = generate_wrong_argument(seed, table, "--label")
            if label not in ("1", "2", "3"):  # these are positions of other columns
                run_logreg(table, f"--label={label}")
