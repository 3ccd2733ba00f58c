"""Test the JSON type of predicted labels, and --no-escape, in predict and review."""

import csv
import json

import pytest

import sentiment
from sentiment.data.writer import TableWriter
from tests.helpers.commands import read_file, run_expecting_success, write_file
from tests.helpers.synthetic import format_table

TEXTS = [f"{word} {noun}" for noun in "abcdef" for word in ("fine", "dull")]


def write_json_lines(literals):
    """Label TEXTS with the JSON `literals` in turn, and add two rows with no label."""
    labels = literals * (len(TEXTS) // len(literals))
    lines = [
        f'{{"text": "{text}", "label": {label}}}\n'
        for text, label in zip(TEXTS, labels, strict=True)
    ]
    return write_file("in.jsonl", "".join(lines) + '{"text": "fine"}\n{"label": "x"}\n')


def read_predicted_literals(path):
    lines = read_file(path).splitlines()
    assert all(map(json.loads, lines))
    return [line.split('"predicted": ')[1].split(", ")[0] for line in lines]


@pytest.mark.parametrize(
    ("literals", "label_type", "expected"),
    [
        (["1", "0"], "int", ["1", "0"]),
        (["true", "false"], "bool", ["true", "false"]),
        (["[-1]", "[2]"], "int", ["-1", "2"]),
        (["1.50", "2"], "float", ["1.50", "2"]),
        (["1", "0", "1", "0.0", "1.0", "0"], "int", ["1", "0"]),
        (["Infinity", "0"], "float", ['"Infinity"', "0"]),
        (["1.1", "1.10"], "str", ['"1.1"', '"1.10"']),
        (['"1"', '"0"'], "str", ['"1"', '"0"']),
        (["1", '"other"'], "str", ['"1"', '"other"']),
        (["true", "0"], "str", ['"True"', '"0"']),
    ],
)
def test_predictions_have_the_json_type_of_the_labels(literals, label_type, expected):
    path = write_json_lines(literals)
    run_expecting_success("sentiment", "train", path, "model")
    assert sentiment.load("model").label_type == label_type
    run_expecting_success("sentiment", "predict", "model", path, "--output", "p.jsonl")
    run_expecting_success("sentiment", "review", path, "--output", "first.jsonl")
    expected = [*expected * 6, expected[0], "null"]
    assert read_predicted_literals("p.jsonl") == expected
    assert read_predicted_literals("first.jsonl") == expected

    run_expecting_success("sentiment", "review", "first.jsonl", "--output", "second")
    assert read_file("second") == read_file("first.jsonl")


def test_value_that_means_no_label_does_not_change_the_type():
    path = write_json_lines(["1", "0", "1", "0", '"?"', "null"])
    run_expecting_success("sentiment", "train", path, "model", "--unlabelled", "?")
    assert sentiment.load("model").labels == [0, 1]


@pytest.mark.parametrize("labels", [[1, 0], [True, False], [0.5, 2.0], ["1", "0"]])
@pytest.mark.parametrize("input_name", ["in.txt", "in.csv"])
def test_model_from_python_writes_its_label_type(labels, input_name):
    sentiment.train(TEXTS, labels * 6).save("model")
    header = "text\n" if input_name == "in.csv" else ""
    command = [
        "sentiment",
        "predict",
        "model",
        write_file(input_name, header + "fine\ndull\n"),
    ]
    run_expecting_success(*command, "--output", "out.jsonl")
    assert read_predicted_literals("out.jsonl") == list(map(json.dumps, labels))
    run_expecting_success(*command, "--output", "out.tsv")
    assert read_file("out.tsv").split()[-2] == str(labels[1])


def test_numbers_in_a_csv_file_stay_strings():
    rows = zip(["text", *TEXTS], ["label", *[1, 0] * 6], strict=True)
    path = write_file("in.csv", format_table(rows))
    run_expecting_success("sentiment", "train", path, "model")
    run_expecting_success("sentiment", "predict", "model", path, "--output", "p.jsonl")
    run_expecting_success("sentiment", "review", path, "--output", "r.jsonl")
    for output in "p.jsonl", "r.jsonl":
        assert read_predicted_literals(output) == ['"1"', '"0"'] * 6


@pytest.mark.parametrize(("options", "prefix"), [([], "'"), (["--no-escape"], "")])
def test_no_escape_leaves_formula_prefixes_unchanged(options, prefix):
    def run_and_read_rows(*command):
        run_expecting_success(
            "sentiment", *command, "--output", "out.csv", "--force", *options
        )
        with open("out.csv", encoding="utf-8-sig") as file:
            return list(csv.reader(file))

    rows = [[f"@you, {text}", y] for text, y in zip(TEXTS, "+-" * 6, strict=True)]
    path = write_file("in.csv", format_table([["=text", "label"], *rows]))
    run_expecting_success("sentiment", "train", path, "model")
    expected = [[prefix + cell for cell in [x, y, y]] for x, y in rows]
    for command in ["predict", "model", path], ["review", path]:
        header, *actual = run_and_read_rows(*command)
        assert header[0] == prefix + "=text"
        assert [row[:3] for row in actual] == expected
    (row,) = run_and_read_rows("predict", "model", write_file("in.txt", "fine\n"))
    assert row[0] == prefix + "+"


@pytest.mark.parametrize("command", [["predict", "model"], ["review"]])
def test_no_escape_copies_apostrophes_and_predicts_the_same(command):
    def run_and_read(name, *options):
        run_expecting_success(
            "sentiment", *command, "in.csv", "--output", name, *options
        )
        with open(name, encoding="utf-8-sig") as file:
            return list(map(json.loads, file) if "json" in name else csv.reader(file))

    prefixes = ["'@bob' is ", "''=", "@", "'tis "] * 3
    labels = ["'+", "-", "+", "'-"] * 3
    rows = [[p + x, y] for p, x, y in zip(prefixes, TEXTS, labels, strict=True)]
    header = ["'=text", "label"]
    write_file("in.csv", format_table([header, *rows]))
    run_expecting_success("sentiment", "train", "in.csv", "model")

    actual = run_and_read("plain.csv", "--no-escape")
    assert [row[:2] for row in actual] == [header, *rows]
    assert [row[2] for row in actual[1:]] == list("+-" * 6)
    assert [row[3] for row in actual] == [row[3] for row in run_and_read("escaped.csv")]
    records = run_and_read("plain.jsonl", "--no-escape")
    assert [[record[name] for name in header] for record in records] == rows
    assert run_and_read("escaped.jsonl")[0]["=text"] == "@bob' is fine a"


def test_escaped_count_is_the_number_of_cells_that_no_escape_changes(monkeypatch):
    def record_writer(*arguments, **options):
        writers.append(TableWriter(*arguments, **options))
        return writers[-1]

    def review(input_path, output_path, *options):
        command = ["sentiment", "review", input_path, "--output", output_path]
        run_expecting_success(*command, *options)
        return writers[-1].escaped_count

    writers = []
    monkeypatch.setattr("sentiment.data.reviewed_table.TableWriter", record_writer)
    texts = ["@a fine", "'@b dull", "-5", *TEXTS[3:]]
    rows = zip(["=text", *texts], ["label", *"+-" * 6], strict=True)
    write_file("in.csv", format_table(rows))
    assert review("in.csv", "escaped.csv") == 1 + 1 + 12 + 12  # with the predictions
    assert review("in.csv", "plain.csv", "--no-escape") == 0
    assert review("in.csv", "out.jsonl") == 0
    assert review("escaped.csv", "second.csv") == 12
    assert review("plain.csv", "third.csv") == 1 + 1 + 12 + 12
