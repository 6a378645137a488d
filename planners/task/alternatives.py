"""Groups a form's terms with their alternatives."""

import re
from typing import NamedTuple

from .message import Message

_OR = re.compile(r"(\s\w+)?,? or (an? |maybe )?")
_REST_OF_A_LIST = re.compile(r"(, [\w -]{1,25})*?, or ")
_IN_A_LIST = re.compile(r"\W*(an? )?|.*\b(or|nor)\b.*")
_NOR_THAT = re.compile(r"(\bno|n['’]t)(?!t? (really )?(mind|care))[^,.;!?]*\beither\b")


class Group(NamedTuple):
    role: str
    options: list[str]


def grouped(roles: dict[str, str], message: Message) -> list[Group]:
    """In the message's order. The LLM marks either or both of two alternatives with "or"."""
    text = message.text.casefold()
    places = {term: text.find(term.casefold()) for term in roles}
    pair = list(roles.values()) == ["want", "want"] and " or " not in text
    # In "Not those either. A dark comedy", the word closes an earlier thought.
    closing = [
        found.end() for found in _NOR_THAT.finditer(text, 0, min(places.values(), default=0))
    ]
    either = pair and re.search(r"\beither\b", text[max(closing, default=0) :])
    groups: list[Group] = []
    for term in sorted(roles, key=lambda term: places[term] % (len(text) + 1)):
        role = roles[term]
        if groups:
            before, options = groups[-1]
            last = options[-1]
            seen = min(places[last], places[term]) >= 0 and not message.may_be_foreign
            between = text[places[last] + len(last) : places[term]] if seen else ""
            # In "red from France or Italy", France is no alternative to red.
            marked = role == "or" or (before == "or" and len(options) == 1)
            # "A, B, or C" is one list, but "a comedy, French or Italian" is not.
            listed = between == ", " and _REST_OF_A_LIST.match(text, places[term] + len(term))
            if (marked and _IN_A_LIST.fullmatch(between)) or (
                role == before == "want" and (either or listed or _OR.fullmatch(between))
            ):
                groups[-1] = Group(role if before == "or" else before, [*options, term])
                continue
        groups.append(Group(role, [term]))
    return [Group("want" if role == "or" else role, options) for role, options in groups]
