"""What the stages tell each other. Boxes are x, y, width, height in pixels of the frame."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from msgspec import Struct

from posewire.core.camera import FrameInfo
from posewire.core.poses import Ground, World
from posewire.core.quality import Quality

MODES = 3  # candidates for each joint
IDENTITY = np.eye(2, 3)  # the motion of a still camera
_OVERRUN = 1.5  # work may take this much longer than it does on average
NetworkKind = Literal["light", "full"]


def then(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One motion of the camera after another."""
    return second if first is IDENTITY else second @ np.vstack([first, (0, 0, 1)])


class OverwrittenError(Exception):
    """A live frame's pixels were replaced by a later frame's while they were being read."""


class Pace(Struct, frozen=True, kw_only=True):
    """A live frame's claim on time. The default is lock-step, which has all the time it needs."""

    budget_s: float = 0.0
    period_s: float = 0.0
    spent_s: Callable[[], float] = lambda: 0.0  # since the capture
    intact: Callable[[], bool] = lambda: True  # whether the pixels are still this frame's

    def left_s(self) -> float:
        return self.budget_s - self.spent_s() if self.budget_s else math.inf

    def allows(self, usual_s: float, reserve_s: float) -> bool:
        """Whether work that usually takes so long would leave `reserve_s` of the budget."""
        return self.left_s() >= reserve_s + _OVERRUN * usual_s


class Frame(Struct):
    index: int
    time_ns: int  # what motion is timed by; it never runs backwards
    image: np.ndarray  # BGR
    info: FrameInfo = FrameInfo()
    pace: Pace = Pace()
    published_ns: int | None = None  # what the pose message says, if not `time_ns`

    @property
    def time_s(self) -> float:
        return self.time_ns / 1e9

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    def check(self) -> None:
        """Call this after reading pixels, and before keeping anything that came of them."""
        if not self.pace.intact():
            raise OverwrittenError


class Proposals(Struct, kw_only=True):
    """From foreground."""

    frame: int
    motion: np.ndarray  # (2, 3): where the camera's own motion moved the last frame's pixels
    cut: bool = False  # this frame has nothing to do with the last
    probability: np.ndarray | None = None  # of foreground, 0 to 255, at low resolution
    boxes: np.ndarray  # (n, 4)
    scores: np.ndarray  # (n,)
    looks: np.ndarray  # (n, LOOK_SIZE)


class Request(Struct, kw_only=True):
    """A place for articulation to look."""

    key: int  # the same for each look at one person
    box: np.ndarray
    fixed: bool = False  # the box was given, and is not the network's to move or to doubt
    covered: float = 0.0  # the share of the box that is behind other people
    approach: float = 0.0  # how fast they grow as they come nearer, in their sizes a second
    doubted: bool = False  # a verdict on them would be of use


class Requests(Struct, kw_only=True):
    """From association; the most urgent first."""

    frame: int
    looks: list[Request]
    remembered: list[int]  # every key that may be asked for again
    crowd: bool = False
    quality: Quality
    reserve_s: float = 0.0  # of the budget, for the stages that follow


class Sighting(Struct, kw_only=True):
    """What one look saw."""

    key: int
    box: np.ndarray
    network: NetworkKind = "light"
    presence: float  # the network's log-odds of there being a person
    sharpness: float = 0.0  # the log of the heatmaps' peaks
    verdict: float | None = None  # the judge's log-odds of there being a person, if it looked
    novelty: float = 1.0  # 0 if the pixels are those of the last look, up to 1
    agitation: float = math.inf  # how fast the limbs move about the body, in its sizes a second
    look: np.ndarray
    modes: np.ndarray  # (17, MODES, 4): x, y, sigma and weight of each joint's candidates
    visibility: np.ndarray  # (17,)
    sigma: np.ndarray  # (17,) calibrated error of each joint
    window: np.ndarray  # the box that `mask` covers
    mask: np.ndarray  # probability of this person, 0 to 255
    marginals: np.ndarray | None = None  # a picture of them over `window`, for the viewer


class Parts(Struct, kw_only=True):
    """From articulation."""

    frame: int
    time_ns: int
    sightings: list[Sighting]
    empty: list[int] = []  # keys whose crop held nothing worth finding joints in
    unfinished: int = 0  # looks that the deadline left no time for
    look_s: float | None = None  # what each took, when live


class Track(Struct, kw_only=True):
    """Someone to publish."""

    id: int
    box: np.ndarray
    velocity: np.ndarray  # pixels a second, without the camera's
    score: float = 1.0
    id_probability: float = 1.0
    missed: bool = False  # looked for, and not found
    covered: float = 0.0  # the share of the box that is behind other people
    fixed: bool = False  # the box was given
    measured: np.ndarray | None = None  # the box as it was seen in this frame, unfiltered
    stint: int = 0  # changes whenever the id's motion starts afresh, as on a return
    sighting: Sighting | None = None  # if one has come since the last message
    sighted_frame: int = -1  # which may be an earlier one
    ground: Ground | None = None
    world: World | None = None


Trajectories = dict[int, list[Track]]  # everyone in a whole file, by frame


class Tracks(Struct, kw_only=True):
    """From association; nearest to the camera first."""

    frame: int
    people: list[Track]
    motion: np.ndarray  # the camera's, since the last message
    quality: Quality
    # How articulation kept up. If it is silent, that says nothing of the load.
    answer: Literal["prompt", "late", "silent"] = "prompt"
    unfinished: int = 0
    look_s: float | None = None


class Feedback(Struct, kw_only=True):
    """From condensation: where people were seen, and the quality for the next frame."""

    frame: int
    boxes: np.ndarray
    quality: Quality
    budget_s: float = 0.0  # 0 in lock-step
    reserve_s: float = 0.0  # of the budget, which condensation needs for itself
    rung: int = 0  # of the ladder of qualities: 0 is the best
    rungs: int = 1
    hopeless: bool = False  # even the lowest is too slow
    particles: np.ndarray | None = None  # (n, 2) joint positions, for the viewer
