"""Test how the train command reads labelled texts in the formats that users save."""

import csv
import gzip
import json
import re
from functools import cache

import pytest

from tests.helpers import synthetic
from tests.helpers.commands import (
    ROOT,
    read_file,
    run_command,
    run_expecting_error,
    run_expecting_success,
    write_file,
)

ROWS = [
    ['A fine, "moving" film; très bon', "good"],
    ["Dull, slow and long", "bad"],
    ["Fine acting, fine plot", "good"],
    ['" Slow is the word, yes', "bad"],
    ["Moving, and never dull", "good"],
    ['Long, long, long at 12"', "bad"],
]
HEADER = ["text", "label"]


def build_table(rows=(HEADER, *ROWS), **dialect):
    """Return `rows` as CSV text in `dialect`; the default is the clean table."""
    return synthetic.format_table(rows, **dialect)


def train_and_read_model(content, *options):
    """Train on `content` with `options`; return all model lines but `columns`."""
    run_expecting_success(
        "sentiment", "train", write_file("data", content), "model", *options
    )
    return [
        line
        for line in read_file("model").splitlines()
        if not line.startswith("columns\t")
    ]


@cache
def train_clean_model(has_duplicates=False):
    return train_and_read_model(build_table([HEADER, *ROWS * (1 + has_duplicates)]))


def get_train_error(content, *options):
    """Return the error line of training on `content` with `options`."""
    path = write_file("data", content)
    return run_expecting_error("sentiment", "train", path, "model", *options)


