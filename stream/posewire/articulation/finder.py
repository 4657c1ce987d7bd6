"""One person's box to candidates for their joints, by whichever body the likelihoods need."""

from collections.abc import Callable

import numpy as np

from posewire.articulation import joint_body, limb_body
from posewire.articulation.completion import Completion
from posewire.articulation.reader import Reader
from posewire.articulation.region import Region
from posewire.articulation.sigma import calibrated_sigma
from posewire.core import fitted
from posewire.core.boxes import longer_side
from posewire.core.candidates import heaviest
from posewire.core.looks import NO_MASK, describe
from posewire.core.messages import Frame, NetworkKind, Request, Sighting
from posewire.core.quality import Quality
from posewire.core.skeleton import has_legs
from posewire.networks.heatmaps import Heatmaps
from posewire.networks.parts import Reading
from posewire.settings import Articulation

_LIMB_VISIBILITY = 0.85  # limb likelihoods cannot tell what is hidden


class JointFinder:
    quality: Quality

    def __init__(self, settings: Articulation, reader: Reader | None, *, watched: bool) -> None:
        self._reader, self._watched = reader, watched
        self._joints, self._complete = (
            joint_body.JointBody(settings.priors),
            Completion(settings.priors),
        )
        self._limbs = None
        if not settings.on_joints:
            self._limbs = limb_body.LimbBody(settings.weights, settings.priors)
        elif reader:
            for network in filter(None, [*reader.networks.values(), reader.makers]):
                self._joints.prepare(network.shape)
        self._errors = fitted.load("errors")
        self.probability: np.ndarray | None = None  # of foreground

    @property
    def learns(self) -> bool:
        """Whether the same pixels may give a better answer later."""
        return self._limbs is not None

    def keep_only(self, keys: set[int]) -> None:
        if self._limbs:
            self._limbs.keep_only(keys)

    def find(
        self,
        frame: Frame,
        request: Request,
        box: np.ndarray,
        reading: Reading | None,
        kind: NetworkKind,
        settle_sides: Callable[[np.ndarray, np.ndarray, float | None], None],
    ) -> Sighting:
        """`settle_sides` may swap modes and visibility, given the network's word on facing."""
        marginals, network = None, self._reader.kind_of(kind) if self._reader else "light"
        if self._limbs:
            modes, visibility = self._by_limbs(self._limbs, frame, request, box, reading)
        else:
            assert reading is not None and self._reader is not None
            if self.quality.effort == "best":
                reading = self._reader.networks[kind].with_mirror(frame.image, reading)
            maps, visibility = self._heatmaps(frame, box, reading, kind)
            estimate = self._joints.estimate(maps, visibility, self.quality.coarseness)
            modes = estimate.modes
            frame.check()
            settle_sides(modes, visibility, reading.facing)
            if self._watched:
                picture = (255 * np.sqrt(estimate.marginals.max(0))).astype(np.uint8)
                marginals = np.ascontiguousarray(np.rot90(picture, -maps.quarters))
        self._complete(modes, visibility, box, frame.size)
        placed_by = "makers" if self.quality.makers_model and not self._limbs else network
        slopes, levels = self._errors[f"{placed_by}.slopes"], self._errors[f"{placed_by}.levels"]
        window, mask = (reading.joints.window, reading.mask) if reading else (box, NO_MASK)
        return Sighting(
            key=request.key,
            box=box,
            network=network,
            presence=reading.presence if reading else 0.0,
            sharpness=reading.sharpness if reading else 0.0,
            look=describe(frame.image, heaviest(modes), visibility, mask, window),
            modes=modes,
            visibility=visibility,
            sigma=calibrated_sigma(modes, visibility, longer_side(box), slopes, levels),
            window=window,
            mask=mask,
            marginals=marginals,
        )

    def _heatmaps(
        self, frame: Frame, box: np.ndarray, reading: Reading, kind: NetworkKind
    ) -> tuple[Heatmaps, np.ndarray]:
        assert self._reader is not None
        best = self.quality.effort == "best"
        if self.quality.makers_model:
            return self._reader.by_makers(frame.image, box, reading, mirrored_too=best)
        if best and kind == "full" and has_legs(reading.visibility):
            modes = self._joints.estimate(reading.joints, reading.visibility, coarseness=2).modes
            return self._reader.with_closer_arms(frame, reading, modes), reading.visibility
        return reading.joints, reading.visibility

    def _by_limbs(
        self,
        body: limb_body.LimbBody,
        frame: Frame,
        request: Request,
        box: np.ndarray,
        reading: Reading | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        cut_off = box[1] + box[3] > 0.97 * frame.size[1] and box[3] < 1.9 * box[2]
        legs = has_legs(reading.visibility) if reading else not cut_off
        grid, clear = body.grid(box, self.quality.coarseness, legs=legs), request.covered < 0.15
        region = Region(request.key, frame.image, box, grid, clear, reading, self.probability)
        modes, sought = body.modes(region, body.estimate(region))
        return modes, _LIMB_VISIBILITY * sought


def labels_a_part(settings: Articulation, qualities: list[Quality]) -> dict[tuple, int]:
    """For the person who gets the most; by coarseness, effort and whether a maker's model looks."""
    reader, labels = Reader(settings) if settings.on_joints else None, {}
    for each in qualities:
        count = limb_body.labels_a_part(each.coarseness)
        if reader:
            network = reader.networks["light" if each.effort == "fast" else "full"]
            shape = reader.makers.shape if reader.makers and each.makers_model else network.shape
            count = joint_body.labels_a_part(each.coarseness, shape)
        labels[each.coarseness, each.effort, each.makers_model] = count
    return labels
