"""BVH files, read back by bvhio."""

import bvhio
import msgspec
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from posewire.condensation.body.bones import BONES, STANDARD_M, TO_BONES, joints_of, unit
from posewire.core.errors import PosewireError
from posewire.core.skeleton import ANKLES, EARS
from posewire.demo.motion import walking, waving
from posewire.outputs.bvh import Bvh
from tests.condensation.figures import SIZE, seen, squatting, standard

LIMBS = [
    side + name
    for name in ("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")
    for side in ("Left", "Right")
]


def message(time_s, poses, place=(0, 4, 0)):
    people = [
        msgspec.structs.replace(seen(pose, place, who=who), joints_3d=pose)
        for who, pose in poses.items()
    ]
    people = msgspec.to_builtins(people, enc_hook=np.ndarray.tolist)
    return {"time_ns": round(1e9 * time_s), "size": list(SIZE), "people": people}


def written(target, messages, fps=10.0, **options):
    output = Bvh(str(target), **options)
    output.fps = fps
    for each in messages:
        output.write(each, None)
    output.close()


def read(path, names=("Hips", *LIMBS, "Head")):
    """(frames, names, 3): right, away and up."""
    root, frames = bvhio.readAsHierarchy(str(path)), []
    joints = {joint.Name: joint for joint, *_ in root.layout()}
    for frame in range(bvhio.readAsBvh(str(path)).FrameCount):
        root.loadPose(frame)
        frames.append([list(joints[name].PositionWorld) for name in names])
    return np.array(frames)[..., [0, 2, 1]] * (1, -1, 1)


def test_another_reader_finds_the_joints_where_they_were(tmp_path):
    rng = np.random.default_rng(0)
    poses = [standard(waving(walking(phase), phase), 6 * phase) for phase in np.arange(0, 1, 0.1)]
    poses += [standard(squatting(depth), -np.pi / 2) for depth in (0, 1)]
    for turn in Rotation.random(12, random_state=0):  # any limbs, any way up
        directions = unit(TO_BONES @ poses[0])
        directions[6:] = unit(rng.normal(size=(BONES - 6, 3)))
        poses.append(turn.apply(joints_of(STANDARD_M[:, None] * directions)))
    written(tmp_path / "me.bvh", [message(at / 10, {7: pose}) for at, pose in enumerate(poses)])
    found, poses = read(tmp_path / "me_7.bvh"), np.array(poses)
    found = found[:, 1:] - found[:, :1]
    np.testing.assert_allclose(found[:, :-1], poses[:, 5:], atol=0.003)
    np.testing.assert_allclose(found[:, -1], poses[:, EARS].mean(1), atol=0.003)
    assert bvhio.readAsBvh(str(tmp_path / "me_7.bvh")).FrameTime == pytest.approx(0.1)


def test_feet_stay_on_the_floor_and_point_forward_through_a_squat(tmp_path):
    poses = [standard(squatting(depth), -np.pi / 2) for depth in np.linspace(0, 1, 8)]
    floor = np.array([0.3, 4, -0.9])
    written(
        tmp_path / "me.bvh",
        [message(at / 2, {1: pose}, floor - pose[ANKLES].mean(0)) for at, pose in enumerate(poses)],
        fps=2.0,
    )
    hips, ankle = read(tmp_path / "me_1.bvh", ("Hips", "LeftFoot"))[..., 2].T
    np.testing.assert_allclose(ankle, 0.08, atol=0.02)
    assert hips[0] - hips[-1] > 0.35
    root = bvhio.readAsBvh(str(tmp_path / "me_1.bvh")).Root
    knee = next(joint for joint, *_ in root.layout() if joint.Name == "LeftLeg")
    for key in knee.Keyframes:  # it turns about its own x alone
        assert abs(key.Rotation.y) + abs(key.Rotation.z) < 1e-3


def test_each_person_has_a_file_at_a_steady_rate(tmp_path):
    still, low = standard(squatting(0)), standard(squatting(1))
    stream = [(0, {1: still}), (0.01, {1: low}), (0.1, {2: still}), (0.4, {1: low, 2: still})]
    written(tmp_path / "me.bvh", [message(*each) for each in stream])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["me_1.bvh", "me_2.bvh"]
    first = read(tmp_path / "me_1.bvh")
    assert (len(first), len(read(tmp_path / "me_2.bvh"))) == (5, 4)
    assert (first[:4] == first[0]).all() and (first[4] != first[0]).any()


def test_a_clock_that_jumps_neither_fills_the_disk_nor_stops_the_file(tmp_path):
    times_s = (100, 1e9, 1e9 + 1, 0, 1)
    written(tmp_path / "me.bvh", [message(at, {1: standard(walking(0))}) for at in times_s], 1.0)
    assert bvhio.readAsBvh(str(tmp_path / "me_1.bvh")).FrameCount == 65


def test_a_run_that_is_never_closed_leaves_a_whole_file(tmp_path):
    output = Bvh(str(tmp_path / "me.bvh"))
    for index in range(40):
        output.write(message(index / 30, {1: standard(walking(index / 30))}), None)
    assert len(read(tmp_path / "me_1.bvh")) == 31


def test_an_earlier_run_is_replaced_only_by_force(tmp_path):
    for name in ("me_3.bvh", "me_too.bvh"):
        (tmp_path / name).write_text("kept")
    messages = [message(0, {1: standard(walking(0))})]
    with pytest.raises(PosewireError, match=r"me_3\.bvh exists"):
        written(tmp_path / "me.bvh", messages)
    written(tmp_path / "me.bvh", messages, force=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["me_1.bvh", "me_too.bvh"]


@pytest.mark.parametrize(
    ("joints_3d", "complaint"), [(None, "--3d"), ([[0, 0, 0]] * 17, "not a body"), ([1], "not a")]
)
def test_a_stream_without_bodies_is_refused(tmp_path, joints_3d, complaint):
    flat = message(0, {1: standard(walking(0))})
    del flat["people"][0]["joints_3d"]
    flat["people"][0] |= {"joints_3d": joints_3d} if joints_3d else {}
    with pytest.raises(PosewireError, match=complaint):
        written(tmp_path / "me.bvh", [flat])
    assert not list(tmp_path.iterdir())
