"""Test review's audit against an independent calculation and the hidden true labels."""

import csv
import json
import random
from collections import Counter

import numpy as np
import pytest

import sentiment
from benchmarks import rounds
from sentiment.data.previous_review import parse_audit_number
from tests.helpers.commands import read_file, run_expecting_success, write_file
from tests.helpers.synthetic import (
    format_table,
    make_noisy_rows,
    parse_report,
    solve_wilson_interval,
)

ROWS = make_noisy_rows(0, {"a": 600, "b": 300, "c": 100}, signal_rate=0.2)
random.Random(0).shuffle(ROWS)
TRUE_LABELS = {text: label for label, text in ROWS}
# The first 100 rows are labelled, and the rare class also in the next 700.
INITIAL_ROWS = [
    {"text": text, "label": label if i < (800 if label == "c" else 100) else ""}
    for i, (label, text) in enumerate(ROWS)
]


def review_records(records, *options):
    """Run review on the dicts `records`; return its report and its output records."""
    rows = [list(records[0]), *(record.values() for record in records)]
    write_file("in.csv", format_table(rows))
    report = run_expecting_success(
        "sentiment", "review", "in.csv", "--output", "out.csv", "--force", *options
    )
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        return report, list(csv.DictReader(file))


def label_audit_rows(audit_numbers):
    """Review INITIAL_ROWS, sort by audit, and label the rows with `audit_numbers`."""
    _, records = review_records(INITIAL_ROWS)
    records.sort(key=lambda record: int(record["audit"] or 10**6))
    for number in audit_numbers:
        records[number - 1]["label"] = TRUE_LABELS[records[number - 1]["text"]]
    return records


def parse_numbers(report, key):
    """Return the cells after `key` in `report`, as floats."""
    return list(map(float, parse_report(report)[key]))


def test_audit_column_is_seeded_permutation_of_unlabelled_rows():
    extra_rows = [{"text": " ", "label": ""}, {"text": "a1 a2", "label": "typo"}]
    report, records = review_records(INITIAL_ROWS + extra_rows)
    numbers = [int(record["audit"]) for record in records if record["audit"]]
    assert [bool(record["audit"]) for record in records] == [
        *(not row["label"] for row in INITIAL_ROWS),
        False,
        False,
    ]
    assert sorted(numbers) == list(range(1, len(numbers) + 1)) != numbers
    _, reseeded = review_records(INITIAL_ROWS, "--seed", 1)
    assert [int(record["audit"]) for record in reseeded if record["audit"]] != numbers
    assert not {"expected accuracy", "share of a"} & parse_report(report).keys()
    assert "200 rows give about ±7 points" in report
    assert parse_report(report)["unlabelled rows predicted"] == [str(len(numbers))]
    assert parse_report(report)["output"] == ["out.csv"]


def test_estimates_compare_labels_with_input_predictions():
    records = label_audit_rows(range(1, 81))
    records[0]["label"] = records[0]["label"].upper()
    records[1]["label"] = "new"  # a rare label is excluded from training only
    # Rows that were labelled for another reason are not in the sample.
    for record in records[100:]:
        if record["audit"] and record["predicted"] != TRUE_LABELS[record["text"]]:
            record["label"] = TRUE_LABELS[record["text"]]
    report, output = review_records(records)

    sample = records[:80]
    correct_count = sum(row["label"].lower() == row["predicted"] for row in sample)
    assert parse_numbers(report, "expected accuracy") == pytest.approx(
        solve_wilson_interval(correct_count, 80), abs=1e-4
    )
    assert parse_report(report)["audit sample size"] == ["80"]
    assert "predictions in the input file" in report
    exact_counts = Counter(row["label"] for row in INITIAL_ROWS)
    sample_counts = Counter(row["label"].lower() for row in sample)
    for label in "abc":
        proportion = solve_wilson_interval(sample_counts[label], 80)
        expected = (exact_counts[label] + exact_counts[""] * proportion) / len(ROWS)
        assert parse_numbers(report, f"share of {label}") == pytest.approx(
            expected, abs=1e-4
        )
    assert [bool(row["audit"]) for row in output] == [
        not row["label"] for row in records
    ]


@pytest.mark.parametrize("size", [29, 30])
def test_estimates_need_30_rows(size):
    report, _ = review_records(label_audit_rows(range(1, size + 1)))
    has_estimates = {"expected accuracy", "share of a"} <= parse_report(report).keys()
    assert has_estimates == (size == 30) == ("share of b" in report)
    assert ("audit number 30 is" in report) == (size == 29)


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("number", [1, 12, 41])
def test_skipped_or_deleted_row_ends_sample_and_is_named(number, is_deleted):
    records = label_audit_rows(set(range(1, 101)) - {number})
    if is_deleted:
        del records[number - 1]
    report, _ = review_records(records)
    assert f"audit number {number} is unlabelled or deleted" in report
    assert "Sort the output" not in report
    expected_size = ["40"] if number == 41 else None
    assert parse_report(report).get("audit sample size") == expected_size


def test_rows_labelled_for_other_reasons_are_not_reported_as_a_skip():
    report, _ = review_records(label_audit_rows(range(3, 300, 7)))
    assert "Sort the output" in report
    assert "audit number" not in report


