"""Trains the regressor with PyTorch, on one core."""

import time

import numpy as np
import torch
from torch import nn

from posewire.condensation.body.bones import BONES, PAIRS, STANDARD_M, TO_JOINTS, UPPER_ARMS, unit
from posewire.condensation.body.regressor import (
    INPUTS,
    LEAST_SIGMA,
    LEVEL,
    MIXTURE,
    OUTPUTS,
    READINGS,
    RECALLED,
    TOLD,
    UP_SCALE,
)
from posewire.condensation.body.sight import FEATURES, look_at
from posewire.core.skeleton import JOINTS
from tools.body.filming import Persistence, film
from tools.body.motions import RATE_HZ, Poses
from tools.body.noise import Noise

WIDTH, BLOCKS = 320, 2
_SHOTS, _FRAMES = 256, 8  # a batch has as many takes as frames, each at a different one
_LEVELS = (0.25, 1.3)  # of the measured errors, so that better networks and worse are served too
_TILT_ERROR = 0.04  # radians, where the user gives it
_LOSS_WEIGHTS = torch.tensor([1.0, 25.0, 4.0, 2.0])
_TO_LIMBS = torch.tensor(TO_JOINTS[5:] * STANDARD_M, dtype=torch.float32)


class Network(nn.Module):
    """`Regressor`, for training."""

    def __init__(self) -> None:
        super().__init__()
        sizes = [INPUTS, *[WIDTH] * (2 * BLOCKS + 1), OUTPUTS]
        self.layers = nn.ModuleList(map(nn.Linear, sizes[:-1], sizes[1:]))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        first, *middle, last = self.layers
        hidden = first(inputs)
        for inner, outer in zip(middle[::2], middle[1::2], strict=True):
            hidden = hidden + outer(inner(hidden.relu()).relu())
        return last(hidden)


