"""English words that settle a direction, an order or a change of subject."""

import re
from typing import Literal

from ...catalog.words import stems_of
from .message import Message
from .vocabulary import FILLER, NEUTRAL, NUMBER_WORDS, PLACES

Direction = Literal["<", ">"]

_BEFORE: dict[Direction, str] = {
    "<": r"under|below|before|prior to|up to|at most|max|maximum(?: of)?"
    r"|(?:less|lower|fewer|cheaper|earlier) than",
    ">": r"over|above|after|at least|minimum(?: of)?|upwards of|north of|in excess of"
    r"|(?:more|higher|greater|pricier|later) than",
}
# In "5 or over 9", the word belongs to the next number.
_LAST = r"\b(?! (?:than |to )?[$€£¥]?\d)"
_AFTER: dict[Direction, str] = {
    "<": rf"(?:or|and) (?:less|under|below|lower|cheaper|earlier|before){_LAST}|at most|max|tops",
    ">": rf"(?:or|and) (?:more|over|above|up|higher|later|after){_LAST}|onwards?|at least|minimum",
}
_TURNING = re.compile(
    r"(?i)\b(no|not|non|nothing|none|never|neither|nor|without|except|avoid|skip|exclude|drop"
    r"|remove|(?<!c[ao]me )out|too|hate|dislike|cannot|cant|dont|wont|unless|but)\b|n['’]t\b"
)
_BUDGET = re.compile(r"(?i)\b(budget|afford|my limit|i(?:['’]ve| have| only have)( only)? got)\b")
_DISLIKE = re.compile(
    r"(?i)\b(hat|dislik|loath|detest|bor|disappoint|awful|terribl|bad|worst|overrat|suck|meh"
    r"|allerg|free\b|off\b|sick of|tired of|other than|apart from|away from|minus)"
)
_NO_VERDICT = NEUTRAL | FILLER | {"type", "maker", "noun"}
# These name nothing, yet "a different brand from X" turns X down.
_CONTRASTS = frozenset({"other", "another", "different", "else", "than"})
_RESTART = re.compile(
    r"(?i)\b((forget|scrap|scratch|ignore) (about )?"
    r"(it|that|this|those|them|all|everything)\W*[,.!-]"
    r"|never ?mind[,.!]|start (over|again)|change of plans?|(completely|totally) different)"
)
_REJECTION = re.compile(
    r"(?i)(^|[,.!] |\b(no|nope|nah|hmm|still|but) )"
    r"(not|(none|neither|not any) of|i (do not|don['’]?t) "
    r"(like|want|need)( any of)?) (the(se|m)|those|(the|your) suggestions)( ones)?"
    r"( (either|work|fit|appeal|interest|look|seem|is|are)\b| *([,.!;—–-]|$))"
)
_QUESTIONS = re.compile(
    r"(?i)\b(questions|(?<=another )question|ask(ing|(?<=be ask)ed)|quiz\w*|interrogat\w+"
    r"|ask(?= me| any| again| so|\W*$|,))\b"
)
# Only small words may stand between, so "don't hesitate to ask" refuses nothing.
_ENOUGH = re.compile(
    r"(?i)\b(stop|quit|enough|fewer|no|not|without|skip|too many|don['’]?t)"
    r"( (want|need|to|be|with|of|the|these|your|all|any|more|further|another|so|many))* $"
)
_ASIDE = r"(?:but|and|not?|non|never|without|except|minus|less|low|zero|than|that)\b"
_COMPARATIVES: dict[tuple[str, Direction], str] = {
    ("price", "<"): r"cheaper|less (expensive|pricey|money)|more affordable|cost\w* less",
    ("price", ">"): r"pricier|dearer|more expensive|cost\w* more",
    ("year", "<"): r"older|earlier|(out|released|made) before",
    ("year", ">"): r"newer|more recent|(out|released|made) (after|later)",
}
_ORDERS = {
    r"cheapest|least expensive|most affordable|lowest[- ]priced?": ("price", False),
    r"priciest|most expensive|highest[- ]priced?": ("price", True),
    r"oldest|earliest": ("year", False),
    r"newest|(?<!at the )latest|most recent": ("year", True),
}


def _amount(number: str) -> str:
    return rf"[$€£¥]?(?<![\d.,]){re.escape(number)}(?![.,]?\d)"


