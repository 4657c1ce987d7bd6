"""The judge: a small vision transformer, of which only the last layers are trained."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from posewire.networks.judge import CROP_SIZE, SIZE, as_shown
from tools.networks.corpus import Corpus
from tools.networks.part_samples import PartSampler
from tools.networks.task import Task

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
_TRAINED_BLOCKS = 3  # more would forget the many things that our pictures never show
_VALIDATION_SAMPLES = 384


class JudgeNetwork(nn.Module):
    """BGR pixels from 0 to 255 to the logit of there being a person."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.trunk = timm.create_model(BACKBONE, pretrained=pretrained, img_size=SIZE[::-1])
        first = self.trunk.patch_embed.proj.weight
        first.data = first.data.flip(1)  # RGB to BGR
        self.trunk.requires_grad_(False).blocks[-_TRAINED_BLOCKS:].requires_grad_(True)
        self.verdict = nn.Linear(3 * self.trunk.embed_dim, 1)
        nn.init.zeros_(self.verdict.weight)

    def forward(self, pixels: Tensor) -> Tensor:
        tokens = self.trunk.forward_features((pixels - 114.0) * (1 / 58))
        patches = tokens[:, 1:].unflatten(1, self.trunk.patch_embed.grid_size)
        # Someone at the crop's edge is not who was asked about.
        middle = patches[:, 2:-2, 2:-2]
        whole = torch.cat([tokens[:, 0], patches.mean((1, 2)), middle.mean((1, 2))], 1)
        return self.verdict(whole)[:, 0]


@torch.no_grad()
def halfway_back(trained: JudgeNetwork) -> JudgeNetwork:
    """Halfway between the backbone and what training made of it, it does better than either on
    things unlike the training crops (Wortsman et al. 2022)."""
    network = JudgeNetwork(pretrained=True).to(trained.verdict.weight.device)
    for own, other in zip(network.trunk.parameters(), trained.trunk.parameters(), strict=True):
        own.lerp_(other, 0.5)
    network.verdict.load_state_dict(trained.verdict.state_dict())
    return network


class JudgeSample(NamedTuple):
    pixels: np.ndarray
    present: float


class JudgeSampler:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self._crops = PartSampler(corpus, seed, CROP_SIZE, nobody_share=0.5)

    def __call__(self) -> JudgeSample:
        sample = self._crops()
        return JudgeSample(as_shown(sample.pixels), sample.present)


def losses(logits: Tensor, batch: JudgeSample) -> dict[str, Tensor]:
    return {"present": functional.binary_cross_entropy_with_logits(logits.float(), batch.present)}


def validation_samples(corpus: Corpus) -> list[JudgeSample]:
    unseen = {"held out": replace(corpus.held_out, share=100)}
    sampler = JudgeSampler(replace(corpus, sources=unseen, mistakes=None), 0)
    return [sampler() for _ in range(_VALIDATION_SAMPLES)]


def validation_score(logits: Tensor, batch: JudgeSample) -> float:
    """The percentage that are right."""
    return 100 * ((logits > 0) == (batch.present > 0)).float().mean().item()


JUDGE = Task(
    size=SIZE,
    batch=16,
    network=JudgeNetwork,
    sampler=JudgeSampler,
    losses=losses,
    validation_samples=validation_samples,
    validation_score=validation_score,
    exported=halfway_back,
    outputs=["odds"],
)
