"""The viewer's node."""

import threading
from functools import partial

import zmq

from posewire.core.messages import Sighting
from posewire.core.skeleton import BONES, LEFT_BONES
from posewire.runtime.bus.sockets import open_socket
from posewire.runtime.bus.topics import NODES, Control
from posewire.viewer.packet import packet
from posewire.viewer.server import ViewerServer
from posewire_nodes.node import Node
from posewire_nodes.published import Published


def serve(node: Node) -> None:
    plan, budgets, upload_lock = node.plan, list[float](), threading.Lock()
    uploads = open_socket(node.context, zmq.PUB)
    uploads.sndhwm = 2
    uploads.bind(plan.endpoints["uploads"])

    def upload(jpeg: bytes) -> None:
        """To capture, as an imagezmq publisher would."""
        with upload_lock:
            uploads.send_multipart([b"{}", jpeg])

    hello = {
        "bones": BONES,
        "left_bones": len(LEFT_BONES),
        "mirrored": bool(plan.source and plan.source.mirrored),
        "wants_camera": plan.browser_camera,
    }
    server = ViewerServer(int(plan.outputs["web"]), hello, budgets.append, upload)
    inlets = {topic: node.inlet(topic) for topic in ("status", "proposals", "feedback")}
    parts, newest, sightings = node.inlet("parts"), dict.fromkeys(inlets), dict[int, Sighting]()
    published = Published(node, pixels=True, newest_only=True)
    for item in published:
        newest = {topic: [newest[topic], *inlet.receive()][-1] for topic, inlet in inlets.items()}
        sightings |= {each.id: each for message in parts.receive() for each in message.sightings}
        while budgets:
            published.tell_capture(Control(node.name, budget_ms=budgets.pop(0)))
        if item and (image := item[1]) is not None:
            sightings = {
                person["id"]: sightings[person["id"]]
                for person in item[0]["people"]
                if person["id"] in sightings
            }
            header = {
                "poses": item[0],
                "nodes": [each for each in newest["status"] or [] if each.node in NODES],
            }
            server.offer(
                partial(
                    packet,
                    header,
                    image,
                    proposals=newest["proposals"],
                    sightings=list(sightings.values()),
                    feedback=newest["feedback"],
                )
            )
