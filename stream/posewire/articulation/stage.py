"""The articulation stage: tracks in; for each that gets a crop, a verdict and its joints out."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from posewire import fitted
from posewire.articulation import joint_body, limb_body, verification
from posewire.articulation.completion import Completion
from posewire.articulation.errors import calibrated_sigma
from posewire.articulation.region import Region
from posewire.articulation.rivals import return_borrowed, sameness
from posewire.association.appearance import describe
from posewire.boxes import clipped, longer_side, overlaps, stacked
from posewire.budget import best_quality
from posewire.messages import Feedback, Frame, Parts, Proposals, Sighting, Track, Tracks
from posewire.networks.parts import PartNetwork, Reading
from posewire.settings import Settings

_SAME_PERSON = 0.55
_NO_MASK = np.zeros((0, 0), np.uint8)


@dataclass
class _Visit:
    """The last look at one person."""

    time_s: float
    belief: float | None  # log-odds; None if they were not found
    pose: np.ndarray | None = None  # x and y from the middle of their box, and visibility


def _middle(box: np.ndarray) -> tuple[float, float, float]:
    x, y, width, height = box.tolist()
    return x + width / 2, y + height / 2, 0.0


class ArticulationStage:
    def __init__(self, settings: Settings, *, watched: bool = False) -> None:
        """If `watched`, sightings carry a picture of their marginals."""
        self._watched = watched
        own, self._verifies, self._quality = (
            settings.articulation,
            settings.verifies,
            best_quality(settings),
        )
        self._network = (
            PartNetwork(own)
            if self._verifies
            or "network" in own.weights
            or settings.condensation.dynamics == "gait"
            else None
        )
        self._body = (
            joint_body.JointBody(own.priors)
            if own.on_joints
            else limb_body.LimbBody(own.weights, own.priors)
        )
        self._complete, self._errors = Completion(own.priors), fitted.load("errors")
        self._wants_masks = settings.condensation.dynamics == "gait"
        self._visits: dict[int, _Visit] = {}
        self._probability: np.ndarray | None = None

    def step(
        self,
        frame: Frame,
        tracks: list[Tracks],
        proposals: list[Proposals],
        feedback: list[Feedback],
        has_time: Callable[[], bool] = lambda: True,
    ) -> Parts:
        """`has_time` says whether one more crop would still meet a live frame's deadline."""
        self._quality = feedback[-1].quality if feedback else self._quality
        self._probability = proposals[-1].probability if proposals else self._probability
        people = tracks[-1].people if tracks else []
        found, rejected = list[tuple[Track, Sighting]](), list[int]()
        turns = self._turns(people, frame.time_s)
        for track in turns:
            if (found or rejected) and not has_time():
                break
            if sighting := self._look(frame, track):
                found.append((track, sighting))
            else:
                rejected.append(track.id)
        unfinished = len(turns) - len(found) - len(rejected)
        sightings = self._settle(found, people, rejected)
        if tracks and len(self._visits) > len(people):
            remembered = set(tracks[-1].remembered)
            self._visits = {
                person: visit for person, visit in self._visits.items() if person in remembered
            }
            if isinstance(self._body, limb_body.LimbBody):
                self._body.keep_only(remembered)
        return Parts(frame.index, frame.time_ns, sightings, rejected, unfinished)

    def _turns(self, people: list[Track], now: float) -> list[Track]:
        """Who gets a crop, most needy first. Need grows with the wait, so nobody starves."""
        largest = max(
            (longer_side(track.box) for track in people if track.established), default=0.0
        )
        needs = []
        for track in people:
            visit, size = self._visits.get(track.id), longer_side(track.box)
            waited_s = now - visit.time_s if visit else np.inf
            if not track.established:
                # A verdict takes a frame or two to come back round.
                needs.append((0.1 + track.score if waited_s > 0.06 else 0.0, track))
            elif track.missed:
                needs.append((waited_s * 0.7 if waited_s > 0.06 else 0.0, track))
            else:
                speed = float(np.hypot(*track.velocity)) / size
                resting = (
                    size < 0.6 * largest and speed < 0.15 and waited_s < 0.12
                )  # in the background, and still
                needs.append(
                    (
                        0.0
                        if resting
                        else min(waited_s, 1.0) * (1 + speed + size / largest) + 1e-6,
                        track,
                    )
                )
        needs.sort(key=lambda need: -need[0])
        # A first frame, or a photograph, has everyone in it looked at.
        quota = self._quality.crops if self._visits else len(people)
        return [track for need, track in needs[:quota] if need > 0]

    def _look(self, frame: Frame, track: Track) -> Sighting | None:
        box, presence, reading, marginals = clipped(track.box, frame.size), 1.0, None, None
        last, belief = self._visits.get(track.id) or _Visit(0.0, None), cast(float | None, 0.0)
        if self._network:
            reading = self._network(frame.image, box)
        if reading and self._verifies:
            if (
                not track.established
                and reading.presence > 0.7
                and overlaps(box[None], reading.box[None])[0][0, 0] < 0.6
            ):
                reading = self._network(frame.image, clipped(reading.box, frame.size))  # type: ignore[misc]
            box, odds = clipped(reading.box, frame.size), verification.log_odds(reading.presence)
            presence, belief = (
                1 / (1 + math.exp(-odds)),
                verification.judge(track, odds, last.belief, frame.time_s - last.time_s),
            )
        self._visits[track.id] = _Visit(frame.time_s, belief)
        if belief is None:
            return None
        if isinstance(self._body, joint_body.JointBody):
            assert reading is not None
            estimate = self._body.estimate(reading, self._quality.coarseness)
            modes, visibility = estimate.modes, reading.visibility
            if self._watched:
                marginals = (255 * np.sqrt(estimate.marginals.max(0))).astype(np.uint8)
        else:
            modes, visibility = self._limb_modes(self._body, frame, track, box, reading)
        self._complete(modes, visibility, box, frame.size)
        sigma = calibrated_sigma(
            modes, visibility, longer_side(box), self._errors["slopes"], self._errors["levels"]
        )
        window, mask = reading.window if reading else box, _NO_MASK
        if reading and self._wants_masks:
            mask = (255 / (1 + np.exp(-reading.mask.clip(-20, 20)))).astype(np.uint8)
        return Sighting(
            track.id,
            box,
            presence,
            describe(frame.image, box[None])[0],
            modes,
            visibility,
            sigma,
            window,
            mask,
            marginals,
        )

    def _limb_modes(
        self,
        body: limb_body.LimbBody,
        frame: Frame,
        track: Track,
        box: np.ndarray,
        reading: Reading | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        cut_off = box[1] + box[3] > 0.97 * frame.size[1] and box[3] < 1.9 * box[2]
        legs = reading.has_legs if reading else not cut_off
        grid = body.grid(box, self._quality.coarseness, legs=bool(legs))
        region = Region(
            track.id, frame.image, box, grid, track.covered < 0.15, reading, self._probability
        )
        modes, sought = body.modes(region, body.estimate(region))
        return modes, 0.85 * sought

    def _settle(
        self,
        found: list[tuple[Track, Sighting]],
        people: list[Track],
        rejected: list[int],
    ) -> list[Sighting]:
        """Where two crops hold the same body, it goes to the track that expected it there."""
        poses = {
            sighting.id: np.column_stack([sighting.modes[:, 0, :2], sighting.visibility])
            for _, sighting in found
        }
        if len(people) > 1 and found:
            for track in people:  # those without a crop keep their last pose
                if (
                    track.id not in poses
                    and track.shown
                    and (visit := self._visits.get(track.id))
                    and visit.pose is not None
                ):
                    poses[track.id] = visit.pose + _middle(track.box)
            union, inside = overlaps(
                stacked([sighting.box for _, sighting in found]),
                stacked([track.box for track in people]),
            )
            column, row = (
                {track.id: index for index, track in enumerate(people)},
                {track.id: index for index, (track, _) in enumerate(found)},
            )
            claims = union + [
                0.5 * track.established
                - 0.15 * track.missed
                - 0.1 * track.covered
                + 0.05 * track.score
                for track in people
            ]
            for mine, (track, sighting) in enumerate(found):
                for theirs in np.flatnonzero(inside[mine] > 0.1).tolist():
                    rival = people[theirs]
                    if rival is track or rival.id not in poses or track.id not in poses:
                        continue
                    size = max(longer_side(sighting.box), longer_side(rival.box))
                    own_claim, rival_claim = (
                        claims[mine, column[track.id]],
                        claims[row.get(rival.id, mine), theirs],
                    )
                    if sameness(poses[track.id], poses[rival.id], size) > _SAME_PERSON:
                        if own_claim <= rival_claim:
                            del poses[track.id]
                    elif theirs < column[track.id] and rival.established:
                        return_borrowed(sighting.modes, sighting.visibility, poses[rival.id], size)
        for track, sighting in found:
            if track.id in poses:
                self._visits[track.id].pose = poses[track.id] - _middle(sighting.box)
            else:
                self._visits[track.id].belief = None
                rejected.append(track.id)
        return [sighting for track, sighting in found if track.id in poses]