MULTILINE_ROWS = [
    HEADER,
    *([text.replace(" ", "\r\n", 2), label] for text, label in ROWS),
]
TABLE_VARIANTS = {
    "BOM, empty rows": "\ufeff\n" + build_table().replace("\r\n", "\n,\n\n"),
    "semicolons": "sep=;\n" + build_table(delimiter=";"),
    "tabs, quoted": build_table(delimiter="\t"),
    "tabs, not quoted": "".join(
        f"{text}\t{label}\n" for text, label in [HEADER, *ROWS]
    ),
    "tabs, not quoted, one trailing tab": "".join(
        f"{y}\t{x}\n" for x, y in [HEADER, *ROWS]
    ).replace("long\n", "long\t\n"),
    "survey question as column name": build_table(
        [["What did you think of it?", "Liked"], *ROWS]
    ),
    "numbered columns": build_table(
        [["", 0, 1], *([i, *row] for i, row in enumerate(ROWS))]
    ),
    "numeric column with a default text name": build_table(
        [["review", "words", "label"], *([7, *row] for row in ROWS)]
    ),
    "line breaks in cells": build_table(MULTILINE_ROWS),
    "line breaks in cells, tabs": build_table(MULTILINE_ROWS, delimiter="\t"),
    "preamble rows": "My reviews,\nExported,today\n" + build_table(),
    "upper case and padding": build_table(
        [[" TEXT", "Label "], *ROWS[:-1], [ROWS[-1][0].upper(), " BAD"]]
    ),
    "decomposed accents": build_table().replace("è", "e\u0300"),
    "non-default column names": "Avis\n"
    + build_table(
        [["id", "note", "avis"], *([i, *r[::-1]] for i, r in enumerate(ROWS))]
    ),
    "no header": build_table(ROWS),
    "quoted tab": build_table(
        [HEADER, *([x.replace(" ", "\t", 1), y] for x, y in ROWS)], delimiter="\t"
    ),
    "spaces after commas": build_table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "two files concatenated": build_table([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "two Excel exports concatenated": ("\ufeff" + build_table()) * 2,
    "two JSON Lines files with a BOM concatenated": "".join(
        "\ufeff" + json.dumps({"text": x, "label": y}) + "\n" for x, y in ROWS
    ),
    "rows with no label": build_table() + "So so,\nNot seen, \n",
    "JSON Lines": "".join(
        json.dumps({"id": 1, "text": x, "label": [y]}) + "\n" for x, y in ROWS
    ),
    "fastText": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
    "fastText, with the label last": "".join(f"{x} __label__{y}\n" for x, y in ROWS),
    "fastText, with the label inside": "".join(
        x.replace(" ", f" __label__{y} ", 1) + "\n" for x, y in ROWS
    ),
    "label with a trailing period": build_table(
        [HEADER, *ROWS[:-1], [ROWS[-1][0], "bad."]]
    ),
    "rows with no text": build_table() + " ,good\n,other\n",
    "JSON Lines, label field first seen on line 301": '{"text": "So so"}\n' * 300
    + '{"label": "good"}\n'
    + "".join(json.dumps({"text": x, "label": y}) + "\n" for x, y in ROWS),
    "default column name in the preamble": "Review,,\n"
    + build_table([["id", "avis", "note"], *([i, *row] for i, row in enumerate(ROWS))]),
    "default column name in the last row": build_table([*ROWS, ["Comment", ""]]),
    "trailing delimiters": build_table().replace("\r\n", ",\n"),
}


@pytest.mark.parametrize("name", TABLE_VARIANTS)
def test_table_variant_trains_same_model_as_clean_table(name):
    expected = train_clean_model(has_duplicates=name.endswith("exports concatenated"))
    assert train_and_read_model(TABLE_VARIANTS[name]) == expected


def test_homework_format_trains_same_model_as_csv():
    rows = [[text, int(label == "good")] for text, label in ROWS]
    homework_table = "".join(f"{label}\t{text}\n" for text, label in rows)
    assert train_and_read_model(homework_table) == train_and_read_model(
        build_table([HEADER, *rows])
    )


def test_ambiguous_columns_require_text_and_label_options():
    wide_table = build_table(
        [["a", "b", "c", "d"], *([text, "x y", label, label] for text, label in ROWS)]
    )
    command = ["sentiment", "train", write_file("data", wide_table), "model"]
    error_line = run_expecting_error(*command)
    assert (
        "give --text a (6 filled, 6 distinct) or --text b (6 filled, 1 d" in error_line
    )
    assert "--label c (6 filled, 2 distinct) or --label d (6 filled, 2 di" in error_line
    assert "give --text a (6 filled, 6 distinct) or" in run_expecting_error(
        *command, "--label", "c"
    )
    assert "the header has 'a', 'b', 'c', 'd'" in run_expecting_error(
        *command, "--label", "e"
    )
    assert (
        train_and_read_model(wide_table, "--label", "C", "--text", "a")
        == train_clean_model()
    )
    assert (
        train_and_read_model(wide_table, "--label", 3, "--text", 1)
        == train_clean_model()
    )
    assert (
        train_and_read_model(wide_table.partition("\n")[2], "--label", 3, "--text", 1)
        == train_clean_model()
    )


@pytest.mark.parametrize("unlabelled_index", [0, 3])
def test_third_column_with_missing_label_is_selected_by_position(unlabelled_index):
    rows = [f"{i % 2}\t{text}\t{label}\n" for i, (text, label) in enumerate(ROWS)]
    rows.insert(unlabelled_index, "1\tSo so\t\n")
    assert (
        train_and_read_model("".join(rows), "--text", 2, "--label", 3)
        == train_clean_model()
    )


def test_rows_above_repeated_header_are_not_preamble():
    rows = [[f"so {i}", "ab"[i % 2]] for i in range(40)]
    expected = train_and_read_model(build_table([HEADER, *rows]))
    concatenated = build_table([["avis", "label"], *rows[:20], HEADER, *rows[20:]])
    assert train_and_read_model(concatenated, "--text", "avis") == expected
    header_in_middle = build_table([*rows[:20], HEADER, *rows[20:]])
    assert train_and_read_model(header_in_middle) == expected
    command = ["sentiment", "train", "data", "model", "--text", "text"]
    assert "data:1: no column is named 'text'" in run_expecting_error(*command)


# Each value is a table, and a regex that captures the options that its error suggests.
AMBIGUOUS_TABLES = {
    "column name equals a label except for case": (
        build_table([["Email", "Good"], *ROWS]),
        r"If it is line 1 \('Email', 'Good'\), give (.*?)\. If",
    ),
    "column name equals a label, below a preamble": (
        "Mailbox export,\n\n" + build_table([["Email", "good"], *ROWS]),
        r"If it is line 3 \('Email', 'good'\), give (.*?)\. If",
    ),
    "column name equals a label": (
        build_table(
            [["messages", "kind", "good"], *([x, len(x) % 2, y] for x, y in ROWS)]
        ),
        r"give --text messages --label kind or (--text messages --label good)\. If",
    ),
    "first row has a default column name and a label": (
        build_table([["Comment", "good"], *ROWS]),
        r"give (--text Comment --label good)\. If",
    ),
    "numeric name of a numeric column": (
        build_table([["avis", "note", 2023], *([*row, len(row[0])] for row in ROWS)]),
        r"give (--text avis --label note)",
    ),
    "unnamed columns": (
        build_table(
            [["v1", "v2", "", ""], *([y, x, "more", "text here"] for x, y in ROWS)]
        ),
        r"give (--text v2 --label v1) or",
    ),
    "pandas index, and a default column name in a data cell": (
        build_table(
            [["", "kind", "avis"], *([i, y, x] for i, (x, y) in enumerate(ROWS))]
        )
        + "9,,text\n",
        r"give (--text avis --label kind)\. If",
    ),
    "no header, first row unlabelled": (
        build_table([["Not seen", ""], *ROWS]),
        r"If there is none, give (--no-header --text 1 --label 2)\n",
    ),
    "index column and a non-numeric id in the first data row": (
        build_table(
            [["", "Avis", "Note"], *([i or "?!", *r] for i, r in enumerate(ROWS))]
        ),
        r"If it is line 1 \('', 'Avis', 'Note'\), give (--text Avis --label Note)\. If",
    ),
    "full-width preamble row": (
        build_table([["Exported", "today"], ["Avis", "Note"], *ROWS * 4]),
        r"data:2: the header is ambiguous. .*? give (--text Avis --label Note)\. If",
    ),
    "full-width preamble row above an unnamed label column": (
        "Exported,2024-01-05\n\n,Comment\n" + build_table(r[::-1] for r in ROWS * 4),
        r"data:3: the header is ambiguous. .*? give (--text Comment --label 1)\. If",
    ),
    "unnamed label column": (
        build_table([["text", "land", ""], *([x, len(x) % 2, y] for x, y in ROWS)]),
        r"--label land .* or (--label 3) \('': 6 filled",
    ),
}


@pytest.mark.parametrize("name", AMBIGUOUS_TABLES)
def test_suggested_options_resolve_ambiguous_table_in_one_run(name):
    content, pattern = AMBIGUOUS_TABLES[name]
    error_line = get_train_error(content)
    options = re.search(pattern, error_line)[1].split()
    expected = train_clean_model(has_duplicates=name.startswith("full-width preamble"))
    assert train_and_read_model(content, *options) == expected


def test_first_row_with_a_mistyped_label_is_not_saved_as_column_names():
    rows = [[f"{text} {i}", label] for i, (text, label) in enumerate(ROWS * 4)]
    error_line = get_train_error(
        build_table([["A fine and moving film", "godo"], *rows])
    )
    options = re.search(r"If there is none, give (.*)", error_line)[1].split()
    report = run_expecting_success("sentiment", "train", "data", "model", *options)
    assert "left out\tgodo\tline 1\n" in report
    assert "\ncolumns\t\t\n" in read_file("model")


@pytest.mark.parametrize("options", [[], ["--text", 2, "--label", 1]])
@pytest.mark.parametrize(
    "header", [["Category", "Customer feedback"], ["Outcome", "Job title"]]
)
def test_header_that_is_as_short_as_the_texts_is_read(header, options):
    rows = [[label, f"{label} {i}"] for i in range(10) for label in ("good", "bad")]
    train_and_read_model(build_table([header, *rows]), *options)
    assert f"\ncolumns\t{header[1]}\t{header[0]}\n" in read_file("model")


def test_almost_empty_unnamed_columns_are_ignored():
    rows = [[y, f"{x} {i}", "", "", ""] for i, (x, y) in enumerate(ROWS * 50)]
    rows[1][2:] = rows[70][2:] = ["so so", "and more", "GN"]
    content = build_table([["v1", "v2", "", "", ""], *rows])
    clean_table = build_table([["label", "text"], *(row[:2] for row in rows)])
    assert train_and_read_model(content) == train_and_read_model(clean_table)


def test_label_value_given_as_column_name_is_rejected():
    write_file("data", build_table([["label", "text"], *(row[::-1] for row in ROWS)]))
    command = ["sentiment", "review", "data", "--output", "out", "--label", "good"]
    assert run_expecting_error(*command) == (
        "error: data:1: no column is named 'good'; the header has 'label', 'text'\n"
    )


def test_header_sorted_into_the_data_is_rejected():
    content = build_table([*ROWS, *ROWS[:4], ["Avis", "Note"], *ROWS * 2])
    error_line = get_train_error(content, "--text", "Avis", "--label", "Note")
    assert "if line 11 is the header, move it to the top" in error_line


def test_leading_rows_with_no_tab_are_not_dropped():
    content = "not seen\nnot yet\nso so\n" + build_table(ROWS * 2, delimiter="\t")
    for options in [], ["--no-header"], ["--text", 1, "--label", 2]:
        assert "data:1: expected 2 cells" in get_train_error(content, *options)


def test_headerless_table_with_many_labels_keeps_its_first_row():
    rows = [[f"text {i}", f"label {i % 250}"] for i in range(750)]
    assert train_and_read_model(build_table(rows)) == train_and_read_model(
        build_table([HEADER, *rows])
    )


@pytest.mark.parametrize("command", ["train", "evaluate", "review"])
def test_report_lists_the_preamble_lines(command):
    train_and_read_model(
        "A title\n\nExported,today\n" + build_table([HEADER, *ROWS * 2])
    )
    arguments = {
        "train": ["data", "model"],
        "evaluate": ["model", "data"],
        "review": ["data", "--output", "out"],
    }
    report = run_expecting_success("sentiment", command, *arguments[command])
    assert "\nskipped above the header\tline 1, line 3\n" in report


def test_number_in_an_option_is_a_name_before_it_is_a_position():
    content = build_table([["a", "b", "1"], *(["x y", y, x] for x, y in ROWS)])
    model = train_and_read_model(content, "--text", 1, "--label", "b")
    assert model == train_clean_model()


def test_column_named_audit_can_be_the_label():
    content = build_table([["text", "audit"], *ROWS])
    assert train_and_read_model(content) == train_clean_model()


def test_json_number_labels_keep_their_spelling():
    content = '{"text": "so so", "label": 1.1}\n{"text": "no no", "label": 1.10}\n'
    assert train_and_read_model(content)[1] == "labels\t1.1\t1.10"


@pytest.mark.parametrize(
    "content",
    [build_table(), '{"text": "so so", "label": 1}\n' * 4, "__label__a so so\n" * 9],
)
def test_labelled_table_above_the_size_limit_is_rejected(content, monkeypatch):
    monkeypatch.setattr("sentiment.data.reader.MAX_CHARACTERS", 100)
    assert "exceeds the limit of 100 characters" in get_train_error(content)


@pytest.mark.parametrize(
    "filled_labels", [[], ["bug"], ["bug"] * 2, ["bug", "idea", "praise"]]
)
def test_sparsely_filled_column_is_a_label_candidate(filled_labels):
    labels = filled_labels + [""] * (8 - len(filled_labels))
    rows = [[f"too slow {i}", ["US", "DE"][i % 2], y] for i, y in enumerate(labels)]
    write_file("data", build_table([["Feedback", "Country", "Category"], *rows]))
    error_line = run_expecting_error(
        "sentiment", "train", "data", "model", "--text", "Feedback"
    )
    assert re.search(
        rf"--label Country .* --label Category \({len(filled_labels)} filled",
        error_line,
    )
    run_expecting_error("sentiment", "train", "data", "model")


DOCUMENTED_HEADER_CASES = re.findall(
    r"^\| `(.*)`<br>`(.*)` \|(.*)\| (preamble|data|the header|ambiguous)",
    read_file(ROOT / "docs/files.md"),
    re.MULTILINE,
)


def test_all_documented_header_cases_are_parsed():
    """Fail if rewording docs/files.md makes the regex skip one of its cases."""
    assert len(DOCUMENTED_HEADER_CASES) == 13


@pytest.mark.parametrize(
    ("first_line", "second_line", "options", "outcome"),
    [
        *DOCUMENTED_HEADER_CASES,
        ("Comment,spam", "win a prize,spam", "--no-header", "data"),
        (
            "text,label,predicted,probability,doubt",
            "win a prize,spam,spam,0.9,0.1",
            "--no-header",
            "the header",
        ),
    ],
)
def test_header_detection_matches_documented_cases(
    first_line, second_line, options, outcome
):
    prediction_cells = ",,," if "doubt" in first_line else ""
    rows = [
        f"some text {i},{['spam', 'ham'][i % 2]}{prediction_cells}" for i in range(20)
    ]
    write_file("data", "\n".join([first_line, second_line, *rows]))
    command = ["sentiment", "review", "data", "--output", "-"]
    result = run_command(*command, *options.strip(" `").split())
    if outcome == "ambiguous":
        assert "the header is ambiguous" in result.stderr
    else:
        lines = result.stdout.splitlines()
        expected = {
            "the header": (first_line, 22),
            "preamble": (second_line, 21),
            "data": ("text,label", 23),
        }
        header, line_count = expected[outcome]
        assert (lines[0][: len(header)], len(lines)) == (header, line_count)


def test_default_column_name_in_data_cell_does_not_create_preamble():
    homework_table = "1\ta fine film\n0\ta dull film\n1\tso fine\n"
    assert train_and_read_model(homework_table + "\tComment\n") == train_and_read_model(
        homework_table
    )


def test_preamble_of_any_width_is_skipped_when_both_columns_are_named():
    preamble_rows = [
        [f"title {i}", i, "a", i, "far wider"][: i + 1] for i in [0, 1, 2, 3] + [4] * 9
    ]
    content = build_table([*preamble_rows, ["Avis", "Note"], *ROWS])
    assert (
        train_and_read_model(content, "--text", "avis", "--label", "note")
        == train_clean_model()
    )


@pytest.mark.parametrize(
    "preamble", [[], [["Review", "", ""]]], ids=["no preamble", "preamble"]
)
def test_requested_name_matches_header_rather_than_preamble_or_text(preamble):
    rows = [[text, int(label == "good")] for text, label in [["review", "bad"], *ROWS]]
    header = ["Review", "", "more"] if preamble else ["Review", ""]
    content = build_table(
        [*preamble, header, *(row + [""] * len(preamble) for row in rows)]
    )
    options = ["--text", "review", "--label", 2]
    assert train_and_read_model(content, *options) == train_and_read_model(
        build_table([HEADER, *rows])
    )


def test_no_header_option_reads_default_column_names_as_data():
    rows = [["text", "label"], ["a b", "label"], ["c d", "other"]]
    model = train_and_read_model(
        build_table(rows), "--no-header", "--text", 1, "--label", 2
    )
    assert model == train_and_read_model(build_table([["review", "polarity"], *rows]))


def test_first_row_is_data_if_its_label_is_known_only_to_the_model():
    train_and_read_model(build_table([HEADER, *ROWS, ["so so", "fair"]]))
    write_file("data", build_table([["so so", "fair"], *ROWS]))
    report = run_expecting_success(
        "sentiment", "evaluate", "model", "data", "--text", 1, "--label", 2
    )
    assert "\nfair\t1.0000\t1.0000\t" in report


def test_utf_8_bom_rejects_conflicting_encoding_option():
    command = [
        "sentiment",
        "train",
        write_file("data", "\ufeff" + build_table()),
        "model",
    ]
    error_line = run_expecting_error(*command, "--encoding", "cp1252")
    assert (
        "data:1: this file has a UTF-8 byte-order mark, so it is not cp1252"
        in error_line
    )
    run_expecting_success(*command, "--encoding", "utf-8-sig")


def test_column_positions_disambiguate_default_name_in_data_cell():
    content = build_table([*ROWS[:2], ["Comment", ""], *ROWS[2:]])
    assert (
        train_and_read_model(content, "--text", 1, "--label", 2) == train_clean_model()
    )


def test_tsv_with_fasttext_label_column_is_read_as_table():
    rows = [[i, text, f"__label__{label}"] for i, (text, label) in enumerate(ROWS)]
    model = "".join(train_and_read_model(build_table(rows, delimiter="\t")))
    assert model.replace("__label__", "") == "".join(train_clean_model())


def test_rare_labels_are_excluded_and_reported():
    rows = [[f"text {i}", ["mad", "sad"][i % 9 == 0]] for i in range(150)]
    excluded_rows = [
        ["Your view?", "Your mood?"],
        ["so so", "mda"],
        HEADER,
        ["no no", "MDA"],
    ]
    assert train_and_read_model(
        build_table([HEADER, *excluded_rows, *rows])
    ) == train_and_read_model(build_table([HEADER, *rows]))
    data_path = write_file(
        "data", build_table([HEADER, *excluded_rows, *rows, ["", "sad"]])
    )
    assert run_expecting_success("sentiment", "train", data_path, "model").splitlines()[
        3:7
    ] == [
        "rows with no text, left out\t1",
        "a stray label, left out\tYour mood?\tline 2",
        "a stray label, left out\tmda\tline 3, line 5",
        "a stray label, left out\tlabel\tline 4",
    ]


@pytest.mark.parametrize(
    ("row_count", "rare_count", "is_learnt"),
    [(40, 2, False), (40, 3, True), (200, 4, False), (200, 5, True)],
)
def test_long_tail_of_rare_labels_is_learnt_and_reported(
    row_count, rare_count, is_learnt
):
    labels = [f"rare{i}" for i in range(rare_count)]
    labels += [["mad", "sad"][i % 2] for i in range(row_count - rare_count)]
    rows = [[f"text {i}", label] for i, label in enumerate(labels)]
    data_path = write_file("data", build_table([HEADER, *rows]))
    report = run_expecting_success("sentiment", "train", data_path, "model")
    key = "a rare label, learnt" if is_learnt else "a stray label, left out"
    assert f"{key}\trare1\tline 3\n" in report
    assert report.count(key) == rare_count
    assert ("rare1" in read_file("model")) == is_learnt


@pytest.mark.parametrize("value", ["NA", "n/a", "#N/A", "NaN", "NULL", "\\N", "?"])
def test_missing_value_marker_as_label_requires_unlabelled_option(value):
    content = build_table() + f"So so,{value}\n" * 3
    error_line = run_expecting_error(
        "sentiment", "train", write_file("data", content), "model"
    )
    assert error_line.startswith(
        f"error: data:8: the label {value!r}, in 3 of the rows, may be a missing"
    )
    assert (
        train_and_read_model(content, "--unlabelled", "other", value)
        == train_clean_model()
    )
    assert value in train_and_read_model(content, "--unlabelled", "")[1].split("\t")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_encoding_option_trains_same_model_as_utf_8(encoding):
    assert (
        train_and_read_model(build_table().encode(encoding), "--encoding", encoding)
        == train_clean_model()
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["İyi", "iyi", "iyi", "kötü"], ["iyi", "kötü"]),
        (["\U0001faf9", "\U0001fafa"], ["\U0001faf9", "\U0001fafa"]),
        (["10", "10,000", "v1", "v1.0"], ["10", "10,000", "v1", "v1.0"]),
        (["4.5", "4.50", "4,5", "0", "-0.0"], ["0", "4.5", "4.50"]),
        (["1.10", "1.1", "10.5", "2.5"], ["1.1", "1.10", "2.5", "10.5"]),
        (["TRUE", "1", "TRUE", "FALSE", "0", "FALSE"], ["FALSE", "TRUE"]),
        (["011", "11", "06", "06.0", "0011"], ["06", "0011", "011", "11"]),
        (["00", "0", "0.5", ".5", "-01", "-1"], ["-01", "-1", "0", "00", "0.5"]),
        (["'+", "+", "'-"], ["+", "-"]),
        (["10", "1", "1", "1.0", "-1", "9"], ["-1", "1", "9", "10"]),
        (
            ["A", "A", "A", "A+", "class 1", "class 1", "class 1", "class 2"],
            ["A", "A+", "class 1", "class 2"],
        ),
    ],
)
def test_label_normalization_merges_only_equivalent_labels(labels, expected):
    content = build_table(
        [HEADER, *([f"text {i}", label] for i, label in enumerate(labels))]
    )
    assert train_and_read_model(content)[1].split("\t")[1:] == expected


