"""The viewer's port, which is on loopback only."""

import socket

from posewire.core.errors import PosewireError

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0].lower()
        raise PosewireError(
            f"cannot serve the viewer on port {port}: {reason}; set run.web_port"
        ) from None


def announcements(ports: dict[str, int]) -> list[str]:
    """A line for each camera's viewer. Raises if a port is taken, so that no line is false."""
    for port in ports.values():
        listen(port).close()
    return [
        f"viewer {f'of {camera} ' if len(ports) > 1 else ''}at http://{HOST}:{port}/"
        for camera, port in ports.items()
    ]
