"""What an evaluation's episodes show, as JSON and in words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tickguard.app_processor.evaluation.plan import Outcome, Plan, next_turn, successes
from tickguard.app_processor.stats.association import associations
from tickguard.app_processor.stats.bounds import anytime_interval, interval
from tickguard.protocol.arrays import Floats

Facts = dict[str, Any]


def summarize(plan: Plan, outcomes: Sequence[Outcome]) -> Facts:
    finished, several = next_turn(plan, outcomes) is None, len(plan.policies) > 1
    best = plan.comparison.best(successes(plan, outcomes))
    # Clopper and Pearson's interval holds only if the number of episodes was fixed beforehand.
    fixed = finished and not (several and plan.stop_early)
    return {
        "version": 1,
        "robot": plan.robot,
        "simulated": plan.simulated,
        "finished": finished,
        "rounds": outcomes[-1].round if outcomes else 0,
        "most_rounds": plan.episodes,
        "alpha": plan.alpha,
        "better": None if best is None else plan.policies[best],
        "interval": "clopper-pearson" if fixed else "anytime",
        "conditions": {name: list(ends) for name, ends in plan.conditions.items()},
        "policies": [
            {"policy": name} | _policy(plan, [o for o in outcomes if o.policy == index], fixed)
            for index, name in enumerate(plan.policies)
        ],
    }


def drawn(plan: Plan, outcomes: Sequence[Outcome]) -> dict[str, Floats]:
    """By episode, each condition and each joint's start."""
    columns = {name: [each.conditions[name] for each in outcomes] for name in plan.conditions}
    for index, joint in enumerate(plan.joints):
        columns[f"start of {joint}"] = [each.start[index] for each in outcomes]
    return {name: np.array(values) for name, values in columns.items()}


def headline(summary: Facts) -> tuple[str, str]:
    """The finding, and a sentence on what it rests on."""
    policies, rounds, most = summary["policies"], summary["rounds"], summary["most_rounds"]
    if not summary["finished"]:
        return "Unfinished", f"It is at round {rounds} of {most}. The same command resumes it."
    if len(policies) == 1:
        (only,) = policies
        said = f"{only['policy']} succeeded in {only['successes']} of {only['episodes']} episodes"
        return said, f"Its rate of success is {rate_text(only)}, with 95% confidence."
    if summary["better"] is not None:
        chance = f"A policy is named wrongly with a chance of at most {100 * summary['alpha']:g}%."
        return f"{summary['better']} is better", f"It took {rounds} matched starts. {chance}"
    why = "More episodes may show one."
    if rounds < most:
        why = f"One was unlikely to come by {most}; --no-stop-early runs them all."
    return "No policy was shown to be the best", f"No clear lead in {rounds} matched starts. {why}"


def rate_text(policy: Facts) -> str:
    return f"{policy['low']:.0%} to {policy['high']:.0%}"


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def finding_text(finding: Facts) -> str:
    return (
        f"{finding['direction']} {finding['condition']}: a mean of {finding['in_failures']:.3g}, "
        f"against {finding['in_successes']:.3g} in the successes (p = {finding['p']:.2g})"
    )


def _policy(plan: Plan, outcomes: list[Outcome], fixed: bool) -> Facts:
    times = [each.seconds for each in outcomes if each.success]
    low, high = (interval if fixed else anytime_interval)(len(times), len(outcomes))
    stops = Counter(cause for each in outcomes for cause in each.stops)
    causes = Counter(each.cause or "takeover" for each in outcomes if not each.success)
    spread = np.percentile(times, [0, 50, 100]).round(3).tolist() if times else [None] * 3
    return {
        "episodes": len(outcomes),
        "successes": len(times),
        "low": low,
        "high": high,
        "seconds": dict(zip(("least", "median", "most"), spread, strict=True)),
        "failure_causes": dict(causes.most_common()),
        "stops": stops.total(),
        "stop_causes": dict(stops.most_common()),
        "takeovers": sum(each.takeovers for each in outcomes),
        "holds": sum(each.holds for each in outcomes),
        "aided": sum(each.reached and not each.success for each in outcomes),
        "failures_share": _shared(plan, outcomes),
    }


def _shared(plan: Plan, outcomes: list[Outcome]) -> list[Facts]:
    """Over all policies and conditions, any finding is false with a chance of at most alpha."""
    failed = np.array([not each.success for each in outcomes])
    if failed.all() or not failed.any():
        return []
    columns = drawn(plan, outcomes)
    signs, chances = associations(np.column_stack(list(columns.values())), failed)
    found = [
        {
            "condition": name,
            "direction": "higher" if sign > 0 else "lower",
            "in_failures": float(values[failed].mean()),
            "in_successes": float(values[~failed].mean()),
            "p": float(chance),
        }
        for (name, values), sign, chance in zip(
            columns.items(), signs, chances * len(plan.policies), strict=True
        )
        if chance <= plan.alpha
    ]
    return sorted(found, key=lambda finding: str(finding["condition"]))
