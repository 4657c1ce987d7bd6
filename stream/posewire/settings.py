"""Every setting, with its default, range and meaning. docs/settings.md is generated from this."""

import math
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from posewire.core import limits
from posewire.core.errors import SettingsError
from posewire.core.quality import Effort, Quality

Likelihood = Literal["network", "silhouette", "colour", "boosted", "none"]
Provider = Literal["cpu", "cuda", "tensorrt", "openvino", "coreml"]
_SIDE = {"ge": 0, "le": limits.FRAME_SIDE_PX}


def about(description: str, **bounds: Any) -> Meta:
    return Meta(description=description, **bounds)


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Capture(Section, frozen=True):
    name: Annotated[
        str, about("The camera's name in messages: no spaces.", pattern=r"^[^\s/]{1,64}\Z")
    ] = "cam0"
    width: Annotated[int, about("Width to ask a webcam for; 0 leaves its own.", **_SIDE)] = 0
    height: Annotated[int, about("Height to ask a webcam for; 0 leaves its own.", **_SIDE)] = 0
    fps: Annotated[
        float,
        about(
            "Rate to ask a webcam for, or to play an image folder at; "
            "0 leaves the camera's own, and plays folders at 30.",
            ge=0,
            le=1000,
        ),
    ] = 0
    topic: Annotated[
        str, about("The image topic to read from a bag; needed only if it has several.")
    ] = ""


class Foreground(Section, frozen=True):
    camera: Annotated[
        Literal["auto", "static", "moving"], about("Whether the camera moves; `auto` finds out.")
    ] = "auto"
    background: Annotated[
        str, about("A picture of the empty scene, to start the background from.")
    ] = ""
    adapt_s: Annotated[
        float, about("How long the background takes to absorb a change.", gt=0, le=86400)
    ] = 8.0
    detector: Annotated[
        bool, about("Propose people with the learned detector, as well as from blobs.")
    ] = True
    detector_model: Annotated[
        str, about("A detector from the training tools, in place of ours.")
    ] = ""
    provider: Annotated[Provider, about("What onnxruntime runs the detector on.")] = "cpu"
    detector_period_s: Annotated[
        float, about("Time between the detector's scans of one place.", gt=0, le=60)
    ] = 0.5
    smallest_person_px: Annotated[
        int,
        about(
            "The shortest person to look for; 0 means 40, "
            "or a twelfth of the frame's shorter side if that is more.",
            **_SIDE,
        ),
    ] = 0
    detections: Annotated[
        str, about("A MOTChallenge file of detections, in place of the built-in proposals.")
    ] = ""


class Association(Section, frozen=True):
    method: Annotated[
        Literal["mht", "nearest", "jpda", "flow"],
        about("How measurements are given to people; `flow` is for files."),
    ] = "nearest"
    coast_s: Annotated[
        float, about("How long a hidden person is still published.", ge=0, le=60)
    ] = 0.5
    memory_s: Annotated[
        float, about("How long a lost person's id is kept for them.", gt=0, le=3600)
    ] = 10.0


class CustomModel(Section, frozen=True):
    path: Annotated[
        str,
        about(
            "A top-down ONNX model, of heatmaps or SimCC, to locate joints in place of ours; "
            "or `rtmpose-s` or `rtmpose-m`, which are fetched from their makers."
        ),
    ] = ""
    size: Annotated[
        tuple[Annotated[int, Meta(ge=16, le=2048)], Annotated[int, Meta(ge=16, le=2048)]],
        about("Its input's width and height, if the file leaves them open."),
    ] = (192, 256)
    mean: Annotated[
        tuple[float, float, float], about("Subtracted from its input, on a scale of 0 to 255.")
    ] = (123.675, 116.28, 103.53)
    std: Annotated[
        tuple[
            Annotated[float, Meta(gt=0)], Annotated[float, Meta(gt=0)], Annotated[float, Meta(gt=0)]
        ],
        about("Divides its input after that."),
    ] = (58.395, 57.12, 57.375)
    channels: Annotated[
        Literal["auto", "rgb", "bgr"],
        about("Its order of colours; `auto` is RGB for heatmaps, and BGR for SimCC, as in rtmlib."),
    ] = "auto"


class Articulation(Section, frozen=True):
    effort: Annotated[
        Effort,
        about(
            "The top of the quality ladder: `fast` is the light network, `balanced` the full one "
            "for larger people, and `best` also the mirrored crop and a closer look at the arms."
        ),
    ] = "balanced"
    likelihood: Annotated[
        Likelihood, about("The evidence for where parts are; `none` is the prior alone.")
    ] = "network"
    also: Annotated[
        dict[Likelihood, Annotated[float, Meta(gt=0, le=100)]],
        about(
            "More likelihoods to add, each with its weight, such as `articulation.also.colour=0.5`."
        ),
    ] = {}
    verify: Annotated[
        bool, about("Let the part network confirm, correct and reject people's boxes.")
    ] = True
    crops: Annotated[
        int,
        about(
            "The most people looked at in one frame; a crowd takes turns.", ge=1, le=limits.PEOPLE
        ),
    ] = 6
    coarseness: Annotated[int, about("Label resolution at best: 0 is the finest.", ge=0, le=2)] = 0
    parts_model: Annotated[
        str, about("A part network from the training tools, in place of ours.")
    ] = ""
    provider: Annotated[Provider, about("What onnxruntime runs the part networks on.")] = "cpu"
    priors: Annotated[str, about("Body priors from the fitting tool, in place of ours.")] = ""
    model: CustomModel = CustomModel()

    @property
    def weights(self) -> dict[str, float]:
        """Of every likelihood in use."""
        return {self.likelihood: 1.0, **self.also}  # type: ignore[dict-item]

    @property
    def on_joints(self) -> bool:
        """The network alone runs on the tree of joints; anything else, on the tree of limbs."""
        return set(self.weights) == {"network"}


