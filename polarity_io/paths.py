"""Detect paths that refer to one file, so that no input is reread or overwritten."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TextIO

from polarity_io.errors import InputError

STDIN = "/dev/stdin"
STDOUT = "/dev/stdout"
FILE_DESCRIPTORS = {STDIN: 0, STDOUT: 1}  # these paths do not exist on Windows


def resolve_output_path(name: str) -> str:
    return STDOUT if name == "-" else name


def get_file_id(path: str) -> object:
    """Return a value that is equal for all links and redirections to one file."""
    with suppress(OSError):
        status = os.stat(FILE_DESCRIPTORS.get(path, path))
        if status.st_ino:  # some network drives report inode 0 for every file
            return status.st_ino, status.st_dev
    return os.path.realpath(path)


def is_stream(path: str) -> bool:
    """Return whether `path` is a pipe, a device or an open file descriptor."""
    if path.startswith(("/dev/std", "/dev/fd/")):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def is_stdout(path: str) -> bool:
    """Also true for a file to which standard output is redirected."""
    return get_file_id(path) == get_file_id(STDOUT)


def check_paths(inputs: Sequence[str], outputs: Iterable[str] = ()) -> None:
    """Raise InputError if a stream would be read twice, or a file overwritten in use.

    An output, or redirected standard output, must not be the same file as an input or
    another output.
    """
    input_ids = [get_file_id(STDIN if path == "-" else path) for path in inputs]
    for path, file_id in zip(inputs, input_ids, strict=True):
        if (path == "-" or is_stream(path)) and input_ids.count(file_id) > 1:
            message = "a pipe or standard input cannot be read twice"
            raise InputError(f"{path}: {message}; pass a regular file")
    output_ids: list[object] = []
    for path in [*outputs, STDOUT]:
        if is_stream(path) and not os.path.isfile(path):
            continue
        if get_file_id(path) in input_ids + output_ids:
            message = "an output cannot also be an input or another output"
            raise InputError(f"{path}: {message}")
        if not is_stdout(path):
            output_ids.append(get_file_id(path))


def get_report_stream(outputs: Iterable[str]) -> TextIO:
    """Return stdout, or stderr if stdout already carries one of the outputs."""
    is_stdout_used = any(map(is_stdout, outputs)) and not is_stdout(os.devnull)
    return sys.stderr if is_stdout_used else sys.stdout
