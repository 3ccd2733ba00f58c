"""Check the paths of --output and --plot."""

from argparse import Namespace

from polarity_io.paths import check_paths, resolve_output_path
from polarity_io.writing import check_overwrite_allowed
from sentiment.data.writer import check_output_extension
lazy from polarity_io.figures import check_figure_path


def check_table_output(args: Namespace, input_paths: list[str]) -> str:
    """Check --output and --plot against the inputs, and return the output's path.

    Users edit that file, so even an earlier output is replaced only with --force.
    """
    output_path = resolve_output_path(args.output)
    check_paths(input_paths, [output_path, *check_plot_paths(args)])
    check_output_extension(output_path)
    if not args.force:
        message = "is not empty; name a new file, or give --force"
        check_overwrite_allowed(output_path, message)
    return output_path


def check_plot_paths(args: Namespace) -> list[str]:
    """Check the path of --plot, and return it in a list, which is empty without it."""
    if not getattr(args, "plot", None):  # predict has no such option
        return []
    check_figure_path(args.plot)
    return [args.plot]
