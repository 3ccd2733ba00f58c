"""Run a student's script in a temporary directory, with a timeout."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import IO, NamedTuple

from handout.check.crashes import describe_crash, diagnose_fork_dependence
from handout.check.findings import Category, Code, Finding
from handout.check.interpreter import Interpreter

OUTPUT_TAIL_BYTES = 50_000  # of stdout and stderr together
MAX_FILE_BYTES = 20_000_000  # the largest reference file has 3 million
PR_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h
MEASURES_WORKERS = sys.platform in ("linux", "win32")  # Windows uses wall time
CPU_TIME_NOTE = "" if MEASURES_WORKERS else " (worker processes are not measured)"
ENVIRONMENT_OVERRIDES = {
    "MPLBACKEND": "Agg",  # so that plt.show() does not block
    "PYTHON_COLORS": "0",  # no escape codes in tracebacks, even with FORCE_COLOR set
}
SPEED_HINTS = {
    "feature.py": (
        "check that it looks up words in a dict, not a list, and counts each review's "
        "words in one pass"
    ),
    "lr.py": (
        "check that the dot product and the update are sparse: they should visit only "
        "the example's own features, not every weight in theta"
    ),
}
# Runs sys.argv[1] as __main__. A None in sys.modules makes that import fail.
LAUNCHER = """
import os, sys
sys.modules.update(dict.fromkeys({names}))
del sys.argv[0]
__file__ = sys.argv[0]
sys.path[0] = os.path.dirname(__file__)
exec(compile(open(__file__, "rb").read(), __file__, "exec"))
"""


class RunResult(NamedTuple):
    """The outcome of one run of a script."""

    files: list[bytes | None]  # None for an output file that was not written
    cpu_seconds: float
    failure: Finding | None


class Script(NamedTuple):
    """A student's script, and how to run it."""

    path: Path
    interpreter: Interpreter
    timeout_seconds: float
    blocked_modules: frozenset[str] = frozenset()  # importing one of these fails

    def run_with_files(
        self, inputs: Mapping[str, bytes], outputs: Sequence[str], final_argument: int
    ) -> RunResult:
        """Run the script as the autograder does, and read its output files.

        `inputs` maps relative paths to contents, and `outputs` lists relative paths.
        `final_argument` is feature_flag or num_epoch.
        """
        if not self.path.is_file():
            observation = f"{self.path.parent} has no {self.path.name}"
            missing = Finding(
                Code.MISSING_SCRIPT, observation, category=Category.EXECUTION
            )
            return RunResult([None] * len(outputs), 0, missing)
        # On Windows, a script that was just killed may still lock its files.
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_path:
            directory = Path(temporary_path)
            for name in [*inputs, *outputs]:
                (directory / name).parent.mkdir(exist_ok=True)
            for name, content in inputs.items():
                (directory / name).write_bytes(content)
            arguments = [*inputs, *outputs, str(final_argument)]
            command = self.build_command(arguments)
            start = get_child_cpu_seconds()
            status, output = run_process(command, directory, self.timeout_seconds)
            cpu_seconds = get_child_cpu_seconds() - start
            files = [read_output_file(directory / name) for name in outputs]
        failure = None
        has_crashed_child = None in files and "Traceback" in output  # status is still 0
        if status is None:
            failure = self.describe_timeout(output, cpu_seconds)
        elif status or has_crashed_child:
            failure = describe_crash(status, output, self.path, self.interpreter)
        return RunResult(files, cpu_seconds, failure)

    def build_command(self, arguments: list[str]) -> list[str]:
        command = [self.interpreter.path, "-B"]
        if self.blocked_modules:
            command += ["-c", LAUNCHER.format(names=sorted(self.blocked_modules))]
        return [*command, str(self.path), *arguments]

    def describe_timeout(self, output: str, cpu_seconds: float) -> Finding:
        """Call the script slow only if it had the CPU for most of the time limit."""
        observation = f"it timed out after {self.timeout_seconds:g} s"
        # A multiprocessing pool whose workers cannot start retries forever.
        if diagnosis := diagnose_fork_dependence(output, self.interpreter):
            return Finding(Code.TIMEOUT, observation, diagnosis, Category.EXECUTION)
        if cpu_seconds > self.timeout_seconds / 2:
            observation += f"; {SPEED_HINTS[self.path.name]}"
            return Finding(Code.TIMEOUT, observation, category=Category.EXECUTION)
        observation += (
            f", but used only {cpu_seconds:.1f} s of CPU time{CPU_TIME_NOTE}, so this "
            "run is not checked; if the machine is busy, run python -m handout.check "
            f"with --time-limit {5 * self.timeout_seconds:g}"
        )
        return Finding(Code.INCONCLUSIVE_TIMEOUT, observation, category=Category.NOTE)


def get_child_cpu_seconds() -> float:
    """Return the CPU time of all finished child processes, independent of load."""
    if sys.platform == "win32":  # reports no child times, so use wall time
        return time.perf_counter()
    times = os.times()
    return times.children_user + times.children_system


def read_output_file(path: Path) -> bytes | None:
    """Return at most MAX_FILE_BYTES of `path`, or None if it does not exist."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        # Text mode writes "\r\n" on Windows, but "\n" on the autograder's Linux.
        return file.read(MAX_FILE_BYTES).replace(os.linesep.encode(), b"\n")


def run_process(
    command: list[str], directory: Path, timeout_seconds: float
) -> tuple[int | None, str]:
    """Return the exit status, which is None after a timeout, and the output's tail."""
    # A process's CPU time counts only once its parent waits for it, so become the
    # parent of the workers that the script leaves behind, and wait for them too.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    process = subprocess.Popen(
        command,
        bufsize=0,
        cwd=directory,
        env=os.environ | ENVIRONMENT_OVERRIDES,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    tail = bytearray()
    reader = Thread(target=read_tail, args=(process.stdout, tail), daemon=True)
    reader.start()
    try:
        status = process.wait(timeout_seconds)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        kill_process_tree(process)
        reader.join(timeout=1)
    return status, tail.decode(errors="replace")


def read_tail(stream: IO[bytes], tail: bytearray) -> None:
    """Read `stream` to its end, keeping the last OUTPUT_TAIL_BYTES in `tail`."""
    with stream:
        for chunk in iter(partial(stream.read, 2**16), b""):
            tail += chunk
            del tail[:-OUTPUT_TAIL_BYTES]


def kill_process_tree(process: subprocess.Popen) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # all have already exited
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
        subprocess.run(command, capture_output=True)
    process.wait()
    if sys.platform == "linux":
        with suppress(ChildProcessError):  # no child is left in the process group
            while True:
                os.waitpid(-process.pid, 0)
