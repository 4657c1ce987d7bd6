"""Track-oriented multiple hypothesis tracking (Kurien 1990), answering at once every scan.

Each track branches, and its leaves are the histories that it may have had. The answer is the set
of leaves, one a track and sharing no measurement, of greatest total score.
"""

from typing import NamedTuple

import numpy as np

from posewire.core.compiled import inlined, kernel
from posewire.estimation.branches import DEPTH, FORBIDDEN, Branches
from posewire.estimation.clusters import cluster_labels


class Pruning(NamedTuple):
    leaves: int = 6  # a track
    margin: float = 9.0  # below the answer's score
    doubtful: float = 3.0  # a match that gains less may also be a newcomer
    loyalty: float = 3.0  # what a rival history must gain to overturn the last answer
    search_steps: int = 500  # a cluster; the best set found by then is taken


_USUAL = Pruning()


@inlined
def _clash(histories: np.ndarray, first: int, second: int) -> bool:
    clash = False
    for age in range(histories.shape[1]):
        clash |= histories[first, age] >= 0 and histories[first, age] == histories[second, age]
    return clash


@kernel
def _search(
    tracks: np.ndarray,
    starts: np.ndarray,
    scores: np.ndarray,
    histories: np.ndarray,
    chosen: np.ndarray,
    steps: int,
) -> None:
    """Branch and bound. Each track's leaves run from its start, best first; `chosen` is feasible.

    Tracks with most to gain choose first, so the first answer found is already the greedy one.
    A choice bars the later leaves that clash with it, and the bound counts only those left.
    """
    tracks = tracks[np.argsort(scores[chosen[tracks]] - scores[starts[tracks]])]
    count = len(tracks)
    best = scores[chosen[tracks]].sum()
    barred_at = np.full(len(scores), len(tracks))
    total, trying = np.zeros(count + 1), np.empty(count, np.int64)
    level, trying[0] = 0, starts[tracks[0]] - 1
    while level >= 0 and steps > 0:
        trying[level] += 1
        leaf = trying[level]
        if leaf == starts[tracks[level] + 1]:
            level -= 1
            continue
        if barred_at[leaf] < level:
            continue
        steps -= 1
        bound = total[level + 1] = total[level] + scores[leaf]
        for later in range(level + 1, count):
            top = -np.inf
            for other in range(starts[tracks[later]], starts[tracks[later] + 1]):
                if barred_at[other] >= level:
                    barred_at[other] = level if _clash(histories, leaf, other) else count
                    top = max(top, scores[other]) if barred_at[other] == count else top
            bound += top
        if bound > best + 1e-9 and level == count - 1:
            best, chosen[tracks] = bound, trying
        elif bound > best + 1e-9:
            level += 1
            trying[level] = starts[tracks[level]] - 1


@kernel
def _leaves(
    table: np.ndarray, gain: np.ndarray, expected: np.ndarray, serial: int, loyalty: float
) -> tuple:
    """Every way to go on, by track and best first. Parent -1 says that the track is false."""
    room = 2 * len(table) + np.count_nonzero(gain > FORBIDDEN)
    parents, taken, scores = np.full(room, -1), np.full(room, -1), np.zeros(room)
    starts = np.zeros(len(table) + 1, np.int64)
    safe = np.zeros(len(table), np.int64)
    count = 0
    tracks = 0
    first = 0
    while first < len(table):
        last, answer = first, -1
        while last < len(table) and table[last]["track"] == table[first]["track"]:
            answer = last if table[last]["answer"] else answer
            for m in range(-1, gain.shape[1]):
                if m < 0 or gain[last, m] > FORBIDDEN:
                    parents[count], taken[count] = last, m
                    # Gains are against a miss, which a track must pay for if it is to exist at all.
                    miss = np.log1p(-expected[last]) if expected[last] > 0.1 else 0.0
                    scores[count] = table[last]["score"] + miss + (gain[last, m] if m >= 0 else 0.0)
                    scores[count] += loyalty * table[last]["answer"]
                    count += 1
            last += 1
        founding = False  # while its first measurement can be disputed, it may be false
        for age in range(DEPTH):
            founding |= table[first]["history"][age] == table[first]["track"]
        if founding or answer < 0:
            scores[count] = loyalty * (answer < 0) - 1e-6
            count += 1
        for leaf in range(starts[tracks] + 1, count):  # insertion sort: there are few
            while leaf > starts[tracks] and scores[leaf] > scores[leaf - 1]:
                scores[leaf], scores[leaf - 1] = scores[leaf - 1], scores[leaf]
                parents[leaf], parents[leaf - 1] = parents[leaf - 1], parents[leaf]
                taken[leaf], taken[leaf - 1] = taken[leaf - 1], taken[leaf]
                leaf -= 1
        for leaf in range(starts[tracks], count):  # the last answer with a miss clashes with nobody
            if parents[leaf] == answer and taken[leaf] < 0:
                safe[tracks] = leaf
        tracks, first = tracks + 1, last
        starts[tracks] = count
    histories = np.full((count, DEPTH + 1), -1)
    for leaf in range(count):
        if parents[leaf] >= 0:
            histories[leaf, 0] = serial + taken[leaf] if taken[leaf] >= 0 else -1
            for age in range(DEPTH):
                histories[leaf, age + 1] = table[parents[leaf]]["history"][age]
    return parents, taken, scores, histories, starts[: tracks + 1], safe[:tracks]


