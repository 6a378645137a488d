"""Multiplies examples by changes that keep a label true.

Values, names and numbers are swapped, the catalog is shuffled and recased, irrelevant candidates
are added and the right one is taken away. So a reader learns to look, and not to remember.
"""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from ...catalog import Column
from ...catalog.values import Value
from ...catalog.words import spans_of, stems_of, words_of
from ...llm.tuning import Pack
from ..task.syntax import QUOTED, quoted, unquoted
from ..task.view import Listed, Shown, View
from .examples import Example
from .trained import CUE, FREE_WORDS

_CODES = ("postcode", "phone", "address", "sku", "ref", "isbn")


@dataclass
class Varier:
    draw: random.Random
    titles: Sequence[str]
    """To make up irrelevant names from."""
    names: Sequence[str]
    """Of makers and people."""

    def pack(self, examples: list[Example]) -> Pack:
        """The examples are of one catalog, and share its header."""
        examples = [self._varied(own) for own in examples]
        columns = self._columns(examples)
        if self._chance(0.35):
            columns, examples = self._without_a_value(columns, examples)
        texts = {text for own in columns for text in own.values}
        texts |= {value.text for own in examples for value in own.view.near}
        case = self.draw.choice([str, str, str, str.lower, str.title])
        recased = {quoted(text): quoted(case(text)) for text in texts}

        def cased(text: str) -> str:
            return re.sub(QUOTED, lambda found: recased.get(found[0], found[0]), text)

        turns = []
        for view, commands in examples:
            before, mark, message = view.turn().rpartition("Shopper: ")
            turns.append((cased(before) + mark + message + CUE, cased("\n".join(commands))))
        return Pack(cased(replace(examples[0].view, columns=tuple(columns)).header()), turns)

    def _varied(self, example: Example) -> Example:
        changes = {
            self._other_value: 0.5,
            self._other_name: 0.5,
            self._other_number: 0.6,
            self._not_offered: 0.08,
            self._fewer_hints: 0.08,
            self._irrelevant_names: 0.15,
            self._irrelevant_values: 0.25,
            self._slip: 0.12,
            self._retyped: 0.45,
        }
        for change, chance in changes.items():
            example = change(example) if self._chance(chance) else example
        return example

    def _chance(self, chance: float) -> bool:
        return self.draw.random() < chance

    def _other_value(self, example: Example) -> Example:
        view = example.view
        for shown, text in _spelt_values(example):
            is_a_name = shown.column.role == "maker" and not shown.whole
            others = self.names if is_a_name else shown.values if shown.whole else ()
            seen = f"{view.turn()} {example.commands}".casefold()
            fresh = [own for own in others if own.casefold() not in seen and len(own) > 2]
            # A name that is partly in a title, or in the shopper's free words, would part from it.
            rest = " ".join([*FREE_WORDS.findall("\n".join(example.commands)), *_titles(view)])
            if fresh and self._chance(0.7) and not _pattern(text).search(rest):
                example = _replaced(example, text, self.draw.choice(fresh))
        return example

    def _other_name(self, example: Example) -> Example:
        view, label = example.view, "\n".join(example.commands)
        listed = (*view.named, *view.screen)
        meant = [o for o in listed if o.ref in label or quoted(o.title).lower() in label.lower()]
        values = {w for own in view.columns for text in own.values for w in stems_of(text)}
        values |= {word for own in view.near for word in stems_of(own.text)}
        values |= set(stems_of(" ".join([re.sub(QUOTED, "", label), *FREE_WORDS.findall(label)])))
        said = {word for word in words_of(view.message) if len(word) > 3 and word.isalpha()}
        shared = [word for own in meant for word in words_of(own.title) if word in said]
        word = next((own for own in shared if values.isdisjoint(stems_of(own))), None)
        other = self.draw.choice(self.draw.choice(self.titles).split())
        is_fit = len(other) > 3 and other.isalpha() and other.lower() not in view.turn().lower()
        if not (word and is_fit):
            return example
        view = _replaced(example, word, other).view
        typed = _pattern(other).search(view.message)
        return Example(view, _pattern(word).sub(typed[0] if typed else other, label).split("\n"))

    def _other_number(self, example: Example) -> Example:
        view, commands = example
        label = "\n".join(commands)
        for number in dict.fromkeys(re.findall(r"(?<![\w#.*-])[1-9]\d{1,3}(?![\w*-]|\.\d)", label)):
            whole = re.compile(rf"(?<![\d.,#]){number}(?![\d]|[.,]\d)")
            is_plain = ".." not in label and not whole.search(" ".join(re.findall(QUOTED, label)))
            # Beside a bound in force or on offer, another size would mean something else.
            is_free = not re.search(r"\d", " ".join([*view.search, view.asked]))
            if is_plain and is_free and len(whole.findall(view.message)) == 1:
                old, is_year = int(number), 1900 < int(number) < 2028
                new = (
                    old - self.draw.randrange(25)
                    if is_year
                    else round(old * self.draw.uniform(0.7, 1.4))
                )
                if str(new) not in label and not label.startswith("show") and "\nshow" not in label:
                    view = replace(view, message=whole.sub(str(new), view.message))
                    label = whole.sub(str(new), label)
        return Example(view, label.split("\n"))

    def _not_offered(self, example: Example) -> Example:
        for shown, text in _spelt_values(example):
            if text not in shown.values and quoted(text) not in str(example.view.search):
                return _in_own_words(example, text)
        return example

    def _fewer_hints(self, example: Example) -> Example:
        """A reader must find a listed value by itself too, as it has to in another language."""
        listed = {own.column.name for own in example.view.columns if own.whole}
        near = tuple(own for own in example.view.near if own.column not in listed)
        return Example(replace(example.view, near=near), example.commands)

    def _irrelevant_names(self, example: Example) -> Example:
        """In a large catalog, some title has nearly any word."""
        view, named = example.view, list(example.view.named)
        spans = [s for s in spans_of(view.message, 2) if len("".join(s.words)) > 3]
        if re.search("#[a-z]", " ".join(example.commands)):
            return example
        for span in self.draw.sample(spans, min(len(spans), self.draw.randint(1, 3))):
            words = self.draw.choice(self.titles).split()[: self.draw.choice([1, 1, 2, 3, 8])]
            words.insert(self.draw.randint(0, len(words)), " ".join(span.words).title())
            letter = ascii_lowercase[sum(not own.ref[1].isdigit() for own in named)]
            notes = self.draw.choice(
                [(), (self.draw.choice(self.names),), (str(self.draw.randint(1950, 2024)),)]
            )
            named.append(Listed(f"#{letter}", "", " ".join(words), notes))
        return Example(replace(view, named=tuple(named)), example.commands)

    def _irrelevant_values(self, example: Example) -> Example:
        view, label = example.view, " ".join(example.commands).lower()
        columns = [own.column for own in view.columns if not own.whole]
        words = [word for word in words_of(view.message) if len(word) > 3]
        if not (columns and words):
            return example
        column, word = self.draw.choice(columns), self.draw.choice(words)
        # A kind is often a tag as well, and the label rightly stays on the kind.
        kinds = [
            text
            for own, text in _spelt_values(example)
            if own.column.kind == "category" and not own.column.role
        ]
        if kinds and column.is_tags and not column.role:
            text = kinds[0]
        elif column.role == "maker" and f"{column.name} =" not in label:
            text = f"{word.title()} {self.draw.choice(self.names).split()[-1]}"
        else:
            return example
        return Example(
            replace(view, near=(*view.near, Value(column.name, text, 1))), example.commands
        )

    def _slip(self, example: Example) -> Example:
        view, label = example.view, " ".join(example.commands)
        offered = {quoted(text) for own in view.columns for text in own.values}
        offered |= {quoted(own.text) for own in view.near}
        copied = " ".join(own for own in re.findall(QUOTED, label) if own not in offered).lower()
        words = [w for w in re.findall(r"[a-z]{5,}", view.message) if w not in copied]
        if not words:
            return example
        word = self.draw.choice(words)
        at = self.draw.randrange(1, len(word) - 1)
        middle = self.draw.choice(
            [word[at + 1], word[at + 1] + word[at], word[at] + word[at : at + 2]]
        )
        message = view.message.replace(word, word[:at] + middle + word[at + 2 :], 1)
        return Example(replace(view, message=message), example.commands)

    def _retyped(self, example: Example) -> Example:
        view, label = example.view, "\n".join(example.commands)
        if self._chance(0.4):
            ending = "" if view.message[-1] in ".?!" else self.draw.choice([".", ".", "?", "!", ""])
            message = view.message[0].upper() + view.message[1:] + ending
        else:
            message = view.message.lower().rstrip(".?!") or view.message
            message = (
                re.sub(r"[,'](?!\d)", "", message)
                if '"' not in label and self._chance(0.5)
                else message
            )
            in_sight = view.header() + replace(view, message="").turn()
            label = re.sub(
                QUOTED,
                lambda q: (
                    q[0] if q[0] in in_sight or unquoted(q[0]) not in view.message else q[0].lower()
                ),
                label,
            )
        return Example(replace(view, message=message), label.split("\n"))

    def _columns(self, examples: list[Example]) -> list[Shown]:
        used = " ".join(f"{view.turn()} {commands}" for view, commands in examples)
        columns = [
            own._replace(values=tuple(self.draw.sample(own.values, len(own.values))))
            for own in examples[0].view.columns
            if own.column.name in used or self._chance(0.8)
        ]
        for name in self.draw.sample(_CODES, self.draw.choice([0, 0, 0, 1, 2])):
            codes = tuple(f"{self.draw.getrandbits(24):x}" for _ in range(2))
            column = Column(name=name, header=name, kind="category")
            columns += (
                [Shown(column, codes, False)]
                if f"{name}:" not in examples[0].view.header() and name not in used.lower()
                else []
            )
        self.draw.shuffle(columns)
        return columns

    def _without_a_value(
        self, columns: list[Shown], examples: list[Example]
    ) -> tuple[list[Shown], list[Example]]:
        spelt = [[text for own, text in _spelt_values(e) if len(own.values) > 5] for e in examples]
        for text in dict.fromkeys(text for texts in spelt for text in texts):
            pairs = zip(examples, spelt, strict=True)
            is_needed = any(
                quoted(text) in replace(e.view, near=()).turn()
                or (quoted(text) in str(e.commands) and text not in own)
                for e, own in pairs
            )
            if not is_needed and self._chance(0.6):
                kept = [c._replace(values=tuple(v for v in c.values if v != text)) for c in columns]
                return kept, [_in_own_words(own, text) for own in examples]
        return columns, examples


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?<!\w){re.escape(text.removesuffix('s'))}(s?)(?!\w)")


