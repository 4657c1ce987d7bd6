"""The condensation stage: the confirmed people in; their filtered poses out."""

import numpy as np
from msgspec.structs import replace

from posewire.condensation.person import PersonFilter
from posewire.condensation.primary import Primary
from posewire.core.boxes import clipped, longer_side, shifted
from posewire.core.clock import Clock
from posewire.core.looks import NO_MASK
from posewire.core.messages import IDENTITY, MODES, Frame, Proposals, Sighting, Track, Tracks, then
from posewire.core.poses import Person
from posewire.core.posture import flesh_corners
from posewire.core.skeleton import JOINTS
from posewire.core.standing import standing_in
from posewire.settings import Settings

_LATEST_S = 0.5  # older tracks are dropped
_MOSTLY_INSIDE = 0.55
_EVERY_JOINT = np.ones(JOINTS, bool)


class CondensationStage:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.quality = settings.condensation, settings.best_quality
        self._filters: dict[int, PersonFilter] = {}
        self._tracks: list[Track] = []
        self._clock, self._tracks_s, self._size = Clock(), 0.0, (0, 0)
        self._probability: np.ndarray | None = None
        self.primary = Primary()
        self.bodies = None
        if self._settings.body_3d or self._settings.dynamics == "gait":
            from posewire.condensation.body.bodies import Bodies  # seldom wanted, and slow to load

            self.bodies = Bodies(settings)

    def step(self, frame: Frame, tracks: list[Tracks], proposals: list[Proposals]) -> list[Person]:
        self._clock.advance(frame.time_ns)
        now, camera = self._clock.now_s, IDENTITY
        if proposals:
            self._probability = proposals[-1].probability
        if frame.size != self._size or now - self._tracks_s > _LATEST_S:
            self._tracks, self._size = [], frame.size
        sighted: dict[int, Track] = {}
        for message in tracks:
            self._tracks, self._tracks_s, self.quality = message.people, now, message.quality
            camera = then(camera, message.motion)
            sighted |= {each.id: each for each in message.people if each.sighting}
        people = [self._follow(frame, each, sighted.get(each.id), camera) for each in self._tracks]
        by_id = {each.id: each for each in self._tracks}
        self._filters = {who: self._filters[who] for who in by_id}
        if self.bodies:
            timed = replace(frame, time_ns=self._clock.now_ns)
            self.bodies.step(timed, people, self._filters, by_id, self.quality)
        self.primary.update(people, now)
        return sorted(people, key=lambda person: person.id)

    def particle_positions(self) -> np.ndarray:
        """Every particle's joints, each drawn from its own Gaussian: (n, 2), for the viewer."""
        states = [each.particles.states[..., :-1] for each in self._filters.values()]
        slots = np.concatenate([np.zeros((0, 3)), *(each.reshape(-1, 3) for each in states)])
        noise = np.random.default_rng().normal(size=(len(slots), 2))
        return (slots[:, :2] + noise * np.sqrt(slots[:, 2:])).astype(np.float32)

    def _follow(
        self, frame: Frame, track: Track, sighted: Track | None, camera: np.ndarray
    ) -> Person:
        now, box = self._clock.now_s, track.box
        if self._tracks_s < now:
            box = shifted(box, track.velocity * (now - self._tracks_s))
        sighting = sighted.sighting if sighted and sighted.stint == track.stint else None
        in_view, tracked = clipped(box, frame.size), self._filters.get(track.id)
        guessed = tracked is not None and tracked.sighting.key < 0
        if tracked is None or tracked.stint != track.stint or (sighting and guessed):
            first, particles = sighting or _guess(track), self.quality.particles
            tracked = PersonFilter(self._settings, first, particles, now, track.stint)
            self._filters[track.id] = tracked
        tracked.step(
            frame,
            now,
            in_view,
            track.velocity,
            camera,
            self._probability,
            (sighted.sighted_frame, sighting) if sighted and sighting else None,
            self.quality,
            hidden=track.missed,
        )
        joints, sigma, state = tracked.report(in_view, frame.size)
        if not track.fixed:
            box = _whole_box(in_view, joints, frame.size) if "outside" in state else in_view
        return Person(
            id=track.id,
            score=round(track.score * (0.5 if track.missed else 1.0), 3),
            box=box,
            joints=joints,
            sigma=sigma,
            state=state,
            id_probability=round(track.id_probability, 3),
            ground=track.ground,
            world=track.world,
        )


def _guess(track: Track) -> Sighting:
    """The mean pose in the box, for someone whom articulation has not looked at."""
    sigma, modes = np.full(JOINTS, 0.1 * longer_side(track.box)), np.zeros((JOINTS, MODES, 4))
    modes[:, 0] = np.column_stack([standing_in(track.box), sigma, np.ones(JOINTS)])
    return Sighting(
        key=-1,
        box=track.box,
        presence=0.0,
        look=np.zeros(0),
        modes=modes,
        visibility=np.full(JOINTS, 0.35),
        sigma=sigma,
        window=track.box,
        mask=NO_MASK,
    )


def _whole_box(in_view: np.ndarray, joints: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Extend the box past the frame's edge round the joints out there, unless that is most of
    it."""
    (x, y, width, height), side = in_view.tolist(), longer_side(in_view)
    left, top, right, bottom = flesh_corners(joints, _EVERY_JOINT, side).tolist()
    near = 0.04 * side
    left, top = min(x, left) if x < near else x, min(y, top) if y < near else y
    right = max(x + width, right) if x + width > size[0] - near else x + width
    bottom = max(y + height, bottom) if y + height > size[1] - near else y + height
    if width * height > _MOSTLY_INSIDE * (right - left) * (bottom - top):
        return np.array([left, top, right - left, bottom - top])
    return in_view
