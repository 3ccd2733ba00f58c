"""Table reading, tested through the commands."""

import gzip

import numpy as np
import pytest

from cs229.data.tables import MAX_BLOCK_LINES
from cs229.logreg import LogisticRegression
from tests.helpers.commands import (
    read_file,
    run_expecting_error,
    run_expecting_success,
    write_file,
)

CLEAN = "x_1,x_2,y\n0.5,1,0\n1.25,-2,1\n2,3.5,0\n3,1,1\n1,0.5,1\n2.5,0,0\n"
HEADER, *ROWS = CLEAN.splitlines()


def format_clean_rows(format_row):
    """Return CLEAN with each line replaced by `format_row`(cells)."""
    return "".join(format_row(line.split(",")) + "\n" for line in CLEAN.splitlines())


def build_table(header, row_suffix=""):
    """Return the rows of CLEAN under `header`, each followed by `row_suffix`."""
    return header + "\n" + "".join(f"{row}{row_suffix}\n" for row in ROWS)


def add_row_numbers(column_name):
    """Return CLEAN with a first column `column_name` of row numbers from 1."""
    rows = [f"{number},{row}\n" for number, row in enumerate(ROWS, 1)]
    return f"{column_name},{HEADER}\n" + "".join(rows)


def run_logreg(train, *options, valid=CLEAN):
    """Return the report and the predictions for the tables `train` and `valid`."""
    paths = write_file("train", train), write_file("valid", valid)
    report = run_expecting_success("cs229.logreg", *paths, "pred", *options)
    return report, read_file("pred")


def get_logreg_error(train, *options, valid=None):
    """Return the error for the tables `train` and `valid`, which defaults to train."""
    write_file("train", train)
    valid_path = "train" if valid is None else write_file("valid", valid)
    return run_expecting_error("cs229.logreg", "train", valid_path, "pred", *options)


FORMAT_VARIANTS = {
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": format_clean_rows(
        lambda cells: '"' + '","'.join(cells).replace(".", ",") + '"'
    ),
    "upper case and spaces": CLEAN.upper().replace(",", " , "),
    "label first": format_clean_rows(lambda cells: ",".join(cells[2:] + cells[:2])),
    "commented header, label first": "# "
    + format_clean_rows(lambda cells: ",".join(cells[2:] + cells[:2])),
    "empty rows": "\n" + CLEAN.replace("\n", '\n,,\n \n"","",""\n'),
    "trailing delimiters": format_clean_rows(lambda cells: ",".join(cells) + ","),
    "np.savetxt header": "# " + CLEAN,
    "boolean labels": CLEAN.replace(",0\n", ",False\n").replace(",1\n", ",TRUE\n"),
    "Unicode minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("variant", FORMAT_VARIANTS)
def test_format_variant_matches_clean_table(variant):
    assert run_logreg(FORMAT_VARIANTS[variant]) == run_logreg(CLEAN)


@pytest.mark.parametrize(
    ("table", "lines"),
    [
        ("sep=;\n" + CLEAN.replace(",", ";").replace(".", ","), "line 1"),
        ('x and y, 2027,\n"Exported, today",,\n\n' + CLEAN, "line 1, line 2"),
        ("\ny\nlabel,y\n" + CLEAN, "line 2, line 3"),
        ("Made,by,me\n" + CLEAN, "line 1"),
    ],
)
def test_preamble_is_skipped_and_reported_for_each_file(table, lines):
    report, predictions = run_logreg(CLEAN)
    notes = [
        f"skipped above the header of {path}: {lines}\n" for path in ("train", "valid")
    ]
    assert run_logreg(table, valid=table) == ("".join(notes) + report, predictions)


def test_posonly_reports_the_preamble_of_the_validation_file():
    paths = (
        write_file("train", CLEAN),
        write_file("valid", "preamble\n" + CLEAN),
        "train",
    )
    report = run_expecting_success("cs229.posonly", *paths, "out")
    assert report.startswith("skipped above the header of valid: line 1\nalpha")


