"""Tests over real DDS. test_live.py runs them in a network namespace with loopback alone."""

import itertools
import json
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from posewire import PosewireError
from posewire.geometry import rigid
from posewire.outputs import output_kind
from posewire.outputs.ros2 import make
from posewire.outputs.ros_messages import TOPICS
from posewire.runtime.rclpy_node import message_type, running_node
from posewire.settings import Capture, GroundPlane
from posewire.sources import open_source
from tools.processes import PATIENCE_S, POSEWIRE, started
from tools.ros_samples import CAMERA, START_NS, LiveSamples, pose_message

SAMPLES = LiveSamples(make)
PIXELS = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Peer:
    """The rest of the robot."""

    def __init__(self, node):
        self.node, self.publishers, self.heard = node, {}, {name: [] for name in TOPICS}
        self.executor = SingleThreadedExecutor(context=node.context)
        self.executor.add_node(node)

    def publish(self, topic, message, qos=10):
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(type(message), topic, qos)
        self.publishers[topic].publish(message)

    def listen(self, namespace):
        for name, kind in TOPICS.items():
            hear = self.heard[name].append
            self.node.create_subscription(message_type(kind), f"{namespace}/{name}", hear, 100)

    def spin(self, seconds):
        until = time.monotonic() + seconds
        while (left_s := until - time.monotonic()) > 0:
            self.executor.spin_once(left_s)


@pytest.fixture
def peer():
    assert [name for name, link in psutil.net_if_stats().items() if link.isup] == ["lo"]
    with running_node("peer") as node:
        peer = Peer(node)
        yield peer
        peer.executor.shutdown()


def attempts():
    """Discovery takes as long as it takes."""
    until = time.monotonic() + PATIENCE_S
    for index in itertools.count():
        assert time.monotonic() < until, "it never happened"
        yield index


def test_publishers_may_come_later_and_change_their_kind_and_qos(peer):
    ground = GroundPlane(height_m=1, odometry="odom", mount=(0, 0, 1))
    source = open_source("ros2:///cam/image", Capture(), ground)
    with closing(source.pictures(print)) as pictures:
        assert next(pictures) is None
        peer.publish("/cam/camera_info", SAMPLES.info(0), LATCHED)
        steps = attempts()
        for shade, (qos, encoding) in enumerate(
            [(10, "bgr8"), (BEST_EFFORT, "bgr8"), (10, ".png")]
        ):
            for index in steps:
                peer.publish("/odom", SAMPLES.odometry(index / 10, index / 10, 0), BEST_EFFORT)
                peer.publish(
                    "/cam/image", SAMPLES.image(index / 10, PIXELS >> shade, encoding), qos
                )
                picture = next(pictures)
                if picture and picture.info.pose and (picture.image == PIXELS >> shade).all():
                    break
            time_s = (picture.info.stamp_ns - START_NS) / 1e9
            np.testing.assert_allclose(
                picture.info.pose.array, rigid.mounted((time_s, 0, 1)), atol=1e-6
            )
            assert (picture.info.frame_id, picture.info.calibration.matrix[0]) == (CAMERA, 600)
            peer.node.destroy_publisher(peer.publishers.pop("/cam/image"))


def test_the_newest_image_wins(peer):
    with closing(open_source("ros2:///burst", Capture()).pictures(print)) as pictures:
        for _ in attempts():
            peer.publish("/burst", SAMPLES.image(0, PIXELS), 20)
            if next(pictures):
                break
        for index in range(1, 11):
            peer.publish("/burst", SAMPLES.image(index, PIXELS))
        assert peer.publishers["/burst"].wait_for_all_acked()
        assert next(filter(None, pictures)).info.stamp_ns == START_NS + 10 * 10**9


def test_a_wrong_topic_is_refused(peer):
    with pytest.raises(PosewireError, match="image topic cannot be /two words"):
        open_source("ros2:///two words", Capture())
    peer.publish("/words", make("std_msgs/msg/String"))
    pictures = open_source("ros2:///words", Capture()).pictures(print)
    with pytest.raises(PosewireError, match="/words is a std_msgs/msg/String"):
        any(next(pictures) for _ in attempts())


def test_the_output_publishes_every_topic(peer):
    peer.listen("/left")
    message = pose_message(2, joints_3d=np.zeros((17, 3)))
    with closing(output_kind("ros2:///left")("ros2:///left")) as output:
        for _ in attempts():
            output.write(message, None)
            peer.spin(0.05)
            if all(peer.heard.values()):
                break
    assert json.loads(peer.heard["poses"][0].data) == message
    assert peer.heard["people"][0].header == SAMPLES.header(7e-9, "odom")
    assert peer.heard["tracks"][0].pose.covariance[0] == 0.04
    assert "skeleton" in {marker.ns for marker in peer.heard["markers"][0].markers}


def test_images_and_odometry_become_people_in_the_world(peer, scene_frames):
    peer.listen("/posewire")
    settings = ["height_m=1.9", "tilt_deg=10", "odometry=/odom", "mount=[0, 0, 1.9]"]
    options = [word for each in settings for word in ("--set", f"ground.{each}")]
    (image, truth), stamps = scene_frames[0], []
    command = "track", "ros2:///camera/image_raw", "--out", "ros2://", "--headless"
    with started(*POSEWIRE, *command, "--budget-ms", 2000, *options) as run:
        for index in attempts():
            assert run.poll() is None, run.stderr.read()
            peer.publish("/odom", SAMPLES.odometry(index / 10, 20, 0))
            peer.publish("/camera/camera_info", SAMPLES.info(index / 10))
            peer.publish("/camera/image_raw", message := SAMPLES.image(index / 10, image))
            stamps.append(message.header.stamp)
            peer.spin(0.1)
            if placed := [each for each in peer.heard["tracks"] if each.header.frame_id == "odom"]:
                break
    position = placed[0].pose.pose.position
    assert placed[0].header.stamp in stamps
    assert np.hypot(*(truth.ground_m - (position.x - 20, position.y)).T).min() < 1.5
