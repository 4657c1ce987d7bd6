"""What the training loop needs to know of a network."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor, nn

from tools.networks.corpus import Corpus


@dataclass(frozen=True, kw_only=True)
class Task:
    size: tuple[int, int]  # of a sample: width, height
    batch: int
    network: Callable[..., nn.Module]
    sampler: Callable[[Corpus, int], Callable[[], tuple]]
    losses: Callable[..., dict[str, Tensor]]
    validation_samples: Callable[[Corpus], list]
    validation_score: Callable[..., float]
    exported: Callable[..., nn.Module]
    outputs: list[str]
    any_size: bool = False