def test_label_value_given_as_column_name_is_rejected():
    table = build_table("age,dose,outcome").replace(",1\n", ",cured\n")
    error = get_logreg_error(table.replace(",0\n", ",ill\n"), "--label", "cured")
    assert "train:1: no column is named 'cured'; the header has 'age', 'dose'," in error


def build_counter_table(name, values):
    """Return a table whose column `name` has `values`, beside a feature and y."""
    rows = [f"{value},{i * 7 % 5},{i % 2}\n" for i, value in enumerate(values)]
    return f"{name},dose,y\n" + "".join(rows)


@pytest.mark.parametrize(("name", "start"), [("RowNumber", 1), ("Site", 0)])
def test_column_that_counts_the_rows_needs_the_features_option(name, start):
    table = build_counter_table(name, range(start, start + 10))
    assert get_logreg_error(table).endswith(
        f"'{name}' may be row numbers or a feature; give --features {name} dose to "
        "include it, or --features dose to exclude it\n"
    )
    report, _ = run_logreg(table, "--features", name, "dose", valid=table)
    assert f"(intercept, {name.lower()}, dose)" in report


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x_1", range(10)),
        ("site", range(9)),
        ("site", range(2, 12)),
        ("site", [*range(9), 10]),
    ],
)
def test_column_that_is_not_a_row_counter_is_a_feature(name, values):
    table = build_counter_table(name, values)
    assert f"(intercept, {name}, dose)" in run_logreg(table, valid=table)[0]


def test_row_counter_is_a_feature_if_it_is_the_only_one():
    table = "day,y\n" + "".join(f"{i},{i % 2}\n" for i in range(10))
    assert "(intercept, day)" in run_logreg(table, valid=table)[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN + "\n1,,0\n", "valid:9: 'x_2' is missing in 1 of 7 rows, first here"),
        (CLEAN + "1,n/a,0\n1,,0\n", "valid:8: 'x_2' is missing in 2 of 8 rows"),
        (CLEAN + "1_0,1,0\n", "'x_1' is not a number in 1 of 7 rows, such as '1_0'"),
        (CLEAN + "1,1e200,0\n", "valid:8: 'x_2' is above the limit"),
        (CLEAN + "1,1,2\n", "valid:8: y must be 0 or 1, not '2'"),
        (
            CLEAN + "1,0\n",
            "valid:8: expected 3 cells delimited by ',', as in line 1, but found 2",
        ),
        (
            CLEAN + "1,5,1,0\n",
            "valid:8: expected 3 cells delimited by ',', as in line 1, but found 4",
        ),
        (CLEAN + '"1,5",1,0\n', "valid:8: 'x_1' is '1,5', where ',' may be a decimal"),
        (
            "x_1\tx_2\ty\n1,234\t7\t0\n",
            "valid:2: 'x_1' is '1,234', where ',' may be a decimal",
        ),
        (
            "x_1;x_2;y\n950;7;0\n1.200;7;1\n",
            "valid:3: 'x_1' is '1.200', where '.' may be a decimal",
        ),
        (
            "x_1,x_3,y\n1,1,0\n",
            "valid:1: no column is named 'x_2'; the header has 'x_1', 'x_3'",
        ),
        ("x_1,x_2,x_2,y\n1,1,1,0\n", "valid:1: duplicate column name 'x_2'"),
        (CLEAN.replace(",", " "), "valid:1: space-delimited cells"),
        (f'{HEADER},note\n1,1,0,"open\n2,1,1,\n', "valid:2: unterminated quoted cell"),
        (
            "\n".join(ROWS),
            "valid:1: no column is named 'x_1', since the table has no header",
        ),
        (HEADER, "valid:1: the file has no rows"),
    ],
)
def test_invalid_validation_table_reports_error(table, message):
    write_file("pred", "5.000000000000000000e-01\n")
    assert message in get_logreg_error(CLEAN, valid=table)


