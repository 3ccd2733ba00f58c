"""handout.check, on a correct solution with up to three injected bugs."""

import os
import random
import resource
import subprocess
import time

import pytest

from handout.check.summary import format_runtime
from tests.helpers.commands import (
    ROOT,
    require_linux,
    run_command,
    run_expecting_error,
    start_process,
)
from tests.helpers.solution import (
    LR_SOURCE,
    SOURCES,
    apply_replacements,
    join_messages,
    run_checker,
    run_probes,
    write_script,
    write_solution,
)

RESIDUAL = "(y - 1 / (1 + np.exp(-theta[x].sum())))"
LOOPS = "for epoch in range(int(sys.argv[8])):\n    for y, x in train[:]:"
SWAPPED_LOOPS = "for y, x in train[:]:\n    for epoch in range(int(sys.argv[8])):"
UNDIVIDED = (" / len(train)", "")
NO_BIAS = ("[size] + ", "")

# Each bug maps the expected text in the report to (code, old source, new source). The
# code is empty if no diagnosis is expected. Bugs in one group are mutually exclusive.
FEATURE_BUGS = [
    {
        "at most four times": ("extra word", "< 4", "<= 4"),
        "more than four times": ("extra word", "< 4", "< 400"),
        "drops words that occur three times": ("missing word", "< 4", "< 3"),
    },
    {
        "sorts the features by index\n": (
            "feature order",
            "in kept)",
            "in sorted(kept, key=lambda w: int(index[w])))",
        ),
        "by index as a string": (
            "feature order",
            "in kept)",
            "in sorted(kept, key=index.get))",
        ),
        "sorts the features by word": ("feature order", "in kept)", "in sorted(kept))"),
    },
    {
        "a word's count as its value": ("feature value", "}:1", "}:{counts[w]}"),
        "has the value ':1.0'": ("", "}:1", "}:1.0"),
    },
    {
        "a feature for every occurrence": (
            "duplicate feature",
            "for w in counts",
            "for w in words",
        )
    },
    {"spaces between features": ("", '"\\t".join', '" ".join')},
    {"a space after the label": ("", 'label + "\\t"', 'label + " "')},
    {"has the label '1.0'": ("", "line.split()\n", "line.split(); label += '.0'\n")},
    {
        "ends in a tab": (
            "",
            '"\\n".join(rows) + "\\n"',
            '"\\t\\n".join(rows) + "\\t\\n"',
        ),
        "no final newline": ("", '(rows) + "\\n"', "(rows)"),
    },
    {
        "omits the word `--`": (
            "missing word",
            "w in index]",
            "w in index and w.strip('-.')]",
        )
    },
    {"skips the first review": ("row count", "(open(source))", "(open(source))[1:]")},
    {
        "or its size;": (
            "dictionary size",
            "open(sys.argv[4]))",
            "[*open(sys.argv[4])][:39176])",
        )
    },
]
LR_BUGS = [
    {
        "does not divide the step size by N": ("undivided step", *UNDIVIDED),
        "step size is not 0.1 / N": ("step size", "0.1 / len(train)", "0.01"),
    },
    {
        "no bias feature": ("bias", *NO_BIAS),
        "first word shares its weight": ("bias", "[size] + ", "[0] + "),
        "last word shares its weight": ("bias", "[size] + ", "[size - 1] + "),
    },
    {
        "one epoch too few": ("epoch count", "range(int(", "range(1, int("),
        "one epoch too many": ("epoch count", "range(int(", "range(1 + int("),
        "does not train for num_epoch": ("fixed epochs", "int(sys.argv[8])", "30"),
    },
    {
        "skips the last training example": (
            "skipped example",
            "train[:]",
            "train[:-1]",
        ),
        "skips the first training example": (
            "skipped example",
            "train[:]",
            "train[1:]",
        ),
        "in file order": ("example order", "train[:]", "train[::-1]"),
    },
    {
        "or its size;": (
            "dictionary size",
            "len(open(sys.argv[4]).readlines())",
            "39176",
        )
    },
    {"is '1.0'": ("", "[int(theta", "[float(theta")},
    {"no final newline": ("", 'labels)) + "\\n"', "labels))")},
    {"not str(error)": ("", ":.6f", "")},
    {"it contains 'error (train)": ("", "error({name})", "error ({name})")},
]
BUG_GROUPS = {"feature.py": FEATURE_BUGS, "lr.py": LR_BUGS}


def probe_modified_script(name, replacements):
    """Return the probes' findings for the script `name` after `replacements`."""
    return run_probes(name, apply_replacements(SOURCES[name], replacements))


def get_diagnosed_codes(findings):
    """Return the sorted codes of the `findings` that have a diagnosis."""
    return sorted(finding.code for finding in findings if finding.diagnosis)


