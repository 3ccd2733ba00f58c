"""Test review's audit against an independent calculation and the hidden true labels."""

import csv
import json
import pickle
import random
from functools import cache

import numpy as np
import pytest

import sentiment
from benchmarks import habits, rounds
from sentiment.data.previous_review import parse_audit_number, parse_probability
from tests.helpers.commands import (
    TEST_DATA,
    read_file,
    run_expecting_error,
    run_expecting_success,
    write_file,
)
from tests.helpers.synthetic import (
    build_noisy_rows,
    format_table,
    parse_report,
    solve_wilson_interval,
)

pytestmark = pytest.mark.usefixtures("few_batches")

ROWS = build_noisy_rows(0, {"a": 600, "b": 300, "c": 100}, signal_rate=0.2)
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


@cache
def review_initial_rows():
    return review_records(INITIAL_ROWS)[1]


def label_audit_rows(audit_numbers, records=None):
    """Sort reviewed records by audit, and label the rows with `audit_numbers`.

    By default they are the output for INITIAL_ROWS.
    """
    records = list(map(dict, records or review_initial_rows()))
    records.sort(key=lambda record: int(record["audit"] or 0) or 10**6)
    for number in audit_numbers:
        records[number - 1]["label"] = TRUE_LABELS[records[number - 1]["text"]]
    return records


def label_carried_rows(records):
    return [
        record | {"label": TRUE_LABELS[record["text"]]}
        if record["audit"] == "0"
        else record
        for record in records
    ]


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
    assert "label about 100 rows from number 1" in report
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
    assert [bool(row["audit"]) for row in output] == [
        not row["label"] for row in records
    ]


@pytest.mark.parametrize("size", [29, 30])
def test_accuracy_needs_30_rows(size):
    report, _ = review_records(label_audit_rows(range(1, size + 1)))
    assert ("expected accuracy" in parse_report(report)) == (size == 30)
    assert ("audit column, and has 29." in report) == (size == 29)


def parse_shares(report):
    """Map each label to its share's estimate and bounds."""
    return {
        key.removeprefix("share of "): parse_numbers(report, key)
        for key in parse_report(report)
        if key.startswith("share of ")
    }


def assert_shares_cover_truth(report):
    shares = parse_shares(report)
    for label, truth in {"a": 0.6, "b": 0.3, "c": 0.1}.items():
        assert shares[label][1] <= truth <= shares[label][2]


def test_sample_accumulates_over_rounds_whatever_the_row_order():
    records = None
    sizes = []
    for seed in range(3):
        records = label_audit_rows(range(1, 101), records)
        random.Random(seed).shuffle(records)
        report, output = review_records(records)
        sizes += parse_numbers(report, "share sample size")
        assert parse_report(report)["audit sample size"] == ["100"]
        assert_shares_cover_truth(report)
        assert [int(row["audit"]) + 100 for row in output if row["audit"]] == [
            int(row["audit"]) for row in records if not row["label"]
        ]
        records = output
    # A sixth of the rows were labelled before, and are in the sample too.
    assert sizes == pytest.approx([120, 240, 360], abs=15)


def test_shares_need_no_column_of_a_review():
    records = label_audit_rows(range(1, 101))
    expected = parse_shares(review_records(records)[0])
    report, _ = review_records(
        [{"text": x["text"], "label": x["label"]} for x in records]
    )
    assert parse_shares(report) == expected != {}
    assert parse_report(report)["audit result"][0] == "estimate"


def test_share_is_never_below_the_labelled_count():
    records = label_audit_rows(range(1, 41))
    for record in records:
        if TRUE_LABELS[record["text"]] == "b":
            record["label"] = "b"
    shares = parse_shares(review_records(records)[0])
    assert shares["b"][1] == 0.3 <= shares["b"][0]
    assert sum(share[0] for share in shares.values()) == pytest.approx(1, abs=2e-4)


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize("number", [1, 12])
def test_skipped_or_deleted_row_widens_the_bounds(number, is_deleted):
    records = label_audit_rows(set(range(1, 201)) - {number})
    correct_count = sum(row["label"] == row["predicted"] for row in records[:200])
    if is_deleted:
        del records[number - 1]
    report, output = review_records(records)
    expected = [
        correct_count / 199,
        solve_wilson_interval(correct_count, 200)[1],
        solve_wilson_interval(correct_count + 1, 200)[2],
    ]
    assert parse_numbers(report, "expected accuracy") == pytest.approx(
        expected, abs=1e-4
    )
    assert parse_report(report)["skipped rows in the audit sample"] == ["1"]
    assert_shares_cover_truth(report)
    if not is_deleted:
        assert int(parse_report(report)["skipped rows in the share sample"][0]) >= 1
        assert output[number - 1]["audit"] == "0"


