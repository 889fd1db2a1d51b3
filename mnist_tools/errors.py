"""The one exception that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

type StrPath = str | PathLike[str]


class InputError(ValueError):
    """Input that cannot be used. Its text is one line: the file, the cause, and what to do where that is known."""

    def __init__(self, source: StrPath, cause: str) -> None:
        super().__init__(source, cause)
        self.source = str(source)
        self.cause = " ".join(cause.split())

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


@contextmanager
def blaming(source: StrPath, cause: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into an `InputError` that names the file."""
    try:
        yield
    except InputError:
        raise
    except kinds as error:
        fault, semicolon, advice = cause.partition(";")
        raise InputError(source, f"{fault} ({str(error)[:160]}){semicolon}{advice}") from error
