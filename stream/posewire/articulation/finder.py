"""One person's box to candidates for their joints, by whichever body the likelihoods need."""

import numpy as np

from posewire.articulation.completion import Completion
from posewire.articulation.joint_body import JointBody
from posewire.articulation.limb_body import LimbBody
from posewire.articulation.region import Region
from posewire.articulation.sigma import calibrated_sigma
from posewire.core import fitted
from posewire.core.boxes import longer_side
from posewire.core.looks import describe
from posewire.core.messages import Frame, Sighting, Track
from posewire.networks.parts import Reading
from posewire.settings import Settings

_NO_MASK = np.zeros((0, 0), np.uint8)
_LIMB_VISIBILITY = 0.85  # limb likelihoods cannot tell what is hidden


class JointFinder:
    def __init__(self, settings: Settings, *, watched: bool) -> None:
        own = settings.articulation
        self._body = JointBody(own.priors) if own.on_joints else LimbBody(own.weights, own.priors)
        self._complete, self._errors = Completion(own.priors), fitted.load("errors")
        self._watched, self._wants_masks = watched, settings.condensation.dynamics == "gait"
        self.coarseness = own.coarseness
        self.probability: np.ndarray | None = None  # of foreground

    def keep_only(self, people: set[int]) -> None:
        if isinstance(self._body, LimbBody):
            self._body.keep_only(people)

    def __call__(
        self, frame: Frame, track: Track, box: np.ndarray, presence: float, reading: Reading | None
    ) -> Sighting:
        marginals, window, mask = None, reading.window if reading else box, _NO_MASK
        if isinstance(self._body, LimbBody):
            modes, visibility = self._by_limbs(self._body, frame, track, box, reading)
        else:
            assert reading is not None
            estimate = self._body.estimate(reading, self.coarseness)
            modes, visibility = estimate.modes, reading.visibility
            if self._watched:
                marginals = (255 * np.sqrt(estimate.marginals.max(0))).astype(np.uint8)
        if reading and self._wants_masks:
            mask = (255 / (1 + np.exp(-reading.mask.clip(-20, 20)))).astype(np.uint8)
        self._complete(modes, visibility, box, frame.size)
        slopes, levels = self._errors["slopes"], self._errors["levels"]
        sigma = calibrated_sigma(modes, visibility, longer_side(box), slopes, levels)
        look = describe(frame.image, box[None])[0]
        return Sighting(
            track.id,
            box,
            presence,
            look,
            modes,
            visibility,
            sigma,
            window,
            mask,
            marginals=marginals,
        )

    def _by_limbs(
        self, body: LimbBody, frame: Frame, track: Track, box: np.ndarray, reading: Reading | None
    ) -> tuple[np.ndarray, np.ndarray]:
        cut_off = box[1] + box[3] > 0.97 * frame.size[1] and box[3] < 1.9 * box[2]
        grid = body.grid(box, self.coarseness, legs=reading.has_legs if reading else not cut_off)
        clear = track.covered < 0.15
        region = Region(track.id, frame.image, box, grid, clear, reading, self.probability)
        modes, sought = body.modes(region, body.estimate(region))
        return modes, _LIMB_VISIBILITY * sought
