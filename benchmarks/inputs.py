"""Makes the benchmarks' inputs.

python benchmarks/inputs.py dataset SOURCE OUT COUNT SIDE CLASSES
python benchmarks/inputs.py photos OUT COUNT
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from mnist_tools import Dataset, Split, read_dataset, write_dataset
from mnist_tools.synthetic.paper import RULINGS
from mnist_tools.synthetic.writing import written_page


def dataset(source, out, count, side, classes):
    """The source's images, repeated or cut to `count` in all, and enlarged or relabelled if asked."""
    count, side, classes, splits = int(count), int(side), int(classes), {}
    for name, share in (("train", count - count // 7), ("test", count // 7)):
        split = read_dataset(source).splits[name]
        rows = np.arange(share) % split.count
        images, labels = split.images()[rows], split.labels[rows]
        if side != images.shape[1]:
            images = np.stack([cv2.resize(image, (side, side)) for image in images])
        splits[name] = Split.of(
            images, labels if classes == 10 else np.random.default_rng(0).integers(classes, size=share)
        )
    write_dataset(Dataset(splits), out, to="idx", gzip=True)


def photos(out, count):
    """12-megapixel JPEGs of one digit each, with as much sensor noise as makes a phone's file size."""
    Path(out).mkdir()
    grain = np.random.default_rng(0).normal(0, 2.5, (3024, 4032, 1)).astype(np.float32)
    for at in range(int(count)):
        page = written_page(f"  /  {at % 10}  / ", seed=at, size=130, ruling=RULINGS[at % 3])
        photo = np.clip(cv2.resize(page, (4032, 3024)) + grain, 0, 255).astype(np.uint8)
        cv2.imwrite(f"{out}/{at}.jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
