"""Test that the predict command copies its input table and appends predictions."""

import csv
import io
import json
import os
import pty
import subprocess
import tracemalloc

import numpy as np
import pytest

from tests.helpers.commands import (
    TEST_DATA,
    read_file,
    run_command,
    run_expecting_error,
    run_expecting_success,
    start_process,
    write_file,
)
from tests.helpers.synthetic import format_table

VERSION_1_MODEL = TEST_DATA / "version1.model"
VERSION_2_MODEL = VERSION_1_MODEL.with_name("version2.model")
# Expected values of the `predicted` and `probability` columns.
POSITIVE = ["bon", "0.8520"]
NEGATIVE = ["mauvais", "0.8520"]
EMPTY = ["", ""]
ROWS = [
    ["1", "good", " café"],
    ["2", '"so" not\n\ngood, 12"', "a\tb; c"],
    ["3", "", "comment"],
    ["", "", ""],
    ["-4.5", "good", ""],
]
PREDICTIONS = [POSITIVE, NEGATIVE, EMPTY, EMPTY, POSITIVE]


def run_predict(file_name, content, *options):
    path = write_file(file_name, content)
    return run_command("sentiment", "predict", VERSION_1_MODEL, path, *options)


def predict_rows(file_name, content, *options, preamble="", **dialect):
    """Run predict with `options` on `content`, saved as `file_name`.

    Return the output rows, parsed with the csv.reader options `dialect`.
    Assert that stderr reports the lines `preamble`.
    """
    result = run_predict(file_name, content, *options)
    note = f"skipped above the header of {file_name}: {preamble}\n" if preamble else ""
    assert (result.returncode, result.stderr) == (0, note)
    return list(csv.reader(io.StringIO(result.stdout), **dialect))


@pytest.mark.parametrize(
    ("file_name", "delimiter"), [("a.csv", ","), ("a.CSV", ";"), ("a.tsv", "\t")]
)
@pytest.mark.parametrize("repeat_count", [1, 300])
def test_predict_preserves_record_order_cells_and_delimiter(
    file_name, delimiter, repeat_count
):
    header = ["id", "Avis", "other"]
    content = (
        "\ufeffA title\n"
        + format_table([header, *ROWS * repeat_count], delimiter=delimiter)
        + "\n"
    )
    decimal_separator = "," if delimiter == ";" else "."
    pairs = zip(ROWS, PREDICTIONS, strict=True)
    expected = [
        [*row, label, probability.replace(".", decimal_separator)]
        for row, (label, probability) in pairs
    ] * repeat_count
    actual = predict_rows(file_name, content, preamble="line 1", delimiter=delimiter)
    assert actual == [[*header, "predicted", "probability"], *expected]


@pytest.mark.parametrize(
    ("file_name", "content", "options", "expected"),
    [
        (
            "a.csv",
            "avis\ngood, yes\n\nnot good\n",
            [],
            [["good, yes", *POSITIVE], ["", *EMPTY]],
        ),
        ("a.csv", "good\nnot good\n", ["--no-header"], [["not good", *NEGATIVE]]),
        (
            "a.csv",
            "1,good\n0,not good\n",
            ["--text", 2],
            [["0", "not good", *NEGATIVE]],
        ),
        (
            "a.csv",
            "so so and good,\nnot good,\nit was all good,1\ngood,\n",
            ["--text", 1, "--no-header"],
            [["not good", "", *NEGATIVE]],
        ),
        ("a.csv", "1,\n2,\n3,good\n4,good\n", ["--text", 2], [["2", "", *EMPTY]]),
        ("a.csv", ",avis\n0,good\n1,no\n", [], [["0", "good", *POSITIVE]]),
        ("a.csv", "avis\nnot\tgood\n", [], [["not\tgood", *NEGATIVE]]),
        ("a.txt", "avis\ngood\n", [], [["good", *POSITIVE]]),
        (
            "a.csv",
            "avis\ngood, yes\nno, no\n",
            ["--text", "avis"],
            [["good, yes", *POSITIVE]],
        ),
        ("a.csv", 'avis\n"not\ngood"\n', [], [["not\ngood", *NEGATIVE]]),
        (
            "a.csv",
            'n,avis\n  007, "good, ""yes"""\n',
            [],
            [["  007", 'good, "yes"', *POSITIVE]],
        ),
        (
            "a.csv",
            'n,avis\n  007," ""good"" "\n',
            [],
            [["  007", ' "good" ', *POSITIVE]],
        ),
        ("a.txt", "a,b\nx y,good\n", ["--text", "B"], [["x y", "good", *POSITIVE]]),
        (
            "a.csv",
            b"avis,b\ngood,\xe9\n",
            ["--encoding", "cp1252"],
            [["good", "é", *POSITIVE]],
        ),
    ],
)
def test_predict_reads_table_variants(file_name, content, options, expected):
    assert predict_rows(file_name, content, *options)[1:][: len(expected)] == expected


