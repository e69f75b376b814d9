from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Never, Protocol, Self, TypeAlias, TypeVar, final, type_check_only

from typing_extensions import disjoint_base

@type_check_only
class _Look(Protocol):
    @property
    def removed(self) -> bool: ...
    @property
    def invisible(self) -> bool: ...
    @property
    def takes_room(self) -> bool: ...

_AnyLook = TypeVar("_AnyLook", bound=_Look)
_Plan: TypeAlias = tuple[int, int, bytes]  # kind, cut and name

def scan(fields: list[tuple[int, int, bytes, bytes]]) -> bytes:
    """The distinct tokens of the fields (kind, cut, name, text), in order of appearance."""

def scan_with_spans(fields: list[tuple[int, int, bytes, bytes]]) -> tuple[bytes, list[tuple[int, int, int]]]:
    """The same tokens, and for each the number of its field and its start and end in that field's text."""

def find_spaced(text: bytes) -> list[tuple[int, int]]:
    """Where four or more letters or digits in a row each stand alone."""

def spelled(fields: list[tuple[int, int, bytes, bytes]]) -> list[str]:
    """Each token as readable text, after the name of its field."""

def find_links(text: bytes, having: tuple[bytes, ...] = (), longest_host: int = ...) -> list[tuple[int, int]]:
    """Where each URL starts, after its ://, and ends; or only those with one of `having`, or an overlong host."""

@disjoint_base
class Header:
    """Names are in lower case, and values raw."""

    def split(self, raw: bytes, start: int, stop: int, most: int) -> tuple[list[bytes], int]:
        """Take the fields of the header at `start`. Gives the lines that are no field, and where the body begins."""

    @property
    def size(self) -> int:
        """The number of fields."""

    @property
    def longest(self) -> int:
        """The length of the longest value."""

    @property
    def names(self) -> list[bytes]: ...
    @property
    def values(self) -> list[bytes]: ...
    def has(self, name: bytes) -> bool: ...
    def field(self, name: bytes) -> bytes:
        """The value of the first field of this name, up to the `most` bytes that `split` was given; else empty."""

    def every(self, name: bytes) -> list[bytes]:
        """The whole values of all fields of this name."""

    def narrowed(self, places: list[int], most: int) -> Header:
        """Only these fields, with their values cut to `most` bytes."""

    def planned(
        self, plans: dict[bytes, _Plan], plan_for: Callable[[bytes], _Plan], decode: Callable[[bytes], bytes]
    ) -> tuple[list[tuple[int, int, bytes, bytes]], bytes]:
        """Each value behind its name's plan, unless that has no cut; and all the plans' names, joined.

        `plan_for` is asked about names that `plans` lacks, and `decode` about values that are not plain ASCII.
        """

def find(text: bytes | bytearray, wanted: bytes, start: int = 0, stop: int = ...) -> int:
    """As `bytes.find`, for a short `wanted` and places that are not negative."""

def places(text: bytes, wanted: bytes, most: int = ...) -> list[int]:
    """Where `wanted`, which is in lower case, begins in either case: the first `most` places."""

def has_any(text: bytes, words: tuple[bytes, ...]) -> bool: ...
def with_line_feeds(text: bytes) -> bytes:
    """Each CR LF becomes LF."""

def beyond_ascii(text: str) -> set[str]:
    """Its characters other than ASCII and lone surrogates."""

def bare_body(text: bytes) -> bytes:
    """Without closing MIME boundaries, line ends, tabs, spaces and ">"."""

def first_words(text: bytes, words: int, most: int) -> bytes:
    """The first `words` words, each after one space, cut to `most` bytes."""

@final
class Tree:
    """Parsed HTML. Parsing stops soon after it has taken `most_bytes` of memory."""

    def __new__(cls, source: str, most_bytes: int) -> Self: ...
    @property
    def unparsed(self) -> str:
        """The rest of the source if parsing stopped, from a "<"."""

    def elements(self, *tags: bytes) -> list[Element]: ...
    def texts(self) -> list[str]:
        """All of them, shown or not."""

