"""Reads a product feed in RSS or Atom, as Google Merchant Center and Meta take them."""

from collections import defaultdict
from xml.etree import ElementTree

from ...errors import InputError

_ATOM = {"summary": "description"}


def feed_rows(content: bytes, name: str) -> list[dict[str, str]]:
    # A document type can define entities that grow a small file without end.
    if b"<!ENTITY" in content:
        raise InputError(f"{name} is XML that defines entities, which no product feed needs.")
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{name} looks like XML or HTML, but is no valid XML: {error}.") from error
    entries = [own for own in root.iter() if _name(own) in ("item", "entry") and len(own)]
    if not entries:
        raise InputError(
            f"{name} is XML, but no RSS or Atom feed with an <item> or <entry> for each product."
        )
    return list(map(_row, entries))


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _row(entry: ElementTree.Element) -> dict[str, str]:
    cells = defaultdict(list)
    for child in entry:
        text = " ".join(filter(None, map(str.strip, child.itertext()))) or child.get("href", "")
        cells[_ATOM.get(_name(child), _name(child))].append(text)
    # A title, text or link may be there twice: as RSS has it, and as Google does.
    repeats = ("product_type", "product_highlight")
    return {name: ", ".join(own) if name in repeats else own[-1] for name, own in cells.items()}
