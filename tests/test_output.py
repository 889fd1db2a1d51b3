import errno
import os
import shutil
from itertools import count

import pytest
from helpers import dataset, files_in, labels_of, noise, put, put_idx

from mnist_tools import InputError, export_images, import_images, write_dataset
from mnist_tools.formats import file_creation, folders
from mnist_tools.formats.file_creation import create_files


def export(labels, **options):
    return write_dataset(dataset(noise(len(labels)), labels), "out", **{"to": "folders"} | options)


def test_existing_output_is_left_alone(refused, small_mnist):
    put("out/mine.txt", "mine")
    put("x.npz", "mine")
    refused(["export-images", small_mnist, "out"], "out", "--overwrite")
    refused(["convert", small_mnist, "x.npz"], "x.npz", "--overwrite")
    assert files_in(".") == {"out/mine.txt": b"mine", "x.npz": b"mine"}


def test_a_readme_alone_does_not_count(small_mnist):
    put("exported/README.md", "mine")
    export_images(small_mnist, split="test", per_class=1)
    assert files_in("exported")["README.md"] == b"mine"
    assert len(labels_of("exported", "test")) == 10


def test_overwriting_removes_only_our_files():
    export([1, 1, 2])
    put("out/notes.txt", "mine")
    mine = put("out/train/2/mine.png", noise(1)[0]).read_bytes()
    for _ in range(2):
        assert "kept 1 file that" in export([5], overwrite=True).remarks[0]
        assert set(files_in("out")) == {"mnist-tools.json", "notes.txt", "train/2/mine.png", "train/5/5_1.png"}
    assert files_in("out")["train/2/mine.png"] == mine


def test_overwriting_never_replaces_a_file_of_others():
    before = files_in(put_idx("out", noise(1), [1]))
    with pytest.raises(InputError, match="not written by mnist-tools"):
        export([2], to="idx", overwrite=True)
    assert files_in("out") == before


def test_overwriting_leaves_no_stale_split(exported):
    import_images(exported, "out")
    export([2], to="idx", overwrite=True)
    assert sorted(files_in("out")) == ["train-images-idx3-ubyte", "train-labels-idx1-ubyte"]


def test_the_source_is_never_replaced():
    export([1])
    with pytest.raises(InputError, match="source itself"):
        import_images("out", "out", overwrite=True)


def test_a_full_disk_changes_nothing(monkeypatch):
    export([1])
    before = files_in("out")

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"out: .*space"):
        patch.setattr(os, "write", full)
        export([2, 3], overwrite=True)
    assert files_in("out") == before


@pytest.fixture
def workers(monkeypatch):
    monkeypatch.setattr(folders, "_FILES_WORTH_WORKERS", 1)


def test_workers_write_what_one_process_does(monkeypatch):
    data = dataset(noise(3000), [0, 1, 2] * 1000, {0: "é 数", 1: "a", 2: "-I"})
    write_dataset(data, "many", to="folders")
    monkeypatch.setattr(folders, "_FILES_WORTH_WORKERS", 10**9)
    write_dataset(data, "one", to="folders")
    assert len(files_in("many")) == 3001
    assert files_in("many") == files_in("one")


@pytest.mark.parametrize("later_batches", [0, 20])
def test_a_workers_error_reaches_the_caller(later_batches):
    later = [[(f"{at}-{half}", bytes(2**17)) for half in "ab"] for at in range(later_batches)]
    with pytest.raises(FileNotFoundError) as error:
        create_files("./", [[("missing/a", b"a"), ("z", b"z")], *later], workers=2)
    assert error.value.filename == "./missing/a"


def test_a_worker_that_dies_silently_fails_the_export(workers, monkeypatch):
    monkeypatch.setattr(file_creation, "__file__", str(put("dying.py", "import os; os._exit(9)")))
    with pytest.raises(InputError, match=r"out: could not be written .*status 9"):
        export([1, 2])
    assert os.listdir() == ["dying.py"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("to", ["folders", "idx"])
def test_death_at_any_rename_leaves_the_old_or_the_new(monkeypatch, to):
    rename, seen = os.rename, set()
    for fatal in count():
        shutil.rmtree("out", ignore_errors=True)
        export([1, 2], to=to)
        calls = count()

        def dying(*paths, calls=calls, fatal=fatal):
            if next(calls) == fatal:
                raise Killed
            rename(*paths)

        with monkeypatch.context() as patch:
            patch.setattr(os, "rename", dying)
            patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # a killed process cleans nothing up
            try:
                export([7, 8, 9], to=to, overwrite=True)
                break
            except Killed:
                pass
        seen.add(tuple(labels_of("out")))
        export([4], to=to, overwrite=True)
        assert [name for name in os.listdir("out") if name.startswith(".")] == [".mnist-tools-written"]
    assert seen == {(1, 2), (7, 8, 9)}


def test_ctrl_c_leaves_nothing(workers):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export([1, 2], progress=interrupt)
    assert os.listdir() == []
