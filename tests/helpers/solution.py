"""A correct Homework 4 solution, into which the checker's tests inject bugs."""

import sys
from pathlib import Path

import feature
from handout.check.checker import PROBES
from handout.check.interpreter import find_interpreter
from handout.check.runner import Script
from handout.rebuild import HANDOUT
from tests.helpers.commands import run_command, snapshot_files, write_file

FEATURE_SOURCE = """
import sys
from collections import Counter
index = dict(line.split() for line in open(sys.argv[4]))
for source, target in zip(sys.argv[1:4], sys.argv[5:8]):
    rows = []
    for line in list(open(source)):
        label, *words = line.split()
        counts = Counter(words)
        known = [w for w in counts if w in index]
        kept = [w for w in known if sys.argv[8] == "1" or counts[w] < 4]
        rows.append(label + "\\t" + "\\t".join(f"{index[w]}:1" for w in kept))
    open(target, "w").write("\\n".join(rows) + "\\n")
"""
LR_SOURCE = """
import random, sys
import numpy as np
size = len(open(sys.argv[4]).readlines())
def read(path):
    rows = [line.replace(":1", "").split() for line in open(path)]
    return [(int(y), np.array([size] + [int(j) for j in x])) for y, *x in rows]
train, test, theta = read(sys.argv[1]), read(sys.argv[3]), np.zeros(size + 1)
for epoch in range(int(sys.argv[8])):
    for y, x in train[:]:
        theta[x] += 0.1 / len(train) * (y - 1 / (1 + np.exp(-theta[x].sum())))
with open(sys.argv[7], "w") as metrics:
    for name, rows, path in ("train", train, sys.argv[5]), ("test", test, sys.argv[6]):
        labels = [int(theta[x].sum() > 0) for _, x in rows]
        open(path, "w").write("\\n".join(map(str, labels)) + "\\n")
        error = np.mean([label != y for label, (y, _) in zip(labels, rows)])
        metrics.write(f"error({name}): {error:.6f}\\n")
"""
SOURCES = {"feature.py": FEATURE_SOURCE, "lr.py": LR_SOURCE}
CURRENT_INTERPRETER = find_interpreter(sys.executable)


def apply_replacements(source, replacements):
    """Return `source` after each (old, new) pair in `replacements`."""
    for old, new in replacements:
        assert old in FEATURE_SOURCE + LR_SOURCE
        source = source.replace(old, new)
    return source


def write_script(name, source, interpreter=CURRENT_INTERPRETER, timeout_seconds=60):
    """Write `source` to the file `name`, and return it as a Script."""
    return Script(
        Path(write_file(name, source)).resolve(), interpreter, timeout_seconds
    )


def write_solution(*replacements):
    """Write feature.py and lr.py, modified by `replacements`."""
    for name, source in SOURCES.items():
        write_file(name, apply_replacements(source, replacements))


def run_probes(name, source):
    """Probe `source` as the script `name`; return the findings that are printed."""
    dictionary = feature.read_dictionary(str(HANDOUT / "dict.txt"))
    unique_findings = {}
    for finding in PROBES[name](write_script(name, source), dictionary):
        unique_findings.setdefault((finding.code, finding.diagnosis), finding)
    return list(unique_findings.values())


def join_messages(findings):
    """Return the text of `findings`, one line per finding."""
    return "".join(f"{item.observation} {item.diagnosis}\n" for item in findings)


def run_checker(*replacements, options=()):
    """Return the checker's exit status and report for the modified solution."""
    write_solution(*replacements)
    before = snapshot_files()
    result = run_command("handout.check", ".", *options)
    assert (result.stderr, snapshot_files()) == ("", before)
    return result.returncode, result.stdout