@final
class Element:
    def __init__(self, *args: Never, **kwargs: Never) -> None:
        """Only a Tree makes them."""

    @property
    def tag(self) -> str: ...
    @property
    def parent(self) -> Element | None: ...
    def attributes(self) -> dict[str, str]: ...
    def text(self) -> str:
        """Its own, without that of the elements inside it."""

@final
class Rules:
    """What each tag does. Any other is inline.

    `styling` has the declaration that each old-style attribute stands for, with {} for its value. `look` is the page's
    own. `is_speck` takes a picture's width, height and style. `restyle` stands in for a walk's own where a style is
    short and has no function or variable.
    """

    def __new__(
        cls,
        *,
        never_shown: Iterable[str],
        blocks: Iterable[str],
        links: Iterable[str],
        forms: Iterable[str],
        pictures: Iterable[str],
        styling: Mapping[str, str],
        sieve: StyleSieve,
        style_length: int,
        look: object,
        is_speck: Callable[[str, str, str], bool],
        restyle: Callable[[_AnyLook, str], tuple[_AnyLook, bool, str, bytes]],
    ) -> Self: ...

@final
class Walk:
    """What a tree shows.

    `match` takes what an element's parent passed on, and those of `names` that the element has as its tag, its classes
    or its id. It gives what the element passes on, and the declarations that the style sheets have for it.

    `restyle` takes a look and an element's declarations. It gives the look inside, whether that hides text, the
    element's display, and the character that begins its override of direction. Neither is asked the same twice.
    In `text`, a form feed ends a paragraph.
    """

    def __new__(
        cls,
        tree: Tree,
        rules: Rules,
        restyle: Callable[[_AnyLook, str], tuple[_AnyLook, bool, str, bytes]],
        match: Callable[..., tuple[frozenset[Any], bytes]],
        names: set[str],
        most_elements: int,
    ) -> Self: ...
    @property
    def text(self) -> str: ...
    @property
    def links(self) -> list[tuple[str, str]]:
        """Each address, and the text that stands for it."""

    @property
    def images(self) -> list[str]: ...
    @property
    def hides_text(self) -> bool: ...
    @property
    def elements_left(self) -> int:
        """Below zero if the walk stopped for want of them."""

def count_tags(source: str) -> int:
    """As `source.count("<")`."""

def without_comments(css: str) -> str: ...
def css_declarations(style: str, properties: dict[str, str]) -> dict[str, str]:
    """The winning value of each variable, and of each of `properties` under the name that this gives it."""

@final
class StyleSieve:
    """Leaves out the declarations of a style that cannot matter, so that fewer styles differ.

    Only the `usual` properties are kept. But all are if one is `unusual`, or is one of `offsets` and has a large,
    negative or computed value, or if the style has a comment, an escape, a variable or more than ASCII.
    """

    def __new__(cls, *, usual: Iterable[str], unusual: Iterable[str], offsets: Iterable[str]) -> Self: ...
    def sifted(self, style: bytes) -> str: ...

def css_rules(
    sheet: str, most: int, applies: Callable[[str], bool], matters: Callable[[str, bool], bool]
) -> list[tuple[str, str]]:
    """The selectors and `most` characters of each rule that is in no at-rule, or in one that `applies`.

    A rule is left out if it has no variable, no escape and no property that `matters`. That takes a property's name,
    and whether its value has three digits in a row.
    """

def with_few_attributes(source: str, most: int) -> str:
    """The HTML with each tag closed after `most` attributes. Past 32 that begin within another, they are text."""

def pages_of(tokens: bytes, page_bits: int) -> set[int]: ...
def about_how_many(lessons: Iterable[bytes]) -> int:
    """Distinct tokens, from a random sample: within a few percent of a million."""

def pack_bundle(lessons: list[bytes]) -> bytes:
    """Each lesson's distinct tokens. Their order within a lesson is not kept."""

