"""The person beside an arm: Enter arms it, Space stops it, and other keys are passed on."""

import contextlib
import os
import re
import select
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator

from tickguard.app_processor.runtime.loop import HostLoop
from tickguard.protocol.errors import InputError, TickguardError

POLL_S = 0.05
TAKE_OVER_KEY = "p"  # these lie far from the keys that jog the joints
MARK_KEYS = {"\n": "start", "\r": "start", "+": "success", "=": "success", "-": "failure"}
ESCAPES = re.compile(r"\x1b(\[[0-9;]*|O)?.?")  # an arrow key ends in a letter
NOBODY = "standard input has ended, so nobody can press Enter; add --yes to go on without"


@contextlib.contextmanager
def attended(
    loop: HostLoop,
    ask: bool,
    action: str = "arm",
    on_keys: Callable[[str], object] | None = None,
    more: str = "",
) -> Iterator[None]:
    """Within it, Space interrupts the loop, and `on_keys` gets any other key on a thread of its
    own. With `ask`, it is entered only after Enter. `more` tells of the other keys.

    The keys are a terminal's. A pipe or a file is read only if there is a question to answer.
    """
    with reading_keys(loop.interrupt, ask) as keys:
        if keys is None:
            if ask:
                raise InputError(NOBODY)
            yield
            return
        name = loop.envelope.profile.name
        question = f"Press Enter to {action} {name}. " if ask else ""
        print(f"{question}Space stops. {more}".rstrip(), file=sys.stderr, flush=True)
        loop.wait(
            lambda: (
                not ask or keys.entered or loop.interrupted or loop.trouble or not keys.is_alive()
            )
        )
        if loop.trouble:
            raise TickguardError(f"{loop.transport.name}: {loop.trouble}")
        if ask and not (keys.entered or loop.interrupted):
            raise InputError(NOBODY)
        keys.on_keys = on_keys
        yield


@contextlib.contextmanager
def reading_keys(interrupt: Callable[[], object], any_input: bool) -> Iterator["Keys | None"]:
    """Those of a terminal, if there is one. With `any_input`, a pipe or a file is read too."""
    descriptor = standard_input()
    terminal = descriptor is not None and os.isatty(descriptor)
    if descriptor is None or not (terminal or any_input):
        yield None
        return
    keys = Keys(descriptor, interrupt, terminal)
    with key_by_key(descriptor) if terminal else contextlib.nullcontext():
        keys.start()
        try:
            yield keys
        finally:
            keys.leaving = True
            keys.join()


def wait_for_enter(question: str) -> None:
    """As `attended` asks, for a caller that has no loop to turn. It also works in a notebook."""
    if (descriptor := standard_input()) is not None and os.isatty(descriptor):
        termios.tcflush(descriptor, termios.TCIFLUSH)
    print(question, file=sys.stderr, flush=True)
    try:
        input()
    except (EOFError, OSError, RuntimeError):
        raise InputError(NOBODY) from None


class Keys(threading.Thread):
    def __init__(self, descriptor: int, interrupt: Callable[[], object], terminal: bool) -> None:
        super().__init__(name="keys", daemon=True)
        self.entered = self.leaving = False
        self.on_keys: Callable[[str], object] | None = None
        self._descriptor, self._interrupt, self._terminal = descriptor, interrupt, terminal

    def run(self) -> None:
        while not self.leaving:
            if select.select([self._descriptor], [], [], POLL_S)[0]:
                keys = b""
                with contextlib.suppress(OSError):
                    keys = os.read(self._descriptor, 1024)
                if b" " in keys or (self._terminal and not keys):  # closed: nobody is watching
                    self._interrupt()
                elif self.on_keys:
                    self.on_keys(ESCAPES.sub("", keys.decode(errors="replace")))
                elif b"\n" in keys or b"\r" in keys:
                    self.entered = True
                if not keys:
                    return


@contextlib.contextmanager
def key_by_key(terminal: int) -> Iterator[None]:
    modes = termios.tcgetattr(terminal)
    tty.setcbreak(terminal, termios.TCSAFLUSH)  # an Enter typed before the question is no answer
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # the terminal may have been closed
            termios.tcsetattr(terminal, termios.TCSAFLUSH, modes)


def standard_input() -> int | None:
    """Standard input, unless there is none or this is a job in its terminal's background."""
    try:
        descriptor = sys.stdin.fileno()
    except (AttributeError, OSError, ValueError):
        return None
    with contextlib.suppress(OSError):
        if os.tcgetpgrp(descriptor) != os.getpgrp():
            return None
    return descriptor
