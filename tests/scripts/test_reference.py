"""Both scripts, run with the autograder's commands, against the 24 reference files."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from handout.compare import describe_first_difference, read_course_file
from handout.rebuild import build_commands, read_digests
from tests.helpers.commands import ROOT, read_file, run_expecting_error


def assert_outputs_match(python, handout_directory, dataset, model):
    """Run both scripts with the interpreter `python`, and compare their outputs."""
    for script in ("feature.py", "lr.py"):
        shutil.copy(ROOT / script, script)
    for command in build_commands(handout_directory, Path(), dataset, model):
        result = subprocess.run([python, "-W", "error", *command], capture_output=True)
        assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    names = [
        name
        for name in read_digests()
        if name.startswith(f"{dataset}output/model{model}")
    ]
    assert len(names) == 6
    for name in names:
        if difference := describe_first_difference(
            Path(Path(name).name).read_bytes(),
            read_course_file(handout_directory, name),
        ):
            pytest.fail(f"{name}: {difference}", pytrace=False)


@pytest.mark.parametrize("model", [1, 2])
@pytest.mark.parametrize("dataset", ["small", "large"])
class TestOutputsMatchReferenceFiles:
    def test_on_current_python(self, handout_directory, dataset, model):
        assert_outputs_match(sys.executable, handout_directory, dataset, model)

    def test_on_autograder_python(
        self, autograder_python, handout_directory, dataset, model
    ):
        assert_outputs_match(autograder_python, handout_directory, dataset, model)


@pytest.mark.parametrize("script", ["feature", "lr"])
def test_missing_arguments_are_named_as_in_the_documented_command(script):
    page = read_file(ROOT / "docs/homework4.md")
    (command,) = re.findall(rf"^python {script}\.py <.*", page, re.MULTILINE)
    names = re.findall(r"<(\w+)>", command)
    assert len(names) == 8
    assert f"required: {', '.join(names)} (see" in run_expecting_error(script)


def test_autograder_python_has_expected_versions(autograder_python):
    code = "import sys, numpy; print(*sys.version_info[:2], numpy.__version__)"
    assert subprocess.check_output([autograder_python, "-c", code]) == b"3 6 1.17.0\n"


@pytest.mark.parametrize("actual", [b"1\n1\n", b"1\n0", b"1\n0\r\n", b"1\n"])
def test_first_difference_reports_line_number(actual):
    assert describe_first_difference(actual, b"1\n0\n").startswith("line 2, ")