@pytest.mark.parametrize(
    "name",
    ["", "ID", "index", "Unnamed: 0", "Unnamed: 0.1", "rownames", "row.names"]
    + ["PatientID", "patient_id", "Patient ID", "userId"],
)
def test_row_identifier_column_is_ignored_and_reported(name):
    report, predictions = run_logreg(CLEAN)
    note = f"ignored as row identifiers: {name or 'column 1 (unnamed)'}\n"
    assert run_logreg(add_row_numbers(name)) == (note + report, predictions)


def test_pandas_integer_column_names_with_index_column():
    table = add_row_numbers("").replace("x_1,x_2", "0,1")
    assert run_logreg(table, valid=table)[1] == run_logreg(CLEAN)[1]


@pytest.mark.parametrize(
    "program", ["logreg", "gda", "poisson", "posonly", "featuremap"]
)
def test_no_header_option_reads_first_row_as_data(program):
    def get_predictions(table, *options):
        inputs = [write_file("table", table)] * (3 if program == "posonly" else 2)
        degree = ["--degree", 1] if program == "featuremap" else []
        run_expecting_success(f"cs229.{program}", *inputs, "pred", *degree, *options)
        return read_file(
            "pred/posonly_naive_pred.txt" if program == "posonly" else "pred"
        )

    rows = "0,1\n1,0\n2,1\n3,1\n2,0\n"  # the first looks like pandas' default header
    actual = get_predictions(rows, "--no-header", "--label", 2)
    assert actual == get_predictions("x,y\n" + rows)


def test_headerless_validation_table_may_omit_only_a_final_label():
    unlabelled = "".join(row[:-2] + "\n" for row in ROWS)
    options = ["--no-header", "--label", 3]
    _, predictions = run_logreg("\n".join(ROWS), *options, valid=unlabelled)
    assert predictions == run_logreg(CLEAN)[1]
    label_first = "".join(f"{row[-1]},{row[:-2]}\n" for row in ROWS)
    options = ["--no-header", "--label", 1, "--features", 2]
    error = get_logreg_error(label_first, *options, valid=unlabelled)
    assert "valid:1: expected 3 columns, as in train, found 2" in error


@pytest.mark.parametrize("header", ["0,1,2", HEADER])
def test_header_only_in_validation_table_is_rejected(header):
    error = get_logreg_error("\n".join(ROWS), "--label", 3, valid=build_table(header))
    assert "valid:1: this row looks like a header, and train has none" in error


def test_column_names_that_differ_only_in_case_are_distinct():
    table = build_table("m,M,y")
    options = ["--features", "m", "M"]
    assert "(intercept, m, M)" in run_logreg(table, *options, valid=table)[0]
    write_file("valid", "m,z\n1,1\n")
    error = run_expecting_error("cs229.gda", "train", "valid", "pred", *options)
    assert "valid:1: expected the columns 'm', 'M'" in error
    options += ["--log", "M"]
    error = run_expecting_error("cs229.gda", "train", "train", "pred", *options)
    assert "train:3: M must be positive" in error
    unlabelled = "a,Y\n" + "".join(row[:-2] + "\n" for row in ROWS)
    assert run_logreg(build_table("a,Y,y"), valid=unlabelled)[1] == run_logreg(CLEAN)[1]


