"""What sources, outputs, subscribers and pixels cost."""

import contextlib
import itertools
import socket
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import zmq

from posewire import Tracker
from posewire.outputs import output_kind
from posewire.runtime.bus.ring import RingWriter
from posewire.settings import Capture
from posewire.sources import open_source
from posewire.sources.senders import received_image
from posewire.viewer.packet import Snapshot
from tools.benchmarks.timing import median_ms
from tools.benchmarks.videos import read_video
from tools.processes import first_where, publishing


def _read_ms(name: object) -> float:
    source, start = open_source(str(name), Capture()), time.process_time()
    count = sum(1 for _ in itertools.islice(source.pictures(print), 150))
    return 1000 * (time.process_time() - start) / count


def formats(shared: Path, scratch: Path) -> None:
    """CPU milliseconds a frame, on TUD-Stadtmitte: 640 x 480, about six people."""
    cv2.setNumThreads(0)
    video = shared / "data" / "tracks" / "TUD-Stadtmitte" / "video.mp4"
    frames, tracker = list(read_video(video)[0]), Tracker()
    (scratch / "folder").mkdir()
    for name, options in {
        "folder/%d.jpg": ["-q:v", "3"],
        "mjpeg.avi": ["-c:v", "mjpeg", "-q:v", "3"],
    }.items():
        subprocess.run(["ffmpeg", "-v", "error", "-i", video, *options, scratch / name], check=True)
    for label, name in {
        "H.264": video,
        "MJPEG": scratch / "mjpeg.avi",
        "JPEG folder": scratch / "folder",
        "demo": "demo://",
    }.items():
        print(f"{label}: {_read_ms(name):.2f} ms")
    raw = [b'{"dtype": "uint8", "shape": [480, 640, 3]}', frames[0].tobytes()]
    jpeg = [b"{}", cv2.imencode(".jpg", frames[0])[1].tobytes()]
    print(
        f"imagezmq: raw {median_ms(lambda: received_image(raw)):.2f} ms, "
        f"JPEG {median_ms(lambda: received_image(jpeg)):.2f} ms"
    )
    print(f"ROS 2 bag, raw: {_read_ms(_bag(scratch / 'bag', frames)):.2f} ms")
    messages = [tracker.update(image, index / 25).to_dict() for index, image in enumerate(frames)]
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        for target in (
            *(
                str(scratch / f"out{ending}")
                for ending in (".jsonl", ".csv", ".txt", ".openpose", ".mp4")
            ),
            f"osc://127.0.0.1:{receiver.getsockname()[1]}",
        ):
            output, start = output_kind(target)(target), time.process_time()
            for message, image in zip(messages, frames, strict=True):
                output.write(message, image)
            output.close()
            print(
                f"{type(output).__name__}: "
                f"{1000 * (time.process_time() - start) / len(frames):.2f} ms"
            )
    viewer_ms = median_ms(lambda: Snapshot(messages[0], frames[0]).packet())
    print(f"viewer: {viewer_ms:.2f} ms")


def _bag(path: Path, frames: list[np.ndarray]) -> Path:
    from rosbags.rosbag2 import Writer
    from rosbags.typesys import Stores, get_typestore

    store, kind = get_typestore(Stores.LATEST), "sensor_msgs/msg/Image"
    with Writer(path, version=9) as writer:
        topic = writer.add_connection("/image", kind, typestore=store)
        for index, image in enumerate(frames, 1):
            header = store.types["std_msgs/msg/Header"](
                store.types["builtin_interfaces/msg/Time"](index, 0), ""
            )
            writer.write(
                topic,
                index * 10**9,
                store.serialize_cdr(
                    store.types[kind](header, 480, 640, "bgr8", 0, 1920, image.ravel()), kind
                ),
            )
    return path


def subscribers(shared: Path, scratch: Path) -> None:
    """The launcher's CPU, which does all the sending."""
    video = shared / "data" / "tracks" / "TUD-Stadtmitte" / "video.mp4"
    with (
        publishing("track", video, "--live", "--loop", "--headless") as (run, subscriber),
        zmq.Context() as context,
        contextlib.ExitStack() as stack,
    ):
        for extra in (0, 49):
            for _ in range(extra):
                listener = stack.enter_context(context.socket(zmq.SUB))
                listener.conflate, listener.linger = True, 0
                listener.subscribe(b"poses/")
                listener.connect(run.args[-1])
            first, before = subscriber.receive().frame, sum(run.cpu_times()[:2])
            last = first_where(
                subscriber, lambda poses, first=first: poses.frame >= first + 200
            ).frame
            print(
                f"{1 + extra} subscribers: "
                f"{1000 * (sum(run.cpu_times()[:2]) - before) / (last - first):.2f} ms a frame",
                flush=True,
            )
        time.sleep(10)
        print(
            "after a sleep of 10 s, the next pose is "
            f"{(time.time_ns() - subscriber.receive().time_ns) / 1e6:.0f} ms old"
        )


def pixels(shared: Path, scratch: Path) -> None:
    """One frame to three readers: through shared memory, and by plain sends."""
    with zmq.Context() as context, contextlib.ExitStack() as stack:
        sender, *readers = (
            stack.enter_context(context.socket(kind))
            for kind in (zmq.XPUB, zmq.SUB, zmq.SUB, zmq.SUB)
        )
        sender.xpub_verbose = True
        sender.bind(f"ipc://{scratch / 'pixels'}")
        for reader in readers:
            reader.subscribe(b"")
            reader.connect(f"ipc://{scratch / 'pixels'}")
            sender.recv()
        for shape in ((480, 640, 3), (1080, 1920, 3)):
            image, ring = np.ones(shape, np.uint8), RingWriter(scratch)
            sent = median_ms(
                lambda image=image: [
                    sender.send(image, copy=False),
                    *(reader.recv(copy=False) for reader in readers),
                ]
            )
            print(
                f"{shape[1::-1]}: shared "
                f"{median_ms(lambda image=image, ring=ring: ring.put(image, 0)):.2f} ms, "
                f"sent {sent:.2f} ms"
            )
            for file in scratch.glob("pixels-*"):
                file.unlink()
