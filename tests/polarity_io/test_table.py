"""Delimiters, quoting, the block cursor and column lookup, tested directly."""

import os
import tracemalloc

import pytest

from polarity_io.errors import InputError
from polarity_io.lines import BLOCK_CHARACTERS, MAX_LINE_LENGTH, LineReader
from polarity_io.tables.delimiters import detect_delimiter
from polarity_io.tables.hints import HeaderHints
from polarity_io.tables.quoting import format_cells
from polarity_io.tables.reading import read_table
from tests.helpers.commands import write_file
from tests.helpers.tables import open_table, read_rows, suggest_every_pair


def get_error(content, *arguments, **options):
    with pytest.raises(InputError) as error:
        read_rows(open_table(content, *arguments, **options))
    return str(error.value)


@pytest.mark.parametrize(
    ("content", "min_width", "expected"),
    [
        ("a;b,c\nd;e,f\n", 2, ";"),
        ("a\tb;c\nd\te;f\n", 2, "\t"),
        ("a;b,text\nd;e,f\ng;h,i\nj;k\n", 2, ","),
        ("a;b,text\nd;e\n", 2, ";"),
        ("a|b\nc|d\ne,f\n", 1, "|"),
        ('"a\tb\nc\td\ne\tf\n', 1, "\t"),
        ('a, "b,c"\nd,e\nf;g\n', 1, ","),
        ("a,b\nc\n", 1, None),
        ("a,b\nc\nd\n", 2, ","),
        ("a\nb\n", 2, None),
    ],
)
def test_detect_delimiter(content, min_width, expected):
    lines = content.splitlines(keepends=True)
    assert detect_delimiter(lines, {"text"}, min_width).delimiter == expected


@pytest.mark.parametrize("max_block_lines", [1, 2, 3, 100])
def test_rows_and_line_numbers_do_not_depend_on_block_size(max_block_lines):
    content = (
        '\n"a\ntitle"\ntext,label,"c\nd",\n'
        '1,"x\n, ""y"" \nz",\n\n,,\n,,,,,\n \n'
        '2, "p,q",\'=1\n 3,,,,,\n,,\n\n,\n'
    )
    table = open_table(content, max_block_lines=max_block_lines, min_width=2)
    assert (table.names, table.format_preamble()) == (
        ["text", "label", "c d", ""],
        "line 2",
    )
    rows = read_rows(table)
    assert [row[1:] for row in rows] == [
        ("1", 'x\n, "y" \nz', "", ""),
        ("", "", "", ""),
        ("", "", "", ""),
        ("2", "p,q", "=1", ""),
        (" 3", "", "", ""),
    ]
    assert [row[0] for row in rows if row[1]] == [6, 13, 14]


def test_quoted_file_is_read_in_blocks_of_the_requested_size():
    table = open_table("text,label\n" + ' "a,b",c\n' * 5, max_block_lines=2)
    texts = [block.columns[0] for block in table.read_blocks()]
    assert texts == [["a,b"], ["a,b"] * 2, ["a,b"] * 2]


@pytest.mark.parametrize("header", ["text,label", '"text","label"'])
def test_bom_is_removed_only_at_the_start_of_a_record(header):
    table = open_table(f"\ufeff{header}\na\ufeff,b\n" * 2)
    assert [row[1] for row in read_rows(table)] == ["a\ufeff", "text", "a\ufeff"]
    table = open_table(f'{header}\n"a\n\ufeffb",c\n')
    assert read_rows(table) == [(2, "a\n\ufeffb", "c")]


def test_sample_has_200_non_empty_lines():
    table = open_table("text,label\n" + "a,b\n\n" * 300)
    assert len(table.sample.line_numbers) == 199
    assert open_table("text,label\n").sample.columns == [(), ()]


def test_sample_previews_rows_without_consuming_them():
    table = open_table("text,label,\n''=a,b\n,\nc,d,,\n", min_width=2)
    assert table.sample.line_numbers == [2, 4]
    assert table.sample.columns == [("'=a", "c"), ("b", "d"), ("", "")]
    assert read_rows(table)[0] == (2, "'=a", "b", "")