def test_unbalanced_quotes_in_tsv_do_not_merge_rows():
    content = 'avis\tn\n"good\t1\nnot good\t2\ngood 12"\t3\n'
    rows = predict_rows("a.tsv", content, delimiter="\t")[1:]
    assert rows == [
        ['"good', "1", *POSITIVE],
        ["not good", "2", *NEGATIVE],
        ['good 12"', "3", *POSITIVE],
    ]


def test_unterminated_quote_in_single_column_does_not_merge_rows():
    texts = ['"great player', "bad", 'the 7" screen']
    rows = predict_rows("a.tsv", "\n".join(["avis", *texts]), delimiter="\t")
    assert [row[0] for row in rows[1:]] == texts


def test_multi_line_quote_in_single_column_is_one_record_or_an_error():
    content = format_table([["avis"], ["fine\nfilm"], ["good"]], delimiter="\t")
    assert "a.tsv:2: ambiguous quote" in run_predict("a.tsv", content).stderr
    assert [row[0] for row in predict_rows("a.csv", content)[1:]] == [
        "fine\nfilm",
        "good",
    ]


def test_header_below_a_preamble_identifies_a_table_in_any_file():
    rows = predict_rows("a.txt", "A title\nn,avis\n1,good\n2,no\n", preamble="line 1")
    assert rows[1] == ["1", "good", *POSITIVE]


def test_mistyped_column_name_that_equals_a_text_is_rejected():
    rows = [[i, "Comment" if i == 150 else f"text {i}"] for i in range(1, 201)]
    content = format_table([["id", "Comments"], *rows])
    result = run_predict("a.csv", content, "--text", "comment")
    assert (result.returncode, result.stdout) == (1, "")
    assert (
        "no column is named 'comment'; the header has 'id', 'Comments'" in result.stderr
    )


@pytest.mark.parametrize("labels", ["10", ["pos", "neg"]])
def test_file_with_a_tab_in_every_line_is_a_table(labels):
    content = f"good\t{labels[0]}\nnot good\t{labels[1]}\nso good\t{labels[0]}\n" * 2
    content += f"café\t{labels[1]}\n"
    assert "give --text 1 (" in run_predict("test.txt", content).stderr
    rows = predict_rows("test.txt", content, "--text", 1, delimiter="\t")
    assert (len(rows), rows[0]) == (7, ["good", labels[0], *POSITIVE])
    command = ["sentiment", "predict", VERSION_1_MODEL]
    output = run_expecting_success(*command, shell='"$@" < test.txt')
    assert [line.count("\t") for line in output.splitlines()] == [1] * 7


@pytest.mark.parametrize(
    "content", ["good\ta\ngood\n", "\tgood\n\tgood\n", "__label__a\tgood\n" * 2]
)
def test_file_with_other_tabs_is_one_text_per_line(content):
    assert predict_rows("a.txt", content, delimiter="\t") == [POSITIVE] * 2


def test_json_numbers_keep_their_spelling_in_a_csv_file():
    content = '{"avis": "good", "price": 19.90, "sizes": [1.50, {"a": 1E3}], "n": NaN}'
    run_predict("a.jsonl", content, "--output", "b.csv")
    assert read_file("b.csv").splitlines()[1] == (
        'good,19.90,"[1.50, {""a"": 1E3}]",,bon,0.8520'
    )


def measure_peak_memory(file_name):
    """Return the peak bytes allocated while predict runs on `file_name`."""
    tracemalloc.start()
    run_expecting_success(
        "sentiment", "predict", VERSION_1_MODEL, file_name, "--output", "/dev/null"
    )
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes


