"""Open Sound Control for TouchDesigner and Unity: fixed slots, and few arguments a message."""

import contextlib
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


def address_of(target: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        if (url := urlsplit(target)).hostname and url.port:
            return url.hostname, url.port
    raise SettingsError(f"an OSC output must be like osc://127.0.0.1:9000, not {target}")


class Osc(Output):
    """A person keeps their slot while they are there. Each slot is one bundle, under 1,400
    bytes."""

    def __init__(self, target: str, **options: Any) -> None:
        super().__init__(target, **options)
        self._client = UDPClient(*address_of(target))
        self._slots: list[int | None] = [None] * SLOTS

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        people = {person["id"]: person for person in message["people"]}
        (width, height) = message["size"]
        before, self._slots = self._slots, [who if who in people else None for who in self._slots]
        newcomers = sorted(
            people.keys() - set(self._slots), key=lambda who: (who != message["primary"], who)
        )
        # A slot shows as empty for a frame before it is given to someone else.
        for slot, who in zip(
            [slot for slot, was in enumerate(before) if was is None], newcomers, strict=False
        ):
            self._slots[slot] = who
        idle = [
            build_msg("/posewire/frame", message["frame"]),
            build_msg("/posewire/count", len(people)),
        ]
        for slot, identity in enumerate(self._slots):
            prefix = f"/posewire/person/{slot}"
            messages = [
                build_msg(f"{prefix}/active", int(identity is not None)),
                build_msg(f"{prefix}/id", identity or 0),
            ]
            if identity is None:
                idle += messages
                continue
            for name, (x, y, confidence) in zip(
                JOINT_NAMES, people[identity]["joints"], strict=True
            ):
                messages.append(
                    build_msg(
                        f"{prefix}/{name}",
                        [
                            min(max(x / width, 0.0), 1.0),
                            min(max(y / height, 0.0), 1.0),
                            float(confidence),
                        ],
                    )
                )
            self._send(messages)
        self._send(idle)

    def _send(self, messages: list[OscMessage]) -> None:
        bundle = OscBundleBuilder(IMMEDIATELY)
        for message in messages:
            bundle.add_content(message)
        with contextlib.suppress(OSError):  # UDP: a receiver that is away for now is no fault
            self._client.send(bundle.build())
