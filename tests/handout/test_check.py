"""The checker's report and exit status, and its handling of a script's process."""

import os
import platform
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from handout.check.expected import compute_undivided_outputs
from handout.check.findings import Code
from handout.check.runner import RunResult, Script
from handout.check.summary import format_runtime
from tests.helpers.commands import (
    ENVIRONMENT,
    ROOT,
    require_linux,
    run_command,
    run_expecting_error,
    start_process,
    write_file,
)
from tests.helpers.solution import (
    check_working_directory,
    run_checker,
    run_probes,
    write_script,
    write_solution,
)

SUMMARY_NAMES = ["Execution", "Features", "Learning", "Error rates", "Output format"]
SCOPE_TEXT = "not a later semester's word2vec, GloVe or dense features.\n"
DENSE_LR = "import numpy, sys; numpy.loadtxt(sys.argv[1])"


def parse_summary(report):
    """Return the five statuses at the end of `report`, in order."""
    rows = re.findall(r"^  ([A-Z][a-z ]+): +(.*)$", report.rpartition("\n\n")[2], re.M)
    assert [name for name, _ in rows] == SUMMARY_NAMES
    return [status for _, status in rows]


def simulate_timeout(monkeypatch, cpu_seconds, should_time_out):
    """End each run for which `should_time_out(script, inputs, final_argument)`.

    Real timeouts are slow, and their CPU time depends on the machine's load.
    """
    run_with_files = Script.run_with_files

    def run_or_time_out(script, inputs, outputs, final_argument):
        if not should_time_out(script, inputs, final_argument):
            return run_with_files(script, inputs, outputs, final_argument)
        failure = script.describe_timeout("", cpu_seconds)
        return RunResult([None] * len(outputs), cpu_seconds, failure)

    monkeypatch.setattr(Script, "run_with_files", run_or_time_out)


def is_lr_on_course_data(script, inputs, _):
    return script.path.name == "lr.py" and "dict.txt" in inputs


def test_project_scripts_pass_the_check(handout_directory):
    result = run_command("handout.check", ROOT)
    assert (result.returncode, result.stdout.count(" ok")) == (0, 2 + 24)
    *_, runtime_line, _, last_line = result.stdout.splitlines()
    assert " s of the 60 s allowed" in runtime_line
    assert last_line == "24 of 24 files match the course's."


def test_make_check_forwards_undivided_step_and_autograder_python(
    handout_directory, autograder_python
):
    write_solution(step="0.1", label_type="np.int")
    make = ["make", "-s", "-C", ROOT, "--assume-old=.venv/.installed", "check"]
    variables = [f"SOLUTION={os.getcwd()}", f"BIN={Path(sys.executable).parent}"]
    report = subprocess.check_output([*make, *variables, "UNDIVIDED_STEP=1"], text=True)
    first_line, *_, last_line = report.splitlines()
    assert first_line.startswith("Running on Python 3.6.")
    assert " with numpy 1.17.0. The" in first_line
    assert last_line == "24 of 24 files match those expected with a step size of 0.1."


def test_undivided_step_gives_earlier_semesters_error_rates(handout_directory):
    *_, metrics = compute_undivided_outputs("large", model=1)
    assert metrics == b"error(train): 0.074167\nerror(test): 0.247500\n"


def test_diagnoses_follow_their_observations_and_suggest_undivided_step(
    small_data_only,
):
    status, report = run_checker(
        step="0.1", is_error="label == y", is_infrequent="counts[w] <= 4"
    )
    lines = report.splitlines()

    def get_line_after(text):
        return next(lines[i + 1] for i, line in enumerate(lines) if text in line)

    assert status == 1
    assert "at most four" in get_line_after(
        "model 2, train file: review 1 has the word `and`, which occurs four"
    )
    assert "0.074167 and 0.247500, add --undivided-step" in get_line_after(
        "labels differ, starting at"
    )
    assert "cause: it reports the accuracy;" in get_line_after("but its own labels")
    assert "small data, model 1: formatted_train.tsv ok" in report
    assert "small data, model 2: formatted_train.tsv differs" in report
    assert "so fix the labels first" not in report
    assert parse_summary(report) == [
        "no errors",
        "errors in feature.py",
        "errors in lr.py",
        "errors in lr.py",
        "no errors",
    ]


