"""A platform's description, bound to the headers of one file."""

import re
import tomllib
from fnmatch import fnmatchcase
from functools import cache
from importlib import resources

from ..platform import Headers, Platform, Rule
from ..words import sql_name
from .cells import Cell, as_string, to_boolean
from .table import Table

Row = dict[str, Cell]


@cache
def platforms() -> list[Platform]:
    files = sorted(
        resources.files(__name__.rsplit(".", 2)[0]).joinpath("platforms").iterdir(), key=str
    )
    return [Platform.model_validate(tomllib.loads(own.read_text("utf-8"))) for own in files]


@cache
def _pattern(header: str) -> re.Pattern[str]:
    signs = {"*": ".*", "#": r"(\d+)"}
    parts = (signs.get(part) or _bare(part) for part in re.split("([*#])", header))
    return re.compile("".join(parts))


@cache
def _bare(header: str) -> str:
    return "".join(sql_name(word) for word in header.split()).replace("_", "")


def is_named(header: str, wanted: Headers) -> bool:
    return any(_pattern(own).fullmatch(_bare(header)) for own in filter(None, wanted.split("|")))


class Layout:
    def __init__(self, platform: Platform, table: Table) -> None:
        self.platform, self.table = platform, table
        self._found: dict[Headers, list[str]] = {}

    def headers(self, wanted: Headers) -> list[str]:
        """The file's own, in the order of the alternatives."""
        if wanted not in self._found:
            each = (h for own in wanted.split("|") for h in self.table.columns if is_named(h, own))
            self._found[wanted] = list(dict.fromkeys(each))
        return self._found[wanted]

    def numbered(self, wanted: Headers) -> dict[str, str]:
        """The headers by the number that stands for "#"."""
        patterns = [_pattern(own) for own in wanted.split("|") if "#" in own]
        found = ((own.fullmatch(_bare(h)), h) for h in self.headers(wanted) for own in patterns)
        return {match[1]: header for match, header in found if match}

    def cell(self, row: Row, wanted: Headers) -> Cell:
        return next((row[h] for h in self.headers(wanted) if row.get(h) is not None), None)

    def text(self, row: Row, wanted: Headers) -> str:
        """Spreadsheets guard a text that looks like a number with an apostrophe."""
        return as_string(self.cell(row, wanted)).lstrip("'")

    def holds(self, rule: Rule, row: Row) -> bool:
        return any(
            _is_one_of(self.text(row, wanted), tuple(values))
            for wanted, values in rule.items()
            if self.headers(wanted)
        )

    def rows(self) -> list[Row]:
        names, rows = list(self.table.columns), zip(*self.table.columns.values(), strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]

    @property
    def fits(self) -> bool:
        platform = self.platform
        if not all(map(self.headers, platform.needs)):
            return False
        return not platform.marked or any(self.holds(platform.marked, row) for row in self.rows())


def _is_one_of(text: str, values: tuple[str, ...]) -> bool:
    text = re.sub(r"(?<=\d)[.,]0+$", "", text.lower())
    truth = {True: "yes", False: "no", None: text}[to_boolean(text)]
    return truth in values or any(fnmatchcase(text, value.lower()) for value in values)