def unpack_lesson(bundle: bytes, lesson: int) -> bytes: ...
def unpack_bundle(bundle: bytes) -> list[bytes]: ...

@final
class Table:
    """Not safe to change while another thread reads it."""

    closed: bool  # whether it keeps to the tokens that it has, and passes over any others

    @property
    def changes(self) -> int:
        """How often `add` and `subtract` have been called."""

    def __len__(self) -> int: ...
    def reserve(self, size: int) -> int: ...
    def add(self, tokens: bytes, spam: bool, messages: int, weight: int) -> None: ...
    def subtract(self, tokens: bytes, spam: bool, messages: int, weight: int) -> None:
        """No count goes below zero, so a table that holds only some tokens can follow too."""

    def counts(self, tokens: bytes) -> list[tuple[int, int, int, int]]:
        """For each token: messages in ham and in spam, then their weights in ham and in spam."""

    def pick(self, tokens: bytes, pages: bytes, bounds: bytes) -> None:
        """Load the counts of these tokens alone, from all the pages of a dump, joined."""

    def part(self, tokens: bytes) -> Table:
        """A closed table with the counts of these tokens alone."""

    def tokens_of_kind(self, kind: int) -> bytes: ...
    def dump(self, page_bits: int) -> list[bytes]:
        """Every token and its counts, in 2 ** page_bits pages by the token's top bits."""

    def load(self, pages: dict[int, bytes], page_bits: int) -> None:
        """Add the counts of these pages."""

@final
class Sums:
    """Over the tokens of one group of kinds."""

    net: float  # ratios by the weighted counts
    gross: float  # the same without their signs
    plain_net: float
    plain_gross: float
    length: float  # the sum of the kind weights
    length_in_ham: float  # of the tokens that some ham lesson has
    length_in_spam: float
    length_in_both: float

@final
class Weigher:
    def __init__(
        self,
        kind_weight: Sequence[float],
        group: Sequence[int],
        plain_smoothing: float,
        weighted_smoothing: float,
        ham_factor: float,
    ) -> None: ...
    def sums(
        self,
        tokens: bytes,
        table: Table,
        extra: Table | None,
        extra_factor: float,
        ignored: Table | None,
        trial: Sequence[float],
        plain_share: float,
        weighted_share: float,
        each: list[tuple[int, float]] | None = None,
    ) -> list[Sums]:
        """`trial` is added to the four counts of every token, and a share is the spam's, of all counts.

        The tokens in `ignored` weigh nothing. `each` receives every token's group and weighted ratio.
        """

@final
class FolderTable:
    """For each token, the folders whose lessons have it: how many of them, and a weight. Folders are numbers."""

    def __new__(
        cls, kind_weight: Sequence[float], sender_kind: int, rarity: float, floor: float, count_scale: float
    ) -> Self: ...
    def __len__(self) -> int: ...
    def reserve(self, size: int) -> int: ...
    def select_tokens(self, tokens: bytes) -> bytes:
        """The tokens whose kind has a weight."""

    def add(self, tokens: bytes, folder: int) -> None: ...
    def subtract(self, tokens: bytes, folder: int) -> None:
        """A token's weight in a folder goes with its last lesson there."""

    def update(self, tokens: bytes, gradients: list[tuple[int, int]]) -> None:
        """Add each (folder, amount) to the weight of those tokens that the folder has."""

    def lessons(self, token: bytes) -> dict[int, int]: ...
    def sums(
        self, tokens: bytes, balances: list[float], lessons: int, own: int = -1
    ) -> tuple[list[float], list[float], list[float], float, int]:
        """Each folder's plain, weighted and sender's sum; then the idf weights' sum, and the sender's tokens.

        The folder `own` is taken to have each token in one lesson fewer.
        """

    def dump(self, page_bits: int) -> list[bytes]: ...
    def load(self, page: bytes) -> None: ...
