"""Where a link leads, and whether its text says otherwise."""

import re

_HOST = r"(://|\bwww\.|(?<![\w@.-]))((?:[\w-]{1,63}+\.){1,6}[a-z]{2,20})(?![\w@-])"
# Without www. or a scheme, report.pdf and Node.js look like hosts too.
_COMMON_ENDINGS = frozenset(
    "com net org edu gov info biz io co us uk de fr nl it es ru cn jp br in ca au ch eu".split()
)


def as_url(address: str) -> str:
    """The address with a :// before its host, as the scanner wants it, and with no %-escapes to hide behind."""
    address = address.strip()[:200]
    if "%" in address:
        address = re.sub(r"%([46][1-9A-Fa-f]|[57][0-9Aa]|3\d|2[Ee])", lambda code: chr(int(code[1], 16)), address)
    if address.startswith(("//", "www.", "mailto:")):
        return f"://{address.removeprefix('mailto:').lstrip('/')}"
    return address


def names_another_host(text: str, address: str) -> bool:
    shown = text.lower()
    named = re.search(_HOST, shown) if re.search(r"\.[a-z][a-z]", shown) else None
    if not named or not (named[1] or named[2].rpartition(".")[2] in _COMMON_ENDINGS):
        return False
    target = re.search(r"://(?:[^\s/?#\\@]*+@)*+([^\s/?#\\:]++)", as_url(address).lower())
    return target is not None and _owner(named[2]) != _owner(target[1])


def _owner(host: str) -> list[str]:
    """Roughly the registered domain: two labels, or three under the likes of co.uk."""
    labels = host.rstrip(".").split(".")
    return labels[-3:] if len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3 else labels[-2:]
