"""The arm changes hands between a policy, a leader and a reset, in virtual time."""

from contextlib import contextmanager

import numpy as np
import pytest

import tickguard
from tests.command import check_trace
from tests.tickguard.live.test_teleop import leader_arm
from tickguard import FunctionPolicy, InputError, Policy, TickguardError
from tickguard._assembly import Assembly, Setup
from tickguard._live.takeover import FADE, Clutch
from tickguard._runs import recorded
from tickguard.app_processor.record import open_run
from tickguard.app_processor.runtime.episode import Episode
from tickguard.protocol import wire
from tickguard.protocol.robot.profile import BUILT_IN

SO = tickguard.load_profile("so101")
PAN, ROLL, GRIP = 0, 4, 5
TOP = SO.joints[PAN].max_velocity


def moved(pose, **by):
    return pose + [by.get(name, 0.0) for name in ("pan", "lift", "elbow", "flex", "roll", "grip")]


class Waving(Policy):
    """Swings the pan at up to 2.7 rad/s, and keeps what it is shown."""

    rate_hz = 30

    def __init__(self, rows=30):
        self.rows, self.seen, self.seeds = rows, [], []

    def predict(self, observation):
        self.seen.append(observation)
        times = observation.time + np.arange(self.rows) / self.rate_hz
        return np.array([moved(SO.home, pan=0.9 * np.sin(3 * time)) for time in times])

    def reset(self, seed):
        self.seeds.append(seed)


@contextmanager
def session(folder, policy=None, robot=SO, **keywords):
    setup = Setup(robot=robot, policy=policy or Waving(), virtual_time=True, **keywords)
    assembly, about = Assembly(setup), {"command": "run"}
    with recorded(assembly, assembly.open_policy, about, folder / "run", report=False) as parts:
        loop, outcome, _ = parts
        loop.connect()
        loop.arm()
        yield loop, assembly.control
        outcome |= {"ended_by": "time", "end_tick": int(loop.tick)}
        outcome["stop_confirmed"] = loop.finish()


def idle(loop, ms):
    loop.wait(lambda: False, ms)
    return loop.tick


def commands_from(folder, tick, ms):
    ticks = tickguard.open_run(folder / "run").ticks()
    return ticks.command[(ticks.tick >= tick) & (ticks.tick < tick + ms)]


@pytest.mark.parametrize("rows", [30, 1])
def test_a_takeover_brakes_at_once_and_never_turns_back(tmp_path, shared, rows):
    moments = []
    with session(tmp_path, Waving(rows), leaders="keyboard") as (loop, control):
        for wait in range(650, 1200, 110):
            moments.append(idle(loop, wait))
            control.on_keys("p")
            idle(loop, 1000)
            control.on_keys("p")
        idle(loop, 200)
    speeds = []
    for tick in moments:
        steps = np.diff(commands_from(tmp_path, tick, 1000)[:, PAN])
        speeds.append(abs(steps[0]) * 1000)
        assert np.abs(steps[100:]).max() == 0
        assert np.minimum(steps * np.sign(steps[0]), 0).sum() > -0.01
        assert np.ptp(commands_from(tmp_path, tick + 1000, 100)[:, PAN]) > 1e-3
    assert max(speeds) > 2
    summary = tickguard.open_run(tmp_path / "run").summary
    assert (summary["verdict"], control.takeovers) == ("clean", 5)
    events = [e.text for e in open_run(tmp_path / "run").events() if e.kind == "control"]
    assert events == ["operator", "policy"] * 5
    check_trace(shared, tmp_path / "run", BUILT_IN / "so101.toml")


def test_a_leader_arm_that_stands_elsewhere_moves_the_follower_only_by_its_own_steps(tmp_path):
    far = moved(SO.home, pan=-1.2, elbow=0.5, roll=1.0, grip=0.6)
    with (
        leader_arm(tmp_path, "feetech", SO, far) as (spec, calibration, _, put),
        session(tmp_path, leaders=[spec], leader_calibrations=calibration) as (loop, control),
    ):
        taken = idle(loop, 1000)
        control.take_over()
        began = idle(loop, 400)
        for step in range(1, 31):
            put(moved(far, roll=0.01 * step))
            idle(loop, 10)
        idle(loop, 200)
    assert np.ptp(commands_from(tmp_path, taken + 100, 300), axis=0).max() < 2e-3
    travel = np.ptp(commands_from(tmp_path, began, 500), axis=0)
    assert 0.3 < travel[ROLL] < 0.3 * (1 + FADE) + 0.02
    assert np.delete(travel, ROLL).max() < 2e-3
    assert np.ptp(commands_from(tmp_path, began, 50)[:, ROLL]) > 5e-3


