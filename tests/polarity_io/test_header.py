"""Header and preamble detection, tested directly on the table reader."""

from itertools import product

import pytest

from polarity_io.errors import InputError
from polarity_io.tables.cell_types import is_almost_empty, is_within_one_edit
from polarity_io.tables.header import is_range_index
from tests.helpers.tables import open_table, read_rows


def repeat_row(template, count=20):
    """Return `count` lines of `template`, with an index i and labels y and b."""
    return "".join(
        template.format(i=i + 10, y=["spam", "ham"][i % 2], b=i % 2) + "\n"
        for i in range(count)
    )


TEXT_LABEL = repeat_row("text {i},{y}")
LABEL_TEXT = repeat_row("{y},text {i}")
TEXT_BINARY = repeat_row("text {i},{b}")
ID_TEXT = repeat_row("{i},text {i}")
ID_TEXT_LABEL = repeat_row("{i},text {i},{y}")
NAME_TEXT = repeat_row("name {i},text {i}")
SENTENCE_LABEL = repeat_row("a long and dull text {i},{y}")
NUMBERS = repeat_row("{i}.5,{i},{b}")

# Each case is the content, the column options, and the header's line or None.
DETECTED = {
    "two default names": ("text,label\n" + TEXT_LABEL, [], 1),
    "names in another case": ("# TEXT, Label \n" + NAME_TEXT, [], 1),
    "two default names below a preamble row": ("a,b\ntext,label\n" + NAME_TEXT, [], 2),
    "two requested names below a preamble row": (
        "a,b\nc,d\n" + NAME_TEXT,
        ["c", "d"],
        2,
    ),
    "one default name": ("name,text\n" + NAME_TEXT, [], 1),
    "one default name below a padded preamble row": (
        "a,\nname,text\n" + NAME_TEXT,
        [],
        2,
    ),
    "one name and a word above numbers": ("a,b\nid,text\n" + ID_TEXT, [], 2),
    "one default name beside an unnamed index": (",text\n" + ID_TEXT, [], 1),
    "one requested name beside a number": ("2024,c\n" + ID_TEXT, ["c"], 1),
    "one requested name after an empty line": ("a,b\n\n,c\n" + LABEL_TEXT, ["c"], 3),
    "a requested name that is also a label": (
        "id,c,spam\n" + ID_TEXT_LABEL,
        ["spam"],
        1,
    ),
    "a default name beside numbers": ("2019,2020,label\n" + NUMBERS, [], 1),
    "a default name above labels, beside a number": (
        "2019,c,label\n" + ID_TEXT_LABEL,
        [],
        1,
    ),
    "a number above the column count": ("2019,2020,2021\n" + NUMBERS, ["2021"], 1),
    "a requested name before default names": (
        "text,label\nc,d\n" + TEXT_BINARY,
        ["d"],
        2,
    ),
    "a preamble row with the requested name": ("c,\nc,d\n" + NAME_TEXT, ["c"], 2),
    "the first of two equal headers": ("text,label\n" * 2 + TEXT_LABEL, [], 1),
    "a repeated header": (("text,label\n" + TEXT_LABEL) * 3, [], 1),
    "a header that is repeated with a BOM": (
        ("\ufefftext,label\n" + TEXT_LABEL) * 2,
        [],
        1,
    ),
    "a requested name beside a label, after an empty line": (
        "My export,\n\nc,spam\n" + TEXT_LABEL,
        ["c"],
        3,
    ),
    "two requested names, one of them a label": (
        "a,b\nc,spam\n" + TEXT_LABEL,
        ["c", "spam"],
        2,
    ),
    "a name that is shorter than the texts": (
        "my own text,d\n" + SENTENCE_LABEL,
        [],
        1,
    ),
    "a name of four words above sentences": ("a b c d,e\n" + SENTENCE_LABEL, [], 1),
    "a sentence above short texts": ("a b c d e,f\n" + TEXT_LABEL, [], 1),
    "a name that is two edits from a label": ("c,scum\n" + TEXT_LABEL, [], 1),
    "a name that differs from a label in its capital": ("c,Jam\n" + TEXT_LABEL, [], 1),
    "a label with a question mark": ("c,Spam?\n" + TEXT_LABEL, [], 1),
    "a name that is one edit from two labels": (
        "c,Class\n" + repeat_row("text {i},class{b}"),
        [],
        1,
    ),
    "a name that is one edit from a short label": (
        "c,id\n" + TEXT_LABEL.replace("ham", "it"),
        [],
        1,
    ),
    "unnamed row numbers beside words above numbers": (",c,d\n" + NUMBERS, [], 1),
    "a question above statements": (
        "how was your first day?,d\n" + SENTENCE_LABEL,
        [],
        1,
    ),
    "a phrase above a few single words": (
        "my text,d\n" + repeat_row("a{i},{y}", 6),
        [],
        1,
    ),
    "one word above single words": ("c,d\n" + repeat_row("a{i},{y}"), [], 1),
    "a name like the texts, and two unique values": (
        "my text,c,d\n" + repeat_row("text {i},{y},{y}"),
        [],
        1,
    ),
    "a label column's name like its labels": (
        "c,my label\n" + repeat_row("a{i},{y} {b}"),
        [],
        1,
    ),
    "a preamble row with a default name": ("text,,\nid,c,d\n" + ID_TEXT_LABEL, [], 2),
    "a preamble row with a number": ("7,,\nid,text,label\n" + ID_TEXT_LABEL, [], 2),
    "a preamble row with a new number above labels": (
        "Rows,300\ntext,label\n" + TEXT_BINARY,
        [],
        2,
    ),
    "a wide preamble row with a label": ("a,spam,b\ntext,label\n" + TEXT_LABEL, [], 2),
    "five full-width preamble rows": ("a,b\n" * 5 + "text,label\n" + NAME_TEXT, [], 6),
    "twenty short preamble rows": ("a\n" * 20 + "text,label\n" + TEXT_LABEL, [], 21),
    "more wide preamble rows than rows": (
        "a,b,c\n" * 9 + "text,label\n" + repeat_row("a{i},{y}", 6),
        [],
        10,
    ),
    "a unique value above labels": ("c,d\n" + TEXT_LABEL, [], 1),
    "unknown names above an unlabelled row": ("c,d\na,\n" + TEXT_LABEL, [], 1),
    "a word above numbers": ("c,d\n" + ID_TEXT, [], 1),
    "unknown names below a padded preamble row": ("a,\nc,d\n" + TEXT_LABEL, [], 2),
    "almost empty unnamed columns": (
        "v1,v2,,\n" + repeat_row("{y},text {i},,", 150) + "ham,a,b,c\nham,d,b,\n",
        [],
        1,
    ),
    "a range index from 0": ("0,1\n" + TEXT_BINARY, [], 1),
    "a range index from 1": (",1,2\n" + ID_TEXT_LABEL, [], 1),
    "one requested name and an unnamed column": ("c,\n" + TEXT_LABEL, ["c"], 1),
    "a half-full preamble row with a number": ("7,\nid,text\n" + ID_TEXT, [], 2),
    "unknown names above a text that is a default name": (
        "c,d\nComment,spam\n" + TEXT_LABEL,
        [],
        1,
    ),
    "more empty lines above than below": ("a,b\n\n\n,c\n\n" + LABEL_TEXT, ["c"], 4),
    "a rare value in a later data row": (
        "US,spam\nNZ,ham\n" + repeat_row("US,{y}"),
        [],
        None,
    ),
    "a number above numbers": (ID_TEXT, [], None),
    "a recurring label": (TEXT_LABEL, [], None),
    "a number beside a missing label": ("1,a,\n" + ID_TEXT_LABEL, [], None),
    "a default name that is a label": (
        "a,comment\n" + TEXT_LABEL + "b,comment\n",
        [],
        None,
    ),
    "a default name in a later data row": ("a,spam\nComment,\n" + TEXT_LABEL, [], None),
    "a header below data rows": ("a,ham\ntext,spam\n" + TEXT_LABEL, ["1", "2"], None),
    "a unique label below the sixth row": (
        repeat_row("a{i},{y}", 6) + "b,rare\n" + TEXT_LABEL,
        [],
        None,
    ),
}


