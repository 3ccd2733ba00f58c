"""Read a student's prediction file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from polarity_io.errors import InputError, wrap_os_errors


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
