import signal

import pytest


@pytest.fixture(autouse=True)
def restored_signal_handlers():
    """Undo the signal handlers that a script installs when it runs in this process."""
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    handlers = {number: signal.getsignal(number) for number in numbers}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