def build_code_table(codes):
    """Return a table in which a text's words reveal the index of its code."""
    words = ["red", "green", "blue"]
    pairs = list(zip(words, codes, strict=False))
    return build_table([HEADER, *([f"{x} {i}", y] for x, y in pairs for i in "abcd")])


@pytest.mark.parametrize(
    ("training_codes", "test_codes", "accuracy"),
    [
        (["011", "11", "06"], ["011", "11", "6"], "1.0000"),
        (["011", "11", "06"], ["11", "011", "06"], "0.3333"),
        (["011", "0011", "06"], ["11", "11", "6"], "0.3333"),
        (["06", "07", "08"], ["06", "07", "7"], "0.6667"),
        (["6", "7"], ["06", "07"], "1.0000"),
        (["11", "06", "12"], ["011", "06", "11"], "0.3333"),
    ],
)
def test_evaluate_ignores_leading_zeros_unless_they_distinguish_codes(
    training_codes, test_codes, accuracy
):
    train_and_read_model(build_code_table(training_codes))
    write_file("test", build_code_table(test_codes))
    report = run_expecting_success("sentiment", "evaluate", "model", "test")
    assert synthetic.parse_report(report)["accuracy"][0] == accuracy


@pytest.mark.parametrize("codes", [["1", "2", "9"], ["9", "2", "09"]])
def test_unlabelled_code_matches_one_label(codes):
    model = train_and_read_model(build_code_table(codes), "--unlabelled", "09")
    assert model[1].split("\t")[1:] == sorted(codes[:2])


