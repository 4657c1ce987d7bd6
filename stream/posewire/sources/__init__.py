"""Where frames come from."""

import re
from pathlib import Path

from posewire.core.errors import PosewireError
from posewire.core.secrets import without_secrets
from posewire.settings import Capture
from posewire.sources.base import Picture, Source
from posewire.sources.cameras import Camera, Stream
from posewire.sources.files import IMAGE_ENDINGS, VIDEO_ENDINGS, ImageFiles, Video, natural_order
from posewire.sources.rendered import Rendered
from posewire.sources.senders import ImageZmq

__all__ = ["Picture", "Source", "open_source"]


def open_source(name: str, settings: Capture) -> Source:
    """The source that `name` stands for. A file is checked now, and a camera when it is opened."""
    if re.fullmatch(r"\d{1,3}|/dev/(video\d+|v4l/.+)", name, re.ASCII):
        return Camera(name, settings)
    if url := re.match(r"([\w+]+)://", name):
        scheme = url[1].lower()
        if scheme == "demo":
            return Rendered(name, settings)
        if scheme.startswith("http") and name.partition("?")[0].lower().endswith(VIDEO_ENDINGS):
            return Video(name)
        return ImageZmq(name, settings) if scheme.startswith("imagezmq") else Stream(name)
    path = Path(name).expanduser()
    if not name or not path.exists():
        raise PosewireError(f"there is no file, folder or camera {without_secrets(name)!r}")
    if path.suffix.lower() in (".bag", ".mcap", ".db3") or (path / "metadata.yaml").is_file():
        from posewire.sources.bags import Bag  # needs an extra

        return Bag(path, settings)
    if path.is_dir():
        files = [
            file
            for file in path.iterdir()
            if file.suffix.lower() in IMAGE_ENDINGS and not file.name.startswith(".")
        ]
        if not files:
            raise PosewireError(f"the folder {name} holds no images")
        return ImageFiles(sorted(files, key=natural_order), settings)
    return ImageFiles([path], settings) if path.suffix.lower() in IMAGE_ENDINGS else Video(path)