def test_appended_unlabelled_rows_widen_share_bounds():
    records = label_audit_rows(range(1, 201))
    original_report, _ = review_records(records)
    empty_record = dict.fromkeys(records[0], "")
    appended = [empty_record | {"text": f"c1 c2 {i}"} for i in range(1000)]
    report, _ = review_records(records + appended)
    _, lower, upper = parse_numbers(original_report, "share of c")
    assert parse_numbers(report, "share of c")[1:] == pytest.approx(
        [lower / 2, upper / 2 + 0.5], abs=1e-4
    )
    assert parse_report(report)["unlabelled rows with no audit number"][0] == "1000"


@pytest.mark.parametrize(
    ("column", "template"),
    [("audit", "{:.1f}"), ("doubt", "{:.2f}"), ("probability", "{:.0%}")],
)
def test_audit_accepts_reformatted_numbers(column, template):
    records = label_audit_rows(range(1, 51))
    expected_report, expected_output = review_records(records)
    for record in records:
        record[column] = record[column] and template.format(float(record[column]))
    assert review_records(records) == (expected_report, expected_output)
    assert parse_report(expected_report)["audit sample size"] == ["50"]


@pytest.mark.parametrize("cell", ["1234", "1,234", "1.234", "1 234", "1234.0"])
def test_audit_number_may_have_thousands_separator(cell):
    assert parse_audit_number(cell) == 1234


def test_appended_labelled_rows_do_not_prevent_audit_of_finished_table():
    unlabelled_count = sum(not row["label"] for row in INITIAL_ROWS)
    records = label_audit_rows(range(1, unlabelled_count + 1))
    empty_record = dict.fromkeys(records[0], "")
    appended = [empty_record | {"text": f"c1 {i}", "label": "c"} for i in range(100)]
    report, _ = review_records(records + appended)
    assert parse_report(report)["audit sample size"] == [str(unlabelled_count)]


def test_copied_row_is_audited_once():
    records = label_audit_rows(range(1, 51))
    report, _ = review_records([records[7], *records])
    assert parse_report(report)["audit sample size"] == ["50"]


def test_renamed_label_is_not_counted_as_an_error():
    records = label_audit_rows(range(1, 101))
    for record in records:
        record["label"] = record["label"].replace("c", "other")
    report, output = review_records(records)
    assert "expected accuracy" not in parse_report(report)
    assert "a label was renamed" in report
    assert list(output[0]) == list(records[0])


def test_audit_of_json_lines():
    write_file("in.jsonl", "".join(json.dumps(row) + "\n" for row in INITIAL_ROWS))
    run_expecting_success("sentiment", "review", "in.jsonl", "--output", "a.jsonl")
    records = list(map(json.loads, read_file("a.jsonl").splitlines()))
    sample = [record for record in records if record["audit"] in range(1, 41)]
    for record in sample:
        record["label"] = record["predicted"]
    write_file("a.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    report = run_expecting_success(
        "sentiment", "review", "a.jsonl", "--output", "b.jsonl"
    )
    assert parse_numbers(report, "expected accuracy") == pytest.approx(
        solve_wilson_interval(40, 40), abs=1e-4
    )


def test_figure_title_gives_audited_accuracy():
    report, _ = review_records(label_audit_rows(range(1, 51)), "--plot", "figure.svg")
    accuracy, lower, upper = parse_numbers(report, "expected accuracy")
    figure = read_file("figure.svg")
    assert f"{accuracy:.1%} ({lower:.1%} to {upper:.1%}; 50 rows)" in figure
    assert "labelled texts, each held out" in figure


def test_fully_labelled_table_has_nothing_to_audit():
    report, _ = review_records([{"text": x, "label": y} for y, x in ROWS[:100]])
    assert "audit" not in report


def test_python_audit_matches_command():
    texts = [text for _, text in ROWS]
    # Integer labels become floats when a pandas column gains missing values.
    number_by_label = {"a": 1, "b": 2, "c": 3}
    labels = [number_by_label.get(row["label"]) for row in INITIAL_ROWS]
    first = sentiment.review(texts, labels)
    assert (first.expected_accuracy, first.shares) == (None, None)
    assert (first.accuracy_interval, first.share_intervals) == (None, None)
    for row in np.argsort(first.audit)[:60]:
        labels[row] = number_by_label[ROWS[row][0]]
    second = sentiment.review(texts, np.array(labels, float), previous=first)

    report, _ = review_records(label_audit_rows(range(1, 61)))
    assert second.audit_sample_size == 60
    assert [second.expected_accuracy, *second.accuracy_interval] == pytest.approx(
        parse_numbers(report, "expected accuracy"), abs=1e-4
    )
    expected_shares = [parse_numbers(report, f"share of {label}") for label in "abc"]
    assert np.column_stack([second.shares, second.share_intervals]) == pytest.approx(
        np.array(expected_shares), abs=1e-4
    )
    with pytest.raises(ValueError, match="same texts, in the same order"):
        sentiment.review(texts[::-1], labels[::-1], previous=first)


def test_intervals_cover_truth_for_every_initial_selection(monkeypatch):
    monkeypatch.setattr(rounds, "ROW_COUNT", 900)
    monkeypatch.setattr(rounds, "INITIAL_LABEL_COUNT", 110)
    monkeypatch.setattr(rounds, "AUDIT_LABEL_COUNT", 100)
    monkeypatch.setattr("sentiment.model.folds.MIN_BATCH_COUNT", 10)  # for speed
    trials = [
        rounds.run_trial(ROWS, selection, seed)
        for selection in rounds.INITIAL_SELECTIONS
        for seed in range(8)
    ]
    result = rounds.average_trials(trials)
    assert min(result.accuracy_coverage, result.share_coverage) >= 0.9
    assert max(result.accuracy_width, result.share_width) < 0.2
