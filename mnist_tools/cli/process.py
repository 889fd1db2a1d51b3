"""Settings for a process that is ours alone. The Python API leaves them to its caller."""

__lazy_modules__ = ["mnist_tools.cli.app"]

import gc
import os
import signal
import warnings

from mnist_tools.cli.app import run


def main() -> None:
    # Imports make up to millions of objects that never die, and the collector would look them over again and again.
    gc.set_threshold(200_000, 50, 100)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # we multiply no large matrix, and its idle threads spin
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    warnings.filterwarnings("ignore", module="PIL")  # about odd metadata, and sizes that are then refused anyway
    try:
        run()
    finally:
        gc.freeze()  # or the collections at exit take a quarter of a short command's time