def test_summary_reports_that_only_the_format_is_wrong(small_data_only):
    status, report = run_checker(
        "--undivided-step",
        step="0.1",
        error_text="str(error)",
        label_text="''.join(map(str, labels))",
    )
    assert status == 1
    assert "expected a newline after each label" in report
    assert report.endswith(
        "6 of 12 files match those expected with a step size of 0.1.\n"
        "  Execution:     no errors\n"
        "  Features:      no errors\n"
        "  Learning:      no errors\n"
        "  Error rates:   no errors\n"
        "  Output format: errors in lr.py\n"
        "The results are correct; the files differ only in format.\n"
    )


def test_skipped_probes_are_listed_and_no_cause_is_claimed(small_data_only):
    _, report = run_checker(feature_setup="1 / 0", examples="train[:5]")
    assert "probes skipped: bias, step size and epoch count, example order," in report
    assert "; some probes were skipped, so there may be other errors\n" in report
    assert "correct for its own labels, so fix the labels first" in report
    assert "cause:" not in report
    assert "  Features:      not fully checked\n" in report


@pytest.mark.parametrize(("comparison", "label"), [(">=", 1), (">", 0)])
def test_prediction_with_untrained_weights_is_reported(
    small_data_only, comparison, label
):
    status, report = run_checker(
        before_inner_loop="if not epoch: initial, theta = theta, theta.copy()",
        is_positive=f"initial[x].sum() {comparison} 0",
    )
    assert status == 1
    assert f"  every label is {label}, even for its training examples; check" in report
    assert "that the trained weights are the ones used to predict" in report
    assert "theta starts at 0" not in report


def test_constant_label_from_a_logit_threshold_keeps_its_hint(small_data_only):
    _, report = run_checker(is_positive="get_logit(x) > 0.5")
    assert "a probability above 0.5 gives 1" in report
    assert "trained weights" not in report


def test_label_line_with_two_values_is_quoted_and_not_counted(small_data_only):
    status, report = run_checker(label_text=r"'[0.25]: 1\n' * len(labels)")
    assert status == 1
    assert re.findall("format error: (.*)", report) == [
        "line 1 is '[0.25]: 1'; expected only 0 or 1"
    ]
    assert not re.search(r"\d labels", report)
    assert parse_summary(report)[2] == "not fully checked"


def test_wrapped_array_of_labels_is_counted(small_data_only):
    _, report = run_checker(label_text="str(np.array(4 * labels))")
    assert "it writes 48 labels for 12 test examples" in report


def test_python_2_solution_is_diagnosed(small_data_only):
    status, report = run_checker(
        candidates="dict(counts.iteritems())", lr_setup="1 / 0"
    )
    assert status == 1
    assert re.findall(r"(\w+Error).*\n    cause: (.*)", report) == [
        (
            "AttributeError",
            "that code works only in Python 2; the autograder runs Python 3.6",
        )
    ]


@pytest.mark.parametrize(
    "slots",
    [
        {"feature_setup": "import sys; open(sys.argv[9], 'w')"},
        {"feature_text": r"'1.000000\t-0.250000\n' * len(rows)"},
    ],
    ids=["feature.py crashes", "feature.py writes dense rows"],
)
def test_later_semesters_solution_gets_the_scope(small_data_only, slots):
    status, report = run_checker(lr_setup=DENSE_LR, **slots)
    assert status == 1
    assert report.endswith(SCOPE_TEXT)


@pytest.mark.parametrize(
    "slots",
    [
        {"lr_setup": DENSE_LR, "value": "1.0"},
        {"lr_setup": DENSE_LR, "is_infrequent": "True"},
        {"kept": "kept[::-1]", "step": "-1"},
    ],
    ids=["correct features", "some files match", "no crash"],
)
def test_sparse_solution_does_not_get_the_scope(small_data_only, slots):
    status, report = run_checker(**slots)
    assert (status, SCOPE_TEXT in report) == (1, False)


