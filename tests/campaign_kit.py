"""Plans and examiners for the tests of campaigns."""

from tests.kit import profile_of
from tickguard.hil.campaign.folder import profile_text
from tickguard.hil.campaign.plan import Plan
from tickguard.hil.campaign.scenario import Trial
from tickguard.hil.campaign.subject import TrialRunner, describe
from tickguard.hil.faults.kinds import kinds_for


def plan_of(profile=None, *, governor="python", broken=None, policy=None, **fields):
    profile = profile or profile_of()
    subject, board = describe(profile, governor, None, broken, policy)
    fields = {"seed": 0, "trials": 200, "kinds": tuple(kinds_for(profile))} | fields
    return Plan(profile=profile, subject=subject, board=board, **fields)


def trial_of(*faults, seconds=0.6, **fields):
    return Trial(seconds=seconds, faults=faults, **fields)


def run_one(trial, profile=None, **subject):
    return TrialRunner(plan_of(profile, **subject)).run(1, trial)


def profile_file(folder, profile=None):
    path = folder / "arm.toml"
    path.write_text(profile_text(profile or profile_of()))
    return path
