"""File handling in polarity_io, tested through `sentiment predict`."""

import errno
import io
import os
import re
import signal
import stat
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from polarity_io import errors
from polarity_io.lines import MAX_FILE_BYTES, MAX_LINE_LENGTH
from tests.helpers.commands import (
    ROOT,
    TEST_DATA,
    read_file,
    require_linux,
    run_command,
    run_expecting_error,
    run_expecting_success,
    snapshot_files,
    start_process,
    write_file,
)
from tests.helpers.cs229 import NON_SEPARABLE_TABLE

EXPECTED_PREDICTION = "bon\t0.7311\n"
SIZE_LIMIT_MESSAGE = "the limit is 1,000,000,000 bytes, and 10,000,000 a line"
REQUIRES_DEV_FULL = require_linux("/dev/full")


@pytest.fixture(autouse=True)
def write_input_files(temporary_working_directory):
    write_file("in", "café\n")
    write_file("model", read_file(TEST_DATA / "version1.model"))
    write_file("old", "an earlier result")


def build_predict_command(output, source="in"):
    return ["sentiment", "predict", "model", source, "--output", output, "--force"]


def test_input_error_preserves_existing_output():
    write_file("bad", b"good\n" * 5000 + b"\xe9\n")
    assert "bad:5001: not UTF-8" in run_expecting_error(
        *build_predict_command("old", "bad")
    )
    assert "gone: No such file" in run_expecting_error(
        *build_predict_command("old", "gone")
    )


@pytest.mark.parametrize("alias", ["in", "./in", "model", "symbolic", "hard"])
def test_output_that_aliases_an_input_is_rejected(alias):
    os.symlink("in", "symbolic")
    os.link("in", "hard")
    assert "an output cannot also be" in run_expecting_error(
        *build_predict_command(alias)
    )


def test_duplicate_output_paths_are_rejected():
    options = ["--output", "a.svg", "--plot", "./a.svg"]
    assert "or another output" in run_expecting_error(
        "sentiment", "review", "in", *options
    )


@pytest.mark.parametrize(
    ("output", "shell", "message"),
    [
        ("missing/c", '"$@"', "missing/c: No such file"),
        ("in/c", '"$@"', "in/c: "),
        (".", '"$@"', "Is a directory"),
        pytest.param(
            "/dev/full", '"$@"', "/dev/full: No space left", marks=REQUIRES_DEV_FULL
        ),
        pytest.param(
            "-",
            '"$@" > /dev/full',
            "standard output: No space left",
            marks=REQUIRES_DEV_FULL,
        ),
        ("-", '"$@" >&-', "standard output: it is closed"),
        ("-", '"$@" >> in', "/dev/stdout: an output cannot also be an input"),
        ("old", 'ulimit -f 0; "$@"', "old: File too large"),
    ],
)
def test_unwritable_output_reports_os_error(output, shell, message):
    assert message in run_expecting_error(
        *build_predict_command(output), shell=shell, PYTHONDONTWRITEBYTECODE="1"
    )


@pytest.mark.parametrize(
    "command",
    [
        ["sentiment", "predict", "model", "in"],
        ["sentiment", "words", "model"],
        ["sentiment", "--help"],
        ["cs229.logreg", "table", "table", "/dev/null"],
        ["cs229.logreg", "table", "table", "-"],
    ],
)
def test_partial_last_write_to_unbuffered_stdout_is_an_error(command):
    write_file("table", NON_SEPARABLE_TABLE)
    size = len(run_command(*command).stdout.encode())
    write_file("out", " " * (8 * 512 - size + 1))  # the last byte exceeds the limit
    result = run_command(
        *command,
        shell='ulimit -f 8; "$@" >> out',
        PYTHONUNBUFFERED="1",
        PYTHONDONTWRITEBYTECODE="1",
    )
    assert result.returncode == 1
    assert re.fullmatch("error: .*(output|stdout): File too large\n", result.stderr)


def test_stdout_ends_lines_with_lf_on_windows():
    write_file(
        "sitecustomize.py",  # unlike the C module, _pyio translates to os.linesep
        "import _pyio, builtins, os, sys\n"
        "builtins.open, os.linesep = _pyio.open, '\\r\\n'\n"
        "sys.stdout.reconfigure(newline=os.linesep)\n",
    )
    run_expecting_success(
        *build_predict_command("-"),
        shell='"$@" > out',
        PYTHONPATH=os.pathsep.join([os.getcwd(), str(ROOT)]),
    )
    assert read_file("out") == EXPECTED_PREDICTION


def test_overwrite_preserves_permissions_and_symlink():
    os.chmod("old", 0o600)
    os.symlink("old", "link")
    run_expecting_success(*build_predict_command("link"))
    assert read_file("old") == EXPECTED_PREDICTION
    assert stat.S_IMODE(os.stat("old").st_mode) == 0o600
    assert Path("link").is_symlink()


def test_fifo_output_is_written_directly():
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    run_expecting_success(*build_predict_command("fifo"))
    assert os.read(reader, 100).decode() == EXPECTED_PREDICTION
    os.close(reader)
    assert Path("fifo").is_fifo()


def test_stdout_redirected_in_append_mode_is_not_truncated():
    command = build_predict_command("/dev/stdout")
    with open("old", "ab") as log, start_process(*command, stdout=log) as process:
        assert process.wait() == 0
    assert read_file("old") == "an earlier result" + EXPECTED_PREDICTION