def stated_direction(text: str, number: str, is_price: bool) -> Direction | None:
    """Which side of a number the shopper wants, where their words leave no doubt.

    >>> stated_direction("those are over my budget, I've got $3", "3", is_price=True)
    '<'
    >>> stated_direction("I won't pay over $3", "3", is_price=True) is None
    True
    """
    amount = _amount(number)
    sentences = [part for part in re.split(r"[.!?]\s", text) if re.search(amount, part)]
    if len(sentences) != 1 or len(re.findall(amount, sentences[0])) != 1:
        return None
    (sentence,) = sentences
    if _TURNING.search(sentence):
        return None
    for direction, before in _BEFORE.items():
        beside = rf"\b(?:{before}) {amount}|{amount}[^\s,]*(?: [a-z]+)? (?:{_AFTER[direction]})\b"
        if re.search(beside, sentence, re.IGNORECASE):
            return direction
    open_ended = re.search(rf"(from|at|than) {amount}|{amount}\+", sentence)
    return "<" if is_price and _BUDGET.search(sentence) and not open_ended else None


def includes_the_bound(text: str, number: str) -> bool:
    """As in "8 or more" and "up to 8"."""
    amount = rf"{_amount(number)}\b"
    words = rf"(up to|at most|at least) {amount}|{amount}( [a-z]+)? ({'|'.join(_AFTER.values())})\b"
    return re.search(words, text, re.IGNORECASE) is not None


def stated_comparison(text: str, measure: str) -> Direction | None:
    """Which side of another item's "price" or "year" is wanted. `text` has placeholders."""
    other = r"(( \w+){0,2} than)? (the )?(ITEM|it|that|this|those|these|them)\b"
    found: list[tuple[Direction, str]] = [
        (direction, sentence)
        for sentence in re.split(r"[.!?]\s", text)
        for (own, direction), words in _COMPARATIVES.items()
        if own == measure and re.search(rf"(?i)\b({words}){other}", sentence)
    ]
    return found[0][0] if len(found) == 1 and not _TURNING.search(found[0][1]) else None


def stated_order(text: str) -> tuple[str, bool] | None:
    """The column and whether it descends, for "the cheapest" and its like."""
    found = [order for words, order in _ORDERS.items() if re.search(rf"(?i)\b({words})\b", text)]
    denied = re.search(r"(?i)(\bnot|n['’]t)\b[^,.]*\b(\w+est|most|least)\b", text)
    return found[0] if len(found) == 1 and not denied else None


def turns_down(text: str) -> bool:
    return bool(_TURNING.search(text) or _DISLIKE.search(text))


def starts_over(text: str) -> bool:
    return _RESTART.search(text) is not None


def adds_to_the_search(text: str) -> bool:
    found = re.search(
        r"(?i)\b(as well|are also|too\W*$|which of (th|your)|only (those|the ones))", text
    )
    return found is not None and not re.search(r"(?i)\binstead\b", text)


def is_plainly_wanted(term: str, message: Message) -> bool:
    """Whether a message holds the term, and no word that could turn anything down."""
    harmless = _NO_VERDICT - _CONTRASTS
    words = {word for word in stems_of(message.with_placeholders()) if not word[0].isdigit()}
    denies = turns_down(message.text)
    suited = re.search(
        rf"(?i)\b(suit|match|(go|pair)\w* (well )?with)\w* {re.escape(term)}", message.text
    )
    plain = suited is not None or words - set(stems_of(term)) <= harmless
    return not denies and message.spells(term) and plain


def tells_a_story(amount: str, message: Message) -> bool:
    """Whether a number is about the shopper, as in "200 hours" or "my 9 year old"."""
    about = re.search(rf"{re.escape(amount)}[ -](hour|year|time|day|week|month)", message.text)
    return bool(about) and stated_direction(message.text, amount, is_price=False) is None


def asks_how_many(text: str) -> bool:
    return re.search(r"(?i)(^|[.,!?] |and )how many\b", text) is not None


def is_praised(name: str, text: str, strictly: bool = False) -> bool:
    """Whether a name is liked, or is the pattern for others. It may be part of a longer name.

    `strictly` it must be a past like, and nothing after it may turn anything down.
    """
    named = rf"(?i:the |my )?[\"“]?(?:[A-Z]\S* ){{0,8}}(?i:{re.escape(name)})"
    owned = rf"(?i:(the|my|that|this|those) (?:(?!{_ASIDE})[\w'’&-]+ ){{0,4}}{re.escape(name)})"
    liking = rf"(?i:(i|we) (really |just )?((lik|lov|ador)ed{'' if strictly else '?'}|enjoyed))"
    if own := re.search(rf"\b{liking} ({named}|{owned})", text):
        # "I liked X at first, but it broke" takes it back, and "but I want Y now" does not.
        sentence = re.split(r"[.!?]\s", text[own.end() :])[0]
        if strictly:
            rest = re.sub(r"(?i)\bbut\b", "", sentence)
            return not (turns_down(rest) or _CONTRASTS & set(stems_of(rest)))
        return not _DISLIKE.search(re.split(r"\b(?i:i|we)\b", sentence)[0])
    pattern = re.search(rf"\b(?i:like|(alternatives?|similar|close) to) {named}", text)
    return pattern is not None and not (strictly or turns_down(text))