def test_a_clutch_fades_with_travel_and_not_with_trembling_and_never_opposes_the_leader():
    random, leader = np.random.default_rng(0), moved(SO.home, pan=0.8, roll=-0.7)
    clutch = Clutch(SO, SO.home, leader)
    for _ in range(2000):
        tremble = random.uniform(-0.01, 0.01, 6)
        assert clutch.follow(leader + tremble) == pytest.approx(SO.home + tremble)
    path = leader + np.outer(0.7 * np.sin(np.linspace(0, 6 * np.pi, 900)), [1, 0, 0, 0, 1, 0])
    goals = np.array([clutch.follow(pose) for pose in path])
    gains = np.diff(goals[:, [PAN, ROLL]], axis=0) / np.diff(path[:, [PAN, ROLL]], axis=0)
    assert 1 - FADE - 1e-6 < gains.min() < gains.max() < 1 + FADE + 1e-6
    assert goals[-1] == pytest.approx(path[-1])


def test_a_closed_gripper_stays_closed_and_opens_once_the_trigger_has_been_squeezed():
    shut, wide = SO.home.copy(), SO.home.copy()
    shut[GRIP], wide[GRIP] = SO.lower[GRIP], SO.upper[GRIP]
    clutch = Clutch(SO, shut, wide)
    for pose in np.linspace(wide, shut, 50):
        assert clutch.follow(pose)[GRIP] == pytest.approx(SO.lower[GRIP])
    assert clutch.follow(wide) == pytest.approx(wide)


def test_the_keyboard_jogs_from_where_each_takeover_finds_the_arm(tmp_path):
    with session(tmp_path, leaders="keyboard") as (loop, control):
        for wait in (600, 900):
            control.on_keys("tttt")  # the policy has the arm, so these are lost
            idle(loop, wait)
            control.take_over()
            idle(loop, 200)
            before = loop.command
            for _ in range(10):
                control.on_keys("t")
                idle(loop, 30)
            idle(loop, 200)
            assert 0.15 < (loop.command - before)[ROLL] < 0.3
            assert np.abs(np.delete(loop.command - before, ROLL)).max() < 1e-4
            assert abs(before[ROLL] - SO.home[ROLL]) < 0.01
            control.hand_back()


def test_a_key_that_is_held_never_hands_back(tmp_path):
    with session(tmp_path, leaders="keyboard") as (loop, control):
        for wait in (500, 660, 30, 30, 30):
            idle(loop, wait)
            control.on_keys("P")
            assert control.who == "operator"


def test_a_function_takes_over_slowly_and_the_policy_resumes_from_what_it_then_sees(tmp_path):
    policy, goal = Waving(), moved(SO.home, pan=-1.0, roll=1.0)
    run = tickguard.run(
        SO,
        policy,
        seconds=4,
        virtual_time=True,
        out=tmp_path / "run",
        leaders=lambda _: goal,
        take_over=lambda seen: 0.5 < seen.time < 3,
    )
    start = run.summary["start_tick"]
    led = commands_from(tmp_path, start + 650, 2300)
    assert np.abs(np.diff(led, axis=0)).max() * 1000 < 0.3 * TOP
    assert led[-1] == pytest.approx(goal, abs=1e-3)
    times = np.array([seen.time for seen in policy.seen])
    assert not ((times > 0.6) & (times < 3)).any()
    resumed = policy.seen[np.argmax(times > 1)]
    assert resumed.time < 3.05
    assert resumed.state[-1, [PAN, ROLL]] == pytest.approx(goal[[PAN, ROLL]], abs=0.02)
    assert policy.seeds == [0, 1]
    assert run.summary["verdict"] == "clean"


