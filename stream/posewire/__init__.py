"""Real-time multi-person pose tracking.

`Tracker` finds people in frames that you give it; `Subscriber` receives them from `posewire track`.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from posewire.core.errors import PosewireError, SettingsError
from posewire.core.joints import EDGES, Joint
from posewire.core.poses import Person, Poses

if TYPE_CHECKING:
    from posewire.outputs.drawing import draw
    from posewire.subscriber import Subscriber
    from posewire.tracker import Tracker

__all__ = [
    "EDGES",
    "Joint",
    "Person",
    "Poses",
    "PosewireError",
    "SettingsError",
    "Subscriber",
    "Tracker",
    "draw",
]
_MODULE_OF = {"Subscriber": "subscriber", "Tracker": "tracker", "draw": "outputs.drawing"}

# Unless it is told this before it is imported, onnxruntime keeps a device id and reports home.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """Load on first use, so that a subscriber never pays for OpenCV or numba."""
    if name in _MODULE_OF:
        return getattr(import_module(f"posewire.{_MODULE_OF[name]}"), name)
    raise AttributeError(f"module 'posewire' has no attribute {name!r}")
