"""The viewer's node. It outlasts its source, until the launcher stops it."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

import zmq

from posewire.runtime.bus.sockets import open_socket
from posewire.runtime.bus.topics import Control
from posewire.viewer.audience import Audience
from posewire.viewer.dial import BudgetDial
from posewire.viewer.messages import Hello, Webcam
from posewire.viewer.pace import Pace
from posewire.viewer.server import ViewerServer
from posewire_nodes.node import Node
from posewire_nodes.plan import Plan
from posewire_nodes.published import Published
from posewire_nodes.web_snapshots import Snapshots

_NAP_S = 0.05


def _hello(plan: Plan) -> Hello:
    capture = plan.settings.capture
    return Hello(
        run=plan.run,
        camera=capture.name,
        best_particles=plan.settings.best_quality.particles,
        viewers=plan.viewers,
        live=plan.live,
        sets_budget=plan.source is not None,
        mirrored=bool(plan.source and plan.source.mirrored),
        webcam=Webcam(capture.width, capture.height, capture.fps) if plan.browser_camera else None,
    )


def _uploader(node: Node) -> Callable[[bytes], None]:
    """Sends JPEGs to capture, as an imagezmq publisher would, from any thread."""
    socket, lock = open_socket(node.context, zmq.PUB), threading.Lock()
    socket.sndhwm = 2
    socket.bind(node.plan.endpoints["uploads"])

    def upload(jpeg: bytes) -> None:
        with lock:
            socket.send_multipart([b"{}", jpeg])

    return upload


def _sleep_until(node: Node, moment_s: float) -> None:
    while not node.stopping and (remaining_s := moment_s - time.monotonic()) > 0:
        time.sleep(min(remaining_s, _NAP_S))


def _show(node: Node, audience: Audience, dial: BudgetDial) -> None:
    status, snapshots, pace = node.inlet("status"), Snapshots(node), Pace()
    published = Published(node, pixels=True, newest_only=node.plan.live)
    for item in published:
        for nodes in status.receive()[-1:]:
            audience.report(nodes)
        if item is None or (image := item[1]) is None:
            continue
        if not node.plan.live:  # capture waits for every output, so this paces the whole run
            _sleep_until(node, pace.due_s(item[0]["time_ns"], time.monotonic()))
            node.begin()
        snapshot = snapshots.of(item[0], image, published.period_s)
        if snapshot.feedback and node.plan.live:
            dial.observe(1000 * snapshot.feedback.budget_s, 1000 * published.period_s)
            if dial.unheeded:
                published.tell_capture(Control(node.name, budget_ms=dial.budget_ms))
        audience.offer(snapshot)


def serve(node: Node) -> None:
    dial = BudgetDial(node.plan.budget_ms)
    audience = Audience(_hello(node.plan), dial)
    with closing(ViewerServer(int(node.plan.outputs["web"]), audience, _uploader(node))):
        _show(node, audience, dial)
        if not node.stopping:
            audience.finish()
        _sleep_until(node, float("inf"))
