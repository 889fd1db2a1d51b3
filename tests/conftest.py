import json
from dataclasses import dataclass

import pytest
from helpers import digits, put_idx
from hypothesis import HealthCheck, settings

import mnist_tools
from mnist_tools.cli.app import run

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    def call(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            run(list(map(str, arguments)))
        outcome = Outcome(stop.value.code or 0, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return call


@pytest.fixture
def refused(cli):
    """Run a command that must fail with one line that holds all of these words."""

    def call(arguments, *words):
        error = cli(*arguments, status=1).err
        assert error.count("\n") == 1
        assert all(word in error for word in words), error

    return call


@pytest.fixture(scope="session")
def small_mnist(tmp_path_factory):
    folder = put_idx(tmp_path_factory.mktemp("mnist"), *digits(30), gz=True)
    return put_idx(folder, *digits(10, "test"), "t10k", gz=True)


@pytest.fixture(scope="session")
def exported(small_mnist, tmp_path_factory):
    return mnist_tools.export_images(small_mnist, tmp_path_factory.mktemp("exported")).path


@pytest.fixture(scope="session")
def model(exported, tmp_path_factory):
    return mnist_tools.train(exported, tmp_path_factory.mktemp("model") / "model.pt", epochs=8).path
