"""The checker's --python option, and its diagnoses of crashes and newer syntax."""

import platform
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from handout.check.crashes import REMOVED_NUMPY_NAMES
from handout.check.findings import Code
from handout.check.interpreter import find_interpreter
from handout.check.source import REMOVED_MODULES, check_syntax
from tests.helpers.commands import require_linux, run_expecting_error, write_file
from tests.helpers.solution import run_checker, write_script, write_solution

VERSION_HINT = "may work on the autograder; run it on those versions with --python"
WRITE_OUTPUT = "\nopen('out', 'w')\n"
DEFINE_WORKER = "import multiprocessing as mp\ndef work(x): return x + shared\n"
MAIN_GUARD = "if __name__ == '__main__':\n    shared = 1\n"
# (source, diagnosis): each script succeeds only on the autograder's versions.
LEGACY_SCRIPTS = {
    "np.int": ("import numpy as np; np.int(1)" + WRITE_OUTPUT, "removed `int`"),
    "np.float_": (
        "import numpy as np; np.float_(1)" + WRITE_OUTPUT,
        "removed `float_`",
    ),
    "np.row_stack": (
        "import numpy; numpy.row_stack([1])" + WRITE_OUTPUT,
        "`row_stack`",
    ),
    "from numpy import": ("from numpy import NaN" + WRITE_OUTPUT, "removed `NaN`"),
    "removed module": ("from distutils.log import error" + WRITE_OUTPUT, "`distutils`"),
    "ndarray method": (
        "import numpy; numpy.ones(1).itemset(0)" + WRITE_OUTPUT,
        "`itemset`",
    ),
    "pool without main guard": (
        DEFINE_WORKER + "shared = 1\nmp.Pool(1).map(work, [1])" + WRITE_OUTPUT,
        "by fork",
    ),
    "global read by worker": (
        DEFINE_WORKER
        + MAIN_GUARD
        + "    mp.Pool(1).map(work, [1])\n    open('out', 'w')",
        "by fork",
    ),
    "process without main guard": (
        DEFINE_WORKER + "mp.Process(target=open, args=['out', 'w']).start()",
        "by fork",
    ),
}
PYTHON_2_SCRIPTS = [
    "{}.iteritems()",
    "import collections; collections.defaultdict().has_key(1)",
    "import collections; collections.OrderedDict().iterkeys()",
    "xrange(1)",
    "reduce(max, [1])",
    "print 'text'",
    "print len('text')",
    "import sys; print >> sys.stderr, 'text'",
    "if False:\n    raise ValueError, 'text'",
    "open(__file__).next()",
    "import csv; csv.reader(['a']).next()",
    "len(map(int, '1'))",
    "{1: 1}.keys()[0]",
    "import sys; sys.maxint",
    "import string; string.maketrans",
    "from itertools import izip",
    "import cPickle",
]


def get_failure(source, **options):
    """Run `source` as a script, and return its crash or timeout finding."""
    return (
        write_script("lr.py", source, **options).run_with_files({}, ["out"], 0).failure
    )


@pytest.mark.parametrize("case", LEGACY_SCRIPTS)
def test_legacy_script_failure_is_attributed_to_newer_versions(case):
    source, expected = LEGACY_SCRIPTS[case]
    never_exits = case == "pool without main guard"
    diagnosis = get_failure(source, timeout_seconds=3 if never_exits else 60).diagnosis
    assert expected in diagnosis
    assert diagnosis.endswith(VERSION_HINT)


@require_linux("fork")
def test_legacy_scripts_run_on_autograder_python(autograder_python):
    interpreter = find_interpreter(autograder_python)
    for source, _ in LEGACY_SCRIPTS.values():
        result = write_script("lr.py", source, interpreter).run_with_files(
            {}, ["out"], 0
        )
        assert (result.failure, result.files) == (None, [b""])
    assert (
        get_failure(
            DEFINE_WORKER + "mp.Pool(1).map(work, [1])", interpreter=interpreter
        ).diagnosis
        == ""
    )


@pytest.mark.parametrize("source", PYTHON_2_SCRIPTS)
def test_python_2_code_is_diagnosed(source):
    assert "only in Python 2;" in get_failure(source).diagnosis


def test_python_2_code_is_diagnosed_on_autograder_python(autograder_python):
    interpreter = find_interpreter(autograder_python)
    for source in [*PYTHON_2_SCRIPTS, "try: pass\nexcept OSError, error: pass"]:
        diagnosis = get_failure(source, interpreter=interpreter).diagnosis
        assert "only in Python 2;" in diagnosis, source


