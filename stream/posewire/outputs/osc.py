"""Open Sound Control for TouchDesigner and Unity: fixed slots, and few arguments a message."""

import contextlib
import socket
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg
from pythonosc.udp_client import UDPClient

from posewire.core.errors import SettingsError
from posewire.core.skeleton import JOINT_NAMES
from posewire.outputs.base import Output

SLOTS = 8
_BUNDLE_BYTES, _HEADING_BYTES, _LENGTH_BYTES = 1400, 16, 4
_MIRRORED = {"": False, "mirror=false": False, "mirror=true": True, "mirror": True}


def options_of(target: str) -> tuple[str, int, bool]:
    """The host, the port, and whether to mirror."""
    with contextlib.suppress(ValueError):
        if (url := urlsplit(target)).hostname and url.port and url.query in _MIRRORED:
            return url.hostname, url.port, _MIRRORED[url.query]
    raise SettingsError(
        f"an OSC output must be like osc://127.0.0.1:9000, with ?mirror=true or not; not {target}"
    )


class Osc(Output):
    """A person keeps their slot while they are there."""

    def __init__(self, target: str, **options: Any) -> None:
        super().__init__(target, **options)
        host, port, self._mirrored = options_of(target)
        # The usual receivers listen on IPv4 alone, though `localhost` may resolve to IPv6 first.
        found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        address = min(found, key=lambda each: each[0] != socket.AF_INET)[4][0]
        self._client = UDPClient(str(address), port)
        self._slots: list[int | None] = [None] * SLOTS

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        people = {person["id"]: person for person in message["people"]}
        before, self._slots = self._slots, [who if who in people else None for who in self._slots]
        newcomers = sorted(
            people.keys() - set(self._slots), key=lambda who: (who != message["primary"], who)
        )
        # A slot shows as empty for a frame before it is given to someone else.
        for slot, who in zip(
            [slot for slot, was in enumerate(before) if was is None], newcomers, strict=False
        ):
            self._slots[slot] = who
        rest = [
            build_msg("/posewire/frame", message["frame"]),
            build_msg("/posewire/count", len(people)),
        ]
        if "source" in message:
            rest.append(build_msg("/posewire/source", message["source"]))
        places = {f"person/{slot}": who for slot, who in enumerate(self._slots)}
        for place, identity in (places | {"primary": message["primary"]}).items():
            person, prefix = people.get(identity), f"/posewire/{place}"
            presence = [
                build_msg(f"{prefix}/active", int(person is not None)),
                build_msg(f"{prefix}/id", identity or 0),
            ]
            if person is None:
                rest += presence
                continue
            measures = [
                build_msg(f"{prefix}/{address}", [float(value) for value in values])
                for address, values in self._measures(person, *message["size"])
            ]
            self._send(presence + measures)
        self._send(rest)

    def _measures(
        self, person: dict[str, Any], width: int, height: int
    ) -> Iterator[tuple[str, list[float]]]:
        for name, (x, y, confidence) in zip(JOINT_NAMES, person["joints"], strict=True):
            across, down = min(max(x / width, 0), 1), min(max(y / height, 0), 1)
            yield name, [1 - across if self._mirrored else across, down, confidence]
        for name, (right, away, up), sigma in zip(
            JOINT_NAMES, person.get("joints_3d", ()), person.get("sigma_3d", ()), strict=False
        ):
            yield f"3d/{name}", [-right if self._mirrored else right, away, up, sigma]
        for name, degrees in person.get("angles_deg", {}).items():
            yield f"angle/{name}", [degrees]
        for plane in ("ground", "world"):
            if plane in person:
                yield plane, person[plane]["position_m"] + person[plane]["velocity_m_s"]

    def _send(self, messages: list[OscMessage]) -> None:
        """In as few bundles as will each fit in one packet."""
        bundles, size = list[OscBundleBuilder](), _BUNDLE_BYTES
        for message in messages:
            size += _LENGTH_BYTES + message.size
            if size >= _BUNDLE_BYTES:
                bundles.append(OscBundleBuilder(IMMEDIATELY))
                size = _HEADING_BYTES + _LENGTH_BYTES + message.size
            bundles[-1].add_content(message)
        for bundle in bundles:
            with contextlib.suppress(OSError):  # UDP: a receiver that is away for now is no fault
                self._client.send(bundle.build())