@pytest.mark.parametrize("name", DETECTED)
def test_every_record_is_preamble_header_or_data(name):
    content, arguments, header_line = DETECTED[name]
    table = open_table(content, *arguments)
    lines = [i for i, line in enumerate(content.splitlines(), 1) if line]
    start = lines.index(header_line) if header_line else 0
    assert table.has_header == bool(header_line)
    assert table.first_record.line_number == lines[start]
    assert table.preamble_line_numbers == lines[:start]
    assert [row[0] for row in read_rows(table)] == lines[start + table.has_header :]


AMBIGUOUS = "the header is ambiguous"
# Each case is the content, the column options, and part of the error message.
REJECTED = {
    "a requested name that is a text in a later row": (
        "id,Comments\n" + repeat_row("{i},a{i}", 149) + "150,Comment\n" + ID_TEXT,
        ["comment"],
        "in:1: no column is named 'comment'; the header has 'id', 'Comments'",
    ),
    "a requested name that is the first text": (
        "name,Comments\nAnn,Comment\n" + NAME_TEXT,
        ["comment"],
        "in:1: no column is named 'comment'; the header has 'name', 'Comments'",
    ),
    "a requested name that is the only text": (
        "name,Comments\nAnn,Comment\n",
        ["comment"],
        "in:1: no column is named 'comment'",
    ),
    "a requested name in double-spaced rows": (
        ("name,Comments\nAnn,Comment\n" + NAME_TEXT).replace("\n", "\n\n"),
        ["comment"],
        "in:1: no column is named 'comment'",
    ),
    "a requested name below a multi-line header": (
        'name,"Your\ncomments"\nAnn,Comment\n' + NAME_TEXT,
        ["comment"],
        "in:1: no column is named 'comment'",
    ),
    "a requested name in data after an empty line": (
        "id,Comments\n\n1,Comment\n" + ID_TEXT,
        ["comment"],
        "in:1: no column is named 'comment'",
    ),
    "a requested name in data below a narrow header": (
        "Comments,\nComment,spam\n" + TEXT_LABEL,
        ["comment"],
        "in:1: no column is named 'comment'",
    ),
    "a requested name beside an invalid number": (
        "a,b,c\noops,3,ham\n" + repeat_row("{i},{i},{y}"),
        ["ham"],
        "in:1: no column is named 'ham'",
    ),
    "a requested name that is a label": (
        "label,text\n" + LABEL_TEXT,
        ["spam"],
        "in:1: no column is named 'spam'; the header has 'label', 'text'",
    ),
    "a requested name and no header": (
        TEXT_LABEL,
        ["c"],
        "in:1: no column is named 'c', since the table has no header; its first row "
        "has 'text 10', 'spam', at positions 1 to 2",
    ),
    "position 0 and an index from 0": ("0,a\n" + ID_TEXT, ["0"], AMBIGUOUS),
    "a requested label among a few unique values": (
        "Rows,300\nMy export,\nc,d\nspam,text\n" + repeat_row("{y},a{i}", 10),
        ["spam"],
        "no column is named 'spam'",
    ),
    "an unlabelled row after an empty line": (
        "a,b\n\n,c\n" + LABEL_TEXT,
        [],
        AMBIGUOUS,
    ),
    "a position above the column count": (TEXT_LABEL, ["3"], "no column is named '3'"),
    "a requested name that is the first label": (TEXT_LABEL, ["spam"], AMBIGUOUS),
    "a header below one data row": (
        "a,spam\nc,d\n" + TEXT_LABEL,
        ["c", "d"],
        "if line 2 is the header, move it to the top",
    ),
    "a header below ten unlabelled rows": (
        repeat_row(",a{i}", 10) + "d,c\n" + LABEL_TEXT,
        ["c", "d"],
        "if line 11 is the header, move it to the top",
    ),
    "six full-width preamble rows": (
        "a,b\n" * 6 + "c,d\n" + NAME_TEXT,
        ["c", "d"],
        "line 7 is",
    ),
    "21 short preamble rows": (
        "a\n" * 21 + "text,label\n" + TEXT_LABEL,
        [],
        "if line 22 is the header, move it to the top: it may follow at most 20 ",
    ),
    "a unique label in the sixth row": (
        repeat_row("a{i},{y}", 5) + "b,rare\n" + TEXT_LABEL,
        [],
        AMBIGUOUS,
    ),
    "a unique value beside a label": ("c,spam\n" + repeat_row("US,{y}"), [], AMBIGUOUS),
    "a single number in a column": ("c,7\n" + repeat_row("a{i},"), [], AMBIGUOUS),
    "a single name in a column": ("c,d\n" + repeat_row("a{i},"), [], AMBIGUOUS),
    "a value that recurs in half of its column": (
        "a,w\na,x\nb,y\nc,z\n",
        [],
        AMBIGUOUS,
    ),
    "a requested name in the second of two possible headers": (
        "a,b\nc,d\n" + TEXT_LABEL,
        ["e"],
        "in:2: no column is named 'e'",
    ),
    "a variant of a label below a preamble row": (
        "a,b\nc,Spam\n" + TEXT_LABEL,
        [],
        AMBIGUOUS,
    ),
    "a variant of a label": ("c,Spam\n" + TEXT_LABEL, [], AMBIGUOUS),
    "a missing first label": ("a,\n" + TEXT_LABEL, [], AMBIGUOUS),
    "a default name beside a missing label": (",Comment\n" + LABEL_TEXT, [], AMBIGUOUS),
    "a default name beside a label": ("Comment,spam\n" + TEXT_LABEL, [], AMBIGUOUS),
    "a default name alone in its row": ("text,\n" + NAME_TEXT, [], AMBIGUOUS),
    "a default name below a full row": ("a,b\nc,text\n" + NAME_TEXT, [], AMBIGUOUS),
    "a word beside a label": ("id,c,spam\n" + ID_TEXT_LABEL, [], AMBIGUOUS),
    "a unique label beside a number": ("1,c,d\n" + ID_TEXT_LABEL, [], AMBIGUOUS),
    "an unnamed column that is filled": (",c,d\n" + ID_TEXT_LABEL, [], AMBIGUOUS),
    "two rows like a header": ("a,b\nc,d\n" + TEXT_LABEL, [], AMBIGUOUS),
    "a row like a header below data": ("a,spam\nc,d\n" + TEXT_LABEL, [], AMBIGUOUS),
    "a unique label below unlabelled rows": (
        "a,\nb,rare\n" + TEXT_LABEL + "c,\n",
        [],
        AMBIGUOUS,
    ),
    "a mistyped first label": ("Thanks,hma\n" + TEXT_LABEL, [], AMBIGUOUS),
    "a mistyped label in another case": ("a,Spamm\n" + TEXT_LABEL, [], AMBIGUOUS),
    "a mistyped first letter": ("a,jam\n" + TEXT_LABEL, [], AMBIGUOUS),
    "a mistyped capital": ("a,Jam\n" + TEXT_LABEL.title(), [], AMBIGUOUS),
    "a sentence with a unique label": (
        "a fine and old film,rare\n" + SENTENCE_LABEL,
        [],
        AMBIGUOUS,
    ),
    "a sentence with a mistyped number": (
        "a fine and old film,l\n" + repeat_row("a long and dull text {i},{b}"),
        ["1", "2"],
        AMBIGUOUS,
    ),
    "a Chinese sentence with a unique label": (
        "送餐很快味道也很好,rare\n" + repeat_row("味道一般送餐太慢{i},{y}"),
        [],
        AMBIGUOUS,
    ),
    "a question among questions, with a unique label": (
        "how was your first day?,rare\n" + repeat_row("who won it in {i}?,{y}"),
        [],
        AMBIGUOUS,
    ),
    "a requested name beside a label, below a full row": (
        "a,b\n\nc,spam\n" + TEXT_LABEL,
        ["c"],
        "if line 3 is the header, move it to the top",
    ),
    "a label in the row after an empty line": (
        "My export,\n\nc,spam\n" + TEXT_LABEL,
        [],
        "If it is line 3 ('c', 'spam'), give --text c",
    ),
    "no evidence": (NAME_TEXT, [], AMBIGUOUS),
    "short rows and no header": (
        "a\nb\nc\n" + TEXT_LABEL.replace(",", "\t"),
        [],
        "in:1: expected 2 cells delimited by '\\t', as in most rows, but found 1; an "
        "empty cell also needs its delimiter, and a preamble needs a header",
    ),
    "a header one cell short": (
        "a title\ntext,label\n" + ID_TEXT_LABEL,
        [],
        "in:2: this row has 2 cells, but most rows have 3",
    ),
}


