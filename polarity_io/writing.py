"""Write a run's output files atomically, and protect files of another format."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from typing import BinaryIO

from polarity_io.errors import InputError, wrap_os_errors
from polarity_io.paths import is_stdout, is_stream

Content = bytes | Iterable[str]  # strings are encoded as UTF-8


def check_overwrite_allowed(
    path: str, message: str, is_same_format: Callable[[BinaryIO], bool] | None = None
) -> None:
    """Raise InputError if an output would destroy a file of another kind.

    A stream, a missing or empty file, and a file that passes `is_same_format` may be
    written.
    """
    if is_stream(path):
        return
    with wrap_os_errors(path):
        # Report a missing directory before the computation, not after it.
        os.stat(os.path.dirname(path) or ".")
        if not os.path.exists(path):
            return
        with open(path, "rb") as file:
            if os.path.getsize(path) and not (is_same_format and is_same_format(file)):
                raise InputError(f"{path}: {message}")


def write_files(
    files: Mapping[str, Content], check_outputs: Callable[[], object] | None = None
) -> None:
    """Write each content to its path, so that all files or none are replaced.

    Each content goes to a temporary file in its destination's directory. These are
    renamed once all are complete. A stream is written directly. `check_outputs` is
    called just before the renaming, since a file may have appeared during the run.
    """
    temporary_paths = {}
    try:
        for path, content in files.items():
            with wrap_os_errors(path):
                if is_stdout(path):  # reopening it by name would reset its offset
                    write_content(os.dup(1), content)
                elif is_stream(path):
                    write_content(path, content)
                else:
                    directory = os.path.dirname(os.path.realpath(path))
                    name = f".tmp-{os.urandom(8).hex()}"
                    temporary_paths[path] = os.path.join(directory, name)
                    create_temporary_file(temporary_paths[path], path)
                    write_content(temporary_paths[path], content)
        if check_outputs:
            check_outputs()
        for path, temporary_path in temporary_paths.items():
            with wrap_os_errors(path):
                os.replace(temporary_path, os.path.realpath(path))  # keeps a symlink
    finally:
        for temporary_path in filter(os.path.exists, temporary_paths.values()):
            os.remove(temporary_path)


def create_temporary_file(temporary_path: str, path: str) -> None:
    """Create an empty file, with the mode of the file that it will replace."""
    open(temporary_path, "xb").close()
    if os.path.exists(path):
        open(path, "r+b").close()  # fails for a directory or a read-only file
        os.chmod(temporary_path, stat.S_IMODE(os.stat(path).st_mode))


def write_content(target: str | int, content: Content) -> None:
    """Append to a path or a file descriptor, and close it."""
    # "wb" does not truncate a descriptor, and the Windows console rejects "ab".
    with open(target, "wb" if isinstance(target, int) else "ab") as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            file.writelines(map(str.encode, content))
