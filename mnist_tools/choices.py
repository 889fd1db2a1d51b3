"""The values that options take. They stand apart so that `--help` imports nothing heavy."""

from typing import Literal

Container = Literal["idx", "folders", "zip", "tar", "npz", "csv", "parquet", "webdataset"]
ImageFormat = Literal["png", "bmp", "pgm", "tiff", "webp", "jpg"]
Layout = Literal["folders", "flat"]
Architecture = Literal["lenet5", "tanh-cnn"]
OptimiserName = Literal["muon", "adam", "sgd"]
Paper = Literal["a4", "letter"]
DatasetName = Literal[
    "mnist",
    "fashion-mnist",
    "kmnist",
    "qmnist",
    "emnist-balanced",
    "emnist-byclass",
    "emnist-bymerge",
    "emnist-digits",
    "emnist-letters",
    "emnist-mnist",
]
