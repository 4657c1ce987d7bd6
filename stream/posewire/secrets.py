"""Keeps passwords out of what is printed."""

import re


def without_secrets(text: str) -> str:
    """URLs with their passwords, and the values in their queries, struck out."""
    text = re.sub(r"(?<=://)\S*@", "***@", text)
    return re.sub(r"\w+://\S+", lambda url: re.sub(r"=[^&]+", "=***", url[0]), text)
