from tickguard.hil.benchmarks import tick, tracking, virtual


def test_a_real_episode_is_tracked_twice_as_closely_as_by_ruckig(shared):
    result = tracking.measure(quick=True)
    assert result.details["data"] == "so101_teleop episode 0"
    assert result.ours <= min(1.0, result.peer / 2)
    assert abs(result.details["lag_ms"]) < 0.5
    assert result.details["overshoot_percent"] < 1


def test_the_tick_benchmark_times_a_governor_that_is_tracking(micropython):
    details = tick.measure(quick=True).details
    assert (details["joints"], details["ticks"] > 5000) == (8, True)
    assert details["micropython_us"] is not None


def test_the_virtual_time_benchmark_takes_its_peer_through_the_same_motion():
    details = virtual.measure(quick=True).details
    assert details["ticks"] > 10_000
    assert 0 < details["peer_error_rad"] < 0.02
