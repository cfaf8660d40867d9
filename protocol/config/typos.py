"""The usual typos in a typed TOML file, in words that say what to change."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

FREE_TEXT = ("formula", "task")  # the only values that may hold a tab or a line break
BACKSLASH = "a backslash starts an escape; write paths with /"
# Each is looked for in the line at fault, with its strings emptied and its comment cut off.
TYPOS = {
    r"^\s*```": "remove the code fence",
    r"=\s*[-+]?\d+,\d": "write a decimal point, not a comma",
    r"[=\[,]\s*[-+]?\.\d|\d\.\s*(,|\]|$)": "a decimal point needs a digit on each side",
    r"=\s*[-+]?[\d.]+\s*[a-df-zA-Z%]": "write the number alone, without its unit",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*\[?\s*(?!true|false)[A-Za-z/~]": "put text in quotation marks",
}


def explain(error: ValueError, text: str) -> str:
    """The line that the parser stopped at, and the likeliest cause."""
    found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
    if not found:
        return str(error)
    cause, line = found[1], text.split("\n")[int(found[2]) - 1][:200]
    return f"line {found[2]}, {line.strip()!r:.80}: {_typo(line, cause) or cause}"


def escaped_keys(data: Any, key: str = "") -> Iterator[str]:
    """Those whose text took part of a Windows path, such as `arms\\right.json`, as an escape."""
    if isinstance(data, dict) and key != "options":  # a drive's options may hold any text
        for inner, value in data.items():
            yield from escaped_keys(value, inner)
    elif isinstance(data, list):
        for value in data:
            yield from escaped_keys(value, key)
    elif isinstance(data, str) and key not in FREE_TEXT and re.search(r"[\b\t\n\f\r]", data):
        yield key


def _typo(line: str, cause: str) -> str | None:
    if cause.startswith("Cannot"):  # declare, overwrite or mutate
        return "it is given twice; a table that repeats needs [[double brackets]] each time"
    if "\0" in line:
        return "not UTF-8 text; save it as UTF-8"
    if "\\" in line and re.search(r"escape|hex", cause, re.IGNORECASE):
        return BACKSLASH
    bare = re.sub(r"\"[^\"]*\"|'[^']*'", '""', line).partition("#")[0]
    if odd := re.search(r"[^\x00-\x7f]", bare):
        return f"retype the {unicodedata.name(odd[0], 'odd character').lower()} in plain ASCII"
    return next((words for pattern, words in TYPOS.items() if re.search(pattern, bare)), None)
