"""A formula's text as tokens, and errors that point into it."""

import re
from dataclasses import dataclass

from tickguard.protocol.errors import InputError

MAX_CHARACTERS = 4096
KEYWORDS = frozenset(
    ("not", "and", "or", "implies", "always", "eventually", "until", "scale", "abs", "min", "max")
)
SPELLINGS = {
    "!": "not",
    "&": "and",
    "&&": "and",
    "|": "or",
    "||": "or",
    "->": "implies",
    ":": ",",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{MINUS SIGN}": "-",
}

_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<name>[^\W\d]\w*(?:\."(?:[^"]|"")*"|(?:\.\w+)*))
      | (?P<mark>->|[<>=!]=|&&|\|\||\S)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Token:
    kind: str  # "number", "name", "end", or the keyword or mark itself
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def unquoted(self) -> str:
        prefix, quote, rest = self.text.partition('"')
        return prefix + rest[:-1].replace('""', '"') if quote else self.text

    def error(self, cause: str) -> InputError:
        place = (
            "at its end" if self.kind == "end" else f"column {self.start + 1}, {self.text!r:.40}"
        )
        return InputError(f"{place}: {cause}")


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"longer than the limit of {MAX_CHARACTERS:,} characters")
    tokens = []
    for found in _TOKEN.finditer(text):
        word, kind = found.group(), str(found.lastgroup)
        if kind == "mark" or word.lower() in KEYWORDS:
            kind = SPELLINGS.get(word, word.lower())
        tokens.append(Token(kind, word, found.start()))
    return [*tokens, Token("end", "", len(text))]


def quoted(signal: str) -> str:
    """How a formula spells a signal: `cmd.elbow`, but `cmd."left elbow"`."""
    prefix, dot, joint = signal.partition(".")
    if not dot or re.fullmatch(r"\w+(\.\w+)*", joint):
        return signal
    return prefix + '."' + joint.replace('"', '""') + '"'
