"""The built-in scenes: `demo://`, and `demo://crowd` for thirty people."""

from collections.abc import Iterator

from posewire.core.errors import SettingsError
from posewire.core.pixels import check_size
from posewire.demo.world import crowd_scene, demo_scene
from posewire.settings import Capture
from posewire.sources.base import USUAL_FPS, Picture, Source, Warn

LENGTH_S = 20


class Rendered(Source):
    def __init__(self, url: str, settings: Capture) -> None:
        if (name := url.partition("://")[2]) not in ("", "crowd"):
            raise SettingsError(f"the built-in scenes are demo:// and demo://crowd, not {url}")
        width, height = (1280, 720) if name else (640, 480)
        size = settings.width or width, settings.height or height
        check_size(*size)
        self._scene = crowd_scene(30, size) if name else demo_scene(size)
        self.fps = settings.fps or USUAL_FPS
        self.count: int = max(1, round(LENGTH_S * self.fps))
        self._played = 0  # the scene goes on through loops, so nobody jumps

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture]:
        self._played = self._played or first
        for index in range(first, self.count):
            yield Picture(
                self._scene.render(self._played / self.fps)[0], round(index * 1e9 / self.fps)
            )
            self._played += 1
