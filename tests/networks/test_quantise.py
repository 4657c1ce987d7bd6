import numpy as np
import onnx
import pytest
from onnx.helper import make_graph, make_model, make_node, make_opsetid, make_tensor_value_info
from onnx.numpy_helper import from_array

from posewire.core.errors import SettingsError
from posewire.core.fitted import MODELS
from posewire.demo.world import demo_scene
from posewire.networks.session import planes, session
from tools.networks.balance import even_out_channels
from tools.networks.eight_bits import quantise

PICTURES = [demo_scene((96, 64)).render(time_s)[0] for time_s in np.arange(8) / 2]


def small_network():
    """Every step that is rewritten, and channels whose ranges differ thirtyfold."""
    rng, uneven = np.random.default_rng(0), np.geomspace(1, 30, 16)
    weights = {
        "first": rng.normal(0, 0.2, (16, 3, 3, 3)) * uneven[:, None, None, None],
        "second": rng.normal(0, 0.1, (16, 16, 3, 3)) / uneven[:, None, None],
        "last": rng.normal(0, 0.3, (8, 16, 1, 1)),
    }
    stored = weights | {f"{name}_bias": rng.normal(0, 0.1, len(w)) for name, w in weights.items()}
    stored |= {"mean": 114, "scale": 1 / 58, "zoom": [1, 1, 2, 2]}
    halving = {"strides": [2, 2], "pads": [1] * 4}
    nodes = [
        make_node("Sub", ["pixels", "mean"], ["a"]),
        make_node("Mul", ["a", "scale"], ["b"]),
        make_node("Conv", ["b", "first", "first_bias"], ["c"], "first", **halving),
        make_node("Relu", ["c"], ["d"]),
        make_node("Conv", ["d", "second", "second_bias"], ["e"], "second", **halving),
        make_node("Resize", ["e", "", "zoom"], ["f"]),
        make_node("Conv", ["f", "last", "last_bias"], ["g"], "/cells/"),
        make_node("DepthToSpace", ["g"], ["heatmaps"], blocksize=2, mode="CRD"),
    ]
    graph = make_graph(
        nodes,
        "small",
        [make_tensor_value_info("pixels", onnx.TensorProto.FLOAT, [1, 3, 64, 96])],
        [make_tensor_value_info("heatmaps", onnx.TensorProto.FLOAT, [1, 2, 64, 96])],
        [from_array(np.array(values, np.float32), name) for name, values in stored.items()],
    )
    return make_model(graph, opset_imports=[make_opsetid("", 17)], ir_version=8)


def error_of(path, reference):
    found, exact = (session(each).on_picture(PICTURES[-1])[0] for each in (path, reference))
    return (found - exact).std() / exact.std()


def test_evening_out_changes_nothing_and_eight_bits_change_little(tmp_path):
    model, samples = small_network(), [planes(each) for each in PICTURES[:-1]]
    onnx.save(model, exact := tmp_path / "exact.onnx")
    even_out_channels(model, samples)
    onnx.save(model, tmp_path / "even.onnx")
    assert error_of(tmp_path / "even.onnx", exact) < 1e-5
    quantise(exact, tmp_path / "bytes.onnx", samples)
    assert session(tmp_path / "bytes.onnx").input_size == (96, 64)
    assert error_of(tmp_path / "bytes.onnx", exact) < 0.025


def test_a_provider_that_is_not_installed_is_named():
    with pytest.raises(SettingsError, match="tensorrt needs another build of onnxruntime"):
        session(MODELS / "parts.onnx", "tensorrt")
