"""The open pages: what each is to be sent next, and which of them is the camera."""

import threading
import time
from dataclasses import dataclass

import msgspec

from posewire.runtime.bus import topics
from posewire.viewer.dial import BudgetDial
from posewire.viewer.messages import (
    Claim,
    Hello,
    Holder,
    Ready,
    Release,
    Replaced,
    Request,
    SetBudget,
    State,
    Status,
)
from posewire.viewer.packet import Snapshot

HEARTBEAT_S = 0.5
_STALLED_S, _STALLED_PERIODS = 1.5, 3  # whichever is the longer


@dataclass(eq=False)
class Page:
    layers: frozenset[str] = frozenset()
    ready: bool = False
    shown: tuple[Snapshot, frozenset[str]] | None = None
    told: Status | None = None
    told_s: float = 0.0
    replaced: bool = False  # as the camera, and it has yet to hear so
    gone: bool = False


class Audience:
    """A page asks for each frame once it has drawn the last, so a slow one falls behind by
    nothing. The newest frame is kept, for a page that comes late or changes its layers."""

    def __init__(self, hello: Hello, dial: BudgetDial) -> None:
        self.hello, self._dial = hello, dial
        self._changed = threading.Condition()
        self._snapshot: Snapshot | None = None
        self._offered_s, self._best_labels, self._finished = 0.0, 0, False
        self._nodes: list[topics.Status] = []
        self.camera: Page | None = None

    def offer(self, snapshot: Snapshot) -> None:
        with self._changed:
            self._snapshot, self._offered_s = snapshot, time.monotonic()
            # A run starts at its best.
            self._best_labels = max(self._best_labels, snapshot.poses["quality"]["labels"])
            self._changed.notify_all()

    def report(self, nodes: list[topics.Status]) -> None:
        with self._changed:
            self._nodes = [each for each in nodes if each.node in topics.NODES]
            self._changed.notify_all()

    def finish(self) -> None:
        """The source has ended."""
        with self._changed:
            self._finished, self.camera = True, None
            self._changed.notify_all()

    def hear(self, page: Page, request: Request) -> None:
        with self._changed:
            match request:
                case Ready():
                    page.layers, page.ready = request.layers, True
                case SetBudget() if self.hello.live and self.hello.sets_budget:
                    self._dial.choose(request.budget_ms)
                case Claim() if self.hello.webcam and not self._finished:
                    self._settle(page, request)
                case Release() if self.camera is page:
                    self.camera = None
            self._changed.notify_all()

    def _settle(self, page: Page, claim: Claim) -> None:
        if self.camera is None or self.camera is page:
            self.camera = page
        elif claim.take_over:
            self.camera.replaced, self.camera = True, page
        else:
            page.replaced = True

    def leave(self, page: Page) -> None:
        page.gone = True
        self.hear(page, Release())

    def next_for(self, page: Page) -> str | bytes | None:
        """Waits until there is something to send the page; None once it has gone."""
        with self._changed:
            while not (page.gone or (news := self._news(page))):
                self._changed.wait(HEARTBEAT_S)
        if page.gone:
            return None
        if isinstance(news, tuple):
            snapshot, layers = news
            return snapshot.packet(layers)
        return msgspec.json.encode(news).decode()

    def _news(self, page: Page) -> Replaced | Status | tuple[Snapshot, frozenset[str]] | None:
        if page.replaced:
            page.replaced = False
            return Replaced()
        status, now = self._status(page), time.monotonic()
        if status != page.told or now - page.told_s >= HEARTBEAT_S:
            page.told, page.told_s = status, now
            return status
        if page.ready and self._snapshot and page.shown != (self._snapshot, page.layers):
            page.ready, page.shown = False, (self._snapshot, page.layers)
            return page.shown
        return None

    def _status(self, page: Page) -> Status:
        state, quiet_s = self._state()
        holder: Holder = "nobody"
        if self.camera:
            holder = "you" if self.camera is page else "another"
        return Status(
            state=state,
            quiet_s=int(quiet_s),
            holder=holder,
            budget_ms=round(self._dial.budget_ms, 1),
            usual_budget_ms=round(self._dial.usual_ms, 1),
            best_labels=self._best_labels,
            nodes=self._nodes,
        )

    def _state(self) -> tuple[State, float]:
        if self._finished:
            return "finished", 0
        if self._snapshot is None:
            return "waiting", 0
        quiet_s = time.monotonic() - self._offered_s
        patience_s = max(_STALLED_S, _STALLED_PERIODS * self._snapshot.period_s)
        return "stalled" if quiet_s > patience_s else "live", quiet_s
