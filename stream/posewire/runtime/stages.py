"""Makes the object behind each stage of the graph."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from posewire.articulation.stage import ArticulationStage
from posewire.association.planned import PlannedAssociation
from posewire.association.stage import AssociationStage
from posewire.core.messages import Trajectories
from posewire.foreground.stage import ForegroundStage
from posewire.runtime.publisher import Publisher
from posewire.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What stages need to know of the run that they are in."""

    run: str = ""
    warn: Callable[[str], None] = logging.getLogger("posewire").warning
    restarts: int = 0
    watched: bool = False  # by the viewer
    cores: float = math.inf  # this camera's share of the machine
    trajectories: Trajectories | None = None  # from the first pass of `flow`


def reads_map(stage: str, settings: Settings) -> bool:
    """Whether a stage has any use for the probability of foreground."""
    if stage == "articulation":
        return not settings.articulation.on_joints
    return stage == "condensation" and "foreground" in settings.condensation.evidence


def make_stage(name: str, settings: Settings, around: Surroundings) -> Any:
    if name == "foreground":
        read = any(reads_map(stage, settings) for stage in ("articulation", "condensation"))
        return ForegroundStage(
            settings, map_is_read=read, watched=around.watched, proposes=around.trajectories is None
        )
    if name == "association" and around.trajectories is not None:
        return PlannedAssociation(settings, around.warn, around.trajectories)
    if name == "association":
        return AssociationStage(settings, around.warn, around.restarts)
    if name == "articulation":
        return ArticulationStage(settings, watched=around.watched)
    return Publisher(settings, around.run, around.warn, around.cores, watched=around.watched)
