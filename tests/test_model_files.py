import json
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
import torch
from helpers import digits, put
from torch import nn

from mnist_tools import export_model, load_model, train
from mnist_tools.photos.bundled import BundledClassifier

IMAGES = digits(3, "test")[0]


class Tutorial(nn.Module):
    def __init__(self):
        super().__init__()
        self.cnn_layers = nn.Sequential(nn.Conv2d(1, 20, 5), nn.MaxPool2d(2), nn.Conv2d(20, 50, 5), nn.MaxPool2d(2))
        self.fc_layers = nn.Sequential(nn.Linear(800, 500), nn.ReLU(), nn.Linear(500, 10), nn.LogSoftmax(1))

    def forward(self, x):
        return self.fc_layers(self.cnn_layers(x).flatten(1))


class TutorialWithShortKeys(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.conv2 = nn.Conv2d(1, 20, 5), nn.Conv2d(20, 50, 5)
        self.fc1, self.fc2 = nn.Linear(800, 500), nn.Linear(500, 10)

    def forward(self, x):
        x = torch.max_pool2d(self.conv2(torch.max_pool2d(self.conv1(x), 2)), 2)
        return self.fc2(self.fc1(x.flatten(1)).relu()).relu().log_softmax(1)


@torch.no_grad()
def tutorial_probabilities(network):
    return network(torch.from_numpy(IMAGES)[:, None] / 255 - 1).exp().numpy()


@pytest.mark.parametrize("kind", [Tutorial, TutorialWithShortKeys])
def test_the_tutorials_weights_predict_the_same(kind, exported):
    network = kind()
    torch.save(network.state_dict(), "wb.pt")
    train(exported, "copy.pt", init="wb.pt", epochs=0)
    for path in ("wb.pt", "copy.pt"):
        assert load_model(path).probabilities(IMAGES) == pytest.approx(tutorial_probabilities(network), abs=1e-6)


@pytest.mark.parametrize("kind", [Tutorial, TutorialWithShortKeys])
def test_the_tutorials_class_loads_our_export(kind, model):
    export_model(model, "wb.pt", short_keys=kind is TutorialWithShortKeys)
    (network := kind()).load_state_dict(torch.load("wb.pt"))
    assert tutorial_probabilities(network) == pytest.approx(load_model(model).probabilities(IMAGES), abs=1e-4)


def test_onnx_export_predicts_the_same_and_names_no_path(cli, model):
    assert cli("export-model", model, "model.onnx").err == ""
    network = cv2.dnn.readNetFromONNX("model.onnx")
    network.setInput(IMAGES[:, None].astype(np.float32))
    assert network.forward() == pytest.approx(load_model(model).probabilities(IMAGES), abs=1e-5)
    properties = {entry.key: entry.value for entry in onnx.load("model.onnx").metadata_props}
    assert json.loads(properties["classes"]) == list("0123456789")
    assert b".py" not in Path("model.onnx").read_bytes()


def test_both_forms_of_the_bundled_model_agree():
    assert BundledClassifier().probabilities(IMAGES) == pytest.approx(
        load_model("bundled").probabilities(IMAGES), abs=1e-5
    )


def test_a_version_1_file_opens_and_a_later_one_is_refused(refused, exported):
    network = Tutorial()
    content = {"format_version": 1, "architecture": "lenet5", "classes": list("abcdefghij"), "scaling": [1 / 255, -1.0]}
    content |= {"ground": "dark", "normalised": False, "weights": network.state_dict()}
    torch.save(content, "old.pt")
    assert load_model("old.pt").probabilities(IMAGES) == pytest.approx(tutorial_probabilities(network), abs=1e-6)
    torch.save(content | {"format_version": 2}, "new.pt")
    refused(["test", "--from-folder", exported, "--model", "new.pt"], "new.pt", "upgrade")


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_bad_model_files_are_refused_and_run_nothing(refused, exported, model):
    torch.save(Payload(), "code.pt")
    torch.save({"other.weight": torch.zeros(1)}, "other.pt")
    torch.save(torch.zeros(3), "tensor.pt")
    put("cut.pt", model.read_bytes()[:5000])
    put("text.pt", "hello")
    for name in ("code.pt", "other.pt", "tensor.pt", "cut.pt", "text.pt", "gone.pt"):
        refused(["test", "--from-folder", exported, "--model", name], name)
    assert not Path("ran").exists()
