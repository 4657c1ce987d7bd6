"""What a robot publishes, for the tests and the benchmarks. `make` is rclpy's or a bag's."""

import array
import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from posewire.core.poses import Person, Poses, QualityInForce, Viewpoint, World
from posewire.geometry import rigid
from posewire.outputs.ros_messages import Make

START_NS = 1_700_000_000 * 10**9
MATRIX = np.array([600, 0, 319.5, 0, 600, 239.5, 0, 0, 1])
CAMERA = "camera_optical"
# A network of the command's own, with loopback alone: DDS announces itself to all that it reaches.
ISOLATED = [
    *("unshare", "--net", "--map-root-user", "env", "ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST"),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
]


class Samples:
    def __init__(self, make: Make) -> None:
        self.make = make

    def header(self, time_s: float, frame: str) -> Any:
        sec, nanosec = divmod(START_NS + round(time_s * 1e9), 10**9)
        stamp = self.make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)
        return self.make("std_msgs/msg/Header", stamp=stamp, frame_id=frame)

    def image(self, time_s: float, pixels: np.ndarray, encoding: str = "bgr8") -> Any:
        """Any encoding with a dot, such as .png, gives a CompressedImage."""
        header = self.header(time_s, CAMERA)
        if encoding.startswith("."):
            data = self.data(cv2.imencode(encoding, pixels)[1])
            kind = "sensor_msgs/msg/CompressedImage"
            return self.make(kind, header=header, format=encoding[1:], data=data)
        return self.make(
            "sensor_msgs/msg/Image",
            header=header,
            height=pixels.shape[0],
            width=pixels.shape[1],
            encoding=encoding,
            is_bigendian=int(pixels.dtype.byteorder == ">"),
            step=pixels[0].nbytes,
            data=self.data(pixels),
        )

    def data(self, values: np.ndarray) -> Any:
        return np.frombuffer(values.tobytes(), np.uint8)

    def info(self, time_s: float, **fields: Any) -> Any:
        usual = {"width": 640, "height": 480, "k": MATRIX, "distortion_model": "plumb_bob"}
        return self.make(
            "sensor_msgs/msg/CameraInfo", header=self.header(time_s, CAMERA), **usual | fields
        )

    def _parts(self, kind: str, numbers: Sequence[float]) -> Any:
        fields = dict(zip("xyzw", map(float, numbers), strict=False))
        return self.make(f"geometry_msgs/msg/{kind}", **fields)

    def odometry(self, time_s: float, x: float, yaw: float) -> Any:
        pose = self.make(
            "geometry_msgs/msg/Pose",
            position=self._parts("Point", (x, 0, 0)),
            orientation=self._parts("Quaternion", yawed(yaw)),
        )
        return self.make(
            "nav_msgs/msg/Odometry",
            header=self.header(time_s, "odom"),
            child_frame_id="base_link",
            pose=self.make("geometry_msgs/msg/PoseWithCovariance", pose=pose),
        )

    def tf(self, time_s: float, parent: str, child: str, pose: Sequence[float]) -> Any:
        link = self.make(
            "geometry_msgs/msg/TransformStamped",
            header=self.header(time_s, parent),
            child_frame_id=child,
            transform=self.make(
                "geometry_msgs/msg/Transform",
                translation=self._parts("Vector3", pose[:3]),
                rotation=self._parts("Quaternion", pose[3:]),
            ),
        )
        return self.make("tf2_msgs/msg/TFMessage", transforms=[link])


class LiveSamples(Samples):
    def data(self, values: np.ndarray) -> Any:
        return array.array("B", values.tobytes())  # of anything else, rclpy checks every byte


def yawed(yaw: float) -> tuple[float, ...]:
    return 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)


def pose_message(people: int, **more: Any) -> dict[str, Any]:
    """Person n walks at (n, 2) in `odom`, whose floor is at z = 0.25. `more` goes to each."""
    covariance = np.diag([0.04, 0.01, 0.09, 0.16])
    return Poses(
        camera="cam0",
        run="run",
        frame=0,
        time_ns=5,
        size=(640, 480),
        latency_ms=1.0,
        quality=QualityInForce(1, 1),
        primary=None,
        people=[
            Person(
                *(number, 0.9, np.ones(4), np.ones((17, 3)), np.ones(17), ["seen"] * 17),
                world=World(np.array([number, 2.0]), np.array([0.5, -1.0]), covariance, "odom"),
                **more,
            )
            for number in range(1, people + 1)
        ],
        stamp_ns=START_NS + 7,
        frame_id=CAMERA,
        viewpoint=Viewpoint("odom", rigid.mounted((0, 0, 1.25), yaw=math.pi / 2), 0.25),
    ).to_dict()
