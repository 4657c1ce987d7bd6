"""Which observation is whose: the table of hypotheses, and the method that grows it."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np

from posewire.association import hypotheses
from posewire.association.entry import Entry
from posewire.association.evidence import Observation
from posewire.association.hypotheses import HYPOTHESIS, Scan
from posewire.core.boxes import stacked
from posewire.estimation.branches import FORBIDDEN

_GATE = -3.0  # a match that gains less is not considered
_LONGEST_ABSENCE_S = 1.0  # after that, who someone is is for the roster to say
_UNLOOKED = 0.02  # the chance of someone turning up in another's crop
_LOOK_WEIGHT = 2.0  # motion is surest of itself at a crossing, which is where it is wrong
_REAPPEARS = 0.12  # the chance, at any one scan, for someone who is hidden
_OWN_CROP = 3.0  # the least gain from what a look for that very person found
_UNCLAIMED_S = 0.4  # how long a track that has never been the answer is kept


class Match(NamedTuple):
    track: int
    observation: Observation
    likeness: float
    unrivalled: float  # the chance that it is right, given its rivals


class Matcher:
    def __init__(self, method: str) -> None:
        module = import_module(f"posewire.estimation.{method}")
        getattr(module, "warm_up", lambda: None)()
        self._decide, self._serial = module.decide, 0
        self.table = np.zeros(0, HYPOTHESIS)
        self._now_s = self._before_s = 0.0
        self.on_scan: Callable[[int, list[Observation], np.ndarray], None] | None = None

    def predict(self, now_s: float, motion: np.ndarray) -> None:
        self._before_s, self._now_s = self._now_s, now_s
        hypotheses.predict(self.table, min(now_s - self._before_s, 60.0), motion)

    def _scan(self, observations: list[Observation]) -> Scan:
        return Scan(
            time_s=self._now_s,
            serial=self._serial,
            boxes=stacked([each.box for each in observations]),
            clear=np.array([each.clear for each in observations], float),
            askers=np.array([each.asker for each in observations], np.int64),
        )

    def match(
        self, observations: list[Observation], entries: list[Entry], looked_for: list[Entry]
    ) -> list[Match]:
        """Every observation goes to a track; to a new one, if no other will have it."""
        table, scan = self.table, self._scan(observations)
        tracks, by_track = table["track"].tolist(), {each.track: each for each in entries}
        chances = {each.track: 0.9 - 0.6 * each.covered for each in looked_for}
        expected = np.array([chances.get(track, _UNLOOKED) for track in tracks])
        oldest_s = self._before_s - _LONGEST_ABSENCE_S
        gain = hypotheses.gains(table, scan, np.maximum(expected, 0.2), oldest_s)
        likeness: dict[tuple[int, int], float] = {}
        for row, m in zip(*(each.tolist() for each in (gain > FORBIDDEN).nonzero()), strict=True):
            if (pair := (tracks[row], m)) not in likeness:
                entry, seen = by_track.get(tracks[row]), observations[m]
                likeness[pair] = seen.clear * entry.appearance.likeness(seen.look) if entry else 0.0
            total = gain[row, m] + _LOOK_WEIGHT * likeness[pair]
            if observations[m].asker == tracks[row]:  # unless another claims it, the roster decides
                total = max(total, _OWN_CROP)
            gain[row, m] = total if total > _GATE else FORBIDDEN
        branches = self._decide(table, gain, expected, scan.serial)
        self.table = hypotheses.grow(table, scan, gain, branches)
        self._serial += len(observations)
        if self.on_scan:
            self.on_scan(scan.serial, observations, self.table)
        matches = []
        for row in self.table:
            if row["answer"] and (m := int(row["history"][0]) - scan.serial) >= 0:
                track, unrivalled = int(row["track"]), float(row["unrivalled"])
                alike = likeness.get((track, m), 0.0)
                matches.append(Match(track, observations[m], alike, unrivalled))
        return matches

    def place(self, entries: list[Entry]) -> None:
        """Tell each entry where its track now is."""
        tracks, motions = hypotheses.answers(self.table)
        by_track = dict(zip(tracks.tolist(), motions, strict=True))
        for entry in entries:
            if (motion := by_track.get(entry.track)) is None:
                entry.track = None
            else:
                entry.box, entry.velocity = motion[:4], motion[4:6]
                entry.approach, entry.doubt = motion[6:].tolist()

    def place_odds(self, newcomer: Entry, absent: list[Entry]) -> list[float]:
        if not absent:
            return []
        rows = self.table[self.table["answer"]]
        scan = self._scan([Observation(box=newcomer.box, odds=0.0, look=np.zeros(0))])
        gain = hypotheses.gains(rows, scan, np.full(len(rows), _REAPPEARS), -np.inf)[:, 0]
        by_track = dict(zip(rows["track"].tolist(), gain.tolist(), strict=True))
        return [by_track.get(each.track, FORBIDDEN) for each in absent]

    def resume(self, entry: Entry, velocity: np.ndarray, since_s: float) -> None:
        """Go on as if the entry had kept the velocity that it had `since_s` ago."""
        rows = self.table["track"] == entry.track
        self.table["box"][rows, :2] += (velocity - entry.velocity) * since_s / 2
        self.table["velocity"][rows, :2] = velocity

    def keep_only(self, entries: list[Entry]) -> None:
        table, known = self.table, {each.track for each in entries}
        if strays := set(table["track"].tolist()) - known:
            over = table["answer"] | (table["seen_s"] < self._before_s - _UNCLAIMED_S)
            ended = strays.intersection(table["track"][over].tolist())
            self.table = table[~np.isin(table["track"], list(ended))]
