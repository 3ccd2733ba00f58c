"""handout.rebuild: each kind of source, and invalid sources."""

import io
import random
import socket
import tarfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pytest

from handout import corpus
from handout.rebuild import INPUTS, load_inputs, read_digests
from tests.helpers.commands import (
    run_expecting_error,
    run_expecting_success,
    write_file,
)

NO_PROXY = {"no_proxy": "127.0.0.1"}


@pytest.fixture(scope="module")
def reviews(handout_directory):
    """Return the corpus's files by path, reconstructed from the course's data."""
    files = {}
    for path, names in corpus.get_split_review_ids().items():
        rows = (handout_directory / path).read_bytes().split(b"\n")[:-1]
        files |= {
            f"{name}_1.txt": row[2:] + b"\n"
            for name, row in zip(names, rows, strict=True)
        }
    return files


@pytest.fixture
def server_url():
    """Serve the working directory over HTTP on localhost, and yield its URL."""
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=".")
    ) as httpd:
        Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def write_archive(files, prefix="txt_sentoken/"):
    """Write `files` under `prefix` to a tar archive, and return its name."""
    with tarfile.open("corpus.tar.gz", "w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(prefix + name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return "corpus.tar.gz"


def assert_inputs_match(source, handout_directory):
    expected = {name: (handout_directory / name).read_bytes() for name in INPUTS}
    inputs = load_inputs(source)
    assert [name for name in INPUTS if inputs[name] != expected[name]] == []


def test_rebuild_from_url_does_not_extract_member_paths(
    reviews, server_url, handout_directory, tmp_path
):
    url = f"{server_url}/{write_archive(reviews, f'{tmp_path}/escaped/')}"
    report = run_expecting_success("handout.rebuild", url, "out", **NO_PROXY)
    assert "All 31 files match" in report
    for name in read_digests():
        assert Path("out", name).read_bytes() == (handout_directory / name).read_bytes()
    assert not Path("escaped").exists()


def test_inputs_from_extracted_directory(reviews, handout_directory):
    for name, content in reviews.items():
        Path("movie_reviews", name).parent.mkdir(parents=True, exist_ok=True)
        write_file(f"movie_reviews/{name}", content)
    assert_inputs_match("movie_reviews", handout_directory)


def test_inputs_from_course_handout_ignore_macosx_directory(handout_directory):
    for directory in ("unzipped/__MACOSX/largedata", "unzipped/in/handout"):
        Path(directory).mkdir(parents=True)
    for name in ("dict.txt", "largedata", "smalldata"):
        Path("unzipped/in/handout", name).symlink_to(handout_directory / name)
    assert_inputs_match("unzipped", handout_directory)


def test_corpus_with_wrong_digest_is_rejected(server_url):
    archive = write_archive(
        {f"{name}_1.txt": b"a film\n" for name in corpus.list_review_ids(0, 1000)}
    )
    error_line = run_expecting_error(
        "handout.rebuild", f"{server_url}/{archive}", "out", **NO_PROXY
    )
    assert "does not have the SHA-256 of the course's file" in error_line


def test_incomplete_corpus_is_rejected():
    assert "no pos/cv001_" in run_expecting_error(
        "handout.rebuild", write_archive({"pos/cv000_1.txt": b""}), "out"
    )


def test_non_archive_file_is_rejected():
    assert "not a valid tar archive" in run_expecting_error(
        "handout.rebuild", write_file("page", "<html>"), "out"
    )


@pytest.mark.parametrize("compression", ["xz", "bz2", "gz"])
def test_corrupt_archive_is_rejected(compression):
    with tarfile.open("archive", f"w:{compression}") as archive:
        archive.add(
            write_file("noise", random.Random(0).randbytes(200_000).hex()),
            "pos/cv000_1.txt",
        )
    content = Path("archive").read_bytes()
    write_file("archive", content[:150_000] + bytes(50) + content[150_050:-100])
    assert "archive: not a valid tar archive" in run_expecting_error(
        "handout.rebuild", "archive", "out"
    )


def test_truncated_download_suggests_retry(server_url, monkeypatch):
    monkeypatch.setattr(
        SimpleHTTPRequestHandler,
        "copyfile",
        lambda _, source, target: target.write(source.read(9)),
    )
    error_line = run_expecting_error(
        "handout.rebuild",
        f"{server_url}/{write_archive({'a': b''})}",
        "out",
        **NO_PROXY,
    )
    assert "(the connection dropped); try again" in error_line


def test_connection_error_suggests_from_variable():
    with socket.socket() as unconnected_socket:
        unconnected_socket.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unconnected_socket.getsockname()[1]}/corpus.tar.gz"
        assert "make handout FROM=PATH" in run_expecting_error(
            "handout.rebuild", url, "out", **NO_PROXY
        )