def list_carried_texts(records):
    return sorted(record["text"] for record in records if record["audit"] == "0")


def test_skipped_rows_stay_carried_over_and_count_only_toward_the_shares():
    records = label_audit_rows(set(range(1, 61)) - {9, 10, 11, 12, 39})
    skipped_texts = sorted(x["text"] for x in records[:60] if not x["label"])
    report, records = review_records(records)
    assert parse_report(report)["rows with audit number 0"] == ["5"]
    numbers = sorted(int(record["audit"]) for record in records if record["audit"])
    assert numbers == [0] * 5 + list(range(1, len(numbers) - 4))
    assert review_records(records)[1] == records

    records = label_audit_rows(range(1, 51), records)
    correct_count = sum(x["label"] == x["predicted"] for x in records[:50])
    report, output = review_records(records)
    assert list_carried_texts(output) == skipped_texts
    later_report, output = review_records(label_carried_rows(records))
    assert list_carried_texts(output) == []
    for text in (report, later_report):
        assert parse_numbers(text, "expected accuracy") == pytest.approx(
            solve_wilson_interval(correct_count, 50), abs=1e-4
        )
    assert parse_report(report)["skipped rows in the share sample"][0] == "5"
    assert "skipped rows in the share sample" not in parse_report(later_report)


def test_finished_table_with_a_few_skipped_rows_is_one_sample():
    unlabelled_count = sum(not row["label"] for row in INITIAL_ROWS)
    records = label_audit_rows(set(range(1, unlabelled_count + 1)) - {5, 40})
    report, output = review_records(records)
    assert parse_numbers(report, "audit sample size") == [unlabelled_count - 2]
    assert {record["audit"] for record in output} == {"", "0"}
    assert review_records(output)[1] == output


def test_label_that_is_split_late_restarts_the_shares():
    _, records = review_records(label_audit_rows(range(1, 301)))
    records = label_audit_rows(range(1, 101), records)
    split_texts = {text for label, text in ROWS if label == "a" and len(text) % 4 == 0}
    for record in records[:100]:
        if record["text"] in split_texts:
            record["label"] = "new"
    report, _ = review_records(records)
    shares = parse_shares(report)
    share = len(split_texts) / len(ROWS)
    assert shares["new"][1] < share < shares["new"][2]
    assert shares["a"][1] < 0.6 - share < shares["a"][2]
    assert 80 < parse_numbers(report, "share sample size")[0] < 125
    assert "none of those is 'new'. If you introduced it later, recheck" in report

    for record in records:  # as the message advises
        if record["label"] and record["text"] in split_texts:
            record["label"] = "new"
    report, _ = review_records(records)
    assert parse_numbers(report, "share sample size")[0] > 400
    assert "recheck" not in report


@pytest.mark.parametrize("is_deleted", [False, True])
def test_report_says_that_emptied_predictions_cannot_be_scored(is_deleted):
    records = label_audit_rows(set(range(1, 101)) - {7})
    for record in records:
        record["predicted"] = ""
        if is_deleted:
            del record["predicted"]
    report, output = review_records(records)
    assert "expected accuracy" not in parse_report(report)
    assert "99 of the newly labelled rows have no prediction" in report
    assert_shares_cover_truth(report)
    assert (output[6]["audit"], all(x["predicted"] for x in output)) == ("0", True)


