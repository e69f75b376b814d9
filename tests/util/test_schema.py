from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from hamwise.errors import InputError
from hamwise.util.schema import convert


class Example(Struct):
    port: Annotated[int, Meta(ge=1, le=9)] | None = None
    seconds: Annotated[float, Meta(ge=0.1, le=5)] = 1
    names: tuple[str, ...] = ()
    period: Literal["daily", "weekly"] | None = None


def test_values_take_their_types():
    assert convert({"seconds": 2, "names": ["a"]}, Example, "[x]") == Example(seconds=2.0, names=("a",))


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"prot": 1}, "'prot' is not a setting; there are port, seconds, names, period"),
        ({"port": 10}, "port is 10; set it between 1 and 9"),
        ({"port": 1.5}, "port must be a whole number"),
        ({"port": True}, "port must be a whole number"),
        ({"seconds": float("nan")}, "seconds is nan; set it between 0.1 and 5"),
        ({"seconds": "1"}, "seconds must be a number"),
        ({"names": "a"}, "names must be a list of quoted strings"),
        ({"names": [1]}, "names must be a list of quoted strings"),
        ({"period": "yearly"}, "period must be 'daily' or 'weekly'"),
    ],
)
def test_a_mistake_names_the_setting_and_the_cure(table, said):
    with pytest.raises(InputError) as raised:
        convert(table, Example, "[x]")
    assert str(raised.value) == f"[x]: {said}"
