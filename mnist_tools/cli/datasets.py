"""Commands that fetch, convert and inspect datasets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

from typer import Argument, Option

import mnist_tools
from mnist_tools.choices import Container, DatasetName
from mnist_tools.cli import options
from mnist_tools.cli.console import progress, say_all, show, show_json
from mnist_tools.wording import counted

if TYPE_CHECKING:
    from mnist_tools.formats.writing import Written

Source = Annotated[Path, Argument(help=options.SOURCE_HELP)]

_PROBLEMS = {
    "unreadable": "Unreadable files",
    "mixed_sizes": "Images of another size (`ingest-photos --single` makes all 28x28)",
    "blank": "Blank images",
    "inverted": "Inverted images, dark on light where MNIST is light on dark",
    "duplicates": "Images that occur more than once",
    "conflicting_labels": "Images under two labels",
    "split_leaks": "Images in two splits",
    "doubted_labels": "Labels that the bundled model doubts",
}


def _report(written: "Written") -> None:
    say_all(written.remarks)
    counts = ", ".join(f"{count:,} {split}" for split, count in written.counts.items())
    show(f"Wrote {counts} images in {counted(len(written.classes), 'class')} to {written.path}")


def download(
    name: Annotated[
        DatasetName,
        Argument(
            metavar="NAME",
            case_sensitive=False,
            help=f"One of {', '.join(get_args(DatasetName))}.",
        ),
    ] = "mnist",
    out: Annotated[Path, Option(help="The folder for its files.")] = Path("data"),
    mirror: Annotated[
        list[str] | None, Option(metavar="URL", help="Use this address instead. May be repeated.")
    ] = None,
    timeout: Annotated[float, Option(min=0.01, help="Seconds of silence before the next mirror is tried.")] = 30,
    overwrite: options.Overwrite = False,
) -> None:
    """Fetch and verify MNIST or one of its relatives.

    Example: mnist-tools download fashion-mnist --out fashion
    """
    for path in mnist_tools.download(
        name, out, mirrors=mirror or (), timeout=timeout, overwrite=overwrite, progress=progress
    ):
        show(str(path))


def export_images(
    source: Source = Path("data"),
    out: Annotated[Path, Argument(help="The folder to write.")] = Path("exported"),
    image_format: options.Format = "png",
    layout: options.FolderLayout = "folders",
    split: options.SplitName = None,
    per_class: options.PerClass = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a dataset as image folders.

    Example: mnist-tools export-images data bitmaps --layout flat --format bmp
    """
    written = mnist_tools.export_images(
        source,
        out,
        image_format=image_format,
        layout=layout,
        split=split,
        per_class=per_class,
        overwrite=overwrite,
        progress=progress,
    )
    _report(written)


def import_images(
    folder: Annotated[Path, Argument(help="Class folders, a root with train/ and test/, or a flat export.")],
    out: Annotated[Path, Argument(help="The folder for the IDX files.")],
    gzip: options.Gzip = False,
    torchvision: options.Torchvision = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write image folders as IDX files.

    Example: mnist-tools import-images exported my-idx --gzip
    """
    _report(
        mnist_tools.import_images(
            folder, out, gzip=gzip, torchvision=torchvision, overwrite=overwrite, progress=progress
        )
    )


def convert(
    source: Source,
    out: Annotated[Path, Argument(help="A .npz, .csv, .parquet, .zip or .tar file; with --to, a folder.")],
    to: Annotated[
        Container | None, Option(case_sensitive=False, help="The container, where OUT's extension does not tell.")
    ] = None,
    split: options.SplitName = None,
    per_class: options.PerClass = None,
    image_format: options.Format = "png",
    layout: options.FolderLayout = "folders",
    gzip: options.Gzip = False,
    torchvision: options.Torchvision = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a dataset in another container.

    Example: mnist-tools convert data mnist.npz
    """
    written = mnist_tools.convert(
        source,
        out,
        to=to,
        split=split,
        per_class=per_class,
        layout=layout,
        image_format=image_format,
        gzip=gzip,
        torchvision=torchvision,
        overwrite=overwrite,
        progress=progress,
    )
    _report(written)


def inspect(
    source: Source,
    contact_sheet: Annotated[Path | None, Option(metavar="PNG", help="Draw the first images of each class.")] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Say what a dataset holds and what is wrong with it.

    Example: mnist-tools inspect exported --contact-sheet overview.png
    """
    found = mnist_tools.inspect(source, contact_sheet_path=contact_sheet, overwrite=overwrite, progress=progress)
    say_all(found.remarks)
    if as_json:
        show_json(found)
        return
    for name, split in found.splits.items():
        sizes = ", ".join(list(split.sizes)[:5]) + (" and more" if len(split.sizes) > 5 else "")
        show(
            f"{name}: {counted(split.count, 'image')} of {sizes}, {split.dtype} from {split.minimum} to {split.maximum}"
        )
        show("  " + "  ".join(f"{label}: {count:,}" for label, count in split.classes.items()))
    for kind, problem in found.problems.items():
        show(f"{_PROBLEMS[kind]}: {problem.count:,}")
        for example in problem.examples[:5]:
            show(f"  {example}")
    if not found.problems:
        show("No problems found")
