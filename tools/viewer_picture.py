"""Draws docs/pictures/viewer.png from the demo: `python -m tools.viewer_picture`, when idle."""

import math
from collections.abc import Callable
from pathlib import Path

from posewire.demo.world import demo_scene
from tools.browser import chromium, status_of
from tools.processes import PATIENCE_S, POSEWIRE, eventually, free_endpoint, free_port, started

PICTURE = Path(__file__).parents[1] / "docs" / "pictures" / "viewer.png"
_FRAME = 485  # the plots are full by then, and the four people stand apart


def main() -> None:
    scene, port = demo_scene(), free_port()
    settings = {
        "run.web_port": port,
        "ground.height_m": scene.camera_height_m,
        "ground.tilt_deg": scene.tilt_deg,
        "ground.fov_deg": math.degrees(2 * math.atan(scene.size[0] / 2 / scene.intrinsics[0, 0])),
    }
    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    with (
        chromium() as browser,
        started(*POSEWIRE, "demo", "--web", "--3d", "--publish", free_endpoint(), *options) as run,
    ):
        page = browser.new_page(viewport={"width": 1360, "height": 720})

        def wait_for(condition: Callable[[], object]) -> None:
            eventually(lambda: run.poll() is not None or condition(), PATIENCE_S)
            if run.poll() is not None:
                raise SystemExit(run.stderr.read())

        wait_for(lambda: status_of(port))
        page.goto(f"http://127.0.0.1:{port}/")
        wait_for(lambda: int(page.inner_text("#frame").removeprefix("frame") or 0) >= _FRAME)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
