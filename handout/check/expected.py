"""The outputs that a solution must produce, under either handout's step size."""

import subprocess
import sys
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory

from handout.compare import read_course_file
from handout.rebuild import EPOCHS_BY_DATASET, HANDOUT, get_file_names
from polarity_io.errors import InputError

LEARNING_RATE = 0.1


class StepRule(Enum):
    """A handout's step size for N training examples. The value is its formula."""

    DIVIDED = "0.1 / N"  # Spring 2021, and so the course's reference files
    UNDIVIDED = "0.1"  # earlier semesters

    def compute_step_size(self, example_count: int) -> float:
        if self is StepRule.DIVIDED:
            return LEARNING_RATE / example_count
        return LEARNING_RATE


def load_expected_outputs(
    script_name: str, dataset: str, model: int, step_rule: StepRule
) -> list[bytes]:
    """Return a script's three reference files, or compute them if there are none."""
    if script_name == "lr.py" and step_rule is StepRule.UNDIVIDED:
        return compute_undivided_outputs(dataset, model)
    _, outputs = get_file_names(dataset, model)[script_name]
    return [read_course_file(HANDOUT, name) for name in outputs]


def compute_undivided_outputs(dataset: str, model: int) -> list[bytes]:
    """Run this project's lr.py at the learning rate 0.1 N, which it divides by N."""
    inputs, outputs = get_file_names(dataset, model)["lr.py"]
    example_count = read_course_file(HANDOUT, inputs[0]).count(b"\n")
    with TemporaryDirectory() as directory:
        output_paths = [Path(directory, Path(name).name) for name in outputs]
        arguments = [
            *(HANDOUT / name for name in inputs),
            *output_paths,
            EPOCHS_BY_DATASET[dataset],
            f"--learning-rate={LEARNING_RATE * example_count}",
        ]
        command = [sys.executable, HANDOUT.parent / "lr.py", *arguments]
        result = subprocess.run([*map(str, command)], capture_output=True, text=True)
        if result.returncode:
            reason = result.stderr.strip().rpartition("\n")[2]
            raise InputError(f"this project's lr.py failed: {reason}")
        return [path.read_bytes() for path in output_paths]
