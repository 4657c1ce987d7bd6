"""What the networks' sample makers share: the sets' mixture, and people to paste."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from tools.networks import augment
from tools.networks.corpus import Corpus, Person, Source
from tools.networks.rendered import rendered_people

Item = TypeVar("Item")


class Sampler:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        rendered, courtyards = rendered_people(600, self.rng)
        self.sources = [*corpus.sources.values(), rendered]
        self.scenes = corpus.scenes + 4 * courtyards
        self.cutouts = [
            person for source in self.sources for person in source.people if person.mask is not None
        ]
        self.exhaustive, self.mistakes = corpus.exhaustive + rendered.pictures, corpus.mistakes
        self.animals = [(picture, box) for picture in self.exhaustive for box in picture.animals]

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.rng.integers(len(items))]

    def pick_source(self, shares: list[float]) -> Source:
        edges = np.cumsum(shares)
        return self.sources[np.searchsorted(edges, self.rng.random() * edges[-1], "right")]

    def scenery(self, size: tuple[int, int]) -> np.ndarray:
        return augment.random_view(self.pick(self.scenes).image(), size, self.rng)

    def paste_someone(
        self, canvas: np.ndarray, centre: np.ndarray, height: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Paste a random cut-out; returns its opacity and its corners on the canvas."""
        person: Person = self.pick(self.cutouts)
        extent = person.corners[2:] - person.corners[:2]
        zoom = (
            height
            / extent[1]
            * np.array([self.rng.choice([-1, 1]) * self.rng.uniform(0.9, 1.2), 1])
        )
        to_canvas = np.column_stack(
            [np.diag(zoom), centre - zoom * (person.corners[:2] + extent / 2)]
        )
        half = np.abs(zoom) * extent / 2
        return augment.paste(canvas, person.image(), person.mask, to_canvas), np.concatenate(
            [centre - half, centre + half]
        )