def test_validation_table_may_reorder_and_add_columns():
    valid = format_clean_rows(lambda cells: ",".join(["x_3", *cells[::-1]]))
    assert run_logreg(CLEAN, valid=valid) == run_logreg(CLEAN)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (build_table("age,years of school,y"), []),
        (build_table("age,educ,Vote"), ["--label", "vote"]),
        (build_table("X,Z,y"), []),
        (build_table("lipid,COVID,y"), []),
        (build_table("2019,2020,2021"), ["--label", "2021"]),
        (build_table("400,450,500"), ["--label", "500"]),
        ("\n".join(ROWS), ["--label", "3"]),
        (build_table("xp,age,y"), []),
        (build_table("T,P,y"), ["--features", "t", "--features", "p"]),
        (build_table("$HOME,-b,y"), ["--features", "1", "2"]),
        (build_table("a,b,y,note", ',"1,5\n""so"""'), ["--features", "a", "b"]),
        pytest.param(
            build_table("a,b,y,note", f',"{"x" * 200_000}"'),
            ["--features", "a", "b"],
            id="long cell",
        ),
        ("Made,by,me\n" + CLEAN, ["--label", "y"]),
        (build_table("a,Y,y"), []),
        (build_table("2019,2020,y"), []),
        (build_table("0,1,2"), ["--label", "2"]),
        (build_table('age,"Height\n(cm)",y'), []),
        (build_table("xp,age,y,name,t", ",Ann,7"), ["--features", "xp", "age"]),
        (
            build_table("t,index,xlabel"),
            ["--features", "t", "index", "--label", "xlabel"],
        ),
        (build_table("âge,éduc,y").encode("cp1252"), ["--encoding", "cp1252"]),
        (build_table("age,educ,y").encode("utf-16"), ["--encoding", "utf-16"]),
    ],
)
def test_custom_column_names_match_clean_table(table, options):
    assert run_logreg(table, *options, valid=table)[1] == run_logreg(CLEAN)[1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            build_table("T,P,y"),
            "give --features T P to include it, or --features P to exclude",
        ),
        (
            build_table("a,b,y,id", ",7"),
            "'id' has duplicate values, so it may be a feature; give --features a",
        ),
        (
            build_table("a,b,y,SiteID", ",7"),
            "'SiteID' has duplicate values, so it may be a feature",
        ),
        (build_table("ID,OD,y"), "'ID' has non-integer values, so it may be a feature"),
        (
            add_row_numbers("X"),
            "'X' may be row numbers or a feature; give --features X x_1 x_2",
        ),
        (
            build_table("xp,my age,y,name", ",Ann"),
            "exclude 'name' with --features xp \"my age\"",
        ),
        (build_table("$HOME,a`b`,y,name", ",Ann"), "with --features 1 2\n"),
        (
            build_table("a,b,y,day", ",31.01.2020"),
            "'day' is not a number in 6 of 6 rows",
        ),
        (build_table("a,b,y") + "1,1,\n" * 2, "train:8: 'y' is missing in 2 of 8 rows"),
        (
            "Made,by,me\n" + build_table("a,b,c"),
            "train:2: the header is ambiguous. If it is line 2 ('a', 'b', 'c'), give "
            "--label c or",
        ),
        (
            CLEAN.replace(",", " "),
            "train:1: space-delimited cells are not supported",
        ),
        (
            add_row_numbers("").removeprefix(","),
            "train:1: this row has 3 cells, but most rows have 4",
        ),
        (gzip.compress(CLEAN.encode(), mtime=0), "train:1: this is a .gz file"),
        (b"PK\x03\x04\x14\x00\xff", "train:1: this is an .xlsx or .zip file"),
        (
            build_table("a,b,vote"),
            "no column is named 'y'; the header has 'a', 'b', 'vote'; "
            "name the label with",
        ),
        (build_table("id,,y"), "no feature column among 'id', '', 'y'"),
        (build_table("x_1,X_1,y"), "train:1: duplicate column name 'x_1'"),
        (
            build_table("âge,b,y").encode("cp1252"),
            "not UTF-8; save it as UTF-8, or give --encoding with the file's real",
        ),
        (
            ",".join(f"x{j}" for j in range(1001)) + ",y\n" + "1," * 1001 + "1",
            "1,001 features are above",
        ),
        (CLEAN + "1,1,2\n", "train:8: y must have two labels, and has '0', '1', '2'"),
        ("x,y\n1,yes\n2,NA\n3,no\n", "train:3: 'y' is missing"),
        ("x,y\n1,yes\n2,Yes\n", "train: every y is 'yes'"),
        (
            "a,b,vote\n4,False,y\n3,True,n\n",
            "no column is named 'y'; the header has 'a', 'b', 'vote'",
        ),
        (
            "1.5,3,n\n2.5,4,y\n",
            "train:1: no column is named 'y', since the table has no header",
        ),
    ],
)
def test_ambiguous_or_invalid_training_table_reports_error(table, message):
    assert message in get_logreg_error(table)


