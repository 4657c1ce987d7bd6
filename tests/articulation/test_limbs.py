import numpy as np
import pytest

from posewire.articulation.likelihoods import boosted, rectangles
from posewire.articulation.limb_body import LimbBody
from posewire.articulation.region import Region
from posewire.demo.world import demo_scene
from posewire.pictorial.joint_prior import JointPrior
from posewire.pictorial.limb_prior import LimbPrior

IMAGE, TRUTH = demo_scene().render(0)


def region_of(person, coarseness=0, **options):
    return Region(
        1, IMAGE, TRUTH.boxes[person], LimbBody({}).grid(TRUTH.boxes[person], coarseness, **options)
    )


def test_fitting_recovers_a_known_limb_prior():
    known = LimbPrior(
        parents=np.array([-1, 0, 1]),
        lengths=np.outer([0.4, 0.3, 0.2], [1, 1, 1]),
        anchors=np.array([[0, 0], [-0.5, 0.4 + 0.2j], [-0.45, 0.5]]),
        offset=np.array([0.1 - 0.2j, 0, 0]),
        spread=np.array([[0.1, 0.05], [0.01, 0.02], [0.015, 0.01]]),
        turn=np.array([1.5, 3.0, -0.5]),
        turn_spread=np.array([0.2, 0.5, 0.7]),
        scale_spread=np.zeros(3),
    )
    found = LimbPrior.fit(known.sample(20_000, np.random.default_rng(0)), known.parents)
    for name in ("lengths", "anchors", "offset", "spread", "turn", "turn_spread"):
        np.testing.assert_allclose(
            getattr(found, name), getattr(known, name), rtol=0.03, atol=0.003
        )


def test_a_fitted_joint_prior_puts_the_child_at_its_offsets():
    parents = np.random.default_rng(0).normal(size=1000) + 0j
    joints = np.column_stack([parents, parents + np.where(np.arange(1000) < 750, 4, -3j)])
    unaries = np.zeros((2, 1, 1, 15, 15))
    unaries[0], unaries[0, 0, 0, 7, 7] = np.inf, 0
    child = (
        JointPrior.fit(joints, np.array([-1, 0]))
        .tree((15, 15), 1.0, 8, 32, 1.0)
        .posterior(unaries)
        .marginals[1, 0, 0]
    )
    assert (child[6:9, 10:13].sum(), child[3:6, 6:9].sum()) == pytest.approx((0.75, 0.25), abs=0.01)


def test_the_rectangle_likelihood_equals_its_formula():
    region, rng = region_of(1), np.random.default_rng(0)
    foreground = (rng.random(region.size[::-1]) < 0.6).astype(np.float32)
    halves = np.array([[9.0, 4.0]])
    found = rectangles.rectangle_log_ratio(foreground, region, halves)
    for angle, (across, down) in ((0, (9, 4)), (6, (4, 9))):
        y, x = 4 * 17 + 2, 4 * 8 + 2
        inside, outer = (
            foreground[y - down - pad : y + down + pad, x - across - pad : x + across + pad]
            for pad in (0, 3)
        )
        n1 = inside.sum()
        a1 = inside.size
        n2 = outer.sum() - inside.sum()
        a2 = outer.size - inside.size
        formula = (
            n1 * np.log(0.9)
            + (a1 - n1) * np.log(0.1)
            + n2 * np.log(0.4)
            + (a2 - n2) * np.log(0.6)
            - (a1 + a2) * np.log(0.5)
        )
        assert found[0, angle, 17, 8] == pytest.approx(formula, abs=0.01)


@pytest.mark.parametrize("coarseness", [0, 1, 2])
def test_the_boosted_kernel_equals_stumps_read_one_at_a_time(coarseness):
    region, rng = region_of(0, coarseness), np.random.default_rng(0)
    stumps = {
        "features": rng.integers(len(boosted.FEATURES), size=30),
        "thresholds": rng.integers(0, 90, 30, np.uint8),
        "votes": rng.integers(-99, 99, 30, np.int16),
    }
    channels, stride = boosted.descriptors(region.pixels), 2 + coarseness
    found = boosted.scores(channels, region, 2, stumps)
    for scale, angle, y, x in rng.integers(region.grid.tree.shape, size=(40, 4)):
        channel, down, across = boosted.places(
            boosted.FEATURES[stumps["features"]],
            region.lengths_px[2, scale],
            region.widths_px[2],
            region.grid.angles[angle],
        ).T
        values = channels[
            channel,
            down + stride * y + stride // 2 + boosted.PADDING,
            across + stride * x + stride // 2 + boosted.PADDING,
        ]
        assert found[scale, angle, y, x] == stumps["votes"][values > stumps["thresholds"]].sum()


def test_the_same_code_runs_an_upper_body():
    body, region = LimbBody({"boosted": 1.0}), region_of(3, legs=False)
    modes, sought = body.modes(region, body.estimate(region))
    assert sought.tolist() == [True] * 11 + [False] * 6
    assert np.isfinite(modes).all()
