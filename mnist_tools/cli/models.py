"""Commands that train, score and export models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mnist_tools
from mnist_tools.choices import Architecture, OptimiserName
from mnist_tools.cli import options
from mnist_tools.cli.console import progress, say, say_all, show, show_json
from mnist_tools.wording import counted

_ADAPTS = "[default: suits the data]"


def demo(
    out: Annotated[Path, Argument(help="The folder to write.")] = Path("demo"), overwrite: options.Overwrite = False
) -> None:
    """Run the whole pipeline offline, on a sample of MNIST.

    Example: mnist-tools demo my-demo
    """
    mnist_tools.demo(out, overwrite=overwrite, progress=progress, say=show)
    show(f"Look in {out}: explained/, my-digits/contact-sheet-1.png, curves.png, confusion.png and mistakes.png")


def train(
    from_folder: options.FromFolder = None,
    from_idx: options.FromIdx = None,
    out: Annotated[Path, Option(help="The model file to write.")] = Path("model.pt"),
    arch: Annotated[Architecture | None, Option(case_sensitive=False, help="The network. [default: lenet5]")] = None,
    init: Annotated[str | None, Option(metavar="MODEL", help="Fine-tune this model file, or 'bundled'.")] = None,
    epochs: Annotated[int | None, Option(min=0, help=f"Passes over the data. {_ADAPTS}")] = None,
    per_class: options.PerClass = None,
    validation: Annotated[
        float | None, Option(min=0, max=0.5, help="The share to hold out. [default: 0.15 where there is no test split]")
    ] = None,
    optimiser: Annotated[
        OptimiserName | None, Option("--optimiser", "--optimizer", case_sensitive=False, help="[default: muon]")
    ] = None,
    learning_rate: Annotated[float | None, Option("--learning-rate", "--lr", min=1e-12, help=_ADAPTS)] = None,
    batch_size: Annotated[int | None, Option(min=1, help=_ADAPTS)] = None,
    plain: Annotated[
        bool, Option("--plain", help="As the tutorials: no augmentation, smoothing, weight decay or schedule.")
    ] = False,
    seed: Annotated[int, Option(min=0, max=2**63 - 1, help="The same seed on one machine gives the same model.")] = 0,
    device: options.Device = "auto",
    curves: Annotated[Path | None, Option(metavar="PNG", help="Draw the loss and accuracy curves.")] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a classifier on image folders, photos or any dataset.

    Example: mnist-tools train --from-folder my-digits --init bundled --out mine.pt
    """
    sources = options.sources(from_folder, from_idx)  # wrong usage is told before torch loads
    trained = mnist_tools.train(
        sources,
        out,
        arch=arch,
        init=init,
        epochs=epochs,
        per_class=per_class,
        validation=validation,
        optimiser=optimiser,
        learning_rate=learning_rate,
        batch_size=batch_size,
        plain=plain,
        seed=seed,
        device=device,
        curves=curves,
        overwrite=overwrite,
        progress=progress,
        say=say,
    )
    if as_json:
        show_json(vars(trained) | {"path": str(trained.path)})
        return
    for split, accuracy in trained.accuracies.items():
        show(f"Accuracy on {trained.counts[split]:,} {split} images: {accuracy:.2%}")
    show(f"Wrote {trained.path} after {trained.seconds:.1f} s of training")


def test(
    from_folder: options.FromFolder = None,
    from_idx: options.FromIdx = None,
    model: options.ModelFile = None,
    split: options.SplitName = None,
    per_class: options.PerClass = None,
    per_sample: Annotated[
        bool, Option("--per-sample", help="Print each image's label, prediction and probability.")
    ] = False,
    confusion: Annotated[Path | None, Option(metavar="PNG", help="Draw the confusion matrix.")] = None,
    mistakes: Annotated[Path | None, Option(metavar="PNG", help="Draw the most confident mistakes.")] = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Score a model, on the test split where there is one.

    Example: mnist-tools test --from-folder exported --model model.pt --mistakes mistakes.png
    """
    result = mnist_tools.test(
        options.sources(from_folder, from_idx),
        model=model,
        split=split,
        per_class=per_class,
        confusion=confusion,
        mistakes=mistakes,
        device=device,
        overwrite=overwrite,
        progress=progress,
    )
    say_all([*result.remarks, f"Tested the split {', '.join(result.splits)} on {result.device}"])
    if as_json:
        show_json({name: value for name, value in vars(result).items() if per_sample or name != "samples"})
        return
    for each in result.samples if per_sample else []:
        predicted = each.predicted or "nothing"
        show(f"{each.name}\ttrue {each.true}\tpredicted {predicted}\tprobability {each.probability:.4f}")
    show(f"Accuracy: {result.accuracy:.2%} of {counted(result.count, 'image')}")
    for name, score in result.classes.items():
        show(f"  {name}: {score.accuracy:.2%} of {score.count:,}")


def export_model(
    model: Annotated[str, Argument(help="A model file, or 'bundled'.")],
    out: Annotated[Path, Argument(help="A .onnx file, or a .pt file for the PyTorch tutorial's own class.")],
    short_keys: Annotated[bool, Option("--short-keys", help="Name the layers conv1, conv2, fc1 and fc2.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a model as ONNX or as a plain state_dict.

    Example: mnist-tools export-model model.pt model.onnx
    """
    mnist_tools.export_model(model, out, short_keys=short_keys, overwrite=overwrite)
    show(f"Wrote {out}")
