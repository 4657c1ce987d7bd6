"""Calibrate `sigma` on labelled stills that the part network was not trained on.

    python -m tools.fitting.errors OUT.npz IMAGES LABELS...

It takes the pictures that training holds out, at their own and at lower resolutions.
"""

from pathlib import Path

import cv2
import numpy as np
import typer

from posewire.articulation.joint_body import JointBody
from posewire.articulation.sigma import error_features
from posewire.core import fitted
from posewire.core.boxes import longer_side
from posewire.core.skeleton import JOINTS, MIRRORED
from posewire.networks.parts import PartNetwork
from posewire.settings import Articulation
from tools.labels import body_box, image_files, is_held_out, read_labels

COVERAGE, SIGMAS = 0.95, 2.45


def main(out: Path, images: Path, labels: list[Path], parts_model: str = "") -> None:
    network = PartNetwork(Articulation(parts_model=parts_model))
    body = JointBody()
    files = image_files(images)
    rows = []
    for label in (
        label for path in labels for label in read_labels(path) if is_held_out(label.file_name)
    ):
        known, box = label.points[:JOINTS, 2] > 0, body_box(label)
        for height in (90, 250) if known.sum() >= 6 else ():
            zoom = min(1.0, height / longer_side(box))
            image = cv2.resize(
                cv2.imread(str(files[label.file_name])),
                None,
                fx=zoom,
                fy=zoom,
                interpolation=cv2.INTER_AREA,
            )
            reading, size = network(image, zoom * box), zoom * longer_side(box)
            modes = body.estimate(reading).modes
            errors = np.hypot(
                *(
                    modes[np.arange(JOINTS), modes[..., 3].argmax(1), :2]
                    - (zoom * (label.points[:JOINTS, :2] + 0.5) - 0.5)
                ).T
            )
            pair = np.eye(JOINTS)[np.minimum(np.arange(JOINTS), MIRRORED)]
            rows.append(
                np.column_stack(
                    [
                        error_features(modes, reading.visibility, size),
                        pair,
                        np.log(errors / size / SIGMAS + 2e-3),
                    ]
                )[known]
            )
    table = np.concatenate(rows)
    # Least squares ranks the errors well, and each joint's level then sets the coverage.
    slopes = np.linalg.lstsq(table[:, :-1], table[:, -1])[0][:-JOINTS]
    residuals, pairs = (
        table[:, -1] - table[:, : len(slopes)] @ slopes,
        table[:, len(slopes) : -1].argmax(1),
    )
    levels = [
        np.quantile(residuals[pairs == min(joint, MIRRORED[joint])], COVERAGE)
        for joint in range(JOINTS)
    ]
    fitted.save(out, {"slopes": slopes, "levels": np.array(levels)})
    print(f"{len(table)} joints; slopes {slopes.round(2).tolist()}")


if __name__ == "__main__":
    typer.run(main)
