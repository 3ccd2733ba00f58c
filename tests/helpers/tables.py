"""Call the table reader directly, with the hints of a labelled-text classifier."""

from itertools import permutations

from polarity_io.lines import LineReader
from polarity_io.tables.hints import HeaderHints
from polarity_io.tables.reading import read_table
from tests.helpers.commands import write_file

DEFAULT_NAMES = [{"text", "comment"}, {"label"}]


def suggest_every_pair(table):
    for text, label in permutations(range(len(table.names)), 2):
        yield {"--text": text, "--label": label}


def open_table(
    content,
    *arguments,
    path="in",
    max_block_lines=4_096,
    suggest_options=suggest_every_pair,
    **hints,
):
    """Write `content` to `path` and open it, with column options `arguments`."""
    hints = {"default_names": DEFAULT_NAMES[len(arguments) :]} | hints
    reader = LineReader(write_file(path, content), max_block_lines=max_block_lines)
    return read_table(reader, HeaderHints(arguments, **hints), suggest_options)


def read_rows(table, **options):
    """Return the remaining rows of `table`, each as (line number, *cells)."""
    return [
        *zip(block.line_numbers, *block.columns, strict=True)
        for block in table.read_blocks(**options)
    ]
