"""Reads a folder of Markdown, text and HTML pages into passages under their headings."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...errors import InputError
from ..pages import PagePassage
from ..prose import BULLET, LONGEST_LEAD, LONGEST_PASSAGE, sentences_in, with_leads
from ..schema import Report
from .cells import to_prose, to_text

LARGEST_PAGE = 5 * 1024**2
_HTML, _TEXT = (".html", ".htm"), (".md", ".markdown", ".txt")
_HEADINGS = "h1, h2, h3, h4, h5, h6, dt, summary"
_UNREAD = (
    "script, style, template, noscript, nav, body > header, body > footer, del, s, strike, "
    '[hidden], [style*="display:none"], [style*="display: none"]'
)
_QUESTION = "7"
# Marks a line as a heading on its way through `to_prose`.
_MARK = "\ue000"


def read_pages(source: str | Path, report: Report) -> list[PagePassage]:
    """`source` is a folder, with its subfolders, or one page."""
    root = Path(source).expanduser()
    if not root.exists():
        raise InputError(f"There are no pages at {root}. Check the path.")
    found = sorted(root.rglob("*")) if root.is_dir() else [root]
    shown = [
        p for p in found if p.is_file() and not any(n[0] in ".~" for n in p.relative_to(root).parts)
    ]
    paths = [path for path in shown if path.suffix.lower() in (*_HTML, *_TEXT)]
    pages = [own for own in map(_passages, paths) if own]
    if not pages:
        raise InputError(f"{root} has no page with text. Save pages as .md, .txt or .html.")
    if others := [path.name for path in shown if path not in paths]:
        report.notes.append(
            f"Skipped {len(others):,} files that are no pages, such as {others[0]}."
        )
    report.pages = len(pages)
    return [passage for page in pages for passage in page]


def _passages(path: Path) -> list[PagePassage]:
    tree = LexborHTMLParser(_as_html(path))
    tops = tree.css("h1")
    named = [own.text() for own in [*tops * (len(tops) == 1), *tree.css("title")]]
    title = next(filter(None, map(to_text, named)), path.stem.replace("-", " ").replace("_", " "))
    for node in reversed(tree.css(_UNREAD)):
        node.decompose()
    for table in tree.css("table"):
        _spell_out(table)
    for node in tree.css(_HEADINGS):
        level = node.tag[1] if node.tag in ("h1", "h2", "h3", "h4", "h5", "h6") else _QUESTION
        node.replace_with(f"{_MARK}{level}{to_text(node.text()) or ''}{_MARK}")
    body = re.sub(
        f"{_MARK}(.*?){_MARK}", rf"<p>{_MARK}\1</p>", (tree.body and tree.body.html) or ""
    )
    return [
        PagePassage(page=title, heading=heading, text=text)
        for heading, lines in _sections((to_prose(body) or "").splitlines())
        for line in with_leads(lines)
        for text in _cut(line)
    ]


def _sections(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each with all the headings above it, since "Returns" may stand under "Sale items"."""
    sections: list[tuple[str, str, list[str]]] = [("0", "", [])]
    for line, following in zip(lines, [*lines[1:], _MARK], strict=False):
        # Many FAQs mark a question by nothing but its question mark.
        asks = line.endswith(("?", "？")) and len(line) <= LONGEST_LEAD
        if line.startswith(_MARK):
            sections.append((line[1], line[2:][:LONGEST_LEAD], []))
        elif asks and not following.startswith(_MARK):
            sections.append((_QUESTION, line.removeprefix(BULLET), []))
        else:
            sections[-1][2].append(line)
    above: dict[str, str] = {}
    for (level, heading, own), (next_level, *_) in zip(sections, [*sections[1:], "0"], strict=True):
        above = {other: text for other, text in above.items() if other < level}
        # A heading with nothing under it may be the statement itself.
        is_bare = not own and next_level <= level
        above |= {} if is_bare else {level: heading}
        yield ": ".join(filter(None, above.values())), [heading] if is_bare else own


def _as_html(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_PAGE:
            raise InputError(f"The page {path.name} is larger than the limit of 5 MB. Split it.")
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError as error:
        raise InputError(f"The page {path.name} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if path.suffix.lower() in _HTML:
        return text
    is_markdown = path.suffix.lower() != ".txt"
    # Front matter is for a site's generator.
    text = text.split("\n---\n", 1)[-1] if is_markdown and text.startswith("---\n") else text
    return (
        MarkdownIt(options_update={"html": is_markdown})
        .enable(["table", "strikethrough"])
        .render(text)
    )


def _spell_out(table: LexborNode) -> None:
    """Each row is given the table's headers, so that it can be read alone."""
    rows = [row.css("th, td") for row in table.css("tr")]
    # Where cells are merged, a header would land on the wrong one.
    is_even = len(set(map(len, rows))) == 1 and not table.css_first("[colspan], [rowspan]")
    if len(rows) > 1 and is_even and all(cell.tag == "th" for cell in rows[0]):
        names = [cell.text(strip=True) for cell in rows[0]]
        for row in rows[1:]:
            for name, cell in zip(names, row, strict=False):
                if name and cell.child:
                    cell.child.insert_before(f"{name}: ")
        for cell in rows[0]:
            cell.decompose()


def _cut(paragraph: str) -> Iterator[str]:
    """Sentences stay together while they fit, since a rule's exceptions follow it."""
    piece = ""
    for sentence in sentences_in(paragraph):
        if piece and len(piece) + len(sentence) > LONGEST_PASSAGE:
            yield piece
            piece = ""
        piece = f"{piece} {sentence}".strip()
    yield from filter(None, [piece])
