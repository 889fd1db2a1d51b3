import subprocess
import sys
from pathlib import Path

import pytest
import typer

import mnist_tools
from mnist_tools.cli.app import app

COMMANDS = list(typer.main.get_command(app).commands)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_an_example_and_a_documented_function(cli, command):
    assert f"Example: mnist-tools {command}" in cli(command, "--help").out
    assert getattr(mnist_tools, command.replace("-", "_")).__doc__


def test_version(cli):
    assert cli("--version").out == f"mnist-tools {mnist_tools.__version__}\n"


@pytest.mark.parametrize("arguments", ["train", "convert", "export-images --format gif", "export-images --per-class 0"])
def test_wrong_usage_has_status_2(cli, arguments):
    assert "Usage:" in cli(*arguments.split(), status=2).err


def test_choices_ignore_case(cli, small_mnist):
    cli("convert", small_mnist, "out", "--to", "Folders", "--format", "BMP", "--layout", "FLAT", "--per-class", 1)
    assert Path("out/train/5_1.bmp").read_bytes().startswith(b"BM")


def test_progress_shows_only_on_a_terminal(cli, small_mnist, monkeypatch):
    assert cli("export-images", small_mnist, "quiet").err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Writing train" in cli("export-images", small_mnist, "loud").err


def test_a_name_cannot_break_a_line_or_move_the_cursor(refused):
    refused(["inspect", "a\n\x1b[2Jb"], "a\\n\\x1b[2Jb")


@pytest.mark.parametrize(
    ("arguments", "status", "out", "err"),
    [
        ("--version", 0, "mnist-tools", ""),
        ("detect gone.jpg --json", 1, '"error"', "gone.jpg"),
        ("train", 2, "", "Usage"),
    ],
)
def test_the_process_keeps_its_status_and_buffered_output(arguments, status, out, err):
    done = subprocess.run([sys.executable, "-m", "mnist_tools", *arguments.split()], capture_output=True, text=True)
    assert (done.returncode, out in done.stdout, err in done.stderr) == (status, True, True)


def test_demo_as_a_process_says_nothing_on_stderr():
    done = subprocess.run([sys.executable, "-m", "mnist_tools", "demo"], capture_output=True, text=True, check=True)
    out = done.stdout
    assert done.stderr == ""
    assert "reads 20485/92630" in out
    assert "Look in demo" in out
    assert mnist_tools.test("demo/exported", model="demo/model.pt").accuracy > 0.95
    assert Path("demo/explained/1-note.png").exists()
