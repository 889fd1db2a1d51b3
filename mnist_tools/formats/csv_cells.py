"""Users' text in CSV cells, so that a spreadsheet shows it and never runs it."""

import re
from urllib.parse import quote, unquote

from mnist_tools.classes import is_number

_NEEDS_GUARD = re.compile(r"[=+\-@'\s＝＋－＠]")  # noqa: RUF001
# A spreadsheet set to semicolons or tabs would start a new cell at one, quoted or not.
_BREAKS = re.compile(r"[\x00-\x1f;]")


def to_cell(text: str, *, quoted: bool = False) -> str:
    if (_NEEDS_GUARD.match(text) and not is_number(text)) or _BREAKS.search(text):
        text = "'" + re.sub(rf"{_BREAKS.pattern}|%", lambda match: quote(match[0]), text)
    return '"' + text.replace('"', '""') + '"' if quoted and re.search(r'[",]', text) else text


def from_cell(cell: str) -> str:
    return unquote(cell[1:]) if cell.startswith("'") and len(cell) > 1 else cell
