"""What is particular to EMNIST: its files hold images transposed, and its labels stand for characters."""

from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits

from mnist_tools.dataset import Split
from mnist_tools.errors import blaming

_MERGED = dict(enumerate(digits + ascii_uppercase + "abdefghnqrt"))
_CLASSES = {
    "emnist-byclass-": dict(enumerate(digits + ascii_uppercase + ascii_lowercase)),
    "emnist-bymerge-": _MERGED,
    "emnist-balanced-": _MERGED,
    "emnist-letters-": dict(enumerate(ascii_uppercase, 1)),
}


def turn(split: Split, prefix: str) -> Split:
    """From stored to upright, or back. Other sets stay as they are."""
    is_emnist = prefix.startswith("emnist-") and len(split.shape) == 2
    return split.mapped(lambda chunk: chunk.swapaxes(1, 2)) if is_emnist else split


def class_names(folder: Path, prefix: str) -> dict[int, str]:
    """From the set's mapping file where it lies beside the data, else from the published lists."""
    mapping = folder / f"{prefix}mapping.txt"
    if not (prefix and mapping.is_file()):
        return _CLASSES.get(prefix, {})
    with blaming(mapping, "each line must hold a label and a character code", ValueError, OverflowError):
        rows = map(str.split, mapping.read_text(encoding="utf-8-sig").splitlines())
        return {int(label): chr(int(code)) for label, code, *_ in filter(None, rows)}
