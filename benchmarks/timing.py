"""Runs commands in turn as whole processes, and prints a row of the table for each comparison."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

HEADER = "| Job | Images | Peer, s | Command, s | API, s | Floor, s | Ratio | API ratio | Peer, MB | Ours, MB |"
_numbers = count()


def measure(command):
    """Seconds, peak megabytes and output. "OUT" in the command stands for a new path."""
    words = [str(word).replace("OUT", f"out/{next(_numbers)}") for word in command]
    os.sync()  # or one command pays for writing out the files of the one before
    began = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed:\n{output}")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6), output


def set_cached(folder, cached):
    """Bring the content of a folder's files into the page cache, or drop it from there."""
    for parent, _, names in os.walk(folder):
        for name in names:
            descriptor = os.open(f"{parent}/{name}", os.O_RDONLY)
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_WILLNEED if cached else os.POSIX_FADV_DONTNEED)
            os.close(descriptor)


def _clear_large_outputs():
    """Folders of images stay until the end: some file systems create files slowly just after deleting many."""
    for path in Path("out").iterdir():
        if path.is_file():
            path.unlink()
        elif not (path / "train").exists():
            shutil.rmtree(path)


def compare(job, size, repeats, peer, cli=None, api=None, floor=None, *, before=None, self_timed=False):
    """`before` is called ahead of each run. A `self_timed` command prints its own seconds."""
    commands = {"peer": peer, "cli": cli, "api": api, "floor": floor}
    runs = {name: [] for name, command in commands.items() if command}
    for _ in range(repeats):
        for name, results in runs.items():
            if before:
                before()
            seconds, megabytes, output = measure(commands[name])
            results.append((float(output) if self_timed else seconds, megabytes))
        _clear_large_outputs()

    def median(name):
        return f"{statistics.median(run[0] for run in runs[name]):.2f}" if name in runs else ""

    def ratio(name):
        ratios = [theirs[0] / own[0] for theirs, own in zip(runs["peer"], runs.get(name, ()), strict=False)]
        return f"{statistics.median(ratios):.1f}x" if ratios else ""

    peaks = [f"{max(run[1] for run in runs[name]):.0f}" for name in ("peer", "cli" if cli else "api")]
    print("|", " | ".join([job, size, *map(median, commands), ratio("cli"), ratio("api"), *peaks]), "|", flush=True)
