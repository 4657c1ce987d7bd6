"""The pose message: as typed objects, as a plain map, and as bytes on the wire."""

from typing import Annotated, Any, Literal

import msgpack
import msgspec
import numpy as np

from posewire.core import limits
from posewire.core.skeleton import JOINTS

TOPIC_PREFIX = b"poses/"
JointState = Literal["seen", "predicted", "outside"]


class Ground(msgspec.Struct, eq=False):
    """Forward and left of the camera's foot."""

    position_m: np.ndarray  # (2,)
    velocity_m_s: np.ndarray  # (2,)
    covariance: np.ndarray  # (4, 4), of position then velocity


class World(Ground, eq=False):
    """Along x and y of the frame that the camera's poses are given in."""

    frame: str


class Viewpoint(msgspec.Struct, eq=False):
    """Where the camera is, in the frame of `world` if people have it, or else of `ground`."""

    frame: str
    pose: np.ndarray  # (4, 4), from the camera's optical axes
    floor_m: float  # the floor's z beneath it


class Gait(msgspec.Struct, eq=False):
    phase: float  # 0 to 1; at 0 the left foot is furthest ahead
    heading_deg: float  # 0 walking to the image's right, 90 away from the camera
    cadence_hz: float  # whole cycles, of two steps each
    joints_3d: np.ndarray  # (17, 3) metres from the hips: right, away from the camera, up


class Person(msgspec.Struct, eq=False, omit_defaults=True):
    id: int
    score: float
    box: np.ndarray  # x, y, width, height
    joints: np.ndarray  # (17, 3): x, y, confidence
    sigma: np.ndarray  # (17,) pixels
    state: list[JointState]
    id_probability: float | None = None
    ground: Ground | None = None
    world: World | None = None
    gait: Gait | None = None
    joints_3d: np.ndarray | None = None  # (17, 3) metres from the hips: right, away, up
    sigma_3d: np.ndarray | None = None  # (17,) metres
    angles_deg: dict[str, float] | None = None

    def __post_init__(self) -> None:
        shapes = self.box.shape, self.joints.shape, self.sigma.shape, len(self.state)
        if shapes != ((4,), (JOINTS, 3), (JOINTS,), JOINTS):
            raise ValueError(f"a person needs a box of 4 numbers, and {JOINTS} joints")


class QualityInForce(msgspec.Struct):
    particles: int  # a person
    labels: int  # a part
    effort: str | None = None  # recordings from before it existed have none


class Poses(msgspec.Struct, eq=False, kw_only=True):
    """Everyone in one frame. docs/wire.md defines each field."""

    v: Literal[1] = 1
    camera: str
    run: str
    frame: int
    time_ns: int
    size: tuple[int, int]
    latency_ms: float
    quality: QualityInForce
    primary: int | None
    people: Annotated[list[Person], msgspec.Meta(max_length=limits.PEOPLE)]
    source: str | None = None
    stamp_ns: int | None = None
    frame_id: str | None = None
    viewpoint: Viewpoint | None = None

    @property
    def primary_person(self) -> Person | None:
        """The person whose id is `primary`."""
        return next((person for person in self.people if person.id == self.primary), None)

    def to_dict(self) -> dict[str, Any]:
        message = msgspec.to_builtins(self, enc_hook=_rounded)
        message["size"] = list(self.size)
        return {
            key: value for key, value in message.items() if value is not None or key == "primary"
        }

    @classmethod
    def from_dict(cls, message: Any) -> "Poses":
        """Raises ValueError, naming the field, if this is not a pose message that we know."""
        return msgspec.convert(message, cls, dec_hook=_finite_array)

    def to_wire(self) -> bytes:
        return pack(self.to_dict())


def _rounded(array: np.ndarray) -> list:
    return array.round(6 if array.shape == (4, 4) else 3).tolist()


def _finite_array(_: type, values: Any) -> np.ndarray:
    array = np.array(values, float)
    if not np.isfinite(array).all():
        raise ValueError("expected finite numbers")
    return array


def pack(message: dict[str, Any]) -> bytes:
    return b"%s%s %s" % (TOPIC_PREFIX, message["camera"].encode(), msgpack.packb(message))


def unpack(wire: bytes) -> Any:
    """The map in a message from the wire. Raises ValueError if there is none."""
    if len(wire) > limits.MESSAGE_BYTES:
        raise ValueError(f"a message may have {limits.MESSAGE_BYTES} bytes, not {len(wire)}")
    return msgpack.unpackb(wire.partition(b" ")[2])