class _Take:
    """Some shots, gone through a frame a step. The network's own answer for one frame is its past
    in the next, so it learns how far to trust itself."""

    def __init__(self, poses: Poses, noise: Noise, frames: int, rng: np.random.Generator) -> None:
        stride = rng.choice([3, 5, 9], p=(0.8, 0.12, 0.08))
        levels = np.exp(rng.uniform(*np.log(_LEVELS), _SHOTS))
        persistence = Persistence(np.exp(rng.uniform(-1.6, 0)), rng.uniform(0.1, 0.7))
        bones = poses.draw(_SHOTS, frames, stride, rng)
        shots = film(bones, stride / RATE_HZ, noise, levels, persistence, rng)
        sights = look_at(shots.rays.reshape(-1, JOINTS, 2), shots.sigma.reshape(-1, JOINTS))
        features, self._axes, _ = (each.reshape(_SHOTS, frames, *each.shape[1:]) for each in sights)
        features[..., -1] *= np.exp(rng.normal(0, 0.25, (_SHOTS, 1)))  # the lens is seldom known
        self._directions = unit(shots.bones) @ self._axes.swapaxes(2, 3)
        up = (self._axes @ shots.up[:, None, :, None])[..., 0]
        self._up = (up - LEVEL) / UP_SCALE
        self._inputs = np.zeros((_SHOTS, frames, INPUTS), np.float32)
        self._inputs[..., :FEATURES] = features
        told = self._inputs[: _SHOTS // 4, :, TOLD]
        error = rng.normal(0, _TILT_ERROR / UP_SCALE, (len(told), 1, 3))
        told[..., :3], told[..., 3] = self._up[: len(told)] + error, 1
        self._age_s, self._frame = stride / RATE_HZ, 0

    def sample(self) -> list[np.ndarray]:
        """Inputs, true directions, and the true vertical."""
        return [each[:, self._frame] for each in (self._inputs, self._directions, self._up)]

    def go_on(self, means: np.ndarray) -> bool:
        """False once it is over."""
        before, self._frame = self._frame, self._frame + 1
        if self._frame == self._inputs.shape[1]:
            return False
        means = means @ self._axes[:, before] @ self._axes[:, self._frame].swapaxes(1, 2)
        self._inputs[:, self._frame, RECALLED] = np.hstack(
            [
                self._inputs[:, before, :FEATURES],
                means.reshape(_SHOTS, -1),
                np.full((_SHOTS, 2), (self._age_s, 1)),
            ]
        )
        return True


def _bends(directions: torch.Tensor) -> torch.Tensor:
    upper, lower = directions[UPPER_ARMS[0] :: 2], directions[UPPER_ARMS[0] + 1 :: 2]
    return 2 * torch.atan2((upper - lower).norm(dim=1), (upper + lower).norm(dim=1))


def _losses(
    outputs: torch.Tensor, directions: torch.Tensor, up: torch.Tensor
) -> tuple[torch.Tensor, np.ndarray]:
    """Nats a bone, the mean's errors at the limb joints in metres and at the elbows and knees in
    radians, and the vertical's in radians; and the mean itself."""
    # With the batch last, every sum below runs along whole rows of memory.
    mixture, guess = outputs.T.contiguous().float().split([MIXTURE, 3])
    means, spreads, logits = mixture.view(13, PAIRS, READINGS, -1).split([6, 6, 1])
    truth = directions.permute(1, 2, 0).contiguous()
    sigma = LEAST_SIGMA + spreads.clamp(max=1).exp()
    errors = (truth.view(PAIRS, 6, 1, -1).transpose(0, 1) - means) / sigma
    log_weights = logits[0].log_softmax(1)
    nats = -(log_weights - (0.5 * errors * errors + sigma.log()).sum(0)).logsumexp(1).mean() / 2
    mean = (means * log_weights.exp()).sum(2).transpose(0, 1).reshape(BONES, 3, -1)
    best = mean * ((mean * mean).sum(1, keepdim=True) + 1e-3).rsqrt()
    apart = (_TO_LIMBS @ (best - truth).view(BONES, -1)).view(len(_TO_LIMBS), 3, -1)
    metres = ((apart * apart).sum(1) + 1e-5).sqrt().mean()
    radians = (_bends(best) - _bends(truth)).abs().mean()
    tilt = UP_SCALE * (guess - up.T).norm(dim=0).mean()
    return torch.stack([nats, metres, radians, tilt]), mean.detach().permute(2, 0, 1).numpy()


def train(
    poses: Poses, noise: Noise, steps: int, rate: float, start: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """The regressor's arrays. It goes on from `start`, unless that is empty."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network, rng = Network(), np.random.default_rng(steps)
    if start:
        network.layers.load_state_dict({key: torch.tensor(each) for key, each in start.items()})
    matrices = [layer.weight for layer in network.layers]
    optimisers = [
        torch.optim.Muon(matrices, rate, 0.02, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([layer.bias for layer in network.layers], rate),
    ]
    takes, recent = [_Take(poses, noise, 1 + index, rng) for index in range(_FRAMES)], []
    for step in range(steps):
        inputs, directions, up = (
            torch.from_numpy(np.concatenate(parts, dtype=np.float32))
            for parts in zip(*(take.sample() for take in takes), strict=True)
        )
        with torch.autocast("cpu", torch.bfloat16):
            outputs = network(inputs)
        losses, means = _losses(outputs, directions, up)
        takes = [
            take if take.go_on(own) else _Take(poses, noise, _FRAMES, rng)
            for take, own in zip(takes, np.split(means, _FRAMES), strict=True)
        ]
        (losses @ _LOSS_WEIGHTS).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(
                (step + 1) / 30, 1, 1.4 * (1 - step / steps)
            )
            optimiser.step()
            optimiser.zero_grad()
        recent.append(losses.detach().numpy() * (1, 1000, 180 / np.pi, 180 / np.pi))
        if (step + 1) % max(1, steps // 10) == 0:
            print(
                f"step {step + 1}, {time.process_time():.0f} s:",
                "{:.3f} nats, {:.1f} mm, {:.1f} degrees, the vertical {:.1f} degrees".format(
                    *np.mean(recent, 0)
                ),
                flush=True,
            )
            recent = []
    return {key: each.half().numpy() for key, each in network.layers.state_dict().items()}
