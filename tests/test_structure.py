import ast
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import photo

import mnist_tools
from mnist_tools.classifier import ASSETS

PACKAGE = Path(mnist_tools.__file__).parent
# Each part may import itself and the parts before it. "" stands for the other modules at the top of the package.
LAYERS = ["", "formats", "photos", "samples", "synthetic", "figures", "learning", "commands", "cli"]
MODULES = [path for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE or not path.name.startswith("__")]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def layer(parts):
    return LAYERS.index(parts[0]) if parts and parts[0] in LAYERS else 0


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.relative_to(PACKAGE).as_posix())
def test_imports_run_one_way_and_only_learning_imports_torch(path):
    own = layer(path.relative_to(PACKAGE).with_suffix("").parts)
    for top, *rest in (name.split(".") for name in imports_of(path)):
        assert top != "mnist_tools" or layer(rest) <= own
        assert top not in ("torch", "torchvision") or LAYERS[own] == "learning"


def test_the_source_parses_as_python_3_12():
    assert all(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 12)) for path in MODULES)


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        ("--help", {"torch", "numpy", "cv2", "pydantic"}),
        ("train --help", {"torch", "numpy", "cv2", "pydantic"}),
        ("export-images IDX out", {"torch", "cv2", "pyarrow"}),
        ("import-images FOLDER out", {"torch", "cv2", "pyarrow"}),
        ("convert IDX x.parquet", {"torch", "pandas"}),
        ("inspect FOLDER", {"torch", "matplotlib", "PIL"}),
        ("test --from-folder FOLDER", {"torch", "matplotlib"}),
        ("detect 7_a.jpg --explain why", {"torch", "matplotlib"}),
        ("ingest-photos 7_a.jpg --out out", {"torch", "matplotlib"}),
        ("sheet a.pdf", {"torch", "matplotlib"}),
    ],
)
def test_commands_load_only_what_they_need(arguments, unused, small_mnist, exported):
    photo("7_a.jpg", "7")
    words = [{"IDX": small_mnist, "FOLDER": exported}.get(word, word) for word in arguments.split()]
    script = "import sys\ntry: import mnist_tools.__main__\nfinally: print(*sys.modules)"
    loaded = set(
        subprocess.run(
            [sys.executable, "-c", script, *words], capture_output=True, text=True, check=True
        ).stdout.split()
    )
    assert "typer" in loaded
    assert not loaded & unused


def test_assets_stay_small():
    sizes = {path.name: path.stat().st_size for path in ASSETS.iterdir()}
    assert sizes.pop("mnist-sample.npz") < 1_000_000
    assert sum(sizes.values()) < 5_000_000
