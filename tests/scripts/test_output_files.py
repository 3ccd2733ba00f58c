"""The file handling that feature.py and lr.py share, tested through feature.py."""

import os
import signal
import stat
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

import feature
from tests.helpers.commands import (
    read_file,
    require_linux,
    run_command,
    run_expecting_error,
    run_expecting_success,
    snapshot_files,
    start_process,
    write_file,
)

FEATURES = "1\t0:1\n"
SIZE_LIMIT = 'ulimit -f 6; "$@"'  # 6 blocks of 512 or 1,024 bytes per file


@pytest.fixture(autouse=True)
def initial_files(temporary_working_directory):
    write_file("in", "1\tcafé\n")
    write_file("dict", "café 0\n")
    write_file("old", "an earlier result")


def build_arguments(*outputs, last_input="in"):
    """Return feature.py's command line, with `last_input` as the test input."""
    return ["feature", "in", "in", last_input, "dict", *outputs, 1]


def test_error_in_last_input_leaves_outputs_unchanged():
    assert "bad:1: " in run_expecting_error(
        *build_arguments("old", "b", "c", last_input=write_file("bad", "x\n"))
    )
    assert "missing: No such file" in run_expecting_error(
        *build_arguments("old", "b", "c", last_input="missing")
    )


@pytest.mark.parametrize(
    "alias", ["dict", "./dict", "link", "hard", "old", "old too", "new", "./new"]
)
def test_output_aliasing_an_input_or_output_is_rejected(alias):
    os.symlink("dict", "link")
    os.link("dict", "hard")
    os.link("old", "old too")
    assert "an output cannot also be" in run_expecting_error(
        *build_arguments("old", "new", alias)
    )


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("missing/a", "No such file"),
        (".", "Is a directory"),
        ("missing/", "Is a directory"),
        pytest.param("/dev/full", "No space", marks=require_linux("/dev/full")),
    ],
)
def test_write_error_names_the_output_path(output, message):
    assert f"{output}: {message}" in run_expecting_error(
        *build_arguments(output, "b", "c")
    )


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("missing/c", "No such file"),
        pytest.param("c" * 300, "File name too long", id="long name"),
        ("link to long name", "File name too long"),
        ("cycle", "Too many levels of symbolic links"),
        ("/dev/fd/999", "No such file"),
    ],
)
def test_error_in_last_output_leaves_earlier_outputs_unchanged(output, message):
    os.symlink("c" * 300, "link to long name")
    os.symlink("cycle", "cycle")
    error_line = run_expecting_error(*build_arguments("old", "new", output))
    assert f"{output}: {message}" in error_line


def start_blocked_write(**options):
    """Start feature.py, and wait until it has a temporary file and blocks on a pipe."""
    os.mkfifo("pipe")
    process = start_process(
        *build_arguments("old", "pipe", "c"), stderr=subprocess.PIPE, **options
    )
    while process.poll() is None and not any(Path().glob(".*.tmp")):
        time.sleep(0.005)
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_removes_temporary_files(number):
    before = snapshot_files()
    reset_handler = partial(signal.signal, number, signal.SIG_DFL)
    with start_blocked_write(preexec_fn=reset_handler) as process:
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + number)
    assert snapshot_files() == before


def test_sighup_stays_ignored_under_nohup():
    ignore_sighup = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    with start_blocked_write(preexec_fn=ignore_sighup) as process:
        process.send_signal(signal.SIGHUP)
        with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)):
            assert process.wait() == 0
    assert read_file("old") == FEATURES


def test_partial_write_leaves_no_truncated_features():
    write_file("in", "1\tcafé\n" * 2000)
    command = build_arguments("old", "b", "c")
    assert "old: File too large" in run_expecting_error(*command, shell=SIZE_LIMIT)


def test_partial_write_leaves_no_truncated_labels():
    write_file("rows", FEATURES * 4000)
    command = ["lr", "rows", "rows", "rows", "dict", "old", "b", "c", 1]
    assert "old: File too large" in run_expecting_error(*command, shell=SIZE_LIMIT)


def test_symlinks_are_written_through():
    os.symlink("old", "link")
    os.symlink("new", "dangling")
    run_expecting_success(*build_arguments("link", "dangling", "c"))
    assert (os.readlink("link"), os.readlink("dangling")) == ("old", "new")
    assert read_file("old") == read_file("new") == FEATURES


