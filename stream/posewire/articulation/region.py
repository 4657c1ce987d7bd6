"""One person's part of a frame, and the labels that their limbs may take in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posewire.networks.crops import cut
from posewire.networks.parts import Reading
from posewire.pictorial.limb_prior import LimbGrid

LIMB_NAMES = (
    "torso",
    "head",
    *(
        f"{side} {limb}"
        for limbs in (("upper arm", "forearm"), ("thigh", "shin"))
        for side in ("left", "right")
        for limb in limbs
    ),
)
PARENTS = np.array([-1, 0, 0, 2, 0, 4, 0, 6, 0, 8])
KINDS = np.array([0, 1, 2, 3, 2, 3, 4, 5, 4, 5])  # left and right look alike
FIRST_OF_KIND = [0, 1, 2, 3, 6, 7]
WIDTHS = np.array([0.55, 0.7, 0.38, 0.34, 0.36, 0.28])  # of each kind, in its middle length
# Each limb's ends, as means of two points: COCO's joints, then the neck (17) and the head's top
# (18).
ENDS = np.array(
    [
        [(17, 17), (11, 12)],
        *(
            [(near, near), (far, far)]
            for near, far in (
                (17, 18),
                (5, 7),
                (7, 9),
                (6, 8),
                (8, 10),
                (11, 13),
                (13, 15),
                (12, 14),
                (14, 16),
            )
        ),
    ]
)
UNIT_PX = 128  # the longer side of the person's box, in the pixels that likelihoods see


@dataclass
class Region:
    """Positions are complex, from the middle of the box, in units of its longer side."""

    person: int
    image: np.ndarray
    box: np.ndarray
    grid: LimbGrid
    clear: bool = True  # nobody hides this person
    reading: Reading | None = None
    probability: np.ndarray | None = None  # of foreground, over the whole frame

    @property
    def origin(self) -> complex:
        return complex(*(self.box[:2] + self.box[2:] / 2))

    @property
    def unit(self) -> float:
        return float(self.box[2:].max())

    @property
    def size(self) -> tuple[int, int]:
        """Of `pixels`."""
        cell = round(self.grid.cell * UNIT_PX)
        return self.grid.shape[1] * cell, self.grid.shape[0] * cell

    @property
    def window(self) -> np.ndarray:
        extent = np.array(self.size) * self.unit / UNIT_PX
        return np.concatenate([self.box[:2] + (self.box[2:] - extent) / 2, extent])

    @cached_property
    def pixels(self) -> np.ndarray:
        return cut(self.image, self.window, self.size, replicate=True)

    @cached_property
    def foreground(self) -> np.ndarray:
        """The probability of foreground at each of `pixels`; one half where it is unknown."""
        known = np.full((2, 2), 127, np.uint8) if self.probability is None else self.probability
        zoom, half = (
            np.divide(known.shape[::-1], self.image.shape[1::-1]),
            np.array([0.5, 0.5, 0, 0]),
        )
        return cut(known, (self.window + half) * np.tile(zoom, 2) - half, self.size) / np.float32(
            255
        )

    @property
    def lengths_px(self) -> np.ndarray:
        """(kinds, scales)."""
        return (
            UNIT_PX
            * self.grid.prior.lengths[
                [first for first in FIRST_OF_KIND if first < self.grid.tree.parts]
            ]
        )

    @property
    def widths_px(self) -> np.ndarray:
        return WIDTHS[: len(self.lengths_px)] * self.lengths_px[:, 1]

    def to_pixels(self, positions: np.ndarray) -> np.ndarray:
        return positions * UNIT_PX + complex(self.size[0] - 1, self.size[1] - 1) / 2
