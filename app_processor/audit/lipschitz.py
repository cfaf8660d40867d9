"""A policy's Lipschitz bound: from its state to one row of its chunk, in the robot's units."""

from dataclasses import replace

import numpy as np

from tickguard.app_processor.audit.changes import Change, UnboundedError, matrix_of
from tickguard.app_processor.audit.graphs import follow
from tickguard.app_processor.policies.base import Observation, Policy
from tickguard.app_processor.policies.manifest import Manifest
from tickguard.app_processor.policies.mapping import JointMap
from tickguard.app_processor.policies.onnx_policy import OnnxPolicy
from tickguard.protocol.arrays import Floats
from tickguard.protocol.robot.profile import Profile

ROUNDING = 1e-6  # ONNX Runtime folds constants in float32


def lipschitz_bound(policy: Policy, profile: Profile) -> float:
    """The most that any row can move, for each unit that the state moves; both by the 2-norm.

    The state is all rows of history. Pictures and noise stay the same, whatever they are.
    `UnboundedError` says why there is no bound.
    """
    if not isinstance(policy, OnnxPolicy):
        raise UnboundedError("a policy that is not an ONNX graph")
    manifest = policy.manifest
    for applies, cause in (
        (type(policy) is not OnnxPolicy, "the choice of one tube"),
        (manifest.iterative, f"a {manifest.kind} sampler, which is not feed-forward"),
        (manifest.action.moves_tool, "the inverse kinematics of tool actions"),
        (manifest.sees_tool, "the tool's pose in the state"),
        (manifest.action.binary, "action.binary, which jumps from 0 to 1"),
    ):
        if applies:
            raise UnboundedError(cause)
    joints, signature = len(profile.joints), policy.signature
    state = Change.unit(policy.history * joints)
    example = signature.example(np.random.default_rng(0))
    seen, feeds = signature.feeds(example), policy.encode(example)
    changes = {  # an input may take the newest rows only
        key: change.take(np.arange(change.size)[-seen[key].size :])
        for key, change in _inputs(state, manifest, signature.map).items()
        if key in seen
    }
    if manifest.encoder and policy.encoder:
        outputs = policy.encoder.outputs.keys() & policy.network.model.inputs
        encoded = follow(policy.folder / manifest.encoder, feeds | seen, changes, outputs)
        changes = {key: change for key, change in changes.items() if key not in outputs} | encoded
    found = follow(policy.folder / str(manifest.model), feeds, changes, [signature.output])
    actions = found.get(signature.output, Change(int(np.prod(signature.shape))))
    return _longest_row(state, actions, policy, profile) * (1 + ROUNDING)


def _inputs(state: Change, manifest: Manifest, joint_map: JointMap) -> dict[str, Change]:
    """By key, the change of the network's numbers, [history, width]."""
    columns, history = joint_map.state_columns, joint_map.history
    count, joints = len(columns.index), state.size // history
    gains, clipped = np.zeros((columns.width, joints)), np.zeros(columns.width, bool)
    radius = np.where(columns.radius > 0, columns.radius, np.inf)
    gains[range(count), columns.index], clipped[:count] = 1 / columns.scale / radius, columns.still
    numbers = state.through(np.kron(np.eye(history), gains)).bent(np.tile(~clipped, history) * 1, 1)
    edges = np.cumsum([len(names) for names in manifest.state_inputs.values()])[:-1]
    places = np.split(np.arange(numbers.size).reshape(history, -1), edges, axis=1)
    return {
        k: numbers.take(at.ravel()) for k, at in zip(manifest.state_inputs, places, strict=True)
    }


def _longest_row(state: Change, actions: Change, policy: OnnxPolicy, profile: Profile) -> float:
    """The runtime's own map to positions is affine once its clip is taken out."""
    manifest, joints = policy.manifest, len(profile.joints)
    if manifest.action.clip:
        actions = actions.bent(0, 1)
    unclipped = manifest.model_copy(
        update={"action": manifest.action.model_copy(update={"clip": None})}
    )
    positions = JointMap(unclipped, profile, str(policy.folder)).positions
    blank, rest = np.zeros(policy.signature.shape[1:]), Observation(state=np.zeros((1, joints)))
    moved = actions.through(
        matrix_of(lambda numbers: positions(numbers.reshape(blank.shape), rest), blank.size)
    )

    def from_state(planned: Floats | None) -> Change:
        def chunk(values: Floats) -> Floats:
            return positions(
                blank, replace(rest, state=values.reshape(-1, joints), planned=planned)
            )

        return state.through(matrix_of(chunk, state.size))

    # Velocities and held joints count from the state at rest, and from the command in motion.
    chunks = [moved + from_state(planned) for planned in (None, rest.state)]
    rows = np.arange(moved.size).reshape(-1, joints)
    return max(chunk.take(row).longest() for chunk in chunks for row in rows)
