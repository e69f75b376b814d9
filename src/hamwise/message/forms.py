"""A web form's fields as one plain text."""

from collections.abc import Mapping
from numbers import Number
from typing import Any

from hamwise.errors import InputError

_MOST_VALUES = 2_000_000  # which also ends the walk through a form that contains itself


def form_text(form: Mapping[str, Any]) -> str:
    """In the order of the fields' names, so that a form is the same lesson however a client orders them."""
    texts: list[str] = []
    waiting: list[Any] = [form]
    values = 0
    while waiting:
        match value := waiting.pop():
            case None | bool():
                pass
            case str():
                texts.append(value)
            case Number():
                texts.append(str(value))
            case list() | tuple():
                values += len(value)
                waiting += reversed(value)
            case Mapping():
                values += len(value)
                # The forms of web frameworks give only one of a field's values by indexing.
                values_of = getattr(value, "getlist", value.__getitem__)
                waiting += map(values_of, sorted(set(value), key=str, reverse=True))
            case _:
                raise TypeError(f"a form holds texts, numbers, lists and mappings, not {type(value).__name__}")
        if values > _MOST_VALUES:
            raise InputError(f"the form has over {_MOST_VALUES} values; give it as one text")
    return "\n".join(texts)
