import contextlib
import functools
import http.server
import shutil
import socket
import subprocess
import threading
import time

import cv2
import imagezmq
import numpy as np
import pytest
import zmq
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from tests.comparing import assert_same_people
from tests.media import assert_alike, ffmpeg, needs_ffmpeg, pictures
from tools.processes import (
    eventually,
    first_where,
    free_port,
    posewire,
    publishing,
    started,
    tracked,
)


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a b.mp4", "café.MOV", "50%d.mkv", "a:b.webm"])
def test_any_container_and_name_gives_the_same_frames(name, clip, tmp_path):
    ffmpeg("-i", clip, "-frames:v", 5, "-pix_fmt", "yuv420p", "-b:v", "3M", tmp_path / name)
    found = pictures(tmp_path / name)
    assert [round(picture.time_ns * 30e-9) for picture in found] == [0, 1, 2, 3, 4]
    assert_alike(found[4].image, pictures(clip)[4].image)


@needs_ffmpeg
def test_a_variable_frame_rate_keeps_its_times(clip, tmp_path):
    ffmpeg(
        "-i",
        clip,
        "-vf",
        "select='lt(n,3)+eq(n,12)+eq(n,40)'",
        "-vsync",
        "vfr",
        tmp_path / "uneven.mkv",
    )
    assert [round(picture.time_ns * 30e-9) for picture in pictures(tmp_path / "uneven.mkv")] == [
        0,
        1,
        2,
        12,
        40,
    ]


def test_a_folder_plays_in_natural_order_whatever_its_pictures_are(scene_frames, tmp_path):
    clean = scene_frames[0][0][:479, :637]
    picture, turned = Image.fromarray(clean[..., ::-1]), Image.Exif()
    turned[0x0112] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(
        tmp_path / "Frame2.JPG", exif=turned, quality=95
    )
    picture.convert("RGBA").save(tmp_path / "frame10.png")
    picture.convert("L").save(tmp_path / "frame100 é.png")
    for litter in ("._frame1.png", "Thumbs.db"):
        (tmp_path / litter).write_text("not a picture")
    exif, alpha, grey = pictures(tmp_path)
    assert_alike(exif.image, clean)
    np.testing.assert_array_equal(alpha.image, clean)
    assert (grey.image.shape, grey.time_ns) == (clean.shape, 66_666_667)
    assert [
        len(tracked(file)[0]["people"])
        for file in (tmp_path / "Frame2.JPG", tmp_path / "frame100 é.png")
    ] == [4, 4]


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
def test_a_bag_gives_its_pictures_stamps_and_calibration(kind, scene_frames, tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.ROS2_HUMBLE)
    path = tmp_path / ("run.bag" if kind == "ros1" else "run")
    types = store.types
    start_ns = 1_700_000_000 * 10**9
    writer = (
        rosbag1.Writer(path)
        if kind == "ros1"
        else rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
    )
    serialise = store.serialize_ros1 if kind == "ros1" else store.serialize_cdr
    with writer:
        topics = {
            name: writer.add_connection(
                f"/camera/{name}", f"sensor_msgs/msg/{message}", typestore=store
            )
            for name, message in (("image_raw", "Image"), ("camera_info", "CameraInfo"))
        }
        for index, (image, _) in enumerate(scene_frames[:6]):
            header = types["std_msgs/msg/Header"](
                *[index] * (kind == "ros1"),
                types["builtin_interfaces/msg/Time"](1_700_000_000, index * 33_333_333),
                "camera",
            )
            padded = np.pad(image[..., ::-1].reshape(480, -1), ((0, 0), (0, 8)))
            matrix = np.array([600, 0, 319.5, 0, 600, 239.5, 0, 0, 1])
            whole = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
            messages = {
                "camera_info": types["sensor_msgs/msg/CameraInfo"](
                    header,
                    480,
                    640,
                    "plumb_bob",
                    np.zeros(5),
                    matrix,
                    np.zeros(9),
                    np.zeros(12),
                    0,
                    0,
                    whole,
                ),
                "image_raw": types["sensor_msgs/msg/Image"](
                    header, 480, 640, "rgb8", 0, padded.shape[1], padded.ravel()
                ),
            }
            for name, message in messages.items():
                writer.write(
                    topics[name],
                    start_ns + (index + 500) * 10**8,
                    serialise(message, message.__msgtype__),
                )
    np.testing.assert_array_equal(pictures(path)[5].image, scene_frames[5][0])
    last = tracked(
        path, "--launch", "robot", "--set", "ground.height_m=1.9", "--set", "ground.tilt_deg=10"
    )[-1]
    assert last["time_ns"] == start_ns + 5 * 33_333_333
    assert min(person["ground"]["position_m"][0] for person in last["people"]) == pytest.approx(
        scene_frames[5][1].ground_m[:, 0].min(), rel=0.1
    )