def _titles(view: View) -> list[str]:
    return [own.title for own in (*view.screen, *view.named)]


def _spelt_values(example: Example) -> list[tuple[Shown, str]]:
    """The label's values that the message spells, each with its column."""
    view, label = example.view, "\n".join(example.commands)
    return [
        (shown, text)
        for shown in view.columns
        for text in dict.fromkeys(
            [*shown.values, *(v.text for v in view.near if v.column == shown.column.name)]
        )
        if len(text) > 2 and not text[0].isdigit() and f"{shown.column.name} = " in label
        if quoted(text) in label and len(_pattern(text).findall(view.message)) == 1
    ]


def _in_own_words(example: Example, text: str) -> Example:
    """As it would be if the catalog lacked that value."""
    view, typed = example.view, _pattern(text).search(example.view.message)
    own_words = quoted(typed[0] if typed else text)
    return Example(
        replace(view, near=tuple(own for own in view.near if own.text != text)),
        [line.replace(quoted(text), own_words) for line in example.commands],
    )


def _replaced(example: Example, old: str, new: str) -> Example:
    """Everywhere but in the catalog's header."""
    view, pattern = example.view, _pattern(old)

    def typed(found: re.Match[str]) -> str:
        is_singular = old.endswith("s") and not found[1] and new[-2:] not in ("ss", "es")
        text = new.removesuffix("s") if is_singular else new
        return text.lower() if found[0].islower() else text

    def exact(text: str) -> str:
        return text.replace(quoted(old), quoted(new))

    def titled(own: Listed) -> Listed:
        change: Callable[[str], str] = lambda text: pattern.sub(lambda _: new, text)  # noqa: E731
        return own._replace(title=change(own.title), notes=tuple(map(change, own.notes)))

    view = replace(
        view,
        message=pattern.sub(typed, view.message),
        near=tuple(own._replace(text=new) if own.text == old else own for own in view.near),
        named=tuple(map(titled, view.named)),
        screen=tuple(map(titled, view.screen)),
        search=tuple(map(exact, view.search)),
        asked=exact(view.asked),
    )
    return Example(view, list(map(exact, example.commands)))
