"""However a run ends or is held up, nothing is lost and nothing is left behind."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from posewire.runtime.bus.folder import run_folder
from posewire.runtime.bus.ring import RingReader, RingWriter
from posewire.runtime.bus.topics import NODES, FrameNotice
from tests.media import needs_ffmpeg, pictures, probe
from tools.processes import PATIENCE_S, POSEWIRE, eventually, free_endpoint, gone, node_of, started

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and files")
SMALL = ["demo://", "--set", "capture.width=160", "--set", "capture.height=120"]


def patched(code):
    return [sys.executable, "-c", f"{code}\nfrom posewire_launch.cli import main; main()"]


def folder_of(run):
    maps = node_of(run, "capture").memory_maps()
    return next(Path(each.path).parent for each in maps if "/pixels-" in each.path)


def lines_in(path):
    return path.read_text().count("\n") if path.exists() else 0


@needs_ffmpeg
def test_closing_the_terminal_finishes_every_output(tmp_path):
    lines, video, (ours, theirs) = tmp_path / "a.jsonl", tmp_path / "a.mp4", os.openpty()
    command = [*POSEWIRE, "track", *SMALL, "--loop", "--out", lines, "--out", video]
    hears_hang_up = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # even under nohup
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    run = psutil.Popen(["setsid", "--ctty", *command], preexec_fn=hears_hang_up, **ends)
    try:
        eventually(lambda: lines_in(lines) > 5, PATIENCE_S)
        folder, family = folder_of(run), run.children(recursive=True)
    finally:
        os.close(ours)
        os.close(theirs)
        os.killpg(run.pid, signal.SIGHUP)  # as the shell does for its jobs
    assert (run.wait(60), folder.exists(), gone(family)) == (129, False, True)
    assert int(probe(video)[0]["video"]["nb_frames"]) == pytest.approx(lines_in(lines), abs=1)


def test_a_run_killed_outright_leaves_a_video_and_the_next_clears_its_folder(tmp_path):
    lines, video = tmp_path / "a.jsonl", tmp_path / "a.mp4"
    command = [*POSEWIRE, "track", *SMALL, "--loop", "--out", lines, "--out", video]
    with started(*command, start_new_session=True) as run:
        eventually(lambda: lines_in(lines) > 45, PATIENCE_S)
        folder, family = folder_of(run), run.children(recursive=True)
        with run_folder():
            assert folder.exists()
        os.killpg(run.pid, signal.SIGKILL)
        eventually(lambda: gone([run, *family]))
    with run_folder():
        assert not folder.exists()
    assert len(pictures(video, print)) >= lines_in(lines) - 24  # a piece, and a ring of frames


def test_a_users_folder_is_not_taken_for_a_dead_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("posewire.runtime.bus.folder._SHARED_MEMORY", tmp_path)
    for name in ("posewire-12345678/lock", "posewire-checkout/lock", "posewire-checkout/notes"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with run_folder():
        pass
    assert [folder.name for folder in tmp_path.iterdir()] == ["posewire-checkout"]


def test_a_run_that_is_suspended_in_the_middle_of_a_frame_goes_on(tmp_path):
    an_hour_passes = """
import os, time
from posewire_nodes.node import Node
for name in ("perf_counter", "monotonic"):
    setattr(time, name, lambda now=getattr(time, name): now() + 3600 * os.path.exists("slept"))
def begin(node, *spent, begin=Node.begin):
    begin(node, *spent)
    if node.name == "condensation" and node.status.frame == 1 and not os.path.exists("slept"):
        open("slept", "w").close()
        time.sleep(1)
Node.begin = begin"""
    command = [*patched(an_hour_passes), "track", *SMALL, "--seconds", 0.2, "--out", "a.jsonl"]
    with started(*command, cwd=tmp_path) as run:
        assert run.wait(PATIENCE_S) == 0, run.stderr.read()
    assert ((tmp_path / "slept").exists(), lines_in(tmp_path / "a.jsonl")) == (True, 6)


def test_a_slow_reader_gets_every_line_whole(tmp_path):
    import fcntl

    impatient = "from posewire_launch import supervisor; supervisor._FINISH_FILES_S = 0"
    command = [*patched(impatient), "track", *SMALL, "--live", "--seconds", 2]
    command += ["--out", "-", "--out", tmp_path / "a.jsonl", "--publish", free_endpoint()]
    with started(*command, stdout=subprocess.PIPE) as run:
        fcntl.fcntl(run.stdout, fcntl.F_SETPIPE_SZ, 4096)
        eventually(lambda: lines_in(tmp_path / "a.jsonl"), PATIENCE_S)
        eventually(lambda: not any(node in str(titles(run)) for node in NODES))
        with contextlib.suppress(psutil.TimeoutExpired):
            run.wait(1.5)
        lines = run.stdout.read()
        assert run.wait(30) == 0
    assert lines == (tmp_path / "a.jsonl").read_text()
    assert json.loads(lines.splitlines()[-1])["v"] == 1


def test_an_interruption_drops_a_slow_readers_queue_at_the_end_of_a_line(tmp_path):
    import fcntl

    command = [*POSEWIRE, "track", *SMALL, "--live", "--loop", "--publish", free_endpoint()]
    kept = tmp_path / "a.jsonl"
    with started(*command, "--out", "-", "--out", kept, stdout=subprocess.PIPE) as run:
        fcntl.fcntl(run.stdout, fcntl.F_SETPIPE_SZ, 4096)
        eventually(lambda: lines_in(kept) > 60, PATIENCE_S)
        run.terminate()
        taken = b""
        while piece := os.read(run.stdout.fileno(), 512):
            taken += piece
            time.sleep(0.1 * (len(taken) < 40_000))
        assert run.wait(30) == 143
    assert (taken.endswith(b"\n"), kept.read_bytes().startswith(taken)) == (True, True)
    assert taken.count(b"\n") < lines_in(kept)


def titles(run):
    return [each.as_dict(["cmdline"])["cmdline"] for each in run.children()]


def test_a_ring_that_cannot_be_unlinked_is_left_for_later(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError("as Windows does for a mapped file")

    writer, reader = RingWriter(tmp_path), RingReader()
    for frame, side in enumerate([16, 32, 24, 48]):
        image = np.random.default_rng(0).integers(256, size=(side, 20, 3), dtype=np.uint8)
        with monkeypatch.context() as windows:
            if frame < 3:
                windows.setattr(Path, "unlink", refuse)
            notice = FrameNotice(frame, 0, 0, 0, 0, 0, (20, side), *writer.put(image, frame))
        np.testing.assert_array_equal(reader.view(notice), image)
    assert len(list(tmp_path.iterdir())) == 1
