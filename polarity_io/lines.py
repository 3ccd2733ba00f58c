"""Read a text file in blocks of lines, within the size limits."""

import codecs
import os
import re
import select
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import TextIO

from polarity_io.errors import InputError, wrap_os_errors

MAX_FILE_BYTES = 1_000_000_000
MAX_LINE_LENGTH = 10_000_000
BLOCK_CHARACTERS = 500_000
LINES_PER_READ = 50  # a Python loop over single lines is twice as slow
SIZE_LIMIT_MESSAGE = (
    f"the limit is {MAX_FILE_BYTES:,} bytes, and {MAX_LINE_LENGTH:,} a line"
)
MESSAGES_BY_SIGNATURE = {
    b"PK\x03\x04": "this is an .xlsx or .zip file; save the sheet as CSV or TSV",
    b"\x1f\x8b": "this is a .gz file; decompress it first",
}


class DecodingError(InputError):
    """A file is not in the expected encoding."""


class LineReader:
    """The lines of the file at `path`, or of standard input for "-".

    A block ends after `max_block_lines` lines or about BLOCK_CHARACTERS characters,
    or when a pipe has no more data ready.
    """

    def __init__(
        self, path: str, encoding: str = "UTF-8", max_block_lines: int = 4_096
    ) -> None:
        self.path = path
        self.encoding = encoding
        self.max_block_lines = max_block_lines
        self.is_stream = not os.path.isfile(0 if path == "-" else path)
        self.line_number = 0  # of the last consumed line
        self._buffered_blocks: deque[list[str]] = deque()
        self._file_blocks = self._read_file()

    def __iter__(self) -> Iterator[str]:
        """Consume and yield single lines. read_blocks() is much faster."""
        while block := self.peek_block():
            self.skip_lines(1)
            yield block[0]

    def peek_block(self) -> list[str]:
        """Return the next block without consuming it; it is empty at end of file."""
        if not self._buffered_blocks and (block := next(self._file_blocks, None)):
            self._buffered_blocks.append(block)
        return self._buffered_blocks[0] if self._buffered_blocks else []

    def peek_lines(self) -> Iterator[str]:
        """Yield the remaining lines without consuming them."""
        yield from chain(*self._buffered_blocks)
        for block in self._file_blocks:
            self._buffered_blocks.append(block)
            yield from block

    def skip_lines(self, count: int) -> None:
        """Consume `count` lines that have been peeked."""
        self.line_number += count
        while count > 0:
            block = self._buffered_blocks.popleft()
            if count < len(block):
                self._buffered_blocks.appendleft(block[count:])
            count -= len(block)

    def read_blocks(self) -> Iterator[list[str]]:
        """Consume and yield the remaining blocks."""
        while block := self.peek_block():
            self.skip_lines(len(block))
            yield block

    def read_remaining(self) -> list[str]:
        """Consume and return all remaining lines."""
        return [*block for block in self.read_blocks()]

    def make_error(self, line_number: int, message: str) -> InputError:
        """Return an error with `message`, located at `line_number` of this file."""
        return InputError(f"{self.path}:{line_number}: {message}")

    def _read_file(self) -> Iterator[list[str]]:
        """Open the file, and yield its blocks."""
        source = 0 if self.path == "-" else self.path
        try:
            codec = "utf-8-sig" if is_utf_8(self.encoding) else self.encoding
            with (
                wrap_os_errors(self.path),
                open(source, encoding=codec, closefd=source != 0) as file,
            ):
                self._check_signature(file.buffer.peek())  # type: ignore[attr-defined]
                if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                    raise self.make_error(1, SIZE_LIMIT_MESSAGE)
                yield from self._split_blocks(file)
        except LookupError:
            raise self.make_error(1, f"unknown encoding: {self.encoding}") from None

    def _check_signature(self, prefix: bytes) -> None:
        """Reject a file whose first bytes, `prefix`, indicate another format."""
        for signature, message in MESSAGES_BY_SIGNATURE.items():
            if prefix.startswith(signature):
                raise self.make_error(1, message)
        if prefix.startswith(codecs.BOM_UTF8) and not is_utf_8(self.encoding):
            message = (
                f"this file has a UTF-8 byte-order mark, so it is not {self.encoding}"
            )
            raise self.make_error(1, f"{message}; omit --encoding")

    def _split_blocks(self, file: TextIO) -> Iterator[list[str]]:
        """Yield the lines of `file` in blocks."""
        line_count = file_size = 0  # the size of a pipe is known only by counting
        while True:
            block: list[str] = []
            try:
                size = self._fill_block(block, file, MAX_FILE_BYTES - file_size)
            except UnicodeError as error:
                line_number = line_count + len(block) + count_valid_lines(error) + 1
                if block:
                    yield block
                raise DecodingError(
                    f"{self.path}:{line_number}: not {self.encoding}; save it as "
                    "UTF-8, or give --encoding with the file's real encoding"
                ) from None
            if not block:
                return
            if size >= MAX_LINE_LENGTH:
                for line_number, line in enumerate(block, line_count + 1):
                    if len(line) >= MAX_LINE_LENGTH:
                        raise self.make_error(line_number, SIZE_LIMIT_MESSAGE)
            line_count += len(block)
            file_size += size
            if file_size > MAX_FILE_BYTES:
                raise self.make_error(line_count, SIZE_LIMIT_MESSAGE)
            yield block

    def _fill_block(self, block: list[str], file: TextIO, max_size: int) -> int:
        """Append lines of `file` to `block`, and return their number of characters.

        The block also ends once it exceeds `max_size`.
        """
        lines = (
            iter(partial(file.readline, MAX_LINE_LENGTH), "")
            if self.is_stream
            else file
        )
        step = 1 if self.is_stream else LINES_PER_READ
        size = 0
        while size <= min(BLOCK_CHARACTERS, max_size):
            start = len(block)
            block.extend(islice(lines, min(step, self.max_block_lines - start)))
            size += sum(map(len, block[start:]))
            if len(block) == start or (self.is_stream and not has_data_ready(file)):
                break
        return size


def is_utf_8(encoding: str) -> bool:
    """Return whether `encoding` is a name of UTF-8."""
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def has_data_ready(pipe: TextIO) -> bool:
    """Return whether reading from `pipe` is certain not to block."""
    try:
        return bool(select.select([pipe], [], [], 0)[0])
    except OSError:  # Windows can poll only sockets
        return False


def count_valid_lines(error: UnicodeError) -> int:
    """Count the line ends before the invalid byte, in the chunk that raised `error`."""
    if not isinstance(error, UnicodeDecodeError):
        return 0
    text = error.object[: error.start].decode(error.encoding, "replace")
    return len(re.findall("\r\n?|\n", text))
