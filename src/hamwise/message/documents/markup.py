"""XML as a stream of events, with no namespaces. Expat fetches nothing, and refuses entities that multiply."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.parsers import expat

_BYTES_AT_ONCE = 1 << 16


class Event(NamedTuple):
    kind: Literal["start", "end", "text"]
    value: str  # the tag or the text
    attributes: dict[str, str]


def events(data: bytes) -> Iterator[Event]:
    """At an error, what came before it is given, and then ValueError is raised."""
    found: list[Event] = []
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, attributes: found.append(
        Event("start", _local(tag), {_local(name): value for name, value in attributes.items()})
    )
    parser.EndElementHandler = lambda tag: found.append(Event("end", _local(tag), {}))
    parser.CharacterDataHandler = lambda text: found.append(Event("text", text, {}))
    data = data.lstrip()
    for start in range(0, len(data), _BYTES_AT_ONCE):
        try:
            parser.Parse(data[start : start + _BYTES_AT_ONCE], start + _BYTES_AT_ONCE >= len(data))
        except (expat.ExpatError, LookupError, ValueError) as error:
            parser.buffer_text = False  # which hands over the last text
            yield from found
            raise ValueError("damaged XML") from error
        yield from found
        found.clear()


def _local(name: str) -> str:
    return name.rpartition(":")[2]
