import numpy as np
import pytest

from posewire.articulation.facing import Facing
from posewire.core.messages import MODES
from posewire.core.posture import frontness, lean
from posewire.core.skeleton import MIRRORED
from posewire.core.standing import standing_in

MEAN = standing_in(np.array([-20.0, 0, 40, 100]))
FRONT = np.column_stack([np.r_[0, np.tile([9.0, -9], 8)], MEAN[:, 1]])
BACK, PROFILE = FRONT[MIRRORED], FRONT * (0.05, 1)


def look(facing, joints, told):
    """The joints and their visibility, once settled."""
    modes, visibility = np.zeros((17, MODES, 4)), np.full(17, 0.9)
    modes[:, 0, :2], modes[:, 0, 2:] = joints, 1
    facing.settle(modes, visibility, told, 0.0, 1 / 30)
    return modes[:, 0, :2], visibility


@pytest.mark.parametrize("angle", np.linspace(-3, 3, 7))
def test_lean_and_frontness_follow_the_body_round(angle):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    assert lean(FRONT @ turn, np.ones(17)) == pytest.approx(angle, abs=1e-6)
    assert frontness(FRONT @ turn, np.ones(17)) > 0.5 > -0.5 > frontness(BACK @ turn, np.ones(17))


def test_one_look_the_wrong_way_round_is_put_right_and_a_hidden_face_is_not_seen():
    facing = Facing()
    for _ in range(20):
        look(facing, BACK, -3.0)
    joints, visibility = look(facing, FRONT, 1.0)
    np.testing.assert_allclose(joints, BACK)
    assert visibility[:3].max() < 0.5 < visibility[3:].min()


def test_someone_who_turns_round_is_followed_from_the_second_look():
    facing = Facing()
    for joints, told in [(FRONT, 4.0)] * 60 + [(PROFILE, 0.0)] * 10 + [(BACK, -3.0)]:
        look(facing, joints, told)
    np.testing.assert_allclose(look(facing, BACK, -3.0)[0], BACK)