def generate_cases():
    """Yield every single bug, and a seeded sample of pairs and triples."""
    rng = random.Random(0)
    for name, groups in BUG_GROUPS.items():
        singles = [[bug] for group in groups for bug in group.items()]
        combinations = [
            [rng.choice([*group.items()]) for group in rng.sample(groups, count)]
            for count in [2, 3] * 5
        ]
        for bugs in map(dict, singles + combinations):
            yield pytest.param(name, bugs, id=f"{name}: {' + '.join(bugs)}")


@pytest.mark.parametrize(("name", "bugs"), list(generate_cases()))
def test_probes_report_exactly_the_injected_bugs(handout_directory, name, bugs):
    findings = probe_modified_script(
        name, [(old, new) for _, old, new in bugs.values()]
    )
    assert get_diagnosed_codes(findings) == sorted(
        code for code, _, _ in bugs.values() if code
    )
    assert len(findings) == len(bugs), join_messages(findings)
    assert all(text in join_messages(findings) for text in bugs), join_messages(
        findings
    )


@pytest.mark.parametrize(
    ("replacements", "codes"),
    [
        ([], ["example order"]),
        (
            [NO_BIAS, ("train[:]", "train[1:]")],
            ["bias", "example order", "skipped example"],
        ),
    ],
)
def test_swapped_loops_are_diagnosed(handout_directory, replacements, codes):
    findings = probe_modified_script("lr.py", [(LOOPS, SWAPPED_LOOPS), *replacements])
    assert (get_diagnosed_codes(findings), len(findings)) == (codes, len(codes))
    assert "it swaps the loops" in findings[-1].diagnosis


def test_swapped_loops_and_undivided_step_are_both_diagnosed(handout_directory):
    findings = probe_modified_script("lr.py", [(LOOPS, SWAPPED_LOOPS), UNDIVIDED])
    assert get_diagnosed_codes(findings) == ["example order", "undivided step"]
    assert "it swaps the loops" in findings[-1].diagnosis


def test_batch_gradient_descent_is_diagnosed(handout_directory):
    replacements = [
        ("    for y, x in train[:]", "    old = theta.copy()\n    for y, x in train"),
        ("exp(-theta", "exp(-old"),
    ]
    findings = probe_modified_script("lr.py", replacements)
    assert get_diagnosed_codes(findings) == ["example order"]
    assert "does not update theta after each example" in findings[-1].diagnosis


@pytest.mark.parametrize(
    "replacement",
    [
        ("counts[w] < 4", "open(source).read().split().count(w) < 4"),
        ("for w in kept", "for w in kept + kept[:1]"),
        ('{index[w]}:1" for w in kept', '{int(index[w]) + 1}:1" for w in kept[:1]'),
        ("for w in kept", "for w in kept[2:]"),
    ],
    ids=[
        "counts over all reviews",
        "one repeated feature",
        "one shifted feature",
        "first two features dropped",
    ],
)
def test_unrecognized_feature_bug_is_reported_without_diagnosis(
    handout_directory, replacement
):
    findings = probe_modified_script("feature.py", [replacement])
    assert findings
    assert get_diagnosed_codes(findings) == [], join_messages(findings)


# Each bug has (replacements, code, text) for its single expected finding.
UNRECOGNIZED_BUGS = {
    "first five examples": (
        [("train[:]", "train[:5]")],
        "learning",
        "35, starting at example 6",
    ),
    "first five examples, undivided step, no bias": (
        [("train[:]", "train[:5]"), UNDIVIDED, NO_BIAS],
        "learning",
        "not learn 35",
    ),
    "first 39 examples": (
        [("train[:]", "train[:39]")],
        "learning",
        "starting at example 40",
    ),
    "last two examples skipped": (
        [("train[:]", "train[:-2]")],
        "learning",
        "not learn 2,",
    ),
    "constant residual": ([(RESIDUAL, "(y - 0.5)")], "residual", "do not decrease"),
    "weight decay": (
        [("theta[x] +=", "theta *= 0.99; theta[x] +=")],
        "later epochs",
        "reset or decayed",
    ),
    "ten labels": (
        [("str, labels)", "str, (labels * 10)[:10])")],
        "label count",
        "10 labels for 12",
    ),
    "threshold": ([("sum() > 0", "sum() > 0.5")], "learning", "the labels 0 and 0"),
    "bias step too large": (
        [("+= 0.1", "+= np.where(x == size, len(x), 1) * 0.1")],
        "learning",
        "its bias is out of proportion",
    ),
}


