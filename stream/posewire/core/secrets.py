"""Keeps passwords out of what is printed."""

import re


def without_secrets(text: str) -> str:
    """URLs with their passwords, and the values in their queries, struck out."""
    text = re.sub(
        r"(://[^\s?]*\?)(\S*)", lambda url: url[1] + re.sub(r"=[^&]+", "=***", url[2]), text
    )
    return re.sub(r"(?<=://)\S*@", "***@", text)
