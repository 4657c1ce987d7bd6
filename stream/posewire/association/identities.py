"""Hands out people's ids."""

IDS_A_START = 1_000_000
_QUARANTINE_S = 1.0  # articulation's verdict on a proposal has long since arrived by then


class Identities:
    """An id that has been published is never given to someone else. One that went to a false
    proposal is, smallest first, so that ids stay small and nearly in order."""

    def __init__(self, restarts: int = 0) -> None:
        self.of_tree: dict[int, int] = {}
        self._next = 1 + restarts * IDS_A_START
        self._free_from_s: dict[int, float] = {}
        self._published: set[int] = set()

    def take(self, tree: int, time_s: float) -> int:
        if tree not in self.of_tree:
            free = (identity for identity, from_s in self._free_from_s.items() if from_s <= time_s)
            self.of_tree[tree] = identity = min(free, default=self._next)
            self._free_from_s.pop(identity, None)
            self._next = max(self._next, identity + 1)
        return self.of_tree[tree]

    def mark_published(self, identity: int) -> None:
        self._free_from_s.pop(identity, None)
        if identity not in self._published and identity in self.of_tree.values():
            self._published.add(identity)

    def is_known(self, tree: int) -> bool:
        return self.of_tree.get(tree) in self._published

    def hand_over(self, elder: int, heir: int) -> None:
        """The two trees exchange ids, and `keep_only` then retires the heir's own."""
        own, self.of_tree[heir] = self.of_tree.get(heir), self.of_tree.pop(elder)
        if own:
            self.of_tree[elder] = own

    def keep_only(self, trees: set[int], time_s: float) -> None:
        for tree in self.of_tree.keys() - trees:
            identity = self.of_tree.pop(tree)
            if identity in self._published:
                self._published.remove(identity)
            else:
                self._free_from_s[identity] = time_s + _QUARANTINE_S
