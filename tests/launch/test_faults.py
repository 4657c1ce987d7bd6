import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest

from posewire import Subscriber
from posewire.runtime.bus.topics import NODES
from tools.processes import (
    PATIENCE_S,
    POSEWIRE,
    eventually,
    first_where,
    free_endpoint,
    gone,
    node_of,
    posewire,
    publishing,
    started,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and files")


def has_seen_joints_after(moment_ns):
    return lambda poses: (
        poses.time_ns > moment_ns and any("seen" in person.state for person in poses.people)
    )


@pytest.mark.parametrize(
    "fault",
    [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP],
    ids=["killed", "terminated", "frozen"],
)
def test_any_node_is_restarted_and_people_are_published_again(fault):
    with publishing("demo", "--loop") as (run, subscriber):
        for name in NODES:
            before, victim = subscriber.receive(30), node_of(run, name)
            victim.send_signal(fault)
            eventually(lambda name=name, victim=victim: node_of(run, name).pid != victim.pid)
            after = first_where(subscriber, has_seen_joints_after(time.time_ns() + 600_000_000))
            assert (after.run, after.frame > before.frame) == (before.run, True)
            if name == "association":  # it has forgotten who was who, so it reuses no id
                assert min(person.id for person in after.people) > max(
                    person.id for person in before.people
                )


@pytest.mark.parametrize("name", ["foreground", "articulation"])
def test_the_stream_goes_on_while_a_stage_is_down(name):
    with publishing("demo", "--loop", newest_only=False) as (run, subscriber):
        first_where(subscriber, lambda poses: poses.frame > 20)
        victim = node_of(run, name)
        victim.suspend()
        frozen_ns = time.time_ns()
        during = first_where(subscriber, lambda poses: poses.time_ns > frozen_ns + 200_000_000)
        assert during.people
        assert not gone([victim])


def test_a_node_that_keeps_dying_ends_the_run_with_its_cause():
    with publishing("demo", "--loop") as (run, _):
        for _ in range(6):
            victim = node_of(run, "foreground")
            victim.kill()
            eventually(lambda victim=victim: gone([victim]))
        assert run.wait(30) == 1
        assert run.stderr.read().splitlines()[-1] == "posewire: foreground was ended by SIGKILL"


def test_a_killed_supervisor_leaves_nothing_behind():
    with publishing("demo", "--loop") as (run, _):
        family = run.children(recursive=True)
        (folder,) = {
            Path(each.path).parent
            for each in node_of(run, "capture").memory_maps()
            if "/pixels-" in each.path
        }
        assert folder.stat().st_mode & 0o077 == 0
        run.kill()
        eventually(lambda: gone(family))
        assert not folder.exists()


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interruption_finishes_every_output_file(stop, status, tmp_path):
    lines, video = tmp_path / "poses.jsonl", tmp_path / "poses.mp4"
    with started(
        *POSEWIRE,
        "track",
        "demo://",
        "--loop",
        "--out",
        lines,
        "--out",
        video,
        start_new_session=True,
    ) as run:
        eventually(lambda: lines.exists() and lines.stat().st_size > 30_000, PATIENCE_S)
        family = run.children(recursive=True)
        os.killpg(run.pid, stop)  # as a terminal or a service manager does
        assert run.wait(30) == status
        assert "Traceback" not in run.stderr.read()
    frames = [json.loads(line)["frame"] for line in lines.read_text().splitlines()]
    assert frames == list(range(len(frames)))
    assert cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT) == pytest.approx(
        len(frames), abs=1
    )
    assert gone(family)


def test_a_full_disk_is_named(clip, tmp_path):
    (tmp_path / "poses.jsonl").symlink_to("/dev/full")
    result = posewire("track", clip, "--out", tmp_path / "poses.jsonl", "--force")
    assert (result.returncode, "no space left" in result.stderr) == (1, True)


