"""The one owner of people: who exists, who is published, and under which id.

docs/architecture.md draws its states. It is told what was found and missed, and then rules.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

from posewire.association import returns
from posewire.association.appearance import Appearance
from posewire.association.entry import Entry, State
from posewire.association.evidence import Observation, logit, sigmoid
from posewire.association.numbers import Numbers
from posewire.association.requests import STILL, verdict_is_stale
from posewire.core.boxes import leaving, longer_side, overlap, share_in_view

IDS_A_START = 1_000_000
_MOSTLY_IN_VIEW = 0.85
_HIDDEN = 0.3  # the share of a box behind others
_SAME_PLACE = 0.4  # the overlap of a box with where it was expected

PlaceOdds = Callable[[Entry, list[Entry]], list[float]]


class Roster:
    def __init__(self, numbers: Numbers, place_odds: PlaceOdds, restarts: int = 0) -> None:
        """`place_odds` says, by motion alone, how well a newcomer fits each of some lost people."""
        self.entries: list[Entry] = []
        self.numbers, self._place_odds = numbers, place_odds
        self._ids, self.keys = itertools.count(1 + restarts * IDS_A_START), itertools.count(1)
        self.now_s = self._before_s = 0.0
        self._size, self._afresh = (0, 0), True

    def begin(self, now_s: float, size: tuple[int, int]) -> None:
        self._afresh = False
        self._before_s, self.now_s, self._size = self.now_s, now_s, size

    def cut(self, *, forget: bool) -> None:
        """Nobody is carried over a cut; but unless it is to `forget`, they may be known again."""
        self.entries = [each for each in self.entries if each.id and not forget]
        for entry in self.entries:
            entry.track, entry.state = None, State.LOST
        self._afresh = True

    def unfound_s(self, entry: Entry) -> float:
        """Up to the last frame, so that however low the frame rate, one more look is due."""
        return self._before_s - entry.found_s

    def accepts(self, observation: Observation, asker: Entry | None) -> bool:
        """Whether a look found anybody. One poor look does not end someone who is confirmed."""
        behind = asker and asker.id and asker.covered > _HIDDEN
        if behind and asker and asker.appearance.likeness(observation.look) < self.numbers.disown:
            return False  # it found whoever hides them
        least = self.numbers.glimpse if asker and asker.published else self.numbers.dismiss
        return observation.odds + observation.backing > least

    def enrol(self, track: int, observation: Observation) -> Entry:
        odds = observation.odds + observation.backing
        entry = Entry(
            track=track,
            key=next(self.keys),
            box=observation.box,
            score=odds,
            latest=odds,
            proposal=observation.proposal,
            backing=observation.backing,
            looks=1.0,
            born_s=self.now_s,
            found_s=self.now_s,
            asked_s=self.now_s,
            observation=observation,
        )
        self._note_verdict(entry, observation)
        if observation.clear < self.numbers.clear:
            entry.confusable_s = self.now_s
        entry.appearance.learn(observation.look)
        self.entries.append(entry)
        return entry

    def found(
        self, entry: Entry, observation: Observation, likeness: float, unrivalled: float
    ) -> None:
        self._note_verdict(entry, observation)
        self._score(entry, observation)
        self._compare(entry, observation, likeness, unrivalled)
        entry.found_s, entry.missed, entry.observation = self.now_s, False, observation

    def _note_verdict(self, entry: Entry, observation: Observation) -> None:
        if observation.verdict is not None and observation.novelty:
            entry.verdict, entry.judged_s = observation.verdict, self.now_s

    def _score(self, entry: Entry, observation: Observation) -> None:
        """A running mean, not a sum: one look mostly repeats the last, and a picture that has not
        changed says nothing new at all."""
        numbers, elapsed_s = self.numbers, self.now_s - entry.found_s
        entry.looks += observation.novelty
        rate = max(
            observation.novelty / entry.looks, -math.expm1(-elapsed_s / numbers.score_memory_s)
        )
        if observation.novelty:
            # The detector's word, or the judge's, counts until looks have taken its place.
            fading = 1 - observation.novelty * rate
            stale = entry.id and observation.verdict is None
            entry.backing = entry.backing * fading if stale else observation.backing
            gain = 1 + (numbers.agreement - 1) * observation.novelty
            entry.latest = gain * (observation.odds + entry.backing)
        entry.score += rate * (entry.latest - entry.score)

    def _compare(
        self, entry: Entry, observation: Observation, likeness: float, unrivalled: float
    ) -> None:
        """Someone who is alone and in view throughout is themself, however the light changes."""
        numbers = self.numbers
        steady = overlap(observation.box, entry.box)[0] > _SAME_PLACE
        obscured = min(observation.clear, 1 - entry.covered) < numbers.clear
        if entry.missed or obscured or not steady or unrivalled < numbers.clear:
            entry.confusable_s = self.now_s
        if self.now_s - entry.confusable_s > numbers.confusion_s:
            likeness = max(likeness, 1.0)
        weight = observation.novelty * min(1.0, (self.now_s - entry.found_s) / numbers.sameness_s)
        sameness = logit(sigmoid(entry.sameness) * unrivalled, most=0.9999) + weight * likeness
        if obscured:  # what is unlike them may be whoever is in front: doubt, but no verdict
            sameness = max(sameness, min(entry.sameness, 0.0))
        entry.sameness = min(sameness, numbers.sameness_cap)
        due = self.now_s - entry.learned_s >= numbers.learn_s and not obscured
        if observation.novelty and (not entry.id or (due and entry.sameness > 0)):
            entry.appearance.learn(observation.look)
            entry.learned_s = self.now_s

    def rule(self) -> None:
        for entry in [each for each in self.entries if each.id]:
            entry.state = self._next_of_known(entry)
            # A look by a box alone is too rough to take anyone's id away.
            by_joints = entry.observation is not None and entry.observation.sighting is not None
            if (
                entry.state is State.CONFIRMED
                and by_joints
                and entry.sameness < self.numbers.disown
            ):
                self._disown(entry)
        # The surest first, so that they get the lower ids and the first claim on lost ones.
        for entry in sorted((each for each in self.entries if not each.id), key=lambda e: -e.score):
            entry.state = self._next_of_candidate(entry)
        self.entries = [each for each in self.entries if each.state is not State.GONE]

    def _next_of_known(self, entry: Entry) -> State:
        numbers = self.numbers
        unfound = entry.missed or entry.track is None or self.unfound_s(entry) > numbers.patience_s
        if not unfound and entry.score > (numbers.stay if entry.published else 0.0):
            entry.stint += entry.state is State.LOST
            entry.confirmed_s = entry.found_s
            return State.CONFIRMED
        absent_s, lived_s = self.now_s - entry.confirmed_s, entry.confirmed_s - entry.born_s
        if unfound and entry.published and self._may_coast(entry, absent_s, lived_s):
            return State.COASTING
        if unfound and entry.published and self._walks_out(entry):
            entry.track = None  # or whoever next comes in there would be taken for them
        # Someone glimpsed is not worth remembering for as long as someone who stayed.
        remembered_s = min(numbers.memory_s, 2 * numbers.search_s + 8 * lived_s)
        return State.LOST if self._before_s - entry.confirmed_s <= remembered_s else State.GONE

    def _walks_out(self, entry: Entry) -> bool:
        walks = abs(entry.velocity[0]) > STILL * longer_side(entry.box)
        return walks and leaving(entry.box, entry.velocity, self._size[0])

    def _may_coast(self, entry: Entry, absent_s: float, lived_s: float) -> bool:
        return (
            entry.track is not None
            and absent_s <= min(self.numbers.coast_s, lived_s / 2)
            and entry.doubt < self.numbers.well_known
            and share_in_view(entry.box, self._size) > _MOSTLY_IN_VIEW
            and not leaving(entry.box, entry.velocity, self._size[0])
        )

    def _next_of_candidate(self, entry: Entry) -> State:
        numbers = self.numbers
        if entry.missed or entry.track is None or self.unfound_s(entry) > numbers.patience_s:
            return State.GONE
        # A video will soon show more of someone doubtful; a first frame may be all that there is.
        hasty = entry.looks < numbers.fewest_looks and not self._afresh
        needed = numbers.confirm if entry.verdict is None else numbers.confirm_judged
        if entry.score <= needed + numbers.haste * hasty or verdict_is_stale(entry, self.now_s):
            return State.CANDIDATE
        if entry.waiting_since_s is None:
            entry.waiting_since_s = self.now_s
        # Two who were long in view together are two people; for a moment, they may be a double.
        alone_s = entry.born_s + numbers.wait_s / 2 * (not self._afresh)
        absent = [
            each
            for each in self.entries
            if each.state in (State.COASTING, State.LOST) and each.confirmed_s < alone_s
        ]
        # Whoever has walked out of the picture may be anywhere by now.
        places = [
            odds if share_in_view(each.box, self._size) > 0.5 else -math.inf
            for each, odds in zip(absent, self._place_odds(entry, absent), strict=True)
        ]
        company = sum(bool(each.id) and each.state is not State.GONE for each in self.entries)
        elder, odds = returns.likeliest(entry, absent, places, company, numbers)
        if (
            elder
            and self._may_wait(entry.waiting_since_s, elder)
            and returns.in_doubt(entry, odds, max(places), company, self._size, numbers)
        ):
            return State.CANDIDATE
        if elder and odds > numbers.likely_return:
            entry.id, entry.stint, entry.sameness = elder.id, elder.stint + 1, odds
            entry.appearance, entry.born_s, elder.state = elder.appearance, elder.born_s, State.GONE
        else:
            entry.id, entry.sameness = next(self._ids), numbers.sameness_cap
            entry.confusable_s = -math.inf  # no mix-up from before it can have touched this id
        entry.confirmed_s = entry.found_s
        return State.CONFIRMED

    def _may_wait(self, since_s: float, elder: Entry) -> bool:
        """For one more frame. An id is not worth a longer wait than it has been in use."""
        wait_s = min(self.numbers.wait_s, elder.confirmed_s - elder.born_s)
        return not self._afresh and 2 * self.now_s - self._before_s <= since_s + wait_s

    def _disown(self, entry: Entry) -> None:
        """The track has slid on to someone else. The id is lost, and the body is a newcomer."""
        assert entry.observation is not None
        lost = replace(entry, track=None, key=next(self.keys), state=State.LOST)
        lost.confirmed_s = self._before_s
        self.entries.append(lost)
        entry.id, entry.state, entry.appearance = 0, State.CANDIDATE, Appearance()
        entry.born_s, entry.waiting_since_s, entry.backing = self.now_s, None, 0.0
        entry.confusable_s, entry.proposal, entry.verdict = self.now_s, None, None
        entry.appearance.learn(entry.observation.look)
