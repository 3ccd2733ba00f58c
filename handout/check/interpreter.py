"""Find the Python interpreter that runs a student's scripts, and query its versions."""

import json
import os
import shutil
import subprocess
from tempfile import TemporaryDirectory
from typing import NamedTuple

from polarity_io.errors import InputError

AUTOGRADER_VERSION = (3, 6)
QUERY_SCRIPT = """
import json, multiprocessing, sys
try:
    from numpy import __version__ as numpy_version
except Exception:
    numpy_version = ""
uses_fork = sys.version_info < (3, 4) or multiprocessing.get_start_method() == "fork"
print(json.dumps([sys.version_info[:3], numpy_version, uses_fork]))
"""


class Interpreter(NamedTuple):
    """A Python executable, with the properties that may differ on the autograder."""

    path: str
    version: tuple[int, ...]
    numpy_version: str  # empty if numpy cannot be imported
    uses_fork: bool  # as multiprocessing's start method, like the autograder

    @property
    def is_newer_than_autograder(self) -> bool:
        return self.version[:2] > AUTOGRADER_VERSION

    def describe_versions(self) -> str:
        """Return the report's first line: these versions and the autograder's."""
        numpy = f"numpy {self.numpy_version}" if self.numpy_version else "no numpy"
        return (
            f"Running on Python {'.'.join(map(str, self.version))} with {numpy}. "
            "The autograder has Python 3.6.9 with numpy 1.17.0."
        )


def find_interpreter(name: str) -> Interpreter:
    """Query the interpreter `name`, which is a path or a command on PATH."""
    executable = shutil.which(os.path.expanduser(name))
    if not executable:
        hint = "--python expects an interpreter, such as DIR/bin/python"
        raise InputError(f"{name}: not an executable; {hint}")
    # Do not resolve symlinks: the target of a venv's python has none of its packages.
    path = os.path.abspath(executable)
    # pyenv selects a version by working directory, so use one like the scripts'.
    with TemporaryDirectory() as working_directory:
        try:
            result = subprocess.run(
                [path, "-c", QUERY_SCRIPT],
                cwd=working_directory,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
            )
            last_line = result.stdout.splitlines()[-1]
            version, numpy_version, uses_fork = json.loads(last_line)
        except IndexError, ValueError, OSError, subprocess.TimeoutExpired:
            raise InputError(f"{name}: not a working Python interpreter") from None
    return Interpreter(path, tuple(version), numpy_version, uses_fork)