def test_a_closed_pipe_ends_the_run_quietly():
    with started(
        *POSEWIRE, "track", "demo://", "--loop", "--out", "-", stdout=subprocess.PIPE
    ) as run:
        assert json.loads(run.stdout.readline())["frame"] == 0
        run.stdout.close()
        assert run.wait(30) == 0
        assert "Error" not in run.stderr.read()


def test_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        result = posewire("demo", "--publish", f"tcp://127.0.0.1:{squatter.getsockname()[1]}")
    assert (result.returncode, "already in use" in result.stderr) == (1, True)


def test_a_display_that_does_not_answer_is_named(clip):
    result = posewire("track", clip, env=os.environ | {"DISPLAY": "unix:/nowhere"})
    assert (result.returncode, "--headless" in result.stderr) == (1, True)


def test_a_truncated_video_gives_its_good_frames_and_says_so(clip, tmp_path):
    (tmp_path / "cut.avi").write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    result = posewire("track", tmp_path / "cut.avi", "--out", "-")
    assert (result.returncode, "ended early" in result.stderr) == (0, True)
    assert 20 <= len(result.stdout.splitlines()) <= 25


def in_own_mounts(script, *command):
    if (
        not shutil.which("unshare")
        or subprocess.run(
            ["unshare", "--mount", "true"], check=False, capture_output=True
        ).returncode
    ):
        pytest.skip("needs a mount namespace")
    return subprocess.run(
        ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh", *map(str, command)],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        check=False,
    )


def test_a_small_dev_shm_still_works(clip):
    result = in_own_mounts(
        "mount -t tmpfs -o size=64k tmpfs /dev/shm", *POSEWIRE, "track", clip, "--out", "-"
    )
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 45)


def test_a_read_only_install_still_works(tmp_path):
    import posewire as package

    folder = Path(package.__file__).parent
    program = "from posewire.pictorial import distance_transform as d; print(d([0, 9], [1]))"
    script = (
        f"mount --bind -o ro '{folder}' '{folder}'; "
        "export HOME=/dev/null XDG_CACHE_HOME=/dev/null; unset NUMBA_CACHE_DIR"
    )
    assert in_own_mounts(script, sys.executable, "-c", program).stdout == "[0. 1.]\n"


def test_a_wall_clock_that_jumps_moves_only_the_stamps():
    jumping = (
        "import time; now, calls = time.time_ns, iter(range(10**9)); time.time_ns = lambda: "
        "now() - 3600 * 10**9 * (next(calls) > 20); from posewire_launch.cli import main; main()"
    )
    command = [
        sys.executable,
        "-c",
        jumping,
        "demo",
        "--seconds",
        "1.5",
        "--out",
        "-",
        "--publish",
        free_endpoint(),
    ]
    messages = list(
        map(
            json.loads,
            subprocess.run(
                command, capture_output=True, timeout=PATIENCE_S, check=True
            ).stdout.splitlines(),
        )
    )
    assert messages[-1]["time_ns"] < messages[0]["time_ns"]
    assert {person["id"] for person in messages[-1]["people"]} & {
        person["id"] for person in messages[10]["people"]
    }
    assert all(0 < message["latency_ms"] < 60_000 for message in messages)


def test_one_cameras_failure_leaves_the_others_alone(tmp_path):
    (tmp_path / "site.toml").write_text(
        '[run]\nlive = true\nloop = true\n[[cameras]]\nrun.source = "demo://"\n'
        'capture.name = "door"\n[[cameras]]\nrun.source = 57\n[[cameras]]\nrun.source = "demo://"\n'
    )
    endpoint = free_endpoint()
    with contextlib.ExitStack() as stack:
        run = stack.enter_context(
            started(*POSEWIRE, "track", "--launch", tmp_path / "site.toml", "--publish", endpoint)
        )
        assert any("cam1 has stopped: cannot open camera 57" in line for line in run.stderr)
        for camera in ("door", "cam2"):
            assert (
                first_where(
                    stack.enter_context(Subscriber(endpoint, camera=camera)),
                    lambda poses: poses.people,
                ).camera
                == camera
            )
