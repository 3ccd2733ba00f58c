"""Decide whether to show progress. A run that shows none does not import logging."""

import sys
from contextlib import AbstractContextManager, nullcontext

lazy from sentiment.cli.status_line import display_status_line


def show_progress(is_disabled: bool = False) -> AbstractContextManager[None]:
    """Set `is_disabled` if the run uses the terminal for its input or output."""
    has_terminal = sys.stderr is not None and sys.stderr.isatty()
    return display_status_line() if has_terminal and not is_disabled else nullcontext()