def suggest_one_column(table):
    return [{"--text": index} for index in range(len(table.names))]


def get_error(content, *arguments, **hints):
    with pytest.raises(InputError) as error:
        open_table(content, *arguments, **hints)
    return str(error.value)


@pytest.mark.parametrize("name", REJECTED)
def test_undecidable_or_mistaken_header_is_rejected(name):
    content, arguments, message = REJECTED[name]
    assert message in get_error(content, *arguments, suggest_options=suggest_one_column)


def test_ambiguity_error_lists_possible_headers_by_likelihood():
    assert get_error("Exported,today\n\n,Comment\n" + LABEL_TEXT) == (
        "in:3: the header is ambiguous. "
        "If it is line 3 ('', 'Comment'), give --text 1 --label Comment or "
        "--text Comment --label 1. "
        "If it is line 1 ('Exported', 'today'), give --text Exported --label today or "
        "--text today --label Exported. "
        "If there is none, give --no-header --text 1 --label 2 or "
        "--no-header --text 2 --label 1"
    )


def test_options_that_would_not_select_the_header_are_not_suggested():
    message = get_error("Exported,today\n,Comment\n" + LABEL_TEXT)
    assert "If it is line 2 ('', 'Comment'), delete the rows above it. If" in message
    assert "give its columns plain names" in get_error("$a,$b\n" + NAME_TEXT)


