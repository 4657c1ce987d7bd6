"""Keeps passwords out of what is printed."""

import re

_URL = r"(?!(?:ipc|file|osc|ros2)://)\b[\w+]+://"  # those four hold no secrets
_PARAMETERS = re.compile(r"[=?;&#]")
_TOKEN = re.compile(r"(?<=/)[\w-]{16,}")


def _struck_out(url: re.Match) -> str:
    """Cameras take passwords under any name and between any marks, so no parameter is kept."""
    scheme, (login, at, rest) = url[1], url[2].rpartition("@")
    if _PARAMETERS.search(login):  # the @ may end a password, or be in the middle of one
        return f"{scheme}***"
    if mark := _PARAMETERS.search(rest):
        rest = f"{rest[: mark.end()]}***"
    return f"{scheme}{'***@' if at else ''}{_TOKEN.sub('***', rest)}"


def url_without_secrets(text: str) -> str:
    """For text that ends with its URL, whose password may then hold spaces."""
    return re.sub(f"({_URL})(.*)", _struck_out, text, flags=re.DOTALL)


def without_secrets(text: str) -> str:
    """Prose with its URLs' logins, parameters and tokens struck out."""
    return re.sub(rf"({_URL})(\S*?)(?=[.,:;'\"]*(?:\s|$))", _struck_out, text)
