"""Loading a policy from its name, folder or URL."""

from pathlib import Path

from tickguard.app_processor.policies import python_file
from tickguard.app_processor.policies.base import Policy
from tickguard.app_processor.policies.function import FunctionPolicy
from tickguard.app_processor.policies.manifest import FILE_NAME, Manifest, read_manifest
from tickguard.app_processor.policies.seams import steadied, with_seams
from tickguard.protocol.config.files import expand_home
from tickguard.protocol.config.python_files import is_python
from tickguard.protocol.errors import InputError, suggest
from tickguard.protocol.robot.envelope import load_profile
from tickguard.protocol.robot.profile import Profile

DEMO_ROBOT = "so101"
DEMOS = {
    "demo": Path(__file__).with_name("demo") / "diffusion",
    "demo-flow": Path(__file__).with_name("demo") / "flow",
}


def load_policy(
    policy: str | Path | Policy,
    robot: str | Path | Profile,
    *,
    device: str = "cpu",
    steps: int | None = None,
    seams: str | None = None,
    int8: bool = False,
    threads: int = 1,
) -> Policy:
    """Load `demo`, `demo-flow`, a folder, a LeRobot checkpoint, a URL or `python:FILE:NAME`.

    The options are the flags of `tickguard run`; `steps` and `seams` override the manifest's. A
    `Policy` is returned as it is, unless `seams` or a function's `mode` needs a wrapper.
    Close what you load.
    """
    profile, seams = load_profile(robot), seams and seams.strip().lower()
    if is_python(policy):
        if steps is not None or int8:
            raise InputError(f"{policy}: --steps and --int8 are for networks in a policy folder")
        policy = python_file.load(str(policy))
    if isinstance(policy, Policy):
        mapped = policy.for_robot(profile) if isinstance(policy, FunctionPolicy) else policy
        return (
            mapped if seams in (None, "", "none") else with_seams(steadied(mapped, profile), seams)
        )
    if not isinstance(policy, str | Path):
        raise InputError(
            f"policy: should be a name, a path or a Policy, not {type(policy).__name__}; "
            "wrap a function as FunctionPolicy(fn, rate_hz)"
        )
    if not 1 <= threads <= 64:
        raise InputError(f"threads: should be 1 to 64, not {threads}")
    if _is_url(policy) or _is_bare_checkpoint(policy):
        loaded = _load_external(policy, None, profile, device, steps, int8)
        return with_seams(loaded, seams or "blend")
    path = _manifest_path(policy, profile)
    manifest = read_manifest(path)
    method = seams or manifest.seams or ("guide" if manifest.iterative else "blend")
    guided = method == "guide" and manifest.iterative
    seaming = method, manifest.seam_rows, manifest.ensemble_decay
    if manifest.kind in ("openpi", "lerobot"):
        loaded = _load_external(path, manifest, profile, device, steps, int8)
        return with_seams(loaded, *seaming)

    from tickguard.app_processor.forecasting.tubes.manifest import FILE_NAME as TUBES
    from tickguard.app_processor.forecasting.tubes.policy import TubePolicy
    from tickguard.app_processor.policies.onnx_policy import OnnxPolicy

    kind = TubePolicy if path.with_name(TUBES).exists() else OnnxPolicy
    loaded = kind(
        path,
        manifest,
        profile,
        device=device,
        steps=steps,
        guided=guided,
        int8=int8,
        threads=threads,
    )
    return loaded if guided else with_seams(loaded, *seaming)


def folder_of(policy: object) -> Path | None:
    """The user's folder that `policy` names, if it names one."""
    if not isinstance(policy, str | Path) or is_python(policy) or _is_url(policy):
        return None
    if isinstance(policy, str) and policy.lower() in DEMOS:
        return None
    path = expand_home(policy)
    return path.parent if path.suffix.lower() == ".toml" and path.is_file() else path


def _is_url(spec: str | Path) -> bool:
    return str(spec).lower().startswith(("ws://", "wss://"))


def _is_bare_checkpoint(spec: str | Path) -> bool:
    from tickguard.app_processor.lerobot.checkpoint import is_checkpoint

    folder = expand_home(spec)
    return spec not in DEMOS and is_checkpoint(folder) and not (folder / FILE_NAME).exists()


def _load_external(
    spec: str | Path,
    manifest: Manifest | None,
    profile: Profile,
    device: str,
    steps: int | None,
    int8: bool,
) -> Policy:
    """An openpi server or a LeRobot checkpoint. With a `manifest`, `spec` is that file's path."""
    if int8:
        raise InputError(f"{spec}: int8 is for ONNX graphs; `tickguard import` makes them")
    if manifest.kind == "openpi" if manifest else _is_url(spec):
        from tickguard.app_processor.policies import openpi

        if steps is not None:
            raise InputError("steps: a server does its own sampling; set the steps there")
        return openpi.load(str(manifest.url if manifest else spec), manifest, profile, str(spec))
    from tickguard.app_processor.lerobot import torch_adapter

    folder = expand_home(spec)
    if manifest:
        folder = folder.parent / expand_home(str(manifest.model))
    return torch_adapter.load(folder, manifest, profile, device=device, steps=steps)


def _manifest_path(spec: str | Path, profile: Profile) -> Path:
    # A run folder called `demo` must not hide the shipped policy; `./demo` names the folder.
    if isinstance(spec, str) and spec.lower() in DEMOS:
        folder = DEMOS[spec.lower()]
        if set(read_manifest(folder).joints) != set(profile.names):
            raise InputError(
                f"policy: '{spec}' was trained for robot {DEMO_ROBOT}, "
                f"and '{profile.name}' has other joints"
            )
        return folder / FILE_NAME
    path = expand_home(spec)
    if not path.exists():
        raise InputError(
            f"{spec}: no such policy folder, and not a shipped policy; {suggest(str(spec), DEMOS)}"
        )
    if path.is_dir():
        if not (path / FILE_NAME).exists():
            raise InputError(f"{spec}: the folder has no {FILE_NAME}")
        return path / FILE_NAME
    if path.suffix.lower() != ".toml":
        raise InputError(f"{spec}: not a policy; give the folder that holds {FILE_NAME}")
    return path
