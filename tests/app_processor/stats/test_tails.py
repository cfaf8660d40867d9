import json
import math

import numpy as np
import pandas as pd
import pytest
from pyextremes import EVA
from scipy import optimize, stats

from tests.command import tickguard
from tickguard.app_processor.report.figures import fit_tail, sequential_plot
from tickguard.app_processor.report.pages import render
from tickguard.app_processor.stats import clusters
from tickguard.app_processor.stats.sequential import SequentialTest
from tickguard.app_processor.stats.tails import MaximaFit, ThresholdFit
from tickguard.protocol.errors import InputError


@pytest.mark.parametrize("model", [ThresholdFit, MaximaFit])
@pytest.mark.parametrize(
    ("law", "shape"),
    [(stats.expon(100, 20), 0), (stats.pareto(3), 1 / 3), (stats.genpareto(-0.3, -5, 1e-3), -0.3)],
)
def test_fits_recover_known_distributions(model, law, shape):
    random = np.random.default_rng(0)
    fits = [model(law.rvs(size=30_000, random_state=random)) for _ in range(7)]
    assert np.mean([fit.shape for fit in fits]) == pytest.approx(shape, abs=0.1)
    assert sum(fit.shape_interval[0] < shape < fit.shape_interval[1] for fit in fits) >= 5
    for chance in (0.1, 1e-4, 1e-5):
        levels, lows, highs = np.array([fit.level(chance) for fit in fits]).T
        assert np.median(levels) == pytest.approx(law.isf(chance), rel=0.25)
        assert ((lows < law.isf(chance)) & (law.isf(chance) < highs)).sum() >= 5
    assert sum(bool(fit.caveats(1e-4)) for fit in fits) <= 1


def test_a_hard_bound_is_found():
    fit = ThresholdFit(np.random.default_rng(0).uniform(0, 7, 20_000))
    assert fit.level(1e-9) == pytest.approx((7, 7, 7), abs=0.02)
    assert any("ends abruptly" in doubt for doubt in fit.caveats(1e-9))


@pytest.mark.parametrize("repeats", [1, 5])
def test_intervals_cover_the_truth_even_where_samples_come_in_bursts(repeats):
    law, random = stats.genpareto(0.2), np.random.default_rng(repeats)
    fits = [ThresholdFit(np.repeat(law.rvs(3000, random_state=random), repeats)) for _ in range(40)]
    covered = [low < law.isf(1e-4) < high for _, low, high in (fit.level(1e-4) for fit in fits)]
    assert sum(covered) >= 35
    assert np.mean([fit.exceedances / fit.clusters for fit in fits]) == pytest.approx(repeats, 0.25)


def test_the_interval_is_that_of_the_profile_likelihood():
    fit = MaximaFit(stats.gumbel_r.rvs(size=80, random_state=2), block=1)
    gumbel = -math.log(-math.log1p(-0.01))

    def least_cost(level):
        def cost(point):
            scale, shape = point
            location = level - scale * math.expm1(shape * gumbel) / shape
            return min(stats.genextreme.nnlf((-shape, location, scale), fit.samples), 1e9)

        return optimize.minimize(cost, (1, 0.1), method="Nelder-Mead").fun

    best, low, high = map(least_cost, fit.level(0.01))
    assert 2 * (np.array([low, high]) - best) == pytest.approx(3.841, rel=0.02)


@pytest.fixture(params=["idle", "cpu_stress"])
def latency(shared, request):
    """In microseconds, with each millisecond as a second: pyextremes counts in whole ones."""
    path = shared / "data" / "latency_rpi4" / f"{request.param}.txt"
    values = np.loadtxt(path, skiprows=1, usecols=2) / 1000
    return values, EVA(pd.Series(values, pd.date_range("2000", periods=len(values), freq="s")))


def their_level(oracle, samples):
    return oracle.get_return_value(samples, return_period_size="1s")[0]


def test_peaks_agree_with_pyextremes_on_a_real_loop(latency):
    values, oracle = latency
    fit = ThresholdFit(values, peaks_only=True)
    oracle.get_extremes("POT", threshold=fit.threshold, r=f"{fit.run}s")
    oracle.fit_model(distribution="genpareto")
    assert oracle.extremes.tolist() == fit.extremes.tolist()
    assert fit.shape == pytest.approx(oracle.model.fit_parameters["c"], abs=1e-3)
    for samples in (1e3, 1e4, 1e6):
        assert fit.level(1 / samples).level == pytest.approx(their_level(oracle, samples), rel=1e-3)


def test_maxima_agree_with_pyextremes_on_a_real_loop(latency):
    values, oracle = latency
    fit = MaximaFit(values, block=500)
    oracle.get_extremes("BM", block_size="500s")
    oracle.fit_model(distribution="genextreme")
    assert oracle.extremes.tolist() == fit.extremes.tolist()
    assert fit.shape == pytest.approx(-oracle.model.fit_parameters["c"], abs=1e-3)
    for blocks in (10, 1000):  # ours is the chance of one sample, and theirs of one block
        chance = -math.expm1(math.log1p(-1 / blocks) / (500 * fit.index))
        assert fit.level(chance).level == pytest.approx(their_level(oracle, blocks * 500), rel=1e-3)


