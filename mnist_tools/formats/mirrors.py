"""Where MNIST and its relatives are published, with the md5 of each file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from mnist_tools.choices import DatasetName


@dataclass(frozen=True)
class Publication:
    mirrors: Sequence[str]
    checksums: Mapping[str, str]


def _four(names: Sequence[str], checksums: str) -> dict[str, str]:
    return dict(zip(names, checksums.split(), strict=True))


_MNIST = [f"{split}-{part}-ubyte.gz" for split in ("train", "t10k") for part in ("images-idx3", "labels-idx1")]
_QMNIST = [
    f"qmnist-{split}-{part}.gz" for split in ("train", "test") for part in ("images-idx3-ubyte", "labels-idx2-int")
]
_EMNIST = Publication(
    ["https://biometrics.nist.gov/cs_links/EMNIST/"], {"gzip.zip": "58c8d27c78d21e728a6bc7b3cc06412e"}
)

PUBLICATIONS = {
    "mnist": Publication(
        ["https://ossci-datasets.s3.amazonaws.com/mnist/", "http://yann.lecun.com/exdb/mnist/"],
        _four(
            _MNIST,
            "f68b3c2dcbeaaa9fbdd348bbdeb94873 d53e105ee54ea40749a09fcbcd1e9432 "
            "9fb629c4189551a2d022fa330f9573f3 ec29112dd5afa0611ce80d1b7f02629c",
        ),
    ),
    "fashion-mnist": Publication(
        ["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"],
        _four(
            _MNIST,
            "8d4fb7e6c68d591d4c3dfef9ec88bf0d 25c81989df183df01b3e8a0aad5dffbe "
            "bef4ecab320f06d8554ea6380940ec79 bb300cfdad3c16e7a12a480ee83cd310",
        ),
    ),
    "kmnist": Publication(
        ["http://codh.rois.ac.jp/kmnist/dataset/kmnist/"],
        _four(
            _MNIST,
            "bdb82020997e1d708af4cf47b453dcf7 e144d726b3acfaa3e44228e80efcd344 "
            "5c965bf0a639b31b8f53240b1b52f4d7 7320c461ea6c1c855c0b718fb2a4b134",
        ),
    ),
    "qmnist": Publication(
        ["https://raw.githubusercontent.com/facebookresearch/qmnist/master/"],
        _four(
            _QMNIST,
            "ed72d4157d28c017586c42bc6afe6370 0058f8dd561b90ffdd0f734c6a30e5e4 "
            "1394631089c404de565df7b7aeaf9412 5b5b05890a5e13444e108efe57b788aa",
        ),
    ),
} | {name: _EMNIST for name in get_args(DatasetName) if name.startswith("emnist-")}
