"""Tables of settings, each declared once as an annotated class. `hamwise filter` must not pay for importing this."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_type_hints

import msgspec
from msgspec import inspect

from hamwise.errors import InputError

Settings = TypeVar("Settings", bound=msgspec.Struct)

_IN_WORDS = {
    inspect.StrType: "a quoted string",
    inspect.FloatType: "a number",
    inspect.IntType: "a whole number",
    inspect.BoolType: "true or false",
    inspect.DictType: "a table",
}


def checked(table: Mapping[str, Any], schema: type, where: str) -> dict[str, Any]:
    """Some of the schema's settings, converted to their types. A number with bounds has both `ge` and `le`."""
    types = get_type_hints(schema, include_extras=True)
    values = {}
    for name, value in table.items():
        if name not in types:
            raise InputError(f"{where}: {name!r} is not a setting; there are {', '.join(types)}")
        try:
            values[name] = msgspec.convert(value, types[name])
        except msgspec.ValidationError:
            raise InputError(f"{where}: {name} {_cure(value, inspect.type_info(types[name]))}") from None
    return values


def convert(table: Mapping[str, Any], schema: type[Settings], where: str) -> Settings:
    """The caller sees to it that the table has the settings that have no default."""
    return schema(**checked(table, schema, where))


def _cure(value: object, wanted: inspect.Type) -> str:
    """Only a number is quoted, since a string may be a misplaced secret."""
    match wanted:
        case inspect.UnionType(types):
            return _cure(value, next(member for member in types if not isinstance(member, inspect.NoneType)))
        case inspect.LiteralType(choices):
            return f"must be {' or '.join(map(repr, filter(None, choices)))}"
        case inspect.IntType() | inspect.FloatType() if wanted.le is not None and (
            type(value) is int or (type(value) is float and isinstance(wanted, inspect.FloatType))
        ):
            return f"is {value}; set it between {wanted.ge} and {wanted.le}"
    return f"must be {_IN_WORDS.get(type(wanted), 'a list of quoted strings')}"