def test_quoted_cell_does_not_cause_unbounded_buffering(monkeypatch):
    def measure_peak_bytes(row_count):
        content = 'avis\tn\n"a\nb"\t1\n' + f"good\t{'x' * 10_000}\n" * row_count
        return measure_peak_memory(write_file("a.tsv", content))

    monkeypatch.setattr("polarity_io.tables.quoting.QUOTING_SAMPLE_CHARACTERS", 10_000)
    assert measure_peak_bytes(2_000) < measure_peak_bytes(800) + 4_000_000


def test_spreadsheet_formulas_are_escaped_and_numbers_are_not():
    cells = ["=1+1", "+so", "-so", "@me", "-1.5e3", "+7", "-5%"]
    cells += ["-1,234.50", "-$5.00", "-1 234,50 €", "'-5"]
    rows = predict_rows(
        "a.csv", format_table([["avis", "=b"], *(["good", cell] for cell in cells)])
    )
    assert [row[1] for row in rows] == [
        "'=b",
        "'=1+1",
        "'+so",
        "'-so",
        "'@me",
        *cells[4:],
    ]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_cell_containing_any_delimiter_is_quoted(delimiter):
    cells = [f"nice{character}=3+3{character}x" for character in ",;\t|"]
    rows = [["avis", "b"], *(["good", cell] for cell in cells)]
    write_file("a.csv", format_table(rows, delimiter=delimiter))
    _, *lines = run_expecting_success(
        "sentiment", "predict", VERSION_1_MODEL, "a.csv"
    ).splitlines()
    assert [line[5:-11] for line in lines] == [f'"{cell}"' for cell in cells]


def test_predict_preserves_json_lines_fields():
    records = [
        {"id": 1.50, "avis": "good", "tags": {"a": ["=b"]}},
        {},
        {"avis": "not good\ud83d"},
    ]
    output = run_expecting_success(
        "sentiment",
        "predict",
        VERSION_1_MODEL,
        write_file("a.jsonl", "\n".join(map(json.dumps, records))),
    )
    for line, record, (label, probability) in zip(
        output.splitlines(), records, [POSITIVE, EMPTY, NEGATIVE], strict=True
    ):
        assert json.loads(line) == record | {
            "predicted": label or None,
            "probability": float(probability) if probability else None,
        }


def test_csv_output_has_bom_and_second_run_adds_suffixed_columns():
    command = ["sentiment", "predict", VERSION_1_MODEL]
    assert (
        run_expecting_success(
            *command, write_file("a.csv", "avis\ncafé\n"), "--output", "b.csv"
        )
        == ""
    )
    assert read_file("b.csv") == "\ufeffavis,predicted,probability\ncafé,bon,0.7311\n"
    assert run_expecting_success(*command, "b.csv").startswith(
        "avis,predicted,probability,predicted_2,prob"
    )


@pytest.mark.parametrize("file_name", ["b.csv", "b.tsv", "b.jsonl", "b.json"])
def test_output_round_trips_in_every_format(file_name):
    texts = [
        "@me good",
        "-not good",
        "'=good",
        '"good',
        'a\t"b"\nnot good',
        "-" + "1" * 30_000 + "x",
    ]
    write_file("a.jsonl", "".join(json.dumps({"avis": text}) + "\n" for text in texts))
    run_expecting_success(
        "sentiment", "predict", VERSION_1_MODEL, "a.jsonl", "--output", file_name
    )
    run_expecting_success(
        "sentiment", "predict", VERSION_1_MODEL, file_name, "--output", "c.jsonl"
    )
    records = list(map(json.loads, read_file("c.jsonl").splitlines()))
    assert [record["avis"] for record in records] == texts
    assert all(
        float(record["probability"]) == record["probability_2"] for record in records
    )


@pytest.mark.parametrize(
    ("input_name", "content", "output_name", "expected"),
    [
        (
            "a.tsv",
            "n\tavis\n1\tgood\n",
            "b.csv",
            "\ufeffn,avis,{p},{q}\n1,good,bon,0.8520\n",
        ),
        (
            "a.csv",
            "n;avis\n1;good\n",
            "b.CSV",
            "\ufeffn;avis;{p};{q}\n1;good;bon;0,8520\n",
        ),
        (
            "a.csv",
            "n;avis\n1;good\n",
            "b.tsv",
            "n\tavis\t{p}\t{q}\n1\tgood\tbon\t0.8520\n",
        ),
        ("a.txt", "good\n", "b.csv", "bon,0.8520\n"),
        ("a.txt", "__label__not good\n", "b.txt", "bon\t0.8520\n"),
        ("a.txt", "good\n", "b.jsonl", '{{"{p}": "bon", "{q}": 0.8520}}\n'),
    ],
)
def test_output_format_follows_file_extension(
    input_name, content, output_name, expected
):
    run_expecting_success(
        "sentiment",
        "predict",
        VERSION_1_MODEL,
        write_file(input_name, content),
        "--output",
        output_name,
    )
    assert read_file(output_name) == expected.format(p="predicted", q="probability")


