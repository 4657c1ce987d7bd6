"""What a node is told when it starts."""

from dataclasses import dataclass, field
from pathlib import Path

from posewire.core.messages import Trajectories
from posewire.settings import Settings
from posewire.sources import Source


@dataclass
class Plan:
    """One camera's run."""

    settings: Settings
    run: str
    folder: Path  # private to the run, and removed with it
    endpoints: dict[str, str]
    source: Source | None = None
    live: bool = True
    loop: bool = False
    seconds: float = 0.0
    budget_ms: float = 0.0
    cores: float = float("inf")  # this camera's share of the machine
    together: tuple[str, ...] = ()  # stages that share a process, which is named after the last
    force: bool = False
    outputs: dict[str, str] = field(default_factory=dict)  # each output node's target
    listeners: dict[str, set[str]] = field(default_factory=dict)  # by topic, besides the stages
    viewers: dict[str, int] = field(default_factory=dict)  # every camera's viewer port, by name
    keys: str = ""
    between_hosts: bool = False
    browser_camera: bool = False
    trajectories: Trajectories | None = None  # from the first pass of `flow`
    resume_frame: int = 0  # for a capture node that is restarted

    @property
    def is_photograph(self) -> bool:
        return self.source is not None and self.source.count == 1 and not self.loop

    @property
    def crowded(self) -> bool:
        """There are several cameras, and no more cores."""
        return self.cores <= 1

    @property
    def watched(self) -> bool:
        return "web" in self.outputs
