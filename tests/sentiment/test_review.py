"""Test the review command's output table, and its report and figure against it."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest

import sentiment
from sentiment.__main__ import main
from sentiment.model import base_models, training
from sentiment.model.base_models import compute_batch_logits
from sentiment.model.calibration import fit_calibration
from tests.helpers.commands import (
    SAMPLE_DIRECTORY,
    TEST_DATA,
    read_file,
    run_command,
    run_expecting_error,
    run_expecting_success,
    run_on_terminal,
    write_file,
)
from tests.helpers.synthetic import (
    build_noisy_rows,
    format_table,
    parse_report,
    solve_wilson_interval,
)

ADDED_COLUMNS = ["predicted", "probability", "doubt", "audit"]
LABELLED_ROWS = build_noisy_rows(0, {"a": 150, "b": 100, "c": 50}, signal_rate=0.25)
TEST_ROWS = build_noisy_rows(1, {"a": 100, "b": 100, "c": 100}, signal_rate=0.25)
ROWS = LABELLED_ROWS + [["", text] for _, text in TEST_ROWS]


def run_review_command(rows, *options):
    """Run review on `rows` with `options`; return the report and the output records."""
    write_file("in.csv", format_table([["label", "text"], *rows]))
    report = run_expecting_success(
        "sentiment", "review", "in.csv", "--output", "out.csv", *options
    )
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        return report, list(csv.DictReader(file))


def call_review_api(rows):
    """Call sentiment.review() on `rows`, in which an empty label means unlabelled."""
    return sentiment.review([text for _, text in rows], [y or None for y, _ in rows])


def test_output_table_has_every_record_and_matches_api_probabilities():
    _, table = run_review_command([*ROWS, ["a", ""]])
    review = call_review_api(ROWS)
    assert [[row["label"], row["text"]] for row in table[:-1]] == ROWS
    assert [table[-1][name] for name in ADDED_COLUMNS] == ["", "", "", ""]
    for row, probabilities in zip(table[:-1], review.probabilities, strict=True):
        label_index = "abc".index(row["label"] or row["predicted"])
        second, first = sorted(probabilities)[-2:]
        doubt = (
            1 - probabilities[label_index] if row["label"] else (1 - first + second) / 2
        )
        expected = [
            "abc"[probabilities.argmax()],
            f"{probabilities.max():.4f}",
            f"{doubt:.4f}",
        ]
        assert [row[name] for name in ADDED_COLUMNS[:3]] == expected


def test_unlabelled_rows_are_predicted_by_model_trained_on_all_labels():
    model = sentiment.train(*zip(*(row[::-1] for row in LABELLED_ROWS), strict=True))
    expected = model.probabilities([text for _, text in TEST_ROWS])
    assert call_review_api(ROWS).probabilities[300:] == pytest.approx(expected)


def test_out_of_fold_predictions_do_not_leak_row_or_its_duplicates():
    # The texts have no signal, so only memorization can exceed chance accuracy.
    rows = build_noisy_rows(0, {"a": 200, "b": 200}, signal_rate=0, word_count=30)
    review = call_review_api(rows + [[label, text.upper()] for label, text in rows])
    assert 0.4 < np.mean(review.doubt < 0.5) < 0.6
    texts = [text for _, text in rows]
    assert np.mean(np.array(review.model.predict(texts)) == [y for y, _ in rows]) > 0.9


def test_mislabelled_rows_have_highest_doubt():
    rows = build_noisy_rows(0, {"a": 200, "b": 200}, signal_rate=0.5)
    mislabelled_indices = range(0, 200, 20)
    for i in mislabelled_indices:
        rows[i][0] = "b"
    report, _ = run_review_command(rows)
    report_lines = report.partition("\ttext\trow in the output\n")[2].splitlines()
    reported_rows = [line.split("\t") for line in report_lines]
    assert sorted(int(cells[0]) - 2 for cells in reported_rows) == list(
        mislabelled_indices
    )
    for line_number, label, prediction, _, text, _ in reported_rows:
        assert (label, prediction, text[:20]) == (
            "b",
            "a",
            rows[int(line_number) - 2][1][:20],
        )


def test_doubt_is_1_for_unlabelled_out_of_vocabulary_text_and_rare_label():
    rows = [[label, f"{text}, {text}!"] for label, text in LABELLED_ROWS]
    atypical_rows = [["", "Привет, друг!"], ["a", "Купите сейчас!"], ["aa", "a1 a2"]]
    report, table = run_review_command([*rows, *atypical_rows, ["", "a1 Привет"]])
    assert [row["doubt"] == "1.0000" for row in table[-4:]] == [
        True,
        False,
        True,
        False,
    ]
    assert "a stray label, left out\taa\tline 304\n" in report


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl"])
def test_second_review_overwrites_added_columns(extension):
    first_path, second_path, expected_path = (
        f"{name}.{extension}" for name in ("first", "second", "expected")
    )
    rows = [["label", "text", "predicted"], *([*row, "user value"] for row in ROWS)]
    run_expecting_success(
        "sentiment",
        "review",
        write_file("in.csv", format_table(rows)),
        "--output",
        first_path,
    )
    first_output = read_file(first_path)
    delimiter = {"csv": ",", "tsv": "\t"}.get(extension)
    old_label, new_label = (
        f"\n{y}{delimiter}" if delimiter else f'"label": "{y}"' for y in "ab"
    )
    write_file(first_path, first_output.replace(old_label, new_label, 1))
    run_expecting_success("sentiment", "review", first_path, "--output", second_path)
    rows[1][0] = "b"
    run_expecting_success(
        "sentiment",
        "review",
        write_file("in.csv", format_table(rows)),
        "--output",
        expected_path,
    )
    assert read_file(second_path) == read_file(expected_path) != first_output
    assert "doubt_2" in first_output


@pytest.mark.parametrize("deleted_column", ADDED_COLUMNS[:2])
@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_review_restores_deleted_column_and_overwrites_the_others(
    deleted_column, extension
):
    _, table = run_review_command(ROWS)
    remaining_columns = [name for name in table[0] if name != deleted_column]
    stale_cells = {"predicted": "a", "probability": "0.125", "doubt": "0.875"}
    stale_rows = [
        [(row | stale_cells)[name] for name in remaining_columns] for row in table
    ]
    output_path = f"second.{extension}"
    run_expecting_success(
        "sentiment",
        "review",
        write_file("in", format_table([remaining_columns, *stale_rows])),
        "--output",
        output_path,
    )
    lines = read_file(output_path).lstrip("\ufeff").splitlines()
    if extension == "csv":
        assert list(csv.DictReader(lines)) == table
    else:
        numeric_fields = [
            {name: json.loads(row[name] or "null") for name in ADDED_COLUMNS[1:]}
            for row in table
        ]
        expected = list(map(dict.__or__, table, numeric_fields, strict=True))
        assert list(map(json.loads, lines)) == expected


def test_review_adds_missing_header_and_is_idempotent():
    run_expecting_success(
        "sentiment", "review", SAMPLE_DIRECTORY / "train_data.tsv", "--output", "a.tsv"
    )
    run_expecting_success("sentiment", "review", "a.tsv", "--output", "b.tsv")
    assert read_file("a.tsv") == read_file("b.tsv")
    header, *rows = read_file("a.tsv").splitlines()
    assert (header.split("\t"), len(rows)) == (["label", "text", *ADDED_COLUMNS], 200)


COMPACT_JSON_LINES = "".join(
    f'{{"text":"{text}\\r\\u00e9","label":"{y}","n":1.50}}\n'
    for y, text in LABELLED_ROWS[::9]
)
CONCATENATED_CSV = format_table([["label", "text"], *LABELLED_ROWS[::9]]) * 4


@pytest.mark.parametrize(
    ("content", "extension"),
    [
        pytest.param(COMPACT_JSON_LINES, "jsonl", id="compact JSON"),
        pytest.param(COMPACT_JSON_LINES, "csv", id="JSON as a table"),
        pytest.param(CONCATENATED_CSV, "csv", id="concatenated files"),
    ],
)
def test_review_is_idempotent(content, extension):
    first_path, second_path = f"first.{extension}", f"second.{extension}"
    run_expecting_success(
        "sentiment", "review", write_file("in", content), "--output", first_path
    )
    run_expecting_success("sentiment", "review", first_path, "--output", second_path)
    assert read_file(first_path) == read_file(second_path)


def test_numeric_column_names_select_same_columns_in_second_review():
    rows = [[text, i % 2, label] for i, (label, text) in enumerate(LABELLED_ROWS[::9])]
    options = ["--text", 0, "--label", 2, "--output"]
    run_expecting_success(
        "sentiment",
        "review",
        write_file("in", format_table([[0, 1, 2], *rows])),
        *options,
        "a",
    )
    report = run_expecting_success("sentiment", "review", "a", *options, "b")
    assert (read_file("a"), parse_report(report)["label column"]) == (
        read_file("b"),
        ["2"],
    )


def test_review_rejects_character_that_output_encoding_cannot_encode():
    write_file("in.jsonl", COMPACT_JSON_LINES.replace("u00e9", "u597d"))
    options = ["--output", "out.csv", "--encoding", "cp1252"]
    error_line = run_expecting_error("sentiment", "review", "in.jsonl", *options)
    assert "out.csv: cp1252 cannot encode '好'; save in.jsonl as UTF-8" in error_line


@pytest.mark.parametrize(("extension", "delimiter"), [("csv", ","), ("tsv", "\t")])
@pytest.mark.parametrize("release", ["3.0.0", "4.0.0"])
def test_table_reviewed_by_earlier_release_keeps_its_cells_and_gains_audit(
    release, extension, delimiter
):
    file_name = f"{release}.{extension}"

    def read_cells(path):
        with open(path, encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter=delimiter))

    fixture_path = TEST_DATA / f"reviewed-{file_name}"
    run_expecting_success("sentiment", "review", fixture_path, "--output", file_name)
    rows = read_cells(file_name)
    assert [row[:-4] for row in rows] == [row[:-3] for row in read_cells(fixture_path)]
    assert (len(rows), rows[0][-4:]) == (13, ADDED_COLUMNS)


@pytest.mark.parametrize(
    "user_cells",
    [
        {"Predicted": "a", "Doubt": "0.125"},
        {"predicted": "a", "doubt": "high"},
        {"predicted": "a", "doubt": "0.5"},
        {"predicted": "a", "doubt": "1.125"},
        {"predicted": "by May", "doubt": "0.125"},
        {"predicted": "a", "doubt": "0.125", "probability": "0.123456"},
        {"predicted": "a", "doubt": "0.125", "audit": "2024"},
        {"predicted": "a", "probability": "0.125"},
    ],
    ids=str,
)
def test_review_keeps_user_columns_that_have_its_column_names(user_cells):
    header = ["label", "text", *user_cells]
    rows = [[*row, *user_cells.values()] for row in ROWS[::9]]
    write_file("in.csv", format_table([header, *rows]))
    run_expecting_success("sentiment", "review", "in.csv", "--output", "a.csv")
    run_expecting_success("sentiment", "review", "a.csv", "--output", "b.csv")
    assert read_file("a.csv") == read_file("b.csv")
    output_header, *output_rows = csv.reader(read_file("a.csv")[1:].splitlines())
    assert output_header == header + [f"{name}_2" for name in ADDED_COLUMNS]
    assert [row[:-4] for row in output_rows] == rows


@pytest.mark.parametrize(("output_path", "header_size"), [("a.csv", 1), ("a.jsonl", 0)])
def test_doubtful_rows_have_input_line_and_output_row(output_path, header_size):
    rows = [[label, text.replace(" ", "\n", 1)] for label, text in LABELLED_ROWS]
    rows[100][0] = "typo"
    write_file("in.csv", format_table([["My export"], ["label", "text"], *rows]))
    report = run_expecting_success(
        "sentiment", "review", "in.csv", "--output", output_path
    )
    assert parse_report(report)["203"][::4] == ["typo", str(101 + header_size)]


def test_review_preserves_json_lines_fields_and_missing_labels():
    records = [{"text": text, "label": y or None, "n": [1, 2]} for y, text in ROWS]
    write_file("in.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    result = run_command("sentiment", "review", "in.jsonl", "--output", "-")
    assert "held-out recall" in result.stderr
    for line, record in zip(result.stdout.splitlines(), records, strict=True):
        assert list(json.loads(line).items())[:-4] == list(record.items())


def test_report_metrics_match_output_table():
    report, table = run_review_command(ROWS)
    report_values = parse_report(report)
    is_correct = np.array([row["label"] == row["predicted"] for row in table[:300]])
    probabilities = np.array([float(row["probability"]) for row in table[:300]])
    assert report_values["accuracy"] == [f"{is_correct.mean():.4f}"]
    accuracy, lower, upper = solve_wilson_interval(is_correct.sum(), 300)
    expected = [f"±{accuracy - lower:.4f}", f"{lower:.4f}", f"{upper:.4f}"]
    assert report_values["95% margin"] == expected
    for threshold in (0.7, 0.8, 0.9, 0.95):
        expected = [
            f"{np.mean(probabilities >= threshold):.4f}",
            f"{is_correct[probabilities >= threshold].mean():.4f}",
        ]
        assert report_values[f"at least {threshold}"] == expected


def test_duplicate_rows_do_not_narrow_accuracy_margin():
    original_report, duplicated_report = (
        run_review_command(LABELLED_ROWS * n, "--force")[0] for n in (2, 10)
    )
    assert (
        parse_report(original_report)["95% margin"]
        == parse_report(duplicated_report)["95% margin"]
    )


def test_known_bigram_of_punctuation_does_not_make_text_known():
    rows = [[label, f"{text} ?!"] for label, text in LABELLED_ROWS]
    review = call_review_api([*rows, ["", "Привет ?!"]])
    assert "? !" in review.model.explain("Привет ?!").terms
    assert review.doubt[-1] == 1


def test_each_fold_is_calibrated_only_on_other_folds(monkeypatch):
    def record_calibration(sample, balance):
        calibration_texts.append(set(sample.text_indices.tolist()))
        return fit_calibration(sample, balance)

    def record_batch(corpus, batch_index, models):
        logits = compute_batch_logits(corpus, batch_index, models)
        fold_texts[batch_index % 5].update(logits.text_indices.tolist())
        return logits

    calibration_texts = []
    fold_texts = [set() for _ in range(5)]
    monkeypatch.setattr(training, "fit_calibration", record_calibration)
    monkeypatch.setattr(base_models, "compute_batch_logits", record_batch)
    call_review_api(LABELLED_ROWS)
    all_texts = set(range(len(LABELLED_ROWS)))
    assert calibration_texts == [all_texts, *(all_texts - x for x in fold_texts)]


def test_figure_matches_output_table(monkeypatch, captured_axes):
    _, table = run_review_command(ROWS)
    options = ["--output", "/dev/null", "--plot", "figure.png"]
    monkeypatch.setattr("sys.argv", ["sentiment", "review", "in.csv", *options])
    main()
    coverage_axes, per_class_axes = captured_axes
    table = sorted(table[:300], key=lambda row: -float(row["probability"]))
    is_correct = [row["label"] == row["predicted"] for row in table]
    for coverage_percent, accuracy in coverage_axes.get_lines()[0].get_xydata():
        assert accuracy == pytest.approx(
            100 * np.mean(is_correct[: round(3 * coverage_percent)])
        )
    bars = zip(
        per_class_axes.get_yticklabels(), *per_class_axes.containers[:2], strict=True
    )
    for tick_label, correct_bar, error_bar in bars:
        label = tick_label.get_text()[0]
        predictions = [row["predicted"] for row in table if row["label"] == label]
        percentages = {y: 100 * predictions.count(y) / len(predictions) for y in "abc"}
        assert correct_bar.get_width() == pytest.approx(percentages.pop(label))
        assert error_bar.get_width() == pytest.approx(max(percentages.values()))


def test_evaluate_figure_renders_labels_literally():
    special_labels = {"a": r"$\oops{$", "b": "_<b>", "c": "好"}
    write_file(
        "in.csv",
        format_table(
            [["label", "text"], *([special_labels[y], x] for y, x in LABELLED_ROWS)]
        ),
    )
    run_expecting_success("sentiment", "train", "in.csv", "model")
    command = ["sentiment", "evaluate", "model", "in.csv", "--plot"]
    run_expecting_success(*command, "figure.svg")
    texts = set(ElementTree.parse("figure.svg").getroot().itertext())
    assert {r"$\oops{$ (150)", "_<b> (100)", "好 (50)"} <= texts
    assert "no glyph for a character in the labels; name a .svg" in run_expecting_error(
        *command, "figure.png"
    )


def test_review_rejects_invalid_input_and_options():
    command = [
        "sentiment",
        "review",
        write_file("in.csv", "label,text\na,so so\nb,no no\n"),
    ]
    assert "in.csv: too few rows are labelled" in run_expecting_error(
        *command, "--output", "new"
    )
    assert "give --force" in run_expecting_error(
        *command, "--output", write_file("old", "my notes")
    )
    assert "required: --output" in run_expecting_error(*command)
    assert "must end in" in run_expecting_error(
        *command, "--output", "new", "--plot", "a.doc"
    )


def test_progress_is_displayed_only_for_long_runs():
    data_path = write_file("in.csv", format_table([["label", "text"], *LABELLED_ROWS]))
    terminal_output = run_on_terminal(
        "sentiment", "train", "-", "model", shell=f'(sleep 4; cat {data_path}) | "$@"'
    )
    assert "2 s: reading" in terminal_output
    assert terminal_output.endswith(" \r")
    assert run_on_terminal("sentiment", "predict", "model", "/dev/null") == ""


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_json_lines_output_is_utf_8_for_any_input_encoding(encoding):
    rows = [
        [label, f"café {text}"] for label, text in build_noisy_rows(0, {"é": 9, "b": 9})
    ]
    write_file("in.csv", format_table([["label", "text"], *rows]).encode(encoding))
    options = ["--encoding", encoding, "--output"]
    run_expecting_success("sentiment", "review", "in.csv", *options, "first.jsonl")
    records = map(json.loads, read_file("first.jsonl").splitlines())
    assert [[record["label"], record["text"]] for record in records] == rows
    if encoding == "cp1252":
        run_expecting_success(
            "sentiment", "review", "first.jsonl", *options, "second.jsonl"
        )
        assert read_file("second.jsonl") == read_file("first.jsonl")
