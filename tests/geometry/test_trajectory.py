import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from posewire import PosewireError
from posewire.core.camera import CameraPose
from posewire.geometry import rigid
from posewire.geometry.trajectory import Trajectory, read_trajectory
from posewire.geometry.transforms import TransformTree

LINES = "1700000000.000000001 1.5 2 3 0 0 0 1\n1700000001.5 2.5 2 3 0 0 0.6 0.8\n"
LEVEL = (0, 0, 0, 1)


def along_x(samples):
    trajectory = Trajectory()
    for time_s, x in samples:
        trajectory.add(round(time_s * 1e9), (x, 0, 0, *LEVEL))
    return lambda time_s: (
        None if (pose := trajectory.at(round(time_s * 1e9))) is None else pose[0, 3]
    )


def test_poses_are_interpolated_along_the_shortest_turn():
    turns, trajectory = Rotation.from_rotvec([[0.1, 0.2, 3.0], [0.3, -0.1, -2.9]]), Trajectory()
    for second, quaternion in enumerate(turns.as_quat()):
        trajectory.add(second * 10**9, (second, 0, 2 * second, *quaternion))
    pose = trajectory.at(250_000_000)
    np.testing.assert_allclose(pose[:3, :3], Slerp([0, 1], turns)(0.25).as_matrix(), atol=1e-9)
    np.testing.assert_allclose(pose[:, 3], (0.25, 0, 0.5, 1))


def test_a_pose_is_carried_a_little_way_and_never_across_a_hole():
    at = along_x([(time_s, time_s) for time_s in (0, 0.1, 0.2, 2, 2.1, 2.2)])
    assert [at(time_s) for time_s in (-1, 0.3, 1, 1.95, 2.3, 2.4)] == pytest.approx(
        [None, 0.3, None, 1.95, 2.3, None]
    )


def test_a_reset_is_not_smeared_into_a_motion():
    at = along_x([(0, 5), (0.1, 5.1), (0.2, 5.2), (0.3, 0), (0.4, 0.1), (0.5, 0.2)])
    assert [at(0.23), at(0.27)] == pytest.approx([5.23, -0.03])


@pytest.mark.parametrize(
    "text",
    [
        "# timestamp tx ty tz qx qy qz qw\n\n" + LINES,
        "\ufefft,x,y,z,qx,qy,qz,qw\r\n" + LINES.replace(" ", ",").replace("\n", "\r\n"),
        LINES.replace(" ", ";").replace(".", ","),
        LINES.replace(" ", "\t"),
        "\n".join(reversed(LINES.splitlines())),
    ],
    ids=["tum", "csv", "semicolons", "tabs", "backwards"],
)
def test_a_trajectory_is_read_as_people_save_it(text, tmp_path):
    (tmp_path / "poses").write_bytes(text.encode())
    trajectory = read_trajectory(str(tmp_path / "poses"))
    assert trajectory.times_ns == [1700000000_000000001, 1700000001_500000000]
    expected = rigid.turn(2, 2 * np.arctan2(0.6, 0.8))
    expected[:3, 3] = 2.5, 2, 3
    np.testing.assert_allclose(trajectory.at(trajectory.times_ns[1]), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "has no line"),
        (LINES + "1 0 0 0 0 1 0 0 0 0 1 0", "line 3 .* 12 values"),
        ("0 0 0 0 0 0 0 0", "quaternion of length 1"),
        (LINES + "#DIV/0!,0,0,0,0,0,0,1", "line 3 .*#DIV/0!"),
        ("0 nan 0 0 0 0 0 1", "finite"),
        ("1700000000000000000 0 0 0 0 0 0 1", "in seconds"),
        ("t x y z qw qx qy qz\n" + LINES, "another order"),
    ],
)
def test_a_bad_trajectory_says_where_and_why(text, cause, tmp_path):
    (tmp_path / "poses").write_text(text)
    with pytest.raises(PosewireError, match=cause):
        read_trajectory(str(tmp_path / "poses"))


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ("text", "numbers"),
        (np.eye(3), "shape"),
        (np.full((4, 4), np.nan), "finite"),
        (rigid.mounted((1, 2, 3)).T, "transposed"),
        (np.diag([1, 1, -1, 1]), "mirroring"),
        (np.diag([2, 2, 2, 1]), "scale"),
    ],
)
def test_a_matrix_that_is_no_pose_is_refused(matrix, cause):
    with pytest.raises(ValueError, match=f"camera_pose.*{cause}"):
        CameraPose.of(matrix)


def test_frames_are_joined_through_their_common_ancestor():
    tree = TransformTree()
    tree.add("footprint", "base", 0, (0, 0, 0.1, *LEVEL), fixed=True)
    tree.add("footprint", "mast", 0, (0.2, 0, 0, *LEVEL))  # published once, and so still
    for second in (9, 10):
        tree.add("odom", "footprint", (second - 9) * 10**9, (second, 0, 0, *LEVEL))  # long stale
        tree.add("mast", "camera", second * 10**9, (0, 0, second / 10, *LEVEL))
    np.testing.assert_allclose(tree.between("base", "camera", 95 * 10**8)[:3, 3], (0.2, 0, 0.85))
    assert tree.between("base", "camera", 20 * 10**9) is None
    assert not tree.are_joined("base", "elsewhere")
