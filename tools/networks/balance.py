"""Prepares a network for eight bits, so that rounding changes it less.

Channels are scaled to like ranges (Nagel et al. 2019), and weights are rounded so that each one's
error is made up for by the rest (Frantar et al. 2023).
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import onnx
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from onnx.numpy_helper import from_array, to_array

_STEPS = 64  # each way: eight bits would overflow on processors without VNNI
_SHIFTED = 0.7  # the share of the channels' unevenness that the next layer's weights take on
_DAMPING = 0.01


class _Layers:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model
        self._stored = {each.name: each for each in model.graph.initializer}
        self.convolutions = [node for node in model.graph.node if node.op_type == "Conv"]
        self.readers = defaultdict(list)
        for node in model.graph.node:
            for name in node.input:
                self.readers[name].append(node)

    def __getitem__(self, name: str) -> np.ndarray:
        return to_array(self._stored[name]).astype(float)

    def __setitem__(self, name: str, values: np.ndarray) -> None:
        self._stored[name].CopyFrom(from_array(values.astype(np.float32), name))

    def activations(self, names: list[str], samples: list[np.ndarray]) -> Iterator[tuple]:
        """Each of those tensors for each sample: its name, and (channels, height, width)."""
        probe, names = onnx.ModelProto(), list(dict.fromkeys(names))
        probe.CopyFrom(self._model)
        probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        session = onnxruntime.InferenceSession(probe.SerializeToString())
        for pixels in samples:
            for name, (values,) in zip(names, session.run(names, {"pixels": pixels}), strict=True):
                yield name, values


def even_out_channels(model: onnx.ModelProto, samples: list[np.ndarray]) -> None:
    """A tensor has one step for all its channels. What is computed stays the same."""
    layers, makers = _Layers(model), {}
    for node in layers.convolutions:
        name, after = node.output[0], layers.readers[node.output[0]]
        name = after[0].output[0] if [each.op_type for each in after] == ["Relu"] else name
        if {each.op_type for each in layers.readers[name]} == {"Conv"}:
            makers[name] = node
    peaks = defaultdict(list)
    for name, values in layers.activations(list(makers), samples):
        peaks[name].append(np.abs(values).max((1, 2)))
    for name, maker in makers.items():
        reach = np.quantile(peaks[name], 0.9, axis=0)
        scale = np.maximum(reach / reach.max(), 0.02)
        kernels = [each.input[1] for each in layers.readers[name]]
        if any(layers[each].shape[1] > 1 for each in kernels):  # a depthwise one takes it all
            scale **= _SHIFTED
        layers[maker.input[1]] /= scale[:, None, None, None]
        layers[maker.input[2]] /= scale
        for each in kernels:
            depthwise = layers[each].shape[1] == 1
            layers[each] *= scale[:, None, None, None] if depthwise else scale[:, None, None]


def _rounded(weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """(outputs, inputs), on each row's own grid; `covariance` is the inputs'."""
    weights, steps = weights.copy(), np.abs(weights).max(1) / _STEPS + 1e-20
    largest = np.abs(weights).argmax(1)  # these set the steps, so they must stay as they are
    kept = np.sign(weights[np.arange(len(weights)), largest]) * _STEPS
    damping = (_DAMPING * covariance.diagonal().mean() + 1e-12) * np.eye(len(covariance))
    spread = np.linalg.cholesky(np.linalg.inv(covariance + damping)).T
    for column in range(weights.shape[1]):
        nearest = np.rint(weights[:, column] / steps).clip(-_STEPS, _STEPS)
        error = weights[:, column] - steps * np.where(largest == column, kept, nearest)
        weights[:, column:] -= np.outer(error, spread[column, column:] / spread[column, column])
    return weights


def round_weights(model: onnx.ModelProto, samples: list[np.ndarray], precise: list[str]) -> None:
    """Those of every convolution that is not named in `precise`."""
    layers = _Layers(model)
    nodes = [node for node in layers.convolutions if node.name not in precise]
    shapes = {node.name: layers[node.input[1]].shape for node in nodes}
    means, squares = defaultdict(float), defaultdict(float)
    for name, values in layers.activations([node.input[0] for node in nodes], samples):
        for node in (each for each in layers.readers[name] if each.name in shapes):
            _, inputs, side, _ = shapes[node.name]
            padded = np.pad(values, ((0, 0), *[(side // 2, side // 2)] * 2))
            patches = sliding_window_view(padded, (side, side), (1, 2))[:, ::2, ::2]
            patches = patches.transpose(0, 3, 4, 1, 2).reshape(
                len(values) // inputs, inputs * side**2, -1
            )
            means[node.name] += patches.mean(2, dtype=float) / len(samples)
            squares[node.name] += patches @ patches.swapaxes(1, 2) / patches.shape[2] / len(samples)
    for node in nodes:
        mean = means[node.name]
        groups = layers[node.input[1]].reshape(len(mean), -1, mean.shape[1])
        covariances = squares[node.name] - mean[:, :, None] * mean[:, None]
        rounded = np.array([_rounded(*each) for each in zip(groups, covariances, strict=True)])
        layers[node.input[1]] = rounded.reshape(shapes[node.name])
        layers[node.input[2]] += ((groups - rounded) * mean[:, None]).sum(2).ravel()
