"""Every stream between the processes of one camera: what it carries, from whom, to whom."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from posewire.core.camera import FrameInfo
from posewire.core.messages import Feedback, Parts, Proposals, Requests, Tracks
from posewire.runtime.graph import STAGES, publisher_of, subscribers_of

NODES = ("capture", *STAGES)


class FrameNotice(Struct):
    """Says that there is a new frame, and where its pixels are."""

    frame: int
    time_ns: int  # what motion is timed by
    stamp_ns: int  # what the pose message says
    captured_ns: int  # by the monotonic clock of capture's host
    budget_ns: int  # 0 in lock-step
    period_ns: int
    size: tuple[int, int]
    ring: str = ""  # the file of shared memory, on one host
    slot: int = 0
    jpeg: bytes = b""  # between hosts
    info: FrameInfo = FrameInfo()


class Control(Struct):
    """To capture: an output has finished with `frame`, or the viewer wants another budget."""

    sender: str
    frame: int = -1
    budget_ms: float = 0.0


class Status(Struct):
    """A node's health."""

    camera: str
    node: str
    pid: int
    frame: int = -1
    rate_hz: float = 0.0
    step_ms: float = 0.0
    dropped: int = 0  # frames that it never started on
    malformed: int = 0  # messages
    busy_s: float = 0.0  # on the present frame: this tells hung from idle
    restarts: int = 0
    warm: bool = False  # a stage has rehearsed
    quality: str = ""
    warning: str = ""
    error: str = ""
    usage: bool = False  # the error is in the settings
    roles_ms: dict[str, float] = {}  # `step_ms` of each node that its process stands for

    def by_role(self) -> list["Status"]:
        return [
            replace(self, node=role, step_ms=step_ms, roles_ms={})
            for role, step_ms in self.roles_ms.items()
        ]


class Topic(NamedTuple):
    kind: type | None  # None for the public pose message, which travels as its own bytes
    publisher: str
    subscribers: tuple[str, ...]  # outputs join these


def _between_stages(name: str, kind: type | None) -> Topic:
    return Topic(kind, publisher_of(name), subscribers_of(name))


TOPICS = {
    "frames": Topic(FrameNotice, "capture", STAGES),
    "proposals": _between_stages("proposals", Proposals),
    "tracks": _between_stages("tracks", Tracks),
    "parts": _between_stages("parts", Parts),
    "feedback": _between_stages("feedback", Feedback),
    "requests": _between_stages("requests", Requests),
    "poses": _between_stages("poses", None),
    "status": Topic(list[Status], "launcher", ()),
}
END = b""  # on `frames` and `poses`: the source has ended
