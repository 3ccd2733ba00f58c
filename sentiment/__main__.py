"""The entry point of the `sentiment` command."""

import gc
import os

from polarity_io.errors import run_program
from sentiment.cli.arguments import parse_arguments

# A fit is thousands of small matrix products. OpenBLAS's threads slow those down, five
# times on a busy machine, and it reads this variable when numpy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def run_command() -> None:
    args = parse_arguments()
    args.handler(args)


def main() -> None:
    gc.set_threshold(100_000)  # rows are many, and form no reference cycles
    run_program(run_command)


if __name__ == "__main__":
    main()
