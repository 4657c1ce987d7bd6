"""Fit how joints move, from motion capture: python -m tools.fitting.dynamics OUT.npz MOCAP

Each joint's velocity in the picture is an Ornstein-Uhlenbeck process: it has a typical speed, and
forgets itself with a time constant.
"""

from pathlib import Path

import numpy as np
import typer

from posewire.core import fitted
from posewire.core.skeleton import HIPS, MIRRORED
from posewire.demo.motion import STATURE_M
from tools.mocap import read_trials

STEP_S, LAG_STEPS = 1 / 30, 3


def fit(sequences: list[np.ndarray]) -> dict[str, np.ndarray]:
    """`sequences` are (frames, 17, axes) in statures, STEP_S apart. Steady travel is taken out,
    since the track's own velocity supplies it."""
    velocities = [np.diff(each, axis=0) / STEP_S for each in sequences]
    velocities = [each - each[:, HIPS].mean((0, 1)) for each in velocities]
    now, later = (
        np.concatenate([each[part] for each in velocities])
        for part in (np.s_[:-LAG_STEPS], np.s_[LAG_STEPS:])
    )
    power, kept = (now * now).mean((0, 2)), (now * later).mean((0, 2))
    power, kept = (power + power[MIRRORED]) / 2, (kept + kept[MIRRORED]) / 2
    return {"speed": np.sqrt(power), "memory_s": -LAG_STEPS * STEP_S / np.log(kept / power)}


def main(out: Path, mocap: Path) -> None:
    dynamics = fit(
        [trial.joints[:: round(trial.rate_hz * STEP_S)] / STATURE_M for trial in read_trials(mocap)]
    )
    fitted.save(out, dynamics)
    print({name: values.round(2).tolist() for name, values in dynamics.items()})


if __name__ == "__main__":
    typer.run(main)