@contextlib.contextmanager
def repeating(send, sender):
    """A sender left waiting for a reply would block whichever thread came to collect it."""
    stop = threading.Event()
    sender.zmq_socket.linger = 0
    sender.zmq_socket.sndtimeo = sender.zmq_socket.rcvtimeo = 500
    if sender.zmq_socket.type == zmq.REQ:
        sender.zmq_socket.req_relaxed = True

    def repeat():
        while not stop.wait(0.03):
            with contextlib.suppress(zmq.Again):
                send()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        sender.close()


@pytest.mark.parametrize("asks", [True, False], ids=["raw by request", "jpeg by publishing"])
def test_an_imagezmq_sender_is_tracked(asks, scene_frames):
    address, image = f"127.0.0.1:{free_port()}", scene_frames[0][0]
    sender = imagezmq.ImageSender(f"tcp://{address}", REQ_REP=asks)
    jpeg = cv2.imencode(".jpg", image)[1]
    send = (
        functools.partial(sender.send_image, "pi", image)
        if asks
        else functools.partial(sender.send_jpg, "pi", jpeg)
    )
    with (
        repeating(send, sender),
        publishing("track", f"imagezmq{'' if asks else '+sub'}://{address}") as (_, subscriber),
    ):
        assert first_where(subscriber, lambda poses: len(poses.people) == 4).size == (640, 480)


def test_an_mjpeg_stream_that_stalls_and_returns_at_another_size_is_picked_up(scene_frames):
    showing = {"image": scene_frames[0][0]}

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(
                b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; "
                b"boundary=frame\r\n\r\n"
            )
            image = showing["image"]
            jpeg = cv2.imencode(".jpg", image)[1].tobytes()
            with contextlib.suppress(OSError):
                while showing["image"] is image:
                    self.wfile.write(
                        b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
                        % (len(jpeg), jpeg)
                    )
                    time.sleep(0.03)
                self.rfile.read()  # stall, with the connection open

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with publishing("track", f"http://127.0.0.1:{server.server_port}/video") as (_, subscriber):
            showing["image"] = cv2.resize(showing["image"], (480, 360))
            assert first_where(
                subscriber, lambda poses: poses.size == (480, 360) and poses.people, 60
            )
        server.shutdown()


@needs_ffmpeg
@pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs mediamtx")
def test_an_rtsp_camera_is_tracked_and_regained_and_its_password_shows_nowhere(clip, tmp_path):
    port = free_port()
    (tmp_path / "server.yml").write_text(
        f"logLevel: error\nrtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\nrtmp: "
        f"no\nhls: no\nwebrtc: no\nsrt: no\npaths: {{all_others: }}\n"
        "authInternalUsers: [{user: me, pass: hunter2, permissions: [{action: publish}, "
        "{action: read}]}]\n"
    )
    url = f"rtsp://me:hunter2@127.0.0.1:{port}/door"

    def camera(size):
        encoding = [
            "-s",
            size,
            "-c:v",
            "libx264",
            "-preset",
            "ultrafast",
            "-tune",
            "zerolatency",
            "-g",
            15,
            "-pix_fmt",
            "yuv420p",
        ]
        return started(
            "ffmpeg",
            "-v",
            "error",
            "-re",
            "-stream_loop",
            -1,
            "-i",
            clip,
            *encoding,
            "-f",
            "rtsp",
            "-rtsp_transport",
            "tcp",
            url,
            stdin=subprocess.DEVNULL,
        )

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (
        started("mediamtx", tmp_path / "server.yml", cwd=tmp_path),
        eventually(listening) and camera("640x480") as first,
    ):
        eventually(lambda: cv2.VideoCapture(url).isOpened())
        refused = posewire("track", url.replace("hunter2", "hunter3"))
        with publishing("track", url) as (run, subscriber):
            arguments = [each.cmdline() for each in (run, *run.children())]
            first.kill()
            with camera("480x360"):
                first_where(subscriber, lambda poses: poses.size == (480, 360) and poses.people, 60)
            run.terminate()
            said = run.stderr.read()
    assert (refused.returncode, "lost rtsp://***@" in said) == (1, True)
    assert "hunter" not in said + refused.stderr + str(arguments)


def test_a_file_as_a_folder_of_its_frames_gives_the_same_people(clip, tmp_path):
    for index, picture in enumerate(pictures(clip)[:8]):
        cv2.imwrite(str(tmp_path / f"{index}.png"), picture.image)
    assert_same_people(tracked(tmp_path), tracked(clip, "--seconds", 0.25), 0.01)


def test_a_video_file_behind_a_url_is_played_whole(clip):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=clip.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert len(pictures(f"http://127.0.0.1:{server.server_port}/{clip.name}")) == 45
        server.shutdown()
