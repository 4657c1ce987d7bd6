import numpy as np
import pytest

from posewire.core.fitted import MODELS
from posewire.demo.world import demo_scene
from posewire.networks.crops import crop_window, cut
from posewire.networks.session import planes, session


def test_the_shipped_part_network_is_restored_for_more_training():
    pytest.importorskip("timm")
    import torch

    from tools.networks.part_task import LIGHT, Exported
    from tools.networks.restore import restore

    image, truth = demo_scene().render(1.0)
    crops = [planes(cut(image, crop_window(box), LIGHT.size)) for box in truth.boxes]
    pixels, network = torch.tensor(np.concatenate(crops)), LIGHT.network()
    restore(network, MODELS / "parts.onnx", pixels)
    with torch.no_grad():
        facts = Exported(network)(pixels)[1].numpy()[:, :22]
    shipped = np.concatenate([session(MODELS / "parts.onnx")(crop)[1] for crop in crops])
    np.testing.assert_allclose(facts[:, :-4], shipped[:, :-4], atol=0.15)
    np.testing.assert_allclose(facts[:, -4:], shipped[:, -4:], atol=2)