def test_overwriting_non_empty_output_requires_force():
    command = [
        "sentiment",
        "predict",
        VERSION_1_MODEL,
        write_file("a.txt", "good\n"),
        "--output",
    ]
    run_expecting_success(*command, write_file("b", ""))
    assert "b: is not empty; name a new file, or give --force" in run_expecting_error(
        *command, "b"
    )
    run_expecting_success(*command, write_file("b", "my notes"), "--force")
    assert read_file("b") == run_expecting_success(*command, "-") == "bon\t0.8520\n"
    assert "cannot also be an input" in run_expecting_error(
        *command, "a.txt", "--force"
    )


def test_probabilities_option_adds_column_per_label():
    odds = np.exp([-2, 0.5, 4])  # the logits of test_model.py's worked example
    probabilities = [f"{value:.4f}" for value in odds / odds.sum()]
    command = ["sentiment", "predict", VERSION_2_MODEL, "--probabilities"]
    assert run_expecting_success(*command, stdin="Wonderment").split() == [
        "3",
        probabilities[2],
        *probabilities,
    ]
    write_file("a.csv", "n,Review_Text\n1,Wonderment\n2,\n")
    assert run_expecting_success(
        *command[:3], "a.csv", "--probabilities"
    ).splitlines() == [
        "n,Review_Text,predicted,probability,p(1),p(2),p(3)",
        ",".join(["1", "Wonderment", "3", probabilities[2], *probabilities]),
        "2,,,,,,",
    ]


def test_model_without_column_names_uses_only_text_column():
    model = write_file("model", read_file(VERSION_1_MODEL).replace("avis\tnote", "\t"))
    output = run_expecting_success(
        "sentiment", "predict", model, write_file("a.tsv", "1\tgood\n0\tso good\n")
    )
    assert output == "1\tgood\tbon\t0.8520\n0\tso good\tbon\t0.8520\n"


def test_predict_does_not_match_training_column_name_in_data_cell():
    model = write_file("model", read_file(VERSION_1_MODEL).replace("avis", "text"))
    command = [
        "sentiment",
        "predict",
        model,
        write_file("a.csv", ",type,body\n0,text,awful junk\n"),
    ]
    assert (
        "a.csv:1: the model's text column, 'text', is missing"
        in run_expecting_error(*command)
    )
    assert run_expecting_success(*command, "--text", "body").startswith(
        ",type,body,predicted"
    )


def predict_from_pipe(content, *options):
    """Run predict on a pipe that holds all of `content`."""
    read_end, write_end = os.pipe()
    with open(write_end, "w") as pipe:
        pipe.write(content)
    with open(read_end):
        path = f"/dev/fd/{read_end}"
        return run_command("sentiment", "predict", VERSION_1_MODEL, path, *options)


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.csv", "avis\ngood\n"),
        ("a.csv", '\ufeffn;"Avis"\r\n1;"not\r\ngood"\r\n'),
        ("a.csv", "\n \nn,avis\n1,good\n2,no\n"),
        ("a.csv", "avis, n\ngood, 1\n"),
        ("a.tsv", "avis\tn\ngood\t1\n"),
        ("a.jsonl", '{"n": 1, "avis": "good"}\n'),
        ("a.jsonl", '\n {"body": "good"}\n'),
        ("a.jsonl", '{}\n{"avis": "good"}\n'),
    ],
)
def test_piped_table_is_read_like_the_file(file_name, content):
    expected = run_predict(file_name, content).stdout
    assert "predicted" in expected
    assert predict_from_pipe(content).stdout == expected
    command = ["sentiment", "predict", VERSION_1_MODEL]
    assert run_command(*command, stdin=content).stdout == expected


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("n,avis\n1,good\n", ["--no-header"]),
        ("n,other\n1,good\n", []),
        ("good\navis\n", []),
        ("good, avis\ngood\n", []),
        ('{"avis": "good"}\n{"avis": "good"}\n', ["--no-header"]),
        ('{"avis": "good"} and more\n[1]\n', []),
        ("good, yes\ngood,avis\n", []),
        ("good\t1\ngood\t0\n", []),
    ],
)
def test_other_piped_input_is_one_text_per_line(content, options):
    output = predict_from_pipe(content, *options).stdout
    assert [line.split("\t")[0] for line in output.splitlines()] == ["bon", "bon"]


