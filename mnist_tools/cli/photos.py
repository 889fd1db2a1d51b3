"""Commands that work on photos."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import mnist_tools
from mnist_tools.choices import Paper
from mnist_tools.cli import options
from mnist_tools.cli.console import progress, say, say_all, show, show_json
from mnist_tools.wording import counted


def ingest_photos(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Photos, or folders of them.")],
    out: Annotated[Path, Option(help="The folder of class folders to add to.")],
    label: Annotated[str | None, Option(help="The class of every digit. [default: from 7/a.jpg or 7_a.jpg]")] = None,
    text: Annotated[str | None, Option(help="What each page says, with / between lines: 0123/4567.")] = None,
    single: options.Single = False,
) -> None:
    """File photos and filled-in sheets as 28x28 images.

    Example: mnist-tools ingest-photos page.jpg --text 01234/56789 --out my-digits
    """
    result = mnist_tools.ingest_photos(paths, out, label=label, text=text, single=single, progress=progress)
    say_all([*result.remarks, *result.doubts, *(f"error: {failure}" for failure in result.failures)])
    classes = ", ".join(f"{name}: {count}" for name, count in result.added.items())
    show(f"Added {counted(sum(result.added.values()), 'image')} to {out}" + (f" ({classes})" if classes else ""))
    if result.already_there:
        show(f"Already there: {result.already_there:,}")
    for path in result.contact_sheets:
        show(f"Check them in {path}")
    raise Exit(int(bool(result.failures)))


def sheet(
    out: Annotated[Path, Argument(help="The PDF to write.")],
    classes: Annotated[str, Option(help="Class names, with commas between them.")] = "0,1,2,3,4,5,6,7,8,9",
    paper: Annotated[Paper, Option(case_sensitive=False, help="The paper size.")] = "a4",
    font: Annotated[Path | None, Option(help="A font file, for class names that DejaVu Sans cannot show.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a page to print, fill in and photograph.

    Example: mnist-tools sheet letters.pdf --classes A,B,C --paper letter
    """
    names = [name.strip() for name in classes.split(",")]
    pages = mnist_tools.sheet(out, classes=names, paper=paper, font=font, overwrite=overwrite)
    show(f"Wrote {counted(pages, 'page')} to {out}")


def detect(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Pictures, folders of them, or datasets.")],
    model: options.ModelFile = None,
    single: options.Single = False,
    explain: Annotated[Path | None, Option(metavar="DIR", help="Draw every stage of each picture here.")] = None,
    csv: Annotated[Path | None, Option(help="Write the answers here; for a dataset, as a Kaggle submission.")] = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Read the digits in pictures.

    Example: mnist-tools detect photo.jpg --explain stages
    """
    readings = mnist_tools.detect(
        paths,
        model=model,
        single=single,
        explain=explain,
        csv=csv,
        device=device,
        overwrite=overwrite,
        progress=progress,
        say=say,
    )
    for reading in readings:
        if reading.error is not None:
            say(f"error: {reading.file}: {reading.error}")
        if as_json:
            fields = ("file", "lines", "digits", "row") if reading.error is None else ("file", "error")
            show_json({name: value for name in fields if (value := getattr(reading, name)) is not None})
        elif reading.error is None and csv is None:
            least = min((digit.probability for digit in reading.digits), default=None)
            answer = "no digits" if least is None else f"{'/'.join(reading.lines)} ({least:.0%})"
            show(f"{reading.file}{f' #{reading.row}' if reading.row else ''}: {answer}")
    if csv is not None:
        say(f"Wrote {counted(len(readings), 'row')} to {csv}")
    raise Exit(int(any(reading.error for reading in readings)))
