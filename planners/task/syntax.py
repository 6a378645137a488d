"""The parts of a command: items, operands and tests. It parses only what a reader wrote."""

import json
import re
from typing import Literal, NamedTuple, TypeAlias

Reason = Literal[
    "syntax", "empty", "unsure", "no such column", "wrong kind", "no such item", "no such tool"
]
OPERATORS = ("<=", ">=", "<", ">", "=", "~")
QUOTED = r'"(?:[^"\\\n]|\\.)*"'
NUMBER = r"\d+(?:\.\d+)?"
DATE = r"\d{4}-\d\d(?:-\d\d)?"
_TOKEN = re.compile(rf"{QUOTED}|#\w+|{DATE}(?!\d)|{NUMBER}(?!\w)|\w+|[<>=!]=|\.\.|[^ \t\r]")


class RefusedError(Exception):
    """A command that cannot be carried out. The reader is told why, and may try again."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(f"Refused ({reason}): {detail}")


class Operand(NamedTuple):
    """A literal, `today` or an item, as written. A scale or shift may follow, as in `#2*0.5`."""

    base: str
    sign: str = ""
    amount: float = 0
    unit: str = ""


class Test(NamedTuple):
    """`operands` are alternatives or, in a range, its two ends."""

    column: str
    op: str
    operands: tuple[Operand, ...]
    negated: bool = False


# Alternatives, each of which needs all of its tests.
Formula: TypeAlias = tuple[tuple[Test, ...], ...]


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def unquoted(token: str) -> str:
    """The text in a token's quotes, or the token itself."""
    try:
        return json.loads(token, strict=False) if token.startswith('"') else token
    except ValueError as error:
        raise RefusedError("syntax", f"{token} is no quoted text.") from error


def is_item(token: str) -> bool:
    return token in ("it", "all") or (token[:1] in ("#", '"') and len(token) > 1)


class Tokens:
    """One command's tokens, taken from the left."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens, self.line = tokens[::-1], " ".join(tokens)

    @classmethod
    def by_line(cls, text: str) -> list["Tokens"]:
        """Chat models like to fence their answer, or to join commands with semicolons."""
        lines: list[list[str]] = [[]]
        for token in _TOKEN.findall(re.sub(r"(?m)^\s*```.*", "", text)):
            if token in ("\n", ";"):
                lines.append([])
            else:
                lines[-1].append(token)
        return [cls(line) for line in lines if line]

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[-1 - ahead] if ahead < len(self._tokens) else ""

    def skip(self, *wanted: str) -> str:
        return self._tokens.pop() if self.peek() in wanted else ""

    def take(self, what: str, pattern: str = ".+") -> str:
        if not re.fullmatch(pattern, self.peek()):
            raise RefusedError("syntax", f"`{self.line}` needs {what}.")
        return self._tokens.pop()

    def end(self) -> None:
        if self._tokens:
            raise RefusedError("syntax", f"`{self.line}` cannot go on with {self.peek()}.")

    def words(self) -> str:
        return unquoted(self.take("words in quotes", r'".*\S.*"')).strip()

    def items(self, fewest: int = 1) -> tuple[str, ...]:
        found = [self.take("an item", rf"it|all|#\w+|{QUOTED}") for _ in range(fewest)]
        while is_item(self.peek(self.peek() == ",")) and self.peek(1) != "=":
            self.skip(",")
            found.append(self.take("an item"))
        return tuple(found)

    def formula(self) -> Formula:
        alternatives = [[self._test()]]
        while joint := self.skip("and", "or"):
            alternatives += [[]] if joint == "or" else []
            alternatives[-1].append(self._test())
        return tuple(map(tuple, alternatives))

    def _test(self) -> Test:
        negated = bool(self.skip("not"))
        column = self.take("a column", r"\w+")
        op = self.take("an operator", "|".join([*OPERATORS, "==", "!="]))
        negated, op = negated != (op == "!="), "=" if op in ("==", "!=") else op
        operands = [self._operand()]
        if op == "=" and self.skip(".."):
            return Test(column, "..", (operands[0], self._operand()), negated)
        # After "or" comes a further value, unless a whole test starts there.
        while self.peek() == "or" and self.peek(1) != "not" and self.peek(2) not in OPERATORS:
            self.skip("or")
            operands.append(self._operand())
        return Test(column, op, tuple(operands), negated)

    def _operand(self) -> Operand:
        base = self.skip("-") + self.take("a value", rf"\w+|#\w+|{QUOTED}|{DATE}|{NUMBER}")
        if not (sign := self.skip("*", "+", "-")):
            return Operand(base)
        step = self.take("a number", rf"{NUMBER}|\d+[dwmy]")
        return Operand(base, sign, float(step.rstrip("dwmy")), step.lstrip("0123456789."))
