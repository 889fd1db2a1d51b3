"""Settings for a process that is ours alone. The Python API leaves them to its caller."""

__lazy_modules__ = ["mnist_tools.cli.app"]

import atexit
import gc
import os
import signal
import sys
import warnings

from mnist_tools.cli.app import run


def _leave_at_once(status: list[int]) -> None:
    """Taking the libraries apart object by object is a quarter of a short command's time."""
    if status:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(*status)


def main() -> None:
    status: list[int] = []
    atexit.register(_leave_at_once, status)  # first, so that it runs after the libraries' own handlers
    # Imports make up to millions of objects that never die, and the collector would look them over again and again.
    gc.set_threshold(200_000, 50, 100)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we multiply no large matrix, and its idle threads spin
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    warnings.filterwarnings("ignore", module="PIL")  # about odd metadata, and sizes that are then refused anyway
    try:
        run()
    except SystemExit as stop:
        status.append(int(stop.code or 0))
        raise