def test_missing_outputs_on_course_data_leave_categories_not_fully_checked(
    handout_directory,
):
    exit_early = "import sys\nif sys.argv[4] == 'dict.txt': sys.exit()"
    _, report = run_checker(feature_setup=exit_early, lr_setup=exit_early)
    assert report.count(", on synthetic inputs:\n  ok\n") == 2
    assert "both scripts took" not in report
    assert parse_summary(report) == [
        "errors in feature.py and lr.py",
        *4 * ["not fully checked"],
    ]


def test_bug_exposed_only_by_course_data_is_located_without_diagnosis(small_data_only):
    status, report = run_checker(
        is_known="w in index and w != 'comic'",
        is_positive="get_logit(x) > 0 or 333 <= len(x) <= 340",
        error_text="'%.6f' % (100 * error)",
    )
    assert status == 1
    assert "omits the word `comic`, which occurs" in report
    assert "cause: not known" in report
    assert "cause: it reports the error in percent" in report
    assert report.count("cause: ") == 2


def test_errors_in_probes_fail_the_check_although_files_match(small_data_only):
    status, report = run_checker(
        feature_setup="import iniconfig\n(z := 1)", size="39176"
    )
    versions = f"Python {platform.python_version()} with numpy {np.__version__}."
    assert report.startswith(f"Running on {versions}")
    assert (status, "12 of 12 files match" in report) == (1, True)
    assert "feature.py, at or before line 3: Assignment expressions" in report
    assert "cause: the autograder's Python 3.6 cannot parse feature.py" in report
    assert "cause: it imports iniconfig, which is neither" in report
    assert "  Execution:     errors in feature.py and lr.py\n" in report
    assert report.endswith("the errors at the top still need fixing.\n")


def test_script_that_overwrites_its_inputs_has_missing_outputs(small_data_only):
    write_solution(target="source")
    os.remove("lr.py")
    status, report = check_working_directory()
    assert (status, report.count("missing")) == (1, 6)
    assert "has no lr.py" in report
    assert "0 of 12 files match" in report


def test_timeout_with_high_cpu_time_gives_speed_hint_after_probe_diagnoses(
    handout_directory, monkeypatch
):
    simulate_timeout(monkeypatch, 61, is_lr_on_course_data)
    status, report = run_checker(feature_setup="import nltk_data", step="0.1")
    assert (status, report.count("not run")) == (1, 3)
    assert "lr.py, small data, model 1: timed out\n" in report
    assert report.index("does not divide") < report.index("it timed out after 120 s")
    assert report.count("does not divide") == 1
    assert "120 s; check that the dot product and the update are sparse" in report
    assert "cause: it imports nltk_data, which is neither" in report
    assert "both scripts took" not in report
    assert "  Error rates:   not fully checked\n" in report


def test_timeout_with_low_cpu_time_is_not_checked(small_data_only, monkeypatch):
    simulate_timeout(monkeypatch, 46, is_lr_on_course_data)
    status, report = run_checker()
    assert (status, "sparse" in report) == (1, False)
    assert "lr.py, small data, model 1: not checked\n" in report
    assert "after 120 s, but used only 46.0 s of CPU time" in report
    assert "--time-limit 600\n" in report
    incomplete = "not fully checked"
    assert parse_summary(report) == [incomplete, "no errors", *3 * [incomplete]]


def test_probe_timeout_with_low_cpu_time_is_not_an_error(small_data_only, monkeypatch):
    def has_extended_dictionary(script, inputs, _):
        return b"zqaaaa" in inputs.get("probe/words.txt", b"")

    simulate_timeout(monkeypatch, 46, has_extended_dictionary)
    status, report = run_checker()
    assert (status, report.count("used only 46.0 s")) == (1, 2)
    assert "12 of 12 files match" in report
    assert "still need fixing" not in report
    assert parse_summary(report) == 5 * ["not fully checked"]


def test_timeout_of_a_control_run_gives_no_diagnosis(handout_directory, monkeypatch):
    simulate_timeout(monkeypatch, 1, lambda _, __, epoch_count: epoch_count == 0)
    codes = [finding.code for finding in run_probes("lr.py", epochs="range(30)")]
    assert codes == [Code.INCONCLUSIVE_TIMEOUT, Code.UNCHECKED]