def test_blank_line_is_a_row_only_in_a_single_column():
    assert read_rows(open_table("text\na\n\nb\n\n")) == [(2, "a"), (3, ""), (4, "b")]


def test_empty_rows_can_be_dropped_but_not_a_quoted_empty_cell():
    table = open_table("text,label\na,b\n, \nc,d\n")
    assert read_rows(table, keep_empty_rows=False) == [(2, "a", "b"), (4, "c", "d")]
    table = open_table('text\na\n\n""\n')
    assert read_rows(table, keep_empty_rows=False) == [(2, "a"), (4, "")]


def test_parse_fast_replaces_only_the_blocks_that_it_accepts():
    def parse_fast(lines, line_number):
        return None if "slow" in lines[0] else (line_number, lines)

    table = open_table("text,label\na,b\nslow,c\nd,e\n", max_block_lines=1)
    first, second, third = table.read_blocks(parse_fast=parse_fast)
    assert (first, third) == ((2, ["a,b\n"]), (4, ["d,e\n"]))
    assert (list(second.line_numbers), second.columns) == ([3], [["slow"], ["c"]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a", "but found 1; an empty cell also needs its delimiter"),
        ("a,b,c", "but found 3; quote any cell that contains the delimiter"),
    ],
)
@pytest.mark.parametrize("header", ["text,label", "1,b"])
def test_row_of_another_width_is_rejected(header, row, message):
    assert get_error(f"{header}\n" + "1,b\n" * 300 + row) == (
        f"in:302: expected 2 cells delimited by ',', as in line 1, {message}"
    )


def test_unlabelled_first_row_does_not_let_later_rows_omit_a_cell():
    assert "in:5: expected 2 cells" in get_error("1,\n2,a\n3,b\n4,c\n5\n")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ('"a"\t1\n"b ""c"""\t2\n', ["a", 'b "c"']),
        ('"a\nb"\t1\n', ["a\nb"]),
        ('"a" b\t1\n"c"\t2\n', ['"a" b', '"c"']),
        ('"a\t1\nb"\t2\n', ['"a', 'b"']),
        ('"a"\t"1"\n"b\t2\nc"\t3\n', ["a", "b\t2\nc"]),
        (' "a"\t1\n"b"\t2\n', [' "a"', "b"]),
        ('a\t"1\t2"\n', ["a"]),
    ],
)
@pytest.mark.parametrize("plain_count", [0, 300])
def test_tsv_quoting_is_detected_at_the_first_quoted_cell(rows, expected, plain_count):
    content = "text\tlabel\n" + 'a 7" disc\t1\n' * plain_count + rows
    table = open_table(content, max_block_lines=7)
    assert [row[1] for row in read_rows(table)[plain_count:]] == expected


@pytest.mark.parametrize(
    ("content", "line_number"),
    [
        ('text\nok\n"fine\nfilm"\n"slow\nplot"\n', 3),
        ('text\tlabel\n"a"\t1\n"b\t2\nc"\t3\n', 3),
        ('text\tlabel\n"b""\t2\nc"\t3\n', 2),
    ],
)
def test_quote_that_may_join_rows_is_rejected(content, line_number):
    assert f"in.tsv:{line_number}: ambiguous quote" in get_error(content, path="in.tsv")


def test_tab_delimited_csv_file_keeps_literal_quotes():
    table = open_table('text\tlabel\n"a\t1\nb"\t2\n', path="in.csv")
    assert read_rows(table) == [(2, '"a', "1"), (3, 'b"', "2")]


def test_quoting_is_detected_from_a_bounded_sample(monkeypatch):
    monkeypatch.setattr("polarity_io.tables.quoting.QUOTING_SAMPLE_CHARACTERS", 10)
    rows = 'text\tlabel\n"a"\t1\nb\t2\n{}"c" d\t3\n'
    assert read_rows(open_table(rows.format("")))[0] == (2, '"a"', "1")
    assert "in:5: unterminated quoted cell" in get_error(rows.format("e\t4\n"))


