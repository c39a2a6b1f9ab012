import os
import subprocess
import sys

import numpy as np
import pytest

from sv.errors import InputError
from sv.network.files import optional_import
from sv.network.session import Session
from tests.helpers import ROOT
from tests.network.models import write_graph, write_network

POOLING = {"kernel_shape": [4], "strides": [4], "ceil_mode": 1}
SHAPE = 1, 1, "frames"


@pytest.fixture(params=["as installed", "taken for an old one"])
def runtime(request, monkeypatch):
    if request.param != "as installed":
        monkeypatch.setattr(optional_import("onnxruntime"), "__version__", "1.23.2")


@pytest.mark.parametrize(
    "nodes",
    [  # The two ways in which versions of PyTorch export CAM++'s pooling.
        [("AveragePool", ["feats"], "embs", POOLING | {"count_include_pad": 1, "pads": [0, 0]})],
        [("Pad", ["feats", "pads"], "padded", {}), ("AveragePool", ["padded"], "embs", POOLING | {"pads": [0, 0]})],
    ],
)
def test_a_partial_window_is_averaged_over_what_it_holds(tmp_path, runtime, nodes):
    model = write_graph(tmp_path / "model.onnx", nodes, SHAPE, pads=np.zeros(6, np.int64))
    (pooled,) = Session(model).run(np.float32([[[1, 2, 3, 4, 5, 7]]]))
    np.testing.assert_allclose(pooled, [[[2.5, 6]]], rtol=1e-6)


def test_pooling_that_an_old_runtime_cannot_be_made_to_compute_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(optional_import("onnxruntime"), "__version__", "1.28.0")
    nodes = [("AveragePool", ["feats"], "embs", POOLING | {"count_include_pad": 1, "pads": [1, 1]})]
    with pytest.raises(InputError, match=r"before 1\.29 miscomputes"):
        Session(write_graph(tmp_path / "model.onnx", nodes, SHAPE))


def test_a_mended_model_finds_the_weights_beside_it(tmp_path, runtime):
    onnx = optional_import("onnx")
    nodes = [("AveragePool", ["feats"], "pooled", POOLING | {"count_include_pad": 1})]
    nodes += [("MatMul", ["pooled", "weights"], "embs", {})]
    model = write_graph(tmp_path / "model.onnx", nodes, SHAPE, weights=np.ones((2, 500), np.float32))
    onnx.save(onnx.load(model), model, save_as_external_data=True, location="weights.data")
    assert (tmp_path / "weights.data").stat().st_size
    np.testing.assert_allclose(Session(model).run(np.float32([[[1, 2, 3, 4, 5, 7]]]))[0], 8.5, rtol=1e-6)


def test_telemetry_never_starts(tmp_path):
    program = """
import pathlib, sys
from sv.network import files, session
session.Session(pathlib.Path(sys.argv[1]))
assert files.optional_import("huggingface_hub.constants").HF_HUB_DISABLE_TELEMETRY
"""
    (home := tmp_path / "home").mkdir()
    bare = {"HOME": str(home), "PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", program, write_network(tmp_path / "model.onnx")], env=bare, check=True)
    assert not list(home.iterdir())
