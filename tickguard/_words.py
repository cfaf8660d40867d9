"""A governor's state as the terminal shows it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.text import Text

    from tickguard.protocol.robot.profile import Profile

STATE_COLOURS = {"HOLD": "blue", "TRACK": "green", "BRAKE": "yellow", "FAULT": "red"}


def describe(words: Sequence[int], profile: "Profile") -> "Text":
    """The state's name, and its cause in plain words, from the words of a STATE message."""
    from rich.text import Text

    from tickguard.protocol import codes, wire
    from tickguard.protocol.robot.workspace import culprit_text, name_culprit

    state = codes.STATES[words[wire.STATE]]
    cause = codes.CAUSE_TEXT[codes.CAUSES[words[wire.CAUSE]]]
    culprit = culprit_text(name_culprit(profile, words[wire.CAUSE], words[wire.CULPRIT]))
    name = (f"{state:5}", f"bold {STATE_COLOURS.get(state, 'default')}")
    return Text.assemble(name, f"  {cause}{culprit}".rstrip())
