"""Read Pang and Lee's polarity corpus, and split it into the course's seven inputs.

A corpus is a dict from review ids, such as "pos/cv000", to the reviews' bytes.
"""

import io
import re
import tarfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from feature import build_dictionary
from polarity_io.errors import InputError

URL = "https://www.cs.cornell.edu/people/pabo/movie-review-data/review_polarity.tar.gz"
TEST_ORDER_PATH = Path(__file__).with_name("large-test-order.txt")
TIMEOUT_SECONDS = 10
MAX_BYTES = 50_000_000  # compressed or extracted; the corpus is 3 MB and 8 MB
REVIEW_PATH_PATTERN = re.compile(r"(?:^|/)((?:pos|neg)/cv\d{3})_\d+\.txt$")


def download_archive(url: str) -> bytes:
    """Download at most MAX_BYTES."""
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = response.read(MAX_BYTES)
            # response.length is the part of Content-Length that is still unread.
            if response.length and len(content) < MAX_BYTES:
                raise HTTPException("the connection dropped")
            return content
    except (OSError, HTTPException) as error:
        raise InputError(
            f"cannot download {url} ({getattr(error, 'reason', error)}); try again, "
            "or run 'make handout FROM=PATH' with that archive, its extracted "
            "directory or a course handout"
        ) from None


def read_archive(source: str) -> dict[str, bytes]:
    """Read the corpus, in memory, from the tar archive at the path or URL `source`."""
    is_url = source.startswith(("http://", "https://"))
    corpus = {}
    with io.BytesIO(download_archive(source)) if is_url else open(source, "rb") as file:
        try:
            with tarfile.open(fileobj=file) as archive:
                for member in archive:
                    if member.offset_data + member.size > MAX_BYTES:
                        raise InputError(
                            f"{source}: extracts to more than {MAX_BYTES:,} bytes"
                        )
                    match = REVIEW_PATH_PATTERN.search(member.name)
                    if (
                        match
                        and member.isfile()
                        and (member_file := archive.extractfile(member))
                    ):
                        corpus[match[1]] = member_file.read()
        except InputError:
            raise
        except Exception:  # each decompressor raises its own exception type
            hint = "try again" if is_url else "FROM also accepts a directory"
            raise InputError(f"{source}: not a valid tar archive; {hint}") from None
    return corpus


def read_directory(directory: Path) -> dict[str, bytes]:
    """Read the corpus from review files at any depth."""
    return {
        match[1]: path.read_bytes()
        for path in directory.rglob("cv*.txt")
        if (match := REVIEW_PATH_PATTERN.search(path.as_posix()))
    }


def list_review_ids(start: int, stop: int) -> list[str]:
    """(0, 2) -> pos/cv000, pos/cv001, neg/cv000, neg/cv001"""
    return [
        f"{label}/cv{number:03}"
        for label in ("pos", "neg")
        for number in range(start, stop)
    ]


def get_split_review_ids() -> dict[str, list[str]]:
    """Return the review ids in each of the course's six data files, in row order."""
    return {
        "largedata/train_data.tsv": list_review_ids(0, 600),
        "largedata/valid_data.tsv": list_review_ids(600, 700),
        "largedata/test_data.tsv": TEST_ORDER_PATH.read_text().split(),
        "smalldata/train_data.tsv": list_review_ids(750, 925),
        "smalldata/valid_data.tsv": list_review_ids(925, 950),
        "smalldata/test_data.tsv": list_review_ids(950, 1000),
    }


def build_course_inputs(corpus: dict[str, bytes]) -> dict[str, bytes]:
    """Return the six data files and dict.txt, by their paths in handout/."""

    def format_row(review_id: str) -> bytes:
        text = corpus[review_id].replace(b"\n", b"")
        return b"%d\t%s\n" % (review_id.startswith("pos"), text)

    files = {
        name: b"".join(map(format_row, review_ids))
        for name, review_ids in get_split_review_ids().items()
    }
    tokens = files["largedata/train_data.tsv"].decode(errors="replace").split()
    dictionary = build_dictionary(tokens)  # excludes the labels: they are single digits
    files["dict.txt"] = "".join(
        f"{word} {index}\n" for word, index in dictionary.items()
    ).encode()
    return files
