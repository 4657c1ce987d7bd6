"""What ROS 2 adds to a frame at 640 x 480: python -m tools.benchmarks.bridge

The robot is another process, with 50 Hz odometry. Both run in a network namespace of their own.
"""

import multiprocessing
import subprocess
import sys
import time
from contextlib import closing
from itertools import count, islice
from multiprocessing.synchronize import Event

import numpy as np
import typer
from rclpy.executors import SingleThreadedExecutor

from posewire.demo.world import demo_scene
from posewire.outputs.ros2 import Ros2Output, make
from posewire.outputs.ros_messages import NAMESPACE, TOPICS
from posewire.runtime.rclpy_node import message_type, running_node
from posewire.settings import Capture, GroundPlane
from posewire.sources import open_source
from tools.ros_samples import ISOLATED, START_NS, LiveSamples, pose_message

_TICK_S, _TICKS_A_FRAME = 0.02, 2
_FRAMES, _WARMING, _PEOPLE = 150, 30, 4


def _robot(stop: Event, heard: list[str]) -> None:
    """Its stamps are the monotonic clock, read as each image is handed to ROS."""
    samples = LiveSamples(make)
    image = samples.image(0, demo_scene().render(0)[0])
    with running_node("robot") as node:
        executor = SingleThreadedExecutor(context=node.context)
        executor.add_node(node)
        for name in heard:
            kind, topic = message_type(TOPICS[name]), f"{NAMESPACE}/{name}"
            node.create_subscription(kind, topic, lambda _: None, 10, raw=True)
        images = node.create_publisher(type(image), "/camera/image_raw", 5)
        infos = node.create_publisher(type(samples.info(0)), "/camera/camera_info", 5)
        odometry = node.create_publisher(type(samples.odometry(0, 0, 0)), "/odom", 5)
        for tick in count():
            odometry.publish(samples.odometry(time.monotonic(), 0, 0))
            if tick % _TICKS_A_FRAME == 0:
                infos.publish(samples.info(time.monotonic()))
                if stop.wait(_TICK_S / 2):
                    return
                image.header = samples.header(time.monotonic(), "camera_optical")
                images.publish(image)
            time.sleep(_TICK_S / (1 + (tick % _TICKS_A_FRAME == 0)))
            executor.spin_once(0)


def _measure(heard: list[str]) -> None:
    context = multiprocessing.get_context("spawn")
    robot = context.Process(target=_robot, args=(stop := context.Event(), heard))
    robot.start()
    ground = GroundPlane(height_m=1, odometry="/odom", mount=(0, 0, 1))
    source, message = (
        open_source("ros2:///camera/image_raw", Capture(), ground),
        pose_message(_PEOPLE),
    )
    rows = []
    with closing(source.pictures(print)) as pictures, closing(Ros2Output("ros2://")) as output:
        waited_s = time.thread_time()
        for picture in islice(filter(None, pictures), _WARMING + _FRAMES):
            came_s, before_s = time.monotonic(), time.thread_time()
            output.write(message, None)
            written_s, after_s = time.monotonic(), time.thread_time()
            sent_s = (picture.info.stamp_ns - START_NS) / 1e9
            rows.append(
                [came_s - sent_s, written_s - came_s, before_s - waited_s, after_s - before_s]
            )
            waited_s = after_s
    stop.set()
    robot.join()
    wall_in, wall_out, cpu_in, cpu_out = 1000 * np.median(rows[_WARMING:], 0)
    print(
        f"{_PEOPLE} people to {', '.join(heard)}: adds {wall_in + wall_out:.2f} ms "
        f"({wall_in:.2f} from the camera's publish, {wall_out:.2f} out); "
        f"CPU {cpu_in:.2f} ms in, with the odometry between frames, and {cpu_out:.2f} ms out"
    )


def main(isolated: bool = typer.Option(False, hidden=True)) -> None:
    if not isolated:
        command = [*ISOLATED, sys.executable, "-m", "tools.benchmarks.bridge", "--isolated"]
        raise typer.Exit(subprocess.run(command, check=False).returncode)
    _measure(["people", "tracks", "poses"])
    _measure(list(TOPICS))


if __name__ == "__main__":
    typer.run(main)
