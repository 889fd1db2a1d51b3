"""Options that several commands share, so that each means the same everywhere."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from mnist_tools.choices import ImageFormat, Layout

SOURCE_HELP = "A dataset: IDX, image folders, zip, tar, npz, CSV, Parquet or WebDataset shards."

Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier output. Other files in a folder are kept.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
SplitName = Annotated[
    str | None, Option("--split", metavar="NAME", help="Take only this split: train, validation or test.")
]
PerClass = Annotated[int | None, Option(min=1, metavar="N", help="Take only the first N images of each class.")]
Format = Annotated[ImageFormat, Option("--format", case_sensitive=False, help="The file type of the images.")]
FolderLayout = Annotated[Layout, Option(case_sensitive=False, help="folders: train/5/5_1.png. flat: train/5_1.png.")]
Gzip = Annotated[bool, Option("--gzip", help="Compress the IDX files.")]
Torchvision = Annotated[
    bool, Option("--torchvision", help="Put the IDX files in OUT/MNIST/raw, for torchvision's MNIST.")
]
Single = Annotated[bool, Option("--single", help="Each picture holds exactly one digit.")]
Device = Annotated[str, Option(help="auto (CUDA, then MPS, then the CPU), cuda, cuda:1, mps or cpu.")]
ModelFile = Annotated[
    str | None,
    Option("--model", metavar="FILE", help="A model from train, or the tutorial's wb.pt. [default: bundled]"),
]
FromFolder = Annotated[
    list[Path] | None, Option(metavar="DIR", help="Class folders, or a root with train/ and test/. May be repeated.")
]
FromIdx = Annotated[
    list[Path] | None, Option(metavar="SOURCE", help="IDX files, or a dataset in another container. May be repeated.")
]


def sources(from_folder: list[Path] | None, from_idx: list[Path] | None) -> list[Path]:
    if not (from_folder or from_idx):
        raise typer.BadParameter("name the data with --from-folder DIR or --from-idx SOURCE")
    return [*(from_folder or []), *(from_idx or [])]
