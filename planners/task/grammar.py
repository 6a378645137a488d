"""The commands that fit one view, as a GBNF grammar: real columns, and values that were offered."""

import json
import re

from .syntax import QUOTED, quoted
from .view import Shown, View

MOST_WORDS = 120
_COMMON = r"""
root ::= blank ("language " [A-Z] [a-z]{2,14} gloss "\n")? command ("\n" command){0,11} blank
formula ::= test ((" and " | " or ") test){0,7}
test ::= "not "? (("text" | "title") " = " free (" or " free){0,5} | column-test)
items ::= item (" " item){0,9}
free ::= "\"" [^"\\\n]{1,160} "\""
number ::= [0-9]{1,9} ("." [0-9]{1,4})?
shift ::= [*+-] number
today ::= "today" ([+-] [0-9]{1,3} [dwmy])?
amount ::= ("-"? number | item) shift?
year ::= amount | today
day ::= [0-9]{4} ("-" [0-9]{2} ("-" [0-9]{2})?)? | today | item
comparison ::= " " ("<" | "<=" | "=" | ">=" | ">" | "~") " "
topic ::= column | free
argument ::= [a-zA-Z_] [a-zA-Z0-9_]{0,30} " = " (free | number | "yes" | "no")
"""
_COMMANDS = [
    '("want" | "avoid" | "switch" | "prefer" | "always" | "never") " " formula',
    '"drop " (column | test | "text" | "sort" | "describe" | "similar")',
    '("describe " | "beyond ") free',
    '("similar" | "liked" | "disliked" | "seen" | "with" | "choose" | "why") " " items',
    '("ask " | "compare ") items (" about " topic (", " topic){0,4})?',
    '"show" (" " [1-9] [0-9]?)?',
    '"list " column',
    '"questions " ("on" | "off")',
    '"new" | "undo" | "more" | "count" | "chat" | "done" | "unclear"',
]


def grammar_of(view: View, for_an_llm: bool = False) -> str:
    """An LLM may also write SQL, translate the message, and so name a value in other words."""
    columns = [shown.column for shown in view.columns]
    commands = [*_COMMANDS, *([r'"sql \"SELECT " [^"\n]{1,300} "\""'] if for_an_llm else [])]
    if ordered := [column.name for column in columns if column.is_ordered]:
        commands.append(f'"sort " {_either(ordered)} (" asc" | " desc")')
    if view.tools:
        tools = _either([tool.partition("(")[0] for tool in view.tools])
        commands.append(f'"call " {tools} (" " items)? (" " argument (", " argument){{0,7}})?')
    refs = [own.ref for own in (*view.screen, *view.named)]
    refs += ["all"] * bool(view.screen) + ["it"] * bool(view.focus)
    tests = [_test(shown, view, "free | item" if for_an_llm else "item") for shown in view.columns]
    rules = {
        "command": " | ".join(commands),
        "gloss": '" " free' if for_an_llm else '""',
        # A chat model that may not begin or end as it is used to writes on, and at random.
        "blank": r'"\n"{0,2}' if for_an_llm else '""',
        "column": _either([column.name for column in columns] or ["title"]),
        "column-test": " | ".join(tests or ['"text = " free']),
        "item": f"{_either(refs)} | said" if refs else "said",
    }
    return _COMMON + "".join(f"{n} ::= {r}\n" for n, r in (rules | _said(view.message)).items())


def _test(shown: Shown, view: View, unoffered: str) -> str:
    column, name = shown.column, _literal(shown.column.name)
    if column.is_ordered:
        end = "day" if column.kind == "date" else "year" if column.role == "year" else "amount"
        return f'{name} (comparison {end} | " = " {end} (".." {end} | (" or " {end}){{1,5}}))'
    value = {"boolean": '("yes" | "no")', "text": "free"}.get(column.kind, f"({unoffered})")
    near = [own.text for own in view.near if own.column == column.name]
    in_play = re.findall(QUOTED, " ".join([*view.search, view.asked]))
    if column.has_values and (texts := [*map(quoted, [*shown.values, *near]), *in_play]):
        value = f"({_either(texts)} | {unoffered})"
    return f'{name} " = " {value} (" or " {value}){{0,9}}'


def _said(message: str) -> dict[str, str]:
    """Any run of the shopper's own words, in quotes, for a name or a value that is not offered."""
    text = " ".join(message.replace('"', " ").replace("\\", " ").split())
    words = list(re.finditer(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text))[:MOST_WORDS]
    rules = {}
    for place, word in enumerate(words):
        spelt = _either([word[0], word[0].lower(), word[0].capitalize()])
        gap = text[word.end() : words[place + 1].start()] if place + 1 < len(words) else None
        joint = _literal(gap) if gap else ""
        rules[f"w{place}"] = spelt if gap is None else f"{spelt} ({joint} w{place + 1})?"
    return rules | {"said": f'"\\"" ({" | ".join(rules)}) "\\""' if rules else "free"}


def _literal(text: str) -> str:
    return json.dumps(re.sub(r"[\x00-\x1f]", " ", text), ensure_ascii=False)


def _either(texts: list[str]) -> str:
    return f"({' | '.join(map(_literal, dict.fromkeys(texts)))})"
