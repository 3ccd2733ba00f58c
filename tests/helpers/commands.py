"""Run the project's programs as users do, in the test's temporary directory."""

import os
import pty
import runpy
import signal
import subprocess
import sys
import termios
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from unittest.mock import patch

import pytest

ROOT = Path(__file__).parents[2]
TEST_DATA = ROOT / "tests" / "data"
SAMPLE_DIRECTORY = ROOT / "handout" / "sample"
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}
TIMEOUT_SECONDS = 120

# Every warning is an error, but one library may use what another has deprecated.
PACKAGES = ["cs229", "handout", "plots", "polarity_io", "sentiment"]
SOURCES = [*(ROOT / name).rglob("*.py") for name in PACKAGES]
MODULES = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in SOURCES]
WARNING_OPTIONS = ["-Werror", "-Wignore::DeprecationWarning"] + [
    f"-Werror::DeprecationWarning:{name}"
    for name in ["__main__", "feature", "lr", *MODULES]
]


def require_linux(feature):
    """Return a marker that skips a test outside Linux, which provides `feature`."""
    return pytest.mark.skipif(
        sys.platform != "linux", reason=f"needs Linux's {feature}"
    )


def build_command(module, *arguments):
    return [sys.executable, *WARNING_OPTIONS, "-m", module, *map(str, arguments)]


class ProcessWithTimeout(subprocess.Popen):
    """A process whose `with` block fails after TIMEOUT_SECONDS, even in a read."""

    def __enter__(self):
        self.previous_handler = signal.signal(signal.SIGALRM, self.raise_timeout)
        signal.alarm(TIMEOUT_SECONDS)
        return self

    def __exit__(self, *exception):
        try:
            super().__exit__(*exception)  # waits for the process
        finally:
            signal.alarm(0)
            signal.signal(signal.SIGALRM, self.previous_handler)

    def raise_timeout(self, *_):
        self.kill()
        raise subprocess.TimeoutExpired(self.args, TIMEOUT_SECONDS)


def start_process(module, *arguments, **options):
    command = build_command(module, *arguments)
    return ProcessWithTimeout(command, env=ENVIRONMENT, **options)


def run_command(module, *arguments, stdin="", **process_options):
    """Run `python -m module` and return its status, stdout and stderr.

    The module runs in this process, which is faster, unless `process_options` are
    given for run_subprocess().
    """
    if process_options:
        return run_subprocess(module, *arguments, stdin=stdin, **process_options)
    with ExitStack() as stack:
        files = [stack.enter_context(TemporaryFile(buffering=0)) for _ in range(3)]
        files[0].write(stdin.encode())
        files[0].seek(0)
        with ExitStack() as streams:
            for descriptor, file in enumerate(files):
                streams.enter_context(redirect_standard_stream(descriptor, file))
            status = run_in_process(module, *arguments)
        for file in files:
            file.seek(0)
        _, *outputs = (file.read().decode() for file in files)
    return subprocess.CompletedProcess(arguments, status, *outputs)


@contextmanager
def redirect_standard_stream(descriptor, file):
    """Redirect both `descriptor` and its stream in `sys` to `file`."""
    name, mode = [("stdin", "r"), ("stdout", "w"), ("stderr", "w")][descriptor]
    saved_descriptor = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        with (
            open(descriptor, mode, errors="backslashreplace", closefd=False) as stream,
            patch.object(sys, name, stream),
        ):
            yield
    finally:
        os.dup2(saved_descriptor, descriptor)
        os.close(saved_descriptor)


def run_in_process(module, *arguments):
    """Run `python -m module` in this process and return its exit status."""
    argv = [module, *map(str, arguments)]
    with patch.object(sys, "argv", argv), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* found in sys.modules", RuntimeWarning)
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as exit_request:
            if not isinstance(exit_request.code, str):
                return exit_request.code or 0
            print(exit_request.code, file=sys.stderr)
            return 1
    return 0


def run_subprocess(
    module, *arguments, stdin="", shell='"$@"', timeout=TIMEOUT_SECONDS, **variables
):
    """Run `module` as "$@" in the script `shell`, with environment `variables`."""
    with subprocess.Popen(
        ["sh", "-c", shell, "sh", *build_command(module, *arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=ENVIRONMENT | variables,
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            outputs = process.communicate(stdin, timeout=timeout)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)  # not only the shell
            raise
    return subprocess.CompletedProcess(process.args, process.returncode, *outputs)


def run_expecting_success(module, *arguments, **options):
    """Return the stdout of a run that must succeed with an empty stderr."""
    result = run_command(module, *arguments, **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def run_expecting_error(module, *arguments, **options):
    """Return the error line of a run that must fail and change no file."""
    before = snapshot_files()
    result = run_command(module, *arguments, **options)
    assert result.returncode == 1
    assert result.stderr.startswith("error: ")
    assert result.stderr.count("\n") == 1
    assert snapshot_files() == before
    return result.stderr


def run_on_terminal(module, *arguments, shell='"$@"'):
    """Return what a run writes to stderr when stderr is a terminal."""
    controller, terminal = pty.openpty()
    run_expecting_success(
        module, *arguments, shell=f"{shell} 2> {os.ttyname(terminal)}"
    )
    os.write(terminal, b"$")  # so that there is always something to read
    output = b""
    while not output.endswith(b"$"):
        output += os.read(controller, 10_000)
    os.close(controller)
    os.close(terminal)
    return output.decode().removesuffix("$")


def run_on_pseudo_terminal(*arguments, width=80, descriptor=1):
    """Return what `sentiment` writes to `descriptor`, a terminal of `width` columns."""

    def read_output():
        output = b""
        with suppress(OSError):  # raised on Linux once the terminal is closed
            while data := os.read(controller, 65_536):
                output += data
        return output.decode().replace("\r\n", "\n")

    controller, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, width))
    with ThreadPoolExecutor() as executor:
        output = executor.submit(read_output)
        with open(terminal, "wb") as file, redirect_standard_stream(descriptor, file):
            assert run_in_process("sentiment", *arguments) == 0
    os.close(controller)
    return output.result()


def snapshot_files():
    files = [path for path in Path().rglob("*") if path.is_file()]
    return {
        path: path.read_bytes() for path in files if "__pycache__" not in path.parts
    }


def write_file(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read_file(name):
    return Path(name).read_bytes().decode()
