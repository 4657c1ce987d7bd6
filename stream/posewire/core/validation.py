"""Turns what users write into settings, or into an error that names the key."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any, get_type_hints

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


def _bare(kind: inspect.Type) -> inspect.Type:
    return kind.type if isinstance(kind, inspect.Metadata) else kind


def is_text(kind: type, key: str) -> bool:
    """Whether a setting takes a string, so that a name such as 007 is kept as it is."""
    return any(
        name == key and isinstance(_bare(field.type), inspect.StrType | inspect.LiteralType)
        for name, field in walk(kind)
    )


def choices(field: inspect.Field) -> tuple:
    kind = _bare(field.type)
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


def _wanted(kind: inspect.Type) -> str:
    """What a setting of this type takes, in words."""
    about = (getattr(kind, "extra_json_schema", None) or {}).get("description")
    match kind := _bare(kind):
        case inspect.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
        case inspect.BoolType():
            return "true or false"
        case inspect.IntType() | inspect.FloatType():
            bounds = {">": kind.gt, ">=": kind.ge, "<": kind.lt, "<=": kind.le}
            said = [f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None]
            noun = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            return f"{noun} {' and '.join(said)}".strip()
        case inspect.StrType():
            return f"text that matches {kind.pattern}. {about}" if kind.pattern else "text"
        case inspect.TupleType():
            return f"a list of {len(kind.item_types)}, each {_wanted(kind.item_types[0])}"
        case inspect.CollectionType():
            return f"a list, each item {_wanted(kind.item_type)}"
        case inspect.DictType():
            return f"a table from {_wanted(kind.key_type)} to {_wanted(kind.value_type)}"
        case inspect.UnionType():
            return " or ".join(map(_wanted, kind.types))
        case inspect.NoneType():
            return "left out"
    return "a table of settings"


def _unknown(key: str, keys: list[str]) -> SettingsError:
    close = difflib.get_close_matches(key, keys, 1) or [
        name for name in keys if name.endswith(f".{key}")
    ]
    return SettingsError(
        f"there is no setting {key}" + (f"; did you mean {close[0]}?" if close else "")
    )


def _wrong(key: str, kind: inspect.Type, value: Any) -> SettingsError:
    if isinstance(_bare(kind), inspect.LiteralType):
        return SettingsError(f"{key} must be {_wanted(kind)}, not {value!r}")
    return SettingsError(f"{key} cannot be {value!r}: expected {_wanted(kind)}")


def _section(values: Mapping[str, Any], kind: Any, prefix: str, root: type) -> Any:
    """Converts one setting at a time, so that a failure is known to be that setting's."""
    hints, converted = get_type_hints(kind, include_extras=True), {}
    for name, value in values.items():
        if name not in kind.__struct_fields__:
            raise _unknown(prefix + name, [key for key, _ in walk(root)])
        info = _bare(inspect.type_info(hints[name]))
        if isinstance(info, inspect.StructType) and isinstance(value, Mapping):
            converted[name] = _section(value, info.cls, f"{prefix}{name}.", root)
            continue
        try:
            converted[name] = msgspec.convert(value, hints[name], strict=False)
        except msgspec.ValidationError:
            raise _wrong(prefix + name, inspect.type_info(hints[name]), value) from None
    return kind(**converted)


def checked(values: Mapping[str, Any], kind: Any) -> Any:
    """`values` as `kind`, or a SettingsError that names the key, what it takes and what it got."""
    return _section(merged({}, values), kind, "", kind)
