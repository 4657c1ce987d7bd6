"""The association stage: proposals and verified boxes in; tracks with ids out.

With the part network, its verified boxes are the measurements, and a proposal only earns a crop.
Without it, or while articulation is silent, the proposals are the measurements.
"""

from collections.abc import Callable
from importlib import import_module

import numpy as np

from posewire.association import hypotheses, lifecycle, merged, recognition
from posewire.association.candidates import Candidates
from posewire.association.hypotheses import HYPOTHESIS, Scan
from posewire.association.identities import Identities
from posewire.association.occlusion import depth_order, in_depth_order
from posewire.core import limits
from posewire.core.boxes import cut_at_one_side, overlaps, stacked
from posewire.core.looks import LOOK_SIZE
from posewire.core.messages import IDENTITY, Frame, Parts, Proposals, Track, Tracks
from posewire.geometry.ground import GroundTracker
from posewire.settings import Settings

_SILENCE_S = 0.5
_UNSURE = 0.8  # a box that is no clearer than this teaches nobody's look


_NO_LOOKS = np.zeros((0, LOOK_SIZE), np.float32)


class AssociationStage:
    def __init__(self, settings: Settings, restarts: int = 0) -> None:
        self._settings, self._verifies = settings.association, settings.verifies
        name = self._settings.method.replace("flow", "mht")  # which makes its first pass
        method = import_module(f"posewire.estimation.{name}")
        getattr(method, "warm_up", lambda: None)()
        self._decide: Callable[[np.ndarray, np.ndarray, np.ndarray, int], hypotheses.Branches] = (
            method.decide
        )
        self._identities, self._ground = Identities(restarts), GroundTracker(settings.ground)
        self._table, self._serial = np.zeros(0, HYPOTHESIS), 0
        self._time_s: float | None = None
        self._heard_s: float | None = None
        self._size, self._covered = (0, 0), dict[int, float]()
        self._missed: set[int] = set()
        self._shown: set[int] = set()
        self._candidates = Candidates()
        self.on_scan: Callable[[int, Scan, np.ndarray], None] | None = None

    def step(self, frame: Frame, proposals: list[Proposals], parts: list[Parts]) -> Tracks:
        now = frame.time_s
        if self._time_s is None or self._heard_s is None:
            self._time_s = self._heard_s = now
        if frame.size != self._size:
            self._table, self._size = self._table[:0], frame.size
        if parts and self._verifies:
            self._heard_s = now
            for each in parts:
                self._take_verdicts(each, self._time_s)
        for index, motion in enumerate([each.motion for each in proposals] or [IDENTITY]):
            hypotheses.predict(self._table, 0.0 if index else min(now - self._time_s, 60.0), motion)
        before, self._time_s = self._time_s, now

        verified = self._verifies and now - self._heard_s < _SILENCE_S
        for found in proposals:
            if not verified and (len(found.boxes) or not self._verifies):
                self._measure(found.frame, self._scan_detections(now, found), None)
            elif len(found.boxes):
                self._consider(found, now, before)
        # A verdict comes a frame late, so nobody is overdue for having had none in this one.
        return self._report(frame, before if verified else now, verified)

    def _scan(
        self,
        time_s: float,
        boxes: np.ndarray,
        scores: np.ndarray,
        looks: np.ndarray,
        askers: list[int] | None = None,
    ) -> Scan:
        self._serial += len(boxes)
        clear = 1 - depth_order(boxes, np.ones(len(boxes), bool), self._size[1])[1]
        clear[cut_at_one_side(boxes, self._size[0])] *= _UNSURE
        return Scan(
            time_s,
            self._serial - len(boxes),
            boxes,
            scores,
            looks,
            clear,
            np.array(askers or [-1] * len(boxes), np.int64),
        )

    def _scan_detections(self, time_s: float, found: Proposals) -> Scan:
        table = self._table
        recent = table[table["answer"] & (time_s - table["seen_s"] < lifecycle.SEARCH_S)]
        # `flow` fills gaps from both sides, which is better than a guess from one.
        known = recent[self._known(recent) & (self._settings.method != "flow")]
        boxes, sources, owners = merged.split(found.boxes, hypotheses.outlines(known))
        askers = np.append(known["track"], -1)[owners].tolist()
        scan = self._scan(time_s, boxes, found.scores[sources], found.looks[sources], askers)
        # Where two people are expected, a box may hold some of each, so no look is learned from it.
        shared = (overlaps(boxes, hypotheses.outlines(recent))[0] > 0.2).sum(1) > 1
        scan.clear[shared] = np.minimum(scan.clear[shared], _UNSURE)
        scan.clear[owners >= 0] = 0.0
        return scan

    def _known(self, rows: np.ndarray) -> np.ndarray:
        return np.array(
            [self._identities.is_known(track) for track in rows["track"].tolist()], bool
        )

    def _expected(self, looked_for: set[int] | None) -> np.ndarray:
        """Each row's chance of being measured, were it a person."""
        return np.array(
            [
                0.9 - 0.6 * self._covered.get(track, 0.8)
                if looked_for is None or track in looked_for
                else 0.02
                for track in self._table["track"].tolist()
            ]
        )

    def _measure(self, frame: int, scan: Scan, looked_for: set[int] | None) -> None:
        expected = self._expected(looked_for)
        gain = hypotheses.gains(self._table, scan, expected)
        self._table = hypotheses.grow(
            self._table,
            scan,
            gain,
            expected,
            self._decide(self._table, gain, expected, scan.serial),
        )
        if self.on_scan:
            self.on_scan(frame, scan, self._table)

    def _take_verdicts(self, parts: Parts, time_s: float) -> None:
        tree_of = {identity: track for track, identity in self._identities.of_track.items()}
        seen = parts.sightings
        askers = [tree_of.get(each.id, -1) for each in seen]
        rejected = {tree_of.get(each, -1) for each in parts.rejected}
        for each in seen:
            if each.proven:
                self._identities.mark_published(each.id)
        self._candidates.hear(askers, rejected, time_s)
        self._missed = (self._missed | rejected).difference(askers)
        if rejected:
            self._table = self._table[
                (self._table["hits"] > 0) | ~np.isin(self._table["track"], list(rejected))
            ]
        if seen or rejected:
            looks = np.array([each.look for each in seen]) if seen else _NO_LOOKS
            scan = self._scan(
                time_s,
                stacked([each.box for each in seen]),
                np.array([each.presence for each in seen]),
                looks,
                askers,
            )
            self._measure(parts.frame, scan, rejected.union(askers))

    def _consider(self, found: Proposals, now: float, before: float) -> None:
        table, answers = self._table, self._table["answer"]
        lost = np.array([track in self._missed for track in table["track"].tolist()], bool)
        lost |= before - table["seen_s"] > lifecycle.SEARCH_S
        tracked = hypotheses.outlines(table[answers & ~lost])
        new = self._candidates.unexplained(found, tracked, now)[
            : max(0, limits.PEOPLE - len(tracked))
        ]
        if len(new):
            scan = self._scan(now, found.boxes[new], found.scores[new], found.looks[new])
            self._table = self._candidates.admit(table, answers & lost & (table["hits"] > 0), scan)

    def _recognise(self, now: float) -> None:
        rows = self._table[self._table["answer"]]
        for young, elder in recognition.returns(rows, self._known(rows), now):
            self._identities.hand_over(elder, young)
            tracks = self._table["track"]
            self._table["born_s"][tracks == young] = self._table["born_s"][tracks == elder].min()
            self._table = self._table[tracks != elder]

    def _forget(self, now: float) -> None:
        self._table = lifecycle.survivors(self._table, now, self._settings.memory_s)
        self._recognise(now)
        tracks = set(self._table["track"].tolist())
        self._identities.keep_only(tracks, now)
        self._missed &= tracks
        self._candidates.keep_only(tracks)

    def _report(self, frame: Frame, now: float, verified: bool) -> Tracks:
        self._forget(now)
        rows, people, tracks = self._table[self._table["answer"]], [], []
        boxes = hypotheses.outlines(rows)
        states = lifecycle.states(rows, boxes, now, frame.size)
        for box, velocity, state in zip(boxes, rows["velocity"][:, :2].copy(), states, strict=True):
            candidate = self._candidates.by_track.get(state.track) if verified else None
            missed = state.track in self._missed if verified else state.unseen_s > 0
            known = self._identities.is_known(state.track)
            established = state.hits > 0 and not candidate
            if missed:
                shown = (
                    established
                    and state.track in self._shown
                    and state.may_coast(self._settings.coast_s)
                )
            elif verified:
                shown = established and known and state.worth_a_crop
            else:
                shown = state.track in self._shown or state.may_appear(
                    known=known, first_scan=self._serial == len(rows)
                )
            if shown or candidate or (verified and state.worth_a_crop):
                identity = self._identities.take(state.track, now)
                if shown and not known:
                    self._identities.mark_published(identity)
                place, score = candidate or (box, state.score)
                people.append(
                    Track(
                        identity,
                        place,
                        velocity,
                        score,
                        state.certainty,
                        established,
                        shown,
                        missed,
                        known=known,
                    )
                )
                tracks.append(state.track)
        self._shown = {track for track, person in zip(tracks, people, strict=True) if person.shown}
        ordered = in_depth_order(people, frame.size[1])[: limits.PEOPLE]
        self._covered = {
            track: person.covered for track, person in zip(tracks, people, strict=True)
        }
        self._ground.update(frame, ordered)
        return Tracks(frame.index, ordered, list(self._identities.of_track.values()))
