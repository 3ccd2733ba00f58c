"""The shared plot style, and reproducible rendering of figures to bytes."""

import os
import warnings
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from polarity_io.errors import InputError
from polarity_io.writing import check_overwrite_allowed

# A notebook exports a backend that may not be installed, which makes the import fail.
# This module needs no backend. It is restored for callers that use pyplot afterwards.
backend = os.environ.pop("MPLBACKEND", None)
import matplotlib  # noqa: E402
from matplotlib.axes import Axes as Axes  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

if backend:
    os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = backend

RC_PARAMS: Any = dict(matplotlib.rcParamsDefault)
del RC_PARAMS["backend"]
RC_PARAMS |= {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.labelsize": 11,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 12,
    "grid.color": "0.92",
    "svg.fonttype": "none",  # keep text as text, which the viewer's fonts render
    "svg.hashsalt": "fixed",
    "text.parse_math": False,  # a "$" in a name is plain text
}
# The Okabe-Ito palette. Each colour has a line style, so curves differ in greyscale.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
LINE_STYLES = ("-", "--", "-.", ":", (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)), "-")
STAMP = "polarity-lr figure"  # identifies the files that a figure may replace
REPRODUCIBLE_METADATA: dict[str, dict[str, Any]] = {
    ".png": {"Software": STAMP},
    ".pdf": {"Creator": STAMP, "CreationDate": None},
    ".svg": {"Creator": STAMP, "Date": None},
}
MATPLOTLIB_PDF_HEADER = b"%PDF-1.4\n%\xac\xdc \xab\xba\n"
STAMP_SEARCH_BYTES = 1_000

# A decorator for plotting functions, which overrides the user's matplotlibrc.
with_plot_style = matplotlib.rc_context(RC_PARAMS)


class MissingGlyphError(InputError):
    """The font cannot render the text of a PNG or PDF figure."""


def build_figure(width: float, height: float) -> Figure:
    """Return an empty figure, with its size in inches, that pyplot does not manage."""
    return Figure(figsize=(width, height), dpi=130)


def build_axes(
    title: str, x_label: str, y_label: str, width: float = 0.845, bottom: float = 0.125
) -> Axes:
    """Return the only axes of a new figure.

    `width` and `bottom` are fractions of the figure's size, to leave room for a legend.
    """
    axes = build_figure(6.4, 4.4).add_axes((0.125, bottom, width, 0.915 - bottom))
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    return axes


def draw_curve(axes: Axes, x: Any, y: Any, label: str, style: int) -> None:
    """Draw a line. `style` indexes COLOURS and LINE_STYLES, and wraps around."""
    colour = COLOURS[style % len(COLOURS)]
    line_style = LINE_STYLES[style % len(LINE_STYLES)]
    width = 1.1 if colour == "#000000" else 1.8  # black would hide the curves below it
    axes.plot(x, y, label=label, color=colour, linestyle=line_style, linewidth=width)


def add_legend(axes: Axes, **options: Any) -> None:
    """Add a legend of every line; `options` go to Axes.legend()."""
    lines = axes.get_lines()
    labels = [str(line.get_label()) for line in lines]  # even with a leading "_"
    axes.legend(lines, labels, framealpha=1, **options)


def get_figure_extension(path: str) -> str:
    """Return ".png" for "a.PNG". Raise InputError for an unsupported format."""
    extension = Path(path).suffix.lower()
    if extension not in REPRODUCIBLE_METADATA:
        extensions = ", ".join(REPRODUCIBLE_METADATA)
        raise InputError(f"{path}: a figure's name must end in one of {extensions}")
    return extension


def is_stamped_figure(file: BinaryIO) -> bool:
    """Return whether `file` is from render_figure(), and not just embeds a figure."""
    prefix = file.read(STAMP_SEARCH_BYTES)
    stamp = STAMP.encode()
    if prefix.startswith(MATPLOTLIB_PDF_HEADER):
        content = file.read()
        # An editor that adds pages or annotations may append a second revision.
        return b"/Creator (%b)" % stamp in content and content.count(b"%%EOF") == 1
    if prefix.startswith(b"\x89PNG"):
        return b"tEXtSoftware\0%b" % stamp in prefix
    is_svg = prefix.startswith(b"<?xml") and prefix.count(b"<svg") == 1
    return is_svg and b"<dc:title>%b</dc:title>" % stamp in prefix


def check_figure_path(path: str) -> None:
    """Reject an unsupported format, or an existing file without the STAMP."""
    get_figure_extension(path)
    message = (
        "exists and is not a figure from this program; delete it, or choose "
        "another path"
    )
    check_overwrite_allowed(path, message, is_stamped_figure)


def render_figure(axes: Axes, path: str) -> bytes:
    """Render the figure of `axes` in the format given by the extension of `path`.

    Raise MissingGlyphError instead of drawing a box for a character that the font
    lacks. SVG is exempt, since the viewer's fonts render its text.
    """
    extension = get_figure_extension(path)
    image = BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore" if extension == ".svg" else "error", "Glyph")
        try:
            axes.figure.canvas.print_figure(
                image, format=extension[1:], metadata=REPRODUCIBLE_METADATA[extension]
            )
        except UserWarning:
            raise MissingGlyphError(
                f"{path}: the figure's font has no glyph for a character in the "
                "labels; name a .svg file instead"
            ) from None
    return image.getvalue()
