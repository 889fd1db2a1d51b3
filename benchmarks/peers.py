"""The usual way to do each job, and the floors: the same file work with nothing else.

    python benchmarks/peers.py JOB ARGUMENT...

Start-up is part of what is timed, so each job imports only what it needs.
"""

import gzip
import os
import struct
import sys
from io import BytesIO
from pathlib import Path

PREFIXES = {"train": "train", "test": "t10k"}


def _unpacked(folder, split):
    images, labels = (
        gzip.decompress(Path(folder, f"{PREFIXES[split]}-{part}-ubyte.gz").read_bytes())
        for part in ("images-idx3", "labels-idx1")
    )
    return memoryview(images)[16:], labels[8:], int.from_bytes(images[8:12])


def _arrays(folder, split):
    import numpy as np

    images, labels, side = _unpacked(folder, split)
    return np.frombuffer(images, np.uint8).reshape(-1, side, side), np.frombuffer(labels, np.uint8)


def _write_idx(out, split, pixels, labels):
    side = round((len(pixels) / len(labels)) ** 0.5)
    Path(out).mkdir(exist_ok=True)
    with open(f"{out}/{PREFIXES[split]}-images-idx3-ubyte", "wb") as file:
        file.write(struct.pack(">4I", 0x803, len(labels), side, side))
        file.write(pixels)
    Path(out, f"{PREFIXES[split]}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, len(labels)) + labels)


def export_pypng(source, out):
    import png

    for split in PREFIXES:
        images, labels, side = _unpacked(source, split)
        for label in set(labels):
            os.makedirs(f"{out}/{split}/{label}")
        for at, label in enumerate(labels):
            pixels = bytes(images[at * side * side : (at + 1) * side * side])
            rows = [pixels[start : start + side] for start in range(0, len(pixels), side)]
            with open(f"{out}/{split}/{label}/{at}.png", "wb") as file:
                png.Writer(side, side, greyscale=True).write(file, rows)


def export_pillow(source, out):
    for split in PREFIXES:
        for at, (label, content) in enumerate(_pngs(source, split)):
            os.makedirs(f"{out}/{split}/{label}", exist_ok=True)
            Path(out, split, str(label), f"{at}.png").write_bytes(content)


def export_floor(example, out):
    """Create the files of an earlier export, each as large as the first in its folder, with a thread a core."""
    from concurrent.futures import ThreadPoolExecutor

    def fill(folder):
        names = os.listdir(folder)
        content, target = (folder / names[0]).read_bytes(), Path(out, folder.relative_to(example))
        target.mkdir(parents=True)
        for name in names:
            descriptor = os.open(f"{target}/{name}", os.O_WRONLY | os.O_CREAT)
            os.write(descriptor, content)
            os.close(descriptor)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(fill, Path(example).glob("*/*/")))


def import_pillow(folder, out):
    from PIL import Image

    for split in PREFIXES:
        files = sorted(Path(folder, split).glob("*/*.png"))
        pixels = b"".join(Image.open(file).convert("L").tobytes() for file in files)
        _write_idx(out, split, pixels, bytes(int(file.parent.name) for file in files))


def import_floor(folder):
    for parent, _, names in os.walk(folder):
        for name in names:
            descriptor = os.open(f"{parent}/{name}", os.O_RDONLY)
            os.read(descriptor, 2**15)
            os.close(descriptor)


def to_npz(source, out):
    import numpy as np

    arrays = {split: _arrays(source, split) for split in PREFIXES}
    np.savez(out, **{f"{role}_{split}": pair[at] for split, pair in arrays.items() for at, role in enumerate("xy")})


def from_npz(source, out):
    import numpy as np

    with np.load(source) as arrays:
        for split in PREFIXES:
            _write_idx(out, split, arrays[f"x_{split}"].reshape(-1).data, arrays[f"y_{split}"].tobytes())


def to_csv(source, out):
    import pandas as pd

    Path(out).mkdir()
    for split in PREFIXES:
        images, labels = _arrays(source, split)
        table = pd.DataFrame(images.reshape(len(images), -1)).add_prefix("pixel")
        table.insert(0, "label", labels)
        table.to_csv(f"{out}/{split}.csv", index=False)


def from_csv(source, out):
    import pandas as pd

    for split in PREFIXES:
        table = pd.read_csv(f"{source}/{split}.csv", dtype="uint8").to_numpy()
        _write_idx(out, split, table[:, 1:].tobytes(), table[:, 0].tobytes())


def _pngs(source, split):
    """Each image's label and PNG file."""
    from PIL import Image

    images, labels, side = _unpacked(source, split)
    for at, label in enumerate(labels):
        image = Image.frombytes("L", (side, side), images[at * side * side : (at + 1) * side * side])
        image.save(buffer := BytesIO(), "PNG")
        yield label, buffer.getvalue()


def _write_pngs_as_idx(out, samples):
    """From each image's split, label and PNG file."""
    from PIL import Image

    columns = {split: (bytearray(), bytearray()) for split in PREFIXES}
    for split, label, content in samples:
        columns[split][0].extend(Image.open(BytesIO(content)).convert("L").tobytes())
        columns[split][1].append(int(label))
    for split, (pixels, labels) in columns.items():
        _write_idx(out, split, pixels, labels)


def to_parquet(source, out):
    import pyarrow as pa
    import pyarrow.parquet as pq

    Path(out).mkdir()
    for split in PREFIXES:
        labels, files = zip(*_pngs(source, split), strict=True)
        images = [{"bytes": content, "path": None} for content in files]
        pq.write_table(pa.table({"image": images, "label": labels}), f"{out}/{split}.parquet")