@pytest.mark.parametrize("bug", UNRECOGNIZED_BUGS)
def test_unrecognized_bug_is_reported_without_diagnosis(handout_directory, bug):
    replacements, code, expected = UNRECOGNIZED_BUGS[bug]
    finding, *notes = probe_modified_script("lr.py", replacements)
    assert [note.code for note in notes] == ["unchecked"] * (code != "later epochs")
    assert (finding.code, finding.diagnosis) == (code, "")
    assert expected in finding.observation


@pytest.mark.parametrize(
    ("name", "replacement", "code", "expected"),
    [
        (
            "lr.py",
            ("for j in x]", "for j in x[:-1]]"),
            "dropped feature",
            "the last feature",
        ),
        (
            "lr.py",
            ("for j in x]", "for j in x[1:]]"),
            "dropped feature",
            "the first feature",
        ),
        ("lr.py", ("theta[x] +=", "theta[x] -="), "learning", "is a sign wrong?"),
        (
            "lr.py",
            ("0.1 / len", "1 / len"),
            "step size",
            "step size is not 0.1 / N",
        ),
        (
            "lr.py",
            ("argv[3]", "argv[2]"),
            "label count",
            "it predicts the validation examples",
        ),
        (
            "feature.py",
            ("1:4]", "1:2] + sys.argv[3:1:-1]"),
            "row count",
            "9 rows for 6",
        ),
        ("feature.py", ("{index[w]}", "{int(index[w]) + 1}"), "index offset", "from 1"),
    ],
)
def test_ambiguous_bug_gives_exactly_one_error(
    handout_directory, name, replacement, code, expected
):
    findings = probe_modified_script(name, [replacement])
    (finding,) = (finding for finding in findings if finding.code != "unchecked")
    assert finding.code == code
    assert expected in join_messages([finding])


@pytest.mark.parametrize(
    "replacement",
    [
        ("sum() > 0", "sum() >= 0"),
        ("np.zeros(size + 1)", "np.zeros(size + 1, 'f')"),
        ("[size] + [int(j) for", "[0] + [int(j) + 1 for"),
        ("1 / (1 + np.exp(-theta[x].sum()))", "(1 - 1 / (1 + np.exp(theta[x].sum())))"),
    ],
)
def test_equivalent_correct_solution_has_no_findings(handout_directory, replacement):
    assert probe_modified_script("lr.py", [replacement]) == []


def test_project_scripts_pass_the_check(handout_directory):
    result = run_command("handout.check", ROOT)
    assert (result.returncode, result.stdout.count(" ok")) == (0, 2 + 24)
    assert result.stdout.endswith(
        " s of the 60 s allowed\n\n24 of 24 files match the course's.\n"
    )


def test_diagnosis_follows_its_observation_in_report(handout_directory):
    replacements = (" / len(train)", ""), ("label != y", "label == y"), ("< 4", "<= 4")
    status, report = run_checker(*replacements)
    lines = report.splitlines()

    def get_line_after(text):
        return next(lines[i + 1] for i, line in enumerate(lines) if text in line)

    assert status == 1
    assert "at most four" in get_line_after(
        "model 2, train file: review 1 has the word `and`, which occurs four"
    )
    assert "error rates are 0.074167 and 0.247500" in get_line_after(
        "labels differ, starting at"
    )
    assert "cause: it reports the accuracy;" in get_line_after(
        "but its own labels have"
    )
    assert "small data, model 1: formatted_train.tsv ok" in report
    assert "small data, model 2: formatted_train.tsv differs" in report
    assert "so fix the labels first" not in report
    assert report.endswith(
        "  Execution:     no errors\n"
        "  Features:      errors in feature.py\n"
        "  Learning:      errors in lr.py\n"
        "  Error rates:   errors in lr.py\n"
        "  Output format: no errors\n"
    )


def test_summary_reports_that_only_the_format_is_wrong(handout_directory):
    status, report = run_checker((":.6f", ""), ('"\\n".join(map', '"".join(map'))
    assert status == 1
    assert "expected a newline after each label" in report
    assert report.endswith(
        "12 of 24 files match the course's.\n"
        "  Execution:     no errors\n"
        "  Features:      no errors\n"
        "  Learning:      no errors\n"
        "  Error rates:   no errors\n"
        "  Output format: errors in lr.py\n"
        "The results are correct; the files differ only in format.\n"
    )


def test_skipped_probes_are_listed_and_no_cause_is_claimed(handout_directory):
    crash = ("from coll", "1 / 0\nfrom coll")
    _, report = run_checker(crash, ("train[:]", "train[:5]"))
    assert "probes skipped: bias, step size and epoch count, example order," in report
    assert "; some probes were skipped, so there may be other errors\n" in report
    assert "correct for its own labels, so fix the labels first" in report
    assert "cause:" not in report
    assert "both scripts took" not in report
    assert "  Features:      not fully checked\n" in report