@pytest.mark.parametrize(
    ("negative", "positive"), [("1", "2"), ("9", "10"), ("-1", "1"), ("no", "Yes")]
)
def test_two_labels_map_to_classes_in_sort_order(negative, positive):
    rows = [f"{row[:-1]}{[negative, positive][int(row[-1])]}\n" for row in ROWS]
    table = HEADER + "\n" + "".join(rows)
    report, predictions = run_logreg(CLEAN)
    note = f"class 1 is y = {positive}, and class 0 is y = {negative}\n"
    assert run_logreg(table, valid=table.upper()) == (note + report, predictions)


def test_missing_value_in_single_column_table_is_rejected():
    error = get_logreg_error(CLEAN, "--features", "x_1", valid='x_1\n1\n""\n2\n')
    assert "valid:3: 'x_1' is missing" in error


def test_boolean_feature_is_parsed_as_zero_and_one():
    numeric = "a,y\n1,0\n0,1\n1,1\n0,0\n1,1\n"
    boolean = numeric.replace("\n1", "\nTrue").replace("\n0", "\nfalse")
    assert run_logreg(boolean, valid=boolean) == run_logreg(numeric, valid=numeric)


@pytest.mark.parametrize("header_suffix", ["", ",y"])
def test_unlabelled_rows_are_predicted_without_metrics(header_suffix):
    rows = [row[:-2] + header_suffix[:1] + "\n" for row in ROWS]
    valid = f"x_1,x_2{header_suffix}\n" + "".join(rows)
    report, predictions = run_logreg(CLEAN)
    parameter_lines, _ = report.split("validation accuracy")
    assert run_logreg(CLEAN, valid=valid) == (parameter_lines, predictions)


def test_partly_labelled_table_is_evaluated_on_labelled_rows():
    clean_report, _ = run_logreg(CLEAN)
    report, predictions = run_logreg(CLEAN, valid=CLEAN + "1,1,\n2,2,NA\n")
    assert report == "evaluated on the 6 of 8 rows that have a label\n" + clean_report
    assert len(predictions.split()) == 8


def test_single_column_validation_table_accepts_decimal_commas():
    train = CLEAN.replace(",", ";").replace(".", ",")
    points = "x_1\n0.5\n1.5\n2.5\n"
    actual = run_logreg(train, "--features", "x_1", valid=points.replace(".", ","))
    assert actual == run_logreg(train, "--features", "x_1", valid=points)


