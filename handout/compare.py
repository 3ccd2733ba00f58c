"""Compare a solution's output files with the course's reference files."""

from hashlib import sha256
from itertools import zip_longest
from pathlib import Path

from handout.rebuild import read_digests
from polarity_io.errors import InputError

CONTEXT_BYTES = 30  # shown on each side of a difference


def read_course_file(directory: Path, name: str) -> bytes:
    """Raise InputError unless the file has the SHA-256 of the course's."""
    path = directory / name
    content = path.read_bytes() if path.is_file() else b""
    if sha256(content).hexdigest() != read_digests()[name]:
        raise InputError(f"{path}: missing or modified; run 'make handout'")
    return content


def describe_first_difference(actual: bytes, expected: bytes) -> str:
    """Show the first byte at which `actual` differs from `expected`; "" if equal."""
    line_pairs = zip_longest(
        actual.splitlines(True), expected.splitlines(True), fillvalue=b""
    )
    for line_number, (actual_line, expected_line) in enumerate(line_pairs, 1):
        if actual_line != expected_line:
            byte_pairs = zip_longest(actual_line, expected_line)
            offset = next(i for i, (a, b) in enumerate(byte_pairs) if a != b)
            return (
                f"line {line_number}, character {offset + 1}\n"
                f"  actual: {format_excerpt(actual_line, offset)}\n"
                f"expected: {format_excerpt(expected_line, offset)}"
            )
    return ""


def format_excerpt(line: bytes, offset: int) -> str:
    """Quote the bytes of `line` within CONTEXT_BYTES of `offset`."""
    if not line:
        return "end of file"
    start = max(0, offset - CONTEXT_BYTES)
    stop = offset + CONTEXT_BYTES
    prefix = "..." if start > 0 else ""
    suffix = "..." if stop < len(line) else ""
    return prefix + repr(line[start:stop]).removeprefix("b") + suffix
