"""The policy's own process. It loads one policy and answers its parent's calls, one at a time."""

import os
import pickle
import socket
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from tickguard.app_processor.daemon.lifeline import end_with_parent
from tickguard.app_processor.policies import Observation, Policy, load_policy
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import TickguardError
from tickguard.protocol.robot.profile import Profile

NICENESS = 5  # the control loop goes first
OOM_SCORE = 800  # and when memory runs out, the kernel should end this process


class Host:
    """Its methods are the calls."""

    policy: Policy

    def load(self, spec: str, profile: Profile, options: dict[str, Any]) -> dict[str, object]:
        self.policy = load_policy(spec, profile, **options)
        return self.describe()

    def describe(self) -> dict[str, object]:
        names = ("rate_hz", "history", "horizon", "cameras")
        return {name: getattr(self.policy, name) for name in names}

    def predict(self, observation: Observation, seed: int | None) -> tuple[object, ...]:
        if seed is not None:
            self.policy.reset(seed)
        return self.policy.predict(observation), self.policy.features, self.policy.outlook

    def check_start(self, pose: Floats) -> None:
        self.policy.check_start(pose)


def main() -> None:
    os.nice(NICENESS)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text(str(OOM_SCORE))
    end_with_parent()
    host = Host()
    stream = socket.socket(fileno=int(sys.argv[1])).makefile("rwb")
    with suppress(EOFError, OSError), warnings.catch_warnings(record=True) as caught:
        while True:
            name, arguments = pickle.load(stream)
            try:
                result = getattr(host, name)(*arguments)
            except TickguardError as error:
                result = error
            except Exception as error:  # its state is unknown now, so the parent starts afresh
                result = RuntimeError(repr(error))
            stream.write(pickle.dumps((result, [str(note.message) for note in caught])))
            stream.flush()
            caught.clear()


if __name__ == "__main__":
    main()
