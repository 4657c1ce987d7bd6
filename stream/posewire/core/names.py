"""File names: as text in messages, and in the names of outputs."""

NAME = "{name}"


def as_utf8(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8. They are spelled out, as in caf\\xe9."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def named(target: str, name: str) -> str:
    return target.replace(NAME, name)