def test_row_with_no_prediction_counts_as_skipped():
    records = label_audit_rows(range(1, 101))
    errors = [x for x in records[:100] if x["label"] != x["predicted"]]
    for record in errors:
        record["predicted"] = ""
    report, _ = review_records(records)
    assert parse_numbers(report, "labelled rows with no prediction") == [len(errors)]
    assert parse_numbers(report, "expected accuracy") == pytest.approx(
        [1, solve_wilson_interval(100 - len(errors), 100)[1], 1], abs=1e-4
    )


def test_cleared_labels_are_no_rename():
    records = label_audit_rows(range(1, 101))
    expected = parse_numbers(review_records(records)[0], "expected accuracy")
    for i, record in enumerate(records):
        if not record["audit"] and i % 5 < 3:
            record["label"] = ""
    assert parse_numbers(review_records(records)[0], "expected accuracy") == expected


def append_rows(records, rows):
    return records + [dict.fromkeys(records[0], "") | {"text": x} for _, x in rows]


def test_doubled_table_says_what_to_label_to_restore_the_shares():
    _, records = review_records(INITIAL_ROWS[:500])
    records = append_rows(label_audit_rows(range(1, 101), records), ROWS[500:])
    report, records = review_records(records)
    assert parse_report(report)["audit sample size"] == ["100"]
    assert parse_shares(report) == {}
    carried_count = len(list_carried_texts(records[500:]))
    assert len(list_carried_texts(records)) == carried_count > 100
    assert f"the {carried_count} rows with number 0 to restore the shares" in report
    # The first numbers are a sample of the old rows and the appended ones alike.
    first_count = sum(0 < int(x["audit"]) <= 100 for x in records[500:])
    assert first_count == pytest.approx(55, abs=15)

    report, _ = review_records(label_carried_rows(records))
    assert parse_numbers(report, "share sample size")[0] > 100 + carried_count
    assert_shares_cover_truth(report)


@pytest.mark.parametrize("pending_count", [0, 29, 150])
def test_rows_appended_to_a_mostly_labelled_table_are_numbered(pending_count):
    rows = [
        {"text": text, "label": label * (i >= pending_count)}
        for i, (label, text) in enumerate(ROWS[:700])
    ]
    _, records = review_records(append_rows(review_records(rows)[1], ROWS[700:]))
    assert len(list_carried_texts(records)) <= (5 if pending_count == 150 else 0)


def test_rows_labelled_for_other_reasons_are_no_audit():
    report, _ = review_records(label_audit_rows(range(3, 300, 7)))
    assert "not measured yet" in report
    assert "expected accuracy" not in report


def test_report_says_why_an_audit_has_no_shares():
    report, _ = review_records(label_audit_rows(range(1, 51)), "--seed", 1)
    assert "expected accuracy" in parse_report(report)
    assert "The shares need 30 labels" in report


def test_honest_labels_of_exact_duplicates_are_not_taken_for_copied():
    rows = [
        {"text": f"CARD PAYMENT shop{chr(97 + i % 25)}x", "label": "abcd"[i % 25 % 4]}
        for i in range(1500)
    ]
    _, records = review_records(rows[:50] + [row | {"label": ""} for row in rows[50:]])
    report, _ = review_records(list(map(dict.__or__, records, rows, strict=True)))
    assert parse_numbers(report, "expected accuracy")[0] == 1


def test_carried_rows_restore_the_bounds_after_rows_are_appended():
    def measure_width(report):
        _, lower, upper = parse_shares(report)["a"]
        return upper - lower

    _, records = review_records(INITIAL_ROWS[:900])
    records = label_audit_rows(range(1, 201), records)
    original_width = measure_width(review_records(records)[0])
    appended = [dict.fromkeys(records[0], "") | row for row in INITIAL_ROWS[900:]]
    report, records = review_records(records + appended)
    assert parse_report(report)["unlabelled rows with no audit number"][0] == "100"
    assert measure_width(report) > 1.3 * original_width
    report, _ = review_records(label_carried_rows(records))
    assert measure_width(report) < original_width
    assert_shares_cover_truth(report)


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


