"""Makes and reads small videos, with the ffmpeg program as the independent party."""

import json
import shutil
import subprocess

import numpy as np
import pytest

from posewire.settings import Capture
from posewire.sources import open_source

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", *map(str, arguments)]
    return subprocess.run(
        command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ).stdout


def pattern(path, options="", seconds=2, sound=""):
    """A moving test card of 160 x 120, at 30 frames a second."""
    inputs = ["-f", "lavfi", "-i", f"testsrc2=s=160x120:r=30:d={seconds}"]
    inputs += ["-f", "lavfi", "-i", sound] if sound else []
    ffmpeg(*inputs, "-pix_fmt", "yuv420p", *options.split(), path)
    return path


def probe(path):
    """The streams by kind, and each video packet's time."""
    command = ["ffprobe", "-v", "quiet", "-of", "json", "-show_streams", "-show_packets", path]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    times = [float(each["dts_time"]) for each in found["packets"] if each["codec_type"] == "video"]
    return {stream["codec_type"]: stream for stream in found["streams"]}, times


def pictures(name, warn=pytest.fail):
    return list(open_source(str(name), Capture()).pictures(warn))


def assert_alike(image, clean, within=4):
    assert image.shape == clean.shape
    assert np.abs(image.astype(int) - clean).mean() < within