class Condensation(Section, frozen=True):
    dynamics: Annotated[
        Literal["joints", "gait"],
        about("`gait` adds the walking model, for people who walk or run."),
    ] = "joints"
    body_3d: Annotated[
        bool, about("Fit a body in 3D to everyone: `joints_3d`, `sigma_3d` and `angles_deg`.")
    ] = False
    particles: Annotated[int, about("Particles a person at best.", ge=1, le=10000)] = 32
    steadiness: Annotated[
        float, about("More is steadier and lags more; 0 turns the filter off.", ge=0, le=100)
    ] = 1.0
    refresh_hz: Annotated[
        float,
        about(
            "How often a joint is expected to be lost, and taken afresh from articulation.",
            gt=0,
            le=30,
        ),
    ] = 1.0
    evidence: Annotated[
        tuple[Literal["flow", "foreground", "edges"], ...],
        about("What the filter uses besides the part likelihoods."),
    ] = ("flow",)


class GroundPlane(Section, frozen=True):
    calibration: Annotated[
        str, about("A ROS, Kalibr or OpenCV calibration file. `CameraInfo` serves without it.")
    ] = ""
    fov_deg: Annotated[
        float,
        about("The horizontal field of view, for a camera with no calibration.", ge=0, le=170),
    ] = 0
    height_m: Annotated[
        float,
        about(
            "The camera's height above the ground; above 0, people gain `ground`.", ge=0, le=1000
        ),
    ] = 0
    tilt_deg: Annotated[
        float,
        about("How far the camera points below the horizon, where no pose says.", ge=-90, le=90),
    ] = 0
    trajectory: Annotated[
        str,
        about(
            "A file of the camera's poses, as lines of `t x y z qx qy qz qw`; one line is a "
            "fixed camera. People gain `world`."
        ),
    ] = ""
    odometry: Annotated[
        str, about("A `nav_msgs/Odometry` topic, live or in a bag. People gain `world`.")
    ] = ""
    mount: Annotated[
        tuple[float, ...],
        about(
            "The camera's place on the robot, where no TF gives it: `[x, y, z]` in metres, "
            "then optionally roll, pitch and yaw in radians, or a quaternion."
        ),
    ] = ()

    def __post_init__(self) -> None:
        if self.trajectory and self.odometry:
            raise SettingsError("set ground.trajectory or ground.odometry, not both")
        if len(self.mount) not in (0, 3, 6, 7) or not all(abs(each) < 1e3 for each in self.mount):
            raise SettingsError("ground.mount takes 3, 6 or 7 numbers, each below 1000")
        if len(self.mount) == 7 and abs(math.hypot(*self.mount[3:]) - 1) > 0.05:
            raise SettingsError("the quaternion in ground.mount must have a length of 1")

    @property
    def wants_metres(self) -> bool:
        return bool(self.height_m or self.trajectory or self.odometry)


class Settings(Section, frozen=True):
    capture: Capture = Capture()
    foreground: Foreground = Foreground()
    association: Association = Association()
    articulation: Articulation = Articulation()
    condensation: Condensation = Condensation()
    ground: GroundPlane = GroundPlane()

    def __post_init__(self) -> None:
        bodies = self.condensation.body_3d or self.condensation.dynamics == "gait"
        for name in ("mount",) if bodies else ("calibration", "fov_deg", "mount"):
            if getattr(self.ground, name) and not self.ground.wants_metres:
                raise SettingsError(
                    f"ground.{name} needs ground.height_m, the camera's height above the floor"
                )

    @property
    def best_quality(self) -> Quality:
        return Quality(
            particles=self.condensation.particles,
            coarseness=self.articulation.coarseness,
            crops=self.articulation.crops,
            detector_period_s=self.foreground.detector_period_s,
            flow=bool(self.condensation.evidence),
            effort=self.articulation.effort,
            makers_model=bool(self.articulation.model.path),
        )

    @property
    def on_the_cpu(self) -> "Settings":
        """For a process that will fork: an accelerator's driver does not survive that."""
        return replace(
            self,
            foreground=replace(self.foreground, provider="cpu"),
            articulation=replace(self.articulation, provider="cpu"),
        )

    @property
    def verifies(self) -> bool:
        """Whether the part network has a say in where people's boxes are."""
        return self.articulation.verify and not self.foreground.detections
