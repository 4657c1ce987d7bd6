"""Bags in and out, and the messages that a live topic shares with them."""

import json
import math

import numpy as np
import pytest

pytest.importorskip("mcap")

from mcap.writer import Writer
from rosbags import rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from posewire import PosewireError
from posewire.geometry import rigid
from posewire.outputs import output_kind
from posewire.outputs.bag import make
from posewire.settings import Capture, GroundPlane
from posewire.sources import open_source
from posewire.sources.losses import Losses
from posewire.sources.ros_images import ImageDecoder, calibration_from, info_beside
from tools.ros_samples import CAMERA, START_NS, Samples, pose_message, yawed

STORE, SAMPLES = get_typestore(Stores.ROS2_HUMBLE), Samples(make)
PIXELS = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
TIMES_S = (0.05, 0.25, 0.45)
OPTICAL = (-0.5, 0.5, -0.5, 0.5)


def read_back(path, messages, **ground):
    """The pictures and the warnings from a bag of these (topic, message) pairs and three images."""
    messages = [*messages, *(("/cam/image_raw", SAMPLES.image(each, PIXELS)) for each in TIMES_S)]
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        connections = {
            topic: writer.add_connection(topic, kind, typestore=STORE)
            for topic, kind in {topic: each.__msgtype__ for topic, each in messages}.items()
        }
        for index, (topic, message) in enumerate(messages):
            data = STORE.serialize_cdr(message, message.__msgtype__)
            writer.write(connections[topic], START_NS + index, data)
    source, warnings = (
        open_source(str(next(path.glob("*.mcap"))), Capture(), GroundPlane(**ground)),
        [],
    )
    return list(source.pictures(warnings.append)), warnings


def odometry(topic="/odom", until_s=0.6):
    return [(topic, SAMPLES.odometry(t, t, 0.5 * t)) for t in np.arange(0, until_s, 0.02) + 0.003]


MOVING_TF = [
    ("/tf", SAMPLES.tf(t, "odom", "base_link", (t, 0, 0, *yawed(0.5 * t))))
    for t in (0, 0.2, 0.4, 0.6)
]
BODY_TF = [("/tf_static", SAMPLES.tf(0, "/base_link", CAMERA, (0.2, 0, 1, *yawed(0))))]
OPTICAL_TF = [
    ("/tf_static", SAMPLES.tf(0, "base_link", "camera_link", (0.2, 0, 1, *yawed(0)))),
    ("/tf_static", SAMPLES.tf(0, "camera_link", CAMERA, (0, 0, 0, *OPTICAL))),
    ("/tf", SAMPLES.tf(0, "map", "odom", (50, 0, 0, *yawed(1)))),
]


@pytest.mark.parametrize(
    ("messages", "ground"),
    [
        (odometry() + OPTICAL_TF, {}),
        (odometry() + BODY_TF, {}),
        (MOVING_TF + OPTICAL_TF, {}),
        (odometry("/wheels"), {"odometry": "/wheels", "mount": (0.2, 0, 1)}),
        (odometry(), {"mount": (0.2, 0, 1, 0, 0, 0)}),
        (MOVING_TF, {"mount": (0.2, 0, 1, *OPTICAL)}),
    ],
    ids=["odom", "body frame", "tf alone", "named", "angles", "quaternion"],
)
def test_a_bag_gives_the_cameras_pose_at_each_stamp(messages, ground, tmp_path):
    pictures, warnings = read_back(tmp_path / "run", messages, height_m=1, **ground)
    for picture, t in zip(pictures, TIMES_S, strict=True):
        place = t + 0.2 * math.cos(0.5 * t), 0.2 * math.sin(0.5 * t), 1
        np.testing.assert_allclose(
            picture.info.pose.array, rigid.mounted(place, yaw=0.5 * t), atol=1e-6
        )
        assert picture.info.stamp_ns == START_NS + round(t * 1e9)
        assert (picture.info.pose.frame, picture.info.frame_id) == ("odom", CAMERA)
    assert not warnings


def test_odometry_that_stops_and_a_mount_that_is_guessed_are_said(tmp_path):
    pictures, warnings = read_back(tmp_path / "run", odometry(until_s=0.08), height_m=1)
    assert [picture.info.pose is None for picture in pictures] == [False, True, True]
    assert pictures[0].info.pose.array[2, 3] == 1
    assert len(warnings) == 2
    assert "set ground.mount" in warnings[0]
    assert "odometry is late" in warnings[1]


