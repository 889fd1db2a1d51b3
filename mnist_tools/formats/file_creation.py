"""Creating many small files, which is nearly all the kernel's work, on several cores.

Threads would hand over the interpreter lock three times a file. So each worker is a bare interpreter that runs
this file: it starts in milliseconds, and unlike `multiprocessing` needs no `__main__` guard in the user's script.
For that, this file imports nothing but the standard library.
"""

__lazy_modules__ = ["contextlib", "subprocess"]

import marshal
import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress

type Batch = list[tuple[str, bytes]]
"""Each file's path and content."""

_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def _create(start: str, files: Batch) -> None:
    for path, content in files:
        descriptor = os.open(start + path, _FLAGS, 0o666)  # `open()` makes twice as many system calls
        try:
            while content := content[os.write(descriptor, content) :]:
                pass
        finally:
            os.close(descriptor)


def _work(start: str) -> None:
    """Create the batches that come on stdin. An error goes to stdout."""
    try:
        while size := sys.stdin.buffer.read(8):
            _create(start, marshal.loads(sys.stdin.buffer.read(int.from_bytes(size))))
    except OSError as error:
        marshal.dump((error.errno, error.strerror, error.filename), sys.stdout.buffer)
        sys.exit(1)


def _send(worker: "subprocess.Popen[bytes]", files: Batch) -> None:
    assert worker.stdin
    message = marshal.dumps(files)
    try:
        worker.stdin.write(len(message).to_bytes(8) + message)
        worker.stdin.flush()
    except OSError:  # it has stopped, and can say why
        _finish(worker)
        raise


def _finish(worker: "subprocess.Popen[bytes]") -> None:
    report, _ = worker.communicate()
    if report:
        raise OSError(*marshal.loads(report))
    if worker.returncode:
        raise OSError(f"a worker process ended with status {worker.returncode}")


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    """It must be gone before its folder is cleared away."""
    worker.kill()
    with suppress(OSError), worker:
        pass


def create_files(start: str, batches: Iterable[Batch], workers: int) -> None:
    """Create each file at `start` plus its path, in folders that exist. With no `workers`, in this process."""
    if not workers:
        for files in batches:
            _create(start, files)
        return
    command = [sys.executable, "-I", "-S", f"-Xutf8={sys.flags.utf8_mode}", __file__, start]
    with ExitStack() as stack:
        pool = []
        for _ in range(workers):
            pool.append(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            )
            stack.callback(_stop, pool[-1])
        for files in map(sorted, batches):  # sorted, so that two workers seldom wait for the same folder's lock
            for at, worker in enumerate(pool):
                _send(worker, files[at * len(files) // workers : (at + 1) * len(files) // workers])
        for worker in pool:
            _finish(worker)


if __name__ == "__main__":
    _work(sys.argv[1])
