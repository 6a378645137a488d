"""The owner's policies and FAQ, as a catalog keeps them."""

from pathlib import Path

from pydantic import BaseModel, TypeAdapter

PAGES = "pages.json"
PAGE_VECTORS = "pages.npy"


class PagePassage(BaseModel):
    page: str
    """Its title."""
    heading: str = ""
    text: str

    @property
    def in_context(self) -> str:
        """An answer in a FAQ may be a bare "Yes", which only its heading explains."""
        joint = " " if self.heading.endswith(("?", ":", "？")) else ": "
        return joint.join(filter(None, [self.heading, self.text]))


_STORED = TypeAdapter(list[PagePassage])


def stored_pages(data: Path, count: int) -> list[PagePassage]:
    return _STORED.validate_json((data / PAGES).read_bytes()) if count else []


def write_pages(data: Path, passages: list[PagePassage]) -> None:
    (data / PAGES).write_bytes(_STORED.dump_json(passages))
