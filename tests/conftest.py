import os
from pathlib import Path

import cv2
import pytest

from posewire.demo.world import demo_scene

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def no_display():
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the shared data beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def scene_frames():
    """A second and a half of the demo: each frame with its truth."""
    return [demo_scene().render(index / 30) for index in range(45)]


@pytest.fixture(scope="session")
def clip(scene_frames, tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 480))
    for image, _ in scene_frames:
        writer.write(image)
    writer.release()
    return path
