"""Answers HTTP with the page's files. The page carries a camera, so other sites are refused."""

from http import HTTPStatus
from pathlib import Path

from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection

from posewire.viewer.ports import HOST

_FOLDER = Path(__file__).with_name("page")
_KINDS = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES = {
    "/": _FOLDER / "index.html",
    **{
        f"/{file.relative_to(_FOLDER).as_posix()}": file
        for file in _FOLDER.rglob("*")
        if file.suffix in _KINDS
    },
}
_POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"


def respond(port: int, connection: ServerConnection, request: Request) -> Response | None:
    """None lets the request go on to be the stream."""
    hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
    # The host's name defeats DNS rebinding, and the origin defeats any other page.
    if (
        len(hosts) != 1
        or hosts[0] not in (f"{HOST}:{port}", f"localhost:{port}")
        or origins not in ([], [f"http://{hosts[0]}"])
    ):
        return connection.respond(HTTPStatus.FORBIDDEN, "This viewer serves only its own page.\n")
    if (path := request.path.partition("?")[0]) == "/stream":
        return None
    if (file := _FILES.get(path)) is None:
        return connection.respond(HTTPStatus.NOT_FOUND, "Not found.\n")
    response = connection.respond(HTTPStatus.OK, file.read_text(encoding="utf-8"))
    del response.headers["Content-Type"]
    response.headers.update(
        {
            "Content-Type": f"{_KINDS[file.suffix]}; charset=utf-8",
            "Content-Security-Policy": _POLICY,
            "Cache-Control": "no-store",
        }
    )
    return response
