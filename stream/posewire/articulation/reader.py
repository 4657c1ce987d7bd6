"""Frames one person for the networks, and chooses which of them look."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from posewire.core.boxes import clipped, from_corners, longer_side, overlap
from posewire.core.candidates import heaviest
from posewire.core.messages import Frame, NetworkKind
from posewire.core.posture import flesh_corners, lean
from posewire.core.skeleton import ELBOWS, HIPS, JOINTS, WRISTS
from posewire.networks.heatmaps import Heatmaps, softmax
from posewire.networks.makers import MakersModel
from posewire.networks.parts import FULL, LIGHT, LIGHT_SIZE, PartNetwork, Reading
from posewire.settings import Articulation

NOBODY = -3.5  # a presence so low that the joints are not worth finding
_WELL_FRAMED = 0.6  # the overlap of the box that was cropped with the one that was found
_LEANS_OVER = 0.95  # radians; a little over half a quarter turn, so that a crop does not waver
_LYING, _SURE = 1.6, 3.0  # a box so wide, with a lower presence, is tried turned both ways
_NEAR = 0.8  # of the frame's shorter side: few are so large, and each is worth another try
_SURE_PEAK, _PLAIN_PEAK = 0.6, 0.8  # of a maker's heatmap: in view, and beyond our help
_ARMS = ELBOWS + WRISTS


class Reader:
    def __init__(self, settings: Articulation) -> None:
        provider = settings.provider
        own = Path(settings.parts_model) if settings.parts_model else None
        self.networks: dict[NetworkKind, PartNetwork] = {
            "light": PartNetwork(own or LIGHT, provider),
            "full": PartNetwork(own or (LIGHT if settings.effort == "fast" else FULL), provider),
        }
        self.makers = MakersModel(settings.model, provider) if settings.model.path else None
        self._turns = settings.on_joints  # the tree of limbs has angles of its own

    def kind_of(self, wanted: NetworkKind) -> NetworkKind:
        """Which of our networks the one in use is like, should it be the user's own."""
        return "light" if self.networks[wanted].size == LIGHT_SIZE else "full"

    def read(
        self,
        frame: Frame,
        box: np.ndarray,
        quarters: int,
        kind: NetworkKind,
        *,
        fixed: bool,
        mirrored: bool = False,
    ) -> Reading:
        """Looks a second time if the first crop cut the person, or had them on their side."""
        network = partial(self.networks[kind], mirrored=mirrored)
        reading = network(frame.image, box, quarters)
        if self._turns and not quarters and box[2] > _LYING * box[3] and reading.presence < _SURE:
            tries = [reading, *(network(frame.image, box, turn) for turn in (1, 3))]
            reading = max(tries, key=_clarity)
            quarters = reading.joints.quarters
        if reading.presence < _SURE and not fixed and longer_side(box) > _NEAR * min(frame.size):
            tight = clipped(_round_the_peaks(reading), frame.size)
            if overlap(tight, box)[0] < _WELL_FRAMED:
                other = network(frame.image, tight, quarters)
                box, reading = max(
                    (box, reading), (tight, other), key=lambda each: _clarity(each[1])
                )
        if reading.presence < NOBODY:
            return reading
        turned = _quarters(reading) if self._turns else 0
        found = box if fixed else clipped(reading.box, frame.size)
        inside = overlap(found, reading.joints.window)[1]
        if turned == quarters and overlap(found, box)[0] > _WELL_FRAMED and inside > 0.97:
            return reading
        second = network(frame.image, found, turned)
        return second if turned == quarters or second.sharpness > reading.sharpness else reading

    def by_makers(
        self, image: np.ndarray, box: np.ndarray, reading: Reading, *, mirrored_too: bool
    ) -> tuple[Heatmaps, np.ndarray]:
        """The heatmaps of `articulation.model`, filled in by ours as far as it is unsure; and the
        visibility that both agree on."""
        assert self.makers is not None
        maps, peaks = self.makers(image, box, reading.joints.quarters, mirrored_too=mirrored_too)
        ours = softmax(reading.joints.over(maps, list(range(JOINTS))))[0]
        share = np.clip(1 - peaks / _PLAIN_PEAK, 0, 1, dtype=np.float32)[:, None, None]
        both = Heatmaps(
            maps.window, maps.quarters, np.log((1 - share) * maps.chances + share * ours)
        )
        return both, np.sqrt(reading.visibility * np.clip(peaks / _SURE_PEAK, 0, 1))

    def with_closer_arms(self, frame: Frame, reading: Reading, modes: np.ndarray) -> Heatmaps:
        """The heatmaps with a second opinion on the arms, from a crop of the upper body alone."""
        upper = np.arange(len(modes)) <= HIPS[1]
        corners = flesh_corners(heaviest(modes), upper, 1.5 * longer_side(reading.box))
        box = clipped(from_corners(corners), frame.size)
        close = self.networks["full"](
            frame.image, box, reading.joints.quarters, mirrored=reading.mirrored
        )
        logits = reading.joints.logits.copy()
        logits[_ARMS] = (logits[_ARMS] + close.joints.over(reading.joints, _ARMS)) / 2
        return Heatmaps(reading.joints.window, reading.joints.quarters, logits)


def _clarity(reading: Reading) -> float:
    return reading.presence + reading.sharpness


def _round_the_peaks(reading: Reading) -> np.ndarray:
    """A network that doubts leaves the box as it was, but its likeliest joints still point."""
    to_frame = reading.joints.to_frame
    likeliest = reading.visibility >= 0.4 * reading.visibility.max()
    joints = reading.joints.peaks[:, :2] @ to_frame.T[:2] + to_frame.T[2]
    corners = flesh_corners(joints, likeliest, 1.5 * longer_side(reading.box))
    return from_corners(corners)


def _quarters(reading: Reading) -> int:
    """The turn that sets the person upright, by the peaks of their heatmaps."""
    maps = reading.joints
    width, height = maps.window[2:].tolist()[:: -1 if maps.quarters % 2 else 1]
    cell = width / maps.logits.shape[2], height / maps.logits.shape[1]
    angle = lean(maps.peaks * (*cell, 0.0), reading.visibility**2)
    if abs(angle) < _LEANS_OVER:
        return maps.quarters
    return (maps.quarters + round(angle / (math.pi / 2))) % 4
