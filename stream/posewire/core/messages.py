"""What the stages tell each other. Boxes are x, y, width, height in pixels of the frame."""

import numpy as np
from msgspec import Struct

from posewire.core.camera import FrameInfo
from posewire.core.poses import Ground, World
from posewire.core.quality import Quality

MODES = 3  # candidates for each joint
IDENTITY = np.eye(2, 3)  # the motion of a still camera


class Frame(Struct):
    index: int
    time_ns: int  # what motion is timed by; it never runs backwards
    image: np.ndarray  # BGR
    info: FrameInfo = FrameInfo()

    @property
    def time_s(self) -> float:
        return self.time_ns / 1e9

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]


class Proposals(Struct):
    """From foreground."""

    frame: int
    motion: np.ndarray  # (2, 3): where the camera's own motion moved the last frame's pixels
    probability: np.ndarray | None  # of foreground, 0 to 255, over the frame at low resolution
    boxes: np.ndarray  # (n, 4)
    scores: np.ndarray  # (n,)
    looks: np.ndarray  # (n, LOOK_SIZE)


class Track(Struct):
    id: int
    box: np.ndarray
    velocity: np.ndarray  # pixels a second, without the camera's
    score: float
    id_probability: float
    established: bool  # False for a proposal that articulation has yet to verify
    shown: bool  # well enough known to be published without new evidence
    missed: bool  # looked for last time, and not found
    covered: float = 0.0  # the share of the box that is behind other people
    known: bool = True  # has been published
    measured: np.ndarray | None = None  # the box as it was seen in this frame, unfiltered
    stint: int = 0  # changes whenever the id's motion starts afresh, as on a return
    ground: Ground | None = None
    world: World | None = None


Trajectories = dict[int, list[Track]]  # everyone in a whole file, by frame


class Tracks(Struct):
    """From association; nearest to the camera first."""

    frame: int
    people: list[Track]
    remembered: list[int]  # every id that may yet come back


class Sighting(Struct):
    """One verified person."""

    id: int
    box: np.ndarray
    presence: float
    look: np.ndarray
    modes: np.ndarray  # (17, MODES, 4): x, y, sigma and weight of each joint's candidates
    visibility: np.ndarray  # (17,)
    sigma: np.ndarray  # (17,) calibrated error of each joint
    window: np.ndarray  # the box that `mask` covers
    mask: np.ndarray  # probability of this person, 0 to 255
    proven: bool = True  # if not, they are followed but not yet published
    marginals: np.ndarray | None = None  # a picture of them over `window`, for the viewer


class Parts(Struct):
    """From articulation."""

    frame: int
    time_ns: int
    sightings: list[Sighting]
    rejected: list[int]  # ids whose crop held nobody, or somebody else
    unfinished: int = 0  # crops that the deadline left no time for
    crop_s: float | None = None  # what each took, when live


class Feedback(Struct):
    """From condensation: where people were published, and the quality for the next frame."""

    frame: int
    boxes: np.ndarray
    quality: Quality
    budget_s: float = 0.0  # 0 in lock-step
    reserve_s: float = 0.0  # of the budget, which condensation needs for itself
    rung: int = 0  # of the ladder of qualities: 0 is the best
    rungs: int = 1
    hopeless: bool = False  # even the lowest is too slow
    particles: np.ndarray | None = None  # (n, 2) joint positions, for the viewer
