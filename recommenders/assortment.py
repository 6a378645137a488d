"""How items stand to one another: what goes with what, and what makes a varied list."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pyarrow import compute

from ..catalog import Catalog, Clause, Column, Floats, Rows
from ..catalog.words import stems_of
from .content import TextLikeness
from .ranker import Ranker
from .scoring import Taste, best

# Weights are on the ranker's log scale.
RELATED_KIND = 12.0
OTHER_FAMILY = 12.0
ONE_OF_EACH = 4.0
TWIN_PENALTY = 5.0
SAME_KIND = 0.87
SAME_SORT = 0.45
TWINS = 0.85
MOST_TWINS = 2
COMPARED = 40
SPREAD_AMONG = 5000


@dataclass(frozen=True)
class Assortment:
    catalog: Catalog
    ranker: Ranker

    def of_other_kinds(self, items: Rows, rows: Rows) -> np.ndarray:
        """A mask of the rows. What goes with a tent is no tent."""
        catalog, column = self.catalog, self.catalog.schema.kind_column
        names, codes = self._kinds
        kinds = [names[code] for code in codes[items] if code >= 0]
        if not (column and kinds):
            return (self._topics[rows] @ self._topics[items].T).max(axis=1) < SAME_SORT
        # Shops have several names for one kind, such as pants and trousers.
        kinds += [names[code] for code in np.flatnonzero(self._nearness(items) > SAME_KIND)]
        if column.kind == "category":
            # Men's coats are coats too.
            heads = [stems_of(names[code])[-1:] for code in codes[items] if code >= 0]
            kinds += [name for name in names if stems_of(name)[-1:] in heads]
        tests = (Clause(column=column.name, op="is", value=kind) for kind in set(kinds))
        same = np.zeros(len(codes), bool)
        same[catalog.matching(" OR ".join(test.sql(catalog.schema) for test in tests))] = True
        return ~same[rows]

    def complements(self, items: Rows, rows: Rows) -> Floats:
        """How likely each row is to be bought with or after the items."""
        if "sasrec" in self.ranker.parts:
            return self.ranker.scores(items, rows, in_order=len(items) == 1)
        # With few events or none: a related kind, the same maker or range, and one of each kind.
        codes = self._kinds[1][rows]
        related = np.append(self._nearness(items), np.float32(0))[codes]
        scores = self.ranker.scores(items, rows).copy()
        scores += RELATED_KIND * related
        scores -= OTHER_FAMILY * np.append(self._of_other_families(items), False)[codes]
        scores -= ONE_OF_EACH * _repeats(scores, codes)
        return scores

    def showcase(self, rows: Rows) -> Floats:
        """Where nothing tells what sells: typical items, of as many kinds and makers as may be."""
        if not len(rows):
            return np.empty(0, np.float32)
        sample = Taste.of_likes(rows[:: len(rows) // COMPARED + 1])
        scores = sum(
            self.ranker.parts[name].scores(sample, rows) for name in ("attributes", "text")
        )
        scores = np.asarray(scores, np.float32)
        places = np.arange(0, len(rows), len(rows) // SPREAD_AMONG + 1)
        spread = scores[places]
        for _, codes in (self._makers, self._kinds):
            spread = spread - _repeats(spread, codes[rows[places]])
        scores[:] = spread.min()
        scores[places] = spread
        return scores

    def twin_penalties(self, rows: Rows, scores: Floats) -> Floats:
        """What to take off, so that one product in many editions does not fill a list."""
        places = best(scores, COMPARED)
        topics = self._topics[rows[places]]
        ahead = np.tril(topics @ topics.T > TWINS, -1).sum(axis=1)
        penalties = np.zeros(len(rows), np.float32)
        penalties[places] = TWIN_PENALTY * (ahead >= MOST_TWINS)
        return penalties

    def _of_other_families(self, items: Rows) -> np.ndarray:
        """Kinds that start with one word are a family. Ski boots go with skis, not snowboards."""
        firsts = ["".join(stems_of(name)[:1]) for name in self._kinds[0]]
        families = {word for word, count in Counter(firsts).items() if count > 1}
        own = families & {firsts[code] for code in self._kinds[1][items] if code >= 0}
        return np.array([bool(own) and word in families - own for word in firsts], bool)

    def _nearness(self, items: Rows) -> Floats:
        """Of each kind's name to those of the items."""
        own = [code for code in self._kinds[1][items] if code >= 0]
        return (self._kind_vectors @ self._kind_vectors[own].T).max(axis=1, initial=0)

    @cached_property
    def _topics(self) -> Floats:
        text = self.ranker.parts["text"]
        assert isinstance(text, TextLikeness)
        return text.topics

    @cached_property
    def _kind_vectors(self) -> Floats:
        column = self.catalog.schema.kind_column
        return self.catalog.values.vectors_of(column.name if column else "", self._kinds[0])

    @cached_property
    def _kinds(self) -> tuple[list[str], Rows]:
        return self._groups(self.catalog.schema.kind_column)

    @cached_property
    def _makers(self) -> tuple[list[str], Rows]:
        return self._groups(self.catalog.schema.with_role("maker"))

    def _groups(self, column: Column | None) -> tuple[list[str], Rows]:
        """The values, and each row's number among them or -1. Of a list, the rarest counts."""
        groups = np.full(len(self._topics), -1)
        if column is None or not column.has_values:
            return [], groups
        cells = self.catalog.column(column.name)
        if column.kind == "list":
            owners = compute.call_function("list_parent_indices", [cells]).to_numpy()
            cells = cells.flatten()
        else:
            owners, cells = np.flatnonzero(cells.is_valid()), cells.drop_null()
        coded = cells.dictionary_encode()
        codes = coded.indices.to_numpy()
        order = np.lexsort([np.bincount(codes)[codes], owners])
        holders, firsts = np.unique(owners[order], return_index=True)
        groups[holders] = codes[order[firsts]]
        return coded.dictionary.to_pylist(), groups


def _repeats(scores: Floats, groups: Rows) -> Floats:
    """Grows with the number of better rows in the same group. Group -1 is none."""
    order = np.lexsort([-scores, groups])
    ahead = np.empty(len(order), np.float32)
    ahead[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return np.log1p(ahead * (groups >= 0))