def is_among_likes(title: str, message: Message) -> bool:
    """Whether a title is in a list of past likes, as in "I enjoyed X, Y and Z"."""
    text = message.text
    for own in sorted(message.titles, key=len, reverse=True):
        text = text.replace(own, "ITEM" if own == title else "OTHER")
    others = r"(?:[ ,\"“”]|and|OTHER|\(\d{4}\))*"
    liking = r"(?i:\b(?:i|we)(?:['’]ve| have)? (?:really |also )?(?:lik|lov|ador|enjoy)ed)"
    # In "I loved X, Y was okay", the second title starts a clause of its own.
    ending = r"(?:[.!?;]|$|so\b|in the past|before|recently)"
    return re.search(f"{liking}{others}ITEM{others}{ending}", text) is not None


def is_only_known(name: str, message: Message) -> bool:
    """Whether they have had an item already, and no word could be a verdict on it."""
    had = r"(?i)(?:already (?:seen|saw|watched|read|played|own|have|got)|(?:['’]ve|have) seen) "
    rest = stems_of(re.sub(had, "", message.with_placeholders()))
    is_neutral = set(rest) <= _NO_VERDICT | {"item"}
    found = re.search(rf"{had}[\"“]?{re.escape(name)}", message.text)
    return found is not None and is_neutral and not turns_down(message.text)


def closest_place(text: str) -> str | None:
    """The place in a list that is said to come closest.

    >>> closest_place("Not quite, but number 2 is the closest")
    '#2'
    >>> closest_place("The last film was close to three hours")
    """
    numbered = rf"(?:number |option |no\. ?|#)(\d\d?|{'|'.join(NUMBER_WORDS)})"
    place = rf"{numbered}|(the (?:{'|'.join(PLACES)}|last))(?: \w+)?"
    close = rf"close(?:st|r)?\b(?! to (?:[$€£¥]?\d|(?:{'|'.join(NUMBER_WORDS)})\b))"
    found = re.search(rf"(?:{place}) (?:is|was|comes|came) (?:the )?{close}", text.lower())
    return found and (found[2] or f"#{NUMBER_WORDS.get(found[1], found[1])}")


def points_back(text: str) -> bool:
    """Whether a question is about items that were shown.

    >>> [points_back(t) for t in ("is it in stock?", "a board that is in stock")]
    [True, False]
    """
    asking = r"is|are|does|do|can|will|have|got|get|ship|deliver|return"
    return re.search(rf"(?i)\b({asking}) (it|this|that|these|those|they|them)\b", text) is not None


def is_still_looking(text: str) -> bool:
    """Whether they want another list.

    >>> [is_still_looking(t) for t in ("I'm looking for something else", "what I'm looking for")]
    [True, False]
    """
    found = re.search(r"(?i)\bstill looking\b|\b(for|after|want|need) something (else|diff)", text)
    return found is not None and not says_goodbye(text)


def says_goodbye(text: str) -> bool:
    return (
        re.search(r"(?i)\b((good ?)?bye|thanks anyway|see you|that['’]?s all)\b", text) is not None
    )


def asks_about(text: str) -> bool:
    """Whether items are named to hear more of them, and not in answer to a question."""
    return (
        re.search(r"(?i)\?|\b(tell|about|compare|choose|between|which|what|when|how)\b", text)
        is not None
    )


def rejects_the_list(text: str) -> bool:
    """Whether the shopper wants none of the items shown.

    >>> [rejects_the_list(t) for t in ("Not these, sorry", "none of those should be scary")]
    [True, False]
    """
    return _REJECTION.search(text) is not None


def rejects_the_options(text: str, column: str) -> bool:
    """As in "not those colours", after a question about the colour."""
    found = re.search(r"(?i)\b(?:not|none of|neither of) (?:those|these) (\w+)", text)
    return found is not None and set(stems_of(found[1])) <= set(stems_of(column))


def speaks_of_questions(message: Message) -> bool:
    return _QUESTIONS.search(message.with_placeholders()) is not None


def refuses_questions(message: Message) -> bool:
    clauses = re.split(r"[,.;!?]", message.with_placeholders())
    return any(
        (found := _QUESTIONS.search(clause)) and _ENOUGH.search(clause[: found.start()])
        for clause in clauses
    )
