"""The checker's report and exit status, and its handling of a script's process."""

import os
import platform
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

from handout.check.expected import compute_undivided_outputs
from handout.check.findings import Code
from handout.check.runner import RunResult, Script
from handout.check.summary import format_runtime
from tests.helpers.commands import (
    ROOT,
    require_linux,
    run_command,
    run_expecting_error,
    start_process,
)
from tests.helpers.solution import (
    check_working_directory,
    run_checker,
    run_probes,
    write_script,
    write_solution,
)

SUMMARY_NAMES = ["Execution", "Features", "Learning", "Error rates", "Output format"]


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
    assert result.stdout.endswith(
        " s of the 60 s allowed\n\n24 of 24 files match the course's.\n"
    )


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
    failure = run_source("import nunpy").failure
    assert "No module named 'nunpy'. Did you mean" in failure.observation
    assert "[0m" not in failure.observation
    assert "it imports nunpy," in failure.diagnosis
