"""Where articulation should look in this frame, when there are more places than time."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from posewire.association.entry import Entry, State
from posewire.core.boxes import longer_side, overlaps, stacked
from posewire.core.messages import Proposals, Request
from posewire.core.quality import Quality

CROWD = 3  # more people than this
STILL = 0.15  # sizes a second
_RETRY_S = 0.06  # between looks for someone who was not found
_REST_S = 0.12  # between looks at someone who is still, and in the background
# How far limbs may go on optical flow alone, in the person's sizes, and for how long at most.
_UNWATCHED, _UNWATCHED_S = 0.12, 0.05
_SETTLED = 4  # looks, by which it is known which way someone faces
_VERDICT_S = 0.2  # between verdicts on one person or place, at least
_SAFE = 1.0  # odds, by a look or a verdict, that leave someone confirmed in no doubt
_PENDING_S = 0.3  # how long a proposal waits for its look
_ANSWER_S = 0.5  # how long a look is waited for
_DISTRUST_S = 1.0  # how long a weak proposal that came to nothing is not tried again
_SAME_PLACE = 0.5  # the overlap of a proposal with someone who is followed
_STRONG, _WEAK = 0.5, 0.35  # the detector's scores


class Proposal(NamedTuple):
    time_s: float
    box: np.ndarray
    score: float


def _recent(proposals: list[Proposal], since_s: float) -> list[Proposal]:
    return [each for each in proposals if each.time_s > since_s]


def _repeats(boxes: np.ndarray, tried: list[Proposal]) -> np.ndarray:
    union: np.ndarray = overlaps(boxes, stacked([each.box for each in tried]))[0]
    return union.max(1, initial=0) > 0.6


def _flow_will_do(entry: Entry, waited_s: float, quality: Quality) -> bool:
    last = entry.observation and entry.observation.sighting
    if not (last and quality.flow) or entry.touching or entry.looks < _SETTLED:
        return False
    calm = waited_s < _UNWATCHED_S and last.agitation * waited_s < _UNWATCHED
    return calm and quality.effort != "best"


def verdict_is_stale(entry: Entry, now_s: float) -> bool:
    """Whether the judge's word is on an old look, and it was not asked about the latest."""
    return entry.verdict is not None and now_s - entry.judged_s > _VERDICT_S and not entry.doubted


def _doubted(entry: Entry, now_s: float) -> bool:
    """Whether a verdict is due: soon for whoever is near to being published or lost, and ever more
    seldom for others whom the judge has not yet settled."""
    waited_s = now_s - entry.judged_s
    on_the_brink = (entry.latest + entry.score) / 2 < _SAFE if entry.id else entry.score > 0
    if on_the_brink:
        return waited_s > _VERDICT_S
    settled = entry.id and (entry.verdict is None or entry.verdict > _SAFE)
    return not settled and waited_s > max(_VERDICT_S, entry.judged_s - entry.born_s)


def _need(entry: Entry, now_s: float, largest: float, quality: Quality) -> float:
    """It grows with the wait, so nobody starves."""
    waited_s = now_s - entry.asked_s
    if entry.state is State.CANDIDATE:  # one that has long been doubtful is seldom worth a look
        rest_s = 0.3 * (entry.asked_s - entry.born_s) if entry.waiting_since_s is None else 0.0
        return 0.5 if waited_s > rest_s else 0.0
    if entry.state is not State.CONFIRMED:
        return 0.7 * waited_s if waited_s > _RETRY_S else 0.0
    if _flow_will_do(entry, waited_s, quality):
        return 0.0
    size = longer_side(entry.box)
    speed = math.hypot(*entry.velocity.tolist()) / size
    if size < 0.6 * largest and speed < STILL and waited_s < _REST_S:
        return 0.0
    return min(waited_s, 1.0) * (1 + speed + size / largest) + 1e-6


class Queue:
    def __init__(self, keys: Iterator[int]) -> None:
        self._keys = keys
        self._pending: list[Proposal] = []
        self._distrusted: list[Proposal] = []
        self._refuted: list[Proposal] = []  # by the judge
        self.asked: dict[int, Proposal] = {}  # by key

    def propose(self, found: Proposals, followed: list[Entry], now_s: float) -> None:
        """Keeps those that are neither someone `followed`, nor lately found empty. One of a
        candidate is the detector's new word on them."""
        self._distrusted = _recent(self._distrusted, now_s - _DISTRUST_S)
        self._refuted = _recent(self._refuted, now_s - _VERDICT_S)
        known = [each.box for each in followed] + [each.box for each in self._pending]
        union, inside = overlaps(found.boxes, stacked(known))
        for entry, shares in zip(followed, union.T, strict=False):
            if not entry.id and shares.max() > _SAME_PLACE:
                entry.proposal = float(found.scores[shares > _SAME_PLACE].max())
        weak = (found.scores < _WEAK)[:, None]
        explained = ((union > _SAME_PLACE) | (weak & ((union > 0.3) | (inside > 0.8)))).any(1)
        tried = _repeats(found.boxes, self._distrusted) & (found.scores <= _STRONG)
        for index in np.flatnonzero(~(explained | tried | _repeats(found.boxes, self._refuted))):
            self._pending.append(Proposal(now_s, found.boxes[index], float(found.scores[index])))

    def distrust(self, key: int, *, judged: bool = False) -> None:
        """If `judged`, even a strong proposal must wait, or a pet would cost a verdict a frame."""
        if proposal := self.asked.get(key):
            self._distrusted.append(proposal)
            if judged:
                self._refuted.append(proposal)

    def next_looks(
        self, sought: list[Entry], now_s: float, quality: Quality, most: int, *, fixed: bool
    ) -> list[Request]:
        """The most needy first."""
        self._pending = _recent(self._pending, now_s - _PENDING_S)
        self.asked = {
            key: each
            for key, each in self.asked.items()
            if now_s - each.time_s < _ANSWER_S + _PENDING_S
        }
        largest = max((longer_side(each.box) for each in sought if each.published), default=1.0)
        needs: list[tuple[float, Entry | Proposal]] = [
            *((_need(each, now_s, largest, quality), each) for each in sought),
            *((0.1 + each.score, each) for each in self._pending),
        ]
        looks = []
        for need, place in sorted(needs, key=lambda each: -each[0])[:most]:
            if isinstance(place, Proposal):
                self._pending = [each for each in self._pending if each is not place]
                self.asked[key := next(self._keys)] = place
                looks.append(Request(key=key, box=place.box, doubted=place.score > _WEAK))
            elif need > 0:
                place.asked_s, place.doubted = now_s, not fixed and _doubted(place, now_s)
                looks.append(
                    Request(
                        key=place.key,
                        box=place.box,
                        fixed=fixed,
                        covered=place.covered,
                        approach=place.approach,
                        doubted=place.doubted,
                    )
                )
        return looks
