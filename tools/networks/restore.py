"""Loads an exported network, in eight bits or not, back into PyTorch, so that it can train on."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn

from tools.networks.streamline import unpaired

_KERNEL_RMS = 0.07  # about where training leaves them; the optimiser's steps are sized for it


def _layers(path: Path) -> dict[str, tuple[Tensor, Tensor]]:
    """Each layer's weight and bias, by its name within the network or its trunk."""
    graph = onnx.load(path).graph
    values, layers = {each.name: to_array(each) for each in graph.initializer}, {}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            steps, scale = values[node.input[0]], values[node.input[1]]
            values[node.output[0]] = (steps.T * scale).T.astype(np.float32)
        elif node.op_type in ("Conv", "Gemm"):
            scopes = pairwise(node.name.split("/")[2:])  # such as down.1/down.1.0/dw_start/Conv
            name = ".".join(scope for scope, inner in scopes if not inner.startswith(f"{scope}."))
            weight, bias = (values[each] for each in node.input[1:])
            if weight.shape[2:] == (3, 2):
                weight, bias = unpaired(weight), bias[: len(bias) // 2]
            layers[name] = torch.tensor(weight), torch.tensor(bias)
    return layers


@torch.no_grad()
def restore(network: nn.Module, path: Path, pixels: Tensor) -> None:
    """Export folds each batch norm into its convolution. They are parted again here, with the
    statistics of `pixels`, and the network computes what it did. Layers that the file lacks are
    left as they are."""
    layers, folded = _layers(path), {}
    modules = [*network.named_modules(), ("", None)]
    for (name, layer), (_, following) in pairwise(modules):
        if name.removeprefix("trunk.") in layers:
            weight, bias = (each.to(pixels.device) for each in layers[name.removeprefix("trunk.")])
            if layer.bias is None:
                gain = weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-9) / _KERNEL_RMS
                weight, folded[following] = weight / gain[:, None, None, None], (gain, bias)
            else:
                layer.bias.copy_(bias)
            layer.weight.copy_(weight)

    def unfold(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        (gain, bias), (variance, mean) = folded[norm], torch.var_mean(inputs[0], (0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.bias.copy_(bias + gain * mean)

    hooks = [norm.register_forward_pre_hook(unfold) for norm in folded]
    network.eval()(pixels)
    for hook in hooks:
        hook.remove()
