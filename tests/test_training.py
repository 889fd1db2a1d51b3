from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from helpers import digits, images_of, photo, put, put_idx
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms

import mnist_tools
from mnist_tools import ImageFolder, InputError, detect, export_images, load_model, train
from mnist_tools.classifier import SAMPLE
from mnist_tools.learning import devices
from mnist_tools.learning.holdout import balanced_turns, hold_out


def put_folder(folder, images, names):
    for at, (image, name) in enumerate(zip(images, names, strict=True)):
        put(f"{folder}/{name}/{at}.png", image)
    return folder


def test_train_then_test_through_the_command_line(cli, exported, small_mnist):
    outcome = cli("train", "--from-folder", exported, "--epochs", 8, "--device", "cpu", "--curves", "curves.png")
    assert "on cpu" in outcome.err
    assert "Epoch 8/8: loss" in outcome.err
    figures = ["--confusion", "confusion.png", "--mistakes", "mistakes.png"]
    [score] = cli("test", "--from-idx", small_mnist, "--model", "model.pt", "--json", *figures).json()
    assert (score["count"], len(score["classes"])) == (100, 10)
    assert score["accuracy"] > 0.85
    assert all(Image.open(name).width > 100 for name in ("curves.png", "confusion.png", "mistakes.png"))
    lines = cli("test", "--from-folder", exported, "--per-sample").out.splitlines()
    assert "7_1.png\ttrue 7\tpredicted 7\tprobability 0.9" in lines[0]


def test_the_seed_alone_decides_the_model(exported, small_mnist):
    runs = [("a", exported, 1), ("b", small_mnist, 1), ("c", exported, 2)]
    first, again, other = (train(source, out, epochs=2, seed=seed).path.read_bytes() for out, source, seed in runs)
    assert first == again != other


def test_the_test_split_changes_nothing(exported):
    whole = train(exported, "a.pt", epochs=2)
    assert whole.path.read_bytes() == train(exported / "train", "b.pt", epochs=2, validation=0).path.read_bytes()


def test_image_folder_in_a_data_loader(exported):
    folder = ImageFolder(exported / "test")
    assert isinstance(folder, torchvision.datasets.ImageFolder)
    images, targets = next(iter(DataLoader(folder, 100)))
    assert torch.equal(images, torch.from_numpy(digits(10, "test")[0])[:, None] / 255)
    assert targets.tolist() == digits(10, "test")[1].tolist()
    transformed = ImageFolder(exported, torchvision.transforms.ToTensor(), str, split="test")
    assert torch.equal(transformed[3][0], images[3])
    assert transformed[0][1] == "7"


@pytest.mark.parametrize("more", [[], [transforms.Normalize([0.1], [0.3])], [transforms.CenterCrop(20)]])
def test_transforms_give_what_they_give_in_torchvision(more):
    put_folder("in", *digits(1))
    transform = transforms.Compose([transforms.Grayscale(), transforms.ToTensor(), *more])
    ours, theirs = (
        next(iter(DataLoader(kind("in", transform), 10))) for kind in (ImageFolder, torchvision.datasets.ImageFolder)
    )
    assert all(map(torch.equal, ours, theirs))


def test_a_subclass_keeps_its_own_items(exported):
    class WithPaths(ImageFolder):
        def __getitem__(self, index):
            return self.samples[index][0]

    assert next(iter(DataLoader(WithPaths(exported))))[0].endswith("5_1.png")


def test_light_on_black_data_of_another_size_is_brought_to_mnist_style():
    images, labels = digits(5)
    put_folder("in", np.pad(images.repeat(2, 1).repeat(2, 2), ((0, 0), (9, 0), (0, 20))), labels)
    assert mnist_tools.test("in").accuracy >= 0.96


def test_image_folder_goes_to_spawned_workers(exported):
    loader = DataLoader(ImageFolder(exported), 150, num_workers=1, multiprocessing_context="spawn")
    assert [len(images) for images, _ in loader] == [150, 150]


@pytest.mark.parametrize("names", [{3: "3", 7: "7"}, {2: "2", 0: "10"}, {0: "ring", 1: "stick"}])
def test_classes_keep_their_names(names):
    images, labels = digits(12)
    keep = np.isin(labels, list(names))
    result = train(put_folder("in", images[keep], [names[label] for label in labels[keep]]), epochs=30)
    assert result.counts == {"train": 20, "validation": 4}
    for name in names.values():
        assert detect(min(Path("in", name).iterdir()), model="model.pt")[0].lines == [name]
        assert ImageFolder("in").classes[ImageFolder("in").class_to_idx[name]] == name
    assert ImageFolder("in").class_to_idx.get("7", 7) == 7


def test_raw_photos_go_through_the_normaliser(cli):
    for digit in "017":
        for seed in range(6):
            photo(f"in/{digit}/{seed}.jpg", digit, seed=seed, size=40 + 9 * seed)
    photo("in/0/blank.jpg", " ")
    error = cli("train", "--from-folder", "in", "--epochs", 60).err
    assert "photo normaliser" in error
    assert "blank.jpg: found no writing" in error
    assert load_model("model.pt").normalised
    assert detect(photo("new.jpg", "1707", seed=9), model="model.pt")[0].lines == ["1707"]
    assert mnist_tools.test("in", model="model.pt").accuracy == pytest.approx(18 / 19)


