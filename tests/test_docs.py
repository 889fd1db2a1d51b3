"""Every `sh` and `python` block in the docs runs, a page at a time. `console` blocks need a network or an hour."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from helpers import dataset, digits, photo, put

from mnist_tools import write_dataset
from mnist_tools.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
EXAMPLES = {name: re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL) for name, text in PAGES.items()}


@pytest.mark.parametrize("page", sorted(name for name, blocks in EXAMPLES.items() if blocks))
def test_examples_run(cli, small_mnist, page):
    shutil.copytree(small_mnist, "data")
    images, labels = digits(6)
    write_dataset(dataset(images, labels), "train.csv")
    write_dataset(dataset(images, None), "test.csv")
    photo("page.jpg", "0123/4567")
    for at, letter in enumerate("AB"):
        put(f"letters/{letter}/1.png", images[at])
        photo(f"photos/{at}_a.jpg", str(at))
    for language, code in EXAMPLES[page]:
        if language == "python":
            exec(code, {})
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "mnist-tools"
            cli(*arguments)


def test_every_command_is_documented():
    assert all(f"| `{command}" in PAGES["commands.md"] for command in typer.main.get_command(app).commands)


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"^python3 .*pytest$", PAGES["README.md"], re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text()
