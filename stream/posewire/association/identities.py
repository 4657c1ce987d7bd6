"""Hands out people's ids."""

import heapq

IDS_A_START = 1_000_000
_QUARANTINE_S = 1.0  # articulation's verdict on a proposal has long since arrived by then


class Identities:
    """An id that has been published is never given to someone else. One that went to a false
    proposal is, so that ids stay small."""

    def __init__(self, restarts: int = 0) -> None:
        self.of_tree: dict[int, int] = {}
        self._next = 1 + restarts * IDS_A_START
        self._unused: list[tuple[float, int]] = []
        self._published: set[int] = set()

    def take(self, tree: int, time_s: float) -> int:
        if tree not in self.of_tree:
            if self._unused and self._unused[0][0] <= time_s:
                self.of_tree[tree] = heapq.heappop(self._unused)[1]
            else:
                self.of_tree[tree], self._next = self._next, self._next + 1
        return self.of_tree[tree]

    def mark_published(self, identity: int) -> None:
        if any(identity == waiting for _, waiting in self._unused):
            self._unused = sorted(entry for entry in self._unused if entry[1] != identity)
        elif identity in self.of_tree.values():
            self._published.add(identity)

    def is_published(self, identity: int) -> bool:
        return identity in self._published

    def keep_only(self, trees: set[int], time_s: float) -> None:
        for tree in self.of_tree.keys() - trees:
            identity = self.of_tree.pop(tree)
            if identity in self._published:
                self._published.remove(identity)
            else:
                heapq.heappush(self._unused, (time_s + _QUARANTINE_S, identity))
