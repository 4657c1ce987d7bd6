import numpy as np

from posewire.core.posture import flesh_corners, stature
from posewire.core.skeleton import JOINT_RADII, SPAN_LENGTHS, SPANS


def test_stature_and_flesh_match_their_definitions():
    rng = np.random.default_rng(0)
    for _ in range(50):
        joints, known = rng.normal(0, 50, (17, 2)), rng.random(17) < rng.uniform(0.4, 1)
        lengths = np.hypot(*(joints[SPANS[:, 0]] - joints[SPANS[:, 1]]).T) / SPAN_LENGTHS
        lengths = sorted(lengths[known[SPANS].all(1)]) or [0]
        assert np.isclose(stature(joints, known), lengths[len(lengths) * 3 // 4])
        reach = 100 * JOINT_RADII[known, None]
        corners = [*(joints[known] - reach).min(0), *(joints[known] + reach).max(0)]
        np.testing.assert_allclose(flesh_corners(joints, known, 100.0), corners)