def test_no_header_is_not_suggested_below_a_short_preamble():
    message = get_error("a title\nc,Spam\n" + TEXT_LABEL)
    assert message.endswith("If there is none, line 1 needs 2 cells")


def test_repeated_value_is_not_reported_as_a_misplaced_header():
    assert get_error("c,d\n" + TEXT_LABEL, "spam").endswith("has 'c', 'd'")


@pytest.mark.parametrize("template", ["title {i}", "title {i},", "title {i},more {i}"])
@pytest.mark.parametrize("arguments", [[], ["text"]])
def test_200_preamble_rows_are_named_as_the_cause(template, arguments):
    content = repeat_row(template, 200) + "text,label\n" + TEXT_LABEL
    message = get_error(content, *arguments, min_width=2)
    assert "if line 201 is the header, move it to the top" in message
    assert "space" not in message


@pytest.mark.parametrize(
    ("content", "arguments", "has_hint"),
    [
        ("c,d\n" + TEXT_LABEL + "e,spam\n", ["e"], True),
        ("c,d\n" + TEXT_LABEL + "e,spam\n", ["e", "f"], False),
        ("a,\n" + TEXT_LABEL + "Comment,spam\n", [], False),
        ("c,d\n" + TEXT_LABEL, ["c", "d", "e"], False),
        ("a\n" + TEXT_LABEL + "text,label\n", [], True),
        ("a\n" * 21 + repeat_row("a{i},{y}", 30) + "text,label\n", [], True),
    ],
)
def test_error_names_a_later_line_only_if_it_has_enough_names(
    content, arguments, has_hint
):
    assert ("move it to the top" in get_error(content, *arguments)) == has_hint


