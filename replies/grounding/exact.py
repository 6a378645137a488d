"""Checks that need no model and no language: numbers, names and links are the facts' own.

An entailment model is weakest just here. It takes one price for another, or gives the second item
the first one's maker.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ...catalog import Catalog
from ...catalog.names import WELL_KNOWN
from ...catalog.words import stems_of
from ..evidence import Fact

LABEL = re.compile(r"\[\w{1,2}\]")
ADDRESS = re.compile(
    r"(?i)://|www\.|\w@\w+\.|\b[a-z0-9-]{2,}\.(com|net|org|io|shop|co|example)\b|]\("
)
CURRENCY = re.compile(r"[$¢-¥₠-⃀]")
MONEY = re.compile(rf"{CURRENCY.pattern} ?\d|\d ?{CURRENCY.pattern}")
# After a number. A sign that the evidence lacks is taken off, but a word is part of the sentence.
_CURRENCY_NAME = re.compile(
    r"(?i)\d ?-?(euros?|d[oó]l+ar\w*|bucks|pounds?|pfund|franken|usd|eur|gbp|美?元)"
)
_NUMBER = re.compile(r"(?:(?<![\w)%])-)?\d+(?:,\d{3}(?!\d))*(?:[.,]\d+)?")


def numbers_in(text: str) -> set[float]:
    """
    >>> sorted(numbers_in("[1] costs 1,200.50 or 4,5"))
    [4.5, 1200.5]
    """
    found = _NUMBER.findall(LABEL.sub(" ", text))
    return {float(re.sub(r",(?=\d{3}(?!\d))", "", own).replace(",", ".")) for own in found}


def exact_fault(sentence: str, facts: Sequence[Fact], catalog: Catalog) -> str | None:
    """`facts` are those of the items that the sentence names, and those that hold for any."""
    if ADDRESS.search(sentence) or re.search(r"[<>{}`]", sentence):
        return "it has a link or markup"
    for label, part in _parts(sentence):
        own = [fact for fact in facts if not (label and fact.label) or fact.label == label]
        told = " ".join(f"{fact.statement} {fact.evidence['text']}" for fact in own)
        said, known = numbers_in(part), numbers_in(told)
        # The 90s hold 1994.
        decades = {year // 10 * 10 for year in known if 1800 < year < 2100}
        decades |= {decade % 100 for decade in decades}
        spans = {float(own) for own in re.findall(r"(\d+)['’]?(?:s|er)\b", part)} & decades
        if wrong := said - known - spans:
            return f"the evidence does not give {min(wrong):g}"
        for fact in own:
            if said & numbers_in(fact.whole) and fact.whole.casefold() not in part.casefold():
                return f"the price is “{fact.whole}”"
        named = {word.lower().rstrip("s") for word in _CURRENCY_NAME.findall(part)}
        if said and any(word not in told.lower() for word in named):
            return "the evidence does not give that currency"
        if name := next(_other_names(part, set(stems_of(told)), catalog), None):
            return f"the evidence does not give “{name}”"
    return None


def _parts(sentence: str) -> Iterator[tuple[str, str]]:
    """Each item's label, with the words from the end of the clause before it to the next such."""
    starts = [found for found in LABEL.finditer(sentence) if found[0][1].isdigit()]
    cuts = [0]
    for before, found in pairwise(starts):
        # In "Acme's [2]", what is said of the item comes before it.
        owner = re.search(r"(\b[A-Z]\w* ?)+['’]s $", sentence[before.end() : found.start()])
        cuts.append(before.end() + owner.start() if owner else found.start())
    for place, start in enumerate(cuts):
        end = cuts[place + 1] if place + 1 < len(cuts) else None
        yield starts[place][0] if starts else "", LABEL.sub(" ", sentence[start:end])


def _other_names(text: str, known: set[str], catalog: Catalog) -> Iterator[str]:
    """Makers and items of the catalog that are not in the evidence."""
    makers = {column.name for column in catalog.schema.columns if column.role == "maker"}
    spans = [span for span, own in catalog.values.mentions(text) if own[0].column in makers]
    titles = catalog.names.mentions(text)
    spans += [own.span for own in titles if len(own.span.words) > 1 or own.known >= WELL_KNOWN]
    for span in spans:
        name = text[span.start : span.end]
        # Many names are everyday words too, as a sentence's first word may be.
        is_a_name = not name.islower() and (span.start > 0 or len(span.words) > 1)
        if is_a_name and any(len(own) > 3 and own not in known for own in stems_of(name)):
            yield name