@pytest.mark.parametrize("end", [0.7, 0.705, 0.71, 0.715])
def test_a_function_of_time_takes_over_once(tmp_path, end):
    wish = {"leaders": lambda _: SO.home, "take_over": lambda seen: 0.3 < seen.time < end}
    with session(tmp_path, **wish) as (loop, control):
        idle(loop, 1200)
    assert (control.takeovers, control.who) == (1, "policy")


def test_an_answer_that_was_under_way_at_the_takeover_is_never_sent(tmp_path):
    def late(seen):
        return np.tile(moved(SO.home, pan=float(seen.time > 0.5)), (30, 1))

    policy = FunctionPolicy(late, 30)
    wish = {"leaders": "keyboard", "take_over": lambda seen: seen.time > 0.5}
    with session(tmp_path, policy, latency_ms=80, **wish) as (loop, control):
        idle(loop, 2000)
        assert (control.who, loop.armed) == ("operator", True)
    assert np.ptp(commands_from(tmp_path, 0, 3000)[:, PAN]) < 0.01


def test_an_operator_can_take_over_from_a_policy_that_hangs(tmp_path):
    with session(tmp_path, leaders="keyboard", faults="stall@0.5") as (loop, control):
        loop.wait(lambda: loop.state[wire.CAUSE] == wire.CAUSE_LEASE, 2000)
        control.take_over()
        idle(loop, 2000)
        assert (loop.armed, loop.state[wire.STATE]) == (True, wire.TRACK)


@pytest.mark.filterwarnings("ignore:the leader failed")
def test_a_leader_that_fails_stops_the_arm_and_does_not_hand_back(tmp_path):
    def lead(seen):
        return moved(SO.home, roll=0.1) if seen.time < 0.1 else 1 / 0

    with session(tmp_path, leaders=lead) as (loop, control):
        taken = idle(loop, 1200)
        control.take_over()
        assert Episode(loop, 5).run() == "stop"
        assert "the leader failed: ZeroDivisionError" in loop.explain(loop.state)
        assert control.who == "operator"
    assert np.ptp(commands_from(tmp_path, taken + 100, 1000), axis=0).max() == 0


def test_a_takeover_of_a_stopped_arm_moves_nothing_and_lasts_into_the_next_arming(tmp_path):
    policy = Waving()
    with session(tmp_path, policy, leaders=lambda _: moved(SO.home, roll=0.3)) as (loop, control):
        idle(loop, 500)
        loop.halt()
        before, calls = loop.command, len(policy.seen)
        control.take_over()
        idle(loop, 500)
        assert (loop.command == before).all()
        loop.arm()
        idle(loop, 1500)
        assert loop.command == pytest.approx(moved(SO.home, roll=0.3), abs=1e-3)
        assert len(policy.seen) == calls


def test_a_reset_goes_slowly_holds_for_good_and_starts_the_policy_s_time_again(tmp_path):
    policy, start = Waving(), moved(SO.home, pan=-0.8, roll=0.5)
    with session(tmp_path, policy) as (loop, control):
        loop.marks.mark("start")
        began = idle(loop, 800)
        control.reset(start)
        assert loop.command == pytest.approx(start, abs=1e-4)
        assert not loop.marks.running
        calls, ended = len(policy.seen), idle(loop, 3000)
        assert (loop.armed, control.who, len(policy.seen)) == (True, "reset", calls)
        control.hand_back(seed=7)
        idle(loop, 10)
        assert Episode(loop, 0.5).run() == "time"
    steps = np.diff(commands_from(tmp_path, began + 100, ended - began - 100), axis=0)
    assert np.abs(steps).max() * 1000 < 0.11 * TOP
    assert (policy.seen[calls].time, policy.seeds[-1]) == (0, 7)
    assert tickguard.open_run(tmp_path / "run").summary["verdict"] == "clean"


