"""Messages and progress on stderr, results on stdout."""

__lazy_modules__ = ["json", "shutil", "tqdm"]

import json
import re
import shutil
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")
_bar: Any = None


def _printable(line: str) -> str:
    """A file's or a class's name must not move the cursor or break the line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], line)


def end_progress() -> None:
    global _bar
    if _bar is not None:
        _bar.close()
        _bar = None


def progress(task: str, done: int, total: int) -> None:
    global _bar
    if not sys.stderr.isatty():
        return
    if _bar is None or done < _bar.n or (total or None) != _bar.total:
        end_progress()
        columns, rows = shutil.get_terminal_size()  # tqdm draws nothing on a terminal that reports no size
        _bar = tqdm(desc=task, total=total or None, initial=done, leave=False, ncols=columns - 1, nrows=rows)
    _bar.set_description_str(task, refresh=False)
    _bar.update(done - _bar.n)


def say(message: str) -> None:
    if _bar is not None:
        _bar.clear()
    print(_printable(message), file=sys.stderr)


def say_all(messages: Iterable[str]) -> None:
    for message in messages:
        say(message)


def show(line: str) -> None:
    end_progress()
    print(_printable(line))


def show_json(value: object) -> None:
    end_progress()
    print(json.dumps(value, default=vars))
