import os
import shutil
from hashlib import sha256

import pytest

from cs229.experiments import synthetic
from handout.rebuild import HANDOUT, INPUTS, read_digests
from tests.helpers.commands import ROOT


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips", action="store_true", help="count a skipped test as a failure"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def few_batches(monkeypatch):
    """Speed up the classifier's in-process fits, where their accuracy is not tested."""
    monkeypatch.setattr("sentiment.model.folds.MIN_BATCH_COUNT", 10)


@pytest.fixture
def checkout(tmp_path):
    """Copy the project without the course data, as in a fresh clone."""
    ignored = shutil.ignore_patterns(".*", "build", "__pycache__", "tests")
    copy = shutil.copytree(ROOT, tmp_path / "checkout", ignore=ignored)
    for name in (
        "smalldata",
        "largedata",
        "smalloutput",
        "largeoutput",
        "cs229",
        "texts",
    ):
        shutil.rmtree(copy / "handout" / name, ignore_errors=True)
    (copy / "handout" / "dict.txt").unlink(missing_ok=True)
    for path in copy.iterdir():  # outputs of the docs' examples, which git ignores
        if path.suffix in (".csv", ".labels", ".model", ".png", ".tsv", ".txt"):
            path.unlink()
    return copy


@pytest.fixture(scope="session")
def handout_directory():
    """Return handout/, after verifying the digests of its seven input files."""
    if not all((HANDOUT / name).exists() for name in INPUTS):
        pytest.skip("needs the course data: run 'make handout'")
    for name in INPUTS:
        digest = sha256((HANDOUT / name).read_bytes()).hexdigest()
        assert digest == read_digests()[name], (
            f"{name} is not the course's; run 'make handout'"
        )
    return HANDOUT


@pytest.fixture(scope="session")
def autograder_python():
    if "AUTOGRADER_PYTHON" not in os.environ:
        pytest.skip("set AUTOGRADER_PYTHON to a Python 3.6 that has numpy 1.17.0")
    return os.environ["AUTOGRADER_PYTHON"]


@pytest.fixture(scope="session")
def cs229_course_directory():
    if not (HANDOUT / "cs229").exists():
        pytest.skip("needs the course's CSV files in handout/cs229/")
    return HANDOUT / "cs229"


@pytest.fixture(scope="session")
def cs229_synthetic_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("synthetic")
    synthetic.write_datasets(directory)
    return directory


@pytest.fixture
def captured_axes(monkeypatch):
    """Collect the axes of every figure that is saved in this process."""
    from matplotlib.backend_bases import FigureCanvasBase

    def record_axes(canvas, *arguments, save=FigureCanvasBase.print_figure, **options):
        all_axes.extend(canvas.figure.axes)
        save(canvas, *arguments, **options)

    all_axes = []
    monkeypatch.setattr(FigureCanvasBase, "print_figure", record_axes)
    return all_axes