def test_a_policy_whose_first_chunk_is_lost_still_takes_the_arm_from_a_hold_at_once(tmp_path):
    with session(tmp_path) as (loop, control):
        control.hold()
        idle(loop, 300)
        send, lost = loop.link.send, []

        def lose_a_chunk(kind, body=b""):
            if kind == wire.CHUNK and not lost:
                lost.append(loop.tick)
                return send(wire.CHUNK)  # which the governor refuses
            return send(kind, body)

        loop.link.send = lose_a_chunk
        control.hand_back()
        idle(loop, 1000)
    assert np.ptp(commands_from(tmp_path, lost[0], 200)[:, PAN]) > 0.01
    assert tickguard.open_run(tmp_path / "run").summary["stop_causes"] == []


def test_a_chunk_is_not_given_up_for_a_state_that_is_read_together_with_a_later_one(tmp_path):
    with session(tmp_path) as (loop, _):
        idle(loop, 500)
        receive, held = loop.link.receive, []

        def late(data, now):
            held.extend(receive(data, now))
            return [held.pop(0) for _ in range(len(held) - 2)]

        loop.link.receive = late
        idle(loop, 3000)
    assert tickguard.open_run(tmp_path / "run").summary["stop_causes"] == []


@pytest.mark.parametrize("order", ["stop", "take over"])
def test_a_reset_gives_way_and_is_not_taken_up_again(tmp_path, order):
    with session(tmp_path, leaders="keyboard") as (loop, control):
        due = idle(loop, 300) + 700

        def come_between(_):
            if loop.tick > due and come_between in loop.watchers:
                loop.watchers.remove(come_between)
                loop.link.ask(wire.STOP) if order == "stop" else control.take_over()

        loop.watchers.append(come_between)
        with pytest.raises(TickguardError, match="the reset was broken off"):
            control.reset(moved(SO.home, roll=2.0))
        idle(loop, 200)
        there = loop.command[ROLL]
        assert control.who == ("policy" if order == "stop" else "operator")
        loop.arm()
        idle(loop, 1000)
        assert loop.command[ROLL] <= there + 1e-4 < SO.home[ROLL] + 1


def test_a_reset_arms_without_the_policy_and_tells_when_a_barrier_is_in_its_way(tmp_path):
    policy = Waving()
    with session(tmp_path, policy) as (loop, control):
        loop.halt()
        calls = len(policy.seen)
        with pytest.raises(TickguardError, match="fell short, as a barrier is in the way"):
            control.reset(moved(SO.home, lift=1.3))
        assert (loop.armed, len(policy.seen)) == (True, calls)
    assert tickguard.open_run(tmp_path / "run").summary["verdict"] != "violated"


@pytest.mark.parametrize("robot", ["so101", "panda"])
def test_hands_that_change_at_random_keep_every_limit_and_latch_no_fault(tmp_path, robot):
    profile, random = tickguard.load_profile(robot), np.random.default_rng(3)

    def swing(rate, rows):
        def act(seen):
            times = seen.time + np.arange(rows)[:, None] / 30
            phases = np.arange(len(profile.joints))
            return profile.home + 0.12 * (profile.upper - profile.lower) * np.sin(
                rate * times + phases
            )

        return FunctionPolicy(act, 30)

    with session(tmp_path, swing(2, 20), profile, leaders=swing(-1.5, 1)) as (loop, control):
        for _ in range(60):
            idle(loop, random.choice([0, 2, 7, 30, 150, 400]))
            random.choice([control.take_over, control.hand_back, control.hold], p=[0.4, 0.5, 0.1])()
        assert loop.armed
    assert tickguard.open_run(tmp_path / "run").summary["problems"] == []


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"take_over": bool}, "--leader: missing"),
        ({"leaders": "joystick"}, "unknown kind"),
        ({"leaders": 3}, "should be a function, not int"),
        ({"leaders": [np.zeros, np.ones]}, "a function leads alone"),
        ({"leaders": lambda _: [0.0]}, "leader.*shape"),
        ({"leaders": "python:nowhere.py:act"}, "no such file"),
        ({"leaders": "keyboard", "take_over": "often"}, "write python:file.py:NAME"),
    ],
)
def test_a_bad_leader_is_refused_before_anything_moves(tmp_path, keywords, cause):
    with pytest.raises(InputError, match=cause):
        tickguard.run(SO, Waving(), seconds=1, virtual_time=True, out=tmp_path / "r", **keywords)
    assert not (tmp_path / "r").exists()