def test_existing_permissions_are_kept_and_new_files_follow_umask():
    os.chmod("old", 0o600)
    run_expecting_success(*build_arguments("old", "b", "c"), shell='umask 027; "$@"')
    modes = [stat.S_IMODE(os.stat(name).st_mode) for name in ("old", "b")]
    assert (modes, read_file("old")) == ([0o600, 0o640], FEATURES)


def test_read_only_output_is_not_replaced():
    os.chmod("old", 0o444)
    # root ignores permissions unless it gives up this capability.
    prefix = "setpriv --bounding-set=-dac_override" if os.geteuid() == 0 else ""
    command = build_arguments("old", "b", "c")
    error_line = run_expecting_error(*command, shell=f'{prefix} "$@"')
    assert "old: Permission denied" in error_line


def test_named_pipe_is_written_directly():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        run_expecting_success(*build_arguments("pipe", "b", "c"))
        assert reader.read() == FEATURES
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize(
    ("output", "descriptor", "operator"),
    [
        ("/dev/stdout", 1, ">>"),
        ("/dev/stdout", 1, ">"),
        ("links/stdout", 1, ">>"),
        ("links/indirect", 1, ">"),
        ("links/fd3", 3, ">"),
    ],
)
def test_redirected_descriptor_keeps_earlier_and_later_lines(
    output, descriptor, operator
):
    os.mkdir("links")
    os.symlink("/dev/stdout", "links/stdout")
    os.symlink("stdout", "links/indirect")
    os.symlink("/dev/fd/3", "links/fd3")
    script = f'echo start >&{descriptor}; "$@"; echo done >&{descriptor}'
    run_expecting_success(
        *build_arguments(output, "b", "c"),
        shell=f"{{ {script}; }} {descriptor}{operator} log",
    )
    assert read_file("log") == f"start\n{FEATURES}done\n"


def test_output_named_like_a_descriptor_is_a_regular_file():
    assert run_expecting_success(*build_arguments(write_file("1", ""), "b", "c")) == ""
    assert read_file("1") == FEATURES


def test_stdin_and_device_files_are_supported():
    arguments = build_arguments("/dev/null", "/dev/null", "/dev/stdout", last_input="-")
    assert (
        run_expecting_success(*arguments, stdin="0\tcafé\n", shell='cat | "$@"')
        == "0\t0:1\n"
    )


def test_files_are_utf_8_in_the_c_locale():
    run_expecting_success(
        *build_arguments(*"abc"), LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0"
    )
    assert read_file("a") == FEATURES


def test_input_above_size_limits_is_rejected(tmp_path_factory):
    huge = tmp_path_factory.mktemp("sparse") / "huge"
    with huge.open("wb") as file:
        file.write("1\tcafé\n".encode())  # valid, so only the file size fails line 1
        file.truncate(feature.MAX_FILE_BYTES + 1)
    write_file("long", "1\t" + "a" * feature.MAX_LINE_LENGTH)
    for path in (huge, "long"):
        error_line = run_expecting_error(*build_arguments(*"abc", last_input=path))
        assert f"{path}:1: the limit is 1,000,000,000 bytes" in error_line


def test_size_limit_counts_the_bytes_of_a_pipe(monkeypatch):
    monkeypatch.setattr(feature, "MAX_FILE_BYTES", 80)
    reader, writer = os.pipe()
    os.write(writer, "1\tcafé\n".encode() * 20)  # 8 bytes per line
    os.close(writer)
    with pytest.raises(feature.InputError, match=":11: the limit is 80 bytes"):
        list(feature.read_lines(f"/dev/fd/{reader}"))
    os.close(reader)


@require_linux("limit on memory")
def test_memory_error_is_reported_in_one_line():
    infinite_dictionary = r"""awk 'BEGIN { for (;;) printf "%05000d %d\n", ++i, i }'"""
    arguments = ["feature", "in", "in", "in", "-", "a", "b", "c", 1]
    shell = f'ulimit -v 150000; {infinite_dictionary} 2> /dev/null | "$@"'
    result = run_command(*arguments, shell=shell)
    assert result.returncode == 1
    assert result.stderr.endswith("error: out of memory\n")
