"""Display the latest log message of a long run on one line of the terminal."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

DISPLAY_DELAY_SECONDS = 2
REFRESH_INTERVAL_SECONDS = 0.25
LINE_WIDTH = 50


class LastMessageHandler(logging.Handler):
    """Stores the last INFO message as `stage`, and a later DEBUG one as `detail`."""

    stage = "reading"
    detail = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.INFO:
            self.stage = record.getMessage()
            self.detail = ""
        else:
            self.detail = f", {record.getMessage()}"


def print_status_line(line: str) -> None:
    """Overwrite the terminal's current line."""
    print(f"\r{line:{LINE_WIDTH}}", end="\r", file=sys.stderr, flush=True)


def display_messages(handler: LastMessageHandler, stop_event: Event) -> None:
    """Refresh the status line, after an initial delay, until the event is set."""
    start_time = time.monotonic()
    if stop_event.wait(DISPLAY_DELAY_SECONDS):
        return
    while not stop_event.is_set():
        elapsed_seconds = time.monotonic() - start_time
        print_status_line(f"{elapsed_seconds:.0f} s: {handler.stage}{handler.detail}")
        stop_event.wait(REFRESH_INTERVAL_SECONDS)
    print_status_line("")


@contextmanager
def display_status_line() -> Iterator[None]:
    handler = LastMessageHandler()
    logger = logging.getLogger("sentiment")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    stop_event = Event()
    thread = Thread(target=display_messages, args=(handler, stop_event))
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()
        logger.removeHandler(handler)