def test_the_default_fit_covers_what_the_real_loop_did(latency):
    values, _ = latency
    fit = ThresholdFit(values[1:])  # the first cycle is the start-up
    for chance in (1e-2, 1e-3, 1e-4):
        _, low, high = fit.level(chance)
        assert low < np.quantile(values, 1 - chance) < high


def test_an_outlier_and_a_long_reach_are_doubted():
    samples = np.append(np.random.default_rng(0).normal(size=50_000), 40)
    caveats = " ".join(ThresholdFit(samples).caveats(1e-9))
    assert "the largest sample, 40," in caveats
    assert "further out than the samples" in caveats


def test_a_heavy_tail_that_the_samples_stop_short_of_is_doubted():
    heavy = np.random.default_rng(0).pareto(0.8, 100_000)
    (only,) = ThresholdFit(heavy).caveats(1e-5)
    assert "too heavy to have a mean" in only
    capped = heavy[heavy < 3000]
    assert "probably too high" in " ".join(ThresholdFit(capped).caveats(1e-5))


def test_the_mean_excess_of_an_exponential_is_level():
    samples = np.random.default_rng(0).exponential(3, 50_000)
    _, means, errors = clusters.mean_residual_life(samples)
    assert (np.abs(means - 3) < 4 * errors).all()


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.ones(5000), "in 0 separate clusters"),
        (np.arange(5000.0), "in 1 separate clusters"),
        (np.random.default_rng(0).poisson(2, 50_000), "measure more finely"),
        (np.array([1, math.inf]), "not a number within"),
    ],
)
def test_what_cannot_be_fitted_is_refused(samples, message):
    with pytest.raises(InputError, match=message):
        ThresholdFit(samples)
    assert message in fit_tail(samples, "ms").notes[0]


def test_a_users_text_stays_text_in_the_plots():
    samples = np.random.default_rng(0).exponential(size=2000)
    page = render("figures.html", headline="<u>", tail=fit_tail(samples, "</script><u>"))
    assert page.partition("</main>")[0].count("</script>") == 2
    assert "<u>" not in page.partition("</main>")[0]


def test_the_sequential_plot_steps_at_each_failure():
    plot = sequential_plot(SequentialTest(bad=0.5, good=0.1), [False, True, False])
    assert (plot["traces"][-1]["x"], plot["traces"][-1]["y"]) == ([0, 2, 3], [0, 1, 1])


def test_the_command_reads_a_spreadsheets_file_and_overwrites_nothing(tmp_path):
    samples = np.random.default_rng(0).exponential(size=5000).round(6)
    rows = "".join(f"{row};{value:.6f}\r\n".replace(".", ",") for row, value in enumerate(samples))
    (tmp_path / "log.csv").write_text(f"Loop test\r\n\r\nrow;Latency\r\n{rows}", "utf-8-sig")
    command = ("stats", "tail", tmp_path / "log.csv", "--column", "latency", "--probability", 1e-4)
    found = json.loads(tickguard(*command, "--plot", tmp_path / "plot.html", "--json").stdout)
    fit = ThresholdFit(samples)
    assert [found[key] for key in ("level", "low", "high")] == pytest.approx(fit.level(1e-4))
    assert found["shape"] == pytest.approx(fit.shape)
    assert "mean residual life" in (tmp_path / "plot.html").read_text()
    assert "File exists" in tickguard(*command, "--plot", tmp_path / "log.csv", status=2).stderr


@pytest.mark.parametrize(
    ("words", "key", "value"),
    [
        ("bound --failures 0 --trials 10000", "upper", 1 - 0.05**1e-4),
        ("plan --per-hour 1e-9 --robots 1000", "years", 341.98),
        (
            "sequential --bad 0.01 --good 0.001 --trials 332",
            "evidence",
            332 * math.log(0.999 / 0.99),
        ),
        ("link --robot so101", "latches", True),
    ],
)
def test_the_other_commands(words, key, value):
    found = json.loads(tickguard("stats", *words.split(), "--json").stdout)
    assert found[key] == pytest.approx(value, rel=1e-4)


def test_the_command_gives_no_level_that_the_samples_cannot_support(tmp_path):
    samples = np.random.default_rng(0).pareto(0.6, 10_000)
    np.savetxt(tmp_path / "log.csv", samples, header="x", comments="")
    command = ("stats", "tail", tmp_path / "log.csv", "--column", "x")
    assert "support no level as rare as 1e-06" in tickguard(*command, status=2).stderr
    found = json.loads(tickguard(*command, "--probability", 1e-3, "--json").stdout)
    assert (found["empirical"], found["level"]) == (True, np.quantile(samples, 0.999))
