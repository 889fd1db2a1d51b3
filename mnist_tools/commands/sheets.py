"""sheet."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from mnist_tools.choices import Paper
from mnist_tools.classifier import DIGITS
from mnist_tools.errors import InputError, StrPath
from mnist_tools.figures.printed_sheet import PIXELS_PER_MM, draw_sheet
from mnist_tools.output import new_file
from mnist_tools.photos.sheet_layout import paginate


def sheet(
    out: StrPath,
    *,
    classes: Iterable[str] = DIGITS,
    paper: Paper = "a4",
    font: StrPath | None = None,
    overwrite: bool = False,
) -> int:
    """Write a PDF to print, fill in and photograph for `ingest_photos`. Gives its number of pages.

    `font` names a font file, for class names in a script that DejaVu Sans lacks.
    """
    names = list(dict.fromkeys(classes))
    if not names or not all(name.strip() for name in names):
        raise InputError("--classes", "has an empty name; write them like A,B,C")
    if Path(out).suffix.lower() != ".pdf":
        raise InputError(out, "must end in .pdf")
    with new_file(out, overwrite) as file:
        typeface = None if font is None else Path(font)
        first, *rest = (draw_sheet(page, paper, typeface).convert("1", dither=0) for page in paginate(names))  # type: ignore[arg-type]
        first.save(file, save_all=True, append_images=rest, resolution=PIXELS_PER_MM * 25.4, title="Handwriting sheet")
    return 1 + len(rest)
