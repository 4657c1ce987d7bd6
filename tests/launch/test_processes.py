import contextlib
import json
import subprocess
import time

import msgpack
import numpy as np
import pytest
import zmq

from posewire import Tracker
from posewire.runtime.bus.topics import NODES
from posewire.sources.videos import Video
from tests.comparing import assert_same_people
from tools.benchmarks.videos import write_video
from tools.processes import (
    PATIENCE_S,
    POSEWIRE,
    first_where,
    free_endpoint,
    free_port,
    node_of,
    posewire,
    publishing,
    started,
    tracked,
)


def in_one_process(clip, settings=None):
    tracker = Tracker(settings)
    return [
        tracker.update(picture.image, picture.time_ns / 1e9).to_dict()
        for picture in Video(clip).pictures(print)
    ]


@pytest.mark.parametrize(
    "settings",
    [{}, {"association.method": "jpda", "condensation.dynamics": "gait", "articulation.crops": 2}],
    ids=["default", "other"],
)
@pytest.mark.parametrize("stages", ["auto", "apart"])
def test_the_processes_and_tracker_agree_on_every_frame(clip, settings, stages):
    given = settings | {"run.stages": stages}
    messages = tracked(clip, *(f"--set={key}={value}" for key, value in given.items()))
    assert [(message["frame"], round(message["time_ns"] * 30e-9)) for message in messages] == [
        (index, index) for index in range(45)
    ]
    assert_same_people(messages, in_one_process(clip, settings), 0.002)


@pytest.mark.parametrize("stages", ["together", "apart"])
def test_no_frame_is_lost_however_quickly_they_go(stages, tmp_path):
    video = write_video(tmp_path / "empty.mp4", [np.zeros((48, 64, 3), np.uint8)] * 3000)
    messages = tracked(video, f"--set=run.stages={stages}")
    assert [message["frame"] for message in messages] == list(range(3000))


def test_nodes_started_alone_find_each_other(clip, tmp_path):
    port = free_port(6)
    extras = {
        "capture": ["--source", clip],
        "condensation": ["--out", tmp_path / "alone.jsonl", "--publish", free_endpoint()],
    }
    with contextlib.ExitStack() as stack:
        nodes = [
            stack.enter_context(
                started(*POSEWIRE, "node", name, "--set", f"bus.port={port}", *extras.get(name, []))
            )
            for name in NODES
        ]
        assert [node.wait(PATIENCE_S) for node in nodes] == [0] * 5
    assert_same_people(
        list(map(json.loads, (tmp_path / "alone.jsonl").read_text().splitlines())),
        in_one_process(clip),
        0.002,
    )


def test_a_bare_subscriber_receives_live_poses_that_count_on_through_loops(clip):
    endpoint = free_endpoint()
    with (
        zmq.Context() as context,
        context.socket(zmq.SUB) as socket,
        started(*POSEWIRE, "track", clip, "--live", "--loop", "--publish", endpoint),
    ):
        socket.subscribe(b"")
        socket.connect(endpoint)
        message = {"frame": -1}
        while message["frame"] < 60:
            assert socket.poll(1000 * PATIENCE_S)
            topic, _, packed = socket.recv().partition(b" ")
            assert topic == b"poses/cam0"
            before, message = message, msgpack.unpackb(packed)
            assert message["frame"] > before["frame"]
    assert abs(message["time_ns"] - time.time_ns()) < 60e9
    assert message["people"]


def test_two_runs_at_once_do_not_collide():
    with contextlib.ExitStack() as stack:
        runs = [
            stack.enter_context(
                started(*POSEWIRE, "demo", "--seconds", 1, "--out", "-", stdout=subprocess.PIPE)
            )
            for _ in range(2)
        ]
        streams = [
            list(map(json.loads, run.communicate(timeout=PATIENCE_S)[0].splitlines()))
            for run in runs
        ]
    assert [run.returncode for run in runs] == [0, 0]
    assert [len({message["run"] for message in stream}) for stream in streams] == [1, 1]
    assert streams[0][0]["run"] != streams[1][0]["run"]


