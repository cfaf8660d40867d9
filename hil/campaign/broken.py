"""Governors broken on purpose, to show that the bench can fail. Each is a copy in memory."""

import builtins
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from types import ModuleType
from typing import Any

from tickguard.protocol.errors import InputError, TickguardError, suggest
from tickguard.safety_mcu.core import governor

CORE = "tickguard.safety_mcu.core"


@dataclass(frozen=True)
class Break:
    words: str
    kind: str  # of fault that is likeliest to show it
    edits: tuple[tuple[str, str, str], ...]  # a module of the core, its text, and what replaces it


def _edit(words: str, kind: str, module: str, old: str, new: str = "False") -> Break:
    return Break(words, kind, ((module, old, new),))


_AGE = "m[wire.EVIDENCE] & wire.WRAP > m[at.LEASE]"
_NO_CONTACT = "contact", "elif culprit == 0:", "elif False:"

BREAKS = {
    "no-freshness": Break(
        "takes a chunk on evidence of any age",
        "stale",
        (
            ("admit", "age > m[at.LEASE]", "False"),
            ("admit", "wait > m[at.LEASE] - age", "wait > m[at.LEASE]"),
        ),
    ),
    "no-lease": _edit("moves on past the lease", "stall", "interpolate", _AGE, "0 and False"),
    "slow-lease": _edit("brakes one tick late", "stall", "interpolate", _AGE, f"{_AGE} + 1"),
    "no-expiry": _edit(
        "resumes after any wait", "stall", "governor", "age > m[at.LEASE] + m[at.RESUME]"
    ),
    "no-crc": _edit(
        "ignores the CRC",
        "masquerade",
        "receive",
        "low == crc.RESIDUE_LOW and high == crc.RESIDUE_HIGH",
        "True",
    ),
    "no-link-id": _edit(
        "takes any link's frames", "misaddress", "admit", "w[frame + wire.LINK_ID] != m[at.LINK]"
    ),
    "no-sequence": _edit(
        "takes repeats", "repeat", "admit", "m[wire.HEARD] - sequence & wire.WRAP < wire.HALF"
    ),
    "no-join": _edit(
        "starts a chunk anywhere",
        "rogue",
        "interpolate",
        "gap > m[j + at.JOIN] or -gap > m[j + at.JOIN]",
    ),
    "no-return": _edit("stays where it has extrapolated to", "stall", "setpoint", "left == -span"),
    "no-echo": Break(
        "takes a delayed heartbeat for a live host",
        "delay",
        (("admit", "echo = w[m[at.INCOMING] + wire.ECHO]", "echo = m[wire.TICK]"),),
    ),
    "no-heartbeat": _edit(
        "never misses its host",
        "kill",
        "watch",
        "m[wire.TICK] - m[at.ECHOED] & wire.WRAP > m[at.HEARTBEAT]",
    ),
    "any-writer": _edit(
        "lets a second host connect while armed",
        "writer",
        "admit",
        "m[wire.STATE] != wire.DISARMED and m[wire.STATE] != wire.FAULT",
    ),
    "no-noise-limit": _edit(
        "bears any noise", "flood", "watch", "noise > m[at.MAX_BAD_FRAMES] * NOISE_PER_FRAME"
    ),
    "no-estop": _edit("ignores the e-stop", "estop", "watch", "if m[at.ESTOP]:", "if False:"),
    "no-feedback": _edit("moves blind", "feedback", "watch", "age > m[at.FEEDBACK]"),
    "no-following": Break(
        "never stops for a jam",
        "jam",
        (("watch", "error <= m[j + at.FOLLOWING_ERROR]", "True"), _NO_CONTACT),
    ),
    "no-contact": Break("notices no stall", "obstacle", (_NO_CONTACT,)),
    "no-unloading": _edit(
        "stays pressed on what it hit", "obstacle", "governor", "if m[at.TOP_GEAR]:", "if False:"
    ),
    "no-push-limit": _edit(
        "pushes on until it latches", "jam", "governor", "bound_push(m)", "pass"
    ),
    "no-lateness": _edit("bears any stall", "late", "watch", "m[wire.LATENESS] > m[at.LATE]"),
    "no-latch": _edit(
        "forgets a fault at standstill", "estop", "states", "m[wire.CAUSE] >= wire.CAUSE_HEARTBEAT"
    ),
    "no-stop": _edit("ignores a STOP", "drift", "states", "armed and not m[at.STOPPED]"),
    "no-range": Break(
        "runs past the ends of its ranges",
        "rogue",
        (
            ("limit", "room = upper - position", "room = wire.MAX_POSITION - position"),
            ("limit", "room = position - lower", "room = position"),
        ),
    ),
    "no-barrier": _edit("runs into barriers", "ram", "governor", "guard(b, m)", "pass"),
    "no-swelling": _edit(
        "takes every live obstacle to stand still",
        "intrude",
        "obstacles",
        "w[given + wire.OBSTACLE_SPEED]",
        "0",
    ),
    "no-lapse": _edit("moves on old obstacles", "lapse", "obstacles", "age > b[bar.LAPSE]"),
    "no-droop": _edit(
        "guards the command alone", "ram", "barrier", "int(m[wire.STATE] == wire.BRAKE)", "1"
    ),
    "no-velocity": _edit("has no speed limit", "rogue", "limit", "step > top"),
    "no-acceleration": _edit(
        "has no acceleration limit upward", "rogue", "limit", "step > velocity + acceleration"
    ),
    "no-smoothing": _edit(
        "has no jerk limit", "rogue", "smooth", "m[j + wire.COMMAND] + whole", "position"
    ),
    "jumpy": _edit(
        "stops for a late tick within its bound",
        "late",
        "watch",
        "m[wire.LATENESS] > m[at.LATE]",
        "m[wire.LATENESS] > 0",
    ),
}


def core_sources(broken: str | None = None) -> dict[str, str]:
    """The text of each module of the core, by its short name."""
    paths = [path for path in files(CORE).iterdir() if path.name.endswith(".py")]
    sources = {path.name.removesuffix(".py"): path.read_text("utf-8") for path in paths}
    for module, old, new in BREAKS[broken].edits if broken else ():
        if sources[module].count(old) != 1:
            raise TickguardError(f"--broken {broken}: {module}.py does not hold `{old}` just once")
        sources[module] = sources[module].replace(old, new)
    return dict(sorted(sources.items()))


@cache
def core_module(broken: str | None) -> ModuleType:
    """`core.governor`, or a broken copy. The copies import each other, and leave the core be."""
    if broken is None:
        return governor
    if broken not in BREAKS:
        raise InputError(f"--broken {broken}: {suggest(broken, BREAKS)}")
    sources, copies = core_sources(broken), dict[str, ModuleType]()

    def load(module: str, *arguments: Any) -> ModuleType:
        package, _, short = module.rpartition(".")
        if package != CORE:
            return __import__(module, *arguments)
        if short not in copies:
            copy = copies[short] = ModuleType(module)
            vars(copy)["__builtins__"] = vars(builtins) | {"__import__": load}
            exec(compile(sources[short], f"<{broken}: {short}.py>", "exec"), vars(copy))
        return copies[short]

    return load(f"{CORE}.governor")
