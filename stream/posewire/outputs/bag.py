"""Writes the ROS 2 topics to an MCAP file, for `ros2 bag play` or Foxglove. It needs no ROS."""

from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from posewire.core.errors import PosewireError
from posewire.outputs.base import Output
from posewire.outputs.ros_messages import NAMESPACE, TOPICS, Translation

try:
    from mcap.writer import Writer
    from rosbags.interfaces import Nodetype
    from rosbags.typesys import Stores, get_typestore
except ImportError:
    raise PosewireError("writing a bag needs rosbags and mcap: pip install rosbags mcap") from None

_TYPES = get_typestore(Stores.ROS2_HUMBLE)


def _blank(node: Nodetype, detail: Any) -> Any:
    if node == Nodetype.NAME:
        return make(detail)
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    (item_node, item), length = detail
    if item_node != Nodetype.BASE:
        return []
    return np.zeros(length if node == Nodetype.ARRAY else 0, item[0])


@cache
def _defaults(kind: str) -> dict[str, Any]:
    return {name: _blank(*field) for name, field in _TYPES.fielddefs[kind][1]}


def make(kind: str, **fields: Any) -> Any:
    return _TYPES.types[kind](**_defaults(kind) | fields)


class BagOutput(Output):
    _file: IO[bytes] | None = None

    def _begin(self) -> None:
        self._file = Path(self.target).open("wb" if self.force else "xb")  # noqa: SIM115
        self._writer, self._channels = Writer(self._file), {}
        self._writer.start(profile="ros2")
        for name, kind in TOPICS.items():
            definition = _TYPES.generate_msgdef(kind, ros_version=2)[0].encode()
            schema = self._writer.register_schema(kind, "ros2msg", definition)
            self._channels[name] = self._writer.register_channel(
                f"{NAMESPACE}/{name}", "cdr", schema, {"offered_qos_profiles": ""}
            )

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        if self._file is None:
            self._begin()
        translation = Translation(message, make)
        for name, translated in translation.messages(TOPICS):
            data, time_ns = (
                bytes(_TYPES.serialize_cdr(translated, TOPICS[name])),
                translation.stamp_ns,
            )
            self._writer.add_message(self._channels[name], time_ns, data, time_ns)

    def close(self) -> None:
        if self._file:
            with self._file:
                self._writer.finish()
