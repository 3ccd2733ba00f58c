"""Test the contents of the wheel and the sdist, and run the commands from the wheel."""

import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.helpers.commands import (
    ROOT,
    SAMPLE_DIRECTORY,
    read_file,
    run_expecting_success,
    write_file,
)


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    """Build the wheel and return the directory into which it is extracted."""
    output_directory = tmp_path_factory.mktemp("wheel")
    build_command = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        output_directory,
    ]
    subprocess.run(build_command, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(*output_directory.glob("*.whl")) as wheel:
        wheel.extractall(output_directory / "site")
    return output_directory / "site"


def test_wheel_contains_programs_and_no_data(site_directory):
    top_level_names = {
        path.name for path in site_directory.iterdir() if path.suffix != ".dist-info"
    }
    assert top_level_names - {"__pycache__"} == {
        "feature.py",
        "lr.py",
        "cs229",
        "sentiment",
        "polarity_io",
    }
    assert {path.suffix for path in site_directory.glob("[cs]*/**/*")} - {
        "",
        ".pyc",
    } == {".py"}
    assert "sentiment = sentiment.__main__:main" in read_file(
        *site_directory.glob("*/entry_points.txt")
    )


def test_every_command_runs_from_wheel(site_directory):
    tsv_path = write_file("reviews", read_file(SAMPLE_DIRECTORY / "train_data.tsv"))
    csv_path = write_file("table", "x,y\n1,0\n2,1\n3,0\n4,1\n")
    for command in [
        f"feature {tsv_path} {tsv_path} {tsv_path} dict a b c 1 --build-dict",
        "lr a b c dict train test metrics 2",
        *(
            f"cs229.{name} {csv_path} {csv_path} {name}"
            for name in ("logreg", "gda", "poisson")
        ),
        f"cs229.posonly {csv_path} {csv_path} {csv_path} posonly",
        f"cs229.featuremap {csv_path} {csv_path} fit --degree 1 --plot fit.png",
        f"sentiment train {tsv_path} model",
    ]:
        run_expecting_success(*command.split(), PYTHONPATH=str(site_directory))
    assert Path("fit.png").read_bytes().startswith(b"\x89PNG")
    assert (
        run_expecting_success(
            "sentiment",
            "predict",
            "model",
            stdin="dull",
            PYTHONPATH=str(site_directory),
        )[0]
        == "0"
    )


def test_cs229_check_runs_from_wheel(site_directory, cs229_synthetic_directory):
    shutil.copytree(cs229_synthetic_directory / "poisson", "poisson")
    paths = [
        f"poisson/{name}" for name in ("train.csv", "valid.csv", "poisson_pred.txt")
    ]
    run_expecting_success("cs229.poisson", *paths)
    report = run_expecting_success("cs229.check", ".", PYTHONPATH=str(site_directory))
    assert "poisson_pred.txt: ok\n" in report


def test_student_scripts_in_working_directory_are_not_imported(site_directory):
    for script in ("feature.py", "lr.py"):
        write_file(script, "raise SystemExit('student script')")
    csv_path = write_file("table", "x,y\n1,0\n2,1\n3,0\n4,1\n")
    assert "theta" in run_expecting_success(
        "cs229.logreg", csv_path, csv_path, "pred", PYTHONPATH=str(site_directory)
    )
    command = ["sentiment", "train", SAMPLE_DIRECTORY / "train_data.tsv", "model"]
    assert "Learnt" in run_expecting_success(*command, PYTHONPATH=str(site_directory))


def test_sdist_excludes_course_data_without_gitignore(checkout):
    def list_files(directory):
        return {
            path.relative_to(directory)
            for path in directory.rglob("*")
            if path.is_file()
        }

    expected = list_files(checkout / "handout")
    (checkout / "handout/largedata").mkdir()
    for name in ("dict.txt", "largedata/train_data.tsv"):
        write_file(checkout / "handout" / name, "course data")
    build_command = [sys.executable, "-m", "hatchling", "build", "--target", "sdist"]
    subprocess.run(build_command, cwd=checkout, check=True, capture_output=True)
    with tarfile.open(*checkout.glob("dist/*.tar.gz")) as sdist:
        names = [name.partition("/handout/")[2] for name in sdist.getnames()]
    assert set(map(Path, filter(None, names))) == expected


def test_entry_point_defers_numpy_import_so_thread_count_can_be_set(site_directory):
    code = "import sys, sentiment.__main__; print('numpy' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=site_directory)
    assert output == b"False\n"


def test_version_comes_from_package_metadata(site_directory):
    expected = tomllib.loads(read_file(ROOT / "pyproject.toml"))["project"]["version"]
    output = run_expecting_success(
        "sentiment", "--version", PYTHONPATH=str(site_directory)
    )
    assert output == f"sentiment {expected}\n"