def test_dark_on_light_28x28_data_stays_as_it_is():
    images, labels = digits(15)
    train(put_folder("in", 255 - images, labels), epochs=30)
    assert (load_model("model.pt").ground, load_model("model.pt").normalised) == ("light", False)
    assert np.array_equal(ImageFolder("in").data, images_of("in"))
    assert detect(photo("a.jpg", "03"), model="model.pt")[0].lines == ["03"]


def test_sources_combine_by_class_name(small_mnist):
    result = train([small_mnist, put_folder("more", digits(1)[0][:2], "X7")], epochs=1, per_class=3)
    assert (result.counts["train"], result.classes) == (32, [*"0123456789X"])


def test_fine_tuning_learns_and_does_not_forget():
    images, labels = digits(8, "test")
    upside_down = put_folder("in", images[labels == 7, ::-1, ::-1], "7" * 8)
    assert mnist_tools.test(upside_down).accuracy < 0.5
    result = train(upside_down, init="bundled", epochs=1, validation=0)
    assert len(result.classes) == 10
    assert mnist_tools.test(upside_down, model="model.pt").accuracy == 1
    assert mnist_tools.test(SAMPLE, model="model.pt").accuracy >= 0.98


def test_the_matlab_recipe_fits_its_200_images(cli, small_mnist):
    export_images(small_mnist, "flat", layout="flat", image_format="bmp")
    cli("train", "--from-folder", "flat", "--arch", "tanh-cnn", "--per-class", 20, "--epochs", 20)
    score = mnist_tools.test("flat", model="model.pt", split="train", per_class=20)
    assert (score.accuracy, score.count) == (1, 200)


def test_the_adam_recipe_takes_its_options(cli, exported):
    options = ["--optimiser", "adam", "--lr", 1e-3, "--batch-size", 32, "--epochs", 4, "--plain", "--json"]
    [result] = cli("train", "--from-folder", exported, *options).json()
    assert result["recipe"].items() >= {"optimiser": "adam", "learning_rate": 1e-3, "augmentation": 0}.items()
    assert result["accuracies"]["test"] > 0.7


def test_training_without_bfloat16(monkeypatch, exported):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    devices.compute_type.cache_clear()
    try:
        assert devices.compute_type(torch.device("cpu")) == torch.float32
        assert train(exported, epochs=8, device="cpu").accuracies["test"] > 0.85
    finally:
        devices.compute_type.cache_clear()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_trains_repeatably_and_its_model_loads_on_the_cpu():
    first, second = (train(SAMPLE, out, epochs=4) for out in ("a.pt", "b.pt"))
    assert first.device == "cuda"
    assert first.path.read_bytes() == second.path.read_bytes()
    assert mnist_tools.test(SAMPLE, model="a.pt", device="cpu").accuracy > 0.96


def stop_after_epoch_2(message):
    if message.startswith("Epoch 2/"):
        raise KeyboardInterrupt


def test_ctrl_c_keeps_the_last_epoch_and_any_earlier_model(exported):
    for kept in ("model.pt", "model-interrupted-1.pt"):
        with pytest.raises(KeyboardInterrupt):
            train(exported, epochs=5, say=stop_after_epoch_2, overwrite=True)
        assert mnist_tools.test(exported, model=kept).accuracy > 0.5
        put("model.pt", "earlier") if kept == "model.pt" else None
    assert Path("model.pt").read_text() == "earlier"


def test_a_failed_run_keeps_the_earlier_model(refused, exported):
    put("model.pt", "earlier")
    refused(["train", "--from-folder", exported], "model.pt", "--overwrite")
    with pytest.raises(InputError, match="learning-rate"):
        train(exported, optimiser="sgd", learning_rate=1e12, epochs=3, overwrite=True)
    assert Path("model.pt").read_text() == "earlier"


def test_what_cannot_train_is_refused(refused, exported):
    refused(["train", "--from-folder", exported, "--device", "cuda:99"], "no such device")
    refused(["train", "--from-idx", put_idx("only", *digits(1), "t10k")], "only a test split")
    refused(["train", "--from-folder", put_folder("one", digits(1)[0][:2], "77")], "only the class '7'")
    refused(["test", "--from-folder", put_folder("pets", digits(1)[0][:1], ["cat"])], "none of the model's classes")


def test_copies_stay_on_one_side_of_a_stratified_split():
    images, labels = digits(20)
    copies = np.clip(images + np.random.default_rng(0).normal(0, 2, images.shape), 0, 255).astype(np.uint8)
    held = hold_out(np.concatenate([images, copies]), np.tile(labels, 2), 0.15, seed=0)
    assert np.array_equal(held[:200], held[200:])
    assert all(6 <= count <= 10 for count in np.bincount(np.tile(labels, 2)[held]))


def test_rare_classes_are_repeated():
    targets = np.repeat([0, 1, 2], [100, 80, 5])
    assert np.bincount(targets[balanced_turns(targets)]).tolist() == [100, 80, 50]
