"""Render a report: as aligned tables on a terminal, and otherwise tab-separated."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, groupby
from typing import NamedTuple, TextIO

from polarity_io.names import sanitize_name

MIN_TERMINAL_WIDTH = 80  # also the width of sentences
INDENT = "  "  # also the gap between columns
ELLIPSIS = "..."
# Windows's two shells continue a command differently, so there it stays on one line.
LINE_CONTINUATION = f" \\\n{2 * INDENT}" if os.name == "posix" else " "


class Line(NamedTuple):
    """One line of a report. A form omits the line if it has no cells for it.

    The first of `piped` is a key that programs parse, so its wording must not change.
    A line with one cell is a sentence, and may change.
    """

    piped: Sequence[object] = ()
    displayed: Sequence[str] = ()
    alignments: str = ""  # of a table's headings: "<" for a text, ">" for a number
    is_command: bool = False  # `displayed` then has its quoted arguments

    @property
    def is_row(self) -> bool:
        return len(self.displayed) > 1 and not self.is_command


type Section = Iterable[Line]  # on a terminal, a blank line separates sections


def build_sentence(text: str) -> Line:
    return Line([text], [text])


def get_terminal_width(stream: TextIO) -> int:
    """Return the number of columns, or 0 if `stream` is not a terminal."""
    with suppress(OSError):
        return max(os.get_terminal_size(stream.fileno()).columns, MIN_TERMINAL_WIDTH)
    return 0


def measure_text(text: str) -> int:
    """Return the columns that `text` occupies:  'é' -> 1,  '好' -> 2."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
        # These Hangul letters are drawn inside the syllable before them.
        and unicodedata.grapheme_cluster_break(character) not in ("V", "T")
    )


def truncate_text(text: str, width: int, keeps_end: bool) -> str:
    """Cut the end of `text`, or its middle, between two grapheme clusters."""
    if measure_text(text) <= width:
        return text
    clusters = list(map(str, unicodedata.iter_graphemes(text)))

    def count_fitting(clusters: list[str], width: int) -> int:
        return sum(total <= width for total in accumulate(map(measure_text, clusters)))

    width -= len(ELLIPSIS)
    end_width = width // 2 * keeps_end
    start = clusters[: count_fitting(clusters, width - end_width)]
    end = clusters[len(clusters) - count_fitting(clusters[::-1], end_width) :]
    return "".join([*start, ELLIPSIS, *end])


def wrap_words(words: Sequence[str], width: int) -> list[str]:
    lines = [words[0]]
    for word in words[1:]:
        if measure_text(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def measure_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """Return each column's width, with the indent or the gap that is before it."""
    columns = zip(*rows, strict=True)
    return [len(INDENT) + max(map(measure_text, column)) for column in columns]


def format_table(lines: list[Line], width: int) -> Iterator[str]:
    """Align the rows below their headings, and shorten the widest texts to fit.

    Labels often differ only at one end, so only the last column loses its end. A column
    that has only a heading is omitted.
    """
    rows = [list(map(sanitize_name, line.displayed)) for line in lines]
    widths = [min(column_width, width) for column_width in measure_columns(rows)]
    widths = [x * any(row[j] for row in rows[1:]) for j, x in enumerate(widths)]
    text_columns = [j for j, side in enumerate(lines[0].alignments) if side == "<"]
    for _ in range(sum(widths) - width):
        widths[max(text_columns, key=widths.__getitem__)] -= 1

    def format_cell(j: int, cell: str) -> str:
        cell_width = widths[j] - len(INDENT)
        cell = truncate_text(cell, cell_width, keeps_end=j < len(widths) - 1)
        padding = " " * (cell_width - measure_text(cell))
        return cell + padding if j in text_columns else padding + cell

    for i, row in enumerate(rows):
        first, *others = (format_cell(j, x) for j, x in enumerate(row) if widths[j])
        first = INDENT + first if i else first + INDENT
        yield INDENT.join([first, *others]).rstrip()


def format_section(section: Section, width: int) -> Iterator[str]:
    displayed_lines = (line for line in section if line.displayed)
    for is_table, lines in groupby(displayed_lines, lambda line: line.is_row):
        if is_table:
            yield from format_table(list(lines), width)
            continue
        for line in lines:
            if line.is_command:
                parts = wrap_words(line.displayed, width - 3 * len(INDENT))
                yield INDENT + LINE_CONTINUATION.join(parts)
            else:
                words = sanitize_name(line.displayed[0]).split(" ")
                yield from wrap_words(words, MIN_TERMINAL_WIDTH)


def format_report(sections: Iterable[Section], width: int) -> str:
    """Return the form for a terminal of `width` columns, or for a pipe if it is 0."""
    if width:
        blocks = ("\n".join(format_section(section, width)) for section in sections)
        return "\n\n".join(filter(None, blocks)) + "\n"
    lines = (*section for section in sections)
    return "".join("\t".join(map(str, x.piped)) + "\n" for x in lines if x.piped)