def test_one_name_below_a_full_preamble_gets_a_complete_set_of_options():
    message = get_error("a,b\nc,d\n" + TEXT_LABEL, "d")
    assert "If it is line 2 ('c', 'd'), give --text c --label d" in message


def test_no_header_is_suggested_even_without_column_options():
    message = get_error(NAME_TEXT, suggest_options=lambda table: [])
    assert message.endswith("If there is none, give --no-header")


@pytest.mark.parametrize(("filled_count", "expected"), [(2, True), (3, False)])
def test_column_is_almost_empty_up_to_two_percent(filled_count, expected):
    assert (
        is_almost_empty(["a"] * filled_count + [" "] * (100 - filled_count)) == expected
    )


def test_is_within_one_edit_agrees_with_enumerating_the_edits():
    words = ["".join(word) for n in range(5) for word in product("abc", repeat=n)]
    for word in words:
        edits = set()
        for i in range(len(word) + 1):
            start, end = word[:i], word[i:]
            edits.add(start + end[1:2] + end[:1] + end[2:])
            for letter in "", *"abc":
                edits |= {start + letter + end, start + letter + end[1:]}
        actual = {other for other in words if is_within_one_edit(word, other)}
        assert actual == edits.intersection(words)


def test_no_header_hint_overrides_names_but_not_a_generated_header():
    content = "text,label\n" + TEXT_LABEL
    assert not open_table(content, no_header=True).has_header
    table = open_table(
        content, no_header=True, is_generated_header=lambda cells: "label" in cells
    )
    assert table.has_header


def test_short_preamble_rows_may_outnumber_the_rows():
    table = open_table("a\n" * 9 + "text,label\na,b\n", min_width=2)
    assert read_rows(table) == [(11, "a", "b")]


def test_no_header_hint_allows_no_preamble():
    message = get_error("a title\n" + TEXT_LABEL, no_header=True)
    assert "in:1: expected 2 cells" in message


def test_known_label_is_data_even_if_it_is_unique():
    assert not open_table("a,rare\n" + TEXT_LABEL, known_labels=["rare"]).has_header


def test_cell_types_alone_are_not_enough_without_infer_from_types():
    assert AMBIGUOUS in get_error("c,d\n" + ID_TEXT, infer_from_types=False)


def test_required_name_that_is_a_number_is_not_a_position():
    table = open_table("1,2,3.5\n" + NUMBERS, required_names=["1", "2"])
    assert table.has_header


@pytest.mark.parametrize(("label_count", "has_header"), [(18, True), (17, False)])
def test_column_is_categorical_if_nine_cells_in_ten_recur(label_count, has_header):
    content = "c,d\n" + repeat_row("a{i},{y}", label_count) + repeat_row("b{i},c{i}", 2)
    if has_header:
        assert open_table(content).has_header
    else:
        assert AMBIGUOUS in get_error(content)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [("0,1,2", True), (",1, 2,", True), ("0", False), ("0,,1", False), ("2,3", False)],
)
def test_is_range_index(cells, expected):
    assert is_range_index(cells.split(",")) == expected
