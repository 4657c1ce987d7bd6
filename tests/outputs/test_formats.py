"""The tables, OSC and drawing, from messages that are written by hand."""

import csv
import json
import socket
from contextlib import closing

import numpy as np
import pytest
from pythonosc.osc_packet import OscPacket

from posewire import EDGES, Joint, Poses, SettingsError, draw
from posewire.core.skeleton import JOINT_NAMES
from posewire.outputs import output_kind
from posewire.outputs.osc import Osc
from tests.test_subscriber import message

PLANE = {"position_m": [1.5, 2.5], "velocity_m_s": [0.25, 0.5], "covariance": np.eye(4).tolist()}


def full_message():
    full = message(1, [4, 7], primary=7, source="=me.jpg", stamp_ns=12)
    full["people"][1] |= {
        "joints": [[16, joint * 2, 0.5] for joint in range(17)],
        "id_probability": 0.75,
        "world": PLANE | {"frame": "map"},
        "joints_3d": [[0.25, 0.5, joint / 16] for joint in range(17)],
        "sigma_3d": [0.125] * 17,
        "angles_deg": {"left_knee": 90.0},
    }
    return full


def write(path, *messages):
    with closing(output_kind(str(path))(str(path))) as output:
        for each in messages:
            output.write(each, None)


def test_csv_keeps_empty_frames_and_its_first_columns_and_adds_the_rest(tmp_path):
    write(tmp_path / "a.csv", message(0), full_message())
    with (tmp_path / "a.csv").open(newline="") as file:
        empty, plain, full = csv.DictReader(file)
    columns = list(full)
    assert " ".join(columns[:11]) == (
        "camera run frame time_ns id score box_x box_y box_width box_height nose_x"
    )
    assert " ".join(columns[94:102]) == (
        "right_ankle_state forward_m left_m forward_m_s left_m_s phase heading_deg cadence_hz"
    )
    assert {name: cell for name, cell in empty.items() if cell} == {
        "camera": "cam0",
        "run": "a",
        "frame": "0",
        "time_ns": "0",
    }
    assert (plain["id"], plain["primary"], plain["nose_up_m"]) == ("4", "0", "")
    expected = {
        "primary": "1",
        "id_probability": "0.75",
        "source": "'=me.jpg",
        "stamp_ns": "12",
        "world_y_m": "2.5",
        "world_x_m_s": "0.25",
        "right_ankle_up_m": "1.0",
        "left_knee_deg": "90.0",
        "right_ankle_sigma_m": "0.125",
    }
    assert {name: full[name] for name in expected} == expected


def test_openpose_has_the_3d_joints_and_the_photos_name(tmp_path):
    write(tmp_path / "a.openpose", full_message())
    found = json.loads((tmp_path / "a.openpose" / "a_000000000001_keypoints.json").read_text())
    assert (found["source"], found["people"][0]["pose_keypoints_3d"]) == ("=me.jpg", [])
    points = np.reshape(found["people"][1]["pose_keypoints_3d"], (25, 4))
    assert points[11].tolist() == [0.25, -1, 0.5, 0.5]  # the right ankle: x, down, away, confidence
    assert not points[19:].any()


def heard(address, *messages):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(10)
        output, values = Osc(address.format(receiver.getsockname()[1])), {}
        for each in messages:
            output.write(each, None)
            while values.get("/posewire/frame") != [each["frame"]]:
                packet = receiver.recv(4096)
                assert len(packet) < 1400
                values |= {
                    timed.message.address: timed.message.params
                    for timed in OscPacket(packet).messages
                }
    return {address.removeprefix("/posewire/"): value for address, value in values.items()}


def test_osc_keeps_people_in_their_slots():
    values = heard("osc://127.0.0.1:{}", message(0, [4, 7], primary=7), message(1, [4]))
    assert (values["person/0/active"], values["person/1/id"]) == ([0], [4])
    assert values["person/1/nose"] == pytest.approx([1 / 64, 2 / 48, 1])
    assert (values["primary/active"], values["primary/id"]) == ([0], [0])


@pytest.mark.parametrize(("query", "x", "right"), [("", 0.25, 0.25), ("?mirror=true", 0.75, -0.25)])
def test_osc_has_the_primary_person_and_can_mirror(query, x, right):
    values = heard("osc://127.0.0.1:{}" + query, full_message())
    assert (values["primary/id"], values["source"]) == ([7], ["=me.jpg"])
    assert values["primary/left_wrist"] == values["person/0/left_wrist"] == [x, 0.375, 0.5]
    assert values["primary/3d/right_ankle"] == [right, 0.5, 1, 0.125]
    assert values["primary/angle/left_knee"] == [90]
    assert values["primary/world"] == [1.5, 2.5, 0.25, 0.5]
    with pytest.raises(SettingsError, match="mirror=true"):
        output_kind("osc://127.0.0.1:9000?miror=true")


def test_osc_goes_by_ipv4_where_ipv6_resolves_first(monkeypatch):
    resolve = socket.getaddrinfo

    def ipv6_first(host, *rest, **options):
        hosts = ("::1", "127.0.0.1") if host == "localhost" else (host,)
        return [found for each in hosts for found in resolve(each, *rest, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", ipv6_first)
    assert heard("osc://localhost:{}", message(0))["count"] == [0]


def test_joints_have_the_names_of_the_wire():
    assert [(joint.name.lower(), joint) for joint in Joint] == list(
        zip(JOINT_NAMES, range(17), strict=True)
    )
    assert (Joint.LEFT_ELBOW, Joint.LEFT_WRIST) in EDGES


@pytest.mark.parametrize("step", [1, -1], ids=["bgr", "a view of rgb"])
def test_draw_draws_on_the_frame_that_it_is_given(step):
    frame, poses = np.zeros((48, 64, 3), np.uint8)[..., ::step], Poses.from_dict(full_message())
    assert draw(frame, poses) is frame
    assert (frame[28, 16].any(), frame[28, 47].any()) == (True, False)
    with pytest.raises(ValueError, match="height, width, 3"):
        draw(np.zeros((48, 64), np.uint8), poses)