@pytest.mark.parametrize(
    ("new_names", "remaining_count"),
    [
        pytest.param({"c": "other"}, 0, id="rename"),
        pytest.param({"a": "other", "b": "another"}, 0, id="rename the majority"),
        pytest.param({"c": "b"}, 0, id="merge"),
        pytest.param({"a": "b", "b": "a"}, 0, id="swap"),
        pytest.param({"b": "other"}, 1, id="one is left"),
        pytest.param({"b": "other"}, 5, id="five are left"),
    ],
)
def test_renamed_label_withholds_only_the_accuracy(new_names, remaining_count):
    records = label_audit_rows(range(1, 101))
    expected = parse_numbers(review_records(records)[0], "expected accuracy")
    renamed_records = [record for record in records if record["label"] in new_names]
    for record in renamed_records:
        record["label"] = new_names[record["label"]]
    for record in renamed_records[len(renamed_records) - remaining_count :]:
        record["label"] = "B."
    report, output = review_records(records)
    assert "expected accuracy" not in parse_report(report)
    assert f"renamed or merged: '{min(new_names)}" in report.lower()
    assert "\nNext: repeat the renaming in the predicted column of in.csv" in report
    assert {*new_names.values()} <= parse_shares(report).keys()
    assert list(output[0]) == list(records[0])

    for record in records:  # as the message advises
        record["predicted"] = new_names.get(record["predicted"], record["predicted"])
    accuracy = parse_numbers(review_records(records)[0], "expected accuracy")
    assert accuracy == expected or (new_names == {"c": "b"} and accuracy > expected)


def test_renamed_label_is_not_reported_without_an_audit():
    records = label_audit_rows([])
    for record in records:
        record["label"] = record["label"].replace("b", "other")
    report, _ = review_records(records)
    assert ("renamed" in report, "not measured yet" in report) == (False, True)


def test_prediction_in_another_letter_case_is_the_same_label():
    records = label_audit_rows(range(1, 51))
    expected = parse_numbers(review_records(records)[0], "expected accuracy")
    for record in records:
        record["predicted"] = record["predicted"].upper()
    assert parse_numbers(review_records(records)[0], "expected accuracy") == expected


def test_prediction_without_its_leading_zero_is_the_same_label():
    records = label_audit_rows(range(1, 51))
    expected = parse_numbers(review_records(records)[0], "expected accuracy")
    codes = {"a": "011", "b": "11", "c": "06", "": ""}
    for record in records:
        record["label"] = codes[record["label"]]
        record["predicted"] = codes[record["predicted"]].replace("06", "6")
    assert parse_numbers(review_records(records)[0], "expected accuracy") == expected


def test_latest_of_two_reviews_is_overwritten():
    names = ["predicted", "probability", "doubt", "audit"]
    records = [
        x | {f"{name}_2": x[name] for name in names} for x in label_audit_rows([])
    ]
    records[0]["label"] = "a"
    _, output = review_records(records)
    assert (output[0]["audit"], output[0]["audit_2"]) == ("1", "")


def test_label_column_is_never_taken_for_predictions():
    records = label_audit_rows([])
    _, output = review_records(records, "--label", "predicted")
    assert [x["predicted"] for x in output] == [x["predicted"] for x in records]
    assert "predicted_2" in output[0]


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param({"audit": lambda i: i + 1}, id="every row is numbered"),
        pytest.param({"audit": lambda i: 2024 if i % 2 else ""}, id="repeated numbers"),
        pytest.param({"audit": lambda i: "", "doubt": lambda i: "high"}, id="empty"),
    ],
)
def test_users_audit_column_is_kept(cells):
    records = [
        {"text": text, "label": label, "predicted": label}
        | {name: str(get_cell(i)) for name, get_cell in cells.items()}
        for i, (label, text) in enumerate(ROWS[:40])
    ]
    _, output = review_records(records)
    assert "audit_2" in output[0]


def test_label_of_two_rows_has_a_share_but_a_repeated_header_has_none():
    records = label_audit_rows(range(1, 101))
    records[3]["label"] = records[7]["label"] = "new"
    header = dict.fromkeys(records[0], "") | {"text": "text", "label": "label"}
    report, output = review_records([*records, header])
    shares = parse_shares(report)
    assert list(shares) == ["a", "b", "c", "new"]
    (sample_size,) = parse_numbers(report, "share sample size")
    assert shares["new"][0] == pytest.approx(2 / sample_size, abs=1e-3)
    assert sum(share[0] for share in shares.values()) == pytest.approx(1, abs=2e-4)
    assert output[-1]["audit"] == ""


