"""`stats`: failure bounds, trial counts and tails."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from tickguard.app_processor.progress import show_progress
from tickguard.commands import options as flag, output
from tickguard.protocol.errors import InputError, suggest

if TYPE_CHECKING:
    from tickguard.app_processor.stats.fit import Fit
    from tickguard.protocol.arrays import Floats

app = Typer(no_args_is_help=True, help="Work out failure bounds, trial counts and tails.")

METHODS = ("exceedances", "peaks", "maxima")
Confidence = Annotated[float, Option(help="Of the bound, between 0 and 1.")]
Failures = Annotated[int, Option(metavar="K", help="How many failed.")]
Allowed = Annotated[int, Option(metavar="K", help="How many may fail.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Write plots to this new HTML file.")]


@app.command()
def bound(
    failures: Failures,
    trials: Annotated[int | None, Option(metavar="N", help="Of so many trials.")] = None,
    hours: Annotated[float | None, Option(help="Or in so many hours of running.")] = None,
    confidence: Confidence = 0.95,
    as_json: flag.Json = False,
) -> None:
    """Bound the chance that a trial fails (Clopper-Pearson), or failures an hour (Poisson)."""
    from tickguard.app_processor.stats import bounds

    figures: dict[str, Any] = {"failures": failures, "confidence": confidence}
    if trials is not None and hours is None:
        if trials == 0:
            raise InputError("trials: should be at least 1")
        upper = bounds.upper_bound(failures, trials, confidence)
        low, high = bounds.interval(failures, trials, confidence)
        figures |= {"trials": trials, "upper": upper, "interval": [low, high]}
        claim = f"a trial fails with a chance of at most {upper:.4g}"
        claim += f" (two-sided: {low:.4g} to {high:.4g})"
    elif hours is not None and trials is None:
        figures |= {"hours": hours, "upper": bounds.rate_bound(failures, hours, confidence)}
        claim = f"there are at most {figures['upper']:.4g} failures an hour"
    else:
        raise InputError("give either --trials or --hours")
    output.show(as_json, figures, f"With {confidence * 100:g}% confidence, {claim}.")


@app.command()
def plan(
    probability: Annotated[
        float | None, Option(help="The bound to show on a trial's chance of failing.")
    ] = None,
    per_hour: Annotated[
        float | None, Option(help="Or the bound to show on failures an hour.")
    ] = None,
    failures: Allowed = 0,
    robots: Annotated[int, Option(min=1, max=10**9, help="Robots that share the hours.")] = 1,
    confidence: Confidence = 0.95,
    as_json: flag.Json = False,
) -> None:
    """Count the trials or hours that it takes to show a bound."""
    from tickguard.app_processor.stats import bounds

    figures: dict[str, Any] = {"failures": failures, "confidence": confidence}
    if probability is not None and per_hour is None:
        trials = bounds.trials_needed(probability, confidence, failures)
        figures |= {"probability": probability, "trials": trials}
        need = f"{trials:,} trials"
    elif per_hour is not None and probability is None:
        hours = bounds.exposure_needed(per_hour, confidence, failures)
        years = hours / robots / bounds.HOURS_A_YEAR
        figures |= {"per_hour": per_hour, "hours": hours, "robots": robots, "years": years}
        need = f"{hours:.4g} hours ({years:.4g} years on {robots:,} robot{'s' * (robots > 1)})"
    else:
        raise InputError("give either --probability or --per-hour")
    allowed = f"at most {failures:,} failing" if failures else "no failure"
    output.show(as_json, figures, f"{confidence * 100:g}% confidence takes {need} with {allowed}.")


@app.command()
def sequential(
    bad: Annotated[float, Option(help="A chance of failure that must be rejected.")],
    good: Annotated[float, Option(help="A lower one that should be accepted.")],
    alpha: Annotated[float, Option(help="The most chance of accepting a bad system.")] = 0.05,
    beta: Annotated[float, Option(help="The most chance of rejecting a good one.")] = 0.05,
    max_trials: Annotated[int, Option(help="After these it is inconclusive.")] = 10_000,
    failures: Failures = 0,
    trials: Annotated[int, Option(metavar="N", help="Trials so far.")] = 0,
    plot: Plot = None,
    as_json: flag.Json = False,
) -> None:
    """Design a sequential probability ratio test, and ask it whether to stop."""

    from tickguard.app_processor.report.figures import operating_plots
    from tickguard.app_processor.stats.sequential import SequentialTest

    test = SequentialTest(bad=bad, good=good, alpha=alpha, beta=beta, max_trials=max_trials)
    decision, evidence = test.decide(failures, trials), test.evidence(failures, trials)
    with show_progress("working out how the test ends"):
        if plot:
            title = f"Sequential test of {good:g} against {bad:g}"
            _write_plot(plot, title, figures=operating_plots(test))
        endings = {"good": test.operating(good), "bad": test.operating(bad)}
    figures = dataclasses.asdict(test) | {"decision": decision, "evidence": evidence}
    figures |= {"accept_at": test.accept_at, "reject_at": test.reject_at}
    figures |= {f"if_{name}": dataclasses.asdict(end) for name, end in endings.items()}
    output.show(
        as_json,
        figures,
        f"{decision}: after {trials:,} trials the evidence is {evidence + 0.0:.4g}; "
        f"accept at {test.accept_at:.4g}, reject at {test.reject_at:.4g}.",
        *(
            f"A {name} system takes {end.expected_trials:,.1f} trials on average: accepted "
            f"{end.accept:.2%}, rejected {end.reject:.2%}, inconclusive {end.inconclusive:.2%}."
            for name, end in endings.items()
        ),
    )


@app.command()
def tail(
    file: Annotated[Path, Argument(help="A CSV file with one sample a row, in order of time.")],
    column: Annotated[str, Option(help="The name of the samples' column.")],
    probability: Annotated[
        float, Option(help="The chance that one sample exceeds the level.")
    ] = 1e-6,
    method: Annotated[str, Option(help="exceedances, peaks or maxima.")] = METHODS[0],
    threshold: Annotated[float | None, Option(help="Fit what is above this.")] = None,
    run_length: Annotated[
        int | None, Option(metavar="N", help="Exceedances within N samples are one cluster.")
    ] = None,
    block: Annotated[int | None, Option(metavar="N", help="For maxima: samples a block.")] = None,
    skip: Annotated[int, Option(min=0, metavar="N", help="Leave out the first N samples.")] = 0,
    confidence: Confidence = 0.95,
    plot: Plot = None,
    as_json: flag.Json = False,
) -> None:
    """Estimate the level that a sample rarely exceeds, such as a worst latency."""

    from tickguard.app_processor.report.figures import describe_tail
    from tickguard.app_processor.stats.checks import check_probability
    from tickguard.app_processor.stats.samples import read_samples

    check_probability("probability", probability)
    check_probability("confidence", confidence)
    if method not in METHODS:
        raise InputError(f"--method {method}: no such method; {suggest(method, METHODS)}")
    if (threshold, run_length) != (None, None) if method == "maxima" else block is not None:
        raise InputError(
            "--block goes with --method maxima; --threshold and --run-length with the others"
        )
    with show_progress("fitting the tail"):
        samples = read_samples(file, column)[skip:]
        try:
            fit = _fit(samples, method, threshold, run_length, block, confidence)
            found, caveats = fit.supported_level(probability), fit.caveats(probability)
            if found is None:
                raise InputError(
                    f"{len(samples):,} samples support no level as rare as {probability:g}, as "
                    f"their tail is too heavy or too uncertain (shape {fit.shape:.2f}, largest "
                    f"{samples.max():.6g}); record more, or raise --probability"
                )
        except InputError as error:
            raise InputError(f"{file}: column '{column}': {error}") from None
        if plot:
            title = f"Tail of {column} in {file.name}"
            _write_plot(plot, title, tail=describe_tail(fit, "", probability))
    output.warn(caveats)
    empirical = fit.is_empirical(probability)
    figures = found._asdict() | {"shape": fit.shape, "shape_interval": fit.shape_interval}
    figures |= {"probability": probability, "confidence": confidence, "method": fit.method}
    figures |= {"samples": len(samples), "largest": float(samples.max()), "empirical": empirical}
    output.show(
        as_json,
        figures | fit.parameters() | {"warnings": caveats},
        f"{column} exceeds {found.level:.6g} with a chance of {probability:g} a sample "
        f"({confidence * 100:g}% interval: {found.low:.6g} to {found.high:.6g}).",
        "That is common enough to read from the samples." if empirical else fit.describe(),
    )


@app.command()
def link(
    robot: flag.Robot,
    bit_error_rate: Annotated[float, Option(help="The chance that a bit flips.")] = 1e-4,
    as_json: flag.Json = False,
) -> None:
    """Estimate how often a corrupt frame would pass the governor's CRC."""
    from tickguard.app_processor.stats.link import residual_errors
    from tickguard.protocol.robot.envelope import load_profile

    found = residual_errors(load_profile(robot), bit_error_rate)
    output.show(
        as_json,
        found.to_json(),
        f"At most {found.per_hour:.3g} corrupt frames an hour pass at a bit error rate of "
        f"{bit_error_rate:g}, and {found.worst_per_hour:.3g} at any. Assuming:",
        *(f"- {assumption}" for assumption in found.assumptions),
    )


