import numpy as np
import pytest

from posewire.core.fitted import MODELS
from posewire.demo.world import demo_scene
from posewire.networks.crops import crop_window, cut
from posewire.networks.session import planes, session


@pytest.mark.parametrize("name", ["parts", "parts_full"])
def test_a_shipped_part_network_is_restored_for_more_training(name):
    pytest.importorskip("timm")
    import torch

    from tools.networks.part_task import Exported
    from tools.networks.restore import restore
    from tools.networks.train import TASKS

    image, truth = demo_scene().render(1.0)
    crops = [cut(image, crop_window(box), TASKS[name].size) for box in truth.boxes]
    pixels, network = (
        torch.tensor(np.concatenate([planes(crop) for crop in crops])),
        TASKS[name].network(),
    )
    restore(network, MODELS / f"{name}.onnx", pixels)
    with torch.no_grad():
        facts = Exported(network)(pixels)[1].numpy()[:, :22]
    run = session(MODELS / f"{name}.onnx").on_picture
    shipped = np.concatenate([run(crop)[1] for crop in crops])[:, :22]
    np.testing.assert_allclose(facts[:, :-4], shipped[:, :-4], atol=0.15)
    np.testing.assert_allclose(facts[:, -4:], shipped[:, -4:], atol=2)