def test_copied_predictions_withhold_the_accuracy_and_the_shares():
    records = label_audit_rows([])
    new_records = [record for record in records if not record["label"]]
    for record in new_records:
        record["label"] = record["predicted"]
    report, _ = review_records(records)
    expected_count = sum(1 - float(record["probability"]) for record in new_records)
    values = parse_report(report)
    assert values["errors that the probabilities imply"] == [f"{expected_count:.0f}"]
    assert values["errors among the new labels"] == ["0"]
    assert not {"expected accuracy", "share of a"} & values.keys()
    assert "as if they were copied" in report


@pytest.mark.parametrize("cell", ["0.97", "0,9700", "97%", "97,0 %"])
def test_probability_may_be_reformatted(cell):
    assert parse_probability(cell) == pytest.approx(0.97)


def test_only_a_reviews_audit_column_is_reported_as_changed():
    report, _ = review_records([row | {"audit": "passed"} for row in INITIAL_ROWS])
    assert "missing or changed" not in report
    records = label_audit_rows(range(1, 51))
    report, _ = review_records([record | {"audit": "done"} for record in records])
    assert "missing or changed" in report
    for record in records:
        del record["audit"]
    assert "missing or changed" in review_records(records)[0]


def test_table_with_20_unlabelled_rows_is_not_told_to_label_30():
    rows = [{"text": x, "label": y * (i >= 20)} for i, (y, x) in enumerate(ROWS[:100])]
    report, _ = review_records(rows)
    assert (
        "Next: finish the 20 unlabelled rows of out.csv, too few for an audit" in report
    )


@pytest.mark.parametrize(
    ("labels", "missing_count"),
    [("", 6), ("a", 5), ("aaaa", 3), ("aab", 3), ("aaaabbc", 1), ("a" * 18 + "b", 2)],
)
def test_error_says_how_many_labels_to_add(labels, missing_count):
    rows = [[text, labels[i : i + 1]] for i, (_, text) in enumerate(ROWS[:20])]
    write_file("in.csv", format_table([["text", "label"], *rows]))
    error = run_expecting_error("sentiment", "review", "in.csv", "--output", "out.csv")
    assert f"label at least {missing_count} more" in error


@pytest.mark.parametrize("release", ["5.0.0", "6.0.0"])
def test_table_of_earlier_release_keeps_its_cells_and_gives_the_accuracy(release):
    fixture = pickle.loads((TEST_DATA / f"review-{release}.pickle").read_bytes())
    with open(TEST_DATA / f"reviewed-{release}.csv", encoding="utf-8-sig") as file:
        records = list(csv.DictReader(file))
    sample = []
    for record, label in zip(records, fixture["true_labels"], strict=True):
        if record["audit"] and int(record["audit"]) <= 35:
            record["label"] = label
            sample.append(label == record["predicted"])
    report, output = review_records(records)
    assert [list(x.items())[:2] for x in output] == [
        list(x.items())[:2] for x in records
    ]
    assert list(output[0]) == list(records[0])
    expected = pytest.approx(solve_wilson_interval(sum(sample), 35), abs=1e-4)
    assert parse_numbers(report, "expected accuracy") == expected

    labels = [record["label"] for record in records]
    review = sentiment.review(fixture["texts"], labels, previous=fixture["review"])
    assert [review.expected_accuracy, *review.accuracy_interval] == expected


def test_upgrade_step_carries_over_the_rows_skipped_with_6_0_0():
    with open(TEST_DATA / "reviewed-6.0.0.csv", encoding="utf-8-sig") as file:
        records = list(csv.DictReader(file))
    numbers = [record["audit"] and int(record["audit"]) - 4 for record in records]
    expected = [str(x and max(x, 0)) for x in numbers]
    for record in records:
        if record["audit"] in ("1", "2", "3", "4"):
            record["audit"] = "0"
    assert [record["audit"] for record in review_records(records)[1]] == expected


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
    correct_count = round(50 * parse_numbers(report, "expected accuracy")[0])
    accuracy, lower, upper = solve_wilson_interval(correct_count, 50)
    figure = read_file("figure.svg")
    assert f"{accuracy:.1%} ({lower:.1%} to {upper:.1%}; 50 rows)" in figure
    assert "labelled texts, each held out" in figure


