"""Serves the page and its stream on loopback. It carries a camera, so it refuses other sites."""

import contextlib
import json
import logging
import threading
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from posewire.core import limits
from posewire.core.errors import PosewireError

_FILES = {
    "/": ("index.html", "text/html"),
    "/viewer.css": ("viewer.css", "text/css"),
    "/viewer.js": ("viewer.js", "text/javascript"),
}
_POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"


class ViewerServer:
    """A page asks for each frame once it has drawn the last, so a slow one falls behind by
    nothing."""

    def __init__(
        self,
        port: int,
        hello: dict,
        on_budget: Callable[[float], None],
        on_picture: Callable[[bytes], None],
    ) -> None:
        self._hello, self._on_budget, self._on_picture = json.dumps(hello), on_budget, on_picture
        self._asking: dict[ServerConnection, list] = {}
        self._outbox: dict[ServerConnection, bytes] = {}
        self._changed = threading.Condition()
        logging.getLogger("websockets").setLevel(logging.CRITICAL)
        try:
            self._server = serve(
                self._talk,
                "127.0.0.1",
                port,
                process_request=self._vet,
                compression=None,
                max_size=limits.MESSAGE_BYTES,
            )
        except OSError as error:
            raise PosewireError(
                f"cannot serve the viewer on port {port}: {error.strerror}; set run.web_port"
            ) from None
        self._hosts = [f"127.0.0.1:{port}", f"localhost:{port}"]
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _vet(self, connection: ServerConnection, request: Request) -> Response | None:
        hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
        # The host's name defeats DNS rebinding, and the origin defeats any other page.
        if (
            len(hosts) != 1
            or hosts[0] not in self._hosts
            or origins not in ([], [f"http://{hosts[0]}"])
        ):
            return connection.respond(
                HTTPStatus.FORBIDDEN, "This viewer serves only its own page.\n"
            )
        if (path := request.path.partition("?")[0]) == "/stream":
            return None
        if path not in _FILES:
            return connection.respond(HTTPStatus.NOT_FOUND, "Not found.\n")
        response = connection.respond(
            HTTPStatus.OK, Path(__file__).with_name(_FILES[path][0]).read_text(encoding="utf-8")
        )
        del response.headers["Content-Type"]
        response.headers.update(
            {
                "Content-Type": f"{_FILES[path][1]}; charset=utf-8",
                "Content-Security-Policy": _POLICY,
                "Cache-Control": "no-store",
            }
        )
        return response

    def _talk(self, connection: ServerConnection) -> None:
        threading.Thread(target=self._deliver, args=(connection,), daemon=True).start()
        with contextlib.suppress(ConnectionClosed, ValueError, TypeError, AttributeError):
            connection.send(self._hello)
            for message in connection:
                if isinstance(message, bytes):
                    self._on_picture(message)
                elif 1 <= (request := json.loads(message)).get("budget_ms", 0) <= 1000:
                    self._on_budget(float(request["budget_ms"]))
                elif "layers" in request:
                    with self._changed:
                        self._asking[connection] = list(map(str, request["layers"]))
        with self._changed:
            self._asking.pop(connection, None)
            self._outbox[connection] = b""
            self._changed.notify_all()

    def _deliver(self, connection: ServerConnection) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: connection in self._outbox)
                packet = self._outbox.pop(connection)
            if not packet:
                return
            with contextlib.suppress(ConnectionClosed):
                connection.send(packet)

    def offer(self, packet: Callable[[set[str]], bytes]) -> None:
        """Calls `packet`, with the layers wanted, only if some page is waiting for a frame."""
        with self._changed:
            if self._asking:
                made = packet({layer for layers in self._asking.values() for layer in layers})
                self._outbox |= dict.fromkeys(self._asking, made)
                self._asking = {}
                self._changed.notify_all()
