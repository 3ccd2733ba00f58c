"""The rules that select a table's header. The first that applies decides.

1. With no_header, the first row is data, unless the caller itself wrote that header.
2. A row with known names is the header: is_named_header(). Of several, the one with the
   most requested names wins.
3. A row that differs from the data below it is the header: is_header_by_cell_types().
4. If the first row looks like data, the table has no header: is_headerless().
5. Otherwise the header is ambiguous, and the error lists get_possible_headers().

Rules 2 and 3 also need has_valid_preamble(), so that a header that was sorted into the
data does not turn the rows above it into a preamble. read_table() applies the rules,
and cell_types.py defines what looks like data.
"""

from polarity_io.names import normalize_column_name
from polarity_io.tables.candidates import HEADER_TYPES, Candidate
from polarity_io.tables.cell_types import CellType
from polarity_io.tables.hints import HeaderHints
from polarity_io.tables.records import Record

MAX_ROW_SHAPED_PREAMBLE = 5  # rows that fit the table's width, and so could be data


class HeaderRules:
    """The evidence that a table's first rows give, for one set of hints."""

    def __init__(
        self, candidates: list[Candidate], width: int, hints: HeaderHints
    ) -> None:
        self.candidates = candidates
        self.top_rows = candidates[: MAX_ROW_SHAPED_PREAMBLE + 1]
        self.width = width
        self.hints = hints
        requested_names = hints.get_requested_names(width)
        self.requested_keys = set(map(normalize_column_name, requested_names))

    def find_header(self) -> Record | None:
        """Return the header, if its names or its cell types identify it."""
        rows = list(filter(has_valid_preamble, self.candidates))
        if named_rows := list(filter(self.is_named_header, rows)):
            return max(
                named_rows, key=lambda row: (self.count_names(row), row.filled_count)
            ).record
        return next(
            (row.record for row in rows if self.is_header_by_cell_types(row)), None
        )

    def count_names(self, row: Candidate) -> tuple[int, int]:
        """Count a row's requested names and its default names."""
        # These are values that a user may mistake for a name, or for a position.
        keys = row.keys - row.category_keys - (row.number_keys & {"0"})
        default_count = sum(bool(keys & names) for names in self.hints.default_names)
        return len(keys & self.requested_keys), default_count

    def is_named_header(self, row: Candidate) -> bool:
        """Two known names identify the header. One does with further evidence."""
        requested_count, default_count = self.count_names(row)
        if requested_count:  # then a second one may be a label too, as spam is
            requested_count = len(row.keys & self.requested_keys)
        if requested_count + default_count > 1:
            return True
        if row.width == 1 < self.width and not requested_count:
            return False  # a preamble row
        names = row.keys & self.hints.get_known_names(self.width)
        has_other_data = (row.number_keys | row.category_keys) - names
        if names and CellType.WORD in row.types and not has_other_data:
            return True
        # A single name may be a data value, so the row needs other evidence.
        is_widest = all(other.width < row.width for other in row.above)
        if requested_count:
            is_separated = not row.above or row.follows_empty_line
            return sum([is_widest, is_separated, not row.is_data]) >= 2
        is_unlabelled_row = row.types == {CellType.AMBIGUOUS}
        return (
            default_count > 0 and is_widest and not (row.is_data or is_unlabelled_row)
        )

    def is_header_by_cell_types(self, row: Candidate) -> bool:
        """Return whether a row with no known name is the header.

        Either it is a range index, or it is full, differs from the data in every
        numeric or categorical column, and has no competitor among the next rows.
        """
        if any(other.width >= row.min_width_below for other in row.above):
            return False  # that row could be data, and not preamble
        later_rows = self.top_rows[len(row.above) + 1 :]
        return is_range_index(row.record.cells) or (
            self.hints.infer_from_types
            and row.is_full
            and row.has_header_cell
            and row.types <= HEADER_TYPES
            and not row.is_possible_typo
            and not any(map(self.has_header_evidence, later_rows))
        )

    def has_header_evidence(self, row: Candidate) -> bool:
        """Return whether a row is a plausible header, even if not a certain one."""
        return not row.is_data and (
            any(self.count_names(row))
            or row.has_header_cell
            or (row.is_full and CellType.AMBIGUOUS in row.types)  # Spam above spam
            or row.follows_empty_line
        )

    def is_headerless(self) -> bool:
        """Return whether the table starts with data, given that no header was found."""
        if not self.top_rows:
            return True
        first = self.top_rows[0]
        has_name = any(self.count_names(first)) or first.keys & self.requested_keys
        return (
            first.is_data
            and not (has_name or first.has_header_cell)
            and not any(
                row.has_header_cell and not row.is_data for row in self.top_rows
            )
        )

    def get_possible_headers(self) -> list[Record]:
        """Return the rows to suggest as the header, the most likely first."""
        rows = [
            row
            for row in self.top_rows
            if not (row.above and row.is_data) or row.follows_empty_line
        ]
        densest_row = max(rows, key=lambda row: row.filled_count)
        rows = [
            row for row in rows if row is densest_row or self.has_header_evidence(row)
        ]
        rows.sort(key=lambda row: (row.follows_empty_line, row.filled_count))
        return [row.record for row in reversed(rows)]


def has_valid_preamble(header: Candidate) -> bool:
    """Return whether the rows above are few, and none resembles data."""
    rows = [row for row in header.above if row.width <= len(header.record.cells)]
    # A preamble row fills few cells, so one number or category in it is a coincidence.
    has_data = any(
        row.is_data and 2 * row.filled_count > header.filled_count for row in rows
    )
    return len(rows) <= MAX_ROW_SHAPED_PREAMBLE and not has_data


def is_range_index(cells: list[str]) -> bool:
    """Return whether `cells` are 0, 1, 2 or 1, 2, 3, like pandas' default names."""
    names = "\n".join(map(str.strip, cells)).strip().split("\n")  # trims empty cells
    numbers = list(map(str, range(len(names) + 1)))
    return len(names) > 1 and names in (numbers[:-1], numbers[1:])
