"""A LeRobot teleoperator as a leader."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from tickguard._lerobot.units import NamedJoints, lerobot_units
from tickguard._live.leaders import KeyboardLeader, Leader
from tickguard._live.tool_jog import ToolJog
from tickguard.app_processor.policies import Observation
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, describe_error, suggest
from tickguard.protocol.robot.profile import Profile

Action = dict[Any, Any]
Convert = Callable[[Observation, Floats, Action], Floats]
OPENING = {0: -1, 2: 1}  # by LeRobot's GripperAction; 1 is to stay
PHONE_SCALE = 0.5  # metres of the tool for one of the phone


class LerobotLeader(Leader):
    """`options` are KEY=VALUE, as LeRobot's `--teleop.KEY=VALUE`. It is connected and read once."""

    def __init__(self, profile: Profile, kind: str, options: Sequence[str], rate_hz: float) -> None:
        self._device: Any = None
        self._jog: KeyboardLeader | ToolJog | None = None
        try:
            device, config = _make(kind, options)
            device.connect()
            self._device = device
            self._convert = self._converter(profile, config, device.get_action(), rate_hz)
        except BaseException as error:
            self.close()
            if not isinstance(error, Exception):
                raise
            raise InputError(f"--leader lerobot:{kind}: {describe_error(error)}") from None

    def read(self, seen: Observation, command: Floats, typed: str) -> Floats:
        return self._convert(seen, command, self._device.get_action())

    def begin_again(self) -> None:
        if self._jog:
            self._jog.begin_again()

    def _converter(self, profile: Profile, config: Any, first: Action, rate_hz: float) -> Convert:
        if config.type == "keyboard":
            keys = self._jog = KeyboardLeader(profile)
            self.advice = keys.advice
            return lambda seen, command, held: keys.read(seen, command, _letters(held))
        if config.type == "phone":
            from lerobot.teleoperators.phone.phone_processor import MapPhoneActionToRobotAction

            axes = MapPhoneActionToRobotAction(platform=config.phone_os)
            self._jog = ToolJog(profile, rate_hz)
            return partial(_by_phone, self._jog, axes.action)
        if "delta_x" in first:
            self._jog = ToolJog(profile, rate_hz)
            return partial(_by_stick, self._jog)
        if not any(str(key).endswith(".pos") for key in first):
            raise InputError(f"its action moves neither joints nor a tool: it has {list(first)}")
        joints = _joints(profile, self._device.name, config)
        joints.positions(first, profile.home)
        return lambda _, command, action: joints.positions(action, command)

    def close(self) -> None:
        if self._device:
            with suppress(Exception):  # such as when it has been unplugged
                self._device.disconnect()


def _letters(held: Action) -> str:
    return "".join(key for key in held if isinstance(key, str) and len(key) == 1)


def _by_stick(jog: ToolJog, seen: Observation, command: Floats, action: Action) -> Floats:
    stick = [action[f"delta_{axis}"] for axis in "xyz"]
    return jog.push(seen, command, stick, OPENING.get(action.get("gripper", 1), 0))


def _by_phone(
    jog: ToolJog, axes: Callable[[Action], Action], seen: Observation, command: Floats, pose: Action
) -> Floats:
    action = axes(dict(pose)) if pose else {"enabled": False, "gripper_vel": 0}  # not tracked
    offset = None
    if action["enabled"]:
        offset = [PHONE_SCALE * action[f"target_{axis}"] for axis in "xyz"]
        offset += [action[f"target_w{axis}"] for axis in "xyz"]
    return jog.carry(seen, command, offset, action["gripper_vel"])


def _make(kind: str, options: Sequence[str]) -> tuple[Any, Any]:
    try:
        import draccus
        from lerobot import teleoperators
        from lerobot.utils.import_utils import register_third_party_plugins
    except ImportError:
        raise InputError("it needs LeRobot; install tickguard in LeRobot's environment") from None
    for module in pkgutil.iter_modules(teleoperators.__path__, f"{teleoperators.__name__}."):
        with suppress(ImportError):  # each registers its types, and some need an extra
            importlib.import_module(module.name)
    register_third_party_plugins()
    known = teleoperators.TeleoperatorConfig.get_known_choices()
    if kind not in known:
        raise InputError(f"LeRobot has no such teleoperator; {suggest(kind, known)}")
    values: dict[str, Any] = {}
    for option in options:
        key, equals, text = option.partition("=")
        if not equals:
            raise InputError(f"--leader-option {option}: write KEY=VALUE")
        *outer, name = key.split(".")
        table = values
        for part in outer:
            table = table.setdefault(part, {})
        table[name] = draccus.cfgparsing.parse_string(text)
    try:
        config = draccus.decode(known[kind], values)
    except draccus.utils.DraccusException as error:
        raise InputError(f"--leader-option: {' '.join(str(error).split())}") from None
    return teleoperators.make_teleoperator_from_config(config), config


def _joints(profile: Profile, name: str, config: Any) -> NamedJoints:
    arms = [getattr(config, f"{side}_arm_config", config) for side in ("left", "right")]
    degrees = {getattr(arm, "use_degrees", None) for arm in arms}
    if len(degrees) > 1:
        raise InputError("use_degrees: it has to be the same for both arms")
    return NamedJoints(profile, lerobot_units(name, degrees.pop(), profile, ()))
