"""The window: skeletons, ids, the frame rate, and how each node is doing."""

import os
import sys
import tempfile

import cv2

from posewire.core.poses import Poses
from posewire.outputs.drawing import draw
from posewire.runtime.bus.topics import NODES, Status
from posewire_nodes.node import Node
from posewire_nodes.published import Published

_LONGEST_SIDE_PX = 1280
_QUIT_KEYS = (27, ord("q"))


def has_display() -> bool:
    return sys.platform != "linux" or bool(
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )


def _notes(poses: Poses, nodes: list[Status], *, details: bool) -> list[str]:
    rate_hz = next((each.rate_hz for each in nodes if each.node == "condensation"), 0)
    headline = (
        f"{rate_hz:.0f} fps  {poses.latency_ms:.0f} ms  {poses.quality.particles} particles  "
        f"{poses.quality.labels} labels"
    )
    return [
        headline,
        *(
            f"{each.node} {each.step_ms:.1f} ms  {each.rate_hz:.0f} Hz  {each.dropped} dropped"
            for each in nodes
            if details and each.node in NODES
        ),
    ]


def serve(node: Node) -> None:
    with tempfile.TemporaryFile() as chatter:  # Qt's, about fonts and threads
        os.dup2(chatter.fileno(), sys.stderr.fileno())
    title = f"posewire: {node.status.camera}"
    mirror = bool(node.plan.source and node.plan.source.mirrored)
    cv2.namedWindow(title, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
    status, nodes, details, was_visible = node.inlet("status"), list[Status](), True, False

    def closed(wait_ms: int) -> bool:
        nonlocal details, was_visible
        key = cv2.waitKey(wait_ms)
        visible = cv2.getWindowProperty(title, cv2.WND_PROP_VISIBLE) > 0
        gone = was_visible and not visible
        was_visible = visible
        details = details != (key == ord("i"))
        return key in _QUIT_KEYS or gone

    for item in Published(node, pixels=True, newest_only=True):
        nodes = [nodes, *status.receive()][-1]
        if item and (image := item[1]) is not None:
            poses, zoom = Poses.from_dict(item[0]), min(1, _LONGEST_SIDE_PX / max(image.shape))
            image = cv2.resize(image, None, fx=zoom, fy=zoom)
            cv2.imshow(
                title, draw(image, poses, _notes(poses, nodes, details=details), mirror=mirror)
            )
        if closed(1):
            return
    while node.plan.is_photograph and not closed(50):
        node.check()
