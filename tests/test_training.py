"""The network's training, and the shipped ONNX files against the checkpoint that they came from."""

import math
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from anylight import fitted

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
sys.path.append(str(Path(__file__).parents[1] / "training"))
torch = pytest.importorskip("torch")

import onnxruntime  # noqa: E402

from network import inference, losses, model, patterns, quantise, scans, train  # noqa: E402
from network.optimiser import Optimiser, schedule  # noqa: E402
from network.photographs import Photographer  # noqa: E402
from network.replay import Replay  # noqa: E402


@pytest.fixture(scope="module")
def network():
    return model.load().requires_grad_(False)


@pytest.fixture(scope="module")
def pairs():
    """Renders of a pattern of each kind. The export calibrates on others."""
    torch.manual_seed(1)
    return Photographer(patterns.generate(len(patterns.KINDS))).pairs(8)


@pytest.fixture(scope="module")
def shipped():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return [onnxruntime.InferenceSession(fitted.FOLDER / f"{name}.onnx", options) for name in ("cells", "head")]


@pytest.fixture
def surfaces(tmp_path):
    """One train scan, and a test scan whose files are missing."""
    (tmp_path / "index.csv").write_text("id,split\nribs,train\nheld-out,test\n")
    (tmp_path / "ribs").mkdir()
    ribs = np.tile(np.sin(np.arange(512) / 3), (512, 1))
    Image.fromarray((30000 + 200 * ribs).astype(np.uint16)).save(tmp_path / "ribs/height.png")
    Image.fromarray((128 + 50 * ribs.T).astype(np.uint8)).convert("RGB").save(tmp_path / "ribs/colour.jpg")
    return tmp_path


def trained(path, *options):
    train.main([str(path), "--device", "cpu", "--batch", "8", "--patterns", "2", *map(str, options)])
    return model.load(path)


def described(network, grey):
    features, weights = network.cells(grey[:, None] / 255)
    return network.regions(features, weights, torch.ones_like(weights))


def test_training_from_nothing_moves_every_weight_and_a_seed_repeats(tmp_path):
    first, again = (trained(tmp_path / name, "--steps", 2, "--seed", 3).state_dict() for name in "ab")
    torch.testing.assert_close(first, again, rtol=0, atol=0)
    torch.manual_seed(3)
    model.save(model.Network(), tmp_path / "start")
    for name, start in model.load(tmp_path / "start").named_parameters():
        assert 0 < (first[name] - start).abs().max() < 0.01, name


def test_training_continues_from_the_checkpoint(tmp_path, surfaces, network, pairs):
    continued = trained(tmp_path / "out.pt", "--steps", 1, "--start", model.CHECKPOINT, "--surfaces", surfaces)
    assert not torch.equal(continued.first[0].weight, network.first[0].weight)
    before, after = (described(each, pairs.grey[:4, 0]).vectors for each in (network, continued))
    assert (before * after).sum(1).mean() > 0.9


def test_a_batch_that_cannot_be_clustered_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        trained(tmp_path / "out.pt", "--batch", 12)
    assert "multiple of 8" in capsys.readouterr().err


def test_only_train_scans_are_read_with_unit_slope_and_deviation(surfaces):
    ((height, shade),) = scans.read(surfaces).float()
    assert height.diff(dim=1).square().mean() == pytest.approx(1, abs=0.02)
    assert shade.std() == pytest.approx(1, abs=0.02)


def test_the_checkpoint_finds_the_pairs_and_the_lights_of_new_renders(network, pairs):
    """So the renderer and the losses still have the conventions that the checkpoint was trained with."""
    features, weights = network.cells(pairs.grey.flatten(0, 1)[:, None] / 255)
    vectors, spreads, light, _ = network.regions(features, weights, torch.ones(16, 2, 10, 10))
    log_odds, materials = network.log_odds(vectors, spreads, vectors[::2], spreads[::2]), torch.arange(8)
    assert losses.matching(log_odds, materials) < 1 < losses.matching(log_odds.roll(2, 1), materials)
    right = losses.lighting(light, pairs.tilt, pairs.slant)
    assert right < math.log(model.TILTS) < losses.lighting(light, -pairs.tilt, pairs.slant)


def test_the_optimiser_recovers_a_filter_and_its_bias():
    torch.manual_seed(0)
    truth, layer, x = torch.nn.Conv2d(2, 4, 3), torch.nn.Conv2d(2, 4, 3), torch.randn(8, 2, 8, 8)
    optimiser = Optimiser(layer.parameters())
    for step in range(200):
        torch.nn.functional.mse_loss(layer(x), truth(x).detach()).backward()
        optimiser.step(0.05 * schedule(step, 200))
    torch.testing.assert_close(layer.state_dict(), truth.state_dict(), atol=0.01, rtol=0)


def test_look_alikes_are_the_nearest_materials_of_other_patterns(pairs):
    replay = Replay(16)
    for _ in range(2):
        replay.add(pairs._replace(pattern=torch.arange(8)), torch.zeros(8, 2, 0))
    replay.vectors[:8, 0] = replay.vectors[8:, 1] = 1
    places = sorted(replay.look_alikes(8).tolist())
    assert places in (list(range(8)), list(range(8, 16)))


@pytest.mark.parametrize("shape", [(2, 32, 32), (1, 48, 160)])
def test_the_rearranged_network_is_the_same_network(network, pairs, shape):
    grey = pairs.grey[: shape[0], 0, : shape[1], : shape[2]]
    fused = inference.fused(network)
    features, weights = inference.Cells(fused, quantise.equalise(fused, grey))(grey)
    expected = network.cells(grey[:, None] / 255)
    torch.testing.assert_close(features, expected[0].permute(0, 2, 3, 1), atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(weights, expected[1][:, 0], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(("rows", "columns", "least"), [(160, 160, 0.995), (144, 80, 0.99), (32, 32, 0.98)])
def test_the_shipped_cells_agree_with_the_checkpoint(network, pairs, shipped, rows, columns, least):
    grey = pairs.grey[:, 0, :rows, :columns]
    features, weights = map(torch.tensor, shipped[0].run(["features", "weights"], {"grey": grey.numpy()}))
    assert features.shape == (8, rows // 16, columns // 16, 640)
    found = network.regions(features.permute(0, 3, 1, 2), weights[:, None], torch.ones_like(weights[:, None]))
    assert (found.vectors * described(network, grey).vectors).sum(1).mean() > least
    np.testing.assert_allclose(shipped[0].run(None, {"grey": grey[3:4].numpy()})[0][0], features[3], atol=1e-5)


def test_the_shipped_head_agrees_with_the_checkpoint_in_any_batch(network, pairs, shipped):
    means, cells = network.cells(pairs.grey[:4, 0, None] / 255)[0].mean((2, 3)), torch.tensor([4.0, 30, 100, 800])
    expected = network.head(means, cells)
    together, alone = (
        shipped[1].run(list(expected._fields), {"means": means[rows].numpy(), "cells": cells[rows].numpy()})
        for rows in (slice(None), slice(2, 3))
    )
    for output, one, truth in zip(together, alone, expected, strict=True):
        assert np.linalg.norm(output - truth.numpy()) < 0.04 * truth.norm()
        np.testing.assert_allclose(one, output[2:3], atol=1e-4)


def test_the_shipped_files_are_small_and_hold_no_stack_traces():
    contents = b"".join(path.read_bytes() for path in fitted.FOLDER.glob("*.onnx"))
    assert 0 < len(contents) < 10_000_000
    assert b'.py"' not in contents
    assert b"site-packages" not in contents
