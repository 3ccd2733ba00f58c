"""The checker's report of third-party imports, which the autograder cannot run."""

from pathlib import Path

import pytest

from handout.check.imports import probe_imports
from handout.check.interpreter import find_interpreter
from tests.helpers.commands import write_file
from tests.helpers.solution import write_script

DICTIONARY = {"good": 0, "bad": 1}
OPTIONAL_IMPORT = "try:\n    import matplotlib\nexcept ImportError:\n    pass"


def get_reported_modules(source, **options):
    """Return the modules that are reported for `source` as lr.py."""
    _, findings = probe_imports(write_script("lr.py", source, **options), DICTIONARY)
    return [finding.diagnosis.split()[2].rstrip(",") for finding in findings]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import matplotlib.pyplot as plt", ["matplotlib"]),
        ("from matplotlib import colors\nimport pytest", ["matplotlib", "pytest"]),
        ("def plot():\n    import matplotlib\nplot()", ["matplotlib"]),
        ("import plotting", ["matplotlib"]),
    ],
)
def test_required_third_party_import_is_reported(source, expected):
    write_file("plotting.py", "import matplotlib")
    assert get_reported_modules(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "import numpy.linalg, scipy.special, os.path, helper, package.module",
        OPTIONAL_IMPORT,
        "def plot():\n    import matplotlib",
        "PLOT = False\nif PLOT:\n    import matplotlib",
        "import importlib.util as u\nif u.find_spec('matplotlib'): import matplotlib",
    ],
)
def test_permitted_local_optional_or_unreached_import_is_not_reported(source):
    write_file("helper.py", "if __name__ == '__main__':\n    import matplotlib")
    Path("package").mkdir()
    write_file("package/module.py", "")
    assert get_reported_modules(source) == []


def test_import_reached_only_in_a_later_run_fails_there():
    source = "import sys\nif sys.argv[-1] == '60':\n    import matplotlib"
    script, findings = probe_imports(write_script("lr.py", source), DICTIONARY)
    failure = script.run_with_files({}, [], 60).failure
    assert findings == []
    assert "it imports matplotlib, which is neither" in failure.diagnosis


def test_blocking_an_import_keeps_arguments_and_flushes_open_files(autograder_python):
    source = f"""{OPTIONAL_IMPORT}
import sys, helper
def unused(): pass
file = open(sys.argv[1], "w")
file.write(__name__ + " " + sys.argv[2])
"""
    write_file("helper.py", "")
    interpreter = find_interpreter(autograder_python)
    script, _ = probe_imports(write_script("lr.py", source, interpreter), DICTIONARY)
    assert script.blocked_modules == {"matplotlib"}
    assert script.run_with_files({}, ["out"], 7).files == [b"__main__ 7"]
