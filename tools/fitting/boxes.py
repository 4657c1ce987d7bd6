"""Where a walker's box ends, by motion capture: python -m tools.fitting.boxes SHARED

It prints the numbers that `posewire.geometry.standing` takes from people rather than from cameras.
"""

from pathlib import Path

import numpy as np
import typer

_RATE_HZ = 15
_WALKING_M_S = 0.7
_DEPRESSIONS = np.radians([5, 10, 20, 30])
_SIDES = np.column_stack([np.cos(np.arange(8) * np.pi / 4), np.sin(np.arange(8) * np.pi / 4)])


def main(shared: Path) -> None:
    data = np.load(shared / "data" / "mocap" / "cmu_joints.npz")
    names, every, trials = data["names"].tolist(), data["joints_mm"] / 1000, data["trial"]
    hips, ankles = (
        [names.index(f"{side}_{joint}") for side in ("left", "right")] for joint in ("hip", "ankle")
    )
    bottoms, stoops, changes = [], [], []
    for trial, activity in enumerate(data["activity"]):
        joints = every[trials == trial]
        if "walk" not in activity.lower() or len(joints) <= 2 * _RATE_HZ:
            continue
        middle = joints[:, hips, :2].mean(1)
        velocity = middle[_RATE_HZ:] - middle[:-_RATE_HZ]
        if np.median(np.hypot(*velocity.T)) < _WALKING_M_S:
            continue
        changes.append((velocity[_RATE_HZ:] - velocity[:-_RATE_HZ]).ravel())
        crown = joints[:, names.index("head_top"), 2]
        stoops.append(crown.max() - np.median(crown))
        # A box ends a fixed way below the ankle that is lower in the picture.
        lift = joints[:, ankles, 2] - np.quantile(joints[:, ankles, 2].min(1), 0.1)
        nearer = (joints[:, ankles, :2] - middle[:, None]) @ _SIDES.T
        below = nearer[..., None] * np.tan(_DEPRESSIONS) - lift[..., None, None]
        bottoms.append(below.max(1).reshape(-1, len(_DEPRESSIONS)))
    below = np.concatenate(bottoms)
    toes_m, sunk_m = np.polyfit(np.tan(_DEPRESSIONS), np.median(below, 0), 1)
    print(
        f"{len(bottoms)} walks; the box's bottom is {toes_m:.3f} m nearer, {-sunk_m:.3f} m higher"
    )
    print(f"a walker is {np.median(stoops):.3f} m below their tallest")
    # These velocities are means over a second, which keep two thirds of a random walk's variance.
    print(f"velocity wanders by {np.concatenate(changes).std() * 1.5**0.5:.2f} m/s in a second")


if __name__ == "__main__":
    typer.run(main)
