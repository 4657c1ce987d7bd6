import numpy as np
import pytest

from posewire.networks.crops import crop_window, cut, to_frame
from posewire.networks.heatmaps import peaks_of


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


def test_peaks_match_a_softmax():
    logits = np.random.default_rng(0).normal(0, 2, (17, 8, 6)).astype(np.float32)
    cells = logits.reshape(17, -1)
    rows, columns = np.divmod(cells.argmax(1), 6)
    expected = np.column_stack([columns, rows, cells.max(1) - np.log(np.exp(cells).sum(1))])
    np.testing.assert_allclose(peaks_of(logits), expected, atol=0.01)
