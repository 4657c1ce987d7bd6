"""What users have from 0.1.0 keeps working. The files here were written by that release."""

import json
from pathlib import Path

import numpy as np
import pytest

from posewire import Poses, Tracker
from posewire.core.recording import read_recording
from posewire_launch.launchfile import load
from tests.networks.test_makers import constant_model

HERE = Path(__file__).parent


def test_a_recording_opens_whole():
    written = [json.loads(line) for line in (HERE / "recording.jsonl").read_text().splitlines()]
    read = list(read_recording(HERE / "recording.jsonl", pytest.fail))
    assert read == written
    for message in written:
        again = Poses.from_dict(message).to_dict()
        assert again["people"] == message["people"]
        assert message["quality"].items() <= again["quality"].items()


def test_a_launch_file_with_every_setting_runs(scene_frames):
    (camera,) = load(str(HERE / "every_setting.toml"), [], {})
    assert len(Tracker(camera).update(scene_frames[0][0], 0).people) == 4


@pytest.mark.parametrize("likelihood", ["network", "none"])
def test_priors_load(likelihood, scene_frames):
    settings = {"articulation": {"priors": str(HERE / "priors.npz"), "likelihood": likelihood}}
    assert len(Tracker(settings).update(scene_frames[0][0], 0).people) == 4


def test_a_part_network_in_that_form_places_the_joints(scene_frames, tmp_path):
    maps = np.zeros((1, 18, 32, 24))
    maps[..., 10, 12] = 12
    facts = np.r_[np.full(17, 0.9), 0.999, 24, 13, 72, 115][None]
    (tmp_path / "parts.onnx").write_bytes(constant_model((96, 128), maps, facts))
    tracker = Tracker({"articulation.parts_model": str(tmp_path / "parts.onnx")})
    people = tracker.update(scene_frames[0][0], 0).people
    assert people
    assert all(np.ptp(each.joints[5:7, :2], axis=0).max() < 2 for each in people)
