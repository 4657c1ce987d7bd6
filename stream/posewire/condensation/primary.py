"""Who the primary person is."""

from posewire.core.poses import Person

_CLEARLY = 1.5  # times the holder's prominence
_FOR_S = 1.0


def _prominence(person: Person) -> float:
    return person.score * float(person.box[2] * person.box[3])


class Primary:
    """It passes only to someone who has been clearly the most prominent for a while."""

    def __init__(self) -> None:
        self.id: int | None = None
        self._challenger: int | None = None
        self._since_s = 0.0

    def update(self, people: list[Person], now_s: float) -> int | None:
        first = max(people, key=_prominence, default=None)
        holder = next((each for each in people if each.id == self.id), None)
        if first is None or holder is None:
            self.id, self._challenger = first.id if first else None, None
        elif _prominence(first) < _CLEARLY * _prominence(holder):
            self._challenger = None
        elif first.id != self._challenger:
            self._challenger, self._since_s = first.id, now_s
        elif now_s - self._since_s >= _FOR_S:
            self.id = first.id
        return self.id
