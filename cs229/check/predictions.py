"""Read a student's prediction file, or find what was saved instead of it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cs229.check.cases import CASES
from polarity_io.errors import InputError, wrap_os_errors

FIGURE_EXTENSIONS = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg")


class PredictionFile(NamedTuple):
    path: Path
    values: np.ndarray  # (n,)
    has_integer_format: bool  # as from np.savetxt(fmt="%d")


def read_predictions(path: Path) -> PredictionFile | None:
    """Read numbers separated by white space or commas; None if there is no file."""
    with wrap_os_errors(str(path)):
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except FileNotFoundError:
            return None
    values = []
    for line_number, line in enumerate(text.split("\n"), 1):
        for cell in line.replace(",", " ").split():
            try:
                values.append(float(cell))
            except ValueError:
                message = f"expected a number, found {cell[:30]!r}"
                raise InputError(f"{path}:{line_number}: {message}") from None
    return PredictionFile(path, np.array(values), has_integer_format="." not in text)


def find_unchecked_predictions(directory: Path) -> list[str]:
    """Return the *pred* files that may be predictions saved under another name."""
    return sorted(
        path.name
        for path in directory.glob("*pred*", case_sensitive=False)
        if path.is_file()
        and path.suffix.lower() not in FIGURE_EXTENSIONS
        and f"{directory.name}/{path.name}" not in CASES
    )


def find_figures(missing_path: Path) -> list[str]:
    """Return the names of the figures that may belong to a missing prediction file.

    Beside another prediction file, a figure may belong to that one, so its name must
    match: "*gda*1*" for gda_pred_1.txt.
    """
    directory = missing_path.parent
    words = missing_path.stem.replace("_pred", "").split("_")
    pattern = f"*{'*'.join(words)}*" if any(directory.glob("*_pred*.txt")) else "*"
    paths = directory.glob(pattern, case_sensitive=False)
    return sorted(p.name for p in paths if p.suffix.lower() in FIGURE_EXTENSIONS)
