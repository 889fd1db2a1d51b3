"""MNIST files to image folders and back, phone photos to MNIST-style images, and a LeNet5 that reads them.

Each name is imported when it is first used, so that converting files never loads torch.
"""

__lazy_modules__ = [
    "mnist_tools.commands.conversion",
    "mnist_tools.commands.demonstration",
    "mnist_tools.commands.detection",
    "mnist_tools.commands.downloading",
    "mnist_tools.commands.evaluation",
    "mnist_tools.commands.ingestion",
    "mnist_tools.commands.inspection",
    "mnist_tools.commands.model_export",
    "mnist_tools.commands.sheets",
    "mnist_tools.commands.training",
    "mnist_tools.dataset",
    "mnist_tools.formats.reading",
    "mnist_tools.formats.writing",
    "mnist_tools.learning.image_folder",
    "mnist_tools.learning.model",
]

from mnist_tools.commands.conversion import convert, export_images, import_images
from mnist_tools.commands.demonstration import demo
from mnist_tools.commands.detection import detect
from mnist_tools.commands.downloading import download
from mnist_tools.commands.evaluation import test
from mnist_tools.commands.ingestion import ingest_photos
from mnist_tools.commands.inspection import inspect
from mnist_tools.commands.model_export import export_model
from mnist_tools.commands.sheets import sheet
from mnist_tools.commands.training import train
from mnist_tools.dataset import Dataset, Split
from mnist_tools.errors import InputError
from mnist_tools.formats.reading import read_dataset
from mnist_tools.formats.writing import write_dataset
from mnist_tools.learning.image_folder import ImageFolder
from mnist_tools.learning.model import load_model

__version__ = "0.1.0"
__all__ = [
    "Dataset",
    "ImageFolder",
    "InputError",
    "Split",
    "convert",
    "demo",
    "detect",
    "download",
    "export_images",
    "export_model",
    "import_images",
    "ingest_photos",
    "inspect",
    "load_model",
    "read_dataset",
    "sheet",
    "test",
    "train",
    "write_dataset",
]
