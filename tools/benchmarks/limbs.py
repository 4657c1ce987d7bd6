"""Strict PCP and time a person, for each likelihood, with and without the tree.

    python -m tools.benchmarks.limbs LABELS.json... [--likelihood NAME] [--every N]

A limb is right when both its ends lie within half its length of the truth. The labels are
observer-centric, so every pose found is first turned to face the camera.
"""

import time
from pathlib import Path

import cv2
import numpy as np
import typer

from posewire.articulation.joint_body import JointBody
from posewire.articulation.limb_body import LimbBody
from posewire.articulation.region import Region
from posewire.core.candidates import heaviest
from posewire.networks.parts import FULL, PartNetwork
from tools.benchmarks.networks import heatmap_peaks
from tools.fitting.priors import facing_camera, sticks_of, with_head
from tools.labels import body_box, image_files, read_labels


def joint_sticks(joints: np.ndarray) -> np.ndarray:
    return sticks_of(facing_camera(with_head(np.append(joints @ [1, 1j], [np.nan, np.nan]))))


def find_sticks(
    likelihood: str, image: np.ndarray, box: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """With the tree, and each part at its own best label."""
    if likelihood == "network":
        reading = PartNetwork(FULL)(image, box)
        estimate = JointBody().estimate(reading.joints, reading.visibility)
        alone = heatmap_peaks(reading.joints.chances, reading.joints)
        return joint_sticks(heaviest(estimate.modes)[:, :2]), joint_sticks(alone)
    body = LimbBody({likelihood: 1.0})
    region = Region(0, image, box, body.grid(box, 0))
    estimate = body.estimate(region)
    alone = np.column_stack(
        np.unravel_index(
            estimate.costs.reshape(len(estimate.costs), -1).argmin(1), region.grid.tree.shape
        )
    )
    return (
        region.origin + region.unit * estimate.sticks,
        region.origin + region.unit * region.grid.sticks(alone),
    )


def main(
    labels: list[Path],
    likelihood: list[str] = typer.Option(["none", "colour", "boosted", "network"]),
    every: int = 1,
) -> None:
    cv2.setNumThreads(0)
    print("| set | likelihood | PCP with the tree | without | ms a person |\n|---|---|---|---|---|")
    for path in labels:
        files, people = image_files(path.parent), read_labels(path)[::every]
        for name in likelihood:
            hits, spent = [], []
            for label in people:
                image = cv2.imread(str(files[label.file_name]))
                truth = sticks_of(label.points[:, :2] @ [1, 1j])
                start = time.process_time()
                found = np.array(find_sticks(name, image, body_box(label)))
                spent.append(time.process_time() - start)
                hits.append(np.abs(found - truth).max(2) <= 0.5 * np.abs(truth[:, 1] - truth[:, 0]))
            with_tree, without = 100 * np.mean(hits, (0, 2))
            print(
                f"| {path.parent.name} | `{name}` | {with_tree:.1f} | {without:.1f} | "
                f"{1000 * np.median(spent):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
