"""Hands out people's ids."""

IDS_A_START = 1_000_000
_QUARANTINE_S = 1.0  # articulation's verdict on a proposal has long since arrived by then


class Identities:
    """An id that has been published is never given to someone else. One that went to a false
    proposal is, smallest first, so that ids stay small and nearly in order."""

    def __init__(self, restarts: int = 0) -> None:
        self.of_track: dict[int, int] = {}
        self._next = 1 + restarts * IDS_A_START
        self._free_from_s: dict[int, float] = {}
        self._published: set[int] = set()

    def take(self, track: int, time_s: float) -> int:
        if track not in self.of_track:
            free = (identity for identity, from_s in self._free_from_s.items() if from_s <= time_s)
            self.of_track[track] = identity = min(free, default=self._next)
            self._free_from_s.pop(identity, None)
            self._next = max(self._next, identity + 1)
        return self.of_track[track]

    def mark_published(self, identity: int) -> None:
        self._free_from_s.pop(identity, None)
        if identity not in self._published and identity in self.of_track.values():
            self._published.add(identity)

    def is_known(self, track: int) -> bool:
        return self.of_track.get(track) in self._published

    def hand_over(self, elder: int, heir: int) -> None:
        """The two tracks exchange ids, and `keep_only` then retires the heir's own."""
        own, self.of_track[heir] = self.of_track.get(heir), self.of_track.pop(elder)
        if own:
            self.of_track[elder] = own

    def keep_only(self, tracks: set[int], time_s: float) -> None:
        for track in self.of_track.keys() - tracks:
            identity = self.of_track.pop(track)
            if identity in self._published:
                self._published.remove(identity)
            else:
                self._free_from_s[identity] = time_s + _QUARANTINE_S
