"""Correct Homework 4 solutions, as templates into which the tests inject bugs.

Each $slot is filled from CORRECT_SLOTS, unless a test overrides it.
"""

import sys
from functools import cache
from pathlib import Path
from string import Template

import feature
from handout.check.checker import ScriptChecker
from handout.check.expected import StepRule
from handout.check.interpreter import find_interpreter
from handout.check.runner import Script
from handout.rebuild import HANDOUT
from tests.helpers.commands import run_command, snapshot_files, write_file

FEATURE_TEMPLATE = r"""
$feature_setup
import sys
from collections import Counter
index = dict(line.split() for line in $dictionary_lines)
for source, target in zip($sources, sys.argv[5:8]):
    rows = []
    for line in $review_lines:
        label, *words = line.split()
        counts = Counter(words)
        known = [w for w in $candidates if $is_known]
        kept = [w for w in known if sys.argv[8] == "1" or $is_infrequent]
        features = [f"{$index}:{$value}" for w in $kept]
        rows.append($row_label + $label_delimiter + $delimiter.join(features))
    open($target, "w").write($feature_text)
"""
LR_HEADER = """
$lr_setup
import math, sys
num_epoch = int(sys.argv[8])
size = $size
def read_rows(path):
    for line in open(path):
        label, *fields = line.replace(":1", "").split()
        yield int(label), list(map(int, $fields))
def sigmoid(z):
    return $sigmoid
"""
LR_STYLES = {
    "lists": """
def encode(words):
    return words + [$bias_index], [1.0] * (len(words) + 1)
theta = $initial_weights
def get_logit(x):
    return sum(theta[j] * value for j, value in zip(*x))
def add_to_theta(x, g):
    words, values = x
    update = values$copy
    for k, j in enumerate(words):
        update[k] *= g
        theta[j] += update[k] * ($bias_scale if k == len(words) - 1 else 1)
""",
    "dicts and a separate bias": """
def encode(words):
    return dict.fromkeys(words, 1.0)
theta, bias = $initial_weights[:size], 0.0
def get_logit(x):
    return bias + sum(theta[j] * value for j, value in x.items())
def add_to_theta(x, g):
    global bias
    update = x$copy
    for j in update:
        update[j] *= g
        theta[j] += update[j]
    bias += $bias_scale * g
""",
    "dense vectors with the bias first": """
import numpy as np
def encode(words):
    x = np.zeros(size + 1)
    x[[0] + [j + 1 for j in words]] = 1
    return x
theta = np.array($initial_weights)
def get_logit(x):
    return float(theta @ x)
def add_to_theta(x, g):
    update = x$copy
    update *= g
    theta[0] += $bias_scale * update[0]
    theta[1:] += update[1:]
""",
    "index arrays": """
import numpy as np
def encode(words):
    return np.array([$bias_index] + words)
theta = np.array($initial_weights, $dtype)
def get_logit(x):
    return theta[x].sum()
def add_to_theta(x, g):
    theta[x] += g
""",
}
LR_FOOTER = r"""
train = [(y, encode(words)) for y, words in read_rows(sys.argv[1])]
test = [(y, encode(words)) for y, words in read_rows($test_path)]
$outer_loop
    $before_inner_loop
    $inner_loop
        $before_step
        add_to_theta(x, $step * $residual)
with open(sys.argv[7], "w") as metrics:
    lines = []
    for name, rows, path in ("train", train, sys.argv[5]), ("test", test, sys.argv[6]):
        labels = [$label_type($is_positive) for _, x in rows]
        open(path, "w").write($label_text)
        error = sum($is_error for label, (y, _) in zip(labels, rows)) / len(rows)
        lines.append($metric_name % name + ": " + $error_text)
    metrics.write($metrics_text)
"""
CORRECT_SLOTS = {
    # feature.py
    "feature_setup": "",
    "dictionary_lines": "open(sys.argv[4])",
    "sources": "sys.argv[1:4]",
    "review_lines": "list(open(source))",
    "candidates": "counts",
    "is_known": "w in index",
    "is_infrequent": "counts[w] < 4",
    "kept": "kept",
    "index": "index[w]",
    "value": "1",
    "row_label": "label",
    "label_delimiter": r"'\t'",
    "delimiter": r"'\t'",
    "target": "target",
    "feature_text": r"'\n'.join(rows) + '\n'",
    # lr.py
    "lr_setup": "",
    "size": "len(open(sys.argv[4]).readlines())",
    "fields": "fields",
    "test_path": "sys.argv[3]",
    "sigmoid": "1 / (1 + math.exp(min(-z, 700)))",
    "initial_weights": "([0.0] * (size + 1))",
    "dtype": "'float64'",
    "bias_index": "size",
    "bias_scale": "1",
    "copy": ".copy()",
    "outer_loop": "for epoch in $epochs:",
    "inner_loop": "for y, x in $examples:",
    "before_inner_loop": "",
    "before_step": "",
    "epochs": "range(num_epoch)",
    "examples": "train",
    "step": "0.1 / len(train)",
    "residual": "(y - sigmoid(get_logit(x)))",
    "is_positive": "get_logit(x) > 0",
    "label_type": "int",
    "label_text": r"'\n'.join(map(str, labels)) + '\n'",
    "is_error": "label != y",
    "metric_name": "'error(%s)'",
    "error_text": "'%.6f' % error",
    "metrics_text": r"'\n'.join(lines) + '\n'",
}
CURRENT_INTERPRETER = find_interpreter(sys.executable)


def build_source(name, style, slots):
    """Return the script `name`; `style` selects among the versions of lr.py."""
    lr_template = LR_HEADER + LR_STYLES[style] + LR_FOOTER
    template = FEATURE_TEMPLATE if name == "feature.py" else lr_template
    assert slots.keys() <= CORRECT_SLOTS.keys()
    values = CORRECT_SLOTS | slots
    with_nested_slots = Template(template).substitute(values)
    return Template(with_nested_slots).substitute(values)


def write_script(name, source, interpreter=CURRENT_INTERPRETER, timeout_seconds=60):
    path = Path(write_file(name, source)).resolve()
    return Script(path, interpreter, timeout_seconds)


def write_solution(**slots):
    """Write feature.py, and lr.py in the style that is fastest on the course's data."""
    for name in ("feature.py", "lr.py"):
        write_file(name, build_source(name, "index arrays", slots))


@cache
def read_course_dictionary():
    return feature.read_dictionary(str(HANDOUT / "dict.txt"))


def run_probes(name, style="lists", step_rule=StepRule.DIVIDED, **slots):
    """Return the findings that the probes print for the script `name`."""
    script = write_script(name, build_source(name, style, slots))
    checker = ScriptChecker(script, read_course_dictionary(), step_rule)
    checker.run_probes()
    return checker.findings


def run_checker(*options, **slots):
    """Return the checker's exit status and report for a solution with `slots`."""
    write_solution(**slots)
    return check_working_directory(*options)


def check_working_directory(*options):
    before = snapshot_files()
    result = run_command("handout.check", ".", *options)
    assert (result.stderr, snapshot_files()) == ("", before)
    return result.returncode, result.stdout
