"""Check a student's feature.py and lr.py: python -m handout.check DIR."""

import argparse
import sys
from itertools import product
from pathlib import Path

import feature
from handout.check.checker import ScriptChecker, print_line
from handout.check.expected import StepRule
from handout.check.interpreter import find_interpreter
from handout.check.runner import Script
from handout.check.summary import format_runtime, format_summary
from handout.compare import read_course_file
from handout.rebuild import EPOCHS_BY_DATASET, HANDOUT, read_digests
from polarity_io.errors import CommandParser, InputError, run_program

SCRIPT_NAMES = ("feature.py", "lr.py")


def parse_arguments() -> argparse.Namespace:
    parser = CommandParser(
        prog="python -m handout.check", description="Check a Homework 4 solution."
    )
    parser.add_argument(
        "directory",
        metavar="DIR",
        type=Path,
        help="directory that contains feature.py and lr.py",
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        default=120,
        metavar="SECONDS",
        help="timeout for each run of a script (default: 120)",
    )
    parser.add_argument(
        "--python",
        default=sys.executable,
        metavar="PATH",
        help="interpreter that runs the scripts (default: the current one)",
    )
    parser.add_argument(
        "--undivided-step",
        action="store_true",
        help="expect the step size of earlier semesters, 0.1, instead of 0.1 / N",
    )
    args = parser.parse_args()
    if not 0 < args.time_limit < 1e6:
        message = f"must be between 0 and 1,000,000 seconds, found {args.time_limit:g}"
        parser.error(f"--time-limit {message}")
    return args


def main() -> None:
    args = parse_arguments()
    directory = args.directory.expanduser()
    if not any((directory / name).is_file() for name in SCRIPT_NAMES):
        raise InputError(f"{directory}: not a directory with feature.py or lr.py")
    for name in read_digests():  # fail early if the course data is missing
        read_course_file(HANDOUT, name)

    interpreter = find_interpreter(args.python)
    print_line(interpreter.describe_versions())
    dictionary = feature.read_dictionary(str(HANDOUT / "dict.txt"))
    paths = [directory.resolve() / name for name in SCRIPT_NAMES]
    scripts = [Script(path, interpreter, args.time_limit) for path in paths]
    step_rule = StepRule.UNDIVIDED if args.undivided_step else StepRule.DIVIDED
    checkers = [ScriptChecker(script, dictionary, step_rule) for script in scripts]
    for checker in checkers:
        checker.run_probes()
    for dataset, model in product(EPOCHS_BY_DATASET, feature.MODELS):
        print_line()
        times = {checker.name: checker.run_case(dataset, model) for checker in checkers}
        completed = {name: time for name, time in times.items() if time is not None}
        if dataset == "large" and completed == times:
            print_line(format_runtime(completed))

    print_line(f"\n{format_summary(*checkers)}")
    if any(checker.findings for checker in checkers):
        sys.exit(1)


if __name__ == "__main__":
    run_program(main)
