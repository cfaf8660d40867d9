"""A LeRobot teleoperator as the leader of `tickguard teleop`."""

import importlib
import pkgutil
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tickguard._lerobot.units import NamedJoints, lerobot_units
from tickguard._live.leaders import Leader
from tickguard.app_processor.policies import Observation
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError, describe_error, suggest
from tickguard.protocol.robot.profile import Profile


class LerobotLeader(Leader):
    """`options` are KEY=VALUE, as LeRobot's `--teleop.KEY=VALUE`. It is connected and read once."""

    def __init__(self, profile: Profile, kind: str, options: Sequence[str]) -> None:
        self._device: Any = None
        try:
            device, config = _make(kind, options)
            device.connect()
            self._device = device
            self._joints = _joints(profile, device.name, config)
            action = device.get_action()
            if not any(str(key).endswith(".pos") for key in action):
                raise InputError(f"its action has no positions of joints, only {list(action)}")
            self._joints.positions(action, profile.home)
        except BaseException as error:
            self.close()
            if not isinstance(error, Exception):
                raise
            raise InputError(f"--leader lerobot:{kind}: {describe_error(error)}") from None

    def read(self, seen: Observation, command: Floats, typed: str) -> Floats:
        return self._joints.positions(self._device.get_action(), command)

    def close(self) -> None:
        if self._device:
            with suppress(Exception):  # such as when it has been unplugged
                self._device.disconnect()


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
