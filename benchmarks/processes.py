"""Run commands as subprocesses, and measure their wall time and peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.baselines import IMPORT_TIMESTAMP_FILE
from polarity_io.errors import InputError

ROOT = Path(__file__).parent.parent
BENCHMARK_DIRECTORY = ROOT / "build/bench"
# The working directories of the project's commands and of the baselines'. Both are
# children of BENCHMARK_DIRECTORY, so commands find their inputs under "..".
PROJECT_DIRECTORY = BENCHMARK_DIRECTORY / "project"
BASELINE_DIRECTORY = BENCHMARK_DIRECTORY / "baseline"
BUILT_DICTIONARY_FILE = "built_dict.txt"  # the output of --build-dict
BASELINES_MODULE = "benchmarks.baselines"
VW_COMMAND = f"{BASELINES_MODULE} vowpal-wabbit"
VW_PYTHON = ROOT / "build/vw/bin/python"  # 3.14, which `make bench` sets up if it can
# Restore Python's defaults if the shell overrides them: cached bytecode and buffering.
PYTHON_DEFAULTS = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": ""}
ENVIRONMENT = os.environ | PYTHON_DEFAULTS | {"PYTHONPATH": str(ROOT)}
MAXRSS_UNITS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    """The wall time and memory of one process, or of several that ran in sequence."""

    seconds: float
    startup_seconds: float  # until a Python baseline's imports finished; otherwise 0
    peak_memory_mib: list[float]  # one value per process


def measure_process(argv: list[str], working_directory: Path) -> Cost:
    """Run a process, with its output in the files `stdout` and `stderr`."""
    working_directory.mkdir(parents=True, exist_ok=True)
    timestamp_path = working_directory / IMPORT_TIMESTAMP_FILE
    timestamp_path.unlink(missing_ok=True)
    with (
        open(working_directory / "stdout", "w") as stdout,
        open(working_directory / "stderr", "w") as stderr,
    ):
        start_time = time.time()
        process = subprocess.Popen(
            argv, cwd=working_directory, env=ENVIRONMENT, stdout=stdout, stderr=stderr
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.time() - start_time
    if process.returncode:
        raise InputError(f"{' '.join(argv)} failed; see {working_directory / 'stderr'}")
    startup_seconds = (
        float(timestamp_path.read_text()) - start_time if timestamp_path.exists() else 0
    )
    return Cost(seconds, startup_seconds, [usage.ru_maxrss / MAXRSS_UNITS_PER_MIB])


def build_argv(command: str) -> list[str]:
    """Split `command`, and prepend `python -m` unless it runs fasttext."""
    if command.startswith("fasttext"):
        return command.split()
    interpreter = str(VW_PYTHON) if command.startswith(VW_COMMAND) else sys.executable
    return [interpreter, "-m", *command.split()]


def run_commands(commands: list[str], working_directory: Path) -> Cost:
    """Run the commands in sequence, and return their total cost."""
    (working_directory / BUILT_DICTIONARY_FILE).unlink(missing_ok=True)
    costs = [
        measure_process(build_argv(command), working_directory) for command in commands
    ]
    seconds, startup_seconds, peaks = zip(*costs, strict=True)
    return Cost(sum(seconds), sum(startup_seconds), [peak for (peak,) in peaks])
