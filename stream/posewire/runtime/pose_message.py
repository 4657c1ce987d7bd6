"""Puts a frame's people into the pose message."""

import secrets

from posewire.articulation import joint_body, limb_body
from posewire.core.messages import Frame
from posewire.core.poses import Person, Poses, QualityInForce
from posewire.core.quality import Quality
from posewire.settings import Settings


def new_run() -> str:
    return secrets.token_hex(4)


class Publisher:
    def __init__(self, settings: Settings, run: str) -> None:
        self._camera, self._run = settings.capture.name, run
        body = joint_body if settings.articulation.on_joints else limb_body
        self._labels = [
            body.labels_a_part(coarseness) for coarseness in range(len(body.RESOLUTIONS))
        ]

    def poses(
        self,
        frame: Frame,
        time_ns: int,
        latency_s: float,
        quality: Quality,
        people: list[Person],
        primary: int | None,
    ) -> Poses:
        in_force = QualityInForce(
            quality.particles, self._labels[quality.coarseness], quality.effort
        )
        return Poses(
            camera=self._camera,
            run=self._run,
            frame=frame.index,
            time_ns=time_ns,
            size=frame.size,
            latency_ms=round(1000 * latency_s, 2),
            quality=in_force,
            primary=primary,
            people=people,
            source=frame.info.file_name,
            stamp_ns=frame.info.stamp_ns,
        )