@pytest.mark.parametrize(
    "signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
)
def test_signal_removes_temporary_file(signal_number):
    os.mkfifo("slow")
    before = snapshot_files()
    restore_default_handler = partial(
        signal.signal, signal_number, signal.SIG_DFL
    )  # nohup would ignore it
    options = {"stderr": subprocess.PIPE, "preexec_fn": restore_default_handler}
    with start_process(*build_predict_command("old", "slow"), **options) as process:
        with open("slow", "w") as fifo:
            # This returns only after the first block, so the temporary file exists.
            print(f"{'a' * 999}\n" * 1_000, flush=True, file=fifo)
            assert snapshot_files() != before
            process.send_signal(signal_number)
        assert (process.wait(), process.stderr.read()) == (130, b"")
    assert snapshot_files() == before


def test_output_file_is_utf_8_in_any_locale():
    run_expecting_success(
        *build_predict_command("a"), LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0"
    )
    assert read_file("a") == EXPECTED_PREDICTION


def test_file_above_size_limits_is_rejected(tmp_path_factory):
    oversized_path = tmp_path_factory.mktemp("sparse") / "oversized_path"
    with oversized_path.open("wb") as file:
        file.write(b"a short line\n")
        file.truncate(MAX_FILE_BYTES + 1)
    for path in (oversized_path, write_file("long", "a" * MAX_LINE_LENGTH)):
        assert f"{path}:1: {SIZE_LIMIT_MESSAGE}" in run_expecting_error(
            *build_predict_command("a", path)
        )


def test_endless_pipe_is_rejected_at_the_size_limit(monkeypatch):
    monkeypatch.setattr("polarity_io.lines.MAX_FILE_BYTES", 1_000_000)
    with subprocess.Popen(["yes", " " * 99_999], stdout=subprocess.PIPE) as process:
        command = build_predict_command("a", f"/dev/fd/{process.stdout.fileno()}")
        error_line = run_expecting_error(*command)
        process.kill()
    assert re.search(f":1[01]: {SIZE_LIMIT_MESSAGE}", error_line)


def test_output_that_aliases_redirected_stdin_is_rejected():
    line = run_expecting_error(*build_predict_command("in", "-"), shell='"$@" < in')
    assert "in: an output cannot also be an input" in line


@require_linux("/dev/stdin, which is the pipe itself")
@pytest.mark.parametrize("second_path", ["-", "/dev/stdin"])
def test_pipe_given_as_two_inputs_is_rejected(second_path):
    line = run_expecting_error(
        "sentiment", "predict", "-", second_path, shell='cat model | "$@"'
    )
    assert "-: a pipe or standard input cannot be read twice" in line


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(errno.EBUSY, "Busy", "temporary"), "old: Busy"),
        (MemoryError, "out of memory"),
    ],
)
def test_failed_rename_removes_temporary_file(monkeypatch, error, message):
    def raise_error(source, target):
        raise error

    monkeypatch.setattr("os.replace", raise_error)
    assert run_expecting_error(*build_predict_command("old")) == f"error: {message}\n"


def test_paths_are_compared_when_every_inode_is_zero(monkeypatch):
    def get_zero_inode_status(*arguments, real_stat=os.stat, **options):
        mode, _, *others = real_stat(*arguments, **options)
        return os.stat_result([mode, 0, *others])

    monkeypatch.setattr("os.stat", get_zero_inode_status)
    run_expecting_success(*build_predict_command("old"))
    assert read_file("old") == EXPECTED_PREDICTION
    assert "cannot also be an input" in run_expecting_error(
        *build_predict_command("./in")
    )


@pytest.mark.parametrize(
    "stream", [io.StringIO(), io.TextIOWrapper(io.BytesIO(), "latin-1")]
)
def test_run_program_preserves_stdout_and_signal_handlers(monkeypatch, stream):
    monkeypatch.setattr("sys.stdout", stream)
    before = stream, stream.encoding, signal.getsignal(signal.SIGTERM)
    errors.run_program(lambda: print("printed"))
    assert (sys.stdout, sys.stdout.encoding, signal.getsignal(signal.SIGTERM)) == before
    stream.seek(0)
    assert stream.read() == "printed\n"


@require_linux("error for a FIFO with no reader")
def test_subprocess_timeout_kills_the_process_group():
    os.mkfifo("slow")
    with pytest.raises(subprocess.TimeoutExpired):
        run_command(*build_predict_command("a", "slow"), shell='"$@"; true', timeout=1)
    time.sleep(0.5)  # for the kernel to close the process's files
    with pytest.raises(OSError, match="No such device"):  # the FIFO has no reader
        os.open("slow", os.O_WRONLY | os.O_NONBLOCK)


def test_blocking_read_from_a_process_times_out(monkeypatch):
    monkeypatch.setattr("tests.helpers.commands.TIMEOUT_SECONDS", 1)
    os.mkfifo("slow")
    command = build_predict_command("-", "slow")
    with (
        pytest.raises(subprocess.TimeoutExpired),
        start_process(*command, stdout=subprocess.PIPE) as process,
    ):
        process.stdout.read()
    assert process.returncode == -signal.SIGKILL


def test_stdout_that_cannot_encode_a_text_reports_one_line():
    command = ["sentiment", "words", "model"]
    assert "unset PYTHONUTF8" in run_expecting_error(*command, PYTHONIOENCODING="ascii")
