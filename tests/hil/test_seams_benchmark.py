from tickguard.hil.benchmarks import seams
from tickguard.hil.pillar.task import Crossing, Verdict
from tickguard.protocol.robot.envelope import Envelope, load_profile


def test_at_200_ms_guidance_keeps_a_route_and_beats_waiting():
    envelope = Envelope(load_profile("so101"))
    guided, naive, waiting = (
        seams.summary(seams.run_episodes(envelope, method, 200, range(count)))
        for method, count in (("guided", 8), ("naive", 8), ("synchronous", 2))
    )
    assert (guided["success"], guided["flips_per_episode"]) == (100, 0)
    assert naive["flips_per_episode"] > 0 or naive["success"] < 100
    assert guided["time_to_goal_s"] < waiting["time_to_goal_s"]


def test_an_arrival_with_contact_is_no_success_and_neither_is_being_stuck():
    verdicts = [
        Verdict((Crossing("inner", 2.0, 0),), 0.03),
        Verdict((Crossing("outer", 4.0, 3),), -0.01),
        Verdict((), 0.01),
        Verdict((), -0.01),
    ]
    assert seams.summary(verdicts) == {
        "success": 25,
        "contacts": 2,
        "arrived": 2,
        "time_to_goal_s": 3,
        "flips_per_episode": 1.5,
    }
