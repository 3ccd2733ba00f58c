"""Report a script's crash, and diagnose it from the traceback where possible.

A diagnose_* function returns "" if its diagnosis does not apply.
"""

import re
from pathlib import Path

from handout.check.findings import Category, Code, Finding
from handout.check.interpreter import Interpreter
from handout.check.source import (
    PERMITTED_LIBRARIES,
    REMOVED_MODULES,
    find_string_literals,
    is_third_party,
)

TAIL_LINE_COUNT = 8
EXCEPTION_PATTERN = re.compile(r"^[\w.]+(?:Error|Exception)\b.*", re.MULTILINE)
MISSING_MODULE_PATTERN = re.compile(r"(?:No module named '|import of )([\w.]+)")
MISSING_FILE_PATTERN = re.compile(
    r"No such file or directory: '(.*)'|Error: (.*) not found\."
)
PATH_PATTERN = re.compile(r"\w[./\\]|[/\\]\w")  # "dict.txt" or "data/", but not "w"
MISSING_NUMPY_NAME_PATTERN = re.compile(
    r"module 'numpy' has no attribute '(\w+)'"
    r"|cannot import name '(\w+)' from 'numpy'"
    r"|`np\.(\w+)` was removed in"
    r"|'numpy.ndarray' object has no attribute '(itemset|ptp|tostring)'"
)
# Names that numpy removed after 1.17 and that a solution is likely to use.
REMOVED_NUMPY_NAMES = """
    int float complex str unicode object bool long int0 uint0 bool8 float_ complex_
    string_ unicode_ cfloat longfloat Inf Infinity infty NaN NAN NINF PINF math warnings
    mat row_stack in1d trapz product cumproduct round_ alltrue sometrue asscalar
    asfarray alen rank msort cast chararray recfromcsv recfromtxt RankWarning
    VisibleDeprecationWarning itemset ptp tostring
"""
# Exceptions that Python 3 raises for code that is correct in Python 2.
PYTHON_2_PATTERN = re.compile(
    r"Missing parentheses in call to '(print|exec)'"
    r"|for >>: 'builtin_function_or_method'"
    r"|name '(xrange|raw_input|unicode|unichr|basestring|reduce)' is not defined"
    r"|(dict|OrderedDict|Counter)' object .* '(iteritems|iterkeys|itervalues|has_key)'"
    r"|(TextIOWrapper|csv.reader|_iterator|generator)' object has no attribute 'next'"
    r"|'(map|filter|zip|dict_(keys|values|items))' "
    r"(has no len|object (is not subscriptable|does not support indexing))"
    r"|'(itertools|sys|string)' has no attribute '(izip|maxint|maketrans)'"
    r"|cannot import name 'izip'|No module named '(cPickle|c?StringIO)'"
    # Python 3.6 quotes these statements, and says only "invalid syntax".
    r"""|  (print +[\w"']|(except|raise) [\w.]+,).*\n *\^+\nSyntaxError"""
)
VERSION_HINT = (
    "so the script may work on the autograder; run it on those versions with --python"
)


def format_output_tail(output: str) -> str:
    """Return the last lines of `output`, indented and without control characters."""
    lines = [line[:200].rstrip() for line in output.splitlines()[-TAIL_LINE_COUNT:]]
    return "".join("\n    " + "".join(filter(str.isprintable, line)) for line in lines)


def describe_crash(
    status: int, output: str, script: Path, interpreter: Interpreter
) -> Finding:
    """Report the end of the output, with the first diagnosis that applies."""
    *_, exception = "", *EXCEPTION_PATTERN.findall(output)
    module_match = MISSING_MODULE_PATTERN.search(exception)
    module = module_match[1].partition(".")[0] if module_match else ""
    diagnosis = (
        diagnose_python_2(output)
        or diagnose_missing_module(exception, interpreter)
        or diagnose_hard_coded_path(exception, script)
        or diagnose_removed_numpy_name(exception, interpreter)
        or diagnose_fork_dependence(output, interpreter)
    )
    observation = f"it exited with status {status}{format_output_tail(output)}"
    exception_type = exception.partition(":")[0]  # each type is reported once
    return Finding(
        Code.CRASH, observation, diagnosis, Category.EXECUTION, module, exception_type
    )


def diagnose_python_2(output: str) -> str:
    if PYTHON_2_PATTERN.search(output.rpartition("Traceback")[2]):
        return "that code works only in Python 2; the autograder runs Python 3.6"
    return ""


def diagnose_missing_module(exception: str, interpreter: Interpreter) -> str:
    """Distinguish a library that is missing here from one the autograder lacks."""
    match = MISSING_MODULE_PATTERN.search(exception)
    if not match:
        return ""
    name = match[1]
    if name in PERMITTED_LIBRARIES:
        return (
            f"it imports {name}, which the assignment permits but which is not "
            "installed here; pass --python an interpreter that has it"
        )
    if name in REMOVED_MODULES and interpreter.is_newer_than_autograder:
        return f"Python has removed `{name}` since 3.6, {VERSION_HINT}"
    if not is_third_party(name.partition(".")[0]):
        return ""  # an older version may have this module
    return diagnose_third_party_import(name)


def diagnose_third_party_import(name: str) -> str:
    return (
        f"it imports {name}, which is neither in its directory nor on the autograder; "
        "the assignment permits only Python 3.6's standard library, numpy and scipy"
    )


def diagnose_hard_coded_path(exception: str, script: Path) -> str:
    """Diagnose a missing file whose path starts or ends with a string literal."""
    match = MISSING_FILE_PATTERN.search(exception)
    if not match:
        return ""
    path = match[2] or match[1].replace("\\\\", "\\")
    literals = tuple(filter(PATH_PATTERN.search, find_string_literals(script)))
    if not path.startswith(literals) and not path.endswith(literals):
        return ""
    return "it opens a hard-coded path; use the paths in the command-line arguments"


def diagnose_removed_numpy_name(exception: str, interpreter: Interpreter) -> str:
    match = MISSING_NUMPY_NAME_PATTERN.search(exception)
    name = "".join(match.groups("")) if match else ""
    if interpreter.is_newer_than_autograder and name in REMOVED_NUMPY_NAMES.split():
        return f"numpy has removed `{name}` since 1.17, {VERSION_HINT}"
    return ""


def diagnose_fork_dependence(output: str, interpreter: Interpreter) -> str:
    """Diagnose multiprocessing code that works only with the fork start method.

    Without fork, a worker process imports the script again and inherits no variables.
    """
    fails_to_start = re.search(r"multiprocessing[/\\]popen_", output)
    is_in_worker = re.search(r"(multiprocessing|futures)[/\\]", output)
    has_undefined_variable = is_in_worker and "NameError" in output
    if interpreter.uses_fork or not (fails_to_start or has_undefined_variable):
        return ""
    return f"this Python does not start processes by fork, {VERSION_HINT}"
