"""Draws docs/pictures/appearance.png: what is learned of one walker in the built-in scene."""

from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from posewire import Tracker
from posewire.core.looks import DARK, PATCHES, cells_of
from posewire.core.standing import standing_in
from posewire.demo.world import Scene, demo_scene

PICTURE = Path(__file__).parents[1] / "docs" / "pictures" / "appearance.png"
DEVIATIONS = 3


def colours_of(cells: np.ndarray) -> np.ndarray:
    """RGB from 0 to 1: the inverse of what `describe` keeps."""
    light = np.exp(cells[:, :1])
    rgb = light - DARK + light * cells[:, 1:] @ [[1 / 2, -1 / 2, 0], [1 / 3, 1 / 3, -2 / 3]]
    return (rgb / 255).clip(0, 1)


def draw_body(plot: Axes, cells: np.ndarray, title: str) -> None:
    joints = standing_in(np.array([-0.5, 0, 1, 1]))
    joints[5:, 0] = np.repeat([0.1, 0.15, 0.18, 0.05, 0.06, 0.07], 2) * np.tile([1, -1], 6)
    torso = joints[11, 1] - joints[5, 1]
    for cell, a, b, c, d, first, last, left, right in PATCHES:
        start, end = (joints[[int(one), int(other)]].mean(0) for one, other in ((a, b), (c, d)))
        along = end - start
        across = torso * along[::-1] * (-1, 1) / np.hypot(*along)
        corners = ((first, left), (first, right), (last, right), (last, left))
        outline = np.array([start + u * along + v * across for u, v in corners])
        plot.fill(*outline.T, color=colours_of(cells)[int(cell)])
    plot.set(title=title, ylim=(1, 0), xticks=[], yticks=[], aspect=1)


def main() -> None:
    scene, tracker = Scene(demo_scene().walkers[3:]), Tracker()
    for index in range(200):
        light = 0.85 + 0.15 * np.sin(index / 9)  # sun and cloud
        tracker.update((light * scene.render(index / 10)[0]).astype(np.uint8), index / 10)
    person = tracker.graph.stages["association"].roster.entries[0].appearance
    mean = cells_of(person.mean)[:, :3]
    sheet, plots = pyplot.subplots(
        1, 1 + 2 * len(person.modes), figsize=(9, 2.9), layout="constrained"
    )
    draw_body(plots[0], mean, "mean")
    for index, plot in enumerate(plots[1:]):
        mode, sign = index // 2, (-1, 1)[index % 2]
        varied = mean + sign * DEVIATIONS * person.modes[mode].reshape(-1, 3)
        draw_body(plot, varied, f"mode {mode + 1}, {sign * DEVIATIONS:+} sd")
    sheet.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
