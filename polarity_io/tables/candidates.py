"""Describe the first rows of a table by comparing them with the rest of the sample."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from polarity_io.names import normalize_column_name
from polarity_io.tables.cell_types import CellType, ColumnProfile
from polarity_io.tables.records import Record, get_trimmed_width

MAX_PREAMBLE_ROWS = 20
HEADER_TYPES = {CellType.WORD, CellType.UNIQUE}


@dataclass(eq=False)
class Candidate:
    """A row that has enough cells to be the header."""

    record: Record
    above: list[Candidate]
    width: int  # without trailing empty cells
    filled_count: int
    types: set[CellType]
    keys: set[str]  # the normalized cells
    number_keys: set[str]  # those of type NUMBER
    category_keys: set[str]  # those of type CATEGORY
    is_possible_typo: bool  # could be a text with a mistyped label
    is_full: bool  # fills every column, except row numbers and almost empty ones
    follows_empty_line: bool  # more empty lines precede it than follow it
    min_width_below: int

    @property
    def is_data(self) -> bool:
        """Whether the cell types are those of a data row."""
        has_number = self.number_keys and CellType.UNIQUE not in self.types
        return (
            bool(self.category_keys or has_number) and CellType.WORD not in self.types
        )

    @property
    def has_header_cell(self) -> bool:
        """Whether some cell differs from the data in its column."""
        return not self.types.isdisjoint(HEADER_TYPES)


def estimate_width(records: list[Record]) -> int:
    """Return the typical cell count, without trailing empty columns."""
    body = records[min(MAX_PREAMBLE_ROWS, len(records) // 2) :]
    counts = Counter(len(cells) for _, cells in body if len(cells) > 1)
    mode = max(counts, key=lambda count: (counts[count], count), default=1)
    return max(get_trimmed_width(cells) for _, cells in records if len(cells) == mode)


def find_candidates(
    records: list[Record], width: int, known_labels: Collection[str]
) -> list[Candidate]:
    """Describe the leading records that have enough cells to be the header.

    A cell in `known_labels` is a category, even if it does not recur.
    """
    widths = [get_trimmed_width(cells) for _, cells in records]
    rows = [
        cells
        for (_, cells), trimmed_width in zip(records, widths, strict=True)
        if trimmed_width <= width <= len(cells)
    ]
    profiles = [
        ColumnProfile(column, known_labels) for column in zip(*rows, strict=False)
    ]
    candidates: list[Candidate] = []
    for index, record in enumerate(records[: MAX_PREAMBLE_ROWS + 1]):
        if len(record.cells) < width:
            continue
        copy_count = rows.count(record.cells)
        cells = list(zip(profiles, record.cells, strict=False))
        types = [profile.classify_cell(cell, copy_count) for profile, cell in cells]
        keys = list(map(normalize_column_name, record.cells))
        typed_keys = list(zip(keys, types, strict=False))
        # pandas and R leave the name of the row numbers empty.
        named_cells = cells[1:] if CellType.WORD in types else cells
        candidate = Candidate(
            record=record,
            above=candidates.copy(),
            width=widths[index],
            filled_count=len(list(filter(str.strip, record.cells))),
            types=set(filter(None, types)),
            keys=set(keys),
            number_keys={
                key for key, cell_type in typed_keys if cell_type is CellType.NUMBER
            },
            category_keys={
                key for key, cell_type in typed_keys if cell_type is CellType.CATEGORY
            },
            is_possible_typo=is_possible_typo(cells, types),
            is_full=all(
                cell.strip() or profile.is_almost_empty for profile, cell in named_cells
            ),
            follows_empty_line=count_empty_lines(records, index)
            > count_empty_lines(records, index + 1),
            min_width_below=min(widths[index:]),
        )
        candidates.append(candidate)
    return candidates


def is_possible_typo(
    cells: list[tuple[ColumnProfile, str]], types: list[CellType | None]
) -> bool:
    """Return whether a row differs from the data only in a label that may be a typo.

    The evidence is a similar label, or a sentence like the texts.
    """
    differing_cells = [
        pair
        for pair, cell_type in zip(cells, types, strict=True)
        if cell_type in HEADER_TYPES
    ]
    if len(differing_cells) != 1:
        return False
    label_profile, label = differing_cells[0]
    return label_profile.is_categorical and (
        label_profile.is_mistyped_label(label)
        or any(profile.is_like_texts(cell) for profile, cell in cells)
    )


def count_empty_lines(records: list[Record], index: int) -> int:
    """Count the empty lines directly above `records[index]`."""
    if not 0 < index < len(records):
        return 0
    return records[index].line_number - records[index - 1].last_line_number - 1
