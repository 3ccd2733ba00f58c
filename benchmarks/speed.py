"""Time the commands against their baselines: python -m benchmarks.speed [SUBSTRING].

This process imports no numpy, because a child's peak memory is at least its parent's.
"""

import math
import shutil
import subprocess
import sys
from statistics import median

from benchmarks.cases import Case, build_cases
from benchmarks.processes import (
    BASELINE_DIRECTORY,
    BENCHMARK_DIRECTORY,
    PROJECT_DIRECTORY,
    ROOT,
    VW_PYTHON,
    Cost,
    measure_process,
    run_commands,
)
from polarity_io.errors import CommandParser, InputError, run_program

TIMED_RUN_COUNT = 5
NUMERIC_COLUMNS = [
    "Time, s",
    "Baseline time, s",
    "Baseline startup, s",
    "Speedup",
    "Memory, MiB",
    "Baseline memory, MiB",
]


def is_same_prediction(project_line: str, baseline_line: str, tolerance: float) -> bool:
    """Compare two lines of numbers, or only their labels if `tolerance` is 0."""
    project_fields, baseline_fields = project_line.split(), baseline_line.split()
    if not tolerance:
        return project_fields[0] == baseline_fields[0].removeprefix("__label__")
    pairs = zip(map(float, project_fields), map(float, baseline_fields), strict=True)
    return all(
        math.isclose(*pair, rel_tol=tolerance, abs_tol=tolerance) for pair in pairs
    )


def check_agreement(case: Case) -> None:
    """Raise InputError if too few predictions match the baseline's."""
    for file_name in case.prediction_files:
        with (
            open(PROJECT_DIRECTORY / file_name) as project_file,
            open(BASELINE_DIRECTORY / file_name) as baseline_file,
        ):
            matches = [
                is_same_prediction(*lines, case.tolerance)
                for lines in zip(project_file, baseline_file, strict=True)
            ]
        if not matches or sum(matches) < case.min_agreement * len(matches):
            raise InputError(
                f"{case.name}: {sum(matches)} of {len(matches)} rows of {file_name} "
                f"match the baseline; expected at least {case.min_agreement:.0%}"
            )


def compute_median_cost(costs: list[Cost]) -> Cost:
    """Return the median of each field, with memory taken per process."""
    seconds, startup_seconds, peaks = zip(*costs, strict=True)
    peaks_by_process = zip(*peaks, strict=True)
    return Cost(
        median(seconds), median(startup_seconds), list(map(median, peaks_by_process))
    )


def run_case(case: Case) -> tuple[Cost, Cost]:
    """Return the project's cost and the baseline's, for one run."""
    return (
        run_commands(case.project_commands, PROJECT_DIRECTORY),
        run_commands(case.baseline_commands, BASELINE_DIRECTORY),
    )


def benchmark_case(case: Case) -> str:
    """Check and time a case, and return its row of the Markdown table."""
    if case.prerequisite:
        run_case(case.prerequisite)
    run_case(case)  # this untimed run also warms the caches
    check_agreement(case)
    runs = [run_case(case) for _ in range(TIMED_RUN_COUNT)]
    project = compute_median_cost([cost for cost, _ in runs])
    baseline = compute_median_cost([cost for _, cost in runs])
    speedup = round(baseline.seconds / project.seconds, 1)
    cells = [
        case.name,
        case.baseline_name,
        f"{project.seconds:.2f}",
        f"{baseline.seconds:.2f}",
        f"{baseline.startup_seconds:.2f}" if baseline.startup_seconds else "",
        "tie" if speedup == 1 else f"**{speedup}×**",
        *(
            ", ".join(f"{peak:.0f}" for peak in cost.peak_memory_mib)
            for cost in (project, baseline)
        ),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    """Generate the inputs, and print a table row for each selected case."""
    parser = CommandParser(
        prog="python -m benchmarks.speed",
        description="Time the commands against their baselines.",
    )
    parser.add_argument(
        "substring",
        nargs="?",
        default="",
        help="run only the cases whose name contains this substring",
    )
    substring = parser.parse_args().substring
    shutil.rmtree(BENCHMARK_DIRECTORY, ignore_errors=True)
    BENCHMARK_DIRECTORY.mkdir(parents=True)
    inputs_argv = [sys.executable, "-m", "benchmarks.inputs", str(BENCHMARK_DIRECTORY)]
    subprocess.run(inputs_argv, cwd=ROOT, check=True)
    print(f"| Case | Baseline | {' | '.join(NUMERIC_COLUMNS)} |")
    print("| --- | --- |" + " ---: |" * len(NUMERIC_COLUMNS))
    has_banking77 = (BENCHMARK_DIRECTORY / "texts/banking77.tsv").exists()
    for case in build_cases():
        if substring not in case.name:
            continue
        if case.name.endswith(("77 labels", "231 labels")) and not has_banking77:
            print(f"| {case.name} | skipped: needs banking77 in handout/texts/ |")
        elif case.baseline_name == "Vowpal Wabbit" and not VW_PYTHON.exists():
            print(f"| {case.name} | skipped: Vowpal Wabbit needs Python 3.14 |")
        else:
            print(benchmark_case(case), flush=True)
    if substring in "make plots":
        plots_argv = ["make", "--directory", str(ROOT), "plots"]
        seconds = median(
            measure_process(plots_argv, PROJECT_DIRECTORY).seconds
            for _ in range(TIMED_RUN_COUNT)
        )
        print(f"\n`make plots`: {seconds:.1f} s\n")


if __name__ == "__main__":
    run_program(main)
