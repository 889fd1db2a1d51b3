"""Times each feature beside its peer, and prints a Markdown table.

    python benchmarks/run.py data --fashion fashion

Needs Linux, for each process's peak memory and to control the page cache.
"""

import argparse
import compileall
import os
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from timing import HEADER, compare, measure, set_cached

HERE = Path(__file__).resolve().parent
PEERS, INPUTS = [sys.executable, HERE / "peers.py"], [sys.executable, HERE / "inputs.py"]
CLI = [Path(sys.executable).with_name("mnist-tools")]
GROUPS = ["folders", "tables", "archives", "loader", "untuned", "start", "photos", "models"]


def api(call):
    return [sys.executable, "-c", f"import mnist_tools; mnist_tools.{call}"]


def prepared(path, *command):
    if not Path(path).exists():
        measure(command)
    return path


def exported(source):
    return prepared(f"{source}-png", *CLI, "export-images", source, f"{source}-png")


def imports(job, images, name, repeats, cached=True):
    ours = [*CLI, "import-images", images, "OUT"], api(f"import_images({images!r}, 'OUT')")
    peer, floor = [*PEERS, "import-pillow", images, "OUT"], [*PEERS, "import-floor", images]
    compare(job, name, repeats, peer, *ours, floor, before=partial(set_cached, images, cached))


def folders(source, name, repeats):
    ours = [*CLI, "export-images", source, "OUT"], api(f"export_images({source!r}, 'OUT')")
    peer, floor = [*PEERS, "export-pypng", source, "OUT"], [*PEERS, "export-floor", exported(source), "OUT"]
    compare("export", name, repeats, peer, *ours, floor)
    imports("import", exported(source), name, repeats)


def containers(suffixes, source, name, repeats):
    for kind, suffix in suffixes.items():
        packed = f"{source}-{kind}{suffix}"
        prepared(packed, *CLI, "convert", source, packed, "--to", kind)
        for way, start, out, to in (("to", source, f"OUT{suffix}", kind), ("from", packed, "OUT", "idx")):
            ours = [*CLI, "convert", start, out, "--to", to], api(f"convert({start!r}, {out!r}, to={to!r})")
            compare(f"{way} {kind}", name, repeats, [*PEERS, f"{way}-{kind}", start, out], *ours)


def loader(source, name, repeats):
    theirs, ours = ([*PEERS, "epoch", library, exported(source)] for library in ("torchvision.datasets", "mnist_tools"))
    compare("`DataLoader` epoch", name, repeats, theirs, api=ours, self_timed=True)


def untuned(dataset, fashion, repeats):
    imports("import, not cached", exported(dataset(70_000)), "70,000", repeats, cached=False)
    foreign = prepared("by-pillow", *PEERS, "export-pillow", dataset(70_000), "by-pillow")
    imports("import", foreign, "70,000 saved by Pillow", repeats)
    folders(dataset(70_000, classes=62), "70,000 in 62 classes", repeats)
    folders(dataset(7_000, side=128), "7,000 of 128x128", repeats)
    if fashion:
        folders(dataset(70_000, fashion), "Fashion-MNIST", repeats)


def start(small, repeats):
    for words in (["--help"], ["train", "--help"]):
        compare(f"`{' '.join(words)}`", "", repeats, [sys.executable, "-c", "import typer"], [*CLI, *words])
    libraries = "typer, pydantic.type_adapter, numpy, cv2, isal.igzip, zlib_ng"  # Typer parses with Pydantic
    ours = [*CLI, "inspect", exported(small)], api(f"inspect({exported(small)!r})")
    compare("inspect", "200", repeats, [sys.executable, "-c", f"import {libraries}"], *ours)


def tutorial_weights(small):
    return prepared("wb.pt", *PEERS, "train", exported(small), 1, "wb.pt")


def photos(small, repeats):
    files = sorted(map(str, Path(prepared("photos", *INPUTS, "photos", "photos", 100)).iterdir()))
    for chosen in (files[:1], files):
        peer = [*PEERS, "detect-otsu", tutorial_weights(small), *chosen]
        compare("detect", f"{len(chosen)} of 12 MP", repeats, peer, [*CLI, "detect", *chosen], api(f"detect({chosen})"))
    command = [*CLI, "ingest-photos", "photos", "--label", "7", "--single", "--out", "OUT"]
    call = api("ingest_photos('photos', 'OUT', label='7', single=True)")
    compare("ingest-photos", "100 of 12 MP", repeats, [*PEERS, "ingest-otsu", "OUT", *files], command, call)


def models(small, source, repeats):
    images, weights = exported(source), tutorial_weights(small)
    warm = partial(set_cached, images, True)
    for job, model in (("test", "bundled"), ("test `--model wb.pt`", weights)):
        command = [*CLI, "test", "--from-folder", images, "--model", model, "--device", "cpu"]
        call = api(f"test({images!r}, model={model!r}, device='cpu')")
        compare(job, "10,000", repeats, [*PEERS, "test", weights, images], command, call, before=warm)
    for job, theirs, ours in (("train, 1 epoch", 1, 1), ("train, default against 2 epochs", 2, None)):
        command = [*CLI, "train", "--from-folder", images, "--out", "OUT", "--device", "cpu"]
        command += ["--epochs", ours] if ours else []
        call = api(f"train({images!r}, 'OUT', epochs={ours}, device='cpu')")
        compare(job, "70,000", 1, [*PEERS, "train", images, theirs, "OUT"], command, call, before=warm)


def run(options, mnist, fashion):
    def dataset(size, source=mnist, side=28, classes=10):
        path = f"{'mnist' if source == mnist else 'fashion'}-{size}-{side}-{classes}"
        return prepared(path, *INPUTS, "dataset", source, path, size, side, classes)

    by_size = {
        "folders": folders,
        "tables": partial(containers, {"npz": ".npz", "csv": "", "parquet": ""}),
        "archives": partial(containers, {"zip": ".zip", "tar": ".tar", "webdataset": ""}),
        "loader": loader,
    }
    for size in options.sizes:
        repeats = 1 if size > 100_000 else options.repeats * (3 if size < 1000 else 1)
        for name in filter(options.only.__contains__, by_size):
            by_size[name](dataset(size), f"{size:,}", repeats)
    if "untuned" in options.only:
        untuned(dataset, fashion, options.repeats)
    if "start" in options.only:
        start(dataset(200), 3 * options.repeats)
    if "photos" in options.only:
        photos(dataset(200), options.repeats)
    if "models" in options.only:
        models(dataset(200), dataset(70_000), options.repeats)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="a folder with MNIST's IDX files")
    parser.add_argument("--fashion", type=Path, help="a folder with Fashion-MNIST's")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[200, 70_000, 700_000])
    parser.add_argument("--repeats", type=int, default=3, help="short jobs run three times as often, long ones once")
    parser.add_argument("--scratch", type=Path, help="work in this new folder and keep it, not in a temporary one")
    options = parser.parse_args()
    mnist, fashion = options.mnist.resolve(), options.fashion and options.fashion.resolve()
    # An install does this, but an editable one may compile our source in every run.
    compileall.compile_dir(Path(find_spec("mnist_tools").origin).parent, quiet=1)
    print(HEADER, "| --- | --- |" + " ---: |" * 8, sep="\n")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.scratch or Path(temporary)
        (scratch / "out").mkdir(parents=True)
        os.chdir(scratch)
        run(options, mnist, fashion)


if __name__ == "__main__":
    main()
