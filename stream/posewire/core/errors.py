"""Errors whose message alone tells a user what is wrong."""


class PosewireError(Exception):
    """Something that the user supplied, or the machine, is at fault."""


class SettingsError(PosewireError, ValueError):
    """A setting or an argument is wrong."""