def test_nul_byte_is_read_as_space():
    assert train_and_read_model(
        build_table() + '"So\0so",bad\n'
    ) == train_and_read_model(build_table() + "So so,bad\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            build_table([HEADER, *(["a b", i] for i in range(301))]),
            "limit of 300; is that column the label?",
        ),
        (
            "__label__a so so\n__label__a __label__b so\n",
            "data:2: this text has several labels",
        ),
        (
            '{"text": "so so", "label": ["a", "b"]}\n',
            "data:1: this text has several labels",
        ),
        ('[{"text": "so so", "label": "a"}]', "data:1: expected JSON Lines"),
        (
            "text,predicted\n" + "so so,a\nno no,b\n" * 2,
            "no label column was found",
        ),
        ("index,sentence\n0,so good\n1,so bad\n", "no label column was found"),
        ("1\tfine\n1\tgood\n", "labels or more on rows with text, found '1'"),
        (
            build_table() + "So, so,bad\n",
            "data:8: expected 2 cells delimited by ',', as in line 1, but found 3",
        ),
        (build_table() + '"So so,bad\nFine,good\n', "data:8: unterminated quoted cell"),
        ("1\t\n0\t\n1\t\n", "no text column was found"),
        (
            "1\tso good\tyes\n0\tso bad\tno\n" * 2,
            "more than one column could be the label",
        ),
        (
            "名,评论,label\nLi Wei,很好看,1\nLiu Yang,很难看,0\n",
            "or --text 评论 (2 filled",
        ),
        (
            "text,$HOME,my tag\n" + "a b,x,1\nc d,y,0\n" * 2,
            "--label 2 ('$HOME': 4 filled",
        ),
        (
            "text,$HOME,my tag\n" + "a b,x,1\nc d,y,0\n" * 2,
            'or --label "my tag" (4 filled',
        ),
        (
            "kind,avis\ncomment,so so\nnote,no no\nnote,a b\n",
            "data:2: the header is ambiguous",
        ),
        ('"text"\t"label"\n"a \\"b\\""\t"c"\n', "data:2: unterminated quoted cell"),
        (
            "a b,label,comment\n" + "so so,1,\nno no,0,\n" * 2 + "a,1,see me\n",
            "or --text comment (1 filled",
        ),
        ('[\n  {\n    "text": "a"\n  }\n]', "data:1: expected JSON Lines"),
        (
            "not seen\n" * 6 + "so so\ta\nno no\tb\n" * 5,
            "If there is none, line 1 needs 2 cells",
        ),
        (
            "1,so so\n" + "2,so so,a\n3,no no,b\n" * 3,
            "data:1: this row has 2 cells, but most rows have 3",
        ),
        ("id,label\n1,good\n2,bad\n", "no text column was found"),
        ("just\nlines\n", "data:1: expected 2 columns or more, found only 'just'"),
        (
            '"text" "label"\n' + '"1" "so, good" "a"\n"2" "bad" "b"\n' * 2,
            "space-delimited",
        ),
        ("pos a fine film\nneg dull\n", "space-delimited cells are not supported"),
        (
            "text\tlabel\n1\tso good\ta\n2\tso bad\tb\n",
            "data:1: this row has 2 cells, but most rows have 3",
        ),
        (gzip.compress(build_table().encode(), mtime=0), "data:1: this is a .gz file"),
        *(
            pytest.param(
                '{"text": "a", "label": ' + "[" * depth + "]" * depth + "}",
                "data:1: this JSON is nested more than 100 deep",
                id=f"nesting depth {depth}",
            )
            for depth in (600, 100_000)
        ),
        ('{"text": "a", "label": {"b": 1}}', "data:1: the label is nested"),
        (
            "sep=,\n" + build_table([i, *row] for i, row in enumerate(ROWS)),
            "and a preamble needs a header",
        ),
        ("text,label\n", "data: no row has both a text and a label"),
        ("\n", "data:1: the file has no rows"),
        (
            build_table().encode("latin-1"),
            "data:2: not UTF-8; save it as UTF-8, or give --encoding",
        ),
    ],
)
def test_train_rejects_invalid_input(content, message):
    write_file("model", "sentiment model 1\n")
    assert message in run_expecting_error(
        "sentiment", "train", write_file("data", content), "model"
    )


