import numpy as np
import pytest
from scipy import special

from posewire.core.skeleton import MIRRORED
from posewire.demo.world import demo_scene
from posewire.networks.crops import crop_window, cut, to_frame
from posewire.networks.heatmaps import sigmoid_bytes, softmax
from posewire.networks.parts import FULL, PartNetwork


@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_crop_sets_the_person_upright_and_maps_back_to_the_frame(quarters):
    image, box = np.zeros((300, 300, 3), np.uint8), np.array([100.0, 100, 100, 100])
    head = np.array([(150, 110), (190, 150), (150, 190), (110, 150)][quarters])
    image[head[1] - 2 : head[1] + 3, head[0] - 2 : head[0] + 3] = 255
    window = crop_window(box, quarters=quarters)
    crop = cut(image, window, (96, 128), quarters)[..., 0]
    row, column = (np.indices(crop.shape) * crop).sum((1, 2)) / crop.sum()
    assert (row < 30, abs(column - 47.5) < 1) == (True, True)
    np.testing.assert_allclose(
        to_frame(window, (96, 128), quarters) @ (column, row, 1), head, atol=0.2
    )


@pytest.mark.parametrize("spread", [0.1, 2, 40])
def test_chances_and_peaks_match_a_softmax(spread):
    logits = np.random.default_rng(0).normal(0, spread, (17, 8, 6)).astype(np.float32)
    expected = special.softmax(logits.reshape(17, -1).astype(float), 1)
    rows, columns = np.divmod(expected.argmax(1), 6)
    chances, peaks = softmax(logits)
    np.testing.assert_allclose(chances.reshape(17, -1), expected, rtol=2e-3, atol=1e-12)
    np.testing.assert_allclose(peaks.T, [columns, rows, np.log(expected.max(1))], atol=1e-3)


def test_a_mask_is_its_sigmoid_to_the_byte():
    logits = np.linspace(-50, 50, 2000, dtype=np.float32).reshape(50, 40)
    np.testing.assert_allclose(sigmoid_bytes(logits), 255 * special.expit(logits), atol=1.01)


def test_a_mirrored_reading_is_that_of_the_mirrored_frame_turned_back():
    image, truth = demo_scene().render(1.0)
    network, (x, y, width, height) = PartNetwork(FULL), truth.boxes[0]
    own = network(image, truth.boxes[0], mirrored=True)
    other = network(image[:, ::-1].copy(), np.array([639 - x - width, y, width, height]))
    x, y, width, height = other.box
    np.testing.assert_allclose(own.box, [639 - x - width, y, width, height], atol=1)
    np.testing.assert_allclose(own.visibility, other.visibility[MIRRORED], atol=0.1)
    np.testing.assert_allclose(
        own.joints.chances, other.joints.chances[MIRRORED, :, ::-1], atol=0.03
    )