@pytest.mark.parametrize(
    "content",
    [
        "could not phone, avis, or browse\n",
        "good, yes\ngood, avis\ngood, no\n",
        "good,avis ,yes\n",
        '"good,avis,yes"\n',
        "Avis, or call me\n",
        "Avis, or call me\ngood\ngood\n",
    ],
)
def test_sentence_with_the_column_name_gets_a_prediction(content):
    expected = predict_from_pipe(content, "--no-header").stdout
    assert expected.count("\t") == content.count("\n")
    assert predict_from_pipe(content).stdout == expected
    assert run_predict("a.txt", content).stdout == expected


def test_piped_header_above_an_invalid_row_is_an_error():
    result = predict_from_pipe("n,avis\n1,good\n2,a,b\n3,a,b,c\n4,a,b,c,d\n5,good\n")
    assert (result.returncode, result.stdout) == (1, "")


def test_piped_table_with_a_preamble_needs_the_text_option():
    content = "My export\n\nn,avis\n1,good\n2,no\n"
    assert predict_from_pipe(content).stdout.count("\t") == 5
    expected = run_predict("a.txt", content).stdout
    assert predict_from_pipe(content, "--text", "avis").stdout == expected


def test_model_without_column_names_reads_piped_json_lines_but_no_header():
    model = write_file("model", read_file(VERSION_1_MODEL).replace("avis\tnote", "\t"))
    command = ["sentiment", "predict", model]
    output = run_expecting_success(*command, stdin='{"n": 1, "body": "good"}\n')
    assert output.endswith('"good", "predicted": "bon", "probability": 0.8520}\n')
    assert run_expecting_success(*command, stdin="good,\n").startswith("bon\t")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            'avis,id\n"not\ngood",1\n',
            'avis,id,predicted,probability\n"not\ngood",1,mauvais,0.8520\n',
        ),
        ("\navis\ngood\n", "avis,predicted,probability\ngood,bon,0.8520\n"),
        ("good\ngood\n", "bon\t0.8520\n" * 2),
    ],
)
def test_pauses_in_a_pipe_do_not_change_the_output(content, expected, monkeypatch):
    monkeypatch.setattr("polarity_io.lines.CHUNK_BYTES", 1)
    monkeypatch.setattr("polarity_io.lines.has_data_ready", lambda pipe: False)
    assert predict_from_pipe(content).stdout == expected


@pytest.mark.parametrize("is_blocking", [True, False])
def test_live_pipe_gets_each_prediction_before_the_next_line(is_blocking):
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, is_blocking)
    command = ["sentiment", "predict", VERSION_1_MODEL]
    with (
        start_process(*command, stdin=read_end, stdout=subprocess.PIPE) as process,
        open(write_end, "wb", buffering=0) as pipe,
    ):
        for line in [b"good, avis, or browse\n", *[b"good\n"] * 50]:
            pipe.write(line)
            assert process.stdout.readline().startswith(b"bon\t")
    os.close(read_end)
    assert process.returncode == 0


def test_column_name_that_is_typed_on_a_terminal_is_a_text():
    controller, terminal = pty.openpty()
    os.write(controller, b"avis\n")
    command = ["sentiment", "predict", VERSION_1_MODEL]
    with start_process(*command, stdin=terminal, stdout=subprocess.PIPE) as process:
        os.write(controller, b"\x04")  # Ctrl-D
        assert process.stdout.read() == b"bon\t0.5622\n"
    os.close(controller)
    os.close(terminal)


