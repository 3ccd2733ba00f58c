"""Run one of the five programs from the command line."""

from argparse import Namespace
from collections.abc import Callable

from cs229.cli.arguments import get_input_paths
from cs229.cli.outputs import Outputs, write_outputs
from polarity_io.errors import CommandParser, run_program


def run_command(
    parser: CommandParser, compute_outputs: Callable[[Namespace], Outputs]
) -> None:
    """Parse sys.argv, compute the outputs and write them, or exit with an error."""

    def main() -> None:
        args = parser.parse_args()
        write_outputs(compute_outputs(args), get_input_paths(args))

    run_program(main)
