"""Read a text file in blocks of lines, within the size limits."""

import codecs
import os
import re
import select
from collections import deque
from collections.abc import Iterator
from functools import partial
from io import FileIO, IncrementalNewlineDecoder
from itertools import chain

from polarity_io.errors import InputError, wrap_os_errors

MAX_FILE_BYTES = 1_000_000_000
MAX_LINE_LENGTH = 10_000_000
BLOCK_CHARACTERS = 500_000
CHUNK_BYTES = 8_192
BOM = "\ufeff"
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
        yield from chain.from_iterable(self._buffered_blocks)
        for block in self._file_blocks:
            self._buffered_blocks.append(block)
            yield from block

    def skip_lines(self, count: int) -> None:
        """Consume lines that have already been peeked."""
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
        return [*block for block in self.read_blocks()]

    def build_error(self, line_number: int, message: str) -> InputError:
        return InputError(f"{self.path}:{line_number}: {message}")

    def _read_file(self) -> Iterator[list[str]]:
        try:
            "".encode(self.encoding)  # also fails for a codec such as base64
        except LookupError, UnicodeError:
            raise self.build_error(1, f"unknown encoding: {self.encoding}") from None
        source = 0 if self.path == "-" else self.path
        with wrap_os_errors(self.path), FileIO(source, closefd=source != 0) as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise self.build_error(1, SIZE_LIMIT_MESSAGE)
            yield from self._collect_blocks(file)

    def _collect_blocks(self, file: FileIO) -> Iterator[list[str]]:
        block: list[str] = []
        size = 0
        try:
            for lines in self._decode_lines(file):
                block += lines
                size += sum(map(len, lines))
                while len(block) >= self.max_block_lines:
                    yield block[: self.max_block_lines]
                    block = block[self.max_block_lines :]
                    size = sum(map(len, block))
                may_wait = self.is_stream and not has_data_ready(file)
                if block and (may_wait or size > BLOCK_CHARACTERS):
                    yield block
                    block, size = [], 0
        except DecodingError:
            if block:
                yield block
            raise
        if block:
            yield block

    def _decode_lines(self, file: FileIO) -> Iterator[list[str]]:
        """Yield the lines that each read of `file` completes.

        A file in text mode cannot tell whether its next line has already arrived.
        """
        codec = "utf-8-sig" if is_utf_8(self.encoding) else self.encoding
        decoder = IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(codec)(), translate=True
        )
        chunks = iter(partial(read_chunk, file), b"")
        line_count = file_size = 0  # the size of a pipe is known only by counting
        line_start = ""  # of the line whose end has not been read yet
        for index, chunk in enumerate(chain(chunks, [b""])):
            if index == 0:
                self._check_signature(chunk)
            try:
                text = decoder.decode(chunk, final=not chunk)
            except UnicodeError as error:
                line_number = line_count + count_valid_lines(error) + 1
                raise DecodingError(
                    f"{self.path}:{line_number}: not {self.encoding}; save it as "
                    "UTF-8, or give --encoding with the file's real encoding"
                ) from None
            first_part, *parts = text.split("\n")
            line_start += first_part
            file_size += len(text)
            if len(line_start) >= MAX_LINE_LENGTH or file_size > MAX_FILE_BYTES:
                raise self.build_error(line_count + 1, SIZE_LIMIT_MESSAGE)
            *lines, line_start = line_start, *parts
            line_count += len(lines)
            yield [line + "\n" for line in lines]
        if line_start:
            yield [line_start]

    def _check_signature(self, prefix: bytes) -> None:
        """Reject a file whose first bytes indicate another format or encoding."""
        for signature, message in MESSAGES_BY_SIGNATURE.items():
            if prefix.startswith(signature):
                raise self.build_error(1, message)
        if prefix.startswith(codecs.BOM_UTF8) and not is_utf_8(self.encoding):
            message = (
                f"this file has a UTF-8 byte-order mark, so it is not {self.encoding}"
            )
            raise self.build_error(1, f"{message}; omit --encoding")


def is_utf_8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def read_chunk(file: FileIO) -> bytes:
    """Wait for data even if `file` is non-blocking. Return b"" at end of file."""
    while (chunk := file.read(CHUNK_BYTES)) is None:
        select.select([file], [], [])
    return chunk


def has_data_ready(pipe: FileIO) -> bool:
    """Return whether the next read is certain not to block."""
    try:
        return bool(select.select([pipe], [], [], 0)[0])
    except OSError:  # Windows can poll only sockets
        return False


def count_valid_lines(error: UnicodeError) -> int:
    """Count the line ends before the invalid byte, in the chunk that has it."""
    if not isinstance(error, UnicodeDecodeError):
        return 0
    text = error.object[: error.start].decode(error.encoding, "replace")
    return len(re.findall("\r\n?|\n", text))
