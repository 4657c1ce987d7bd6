"""Real-time multi-person pose tracking.

`Tracker` finds people in frames that you give it; `Subscriber` receives them from `posewire track`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from posewire.core.errors import PosewireError, SettingsError
from posewire.core.poses import Person, Poses

if TYPE_CHECKING:
    from posewire.subscriber import Subscriber
    from posewire.tracker import Tracker

__all__ = ["Person", "Poses", "PosewireError", "SettingsError", "Subscriber", "Tracker"]


def __getattr__(name: str) -> Any:
    """Load on first use, so that a subscriber never pays for OpenCV or numba."""
    if name in ("Subscriber", "Tracker"):
        return getattr(import_module(f"posewire.{name.lower()}"), name)
    raise AttributeError(f"module 'posewire' has no attribute {name!r}")
