"""Test the docs' examples and links, and how make creates .venv, in a fresh clone."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers.commands import (
    ENVIRONMENT,
    ROOT,
    SAMPLE_DIRECTORY,
    read_file,
    run_expecting_success,
    run_on_pseudo_terminal,
    write_file,
)

PAGES = [
    "README.md",
    "CHANGELOG.md",
    *(f"docs/{page.name}" for page in sorted(ROOT.glob("docs/*.md"))),
]
PYTHON_3_14_STUB = f"""#!/bin/sh
exec {sys.executable} -c "import sys; sys.version_info = 3, 14; exec(sys.argv[2])" "$@"
"""


def extract_code_blocks(page, language):
    """Return the code blocks of `page` that are fenced as `language`."""
    return re.findall(
        rf"^```{language}\n(.*?)^```", read_file(ROOT / page), re.MULTILINE | re.DOTALL
    )


def run_shell_script(script, checkout):
    """Run `script` with sh in `checkout`, with this Python first on the PATH."""
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = ENVIRONMENT | {
        "PATH": search_path,
        "PYTHONPATH": str(checkout),
        "MAKEFLAGS": "",
    }
    command = ["sh", "-ec", script]
    return subprocess.run(
        command, cwd=checkout, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("has_cs229_data", [False, True])
def test_readme_commands_succeed_and_give_documented_error_rates(
    checkout, cs229_synthetic_directory, has_cs229_data
):
    if has_cs229_data:
        (checkout / "handout/cs229").symlink_to(cs229_synthetic_directory)
    blocks = [
        block
        for block in extract_code_blocks("README.md", "sh")
        if block.startswith("python ")
    ]
    assert len(blocks) == 3
    result = run_shell_script("".join(blocks), checkout)
    assert (result.returncode, result.stderr) == (0, "")
    train_error, test_error = read_file(checkout / "metrics.txt").split()[1::2]
    assert f"| Sample, Model 1 | {train_error} | {test_error} |" in read_file(
        ROOT / "README.md"
    )


@pytest.mark.parametrize("model", [1, 2])
def test_readme_review_gives_documented_feature_row(model):
    page_text = read_file(ROOT / "README.md")
    label, text = re.search(r"^Review +(\d) +(.*)", page_text, re.M).groups()
    inputs = 3 * [write_file("reviews", f"{label}\t{text}\n")]
    dictionary = SAMPLE_DIRECTORY / "dict.txt"
    run_expecting_success("feature", *inputs, dictionary, "a", "b", "c", model)
    documented_row = re.search(rf"^Model {model} +(.*)", page_text, re.M)[1]
    assert read_file("a").split() == documented_row.split()


def test_classifier_workflow_gives_documented_predictions(checkout):
    result = run_shell_script(
        "".join(extract_code_blocks("docs/sentiment.md", "sh")), checkout
    )
    assert (result.returncode, result.stderr) == (0, "")
    with open(checkout / "first.csv", encoding="utf-8-sig") as file:
        rows_by_id = {row[0]: row for row in csv.reader(file)}
    page_text = read_file(ROOT / "docs/sentiment.md")
    documented_rows = re.findall(
        r"^\| (\d+) \| .* \| (\w*) \| (\w+) \| \S+ \| (\S+) \| (\d*) \|$",
        page_text,
        re.M,
    )
    assert len(documented_rows) == 3
    for row_id, label, prediction, doubt, audit in documented_rows:
        assert rows_by_id[row_id][2:4] == [label, prediction]
        assert rows_by_id[row_id][6] == audit
        assert float(rows_by_id[row_id][5]) == pytest.approx(float(doubt), abs=0.002)


@pytest.mark.parametrize("page", ["README.md", "docs/reports.md"])
def test_documented_report_is_what_a_terminal_shows(monkeypatch, page):
    """A line "..." omits lines. The last digits may differ on another platform."""
    monkeypatch.setattr("shutil.which", lambda name: name)
    table_path = SAMPLE_DIRECTORY / "sheet.csv"
    actual = run_on_pseudo_terminal("review", table_path, "--output", "round1.csv")
    (report,) = extract_code_blocks(page, "console")
    parts = re.split(r"(?m)(^\.\.\.\n|(?<=0\.\d\d)\d\d)", report)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = [r"\d\d" if x.isdigit() else r"(?:.*\n)+" for x in parts[1::2]]
    assert re.search("".join(parts), actual), actual


@pytest.mark.parametrize(
    "example",
    [
        pytest.param(block, id=f"{page}-{index}")
        for page in PAGES
        for index, block in enumerate(extract_code_blocks(page, "python"))
    ],
)
def test_python_example_prints_documented_output(example):
    if "sklearn" in example:
        pytest.importorskip("sklearn", reason='needs pip install -e ".[bench]"')
    output = subprocess.check_output(
        [sys.executable, "-c", example], env=ENVIRONMENT, text=True
    )
    expected = re.findall(r"^print.*  # (.*)", example, re.MULTILINE)
    assert output.splitlines() == expected != []


@pytest.mark.parametrize("page", PAGES)
def test_every_link_target_exists(page):
    text = re.sub(r"`[^`]*`|\$[^$]*\$", "", read_file(ROOT / page))
    for link, anchor in re.findall(r'(?:\]\(|src=")([^)"#]*)#?([^)"]*)', text):
        target = (ROOT / page).parent / link if link else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read_file(target).lower(), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings]
            assert anchor in slugs


def test_make_rejects_old_python_and_clears_stale_venv_on_retry(checkout):
    write_file(checkout / "old", PYTHON_3_14_STUB).chmod(0o755)
    result = run_shell_script("make PYTHON=./old", checkout)
    assert result.returncode != 0
    assert re.search(r"3\.15.*PYTHON=", result.stderr)
    assert not (checkout / ".venv").exists()

    (checkout / ".venv").mkdir()
    stale_file = write_file(checkout / ".venv/stale file", "")
    # With no package index, make creates .venv and installs nothing.
    run_shell_script(
        "PIP_NO_INDEX=1 PIP_CONFIG_FILE=/dev/null make PYTHON=python", checkout
    )
    assert (checkout / ".venv/bin/python").exists()
    assert not stale_file.exists()


def test_make_recreates_venv_only_if_its_python_is_too_old(checkout):
    (checkout / ".venv/bin").mkdir(parents=True)
    venv_python = write_file(checkout / ".venv/bin/python", PYTHON_3_14_STUB)
    venv_python.chmod(0o755)
    write_file(checkout / ".venv/.installed", "")  # newer than pyproject.toml
    assert (
        "-m venv --clear .venv" in run_shell_script("make --dry-run", checkout).stdout
    )
    venv_python.unlink()
    venv_python.symlink_to(sys.executable)
    assert "-m venv" not in run_shell_script("make --dry-run", checkout).stdout
