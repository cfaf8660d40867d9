"""An openpi server as a policy."""

import os
import re
import warnings
from typing import Any

import numpy as np

from tickguard.app_processor.policies.base import InspectedPolicy, Observation, Policy, stacked
from tickguard.app_processor.policies.images import frames
from tickguard.app_processor.policies.manifest import MAX_HORIZON, Camera, Manifest
from tickguard.app_processor.policies.mapping import JointMap
from tickguard.app_processor.policies.openpi_codec import decode, encode
from tickguard.app_processor.policies.remote import RefusedError, WebSocketClient
from tickguard.protocol.arrays import Floats
from tickguard.protocol.config.tables import check_table
from tickguard.protocol.errors import InputError, TickguardError, suggest
from tickguard.protocol.robot.profile import Profile
from tickguard.protocol.robot.units import is_gripper

KEY_VARIABLE = "OPENPI_API_KEY"
GREETING_TIMEOUT_S = 10.0
FIRST_CALL_TIMEOUT_S = 120.0
"""JAX compiles the model during the first call."""
ASSUMED_RATE_HZ = 30
ALOHA_JOINTS, ALOHA_RATE_HZ = 14, 50
IMAGE_SIZE = (224, 224)


def load(url: str, manifest: Manifest | None, profile: Profile, source: str) -> Policy:
    """Connect to `url`. Without a manifest the server is assumed to share the robot's joints."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE}: holds characters that an HTTP header cannot carry")
    remote = WebSocketClient(url, {"Authorization": f"Api-Key {key}"} if key else {})
    try:
        metadata = _read_metadata(remote, has_key=bool(key))
        if manifest is not None:
            return OpenpiPolicy(remote, manifest, profile, source)
        manifest = _assumed_manifest(remote.name, metadata, profile)
        return OpenpiPolicy(remote, manifest, profile, remote.name, all_cameras=True)
    except BaseException:
        remote.close()
        raise


class OpenpiPolicy(InspectedPolicy):
    """A failed call raises `TickguardError`; the next one connects again."""

    def __init__(
        self,
        remote: WebSocketClient,
        manifest: Manifest,
        profile: Profile,
        source: str,
        *,
        all_cameras: bool = False,
    ) -> None:
        self._remote, self._manifest, self._source = remote, manifest, source
        self._map = JointMap(manifest, profile, source)
        self.velocity_joints = self._map.velocity_joints
        self._all_cameras, self._has_predicted = all_cameras, False
        self.rate_hz, self.history = manifest.rate_hz, self._map.history
        self.cameras = tuple(camera.name for camera in manifest.cameras)
        if manifest.horizon is not None:
            self.horizon = manifest.horizon - manifest.action.first_row

    def predict(self, observation: Observation) -> Floats:
        chunk = self._map.positions(self._ask(encode(self._request(observation))), observation)
        if not self._has_predicted:
            self._map.check_chunk()
        self._has_predicted, self.horizon, self.note = True, len(chunk), self._map.note
        self.moves_tool, self.way = self._map.moves_tool, self._map.way
        return chunk

    def sample(self, observation: Observation, count: int) -> Floats:
        request = encode(self._request(observation))
        return stacked(lambda: self._map.shares(self._ask(request)), count)

    def check_start(self, pose: Floats) -> None:
        self._map.check_start(pose)

    def close(self) -> None:
        self._remote.close()

    def _ask(self, request: bytes) -> Floats:
        timeout_s = self._manifest.timeout_s
        if not self._has_predicted:
            timeout_s = max(timeout_s, FIRST_CALL_TIMEOUT_S)
        return self._actions(self._remote.request(request, timeout_s))

    def _request(self, observation: Observation) -> dict[str, Any]:
        stacks: dict[str, Any] = self._map.state(observation)
        for camera in self._cameras(observation):
            stacks[camera.input] = frames(camera, observation, self.history)
        flat = {key: stack if self.history > 1 else stack[0] for key, stack in stacks.items()}
        if observation.task:
            flat[self._manifest.inputs.task] = observation.task
        request: dict[str, Any] = {}
        for key, value in flat.items():
            # Nesting is written with brackets, as servers use dots and slashes in flat keys.
            if nested := re.fullmatch(r"([^\[\]]+)\[([^\[\]]+)\]", key):
                if nested[1] in flat:
                    raise InputError(f"{self._source}: the keys '{nested[1]}' and '{key}' clash")
                request.setdefault(nested[1], {})[nested[2]] = value
            else:
                request[key] = value
        return request

    def _cameras(self, observation: Observation) -> list[Camera]:
        if self._all_cameras:
            return [
                Camera(name=name, key=f"images[{name}]", size=IMAGE_SIZE, dtype="uint8", fit="pad")
                for name in observation.images
            ]
        return [
            camera
            if "dtype" in camera.model_fields_set or camera.mean
            else camera.model_copy(update={"dtype": "uint8"})
            for camera in self._manifest.cameras
        ]

    def _actions(self, packed: bytes) -> Floats:
        reply, key = _decode_map(packed, self._remote), self._manifest.action.key or "actions"
        if key not in reply:
            others = [f"{name!r:.40}".strip("'") for name in list(reply)[:20]]
            hint = f"; {suggest(key, others)}" if others else ""
            raise InputError(f"{self._source}: action: key: the reply has no '{key}'{hint}")
        try:
            actions = np.asarray(reply[key], dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{self._source}: the reply's '{key}' are not numbers") from None
        rows, horizon = len(actions) if actions.ndim == 2 else None, self._manifest.horizon
        if rows is not None and (rows > MAX_HORIZON or horizon not in (None, rows)):
            raise InputError(
                f"{self._source}: horizon: {horizon or f'at most {MAX_HORIZON}'}, "
                f"but the server's actions have {rows} rows"
            )
        return actions


def _read_metadata(remote: WebSocketClient, *, has_key: bool) -> dict[Any, Any]:
    try:
        return _decode_map(remote.greet(GREETING_TIMEOUT_S), remote)
    except RefusedError as error:
        advice = "the server refuses the key in" if has_key else "put the server's API key in"
        raise InputError(f"{error}; {advice} the variable {KEY_VARIABLE}") from None
    except TickguardError as error:
        raise InputError(str(error)) from None


def _decode_map(packed: bytes, remote: WebSocketClient) -> dict[Any, Any]:
    try:
        message = decode(packed)
    except TickguardError as error:
        raise TickguardError(f"{remote.name}: {error}") from None
    if not isinstance(message, dict):
        raise TickguardError(f"{remote.name}: not an openpi message (no map)")
    return message


def _assumed_manifest(name: str, metadata: dict[Any, Any], profile: Profile) -> Manifest:
    rate_hz = metadata.get("rate_hz", metadata.get("fps"))
    keys = {"kind": "openpi", "url": name, "rate_hz": rate_hz, "joints": profile.names}
    if rate_hz is None:
        # openpi's own servers state no rate. Those for a real ALOHA state its reset pose.
        if "reset_pose" in metadata or len(profile.joints) == ALOHA_JOINTS:
            keys |= _aloha_keys(profile)
            units = "as ALOHA's: radians, and grippers from 0 to 1, in the robot's order"
        else:
            keys["rate_hz"], units = ASSUMED_RATE_HZ, "as positions in the robot's order and units"
        warnings.warn(
            f"{name}: the server states no rate; its actions are played at {keys['rate_hz']} Hz, "
            f"{units}. A policy.toml can say otherwise",
            stacklevel=3,
        )
    return check_table(keys, Manifest, f"{name}: the server's metadata")


def _aloha_keys(profile: Profile) -> dict[str, Any]:
    return {
        "rate_hz": ALOHA_RATE_HZ,
        "units": ["rad" if joint.unit == "deg" else joint.unit for joint in profile.joints],
        "zero_to_one": {
            j.name: j.travel or (j.min, j.max) for j in profile.joints if is_gripper(j)
        },
    }