def test_unterminated_quote_above_the_size_limit_is_literal_in_a_tsv_file():
    count = MAX_LINE_LENGTH // 100_000 + 1
    content = 'text\tlabel\n"a\t1\n' + f"{'b' * 100_000}\t2\n" * count
    assert len(read_rows(open_table(content))) == count + 1


def test_single_column_csv_keeps_a_multi_line_cell():
    table = open_table('text\n"fine\nfilm"\n', path="in.CSV")
    assert read_rows(table) == [(2, "fine\nfilm")]


def test_unterminated_quote_is_reported_at_its_first_line():
    assert "in:3: unterminated quoted cell" in get_error('text,label\na,b\n"c,d\ne,f\n')


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_quoted_cell_above_the_size_limit_is_named_as_the_cause(delimiter):
    cell = ("a" * 99_999 + "\n") * (MAX_LINE_LENGTH // 100_000 + 1)
    content = f'text,label\na,b\n"{cell}",c\n'.replace(",", delimiter)
    assert "in:3: a quoted cell exceeds the limit of 10,000,000" in get_error(content)


def test_100_001_leading_blank_lines_are_skipped():
    table = open_table("\n" * 100_001 + "text,label\na,b\n")
    assert read_rows(table) == [(100_003, "a", "b")]


def test_100_001_leading_empty_rows_are_named_as_the_cause():
    message = get_error(",\n" * 100_001 + "text,label\na,b\n")
    assert message == "in:1: the first 100,000 rows are empty; delete them"


def test_file_of_empty_rows_has_no_rows():
    assert get_error('\n,,\n"",""\n') == "in:1: the file has no rows"


def test_memory_does_not_grow_with_empty_rows_between_data_rows(monkeypatch):
    monkeypatch.setattr("polarity_io.tables.sample.MAX_SAMPLE_LINES", 1_000)

    def measure_peak_memory(count):
        write_file("in", "text,label\na,b\n" + ",\n" * count + "c,d\n")
        tracemalloc.start()
        table = read_table(LineReader("in"), HeaderHints(["text"]), suggest_every_pair)
        row_count = sum(len(block.line_numbers) for block in table.read_blocks())
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert row_count == count + 2
        return peak

    assert measure_peak_memory(60_000) < measure_peak_memory(20_000) + 200_000


def test_pipe_block_has_every_line_that_has_arrived():
    read_end, write_end = os.pipe()
    os.write(write_end, b"a\nb\ncaf\xc3")
    blocks = LineReader(f"/dev/fd/{read_end}").read_blocks()
    assert next(blocks) == ["a\n", "b\n"]
    os.write(write_end, b"\xa9\n" + b"1234\n" * 2_000)
    assert next(blocks) == ["café\n"] + ["1234\n"] * 2_000
    os.close(write_end)
    assert list(blocks) == []
    os.close(read_end)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("chunk_bytes", [1, 2, 3, 100])
def test_lines_equal_those_of_text_mode(encoding, chunk_bytes, monkeypatch):
    monkeypatch.setattr("polarity_io.lines.CHUNK_BYTES", chunk_bytes)
    write_file("in", "é\r\n\r好\x0b\u2028b\n\n\r\r\nlast".encode(encoding))
    with open("in", encoding=encoding) as file:
        assert LineReader("in", encoding, 2).read_remaining() == file.readlines()


def test_block_of_long_lines_ends_at_the_character_limit():
    write_file("in", ("a" * (BLOCK_CHARACTERS // 2) + "\n") * 5)
    assert list(map(len, LineReader("in").read_blocks())) == [2, 2, 1]


@pytest.mark.parametrize("encoding", ["utf-9", "base64", "undefined"])
def test_name_that_is_no_text_encoding_is_rejected(encoding):
    with pytest.raises(InputError, match=f"in:1: unknown encoding: {encoding}"):
        LineReader(write_file("in", "a\n"), encoding).read_remaining()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("count", [0, 3, 3_000])
def test_decoding_error_has_the_line_number_and_no_guesses(line_end, count):
    content = f"café{line_end}".encode() * count + b"caf\xe9 au lait\n"
    with pytest.raises(InputError) as error:
        LineReader(write_file("in", content)).read_remaining()
    assert str(error.value) == (
        f"in:{count + 1}: not UTF-8; save it as UTF-8, or give --encoding with the "
        "file's real encoding"
    )


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("1", [2]),
        ("2", [1]),
        ("0", []),
        ("7", [6]),
        ("8", []),
        ("A", [0]),
        ("m", [3]),
        ("n", [5, 6]),
    ],
)
def test_column_argument_is_a_name_before_it_is_a_position(argument, expected):
    table = open_table("# a,text,1,m,M,n,n\n1,2,3,4,5,6,7\n")
    assert table.find_columns(argument) == expected


def test_formatted_columns_are_safe_shell_arguments():
    table = open_table("text,a b,$c,,n,n,2024\n1,2,3,4,5,6,7\n")
    assert table.format_columns(range(7)) == 'text "a b" 3 4 5 6 2024'
    assert open_table("1,a\n2,b\n").format_columns([1]) == "2"


def test_header_of_one_column_with_commas_needs_its_name():
    content = "text\na, b\nc, d\n"
    message = get_error(content, suggest_options=lambda table: [{"--text": 0}])
    assert "in:1: this row is either a preamble or the header" in message
    assert "give --text text if it is the header" in message
    assert read_rows(open_table(content, "text")) == [(2, "a, b"), (3, "c, d")]


@pytest.mark.parametrize(
    ("content", "arguments", "min_width"),
    [
        ("text label\na,b c\nd e\n", [], 2),
        ("a b\nc d\n", [], 2),
        ("a b\nc d\n", ["a"], 1),
    ],
)
def test_space_delimited_table_is_rejected(content, arguments, min_width):
    message = get_error(content, *arguments, min_width=min_width)
    assert message.startswith("in:1: ")
    assert "space-delimited cells" in message


@pytest.mark.parametrize(
    ("content", "hints", "names"),
    [
        ("text\nid,text\n1,a\n2,b\n", {}, ["id", "text"]),
        ("text\nc,d\n1,a\n2,b\n", {"min_width": 2}, ["c", "d"]),
        ("text here,c\na b,1\nc d,2\n", {"min_width": 2}, ["text here", "c"]),
        ("a text\nb c\n", {"no_header": True}, ["column 1"]),
        (
            "a text\nb c\n",
            {"no_header": True, "required_names": ["column 1"]},
            ["column 1"],
        ),
    ],
)
def test_name_in_the_first_line_does_not_override_the_delimiter(content, hints, names):
    assert open_table(content, **hints).names == names


def test_default_name_in_the_first_text_does_not_suggest_spaces():
    assert "the header is ambiguous" in get_error("a text\nb c\n")


@pytest.mark.parametrize("character", ',;\t|"\n')
def test_cell_with_any_delimiter_quote_or_line_break_is_quoted(character):
    (cell,) = format_cells([f"a{character}b"])
    assert cell == '"a' + character.replace('"', '""') + 'b"'


@pytest.mark.parametrize("cell", ["=1", " =1+2", "\t@a", "\xa0-a", "'+a", *"＝＋－＠"])
def test_formula_is_escaped_and_read_back(cell):
    (formatted,) = format_cells([cell])
    assert formatted.strip('"') == "'" + cell
    assert read_rows(open_table(f"text,label\n{formatted},a\n")) == [(2, cell, "a")]


def test_amount_or_plain_text_is_not_escaped():
    cells = [" -5", "+7%", "a=b", "'tis", " '=1", ""]
    assert format_cells(cells) == cells
