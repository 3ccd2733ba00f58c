"""Convert errors to a one-line message and a non-zero exit status."""

import atexit
import gc
import signal
import sys
from argparse import Action, ArgumentParser, HelpFormatter, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import Any, NoReturn

INTERRUPTED_STATUS = 130  # 128 + SIGINT, as a shell reports Ctrl-C
BROKEN_PIPE_STATUS = 141  # 128 + SIGPIPE: a reader such as `head` closed the pipe
HELP_WIDTH = 78


class InputError(Exception):
    """An error in the user's files or arguments, with a one-line message."""


class CommandParser(ArgumentParser):
    """An argument parser that reports usage errors like any other input error."""

    def __init__(self, **options: Any) -> None:
        # To find the terminal's width, every run would import shutil, bz2 and lzma.
        options.setdefault("formatter_class", partial(HelpFormatter, width=HELP_WIDTH))
        super().__init__(**options)

    def error(self, message: str) -> NoReturn:
        """Raise InputError instead of printing the usage."""
        raise InputError(f"{message} (see --help)")


class SingleColumnAction(Action):
    """Rejects a second column, which argparse would store in place of the first."""

    def __call__(
        self,
        parser: ArgumentParser,
        namespace: Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) not in (self.default, values):
            parser.error(
                f"--{self.dest} is repeated, but takes one column; to use several, "
                "join the columns into one"
            )
        setattr(namespace, self.dest, values)


@contextmanager
def wrap_os_errors(path: str) -> Iterator[None]:
    """Convert an OSError to an InputError that names `path`, as the user typed it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@contextmanager
def convert_signals_to_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt on SIGTERM and SIGHUP, so that `finally` clauses run."""
    signals = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) == signal.SIG_DFL  # nohup ignores SIGHUP
    ]
    for number in signals:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def open_buffered_stdout() -> Iterator[None]:
    """Make standard output line-buffered, with LF line ends on Windows too.

    Under PYTHONUNBUFFERED, Python's own stream drops the rest of a partial write.
    """
    stdout = sys.__stdout__
    if not stdout or sys.stdout is not stdout:  # the caller's stream, as in a notebook
        yield
        return
    stdout.flush()
    with (
        open(
            stdout.fileno(),
            "w",
            buffering=1,
            encoding=stdout.encoding,
            errors=stdout.errors,
            newline="\n",
            closefd=False,
        ) as stream,
        redirect_stdout(stream),
    ):
        yield


def run_program(main: Callable[[], None]) -> None:
    """Call `main`, and exit with a message and no traceback on an expected error."""
    atexit.register(gc.freeze)  # skips the collector's passes over numpy at shutdown
    status: int | str
    try:
        if sys.stdout is None:
            raise InputError("standard output: it is closed")
        with convert_signals_to_interrupts(), open_buffered_stdout():
            main()
        return
    except InputError as error:
        status = f"error: {error}"
    except UnicodeEncodeError as error:  # only if the user disabled UTF-8 mode
        status = f"error: {error}; unset PYTHONUTF8 and PYTHONIOENCODING"
    except MemoryError:
        status = "error: out of memory"
    except KeyboardInterrupt:
        status = INTERRUPTED_STATUS
    except OSError as error:
        status = f"error: {error.filename or 'standard output'}: {error.strerror}"
        if isinstance(error, BrokenPipeError):
            status = BROKEN_PIPE_STATUS
    sys.exit(status)  # outside `except`, where the traceback's memory is released