def test_undivided_step_gives_earlier_semesters_error_rates(handout_directory):
    undivided = write_script("lr.py", apply_replacements(LR_SOURCE, [UNDIVIDED]))
    inputs = [
        f"largeoutput/model1_formatted_{s}.tsv" for s in ("train", "valid", "test")
    ]
    files = {
        name: (handout_directory / name).read_bytes() for name in [*inputs, "dict.txt"]
    }
    metrics = undivided.run_with_files(files, "abc", 60).files[2]
    assert metrics.split()[1::2] == [b"0.074167", b"0.247500"]


def test_bug_exposed_only_by_course_data_is_located_without_diagnosis(
    handout_directory,
):
    replacements = (
        ("if w in index]", "if w in index and w != 'comic']"),
        ("sum() > 0", "sum() > 0 or len(x) == 333"),
    )
    status, report = run_checker(*replacements, ("{error:", "{100 * error:"))
    assert status == 1
    assert "omits the word `comic`, which occurs" in report
    assert "cause: not known" in report
    assert "cause: it reports the error in percent" in report
    assert report.count("cause: ") == 2


def test_failed_probe_fails_check_although_files_match(handout_directory):
    status, report = run_checker(("len(open(sys.argv[4]).readlines())", "39176"))
    assert (status, "24 of 24 files match" in report) == (1, True)


def test_probe_diagnosis_precedes_timeout_and_missing_import_is_named(
    handout_directory,
):
    slow = ("for epoch", "while len(train) > 100: pass\nfor epoch")
    replacements = (
        slow,
        (" / len(train)", ""),
        ("from coll", "import nltk_data\nfrom coll"),
    )
    status, report = run_checker(*replacements, options=["--time-limit", 3])
    assert (status, report.count("not run")) == (1, 3)
    assert report.index("does not divide") < report.index("it timed out after 3 s")
    assert report.count("does not divide") == 1
    assert "after 3 s; check that the dot product and the update are sparse" in report
    assert "cause: it imports nltk_data, which is neither" in report


def test_script_that_overwrites_its_inputs_has_missing_outputs(handout_directory):
    status, report = run_checker(('open(target, "w")', 'open(source, "w")'))
    assert (status, report.count("missing")) == (1, 12)
    assert "both scripts took" not in report
    assert "12 of 24 files match" in report


def test_report_is_flushed_line_by_line(handout_directory):
    write_solution(("import numpy", "while True: pass\nimport numpy"))
    with start_process(
        "handout.check", ".", stdout=subprocess.PIPE, text=True
    ) as process:
        first_lines = [process.stdout.readline() for _ in range(4)]
        process.terminate()
    assert first_lines[1:] == [
        "feature.py, on synthetic inputs:\n",
        "  ok\n",
        "lr.py, on synthetic inputs:\n",
    ]


def run_source(source, timeout_seconds):
    """Run `source` as a script with no input or output files."""
    return write_script(
        "script.py", source, timeout_seconds=timeout_seconds
    ).run_with_files({}, [], 0)


@require_linux("ru_maxrss in KiB")
def test_only_tail_of_large_output_is_buffered():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    result = run_source(
        "for i in range(5000): print('x\\n' * 50_000)\nexit('the end')", 60
    )
    assert result.failure.observation.splitlines()[-3:] == [
        "    x",
        "    ",
        "    the end",
    ]
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < before + 100_000


def test_timeout_kills_child_processes_and_cpu_time_excludes_sleep(tmp_path):
    child = f"sleep 2; echo alive > {tmp_path}/marker"
    result = run_source(f"import os; os.system({child!r})", 1)
    time.sleep(1.5)
    assert (result.failure.code, os.listdir()) == ("timeout", ["script.py"])
    assert result.cpu_seconds < 0.9


def test_runtime_above_60_seconds_gives_a_hint_for_the_slower_script():
    assert format_runtime({"feature.py": 58, "lr.py": 1}).endswith("60 s allowed")
    line = format_runtime({"feature.py": 58, "lr.py": 3})
    assert "too slow; in feature.py, check that it looks up words in a dict" in line


def test_missing_solution_or_course_data_is_an_error(checkout):
    assert "not a directory with" in run_expecting_error("handout.check", "elsewhere")
    assert "run 'make handout'" in run_expecting_error(
        "handout.check", ROOT, PYTHONPATH=str(checkout)
    )


def test_traceback_has_no_color_codes(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    failure = run_source("import nunpy", 60).failure
    assert "No module named 'nunpy'. Did you mean" in failure.observation
    assert "[0m" not in failure.observation
    assert "it imports nunpy," in failure.diagnosis
