import numpy as np
import pytest
from scipy.stats import multivariate_normal

from posewire.association.appearance import Appearance, log_ratio
from posewire.core import fitted
from posewire.core.looks import CELLS, NO_MASK, describe
from posewire.core.standing import standing_in

BOX = np.array([60.0, 20, 80, 200])


def look_of(shirt, trousers=(90, 60, 40), background=128, height=240):
    image = np.full((240, 200, 3), background, np.uint8)
    image[20:120, 60:140], image[120:220, 60:140] = shirt, trousers
    return describe(image[:height].copy(), standing_in(BOX), np.ones(17), NO_MASK, BOX)


@pytest.mark.parametrize("seed", range(4))
def test_the_ratio_is_of_two_gaussians_over_the_cells_that_both_saw(seed):
    rng, model = np.random.default_rng(seed), fitted.load("looks")
    own, look = rng.normal(0, 0.1, (2, CELLS, 4)).astype(np.float32)
    own[:, 3], look[:, 3] = rng.random((2, CELLS)) < 0.8
    modes, shared = rng.normal(0, 0.05, (3, 3 * CELLS)), np.repeat(own[:, 3] * look[:, 3], 3) > 0
    block, seen = np.ix_(shared, shared), look[:, :3].ravel()[shared]
    same = multivariate_normal(
        own[:, :3].ravel()[shared], (model["within"] + modes.T @ modes)[block]
    )
    anyone = multivariate_normal(model["anyone"][shared], model["between"][block])
    ratio = log_ratio(own, modes, look, model["anyone"], model["between"], model["within"])
    assert ratio == pytest.approx(same.logpdf(seen) - anyone.logpdf(seen), rel=1e-4)


def test_the_background_and_unseen_legs_do_not_matter_but_clothes_do():
    person = Appearance()
    person.learn(look_of((30, 30, 200)))
    assert person.likeness(look_of((30, 30, 200), background=10)) > 3
    assert person.likeness(look_of((30, 30, 200), (250, 250, 250), height=118)) > 2
    assert person.likeness(look_of((200, 60, 30))) < -3


def test_a_front_and_a_back_are_both_them_once_learned():
    front, back, person = look_of((30, 30, 200)), look_of((40, 110, 130)), Appearance()
    person.learn(front)
    before = person.likeness(back)
    for look in [back, front] * 5:
        person.learn(look)
    assert before < 0 < min(person.likeness(back), person.likeness(front))
