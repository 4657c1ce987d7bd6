"""Where frames come from."""

import contextlib
from pathlib import Path

from posewire.core.errors import PosewireError, SettingsError
from posewire.settings import Capture, GroundPlane
from posewire.sources.base import Picture, Source
from posewire.sources.cameras import Camera
from posewire.sources.files import IMAGE_ENDINGS, ImageFiles
from posewire.sources.folders import files_in, local_path
from posewire.sources.rendered import Rendered
from posewire.sources.senders import ImageZmq
from posewire.sources.streams import Stream
from posewire.sources.videos import VIDEO_ENDINGS, EndlessError, Video

__all__ = ["Picture", "Source", "open_source"]


def open_source(name: str, settings: Capture, ground: GroundPlane | None = None) -> Source:
    """The source that `name` stands for. A file is checked now, and a camera when it is opened."""
    path, ground = local_path(name), ground or GroundPlane()
    if path and not path.exists():
        raise PosewireError(f"there is no file, folder or camera {name}")
    if name.lower().startswith("ros2://"):
        from posewire.sources.ros2 import Ros2Topic  # needs ROS

        return Ros2Topic(name, settings, ground)
    if path and _is_bag(path):
        from posewire.sources.bags import Bag  # needs an extra

        return Bag(path, settings, ground)
    if ground.odometry:
        raise SettingsError(
            "ground.odometry needs a ros2:// source or a bag; for this source use ground.trajectory"
        )
    if path:
        return _on_disk(path, settings)
    return _at_url(name, settings) if "://" in name else Camera(name, settings)


def _is_bag(path: Path) -> bool:
    return path.suffix.lower() in (".bag", ".mcap", ".db3") or (path / "metadata.yaml").is_file()


def _on_disk(path: Path, settings: Capture) -> Source:
    if not path.is_dir():
        return ImageFiles([path], settings) if path.suffix.lower() in IMAGE_ENDINGS else Video(path)
    if not (files := files_in(path, IMAGE_ENDINGS)):
        raise PosewireError(f"the folder {path} holds no images")
    return ImageFiles(files, settings)


def _at_url(url: str, settings: Capture) -> Source:
    scheme = url.partition("://")[0].lower()
    if scheme == "demo":
        return Rendered(url, settings)
    if scheme.startswith("imagezmq"):
        return ImageZmq(url, settings)
    if scheme.startswith("http") and url.partition("?")[0].lower().endswith(VIDEO_ENDINGS):
        with contextlib.suppress(EndlessError):
            return Video(url)
    return Stream(url)
