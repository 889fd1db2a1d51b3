"""Work on all cores with threads, which need no `__main__` guard and start at once on every system."""

__lazy_modules__ = ["concurrent.futures"]

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

# More threads than this only queue for the interpreter lock, and each holds a picture in memory.
THREADS = min(os.cpu_count() or 1, 4)


def in_threads[T, R](work: Callable[[T], R], items: Iterable[T], threads: int = THREADS) -> Iterator[R]:
    """`map`, in order, with only a few items in memory at a time (`Executor.map` can do that from Python 3.14)."""
    items = iter(items)
    first_two = list(islice(items, 2))
    items = chain(first_two, items)
    if threads == 1 or len(first_two) < 2:
        yield from map(work, items)
        return
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