@kernel
def _choose(
    scores: np.ndarray, histories: np.ndarray, starts: np.ndarray, safe: np.ndarray, steps: int
) -> np.ndarray:
    """The best compatible leaf of each track. Tracks are searched together only once they clash."""
    tracks = len(safe)
    chosen, labels = starts[:tracks].copy(), np.arange(tracks)
    owners = np.empty(tracks * (DEPTH + 2), np.int64)
    claims = np.empty(tracks * (DEPTH + 2), np.int64)
    while True:
        count = 0
        for track, age in np.ndindex(tracks, DEPTH + 2):
            claim = histories[chosen[track], age] if age <= DEPTH else -2 - labels[track]
            if claim != -1:
                owners[count], claims[count] = track, claim
                count += 1
        joined = cluster_labels(tracks, owners[:count], claims[:count])
        grown = np.zeros(tracks, np.bool_)
        for track in range(tracks):
            grown[joined[track]] |= joined[track] != labels[track]
        if not grown.any():
            return chosen
        labels = joined
        for label in np.flatnonzero(grown):
            members = np.flatnonzero(labels == label)
            for track in members:
                chosen[track] = safe[track]
            _search(members, starts, scores, histories, chosen, steps)


@kernel
def _decide(
    table: np.ndarray, gain: np.ndarray, expected: np.ndarray, serial: int, pruning: Pruning
) -> Branches:
    parents, taken, scores, histories, starts, safe = _leaves(
        table, gain, expected, serial, pruning.loyalty
    )
    chosen, count = _choose(scores, histories, starts, safe, pruning.search_steps), 0
    room = len(histories) + gain.shape[1]
    rows = np.full(room, -1)
    takes = np.full(room, -1)
    totals = np.zeros(room)
    answers = np.zeros(room, np.bool_)
    explained = np.full(gain.shape[1], FORBIDDEN)
    for track in range(len(chosen)):
        answer, kept = chosen[track], 1
        if taken[answer] >= 0:
            explained[taken[answer]] = gain[parents[answer], taken[answer]]
        for leaf in range(starts[track], starts[track + 1]):
            # N-scan pruning: what happened DEPTH scans ago is settled as the answer has it.
            settled = histories[leaf, DEPTH] == histories[answer, DEPTH]
            rival = (
                settled and kept < pruning.leaves and scores[leaf] > scores[answer] - pruning.margin
            )
            if parents[leaf] >= 0 and (leaf == answer or rival):
                rows[count] = parents[leaf]
                takes[count] = taken[leaf]
                totals[count] = scores[leaf]
                answers[count] = leaf == answer
                totals[count] -= pruning.loyalty * table[parents[leaf]]["answer"]
                count, kept = count + 1, kept + (leaf != answer)
    for m in range(gain.shape[1]):
        if explained[m] < pruning.doubtful:
            takes[count], answers[count] = m, explained[m] == FORBIDDEN
            count += 1
    shares = np.zeros((count, gain.shape[1]))
    for row in range(count):
        if takes[row] >= 0:
            shares[row, takes[row]] = 1
    return Branches(rows[:count], shares, totals[:count], answers[:count])


def decide(
    table: np.ndarray,
    gain: np.ndarray,
    expected: np.ndarray,
    serial: int,
    pruning: Pruning = _USUAL,
) -> Branches:
    return _decide(table, gain, expected, serial, pruning)
