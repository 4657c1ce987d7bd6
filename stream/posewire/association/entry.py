"""What the roster knows of one person, or of something that may be one."""

import math
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from posewire.association.appearance import Appearance
from posewire.association.evidence import Observation


class State(Enum):
    CANDIDATE = auto()  # followed, but not published
    CONFIRMED = auto()
    COASTING = auto()  # not found, and published where they should be
    LOST = auto()  # their id is kept for them
    GONE = auto()


@dataclass(kw_only=True, eq=False)
class Entry:
    track: int | None  # in the table of hypotheses; None if nobody knows where they are
    key: int  # by which articulation knows them
    state: State = State.CANDIDATE
    id: int = 0  # given at confirmation
    stint: int = 0
    score: float = 0.0  # log-odds that this is a person
    latest: float = 0.0  # what the last new look came to; the score follows it
    proposal: float | None = None  # the detector's last score for a candidate
    verdict: float | None = None  # the judge's last
    backing: float = 0.0  # what those two are still worth
    looks: float = 0.0  # how many new ones the score rests on
    sameness: float = math.inf  # log-odds that this is still whoever first had the id
    appearance: Appearance = field(default_factory=Appearance)

    born_s: float = 0.0
    found_s: float = 0.0  # by any evidence
    confirmed_s: float = 0.0  # the last time that they were found, and published
    asked_s: float = -math.inf
    judged_s: float = -math.inf
    doubted: bool = False  # whether the last request for a look asked for a verdict too
    learned_s: float = -math.inf
    confusable_s: float = -math.inf  # when they could last have been taken for someone else
    waiting_since_s: float | None = None
    missed: bool = False  # looked for last time, and not found

    box: np.ndarray
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    approach: float = 0.0
    doubt: float = 0.0  # of their position, in their sizes
    covered: float = 0.0
    touching: bool = False  # someone else, in front or behind
    velocities: deque[tuple[float, np.ndarray]] = field(default_factory=deque)  # recent, by time
    observation: Observation | None = None  # the last

    @property
    def published(self) -> bool:
        return self.state in (State.CONFIRMED, State.COASTING)
