import hashlib
import os
import socket
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import files_in, labels_of, noise, put, put_idx

from mnist_tools import InputError, download
from mnist_tools.formats.mirrors import PUBLICATIONS, Publication


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture
def publish(server, monkeypatch):
    def call(name, files, *folders):
        checksums = {file: hashlib.md5(content).hexdigest() for file, content in files.items()}
        monkeypatch.setitem(PUBLICATIONS, name, Publication([f"{server}/{folder}" for folder in folders], checksums))

    return call


def test_mirrors_are_tried_in_turn_and_a_second_run_fetches_nothing(cli, publish):
    files = files_in(put_idx("site/good", noise(2), [4, 2], gz=True))
    put_idx("site/corrupt", noise(1), [1], gz=True)
    publish("mnist", files, "missing", "corrupt", "good")
    put("data/README.md", "Datasets land here.")
    cli("download")
    assert labels_of("data") == [4, 2]
    publish("mnist", files, "missing")
    assert len(download()) == 2


def test_a_failure_leaves_no_file(publish):
    files = files_in(put_idx("site/half", noise(2), [4, 2], gz=True))
    put(f"site/half/{list(files)[-1]}", "<html>")
    publish("mnist", files, "half")
    with pytest.raises(InputError, match="wrong checksum"):
        download()
    assert os.listdir() == ["site"]


def test_a_silent_server_times_out(server):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(InputError, match="timed out"):
        download(mirrors=[f"http://127.0.0.1:{silent.getsockname()[1]}"], timeout=0.1)


def test_emnist_keeps_the_chosen_set(publish):
    put_idx("gzip", noise(1), [26], "emnist-letters-train", gz=True)
    put_idx("gzip", noise(1), [1], "emnist-digits-train", gz=True)
    with zipfile.ZipFile(put("site/nist/gzip.zip", b""), "w") as archive:
        for path in Path("gzip").iterdir():
            archive.write(path)
    publish("emnist-letters", files_in("site/nist"), "nist")
    assert len(download("emnist-letters")) == 2
    assert labels_of("data") == [26]
