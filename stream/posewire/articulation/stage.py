"""The articulation stage: places to look in; what was seen at each out. It decides nothing."""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from msgspec.structs import replace

from posewire.articulation.facing import Facing
from posewire.articulation.finder import JointFinder
from posewire.articulation.reader import NOBODY, Reader
from posewire.articulation.stillness import Thumbnail, change_of_pose
from posewire.articulation.verdicts import Verdicts
from posewire.core.boxes import clipped, hull, longer_side, overlap, shifted, travel
from posewire.core.clock import Clock
from posewire.core.messages import Frame, NetworkKind, Parts, Proposals, Request, Requests, Sighting
from posewire.settings import Settings

_GAINS_BY_FULL_PX = 48  # anyone smaller has no detail that the light network would miss
_NEAR = 0.5  # of the frame's shorter side
_RECENT_S = 0.25  # how long the last box tells where limbs reach
_SAME_PLACE = 0.5  # the overlap of a request with the last sighting that may answer it
_STIRS = 0.25  # novelty; anyone stiller would only be shaken by a change of mirror


@dataclass
class _Memory:
    """What is kept from one look at a person to the next."""

    time_s: float = -math.inf
    quarters: int = 0
    mirrored: bool = False
    asked: np.ndarray | None = None  # the box
    sighting: Sighting | None = None
    thumbnail: Thumbnail | None = None
    facing: Facing = field(default_factory=Facing)


class ArticulationStage:
    def __init__(self, settings: Settings, *, watched: bool = False) -> None:
        """If `watched`, sightings carry a picture of their marginals."""
        needed = settings.verifies or "network" in settings.articulation.weights
        needed |= settings.condensation.dynamics == "gait"
        self._reader = Reader(settings.articulation) if needed else None
        self.finder = JointFinder(settings.articulation, self._reader, watched=watched)
        judges = settings.verifies and settings.articulation.effort != "fast"
        self._verdicts = Verdicts(settings.articulation.provider) if judges else None
        self._memories: dict[int, _Memory] = {}
        self._clock, self._look_s = Clock(), 0.0

    def step(self, frame: Frame, requests: list[Requests], proposals: list[Proposals]) -> Parts:
        self._clock.advance(frame.time_ns)
        parts = Parts(frame=frame.index, time_ns=frame.time_ns, sightings=[])
        if not requests:
            return parts
        asked, left_s = requests[-1], frame.pace.left_s()
        self.finder.quality = asked.quality
        if proposals:
            self.finder.probability = proposals[-1].probability
        if self._memories.keys() - asked.remembered:
            self._memories = {
                key: self._memories[key] for key in self._memories.keys() & asked.remembered
            }
            self.finder.keep_only(set(asked.remembered))
        full_from_px = _full_from_px(asked, min(frame.size))
        for done, request in enumerate(asked.looks):
            if done and not frame.pace.allows(self._look_s, asked.reserve_s):
                parts.unfinished = len(asked.looks) - done
                break
            kind: NetworkKind = "full" if longer_side(request.box) >= full_from_px else "light"
            if sighting := self._look(frame, request, kind, crowd=asked.crowd):
                parts.sightings.append(sighting)
            else:
                parts.empty.append(request.key)
        if frame.pace.budget_s and asked.looks:
            parts.look_s = (left_s - frame.pace.left_s()) / (len(asked.looks) - parts.unfinished)
            self._look_s += 0.1 * (parts.look_s - self._look_s)
        self._give_verdicts(frame, asked, parts.sightings)
        return parts

    def _give_verdicts(self, frame: Frame, asked: Requests, sightings: list[Sighting]) -> None:
        """Last, since everyone's joints matter more."""
        doubted = {each.key for each in asked.looks if each.doubted}
        for sighting in sightings:
            memory = self._memories[sighting.key]
            if self._verdicts and memory.sighting and sighting.key in doubted:
                self._verdicts.give(frame, sighting, memory.quarters, asked.reserve_s)
                memory.sighting.verdict = sighting.verdict  # it holds while the pixels do

    def _look(
        self, frame: Frame, request: Request, kind: NetworkKind, *, crowd: bool
    ) -> Sighting | None:
        memory = self._memories.get(request.key) or _Memory()
        novelty = memory.thumbnail.novelty(frame.image) if memory.thumbnail else 1.0
        last = None if novelty or request.fixed or self.finder.learns else memory.sighting
        if last and overlap(request.box, last.box)[0] > _SAME_PLACE:
            return _copy(last, novelty)
        box, elapsed_s = clipped(request.box, frame.size), self._clock.now_s - memory.time_s
        # A mirror image errs differently, so taking turns lets the filter average the two for free.
        # In a crowd, the two may choose different bodies.
        turns = memory.sighting is not None and novelty > _STIRS and not crowd
        reading, mirrored = None, memory.mirrored != turns
        if self._reader:
            reading = self._reader.read(
                frame,
                clipped(_with_reach(request.box, memory, elapsed_s), frame.size),
                memory.quarters,
                kind,
                fixed=request.fixed,
                mirrored=mirrored,
            )
            if not request.fixed:
                if reading.presence < NOBODY:
                    frame.check()
                    self._memories[request.key] = _Memory(quarters=memory.quarters)
                    return None
                box = clipped(reading.box, frame.size)
        settle_sides = partial(memory.facing.settle, approach=request.approach, elapsed_s=elapsed_s)
        found = self.finder.find(frame, request, box, reading, kind, settle_sides)
        if memory.sighting and 0 < elapsed_s < _RECENT_S:
            found.agitation = change_of_pose(memory.sighting, found) / elapsed_s
        thumbnail = Thumbnail(frame.image, found.window)
        frame.check()
        self._memories[request.key] = _Memory(
            time_s=self._clock.now_s,
            quarters=reading.joints.quarters if reading else 0,
            mirrored=mirrored,
            asked=request.box,
            sighting=found,
            thumbnail=thumbnail,
            facing=memory.facing,
        )
        return _copy(found, novelty)


def _copy(sighting: Sighting, novelty: float) -> Sighting:
    """Association discounts candidates in place, and this one may be sent again."""
    return replace(
        sighting,
        novelty=novelty,
        modes=sighting.modes.copy(),
        visibility=sighting.visibility.copy(),
    )


def _full_from_px(asked: Requests, frame_side: int) -> float:
    """How large someone must be to get the full network. In a crowd, only one who is near does."""
    if asked.quality.effort == "fast":
        return math.inf
    if asked.crowd and asked.quality.effort == "balanced":
        return max([_NEAR * frame_side, *(longer_side(each.box) for each in asked.looks)])
    return _GAINS_BY_FULL_PX


def _with_reach(box: np.ndarray, memory: _Memory, elapsed_s: float) -> np.ndarray:
    """A track's box is smoothed, and lags arms that open fast; the last one seen does not."""
    if memory.sighting is None or memory.asked is None or elapsed_s > _RECENT_S:
        return box
    dx, dy = travel(memory.asked, box)
    return (box + hull(box, shifted(memory.sighting.box, (dx / 2, dy / 2)))) / 2
