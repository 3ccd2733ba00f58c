"""Which existing files an output may replace, and when that is checked."""

import builtins
import os
import subprocess
from pathlib import Path

import pytest

from polarity_io.figures import build_axes, render_figure
from polarity_io.paths import STDOUT
from polarity_io.writing import write_files
from tests.helpers.commands import (
    SAMPLE_DIRECTORY,
    TEST_DATA,
    read_file,
    run_expecting_error,
    run_expecting_success,
    start_process,
    write_file,
)

MODEL = TEST_DATA / "version1.model"
FIGURE_ERROR = "exists and is not a figure from this program"
NUMBERS = "x_1,x_2,y\n0.5,1,0\n1.25,-2,1\n2,3.5,0\n3,1,1\n1,0.5,1\n2.5,0,0\n"


def build_plot_command(program, path):
    """Return the command with which `program` writes a figure to `path`."""
    if program == "logreg":
        table = write_file("numbers", NUMBERS)
        return ["cs229.logreg", table, table, "pred", "--plot", path]
    if program == "evaluate":
        table = write_file("texts", "avis,note\ngood,bon\nnot good,mauvais\n")
        return ["sentiment", "evaluate", MODEL, table, "--plot", path]
    table = SAMPLE_DIRECTORY / "sheet.csv"
    return ["sentiment", "review", table, "--output", "out", "--force", "--plot", path]


def render_stamped_figure(path):
    return render_figure(build_axes("title", "x", "y"), path)


@pytest.mark.parametrize("path", ["a.png", "a.pdf", "a.svg"])
def test_figure_replaces_a_stamped_figure(path):
    old_figure = render_stamped_figure(path)
    run_expecting_success(*build_plot_command("evaluate", write_file(path, old_figure)))
    assert Path(path).read_bytes() != old_figure


@pytest.mark.parametrize("path", ["a.png", "a.pdf", "a.svg"])
def test_figure_does_not_replace_another_matplotlib_figure(path):
    build_axes("title", "x", "y").figure.savefig(path)
    assert FIGURE_ERROR in run_expecting_error(*build_plot_command("evaluate", path))


@pytest.mark.parametrize("program", ["logreg", "evaluate", "review"])
def test_figure_does_not_replace_a_write_up_that_embeds_one(program):
    write_file("ps1.pdf", b"%PDF-1.5\n" + render_stamped_figure("a.pdf"))
    error_line = run_expecting_error(*build_plot_command(program, "ps1.pdf"))
    assert f"ps1.pdf: {FIGURE_ERROR}" in error_line


@pytest.mark.parametrize(
    ("path", "prefix", "suffix"),
    [
        ("a.pdf", b"", b"9 0 obj << /Annots [] >> endobj\n%%EOF\n"),
        ("a.svg", b'<?xml version="1.0"?><svg>', b"</svg>"),
        ("a.svg", b"<html>", b"</html>"),
    ],
)
def test_figure_does_not_replace_an_extended_figure(path, prefix, suffix):
    write_file(path, prefix + render_stamped_figure(path) + suffix)
    assert FIGURE_ERROR in run_expecting_error(*build_plot_command("evaluate", path))


@pytest.mark.parametrize(
    ("arguments", "path", "message"),
    [
        (["predict", MODEL, "fifo", "--output"], "out", "is not empty"),
        (["review", "fifo", "--output"], "out", "is not empty"),
        (["review", "fifo", "--output", "out", "--plot"], "a.svg", FIGURE_ERROR),
        (["evaluate", MODEL, "fifo", "--plot"], "a.svg", FIGURE_ERROR),
        (["train", "fifo"], "model", "exists and is not a model"),
    ],
)
def test_file_that_appears_during_the_run_is_not_replaced(arguments, path, message):
    os.mkfifo("fifo")
    rows = "".join(f"good {i},bon\nnot good {i},mauvais\n" for i in "abcdefgh")
    with start_process(
        "sentiment", *arguments, path, stderr=subprocess.PIPE
    ) as process:
        with open("fifo", "w") as fifo:  # returns after the run's first check
            write_file(path, "another run's output")
            fifo.write("avis,note\n" + rows)
        assert f"{path}: {message}" in process.stderr.read().decode()
    assert (process.returncode, read_file(path)) == (1, "another run's output")
    assert sorted(os.listdir()) == sorted(["fifo", path])


def test_stdout_is_not_opened_in_append_mode(monkeypatch, capfd):
    def open_like_windows_console(target, mode, real_open=builtins.open):
        if mode != "wb":
            raise ValueError(f"Invalid mode: {mode}")
        return real_open(target, mode)

    with monkeypatch.context() as patch:
        patch.setattr("builtins.open", open_like_windows_console)
        write_files({STDOUT: ["café\n"]})
    assert capfd.readouterr().out == "café\n"
