"""Seeded tables with known contents, in the formats in which users save them.

These are not generated, since no reader could distinguish them from other tables:
- with no header, a label that only the first row has, or a full-width preamble;
- a header whose label column is named exactly like one of the labels;
- a header with one name, directly below a preamble or below one with that name.
"""

import random
from typing import NamedTuple

from tests.helpers.synthetic import format_table

WORDS = """fine dull slow café naïve 12" it's so, very; a|b =3+3 comment text""".split()  # noqa: SIM905
SPECIAL_TEXTS = [
    "Comment",
    "text",
    "@you",
    "- so",
    '"quoted"',
    "two\nlines",
    "'+1 too",
    "",
]
LABEL_SETS = [
    ["spam", "ham"],
    ["+", "-"],
    ["0", "1"],
    ["1", "2", "3"],
    ["1.1", "1.10"],
    ["y", "n"],
    ["bug", "praise", "comment"],
    ["très bien", "not good"],
]
TEXT_NAMES = ["text", "Review", "Comment", "Comments", "Email", "What did you think?"]
LABEL_NAMES = ["label", "Sentiment", "Spam", "Category", "Note donnée", ""]
# Each function returns the cell in row i of an additional column.
EXTRA_COLUMNS = {
    "id": lambda rng, i: str(i + 1),
    "": lambda rng, i: str(i),
    "Ticket": lambda rng, i: f"T-{i}",
    "Date": lambda rng, i: f"2026-03-{rng.randint(1, 28):02}",
    "Country": lambda rng, i: rng.choice(["US"] * 9 + ["DE"] * 9 + ["NZ"]),
    "Notes": lambda rng, i: f"see me,\nat {i}" if rng.random() < 0.1 else "",
}
PREAMBLE_ROWS = [
    ["My export"],
    ["Review"],
    ["Exported", "today"],
    ["Rows", "300"],
    ["y"],
]


class GeneratedTable(NamedTuple):
    content: bytes
    delimiter: str
    encoding: str
    preamble: list[list[str]]
    header: list[str] | None
    rows: list[list[str]]
    columns_by_option: dict[str, list[int]]

    def get_correct_options(self):
        """Return the options that a user who knows the file would give."""
        options = [] if self.header else ["--no-header"]
        for option, columns in self.columns_by_option.items():
            options += [option, *map(self.get_argument, columns)]
        return options

    def get_argument(self, column):
        """Return the name of the column with index `column`, or else its position."""
        return (self.header and self.header[column]) or str(column + 1)


def serialize_table(rng, cells_by_name, names_by_option):
    """Return the columns `cells_by_name` in a random order and file format."""
    names = rng.sample(list(cells_by_name), len(cells_by_name))
    rows = [list(row) for row in zip(*map(cells_by_name.get, names), strict=True)]
    header = names if rng.random() < 0.7 else None
    preamble = [rng.choice(PREAMBLE_ROWS) for _ in range(rng.choice([0, 0, 0, 1, 2]))]
    if not header:
        width = sum(map(any, cells_by_name.values()))
        preamble = [row for row in preamble if len(row) < width]
    elif rng.random() < 0.5:  # a spreadsheet pads each row to the table's width
        preamble = [row + [""] * (len(names) - len(row)) for row in preamble]
    has_unnamed_label = "" in names_by_option["--label"]
    if has_unnamed_label:
        preamble = [row for row in preamble if row[0] not in names]
    empty_lines = [[]] if preamble and (has_unnamed_label or rng.random() < 0.5) else []
    delimiter = rng.choice(",;\t|")
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "cp1252", "utf-16"])
    records = [*preamble, *empty_lines, *([header] if header else []), *rows]
    content = format_table(records, delimiter=delimiter).encode(encoding)
    columns = {
        option: list(map(names.index, option_names))
        for option, option_names in names_by_option.items()
    }
    return GeneratedTable(content, delimiter, encoding, preamble, header, rows, columns)


def generate_text_table(seed):
    """Return a partly labelled table of texts."""
    rng = random.Random(seed)
    labels = rng.choice(LABEL_SETS) * rng.randint(4, 6)
    texts = [f"{' '.join(rng.choices(WORDS, k=3))} w{i}" for i in range(len(labels))]
    pairs = list(zip(texts, labels, strict=True))
    pairs += [(f"not seen {i}", "") for i in range(rng.choice([0, 0, 3, 30]))]
    pairs += [
        (text, rng.choice(["", *labels[:2]])) for text in rng.sample(SPECIAL_TEXTS, 3)
    ]
    pairs = [pair for pair in rng.sample(pairs, len(pairs)) if any(pair)]
    text_name, label_name = rng.choice(TEXT_NAMES), rng.choice(LABEL_NAMES)
    columns = {
        name: [EXTRA_COLUMNS[name](rng, i) for i in range(len(pairs))]
        for name in rng.sample(list(EXTRA_COLUMNS), rng.choice([0, 0, 1, 1, 2]))
    }
    columns[text_name], columns[label_name] = zip(*pairs, strict=True)
    return serialize_table(
        rng, columns, {"--text": [text_name], "--label": [label_name]}
    )


def generate_numeric_table(seed):
    """Return a table that is not separable, since each point has both labels."""
    rng = random.Random(seed)
    features = rng.choice([["x"], ["x_1", "x_2"], ["age", "lipid"], ["2019", "2020"]])
    label_name = rng.choice(["y", "Y", "vote", "Spam"])
    labels = rng.choice([labels for labels in LABEL_SETS if len(labels) == 2])
    points = [[str(rng.randint(40, 160) / 4) for _ in features] for _ in range(8)]
    rows = [[*point, y] for point in points for y in labels]
    rows += [[*rng.choice(points), rng.choice(labels)] for _ in range(5)]
    rng.shuffle(rows)
    columns = dict(zip([*features, label_name], zip(*rows, strict=True), strict=True))
    if rng.random() < 0.4:
        name = rng.choice(["id", "", "PatientID", "patient_id", "Date", "Notes"])
        generate_cell = EXTRA_COLUMNS.get(name, EXTRA_COLUMNS["id"])
        columns[name] = [generate_cell(rng, i) for i in range(len(rows))]
    return serialize_table(
        rng, columns, {"--label": [label_name], "--features": features}
    )


def generate_wrong_argument(seed, table, option):
    """Return a mistyped name for `option`, or a value from the top of its column.

    The first text of a table with no header is left out, since it may well be a name.
    """
    rng = random.Random(seed)
    (column,) = table.columns_by_option[option]
    name = table.get_argument(column)
    values = [row[column] for row in table.rows]
    if option == "--text" and not table.header:
        values = [value for value in values if value != values[0]]
    values = [value for value in values if value][:4]
    return rng.choice([name[:-1] or "x", name + "s", "9", *values])
