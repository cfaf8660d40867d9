"""The way to a terminal. Control characters in text are spelled out, so that none is obeyed."""

import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TextIO, cast

if TYPE_CHECKING:
    from rich.console import Console

# C0 but for tab and newline, DEL and C1, what breaks or reorders a line, and undecoded bytes.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The spelling is JSON's and TOML's, so a string in either keeps its meaning."""
    return CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str) -> str:
    """For text that must not pass for a line of ours."""
    return printable(re.sub(r"\r?\n|\t", " ", text))


class _PrintableStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        # Rich writes its own codes to this, past any proxy.
        self.rich_proxied_file = bare(stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        rest = text.removeprefix("\r")  # as another library's progress bar redraws itself
        self._stream.write(text[: len(text) - len(rest)] + printable(rest))
        return len(text)


def bare(stream: TextIO) -> TextIO:
    """The stream itself, behind any proxies."""
    while hasattr(stream, "rich_proxied_file"):
        stream = stream.rich_proxied_file
    return stream


def guard_streams(kind: type = object) -> None:
    """Make all that is printed from now on `printable`, on the standard streams of this `kind`.

    A live display of Rich's puts a `FileProxy` in their place, which needs guarding in its turn.
    """
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream and isinstance(stream, kind) and not isinstance(stream, _PrintableStream):
            setattr(sys, name, _PrintableStream(cast(TextIO, stream)))


def console(stderr: bool = False) -> "Console":
    """For colour and tables. Text stays text: no markup, emoji codes or control characters."""
    from rich.console import Console
    from rich.segment import Segment

    class PrintableConsole(Console):
        def render(self, *arguments: Any, **options: Any) -> Iterator[Segment]:
            for text, style, control in super().render(*arguments, **options):
                yield Segment(text if control else printable(text), style, control)

    file = bare(sys.stderr if stderr else sys.stdout)
    return PrintableConsole(file=file, highlight=False, markup=False, emoji=False)