@app.command()
def deadline(
    pass_ms: Annotated[float, Option(help="The time of one pass of the decoder.")],
    steps: Annotated[int, Option(min=1, max=10**6, help="Passes in a call.")],
    rate: Annotated[float, Option(metavar="HZ", help="Calls a second.")],
    encoder_ms: Annotated[float, Option(help="The encoder's time, once in a call.")] = 0,
    as_json: flag.Json = False,
) -> None:
    """Add up a call from quoted timings. `budget` measures one on this machine instead."""
    from tickguard.app_processor.stats.deadline import Deadline

    found = Deadline.of(encoder_ms, pass_ms, steps, rate)
    output.show(
        as_json,
        dataclasses.asdict(found),
        f"A call takes {found.latency_ms:.1f} ms of its {found.period_ms:.1f} ms: "
        f"{abs(found.spare_ms):.1f} ms {'over' if found.spare_ms < 0 else 'to spare'}.",
    )


def _fit(
    samples: "Floats",
    method: str,
    threshold: float | None,
    run_length: int | None,
    block: int | None,
    confidence: float,
) -> "Fit":
    from tickguard.app_processor.stats.tails import MaximaFit, ThresholdFit

    if method == "maxima":
        return MaximaFit(samples, block, confidence)
    return ThresholdFit(samples, threshold, run_length, confidence, peaks_only=method == "peaks")


def _write_plot(path: Path, headline: str, **content: object) -> None:
    from tickguard.app_processor.report.pages import render

    output.write_new(path, render("figures.html", headline=headline, **content))
