"""The part network's loss, its validation score, and the graph that is exported."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from posewire.networks.crops import CROP_SIZE
from tools.networks.architecture import JOINTS, PartNetwork
from tools.networks.corpus import Corpus
from tools.networks.part_samples import PartSample, PartSampler, plain_sample

TARGET_SIGMA_PX = 2.6
Network, Sampler, BATCH = PartNetwork, PartSampler, 64
EXPORT = {"size": CROP_SIZE, "outputs": ["heatmaps", "facts"], "any_size": False}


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
    along_x, along_y = (
        (
            -0.5
            * (
                (_centres(maps.shape[3 - axis], 4) - batch.joints[..., axis, None])
                / TARGET_SIGMA_PX
            )
            ** 2
        )
        .clamp(min=-30)
        .softmax(2)
        for axis in (0, 1)
    )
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
    }


def validation_samples(corpus: Corpus) -> list[PartSample]:
    return [plain_sample(person) for person in corpus.held_out.people if person.by_people]


def validation_score(outputs: tuple[Tensor, Tensor], batch: PartSample) -> float:
    """Percentage of limb joints whose peak lies within 0.07 of the box's longer side."""
    maps = _maps(outputs[0].float())[:, 5:JOINTS]
    peak = maps.flatten(2).argmax(2)
    found = 4 * torch.stack([peak % maps.shape[3], peak // maps.shape[3]], 2) + 1.5
    size = (batch.corners[:, 2:] - batch.corners[:, :2]).amax(1, keepdim=True)
    hit = (found - batch.joints[:, 5:]).norm(dim=2) < 0.07 * size
    return 100 * hit[batch.trust[:, 5:] > 0].float().mean().item()


class Exported(nn.Module):
    """`heatmaps` (18, 32, 24): logits of the joints, then of the mask. `facts` (22): the joints'
    visibility and the person's presence as probabilities, then the box's corners in crop pixels."""

    def __init__(self, network: PartNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        cells, facts = self.network(pixels)
        return _maps(cells), torch.cat([facts.sigmoid(), _corners(cells)], 1)