def from_parquet(source, out):
    import pyarrow.parquet as pq

    def samples():
        for split in PREFIXES:
            columns = pq.ParquetFile(next(Path(source).glob(f"{split}*.parquet"))).read().to_pydict()
            for image, label in zip(columns["image"], columns["label"], strict=True):
                yield split, label, image["bytes"]

    _write_pngs_as_idx(out, samples())


def to_zip(source, out):
    import zipfile

    with zipfile.ZipFile(out, "w") as archive:
        for split in PREFIXES:
            for at, (label, content) in enumerate(_pngs(source, split)):
                archive.writestr(f"{split}/{label}/{at}.png", content)


def from_zip(source, out):
    import zipfile

    with zipfile.ZipFile(source) as archive:
        names = [name for name in archive.namelist() if name.endswith(".png")]
        _write_pngs_as_idx(out, ((*name.split("/")[:2], archive.read(name)) for name in names))


def _add_to_tar(archive, name, content):
    member = archive.tarinfo(name)
    member.size = len(content)
    archive.addfile(member, BytesIO(content))


def to_tar(source, out):
    import tarfile

    with tarfile.open(out, "w") as archive:
        for split in PREFIXES:
            for at, (label, content) in enumerate(_pngs(source, split)):
                _add_to_tar(archive, f"{split}/{label}/{at}.png", content)


def from_tar(source, out):
    import tarfile

    with tarfile.open(source) as archive:
        members = (member for member in archive if member.name.endswith(".png"))
        _write_pngs_as_idx(out, ((*each.name.split("/")[:2], archive.extractfile(each).read()) for each in members))


def to_webdataset(source, out):
    import tarfile

    Path(out).mkdir()
    for split in PREFIXES:
        with tarfile.open(f"{out}/{split}-000000.tar", "w") as archive:
            for at, (label, content) in enumerate(_pngs(source, split)):
                _add_to_tar(archive, f"{at:08}.png", content)
                _add_to_tar(archive, f"{at:08}.cls", b"%d" % label)


def from_webdataset(source, out):
    import tarfile
    from itertools import batched

    def samples():
        for shard in sorted(Path(source).glob("*.tar")):
            with tarfile.open(shard) as archive:
                for content, label in batched((archive.extractfile(member).read() for member in archive), 2):
                    yield shard.name.partition("-")[0], label, content

    _write_pngs_as_idx(out, samples())


def _loader(kind, folder, split="train"):
    from torch.utils.data import DataLoader
    from torchvision import transforms

    return DataLoader(
        kind(f"{folder}/{split}", transforms.Compose([transforms.Grayscale(), transforms.ToTensor()])), 32, True
    )


def epoch(library, folder):
    """Print the seconds of one pass over a `DataLoader`, once the dataset is made."""
    import time
    from importlib import import_module

    batches = _loader(import_module(library).ImageFolder, folder)
    began = time.perf_counter()
    for _ in batches:
        pass
    print(time.perf_counter() - began)


def _lenet5():
    """Under the tutorial's `state_dict` keys."""
    from torch import nn

    network = nn.Sequential()
    network.cnn_layers = nn.Sequential(nn.Conv2d(1, 20, 5), nn.MaxPool2d(2), nn.Conv2d(20, 50, 5), nn.MaxPool2d(2))
    network.flatten = nn.Flatten()
    network.fc_layers = nn.Sequential(nn.Linear(800, 500), nn.ReLU(), nn.Linear(500, 10), nn.LogSoftmax(1))
    return network


def train(folder, epochs, out):
    """The PyTorch tutorial: Adam at 1e-3 and batches of 32, from torchvision's ImageFolder."""
    import torch
    from torchvision.datasets import ImageFolder

    torch.manual_seed(0)
    network, batches = _lenet5(), _loader(ImageFolder, folder)
    adam = torch.optim.Adam(network.parameters())
    for _ in range(int(epochs)):
        for images, labels in batches:
            adam.zero_grad()
            torch.nn.functional.nll_loss(network(images - 1), labels).backward()
            adam.step()
    torch.save(network.state_dict(), out)


def _trained(weights):
    import torch

    network = _lenet5().requires_grad_(False)
    network.load_state_dict(torch.load(weights))
    return network


def test(weights, folder):
    from torchvision.datasets import ImageFolder

    network, batches = _trained(weights), _loader(ImageFolder, folder, "test")
    print(sum((network(images - 1).argmax(1) == labels).sum() for images, labels in batches) / len(batches.dataset))


def _otsu(path):
    """Otsu's threshold, crop, and centre of mass."""
    import cv2
    import numpy as np

    blurred = cv2.GaussianBlur(cv2.imread(path, cv2.IMREAD_GRAYSCALE), (5, 5), 0)
    ink = cv2.threshold(blurred, 0, 255, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1]
    left, top, width, height = cv2.boundingRect(ink if ink.mean() < 128 else (ink := ~ink))
    size = [max(3, 20 * side // max(width, height)) for side in (width, height)]
    body = cv2.resize(ink[top : top + height, left : left + width], size, interpolation=cv2.INTER_AREA)
    mass = cv2.moments(body)
    shift = np.rint([[1, 0, 14 - mass["m10"] / mass["m00"]], [0, 1, 14 - mass["m01"] / mass["m00"]]])
    return cv2.warpAffine(body, shift, (28, 28))


def detect_otsu(weights, *paths):
    import torch

    network = _trained(weights)
    for path in paths:
        print(path, int(network(torch.from_numpy(_otsu(path))[None, None] / 255 - 1).argmax()))


def ingest_otsu(out, *paths):
    import cv2

    Path(out).mkdir()
    for path in paths:
        cv2.imwrite(f"{out}/{Path(path).stem}.png", _otsu(path))


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
