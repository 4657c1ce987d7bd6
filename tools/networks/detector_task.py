"""The detector's loss, its validation score, and the graph that is exported."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.networks.architecture import Detector
from tools.networks.corpus import Corpus
from tools.networks.detector_samples import (
    SIZE,
    STRIDE,
    DetectorSample,
    DetectorSampler,
    placed,
    with_targets,
)
from tools.networks.task import Task


def _shapes(cells: Tensor) -> tuple[Tensor, Tensor]:
    """Each box's centre relative to its cell's, and its size, in pixels."""
    size = 32 * cells[:, 3:].clamp(max=4).exp()
    return 0.25 * cells[:, 1:3] * size, size


def _overlap(cells: Tensor, corners: Tensor) -> tuple[Tensor, Tensor]:
    """Intersection over union with the true boxes, and its generalised form."""
    x, y = torch.meshgrid(
        *((torch.arange(n) + 0.5) * STRIDE for n in cells.shape[:1:-1]), indexing="xy"
    )
    offset, size = _shapes(cells)
    low, high = (torch.stack([x, y]) + offset + sign * size / 2 for sign in (-1, 1))

    def area(sides: Tensor) -> Tensor:
        return sides[:, 0] * sides[:, 1]

    shared = area(
        (torch.minimum(high, corners[:, 2:]) - torch.maximum(low, corners[:, :2])).clamp(min=0)
    )
    hull = area(torch.maximum(high, corners[:, 2:]) - torch.minimum(low, corners[:, :2])) + 1e-3
    union = area(size) + area(corners[:, 2:] - corners[:, :2]) - shared + 1e-3
    return shared / union, shared / union - (hull - union) / hull


def losses(cells: Tensor, batch: DetectorSample) -> dict[str, Tensor]:
    """The focal loss of Zhou et al. 2019 on centres, and generalised IoU on boxes."""
    cells = cells.float()
    logit, centres = cells[:, 0], batch.heat == 1
    missed = -functional.logsigmoid(logit) * (1 - logit.sigmoid()) ** 2 * centres
    imagined = (
        -functional.logsigmoid(-logit)
        * logit.sigmoid() ** 2
        * (1 - batch.heat) ** 4
        * batch.empty_weight
    )
    people = centres.sum().clamp(min=1)
    return {
        "centres": (missed + imagined).sum() / people,
        "boxes": 3 * ((1 - _overlap(cells, batch.corners)[1]) * batch.box_weight).sum() / people,
    }


def validation_samples(corpus: Corpus) -> list[DetectorSample]:
    samples = []
    for picture in (each for each in corpus.held_out.pictures if each.everyone):
        image = picture.image()
        zoom = np.full(2, (np.array(SIZE) / image.shape[1::-1]).max())
        pixels, _, people = placed(image, picture.corners, zoom, np.zeros(2))
        samples.append(
            with_targets(pixels, people, np.ones((SIZE[1] // STRIDE, SIZE[0] // STRIDE)))
        )
    return samples


def validation_score(cells: Tensor, batch: DetectorSample) -> float:
    """Percentage of people found among as many of the strongest peaks as there are people."""
    logit, people = cells[:, 0], int((batch.heat == 1).sum())
    peaks = logit.where(logit == functional.max_pool2d(logit, 3, 1, 1), -torch.inf)
    return (
        100
        * (_overlap(cells, batch.corners)[0].flatten()[peaks.flatten().topk(people).indices] > 0.5)
        .sum()
        .item()
        / max(people, 1)
    )


class Exported(nn.Module):
    """`cells` (5, H/8, W/8): a person's probability, kept only at local maxima; the offset from
    the cell's centre to theirs; and their width and height, all in input pixels."""

    def __init__(self, network: Detector) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Tensor:
        cells = self.network(pixels)
        score = cells[:, :1].sigmoid()
        return torch.cat(
            [score * (score >= functional.max_pool2d(score, 3, 1, 1)), *_shapes(cells)], 1
        )


DETECTOR = Task(
    size=SIZE,
    batch=32,
    network=Detector,
    sampler=DetectorSampler,
    losses=losses,
    validation_samples=validation_samples,
    validation_score=validation_score,
    exported=Exported,
    outputs=["cells"],
    any_size=True,
)
