"""Serves the page on loopback, and carries messages between each open page and the audience."""

import contextlib
import logging
import threading
from collections.abc import Callable
from functools import partial

import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.sync.server import ServerConnection, serve

from posewire.core import limits
from posewire.viewer import files, ports
from posewire.viewer.audience import Audience, Page
from posewire.viewer.messages import Request

_REQUESTS = msgspec.json.Decoder(Request)
_GOODBYE_S = 0.5


def _in_background(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


class ViewerServer:
    def __init__(self, port: int, audience: Audience, on_picture: Callable[[bytes], None]) -> None:
        """`on_picture` is given each JPEG from the page that is the camera."""
        self._audience, self._on_picture = audience, on_picture
        self._connections: set[ServerConnection] = set()
        logging.getLogger("websockets").setLevel(logging.CRITICAL)
        self._server = serve(
            self._talk,
            sock=ports.listen(port),
            process_request=partial(files.respond, port),
            compression=None,
            close_timeout=_GOODBYE_S,
            max_size=limits.FRAME_MESSAGE_BYTES if audience.hello.webcam else limits.MESSAGE_BYTES,
        )
        _in_background(self._server.serve_forever)

    def close(self) -> None:
        """Says goodbye, so that a page can tell a stop from a crash. A stuck page is not waited
        for, nor are the idle connections that a browser keeps and `shutdown` would wait for."""
        self._server.socket.close()
        goodbyes = [
            _in_background(partial(connection.close, CloseCode.GOING_AWAY))
            for connection in self._connections.copy()
        ]
        _in_background(self._server.shutdown)
        for goodbye in goodbyes:
            goodbye.join(_GOODBYE_S)

    def _talk(self, connection: ServerConnection) -> None:
        page = Page()
        self._connections.add(connection)
        _in_background(partial(self._deliver, connection, page))
        try:
            with contextlib.suppress(ConnectionClosed, msgspec.DecodeError):
                for message in connection:
                    if isinstance(message, str):
                        self._audience.hear(page, _REQUESTS.decode(message))
                    elif self._audience.camera is page:
                        self._on_picture(message)
        finally:
            self._connections.discard(connection)
            self._audience.leave(page)

    def _deliver(self, connection: ServerConnection, page: Page) -> None:
        with contextlib.suppress(ConnectionClosed):
            connection.send(msgspec.json.encode(self._audience.hello).decode())
            while message := self._audience.next_for(page):
                connection.send(message)
