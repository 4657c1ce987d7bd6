"""The part network's loss, its validation score, and the graph that is exported."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.networks.architecture import JOINTS, PartNetwork
from tools.networks.corpus import Corpus
from tools.networks.part_samples import PartSample, PartSampler, plain_sample
from tools.networks.task import Task

TARGET_SIGMA_PX = {128: 2.6, 192: 3.2}  # by the height of the crop


def _centres(cells: int, stride: int) -> Tensor:
    return (torch.arange(cells) + 0.5) * stride - 0.5


def _maps(cells: Tensor) -> Tensor:
    return functional.pixel_shuffle(cells[:, :-8], 2)


def _corners(cells: Tensor) -> Tensor:
    """Each cell votes for each edge of the box, in crop pixels."""
    height, width = cells.shape[2:]
    x, y = torch.meshgrid(_centres(width, 8), _centres(height, 8), indexing="xy")
    votes = torch.stack([x, y, x, y]) + 16 * cells[:, -4:]
    return (cells[:, -8:-4].flatten(2).softmax(2) * votes.flatten(2)).sum(2)


def _binary(logits: Tensor, targets: Tensor) -> Tensor:
    """Mean cross-entropy over the targets that are known."""
    known = targets >= 0
    each = functional.binary_cross_entropy_with_logits(
        logits, targets.clamp(min=0), reduction="none"
    )
    return (each * known).sum() / known.sum().clamp(min=1)


def losses(outputs: tuple[Tensor, Tensor], batch: PartSample) -> dict[str, Tensor]:
    cells, facts = outputs[0].float(), outputs[1].float()
    maps = _maps(cells)
    sigma = TARGET_SIGMA_PX[batch.pixels.shape[2]]
    offsets = (_centres(maps.shape[3 - i], 4) - batch.joints[..., i, None] for i in (0, 1))
    along_x, along_y = ((-0.5 * (each / sigma) ** 2).clamp(min=-30).softmax(2) for each in offsets)
    log_p = maps[:, :JOINTS].flatten(2).log_softmax(2).unflatten(2, maps.shape[2:])
    surprise = -((log_p * along_x[:, :, None]).sum(3) * along_y).sum(2)
    size = (batch.corners[:, 2:] - batch.corners[:, :2]).clamp(min=16).repeat(1, 2)
    slip = ((_corners(cells) - batch.corners).abs() / size).mean(1)
    return {
        "joints": (surprise * batch.trust).sum() / (0.65 * batch.trust.numel()),
        "box": 4 * (slip * batch.box_trust).mean(),
        "mask": 0.5 * _binary(maps[:, JOINTS], batch.mask),
        "visible": 0.7 * _binary(facts[:, :JOINTS], batch.visible),
        "present": 0.8 * _binary(facts[:, JOINTS], batch.present),
        "facing": 0.6 * _binary(facts[:, JOINTS + 1], batch.facing),
    }


def validation_samples(size: tuple[int, int], corpus: Corpus) -> list[PartSample]:
    labelled = [each for each in corpus.held_out.people if each.by_people]
    return [plain_sample(person, size) for person in labelled]


def validation_score(outputs: tuple[Tensor, Tensor], batch: PartSample) -> float:
    """Percentage of limb joints whose peak lies within 0.07 of the box's longer side."""
    maps = _maps(outputs[0].float())[:, 5:JOINTS]
    peak = maps.flatten(2).argmax(2)
    found = 4 * torch.stack([peak % maps.shape[3], peak // maps.shape[3]], 2) + 1.5
    size = (batch.corners[:, 2:] - batch.corners[:, :2]).amax(1, keepdim=True)
    hit = (found - batch.joints[:, 5:]).norm(dim=2) < 0.07 * size
    return 100 * hit[batch.trust[:, 5:] > 0].float().mean().item()


class Exported(nn.Module):
    """`heatmaps` (18, H/4, W/4): logits of the joints, then of the mask. `facts` (23): the joints'
    visibility and the person's presence as probabilities, the box's corners in crop pixels, and
    the logit of their facing the camera."""

    def __init__(self, network: PartNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        cells, facts = self.network(pixels)
        return _maps(cells), torch.cat([facts[:, :-1].sigmoid(), _corners(cells), facts[:, -1:]], 1)


def task(size: tuple[int, int], batch: int) -> Task:
    return Task(
        size=size,
        batch=batch,
        network=partial(PartNetwork, size),
        sampler=partial(PartSampler, size=size),
        losses=losses,
        validation_samples=partial(validation_samples, size),
        validation_score=validation_score,
        exported=Exported,
        outputs=["heatmaps", "facts"],
    )


LIGHT, FULL = task((96, 128), 64), task((160, 192), 32)
