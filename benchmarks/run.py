"""Times each feature beside its peer, as whole processes taken in turn, and prints Markdown tables.

    python benchmarks/run.py data --fashion fashion

Needs Linux or macOS, for each process's peak memory.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS, INPUTS = [sys.executable, HERE / "peers.py"], [sys.executable, HERE / "inputs.py"]
CLI = [Path(sys.executable).with_name("mnist-tools")]
GROUPS = ["folders", "tables", "loader", "start", "photos", "train"]
_numbers = count()


def api(call):
    return [sys.executable, "-c", f"import mnist_tools; mnist_tools.{call}"]


def measure(command):
    """Seconds, peak megabytes and output. "OUT" in the command stands for a new path."""
    words = [str(word).replace("OUT", f"out/{next(_numbers)}") for word in command]
    os.sync()  # or one command pays for writing out the files of the one before
    began = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed:\n{output}")
    return time.perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6), output


def compare(job, size, repeats, peer, cli=None, python=None, floor=None, *, self_timed=False):
    commands = {"peer": peer, "cli": cli, "api": python, "floor": floor}
    runs = {name: [] for name, command in commands.items() if command}
    for _ in range(repeats):
        for name, results in runs.items():
            seconds, megabytes, output = measure(commands[name])
            results.append((float(output) if self_timed else seconds, megabytes))
    seconds = {name: statistics.median(run[0] for run in results) for name, results in runs.items()}
    ours = "cli" if cli else "api"
    ratio = statistics.median(theirs[0] / own[0] for theirs, own in zip(runs["peer"], runs[ours], strict=True))
    cells = [job, size, *(f"{seconds[name]:.2f}" if name in seconds else "" for name in commands), f"{ratio:.1f}x"]
    cells += [f"{max(run[1] for run in runs[name]):.0f}" for name in ("peer", ours)]
    print("|", " | ".join(cells), "|", flush=True)


def prepared(path, *command):
    if not Path(path).exists():
        measure(command)
    return path


def exported(source):
    return prepared(f"{source}-png", *CLI, "export-images", source, f"{source}-png")


def folders(source, name, repeats):
    images = exported(source)
    ours = [*CLI, "export-images", source, "OUT"], api(f"export_images({source!r}, 'OUT')")
    compare(
        "export", name, repeats, [*PEERS, "export-pypng", source, "OUT"], *ours, [*PEERS, "export-floor", images, "OUT"]
    )
    ours = [*CLI, "import-images", images, "OUT"], api(f"import_images({images!r}, 'OUT')")
    compare("import", name, repeats, [*PEERS, "import-pillow", images, "OUT"], *ours, [*PEERS, "import-floor", images])


def tables(source, name, repeats):
    for kind in ("npz", "csv", "parquet"):
        suffix = ".npz" if kind == "npz" else ""
        table = prepared(f"{source}-{kind}{suffix}", *CLI, "convert", source, f"{source}-{kind}{suffix}", "--to", kind)
        for way, start, out, to in (("to", source, f"OUT{suffix}", kind), ("from", table, "OUT", "idx")):
            ours = [*CLI, "convert", start, out, "--to", to], api(f"convert({start!r}, {out!r}, to={to!r})")
            compare(f"{way} {kind}", name, repeats, [*PEERS, f"{way}-{kind}", start, out], *ours)


def loader(source, name, repeats):
    theirs, ours = ([*PEERS, "epoch", library, exported(source)] for library in ("torchvision.datasets", "mnist_tools"))
    compare("`DataLoader` epoch", name, repeats, theirs, python=ours, self_timed=True)


def start(small, repeats):
    compare("`--help`", "", repeats, [sys.executable, "-c", "import typer"], [*CLI, "--help"])
    imports = [
        sys.executable,
        "-c",
        "import typer, pydantic.type_adapter, numpy, cv2, isal.igzip, zlib_ng",
    ]  # typer parses with pydantic
    compare(
        "inspect", "200", repeats, imports, [*CLI, "inspect", exported(small)], api(f"inspect({exported(small)!r})")
    )


def photos(small, repeats):
    weights = prepared("wb.pt", *PEERS, "train", exported(small), 1, "wb.pt")
    files = sorted(map(str, Path(prepared("photos", *INPUTS, "photos", "photos", 100)).iterdir()))
    for chosen in (files[:1], files):
        ours = [*CLI, "detect", *chosen], api(f"detect({chosen!r})")
        compare("detect", f"{len(chosen)} of 12 MP", repeats, [*PEERS, "detect-otsu", weights, *chosen], *ours)


def train(source):
    images = exported(source)
    for job, theirs, ours in (("train, 1 epoch", 1, 1), ("train, default against 2 epochs", 2, None)):
        command = [*CLI, "train", "--from-folder", images, "--out", "OUT", "--device", "cpu"]
        call = api(f"train({images!r}, 'OUT', epochs={ours}, device='cpu')")
        compare(
            job, "70,000", 1, [*PEERS, "train", images, theirs, "OUT"], command + ["--epochs", ours] * bool(ours), call
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="a folder with MNIST's IDX files")
    parser.add_argument("--fashion", type=Path, help="a folder with Fashion-MNIST's")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[200, 70_000, 700_000])
    parser.add_argument("--repeats", type=int, default=3, help="sets of over 100,000 images and training run once")
    options = parser.parse_args()
    mnist, fashion = options.mnist.resolve(), options.fashion and options.fashion.resolve()

    def dataset(size, source=mnist, side=28, classes=10):
        path = f"{'mnist' if source == mnist else 'fashion'}-{size}-{side}-{classes}"
        return prepared(path, *INPUTS, "dataset", source, path, size, side, classes)

    print("| Job | Images | Peer, s | Command, s | API, s | Floor, s | Ratio | Peer, MB | Ours, MB |")
    print("| --- | --- |" + " ---: |" * 7)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.mkdir("out")
        for size in options.sizes:
            for group in (folders, tables, loader):
                if group.__name__ in options.only:
                    group(dataset(size), f"{size:,}", options.repeats if size <= 100_000 else 1)
                if size > 100_000:  # millions of files would exhaust some disks' inodes
                    shutil.rmtree("out")
                    os.mkdir("out")
        if "folders" in options.only and 70_000 in options.sizes:
            folders(dataset(70_000, classes=62), "70,000 in 62 classes", 1)
            folders(dataset(7_000, side=128), "7,000 of 128x128", 1)
            if fashion:
                folders(dataset(70_000, fashion), "Fashion-MNIST", 1)
        if "start" in options.only:
            start(dataset(200), 3 * options.repeats)
        if "photos" in options.only:
            photos(dataset(200), options.repeats)
        if "train" in options.only:
            train(dataset(70_000))


if __name__ == "__main__":
    main()
