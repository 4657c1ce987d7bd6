"""The condensation stage: tracks and sightings in; the people to publish out."""

import numpy as np

from posewire.condensation.person import PersonFilter
from posewire.core import fitted
from posewire.core.boxes import clipped, longer_side, stacked
from posewire.core.messages import (
    IDENTITY,
    MODES,
    Feedback,
    Frame,
    Parts,
    Proposals,
    Quality,
    Sighting,
    Track,
    Tracks,
)
from posewire.core.poses import Person
from posewire.core.skeleton import ANKLES, EYES, JOINTS, flesh_corners
from posewire.settings import Settings

_LATEST_S = 0.5  # older tracks and sightings are dropped
_FRESH_BOX = 0.65  # the weight of this frame's verified box against the track's prediction
_MOSTLY_INSIDE = 0.55


class CondensationStage:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._verifies = settings.condensation, settings.verifies
        self._filters: dict[int, PersonFilter] = {}
        self._tracks: list[Track] = []
        self._tracks_s, self._size = 0.0, (0, 0)
        self._probability: np.ndarray | None = None
        standing = fitted.load("priors", settings.articulation.priors)["completion.mean"]
        top, bottom = standing[EYES, 1].mean() - 0.07, standing[ANKLES, 1].mean() + 0.05
        self._standing = (standing - (0, top)) / (bottom - top)
        self.primary: int | None = None
        self.bodies = None
        if self._settings.body_3d or self._settings.dynamics == "gait":
            from posewire.condensation.body.bodies import Bodies  # seldom wanted, and slow to load

            self.bodies = Bodies(settings)

    def step(
        self,
        frame: Frame,
        proposals: list[Proposals],
        tracks: list[Tracks],
        parts: list[Parts],
        quality: Quality,
    ) -> tuple[list[Person], Feedback]:
        now, camera = frame.time_s, IDENTITY
        for each in proposals:
            camera = (
                each.motion if camera is IDENTITY else each.motion @ np.vstack([camera, (0, 0, 1)])
            )
            self._probability = each.probability
        if frame.size != self._size:
            self._filters, self._tracks, self._size = {}, [], frame.size
        if tracks:
            self._tracks, self._tracks_s = tracks[-1].people, now
        elif now - self._tracks_s > _LATEST_S:
            self._tracks = []
        recent = [each for each in parts if frame.time_ns - each.time_ns < _LATEST_S * 1e9]
        sightings = {
            sighting.id: (each.frame, sighting) for each in recent for sighting in each.sightings
        }
        rejected = {person for each in recent for person in each.rejected}
        filters, people = {}, []
        for track in self._tracks:
            sighting = sightings.get(track.id)
            # A first sighting is published at once, a frame before association hears of it.
            awaited = (
                track.id in self._filters
                and not (track.established and track.known)
                and track.id not in rejected
            )
            if track.shown or (self._verifies and ((sighting and sighting[1].proven) or awaited)):
                hidden = not sighting and (track.missed or track.id in rejected)
                filters[track.id], person = self._follow(
                    frame, track, sighting, camera, quality, hidden
                )
                people.append(person)
        self._filters = filters
        if self.bodies:
            self.bodies.step(
                frame, people, filters, {track.id: track for track in self._tracks}, quality
            )
        if self.primary not in filters:
            self.primary = (
                max(people, key=lambda person: person.score * person.box[2:].prod()).id
                if people
                else None
            )
        people.sort(key=lambda person: person.id)
        return people, Feedback(frame.index, stacked([person.box for person in people]), quality)

    def particle_positions(self) -> np.ndarray:
        """Every particle's joints, each drawn from its own Gaussian: (n, 2), for the viewer."""
        states = [each.particles.states[..., :-1] for each in self._filters.values()]
        slots = np.concatenate([np.zeros((0, 3)), *(each.reshape(-1, 3) for each in states)])
        noise = np.random.default_rng().normal(size=(len(slots), 2))
        return (slots[:, :2] + noise * np.sqrt(slots[:, 2:])).astype(np.float32)

    def _follow(
        self,
        frame: Frame,
        track: Track,
        sighting: tuple[int, Sighting] | None,
        camera: np.ndarray,
        quality: Quality,
        hidden: bool,
    ) -> tuple[PersonFilter, Person]:
        box, score = track.box, track.score
        if self._tracks_s < frame.time_s:
            box = box + np.append(track.velocity * (frame.time_s - self._tracks_s), (0, 0))
        if sighting and self._verifies:
            score = sighting[1].presence
            if sighting[0] == frame.index:
                box = box + (_FRESH_BOX if track.shown else 1.0) * (sighting[1].box - box)
        in_view, tracked = clipped(box, frame.size), self._filters.get(track.id)
        if tracked is None or (sighting and not tracked.sighting.presence):
            tracked = PersonFilter(
                self._settings,
                sighting[1] if sighting else self._guess(track),
                quality.particles,
                frame.time_s,
            )
        tracked.step(
            frame,
            in_view,
            track.velocity,
            camera,
            self._probability,
            sighting,
            quality,
            hidden=hidden,
        )
        joints, sigma, state = tracked.report(in_view, frame.size)
        if self._verifies:
            box = _whole_box(in_view, joints, frame.size) if "outside" in state else in_view
        return tracked, Person(
            track.id,
            round(score * (0.5 if hidden else 1.0), 3),
            box,
            joints,
            sigma,
            state,
            round(track.id_probability, 3),
            track.ground,
            track.world,
        )

    def _guess(self, track: Track) -> Sighting:
        """The mean pose in the box, for someone whom articulation has not looked at."""
        x, y, width, height = track.box
        sigma, modes = np.full(JOINTS, 0.1 * longer_side(track.box)), np.zeros((JOINTS, MODES, 4))
        modes[:, 0] = np.column_stack(
            [self._standing * height + (x + width / 2, y), sigma, np.ones(JOINTS)]
        )
        return Sighting(
            track.id,
            track.box,
            0.0,
            np.zeros(0),
            modes,
            np.full(JOINTS, 0.35),
            sigma,
            track.box,
            np.zeros((0, 0), np.uint8),
        )


def _whole_box(in_view: np.ndarray, joints: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Extend the box past the frame's edge round the joints out there, unless that is most of
    it."""
    low, high = in_view[:2], in_view[:2] + in_view[2:]
    flesh = flesh_corners(joints[:, :2], np.ones(JOINTS, bool), longer_side(in_view))
    near = 0.04 * longer_side(in_view)
    low = np.where(low < near, np.minimum(low, flesh[:2]), low)
    high = np.where(high > np.subtract(size, near), np.maximum(high, flesh[2:]), high)
    return (
        np.concatenate([low, high - low])
        if in_view[2:].prod() > _MOSTLY_INSIDE * (high - low).prod()
        else in_view
    )
