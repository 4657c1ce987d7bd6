"""The viewer's real server, fed with made-up frames in place of a tracker's."""

import secrets

import numpy as np
from msgspec.structs import replace

from posewire.core.messages import Feedback
from posewire.core.poses import Person, Poses, QualityInForce
from posewire.demo.world import demo_scene
from posewire.runtime.bus.topics import NODES, Status
from posewire.settings import Settings
from posewire.viewer.audience import Audience
from posewire.viewer.dial import BudgetDial
from posewire.viewer.messages import Hello
from posewire.viewer.packet import Snapshot
from posewire.viewer.server import ViewerServer

SIZE = (320, 240)
GREY = 90
BEST = QualityInForce(32, 12288, "balanced")
NEVER_STALLS_S = 1000  # as a frame period, so that a slow machine changes no test
_TRUTH = demo_scene(SIZE).render(0)[1]


def person(id=1, **fields):
    """The demo's waver."""
    joints = np.column_stack([_TRUTH.joints[3], np.ones(17)])
    return Person(id, 0.9, _TRUTH.boxes[3], joints, np.full(17, 2.0), ["seen"] * 17, **fields)


class ScriptedRun:
    def __init__(self, port, budget_ms=33.0, **hello):
        self.port, self.pictures, self._frame = port, [], 0
        self.dial = BudgetDial(budget_ms)
        hello = {"camera": "cam0", "best_particles": BEST.particles} | hello
        self.audience = Audience(Hello(run=secrets.token_hex(4), **hello), self.dial)
        self.audience.report([Status("cam0", name, 1, 1, 10.0, 2.5) for name in NODES])
        self.close = ViewerServer(port, self.audience, self.pictures.append).close

    def show(self, people=None, quality=BEST, feedback=None, size=SIZE, **snapshot):
        """Offers the next frame, a second after the last by its stamp. Returns its number."""
        self._frame += 1
        hello = self.audience.hello
        poses = Poses(
            camera=hello.camera,
            run=hello.run,
            frame=self._frame,
            time_ns=self._frame * 10**9,
            size=size,
            latency_ms=5.0,
            quality=quality,
            primary=None,
            people=[person()] if people is None else people,
        )
        usual = Feedback(frame=self._frame, boxes=np.zeros((0, 4)), quality=Settings().best_quality)
        usual = replace(usual, budget_s=self.dial.budget_ms / 1000, rungs=8)
        self.audience.offer(
            Snapshot(
                poses.to_dict(),
                np.full((size[1], size[0], 3), GREY, np.uint8),
                feedback=replace(usual, **feedback or {}),
                **{"period_s": NEVER_STALLS_S} | snapshot,
            )
        )
        return self._frame
