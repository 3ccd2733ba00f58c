"""What a caller knows about a table before it is read."""

import re
from collections.abc import Callable, Collection, Sequence, Set
from typing import NamedTuple

from polarity_io.names import normalize_column_name

MAX_POSITION = 999_999_999


class HeaderHints(NamedTuple):
    arguments: Collection[str] = ()  # column options as typed: names or positions
    required_names: Collection[str] = ()  # never positions, even if they are digits
    default_names: Sequence[Set[str]] = ()  # normalized; one set for each other column
    known_labels: Collection[str] = ()  # a row with one of these is data
    min_width: int = 1
    infer_from_types: bool = True  # whether a row with no known name can be the header
    no_header: bool = False
    # Recognizes a header that the caller wrote, which overrides no_header.
    is_generated_header: Callable[[list[str]], bool] = lambda cells: False

    def get_requested_names(self, width: int = MAX_POSITION) -> list[str]:
        """Return the names that the header must have.

        A number up to `width` may be a position, so it is not among them.
        """
        names = [
            name for name in self.arguments if not 0 < parse_position(name) <= width
        ]
        return [*filter(None, names), *self.required_names]

    def get_known_names(self, width: int = MAX_POSITION) -> set[str]:
        """Return the requested and the default names, normalized."""
        requested = map(normalize_column_name, self.get_requested_names(width))
        return {*requested}.union(*self.default_names)


def parse_position(argument: str) -> int:
    """'3' -> 3, and anything but a positive integer -> 0."""
    return int(argument) if re.fullmatch("[1-9][0-9]{0,8}", argument) else 0