def test_fully_labelled_table_has_exact_shares():
    report, _ = review_records([{"text": x, "label": y} for y, x in ROWS[:100]])
    share = [y for y, _ in ROWS[:100]].count("a") / 100
    assert parse_numbers(report, "share of a") == [share] * 3
    assert "not measured" not in report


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
    assert [second.share_sample_size] == parse_numbers(report, "share sample size")
    assert [second.expected_accuracy, *second.accuracy_interval] == pytest.approx(
        parse_numbers(report, "expected accuracy"), abs=1e-4
    )
    expected_shares = [parse_numbers(report, f"share of {label}") for label in "abc"]
    assert np.column_stack([second.shares, second.share_intervals]) == pytest.approx(
        np.array(expected_shares), abs=1e-4
    )
    with pytest.raises(ValueError, match="same texts, in the same order"):
        sentiment.review(texts[::-1], labels[::-1], previous=first)


def test_python_audit_rejects_typed_labels_and_withholds_renamed_ones():
    texts = [text for _, text in ROWS] + [" "]
    number_by_label = {"a": 0, "b": 1, "c": 2}
    labels = [number_by_label.get(row["label"]) for row in INITIAL_ROWS] + [None]
    first = sentiment.review(texts, labels)
    for row in np.argsort(first.audit)[:60]:
        labels[row] = str(number_by_label[ROWS[row][0]])  # as input() returns it
    with pytest.raises(ValueError, match="several types"):
        sentiment.review(texts, labels, previous=first)

    labels = [label if label is None else int(label) for label in labels]
    second = sentiment.review([*texts, "a1"], [*labels, None], previous=first)
    assert (second.expected_accuracy > 0.6, second.unnumbered_count) == (True, 1)
    renamed = [7 if label == 1 else label for label in labels]
    second = sentiment.review(texts, renamed, previous=first)
    assert (second.expected_accuracy, len(second.shares)) == (None, 3)
    assert second.withheld_reason.endswith("renamed or merged: '1'.")


def test_python_carries_over_skipped_and_appended_rows():
    texts = [text for _, text in ROWS]
    labels = [row["label"] for row in INITIAL_ROWS[:800]]
    first = sentiment.review(texts[:800], labels)
    rows = np.argsort(first.audit)[:60].tolist()
    skipped_row = rows.pop(20)
    for row in rows:
        labels[row] = ROWS[row][0]
    second = sentiment.review(texts, labels + [None] * 200, previous=first)
    assert np.flatnonzero(second.audit[:800] == 0).tolist() == [skipped_row]
    assert np.sum(second.audit[800:] == 0) == pytest.approx(19, abs=10)
    assert (second.audit_sample_size, second.audit_skipped_count) == (59, 1)


@pytest.mark.parametrize("name", habits.HABITS)
def test_intervals_cover_truth_for_each_habit(monkeypatch, name):
    monkeypatch.setattr(rounds, "INITIAL_LABEL_COUNT", 110)
    monkeypatch.setattr(habits, "INITIAL_LABEL_COUNT", 60)  # of a keyword or class
    monkeypatch.setattr(rounds, "LABELS_PER_ROUND", 70)
    monkeypatch.setattr("sentiment.model.sgd.MAX_EPOCHS", 3)
    habit = habits.HABITS[name]
    intervals = []
    for seed in range(6):
        rows = rounds.sample_rows(ROWS, seed % 3 == 2, random.Random(seed))
        intervals += rounds.run_trial(rows, habit, seed)
    for figure in ["shares", "accuracy"][: len(habit.table_fractions)]:
        values = [interval[1:] for interval in intervals if interval.figure == figure]
        coverage, width = np.mean(values, axis=0)
        assert len(values) >= 6
        assert coverage >= 0.83
        assert width < 0.45