def test_removed_modules_exist_only_on_autograder_python(autograder_python):
    code = "import pkgutil; print(*(module.name for module in pkgutil.iter_modules()))"
    names = subprocess.check_output([autograder_python, "-c", code], text=True).split()
    optional_extensions = {"nis", "ossaudiodev"}  # not in every build
    assert set(REMOVED_MODULES) - set(names) <= optional_extensions
    assert sys.stdlib_module_names.isdisjoint(REMOVED_MODULES)


def test_removed_numpy_names_exist_on_autograder_python(autograder_python):
    code = "import numpy; print(*dir(numpy), *dir(numpy.ndarray))"
    names = subprocess.check_output([autograder_python, "-c", code], text=True)
    assert set(REMOVED_NUMPY_NAMES.split()) - set(names.split()) == set()


@pytest.mark.parametrize(
    "source",
    [
        "import numpy as np; np.zeroes(1)",
        "[].iteritems()",
        "{}.itemz()",
        "file.close()",
        "len(word for word in [])",
        "print('text'",
        "print ('text') 1",
        "print = 1 1",
        "try: xrange\nexcept NameError: 1 / 0",
        "import numpy as np; np.ones(1).int()",
        "import numpy as np; np.ones(1).product()",
        DEFINE_WORKER + MAIN_GUARD + "    mp.Pool(1).map(int, ['a'])",
        "import sys; open(sys.argv[1])  # 'its own output, not yet written'",
        "import sys; title = 'plot.png'; open(sys.argv[1] + '.txt')",
    ],
)
def test_unrecognized_crash_has_no_diagnosis(source):
    finding = get_failure(source)
    assert (finding.code, finding.diagnosis) == (Code.CRASH, "")


@pytest.mark.parametrize(
    "source",
    [
        "open('E:/hw4/dict.txt')",
        r"open(r'E:\hw4\dict.txt')",
        "import sys; open('handout/' + sys.argv[1], 'w')",
        "import os; open(os.path.join(os.getcwd(), 'dict.txt'))",
        "import numpy; numpy.loadtxt('../dict.txt')",
        "import helper",
    ],
)
def test_hard_coded_path_is_diagnosed(source):
    write_file("helper.py", "open('words.txt')")
    assert get_failure(source).diagnosis.endswith("in the command-line arguments")


@pytest.fixture
def python_without_numpy():
    venv.create("bare", symlinks=True)
    return "bare/bin/python"


@pytest.mark.parametrize("module", ["numpy", "scipy"])
def test_missing_permitted_library_is_reported_as_not_installed(
    python_without_numpy, module
):
    diagnosis = get_failure(
        f"import {module}.linalg", interpreter=find_interpreter(python_without_numpy)
    ).diagnosis
    assert (
        f"{module}, which the assignment permits but which is not installed"
        in diagnosis
    )


def test_relative_symlink_to_venv_python_runs_that_venv(
    small_data_only, python_without_numpy
):
    status, report = run_checker(
        "--python", python_without_numpy, feature_setup="import numpy"
    )
    assert status == 1
    assert report.startswith(f"Running on Python {platform.python_version()} with no ")
    assert report.count("cause: it imports numpy, which the assignment") == 2


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("missing/python", "not an executable"),
        (".", "not an executable"),
        ("lr.py", "not an executable"),
        ("true", "not a working Python interpreter"),
        ("echo", "not a working Python interpreter"),
        ("./no interpreter", "not a working Python interpreter"),
    ],
)
def test_invalid_python_option_is_rejected(handout_directory, path, message):
    write_solution()
    Path(write_file("no interpreter", "#!/missing/python\n")).chmod(0o755)
    error_line = run_expecting_error("handout.check", ".", "--python", path)
    assert error_line.startswith(f"error: {path}: {message}")


def test_newer_syntax_is_reported_only_in_imported_modules():
    for name in ("helper.py", "unused.py"):
        write_file(name, "import lr\nmatch 1:\n    case 1: pass")
    write_file("broken.py", "print 'Python 2'")
    source = b"# coding: latin-1\nimport os, broken\nfrom helper import x\n'\xe9\\d'"
    (finding,) = check_syntax(Path(write_file("lr.py", source)))
    assert finding.code is Code.SYNTAX
    assert finding.diagnosis.endswith("cannot parse helper.py")
