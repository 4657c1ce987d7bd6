"""Births, coasting and deaths: when a track is believed, published and forgotten."""

import math
from typing import NamedTuple

import numpy as np

from posewire.association.hypotheses import outlines
from posewire.core.boxes import overlaps
from posewire.core.compiled import kernel

SEARCH_S = 0.8  # how long articulation goes on looking where a lost person should be
_SURE, _PROBABLE = 2.5, 1.0  # log-odds of being a person
_YOUNG_S = 2.0
_SAME_LOOK = 0.88  # as a Bhattacharyya coefficient
_WELL_KNOWN = 0.3  # the error of a hidden person's position, in their heights


class State(NamedTuple):
    track: int
    hits: int
    evidence: float
    certainty: float
    unseen_s: float
    lived_s: float
    doubt: float  # of its position, in its heights
    in_view: float  # the share of its box
    leaving: float  # 1 if it is at a side of the frame, and moving out
    crowded: float  # how much of its box lies in older tracks'

    @property
    def score(self) -> float:
        return 1 / (1 + math.exp(-self.evidence))

    @property
    def worth_a_crop(self) -> bool:
        return self.unseen_s <= SEARCH_S and self.in_view > 0.3

    def may_appear(self, *, known: bool, first_scan: bool) -> bool:
        """For detections that no network verifies. One on top of others is often a second box
        for them, so it must last longer, or wait until it comes clear."""
        if first_scan:
            return self.evidence > _PROBABLE
        proven = self.evidence > _SURE and self.hits >= (2 if self.crowded < 0.3 else 4)
        return (known or proven) and self.crowded < 0.6

    def may_coast(self, coast_s: float) -> bool:
        well_known = self.doubt < _WELL_KNOWN and self.in_view > 0.85 and not self.leaving
        return well_known and self.unseen_s <= min(coast_s, self.lived_s / 2)


@kernel
def _measures(
    rows: np.ndarray, inside: np.ndarray, time_s: float, width: int, height: int
) -> np.ndarray:
    measures = np.zeros((len(rows), 8))
    for index in range(len(rows)):
        row, in_view, crowded = rows[index], 1.0, 0.0
        box = row["box"]
        for axis, side in enumerate((width, height)):
            low, high = box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2
            in_view *= max(0.0, min(high, side) - max(low, 0.0)) / box[axis + 2]
        for other in range(len(rows)):
            if rows[other]["hits"] > row["hits"] and time_s - rows[other]["seen_s"] < SEARCH_S:
                crowded += inside[index, other]
        unseen_s, lived_s = time_s - row["seen_s"], row["seen_s"] - row["born_s"]
        side = np.sign(box[0] - width / 2)
        at_edge = abs(box[0] - width / 2) + box[2] / 2 > width / 2 - 0.05 * box[3]
        leaving = (
            1.0 if at_edge and side * row["velocity"][0] > 0 and box[2] < 0.6 * box[3] else 0.0
        )
        doubt = np.sqrt(row["covariance"][0, 0]) / box[3]
        for column, value in enumerate(
            (row["evidence"], row["certainty"], unseen_s, lived_s, doubt, in_view, leaving, crowded)
        ):
            measures[index, column] = value
    return measures


def states(
    rows: np.ndarray, boxes: np.ndarray, time_s: float, size: tuple[int, int]
) -> list[State]:
    measures = _measures(rows, overlaps(boxes, boxes)[1], time_s, *size).tolist()
    columns = zip(rows["track"].tolist(), rows["hits"].tolist(), measures, strict=True)
    return [State(track, hits, *rest) for track, hits, rest in columns]


@kernel
def _doomed(table: np.ndarray, union: np.ndarray, time_s: float, memory_s: float) -> np.ndarray:
    doomed = np.zeros(len(table), np.bool_)
    for index in range(len(table)):
        row = table[index]
        lived_s = row["seen_s"] - row["born_s"]
        doomed[index] = time_s - row["seen_s"] > min(memory_s, 0.4 + 8 * lived_s)
        for other in range(len(table) if row["answer"] and lived_s < _YOUNG_S else 0):
            elder = table[other]
            taking_turns = (
                row["hits"] > 0
                and row["seen_s"] != elder["seen_s"]
                and time_s - elder["seen_s"] < SEARCH_S
            )
            if (
                union[index, other] > 0.3
                and elder["answer"]
                and elder["born_s"] < row["born_s"]
                and taking_turns
            ):
                doomed[index] |= (row["look"] * elder["look"]).sum() > _SAME_LOOK
    return doomed


def survivors(table: np.ndarray, time_s: float, memory_s: float) -> np.ndarray:
    """A person is remembered the longer for having been seen the longer. A young track that lies
    on an older one, looks like it and takes turns with it is its double. A track goes with its
    answer."""
    boxes = outlines(table)
    doomed = _doomed(table, overlaps(boxes, boxes)[0], time_s, memory_s)
    if not doomed.any():
        return table
    return table[~doomed & ~np.isin(table["track"], table["track"][doomed & table["answer"]])]
