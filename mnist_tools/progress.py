"""How library code reports long work without printing."""

from collections.abc import Callable, Collection, Iterator

type Progress = Callable[[str, int, int], None]
"""Called with the task's name, the units done and their total (0 where it is unknown)."""


type Say = Callable[[str], None]
"""Called with a line that the user should see while the work goes on."""


def unsaid(message: str) -> None:
    """The default `Say`."""


def silent(task: str, done: int, total: int) -> None:
    """The default `Progress`."""


def tracked[T](items: Collection[T], task: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(task, done, len(items))
        yield item
    progress(task, len(items), len(items))
