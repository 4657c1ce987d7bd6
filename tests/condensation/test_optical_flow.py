import cv2
import numpy as np
import pytest

from posewire.condensation.optical_flow import JointFlow, greens

TEXTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8), (640, 640))


@pytest.mark.parametrize(("x", "y", "step"), [(10.3, 20.7, 1.4), (-30.0, 600.0, 2.2)])
def test_samples_are_those_of_a_warp(x, y, step):
    to_image = np.array([[step, 0, x + step / 2], [0, step, y + step / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(TEXTURE, to_image, (48, 64), None, flags, cv2.BORDER_REPLICATE)
    np.testing.assert_allclose(greens(TEXTURE, x, y, step, 48, 64), expected[..., 1], atol=1.01)


@pytest.mark.parametrize("height", [120, 400])
def test_a_shift_is_measured_while_the_box_moves_too(height):
    box, flow = np.array([200.0, 100, height / 2, height]), JointFlow()
    joints = box[:2] + np.random.default_rng(0).random((17, 2)) * box[2:]
    assert np.isinf(flow.measure(TEXTURE, box, joints, np.zeros((17, 2)))[1]).all()
    moved, mismatch = flow.measure(
        np.roll(TEXTURE, (2, 3), (0, 1)), np.add(box, (12, 0, 0, 0)), joints, np.zeros((17, 2))
    )
    assert np.isfinite(mismatch).all()
    np.testing.assert_allclose(np.median(moved, 0), (3, 2), atol=0.3)
