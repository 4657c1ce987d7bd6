"""Fast gradients for depthwise convolutions on the CPU.

On small feature maps PyTorch falls back to reference kernels for them, which then take three
quarters of a training step.
"""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


@numba.njit(fastmath=True, cache=True)
def _correlate(source: np.ndarray, gradient: np.ndarray, kernel: int, stride: int) -> np.ndarray:
    count, height, width, channels = source.shape
    total = np.zeros((kernel, kernel, channels), np.float32)
    for n, y, x in np.ndindex(count, gradient.shape[1], gradient.shape[2]):
        top, left = y * stride - kernel // 2, x * stride - kernel // 2
        for i in range(max(0, -top), min(kernel, height - top)):
            for j in range(max(0, -left), min(kernel, width - left)):
                for c in range(channels):
                    total[i, j, c] += source[n, top + i, left + j, c] * gradient[n, y, x, c]
    return total


@torch.library.custom_op("posewire::depthwise_weight_gradient", mutates_args=())
def weight_gradient(source: Tensor, gradient: Tensor, kernel: int, stride: int) -> Tensor:
    arrays = [each.permute(0, 2, 3, 1).float().contiguous().numpy() for each in (source, gradient)]
    total = torch.from_numpy(_correlate(arrays[0], arrays[1], kernel, stride))
    return total.permute(2, 0, 1)[:, None].contiguous()


@weight_gradient.register_fake
def _(source: Tensor, gradient: Tensor, kernel: int, stride: int) -> Tensor:
    return source.new_empty((source.shape[1], 1, kernel, kernel), dtype=torch.float32)


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, source: Tensor, weight: Tensor, stride: int) -> Tensor:
        weight = weight.to(source.dtype)
        ctx.save_for_backward(source, weight)
        ctx.stride = stride
        return functional.conv2d(source, weight, None, stride, weight.shape[2] // 2, 1, len(weight))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        source, weight = ctx.saved_tensors
        kernel, stride = weight.shape[2], ctx.stride
        spread = gradient
        if stride > 1:
            spread = torch.zeros_like(source)
            spread[:, :, ::stride, ::stride] = gradient
        to_source = functional.conv2d(
            spread, weight.flip(2, 3), None, 1, kernel // 2, 1, len(weight)
        )
        return to_source, weight_gradient(source, gradient, kernel, stride), None


class _DepthwiseLayer(nn.Conv2d):
    def forward(self, source: Tensor) -> Tensor:
        return _Depthwise.apply(source, self.weight, self.stride[0])


def accelerate(model: nn.Module) -> None:
    for layer in model.modules():
        if type(layer) is nn.Conv2d and layer.groups > 1:
            layer.__class__ = _DepthwiseLayer