@pytest.mark.parametrize("method", ["mht", "flow"])
def test_given_detections_are_followed_where_they_are(method, clip, tmp_path):
    rows = [
        f"{frame + 1},-1,{301 + 2 * frame},21,40,100,0.99"
        for frame in range(45)
        if not 20 <= frame < 24
    ]
    (tmp_path / "det.txt").write_text("\n".join(rows))
    messages = tracked(
        clip, "--detections", tmp_path / "det.txt", "--set", f"association.method={method}"
    )
    for message in messages[10:]:
        (person,) = message["people"]
        assert person["id"] == 1
        np.testing.assert_allclose(
            person["box"], [300 + 2 * message["frame"], 20, 40, 100], atol=2.5
        )


def test_a_budget_that_cannot_be_met_warns_once_and_the_stream_goes_on():
    result = posewire(
        "demo", "--seconds", 5, "--budget-ms", 0.05, "--out", "-", "--publish", free_endpoint()
    )
    first, *_, last = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, result.stderr.count("cannot be met")) == (0, 1)
    assert all(last["quality"][key] < first["quality"][key] for key in ("particles", "labels"))
    assert last["people"]


def test_cameras_that_share_a_process_each_still_report_five_nodes(clip, tmp_path):
    site = tmp_path / "site.toml"
    site.write_text(f"run.source = '{clip}'\nrun.stages = 'together'\n" + "[[cameras]]\n" * 2)
    options = "--launch", site, "--live", "--loop", "--headless"
    with publishing("track", *options) as (run, subscriber):
        assert len(run.children()) == 4
        node_of(run, "condensation", "cam1").kill()
        first_where(subscriber, lambda poses: any(each.id > 10**6 for each in poses.people))
        table = posewire("top", run.cmdline()[-1], "--seconds", 2).stdout
    assert all(table.count(node) >= 2 for node in NODES)


def test_listen_top_and_replay(clip, tmp_path):
    endpoint, recording = free_endpoint(), tmp_path / "poses.jsonl"
    with (
        started(*POSEWIRE, "demo", "--loop", "--publish", endpoint),
        started(*POSEWIRE, "listen", endpoint, stdout=subprocess.PIPE) as listener,
    ):
        lines = [listener.stdout.readline() for _ in range(20)]
        table = posewire("top", endpoint, "--seconds", 2).stdout
        listener.stdout.close()
        assert listener.wait(30) == 0
    assert all(node in table for node in NODES)
    recording.write_text("".join(lines)[:-100])  # cut off in mid-line
    with publishing("replay", recording, "--loop", newest_only=False) as (_, subscriber):
        stored = [json.loads(line) for line in lines[:-1]]
        first_where(subscriber, lambda poses: poses.frame > stored[-1]["frame"] + 3)
        assert subscriber.message["people"] in [message["people"] for message in stored]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["track", "missing.mp4"], 1, "missing.mp4"),
        (["track", "junk.mp4"], 1, "not a video"),
        (["track", "junk.png"], 1, "not a picture"),
        (["track", "57"], 1, "camera 57"),
        (["track"], 2, "SOURCE"),
        (["demo", "--set", "association.method=magic"], 2, "association.method"),
        (["demo", "--set", "nonsense"], 2, "KEY=VALUE"),
        (["demo", "--launch", "nowhere"], 2, "webcam"),
        (["demo", "--launch", "junk.mp4"], 2, "not TOML"),
        (["demo", "--detections", "junk.png"], 1, "no detections"),
        (["demo", "--set", "articulation.model.path=junk.png"], 1, "not an ONNX model"),
        (["demo", "--out", "junk.png"], 1, "--force"),
        (["demo", "--out", "poses.xyz"], 2, ".jsonl"),
        (["demo", "--set", "foreground.provider=tensorrt"], 2, "another build"),
        (["demo", "--nonsense"], 2, "--nonsense"),
        (["track", "demo://", "--live", "--set", "association.method=flow"], 2, "whole file"),
        (["node", "capture", "--set", "bus.hosts.capture=192.0.2.1"], 2, "bus.keys"),
        (["replay", "junk.png"], 1, "line 1"),
        (["listen", "nowhere"], 2, "endpoint"),
    ],
)
def test_bad_input_gets_one_line_naming_the_cause(arguments, status, cause, tmp_path):
    for name in ("junk.mp4", "junk.png"):
        (tmp_path / name).write_text("not what it says\n")
    result = posewire(*arguments, cwd=tmp_path)
    lines = [
        line
        for line in result.stderr.splitlines()
        if "compiling" not in line and "is taken" not in line
    ]
    assert (result.returncode, len(lines)) == (status, 1), result.stderr
    assert cause in lines[0]
    assert (tmp_path / "junk.png").read_text() == "not what it says\n"
