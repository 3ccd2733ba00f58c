"""Normalize column names and labels for comparison, and quote them for messages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

# The soft hyphen, zero-width characters, bidirectional controls, variation selectors
# and unpaired surrogates.
INVISIBLE_CHARACTER = re.compile(
    "[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\ud800-\udfff]"
)
JOINER = re.compile("[\u200c\u200d\U000e0020-\U000e007f]")  # part of an emoji or word
MAX_RUN_LENGTH = 256
COMBINING_CHARACTER_RUN = re.compile(
    rf"((?:[^\w\s]|[\uff9e\uff9f]){{{MAX_RUN_LENGTH}}})"
)
# Text that sh or cmd.exe expands inside double quotes, or that parses as an option.
UNQUOTABLE = re.compile(r'["`\\!]|\$[^\s)]|%.*%|^-')
MAX_LIST_LENGTH = 300  # characters, in an error message
MAX_NAME_LENGTH = 1_000


def normalize_unicode(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Like unicodedata.normalize(), but in linear time.

    Normalizing a run of combining marks takes quadratic time, so long runs are split.
    """
    parts = (
        COMBINING_CHARACTER_RUN.split(text) if len(text) > MAX_RUN_LENGTH else [text]
    )
    return "".join([unicodedata.normalize(form, part) for part in parts])


def casefold_text(text: str) -> str:
    """Apply NFKC and case folding, and remove invisible characters."""
    text = normalize_unicode("NFKC", INVISIBLE_CHARACTER.sub("", text)).casefold()
    return text.replace("i\u0307", "i").replace("ı", "i")  # Turkish İ and ı


def sanitize_name(name: str) -> str:
    """Put a name on one line and remove its control characters, for display."""
    name = " ".join(normalize_unicode("NFC", name).split())
    if name.isprintable():
        return name
    return "".join(
        character
        for character in name
        if unicodedata.category(character) not in ("Cc", "Cf", "Cs")
        or JOINER.match(character)
    )


def normalize_name(name: str) -> str:
    """Return a key that is equal for all variants of `name`: ' Age' -> 'age'."""
    if name.isascii() and name.isprintable():  # fast path with the same result
        return " ".join(name.lower().split())
    return casefold_text(sanitize_name(name)).strip()


def normalize_column_name(name: str) -> str:
    """Like normalize_name(), but also ignore the "# " of a commented header."""
    return normalize_name(name[:MAX_NAME_LENGTH]).removeprefix("# ")


def quote_name(name: str) -> str:
    """Sanitize, truncate and quote a name for an error message."""
    return repr(sanitize_name(name[:100])[:30])


def truncate_list(items: Iterable[str]) -> list[str]:
    """Return the items up to the one that reaches MAX_LIST_LENGTH characters in all."""
    listed: list[str] = []
    for item in items:
        listed.append(item)
        if len(", ".join(listed)) >= MAX_LIST_LENGTH:
            break
    return listed


def format_name_list(names: Sequence[str]) -> str:
    """Join names for an error message:  'a', 'b' and 3 more"""
    listed = truncate_list(map(quote_name, names))
    omitted_count = len(names) - len(listed)
    return ", ".join(listed) + (f" and {omitted_count:,} more" if omitted_count else "")


def format_alternatives(alternatives: Sequence[str]) -> str:
    """Join suggestions for an error message:  --text a or --text b or another"""
    listed = truncate_list(alternatives)
    return " or ".join(
        listed if len(listed) == len(alternatives) else [*listed, "another"]
    )


def quote_for_shell(name: str, otherwise: str) -> str:
    """Return `name` quoted for sh and cmd.exe, or `otherwise` if that is unsafe."""
    if not name or UNQUOTABLE.search(name):
        return otherwise
    return name if re.fullmatch(r"[\w.]+", name) else f'"{name}"'
