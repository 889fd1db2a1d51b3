"""demo."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from mnist_tools.classifier import SAMPLE
from mnist_tools.commands.conversion import export_images
from mnist_tools.commands.detection import detect
from mnist_tools.commands.evaluation import test
from mnist_tools.commands.ingestion import ingest_photos
from mnist_tools.commands.training import train
from mnist_tools.errors import StrPath
from mnist_tools.output import new_folder
from mnist_tools.progress import Progress, Say, silent, unsaid
from mnist_tools.synthetic.writing import written_page

PAGE_TEXT = "0123456789/9876543210/0246813579"
NOTE_TEXT = "20485/92630"


@dataclass(frozen=True)
class Demo:
    folder: Path
    accuracy: float
    """Of the newly trained model, on the sample's test images."""
    lines: list[str]
    """What that model read in `note.jpg`."""


def demo(
    out: StrPath = "demo",
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    say: Say = unsaid,
) -> Demo:
    """Run the whole pipeline offline in `out`, on the embedded MNIST sample and two generated photos."""
    with new_folder(out, overwrite) as folder:
        exported, mine, model = folder / "exported", folder / "my-digits", folder / "model.pt"
        counts = export_images(SAMPLE, exported, progress=progress).counts
        say(f"1/5 export-images: {sum(counts.values()):,} MNIST images (LeCun, Cortes and Burges; CC BY-SA 3.0)")

        Image.fromarray(written_page(PAGE_TEXT, seed=1, ruling="lined")).save(folder / "page.jpg", quality=90)
        ingested = ingest_photos(folder / "page.jpg", mine, text=PAGE_TEXT)
        if ingested.failures:
            raise ingested.failures[0]
        say(f"2/5 ingest-photos: {sum(ingested.added.values())} digits from page.jpg")

        trained = train([exported, mine], model, epochs=3, curves=folder / "curves.png", progress=progress)
        say(f"3/5 train: {trained.counts['train']:,} images on {trained.device} in {trained.seconds:.1f} s")

        tested = test(exported, model=model, confusion=folder / "confusion.png", mistakes=folder / "mistakes.png")
        say(f"4/5 test: {tested.accuracy:.1%} of {tested.count} other images")

        Image.fromarray(written_page(NOTE_TEXT, seed=2, ruling="squared", slope=-0.06)).save(folder / "note.jpg")
        [reading] = detect(folder / "note.jpg", model=model, explain=folder / "explained")
        say(f"5/5 detect: note.jpg says {NOTE_TEXT}, and the new model reads {'/'.join(reading.lines)}")
    return Demo(Path(out), tested.accuracy, reading.lines)