def test_an_odometry_topic_that_the_bag_lacks_is_refused(tmp_path):
    with pytest.raises(PosewireError, match="odometry topics are: /odom"):
        read_back(tmp_path / "run", odometry(), odometry="/wheels")


def test_an_unknown_lens_leaves_the_pictures_readable(tmp_path):
    info = SAMPLES.info(0, distortion_model="double_sphere", d=np.ones(2))
    picture = read_back(tmp_path / "run", [("/cam/camera_info", info)])[0][0]
    np.testing.assert_array_equal(picture.image, PIXELS)
    assert picture.info.calibration is None
    assert "double_sphere" in picture.info.calibration_fault


@pytest.mark.parametrize(("x", "y", "width", "height"), [(0, 0, 0, 0), (200, 100, 320, 240)])
@pytest.mark.parametrize("binning", [(0, 0), (2, 2), (2, 1)])
def test_a_cropped_and_binned_picture_keeps_its_rays(binning, x, y, width, height):
    roi = make(
        "sensor_msgs/msg/RegionOfInterest", x_offset=x, y_offset=y, width=width, height=height
    )
    info = SAMPLES.info(0, roi=roi, binning_x=binning[0], binning_y=binning[1])
    bins, pixel = np.maximum(binning, 1), np.array([30.0, 40.0])
    size = tuple((width or 640, height or 480) // bins)
    on_sensor = (x, y) + pixel * bins + (bins - 1) / 2
    rays = calibration_from(info, "/direct/image_raw").rays(pixel[None], size)
    np.testing.assert_allclose(rays[0], (on_sensor - (319.5, 239.5)) / 600)


def test_only_a_rectified_topic_takes_the_projection():
    info = SAMPLES.info(0, p=np.array([500.0, 0, 320, 0, 0, 500, 240, 0, 0, 0, 1, 0]))
    topics = "/cam/image_rect_color", "/direct/image_raw"
    assert [calibration_from(info, topic).matrix[0] for topic in topics] == [500, 600]
    infos = ["/camera_info", "/cam/camera_info", "/cam2/camera_info"]
    assert info_beside("/cam/image_raw/compressed", infos) == "/cam/camera_info"


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
@pytest.mark.parametrize(
    ("encoding", "kind"), [("mono16", "<u2"), ("mono16", ">u2"), (".png", "u2")]
)
def test_sixteen_bits_are_scaled_by_how_many_are_used(bits, encoding, kind):
    decode, grey = ImageDecoder(), PIXELS[..., 0]
    for picture in (grey, grey // 4):  # a darker frame stays darker
        message = SAMPLES.image(0, (picture.astype(int) << bits - 8).astype(kind), encoding)
        np.testing.assert_array_equal(decode(message), np.dstack([picture] * 3))


def test_an_image_that_is_not_what_it_says_is_refused():
    for message, cause in (
        (SAMPLES.image(0, PIXELS, "bgra8"), "cannot have"),
        (SAMPLES.image(0, PIXELS, "32FC1"), "is not one of"),
        (make("sensor_msgs/msg/CompressedImage", format="h264"), "'h264' cannot be decoded"),
    ):
        with pytest.raises(ValueError, match=cause):
            ImageDecoder()(message)


def test_ros_1_messages_are_read_from_mcap(tmp_path):
    store, kind = get_typestore(Stores.ROS1_NOETIC), "sensor_msgs/msg/Image"
    header = store.types["std_msgs/msg/Header"](0, SAMPLES.header(1, "").stamp, CAMERA)
    image = store.types[kind](header, 24, 32, "rgb8", 0, 96, PIXELS.ravel())
    with (tmp_path / "old.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start(profile="ros1")
        definition = store.generate_msgdef(kind)[0].encode()
        schema = writer.register_schema("sensor_msgs/Image", "ros1msg", definition)
        channel = writer.register_channel("/image", "ros1", schema)
        writer.add_message(channel, 5, bytes(store.serialize_ros1(image, kind)), 5)
        writer.finish()
    (picture,) = open_source(str(tmp_path / "old.mcap"), Capture()).pictures(print)
    np.testing.assert_array_equal(picture.image, PIXELS[..., ::-1])
    assert picture.info.stamp_ns == START_NS + 10**9


@pytest.mark.parametrize(
    ("name", "topic"),
    [("aruco_images.bag", ""), ("compressed.bag", "/spot/camera/hand_color/image/compressed")],
)
def test_real_robots_bags_are_read(name, topic, shared):
    source = open_source(str(shared / "data" / "robot" / name), Capture(topic=topic))
    assert [picture.image.std() > 10 for picture in source.pictures(print)] == [True] * source.count


@pytest.mark.parametrize(
    ("kept", "infos", "count"), [(10, 0, None), (6, 0, (36, 96)), (1, 100, (89, 99))]
)
def test_lost_images_are_counted(kept, infos, count):
    losses = Losses()
    assert losses.count(0) is None
    for index in range(100):
        if index % 10 < kept:
            losses.hear_image(index * 33_000_000 + index % 3 * 2_000_000)
        if index < infos:
            losses.hear_info()
    assert losses.count(6) == count


def written(message, path):
    output = output_kind(str(path))(str(path))
    output.write(message, None)
    output.close()
    topics = {}
    with AnyReader([path]) as reader:
        for connection, _, raw in reader.messages():
            name = connection.topic.removeprefix("/posewire/")
            topics.setdefault(name, []).append(reader.deserialize(raw, connection.msgtype))
    return topics


def xyz(point):
    return point.x, point.y, point.z


def test_an_mcap_output_holds_every_topic(tmp_path):
    message = pose_message(2)
    topics = written(message, tmp_path / "people.mcap")
    assert json.loads(topics["poses"][0].data) == message
    (people,), (_, track) = topics["people"], topics["tracks"]
    assert [xyz(pose.position) for pose in people.poses] == [(1, 2, 0.25), (2, 2, 0.25)]
    assert repr(people.header) == repr(track.header) == repr(SAMPLES.header(7e-9, "odom"))
    assert (track.child_frame_id, xyz(track.twist.twist.linear)) == ("person_2", (0.5, -1, 0))
    assert track.pose.covariance[[0, 7]].tolist() == [0.04, 0.01]
    assert track.twist.covariance[[0, 7]].tolist() == [0.09, 0.16]
    clearing, *markers = topics["markers"][0].markers
    assert clearing.action == clearing.DELETEALL
    shapes = {marker.ns: marker for marker in markers if marker.id == 1}
    assert [shapes[name].type for name in ("body", "id", "velocity")] == [
        clearing.CYLINDER,
        clearing.TEXT_VIEW_FACING,
        clearing.ARROW,
    ]
    assert xyz(shapes["ellipse"].scale)[:2] == pytest.approx((0.98, 0.49))


def test_markers_show_a_body_in_3d_turned_into_the_world(tmp_path):
    joints = np.zeros((17, 3))
    joints[15:, 2], joints[5] = -0.9, (0.2, 0.1, 0.5)  # the ankles, and the left shoulder
    markers = written(pose_message(1, joints_3d=joints), tmp_path / "3d.mcap")["markers"][0].markers
    (skeleton,) = (marker for marker in markers if marker.type == marker.LINE_LIST)
    assert xyz(skeleton.pose.position) == (1, 2, 0.25)
    # The camera looks along y, so its right is x.
    assert xyz(skeleton.points[0]) == pytest.approx((0.2, 0.1, 1.48))


def test_a_frame_with_no_metres_still_has_its_array(tmp_path):
    message = pose_message(0)
    del message["viewpoint"]
    (people,) = written(message, tmp_path / "empty.mcap")["people"]
    assert (people.header.frame_id, people.poses) == (CAMERA, [])


def test_places_on_the_ground_are_never_put_in_the_worlds_frame(tmp_path):
    message = pose_message(1)
    message["people"][0]["ground"] = message["people"][0].pop("world")
    del message["people"][0]["ground"]["frame"]
    (people,) = written(message, tmp_path / "ground.mcap")["people"]
    assert people.header.frame_id == f"{CAMERA}_ground"
    assert xyz(people.poses[0].position) == (1, 2, 0)
