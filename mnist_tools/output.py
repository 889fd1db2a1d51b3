"""Output that appears whole or not at all, and never at the cost of a file that we did not write.

All is written under a hidden name first. A new file or folder then takes its place by one rename. An existing
folder stays where it is, since it may be a shell's directory or a mount: one rename commits the new content,
and `finish_swap` moves it in, at the next read or write if this process dies first.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mnist_tools.errors import InputError, StrPath, blaming
from mnist_tools.files import is_clutter
from mnist_tools.wording import counted

_RECORD = ".mnist-tools-written"
_SWAP = ".mnist-tools-swap"
_PARTIAL = ".partial-"


def check_file_is_free(path: StrPath, overwrite: bool) -> None:
    if Path(path).is_dir():
        raise InputError(path, "is a folder; name a file")
    if os.path.lexists(path) and not overwrite:
        raise InputError(path, "already exists; choose another name or pass --overwrite")


def check_figure_is_free(path: StrPath | None, overwrite: bool) -> None:
    """Fail before the work that leads to a figure, not after it."""
    if path is not None:
        if Path(path).suffix.lower() not in (".png", ".jpg", ".pdf"):
            raise InputError(path, "must end in .png, .jpg or .pdf")
        check_file_is_free(path, overwrite)


@contextmanager
def _workspace(parent: Path, out: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{out.name[:100]}{_PARTIAL}"
    work = parent / f"{prefix}{os.urandom(4).hex()}"
    for name in os.listdir(parent):
        if name.startswith(prefix):
            # Left by a killed run. Were that run alive, the rename makes it fail rather than finish with holes.
            shutil.rmtree((parent / name).rename(work))
    (work / "old").mkdir(parents=True)
    try:
        yield work
    except OSError as error:
        if error.filename is not None and not str(error.filename).startswith(str(work)):
            raise
        raise InputError(out, f"could not be written ({error.strerror or error}); nothing was changed") from error
    finally:
        shutil.rmtree(work, ignore_errors=True)


@contextmanager
def new_file(path: StrPath, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` if the block succeeds."""
    check_file_is_free(path, overwrite)
    out = Path(path).resolve()
    with _workspace(out.parent, out) as work:
        yield work / "old" / out.name
        check_file_is_free(path, overwrite)
        (work / "old" / out.name).replace(out)


@contextmanager
def new_folder(path: StrPath, overwrite: bool = False, remarks: list[str] | None = None) -> Iterator[Path]:
    """Yield a folder to fill, whose content replaces our earlier output in `path` if the block succeeds."""
    out = Path(path).resolve()
    if exists := out.exists():
        if not out.is_dir():
            raise InputError(path, "is a file; name a folder")
        finish_swap(out)
        if not overwrite and any(not is_clutter(name) and name != "README.md" for name in os.listdir(out)):
            raise InputError(path, "is not empty; choose another folder or pass --overwrite")
    with _workspace(out if exists else out.parent, out) as work:
        new = work / "new"
        new.mkdir()
        yield new
        (work / "old").stat()  # gone if another run took the workspace
        (new / _RECORD).write_text(json.dumps(_list_files(new)), encoding="utf-8")
        if not exists:
            new.rename(out)
            return
        replaced, kept = _carry_over_others_files(out, new)
        if kept and remarks is not None:
            remarks.append(
                f"{path}: kept {counted(len(kept), 'file')} that mnist-tools did not write there, such as {kept[0]}"
            )
        (work / "replaced.json").write_text(json.dumps(replaced), encoding="utf-8")
        work.rename(out / _SWAP)
    finish_swap(out)


@contextmanager
def adding_to(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, whose files join those in `path` if the block succeeds. Their names must be new."""
    out = path.resolve()
    with _workspace(out if out.exists() else out.parent, out) as work:
        new = work / "old"
        yield new
        if not out.exists():
            new.rename(out)
            return
        for folder, names in _list_files(new).items():
            (out / folder).mkdir(exist_ok=True)
            for name in names:
                check_file_is_free(out / folder / name, overwrite=False)
                (new / folder / name).rename(out / folder / name)


def finish_swap(out: Path) -> None:
    """Move committed content into `out`. Every step is safe to repeat."""
    swap = out / _SWAP
    plan = swap / "replaced.json"
    if plan.exists():
        for name in set(json.loads(plan.read_bytes())) & set(os.listdir(out)):
            (out / name).rename(swap / "old" / name)
        plan.unlink()
    for entry in sorted(swap.glob("new/*")):
        entry.rename(out / entry.name)
    shutil.rmtree(swap, ignore_errors=True)


def _list_files(root: Path, inside: str = "") -> dict[str, list[str]]:
    """File names by folder. Links count as files."""
    listing: dict[str, list[str]] = {inside: []}
    with os.scandir(root / inside) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                listing |= _list_files(root, f"{inside}{entry.name}/")
            else:
                listing[inside].append(entry.name)
    return listing


def _carry_over_others_files(out: Path, new: Path) -> tuple[list[str], list[str]]:
    """Copy into `new` what others put in the entries that it replaces. Gives those entries and the copied files."""
    record = out / _RECORD
    with blaming(record, "is damaged; delete it", ValueError, TypeError, AttributeError):
        written = json.loads(record.read_bytes()) if record.exists() else {}
        ours = {folder + name for folder, names in written.items() for name in [*names, ""]} | {_RECORD}
    wanted = {name.casefold() for name in [*(path.partition("/")[0] for path in ours), *os.listdir(new)]}
    replaced = [name for name in os.listdir(out) if name.casefold() in wanted]
    kept = []
    for top in replaced:
        is_folder = (out / top).is_dir() and not (out / top).is_symlink()
        for folder, names in (_list_files(out, f"{top}/") if is_folder else {"": [top]}).items():
            for name in sorted(name for name in names if folder + name not in ours):
                if os.path.lexists(new / folder / name):
                    raise InputError(
                        out / folder / name, "was not written by mnist-tools; move it or choose another folder"
                    )
                (new / folder).mkdir(parents=True, exist_ok=True)
                shutil.copy2(out / folder / name, new / folder / name, follow_symlinks=False)
                kept += [] if is_clutter(name) else [folder + name]
    return replaced, kept
