"""Opens ROS 1 and ROS 2 bags alike: their topics, and their messages in order of recording."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from posewire.core.errors import PosewireError

try:
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore
except ImportError:
    raise PosewireError("reading a bag needs rosbags: pip install rosbags") from None

_PROFILE = slice(17, 25)  # in an MCAP file's header, with its length


class Topic(NamedTuple):
    kind: str
    messages: int


class Recorded(NamedTuple):
    topic: str
    logged_ns: int
    message: Any


class BagFile:
    """Whatever rosbags reads."""

    def __init__(self, reader: AnyReader) -> None:
        self._reader, self.duration_ns = reader, reader.duration
        self.topics = {
            name: Topic(topic.msgtype or "", topic.msgcount)
            for name, topic in reader.topics.items()
        }

    def messages(self, topics: Collection[str]) -> Iterator[Recorded]:
        chosen = [each for each in self._reader.connections if each.topic in topics]
        for connection, logged_ns, raw in self._reader.messages(chosen) if chosen else ():
            message = self._reader.deserialize(raw, connection.msgtype)
            yield Recorded(connection.topic, logged_ns, message)


def _ros2_name(kind: str) -> str:
    return kind if "/msg/" in kind else kind.replace("/", "/msg/")


class Ros1Mcap:
    """ROS 1's messages in an MCAP file, as Foxglove's tools write it, which rosbags refuses."""

    def __init__(self, reader: Any) -> None:
        self._reader, self._types, summary = (
            reader,
            get_typestore(Stores.EMPTY),
            reader.get_summary(),
        )
        if summary is None or summary.statistics is None:
            raise ValueError("it has no index; `mcap recover` makes one")
        totals = summary.statistics
        self.duration_ns = totals.message_end_time - totals.message_start_time
        self.topics: dict[str, Topic] = {}
        for key, channel in summary.channels.items():
            if channel.message_encoding == "ros1":
                kind = _ros2_name(summary.schemas[channel.schema_id].name)
                earlier = self.topics.get(channel.topic, Topic(kind, 0)).messages
                count = totals.channel_message_counts.get(key, 0)
                self.topics[channel.topic] = Topic(kind, earlier + count)

    def messages(self, topics: Collection[str]) -> Iterator[Recorded]:
        for schema, channel, record in self._reader.iter_messages(list(topics)) if topics else ():
            if (kind := _ros2_name(schema.name)) not in self._types.types:
                self._types.register(get_types_from_msg(schema.data.decode(), kind))
            message = self._types.deserialize_ros1(record.data, kind)
            yield Recorded(channel.topic, record.log_time, message)


def _is_ros1_mcap(path: Path) -> bool:
    if path.suffix.lower() != ".mcap" or path.is_dir():
        return False
    with path.open("rb") as file:
        start = file.read(_PROFILE.stop)
    return start.startswith(b"\x89MCAP") and start[_PROFILE] != b"\4\0\0\0ros2"


@contextmanager
def open_bag(path: Path) -> Iterator[BagFile | Ros1Mcap]:
    try:
        if _is_ros1_mcap(path):
            from mcap.reader import make_reader

            with path.open("rb") as file:
                yield Ros1Mcap(make_reader(file))
        else:
            with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as reader:
                yield BagFile(reader)
    except PosewireError:
        raise
    except ImportError:
        raise PosewireError("ROS 1 messages in .mcap need mcap: pip install mcap") from None
    except Exception as error:  # each storage format raises its own
        raise PosewireError(f"cannot read the bag {path}: {error}") from None