def test_train_does_not_overwrite_data_with_model():
    assert "cannot also be an input" in run_expecting_error(
        "sentiment", "train", write_file("data", build_table()), "data"
    )
    assert "is not a model file" in run_expecting_error(
        "sentiment", "train", "data", write_file("test.csv", build_table())
    )
    assert "is not a model file" in run_expecting_error(
        "sentiment", "train", "data", write_file("d.json", '{"a": 1}')
    )
    error_line = run_expecting_error(
        "sentiment", "train", "-", "data", shell='"$@" < data'
    )
    assert "cannot also be an input" in error_line


def test_report_goes_to_stderr_when_model_goes_to_stdout():
    report = run_expecting_success(
        "sentiment", "train", write_file("data", build_table()), write_file("model", "")
    )
    result = run_command(
        "sentiment", "train", "data", "/dev/stdout", shell='"$@" > out'
    )
    assert (read_file("out"), result.stderr) == (read_file("model"), report)


@pytest.mark.parametrize(
    ("command", "option"),
    [
        (["predict", "model", "data"], "--text"),
        (["train", "data", "model"], "--text"),
        (["evaluate", "model", "data"], "--label"),
        (["review", "data", "--output", "out"], "--label"),
    ],
)
def test_repeated_column_option_is_rejected_unless_it_is_the_same(command, option):
    train_and_read_model(build_table([HEADER, *ROWS * 2]))
    name = option.lstrip("-")
    command = ["sentiment", *command, option, name, option]
    error_line = run_expecting_error(*command, "body")
    assert re.match(f"error: {option} is repeated.* join the columns", error_line)
    run_expecting_success(*command, name)


