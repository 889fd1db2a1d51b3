"""The `mnist-tools` program."""

import sys
from typing import Annotated

import typer

from mnist_tools import __version__
from mnist_tools.cli import datasets, models, photos
from mnist_tools.cli.console import end_progress, say, show
from mnist_tools.errors import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    models.demo,
    datasets.download,
    datasets.export_images,
    datasets.import_images,
    datasets.convert,
    datasets.inspect,
    photos.ingest_photos,
    photos.sheet,
    models.train,
    models.test,
    photos.detect,
    models.export_model,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"mnist-tools {__version__}")
        raise typer.Exit


def _show_help(context: typer.Context, wanted: bool) -> None:
    if wanted:
        typer.echo(context.get_help())
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
    # Typer's own option loads Pydantic when it is absent, which doubles the time of `COMMAND --help`.
    wants_help: Annotated[
        bool, typer.Option("--help", callback=_show_help, help="Show this message and exit.")
    ] = False,
) -> None:
    """MNIST files to image folders and back, photos to MNIST-style images, and a LeNet5 that reads them.

    Example: mnist-tools demo
    """


def run(arguments: list[str] | None = None) -> None:
    """Run a command and exit with its status."""
    try:
        app(arguments, prog_name="mnist-tools")
    except InputError as error:
        say(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
    finally:
        end_progress()
