"""Turns what users write into settings, or into an error that names the key."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import inspect

from posewire.core.errors import SettingsError


def walk(kind: type, prefix: str = "") -> Iterator[tuple[str, inspect.Field]]:
    """Each setting's dotted key, with its definition."""
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    for field in info.fields:
        if isinstance(field.type, inspect.StructType):
            yield from walk(field.type.cls, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field


def _bare_type(field: inspect.Field) -> inspect.Type:
    return field.type.type if isinstance(field.type, inspect.Metadata) else field.type


def is_text(kind: type, key: str) -> bool:
    """Whether a setting takes a string, so that a name such as 007 is kept as it is."""
    return any(
        name == key and isinstance(_bare_type(field), inspect.StrType | inspect.LiteralType)
        for name, field in walk(kind)
    )


def choices(field: inspect.Field) -> tuple:
    kind = _bare_type(field)
    kind = getattr(kind, "item_type", None) or getattr(kind, "key_type", kind)
    return getattr(kind, "values", ())


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Nested maps laid over each other. A dotted key stands for nesting."""
    result = dict(base)
    for dotted, value in changes.items():
        key, _, rest = str(dotted).partition(".")
        value = {rest: value} if rest else value
        if isinstance(value, Mapping):
            value = merged(result[key] if isinstance(result.get(key), Mapping) else {}, value)
        result[key] = value
    return result


def checked(values: Mapping[str, Any], kind: Any) -> Any:
    """`values` as `kind`, or a SettingsError that names the key, what it takes and what it got."""
    values = merged({}, values)
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
    key, fields = place.rstrip("`"), dict(walk(kind))
    if unknown := re.search(r"unknown field `(.*)`", problem, re.DOTALL):
        key = f"{key}.{unknown[1]}".lstrip(".")
        close = difflib.get_close_matches(key, fields, 1) or [
            name for name in fields if name.endswith(f".{key}")
        ]
        raise SettingsError(
            f"there is no setting {key}" + (f"; did you mean {close[0]}?" if close else "")
        )
    key = re.split(r"[\[`]", key)[0]
    given: Any = values
    for name in key.split("."):
        given = given.get(name) if isinstance(given, dict) else given
    if "enum" in problem and key in fields:
        raise SettingsError(
            f"{key} must be one of {', '.join(choices(fields[key]))}, not {given!r}"
        )
    raise SettingsError(
        f"{key} cannot be {given!r}: {problem[0].lower()}{problem[1:]}".replace("`", "")
    )
