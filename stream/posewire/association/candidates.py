"""Proposals that wait for articulation's verdict."""

from typing import NamedTuple

import numpy as np

from posewire.association import hypotheses
from posewire.association.hypotheses import HYPOTHESIS, Scan
from posewire.association.recognition import best_pairs
from posewire.core.boxes import overlaps, stacked
from posewire.core.messages import Proposals

_DISTRUST_S = 1.0  # how long a weak proposal that was rejected is not tried again
_STRONG, _WEAK = 0.5, 0.35  # the detector's scores


class Candidate(NamedTuple):
    box: np.ndarray
    score: float


class Candidates:
    def __init__(self) -> None:
        self.by_track: dict[int, Candidate] = {}
        self._distrusted: list[tuple[float, np.ndarray]] = []

    def unexplained(self, found: Proposals, tracked: np.ndarray, time_s: float) -> np.ndarray:
        """The indices of proposals that are neither someone `tracked`, nor lately rejected."""
        self._distrusted = [entry for entry in self._distrusted if entry[0] > time_s]
        union, inside = overlaps(found.boxes, tracked)
        weak = (found.scores < _WEAK)[:, None]
        explained = ((union > 0.5) | (weak & ((union > 0.3) | (inside > 0.8)))).any(1)
        rejected = overlaps(found.boxes, stacked([box for _, box in self._distrusted]))[0] > 0.6
        return np.flatnonzero(~explained & (~rejected.any(1) | (found.scores > _STRONG)))

    def admit(self, table: np.ndarray, lost: np.ndarray, scan: Scan) -> np.ndarray:
        """Each becomes the place to look for a `lost` row that it may be, or a new row of the
        table."""
        claims = hypotheses.gains(table, scan, np.full(len(table), 0.3)) * lost[:, None]
        born, new = hypotheses.unverified(scan), np.ones(len(scan.boxes), bool)
        tracks = born["track"].tolist()
        for row, m in best_pairs(claims):
            tracks[m], new[m] = int(table["track"][row]), False
        self.by_track.update(
            zip(tracks, map(Candidate, scan.boxes, scan.scores.tolist()), strict=True)
        )
        return np.concatenate([table, born[new]], dtype=HYPOTHESIS)

    def hear(self, verified: list[int], rejected: set[int], time_s: float) -> None:
        for track in [*verified, *rejected]:
            if (candidate := self.by_track.pop(track, None)) and track in rejected:
                self._distrusted.append((time_s + _DISTRUST_S, candidate.box))

    def keep_only(self, tracks: set[int]) -> None:
        self.by_track = {track: each for track, each in self.by_track.items() if track in tracks}