def test_report_is_flushed_line_by_line(handout_directory):
    write_solution(lr_setup="import time; time.sleep(60)")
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


def run_source(source, timeout_seconds=60):
    """Run `source` as lr.py, with no input or output files."""
    script = write_script("lr.py", source, timeout_seconds=timeout_seconds)
    return script.run_with_files({}, [], 0)


@require_linux("ru_maxrss in KiB")
def test_only_tail_of_large_output_is_buffered():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    result = run_source("for i in range(3000): print('x\\n' * 50_000)\nexit('the end')")
    assert result.failure.observation.splitlines()[-3:] == [
        "    x",
        "    ",
        "    the end",
    ]
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < before + 100_000


def test_timeout_kills_child_processes_and_cpu_time_excludes_sleep(tmp_path):
    os.mkfifo("pipe")
    child = f"exec > {tmp_path}/pipe; echo started; sleep 5; echo alive"
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        result = run_source(f"import os; os.system({child!r})", timeout_seconds=1)
        os.set_blocking(pipe.fileno(), True)
        assert pipe.read() == "started\n"  # reads until the child has exited
    assert result.failure.code is Code.INCONCLUSIVE_TIMEOUT


def test_cpu_time_of_a_killed_script_is_measured():
    assert run_source("while True: pass", timeout_seconds=0.5).cpu_seconds > 0.01


@require_linux("subreaper")
def test_runtime_includes_worker_processes(handout_directory):
    write_solution()
    os.rename("feature.py", "solution.py")
    write_file(
        "feature.py",
        """
import multiprocessing, sys, time
def work(seconds):
    while time.process_time() < seconds: pass
if __name__ == "__main__":
    if "large" in sys.argv[1] and sys.argv[8] == "1":
        multiprocessing.Pool(1).map(work, [5])
    import solution
""",
    )
    status, report = check_working_directory()
    assert status == 0
    assert float(re.search(r"scripts took (\S+) s", report)[1]) >= 5
    assert "not measured" not in report


@require_linux("subreaper")
@pytest.mark.parametrize("start_method", ["fork", "forkserver", "spawn"])
def test_cpu_time_of_a_killed_scripts_worker_is_measured(start_method):
    result = run_source(f"""
import multiprocessing, os, signal, time
def work(script_pid):
    while time.process_time() < 1: pass
    os.kill(script_pid, signal.SIGKILL)  # as a timeout does
    while True: pass
if __name__ == "__main__":
    multiprocessing.get_context({start_method!r}).Pool(1).map(work, [os.getpid()])
""")
    assert result.cpu_seconds > 0.9


def test_unmeasured_worker_time_is_stated_on_macos():
    code = """
import numpy, sys, urllib.request  # these depend on the real platform
sys.platform = "darwin"
from handout.check import runner, summary
from handout.check.interpreter import find_interpreter
script = runner.Script(runner.Path("lr.py"), find_interpreter(sys.executable), 120)
print(script.describe_timeout("", 1).observation)
print(summary.format_runtime({"lr.py": 1}))
"""
    output = subprocess.check_output([sys.executable, "-c", code], env=ENVIRONMENT)
    assert output.count(b" (worker processes are not measured)") == 2


def test_runtime_above_60_seconds_gives_a_hint_for_the_slower_script():
    assert "too slow" not in format_runtime({"feature.py": 58, "lr.py": 1})
    line = format_runtime({"feature.py": 58, "lr.py": 3})
    assert "too slow; in feature.py, check that it looks up words in a dict" in line


def test_missing_solution_or_course_data_is_an_error(checkout):
    assert "not a directory with" in run_expecting_error("handout.check", "elsewhere")
    assert "run 'make handout'" in run_expecting_error(
        "handout.check", ROOT, PYTHONPATH=str(checkout)
    )


def test_traceback_has_no_color_codes(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    failure = run_source("import nunpy").failure
    assert "No module named 'nunpy'. Did you mean" in failure.observation
    assert "[0m" not in failure.observation
    assert "it imports nunpy," in failure.diagnosis