@pytest.mark.parametrize(
    "table",
    [
        {i: dict(zip(HEADER, row, strict=True)) for i, row in enumerate(ROWS)},
        {
            name: dict(enumerate(cells))
            for name, *cells in zip(HEADER, *ROWS, strict=True)
        },
    ],
    ids=["by row number", "by column"],
)
def test_table_in_one_json_object_is_rejected(table):
    train_and_read_model(build_table())
    message = "expected JSON Lines, with each row as an object on its own line"
    expected = f"error: data:1: {message}\n"
    assert get_train_error(json.dumps(table)) == expected
    assert run_expecting_error("sentiment", "predict", "model", "data") == expected


@pytest.mark.parametrize(
    ("name_template", "options", "message"),
    [
        ("c{}", [], "or another. Also, more than one column could be the label"),
        ("c{}", ["--text", "other"], "'c44' and 155 more"),
        ("c{}" + " long" * 40, [], "or another. Also, "),
        ("c{}" + " long" * 40, ["--no-header"], "or another"),
    ],
)
def test_lists_in_an_error_are_truncated(name_template, options, message):
    header = list(map(name_template.format, range(200)))
    content = build_table([header, *(row * 100 for row in ROWS * 2)])
    error_line = get_train_error(content, *options)
    assert message in error_line
    assert len(error_line) < 1_200


def test_suggestions_for_an_ambiguous_header_are_truncated():
    header = [f"c{j}" + " long" * 40 for j in range(4)]
    content = build_table(
        [header, *([f"a{i} b{j}" for j in range(4)] for i in range(9))]
    )
    assert 'long" or another. If there is none' in get_train_error(content)
