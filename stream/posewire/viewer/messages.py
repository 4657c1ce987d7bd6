"""What the server and a page say to each other, as JSON. Frames travel as packets instead."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from posewire.core.skeleton import BONES, LEFT_BONES
from posewire.runtime.bus import topics

State = Literal["waiting", "live", "stalled", "finished"]
Holder = Literal["nobody", "you", "another"]


class Webcam(Struct):
    """What to ask the browser's camera for; 0 leaves it open."""

    width: int = 0
    height: int = 0
    fps: float = 0


class Hello(Struct, tag="hello", kw_only=True):
    """What holds for the whole run."""

    run: str
    camera: str
    best_particles: int
    viewers: dict[str, int] = {}  # every camera's port, by name
    live: bool = True  # if not, every frame is tracked in full, and there is no budget
    sets_budget: bool = True  # which needs the capture node beside this one
    mirrored: bool = False
    webcam: Webcam | None = None  # when a page is to be the camera
    bones: tuple[tuple[int, int], ...] = BONES
    left_bones: int = len(LEFT_BONES)


class Status(Struct, tag="status", kw_only=True):
    """Sent when it changes, and as a heartbeat, whether or not frames come."""

    state: State
    quiet_s: int  # since the last frame
    holder: Holder  # of the camera
    budget_ms: float
    usual_budget_ms: float  # the run's own, whatever has been dragged
    best_labels: int
    nodes: list[topics.Status]


class Replaced(Struct, tag="replaced"):
    """Another page is the camera, so this one is to let go of its own."""


class Ready(Struct, tag="ready"):
    """The page has drawn what it had, and wants these layers with the next frame."""

    layers: frozenset[str]


class SetBudget(Struct, tag="budget"):
    budget_ms: Annotated[float, Meta(ge=0, le=120_000)]  # 0 is the run's own


class Claim(Struct, tag="claim"):
    """The page has a camera open, and would send its pictures."""

    take_over: bool = False


class Release(Struct, tag="release"):
    """The page's camera is off."""


Request = Ready | SetBudget | Claim | Release