def generate_large_table(header, format_row):
    """Return a table of many blocks of `format_row`(i, x, y), and its x and y."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=30_000).round(3)
    y = (x + rng.normal(size=len(x)) > 0).astype(int)
    rows = [format_row(i, *cells) for i, cells in enumerate(zip(x, y, strict=True))]
    return "\n".join([header, *rows, ""]), x, y


LARGE_TABLE_FORMATS = {
    "text labels": ("x,y", lambda i, x, y: f"{x},{['no', 'yes'][y]}"),
    "quoted cells": (
        "y,note,x",
        lambda i, x, y: f'"{["no", "yes"][y]}","très {i}",{x}',
    ),
    "escaped formulas": ("x,y", lambda i, x, y: f"{x},'{'+-'[y]}"),
    "point in unused column": (
        "x;y;version",
        lambda i, x, y: f"{x};{y}".replace(".", ",") + ";1.2",
    ),
    "decimal commas": ("x;y", lambda i, x, y: f"{x};{y}.5".replace(".", ",")),
    "unmatched quote": ("x\ty\tnote", lambda i, x, y: f'{x}\t{y}\t"one open quote'),
}


@pytest.mark.parametrize("table_format", LARGE_TABLE_FORMATS)
def test_large_table_with_text_and_unused_columns(table_format):
    table, x, y = generate_large_table(*LARGE_TABLE_FORMATS[table_format])
    run_logreg(table, "--features", "x", valid=table)
    expected = LogisticRegression().fit(x, y).predict(x)
    assert np.loadtxt("pred") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("last_rows", "message"),
    [
        (
            "30000,1\n30001,1,1,1\n",
            "train:30002: expected 3 cells delimited by ',', as in line 1",
        ),
        ("7,1,1\n", "train:1: 'id' has duplicate values"),
        ("30000,inf,1\n", "train:30002: 'x' is not a number in 1 of 30,001 rows"),
    ],
)
def test_error_in_last_block_is_reported(last_rows, message):
    table, _, _ = generate_large_table("id,x,y", lambda i, x, y: f"{i},{x},{y}")
    assert message in get_logreg_error(table + last_rows)


def test_comma_before_three_digits_is_decimal_with_semicolon_delimiter():
    points = "x,y\n1.234,0\n2.345,1\n3.456,0\n4.567,1\n"
    commas = points.replace(",", ";").replace(".", ",")
    assert run_logreg(commas, valid=commas) == run_logreg(points, valid=points)


def test_multiline_cell_at_block_boundary_preserves_rows_and_line_numbers():
    rng = np.random.default_rng(0)
    x = rng.normal(size=MAX_BLOCK_LINES * 2).round(3)
    y = rng.integers(2, size=MAX_BLOCK_LINES * 2)
    rows = [f"{value},{label}\n" for value, label in zip(x, y, strict=True)]
    boundary_index = MAX_BLOCK_LINES - 2  # the last row of the first block
    rows[boundary_index] = f'"{x[boundary_index]}\n",{y[boundary_index]}\n\n'
    table = "x,y\n" + "".join(rows)
    run_logreg(table, valid=table)
    expected = LogisticRegression().fit(x, y).predict(x)
    assert np.loadtxt("pred") == pytest.approx(expected)
    for invalid_row, message in {
        "1,2": "y must be 0 or 1",
        '"0,5",1': "'x' is '0,5', where ',' may be",
    }.items():
        error = get_logreg_error(table, valid=table + invalid_row)
        assert f"valid:{len(rows) + 4}: {message}" in error


def test_oversized_table_is_rejected_before_parsing_rows(monkeypatch):
    monkeypatch.setattr("cs229.data.rows.MAX_CELLS", 500_000)
    table = "x,y\n" + "1,0\n" * 3000 + "invalid row\n" + "1,0\n" * 250_000
    error = get_logreg_error(table)
    assert "train: the table is above the limit of 500,000 cells" in error


def test_header_with_unnamed_row_numbers_and_no_y_asks_for_the_label():
    table = add_row_numbers("").replace(HEADER, "age,dose,ill")
    assert get_logreg_error(table) == (
        "error: train:1: no column is named 'y'; the header has '', 'age', 'dose', "
        "'ill'; name the label with --label\n"
    )
    for label in "ill", 4:
        _, predictions = run_logreg(table, "--label", label, valid=table)
        assert predictions == run_logreg(CLEAN)[1]


def build_table_with_labels(negative, positive):
    return CLEAN.replace(",0\n", f",{negative}\n").replace(",1\n", f",{positive}\n")


@pytest.mark.parametrize(
    ("training_labels", "validation_labels"),
    [(["011", "11"], ["011", "11"]), (["06", "07"], [6, 7]), (["00", "01"], [0, 1])],
)
def test_codes_with_leading_zeros_are_classes(training_labels, validation_labels):
    report, predictions = run_logreg(
        build_table_with_labels(*training_labels),
        valid=build_table_with_labels(*validation_labels),
    )
    expected_report, expected_predictions = run_logreg(CLEAN)
    assert report.endswith(expected_report)
    assert predictions == expected_predictions


def test_repeated_label_option_is_rejected():
    error = get_logreg_error(CLEAN, "--label", "x_1", "--label", "y")
    assert "--label is repeated, but takes one column" in error