def test_column_that_is_named_like_a_label_is_read_below_a_preamble():
    content = "Mailbox export,\n\nEmail,spam\ngood a,spam\nb,ham\nc,spam\nd,ham\n"
    rows = predict_rows("a.csv", content, "--text", "Email", preamble="line 1")
    assert [row[0] for row in rows[:2]] == ["Email", "good a"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "avis\ngood\n",
            ["--output", "a.csv"],
            "a.csv: an output cannot also be an input",
        ),
        ("avis\ngood\n", ["--output", "b.xlsx"], "b.xlsx: the output is text"),
        (
            "kind,utterance\n" + "a,so good\nb,so bad\n" * 2,
            [],
            "give --text utterance or --text kind. If",
        ),
        (
            "date,kind,text\n" + "2026-01-01 12:00,a,so good\n",
            [],
            "give --text text (1 filled, 1 distinct) or --text kind (",
        ),
        ("id,review,stars\n1,a b,5\n", [], "'avis', is missing; based on 1 rows"),
        (
            "Export\navis\ngood\n",
            [],
            "If it is line 2 ('avis'), delete the rows above it",
        ),
        ("id,product\n1,a b\n", [], "), give --text product or --text id. If"),
        (
            "a b,comment\ngood,so so\n",
            [],
            'give --text "a b" (1 filled, 1 distinct) or',
        ),
        (
            "so\nGood, yes\nBad, no\nFine, yes\n",
            ["--text", 1, "--no-header"],
            "a.csv:1: expected 2 cells delimited by ','",
        ),
        (
            'avis\tn\n"a"\t1\n"so\ta\nso"\tb\n',
            [],
            "a.csv:3: ambiguous quote",
        ),
        ("avis\ngood, yes\nno, no\n", [], "give --text avis if it is the header"),
        (
            "good\nnot good\n",
            [],
            "give --text good. If there is none, give --no-header --text 1",
        ),
        (
            "name,feedback\nAnn,good\n",
            ["--text", 2],
            "), give --text feedback. If",
        ),
        (
            '{"avis": "a"}\n' * 200 + '{"b": 1}',
            ["--output", "b.tsv"],
            "a.csv:201: the field 'b'",
        ),
        (
            "avis,b\n" + "good,1\n" * 999 + "so, so,1\n",
            ["--output", "b.csv"],
            "a.csv:1001: expected 2 cells",
        ),
    ],
)
def test_predict_rejects_invalid_input(content, options, message):
    assert message in run_expecting_error(
        "sentiment", "predict", VERSION_1_MODEL, write_file("a.csv", content), *options
    )


def test_predict_streams_lines_and_exits_silently_on_broken_pipe():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with start_process(
        "sentiment", "predict", VERSION_1_MODEL, bufsize=0, **pipes
    ) as process:
        process.stdin.write(b"good\n" * 3)
        assert [process.stdout.readline() for _ in range(3)] == [b"bon\t0.8520\n"] * 3
        process.stdout.close()
        process.stdin.write(b"good\n")
        assert (process.wait(), process.stderr.read()) == (141, b"")


def test_predicting_a_few_lines_imports_no_training_or_table_code():
    command = ["sentiment", "predict", VERSION_1_MODEL]
    result = run_command(*command, stdin="good\n", PYTHONPROFILEIMPORTTIME="1")
    modules = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "sentiment.model.classifier" in modules
    assert not modules & {
        "decimal",
        "logging",
        "polarity_io.tables.table",
        "sentiment.cli.commands",
        "sentiment.model.corpus",
        "shutil",
    }


def test_predict_streams_piped_table_rows():
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    command = ["sentiment", "predict", VERSION_1_MODEL, "--text", "avis"]
    with start_process(*command, bufsize=0, **pipes) as process:
        process.stdin.write(b"avis\n" + b"good\n" * 200)  # enough to detect the header
        process.stdout.readline()
        assert {process.stdout.readline() for _ in range(200)} == {b"good,bon,0.8520\n"}
        process.stdin.write(b"not good\n")
        assert process.stdout.readline() == b"not good,mauvais,0.8520\n"
        process.communicate()


def test_trailing_empty_rows_are_dropped_without_buffering(monkeypatch):
    monkeypatch.setattr("polarity_io.tables.sample.MAX_SAMPLE_LINES", 1_000)
    content = "n,avis\n1,good\n,\n\n,\n2,good\n"
    expected = [
        ["1", "good", *POSITIVE],
        EMPTY * 2,
        EMPTY * 2,
        ["2", "good", *POSITIVE],
    ]
    assert predict_rows("a.csv", content + ",\n \n")[1:] == expected
    small_file_peak, large_file_peak = (
        measure_peak_memory(
            write_file("a.tsv", (content + ",\n" * row_count).replace(",", "\t"))
        )
        for row_count in (20_000, 60_000)
    )
    assert large_file_peak < small_file_peak + 250_000
