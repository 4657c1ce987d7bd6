"""People in metres: python -m tools.benchmarks.metres SHARED [sequences] [yawing] [streets]"""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer

from posewire import Tracker
from posewire.demo.motion import turned
from posewire.demo.world import Scene, Walker, demo_scene
from tools.benchmarks.videos import rounded, scorer, track
from tools.streets import STREETS, scores

_HEIGHTS_M = {"ETH-Sunnyday": 1.05, "PETS09-S2L1": 7.15, "TUD-Stadtmitte": 1.68}
_SWING, _SWINGS_RAD_S = 0.3, 2.0  # so the camera yaws at up to 0.6 rad/s


@dataclass(frozen=True)
class YawingScene(Scene):
    def _camera_pose(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        yaw = _SWING * np.sin(_SWINGS_RAD_S * time_s)
        return np.array([0, 0, self.camera_height_m]), turned(np.eye(3), yaw)

    def pose(self, time_s: float) -> np.ndarray:
        to_camera = np.linalg.solve(self.intrinsics, self.camera(time_s))
        return np.linalg.inv(np.vstack([to_camera, (0, 0, 0, 1)]))


def speeds_while_yawing(range_m: float, seconds: float, fps: float = 15) -> list[tuple[int, float]]:
    """The id and the speed in the world of a rendered person who stands, and waves."""
    scene = YawingScene([Walker((0, range_m), (0, 0), 0, 0, demo_scene().walkers[0].outfit)])
    fov_deg = 2 * math.degrees(math.atan(scene.size[0] / 2 / scene.intrinsics[0, 0]))
    tracker = Tracker({"ground": {"height_m": scene.camera_height_m, "fov_deg": fov_deg}})
    return [
        (person.id, math.hypot(*person.world.velocity_m_s))
        for now in np.arange(0, seconds, 1 / fps)
        for person in tracker.update(scene.render(now)[0], now, camera_pose=scene.pose(now)).people
    ]


def sequences(shared: Path) -> None:
    labels = shared / "data" / "tracks"
    with tempfile.TemporaryDirectory() as scratch:
        for name, height_m in _HEIGHTS_M.items():
            ground = {
                "height_m": height_m,
                "calibration": str(labels / name / "camera.yaml"),
                "trajectory": str(labels / name / "trajectory.txt"),
            }
            track([labels / name / "video.mp4"], Path(scratch), {"ground": ground})
        for name, row in scorer(shared).score_world(Path(scratch), labels).items():
            print(name, rounded(row))


def yawing(shared: Path) -> None:
    for range_m in (4, 6, 8):
        ids, speeds = zip(*speeds_while_yawing(range_m, 6), strict=True)
        print(
            f"at {range_m} m: median {np.median(speeds):.2f} m/s, at most {max(speeds):.2f}; "
            f"{len(set(ids))} id"
        )


def streets(shared: Path) -> None:
    for name, street in STREETS.items():
        for field, posed in (("world", True), ("ground", False)):
            print(name, field, rounded(scores(street, 6, range(8), posed=posed)), flush=True)


def main(shared: Path, sections: list[str] = typer.Argument(None)) -> None:
    for section in (sequences, yawing, streets):
        if not sections or section.__name__ in sections:
            section(shared)


if __name__ == "__main__":
    typer.run(main)
