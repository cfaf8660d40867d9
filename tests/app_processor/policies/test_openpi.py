import shutil
import socket
import ssl
import subprocess
import threading
import time
from pathlib import Path

import msgpack
import numpy as np
import pytest
from websockets.sync.server import serve

from tests.openpi_server import OpenpiServer
from tickguard.app_processor.policies import openpi
from tickguard.app_processor.policies.base import Observation
from tickguard.app_processor.policies.loading import load_policy
from tickguard.app_processor.policies.openpi_codec import encode
from tickguard.app_processor.policies.remote import WebSocketClient
from tickguard.protocol.errors import InputError, TickguardError
from tickguard.protocol.robot.profile import Profile, read_profile

LIMITS = {"min": -2, "max": 2, "max_velocity": 4, "max_acceleration": 60, "max_jerk": 6000}
ARM = Profile(name="arm", joint=[{"name": name, "unit": "rad", **LIMITS} for name in "ab"])
PICTURE = np.full((1, 30, 60, 3), 200, np.uint8)


def at(a, b=0.0, **rest):
    return Observation(state=np.array([[a, b]]), **rest)


def array(dtype, shape, data):
    fields = {b"__ndarray__": True, b"dtype": dtype, b"shape": shape, b"data": data}
    return msgpack.packb({"actions": fields})


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv(openpi.KEY_VARIABLE, raising=False)


@pytest.fixture
def server():
    with OpenpiServer(2, 4, speed=0) as server:
        yield server


@pytest.fixture
def connect(tmp_path, server, request):
    def connect(keys=None, url=server.url):
        spec = url
        if keys is not None:
            spec = tmp_path / "policy.toml"
            spec.write_text(f'kind="openpi"\nurl="{url}"\nrate_hz=10\njoints=["b","a"]\n{keys}')
        policy = load_policy(spec, ARM, seams="none")
        request.addfinalizer(policy.close)
        return policy

    return connect


def test_a_bare_url_sends_state_cameras_and_prompt(server, connect):
    policy = connect()
    chunk = policy.predict(at(0.5, -1, images={"top": PICTURE}, task="fold the towel"))
    (sent,) = server.observations
    assert chunk.tolist() == [[0.5, -1]] * 4
    assert (policy.rate_hz, policy.horizon) == (30, 4)
    assert (sent["state"].tolist(), sent["prompt"]) == ([0.5, -1], "fold the towel")
    top = sent["images"]["top"]
    assert (top.shape, top.dtype, top[0, 0, 0], top[0, 112, 0]) == ((3, 224, 224), "uint8", 0, 200)


def test_without_a_task_the_servers_own_prompt_stands(server, connect):
    connect().predict(at(0))
    assert list(server.observations[0]) == ["state"]


def test_the_rate_is_the_servers_or_else_an_announced_default(connect):
    with OpenpiServer(2, metadata={"fps": np.int64(50)}) as server:
        assert connect(url=server.url).rate_hz == 50
    with OpenpiServer(2, metadata={}) as server, pytest.warns(UserWarning, match="at 30 Hz"):
        assert connect(url=server.url).rate_hz == 30


@pytest.mark.parametrize(("arms", "metadata"), [(2, {}), (1, {"reset_pose": [0, -1.5, 1.5]})])
def test_a_bare_aloha_server_gets_alohas_rate_and_units(arms, metadata):
    one = [{"unit": "deg", "min": -180, "max": 180}] * 6
    one.append({"unit": "mm", "min": 20, "max": 60, "gripper": True})
    joints = [LIMITS | joint | {"name": f"j{i}"} for i, joint in enumerate(one * arms)]
    pose = np.array([([90.0] * 6 + [30]) * arms])
    with OpenpiServer(7 * arms, speed=0, metadata=metadata) as server:
        with pytest.warns(UserWarning, match="at 50 Hz, as ALOHA's"):
            policy = load_policy(server.url, Profile(name="aloha", joint=joints))
        chunk = policy.predict(Observation(state=pose))
        policy.close()
    assert policy.rate_hz == 50
    np.testing.assert_allclose(server.observations[0]["state"], ([np.pi / 2] * 6 + [0.25]) * arms)
    np.testing.assert_allclose(chunk[-1:], pose)


def test_a_manifest_maps_keys_images_padding_and_velocities(server, connect):
    server.actions = lambda _: np.pad([[0.7, 1.0], [0.8, 2.0]], [(0, 0), (0, 30)])
    policy = connect(
        '[state.split]\n"observation/joint_position"=["a"]\n"observation/gripper_position"=["b"]\n'
        '[action]\nmode="velocity"\nabsolute=["b"]\nwidth=32\n'
        '[[camera]]\nname="wrist"\nkey="observation/wrist_image"\nsize=[8,16]\nlayout="hwc"\n'
    )
    chunk = policy.predict(at(0.5, 0.25, images={"wrist": PICTURE, "unused": PICTURE}))
    np.testing.assert_allclose(chunk, [[0.5, 0.7], [0.6, 0.8], [0.8, 0.8]])
    assert {key: value.tolist() for key, value in server.observations[0].items()} == {
        "observation/joint_position": [0.5],
        "observation/gripper_position": [0.25],
        "observation/wrist_image": [[[200] * 3] * 16] * 8,
    }


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (np.zeros((4, 32)), "32 columns; if the rest is padding"),
        (np.zeros((5, 2)), "horizon: 4, but the server's actions have 5 rows"),
        (np.zeros(3), r"shaped \[3\]"),
        (np.full((4, 2), 90.0), "declare the policy's `units`"),
        (encode({"action": np.zeros((4, 2))}), "no 'actions'; did you mean 'action'"),
        (encode([1, 2]), "not an openpi message"),
        (b"\xc1", "not an openpi message"),
        (b"\x91" * 5000, "not an openpi message"),
        (array("<f4", [4, 2], b"short"), "not an openpi message"),
        (array("|O", [4, 2], bytes(64)), "are not numbers"),
        (bytes(5 << 20), "larger than the limit of 4 MiB"),
        ("out of memory", "reports an error: 'out of memory'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_is_named_and_the_next_call_works(server, connect, reply, message):
    policy, good = connect("horizon=4"), server.actions
    server.actions = lambda _: reply
    with pytest.raises(TickguardError, match=message):
        policy.predict(at(0))
    server.actions = good
    assert policy.predict(at(1))[0, 0] == 1


def test_a_servers_exception_is_given_whole_without_its_frames_or_jaxs_note(server, connect):
    def fail(_):
        error = TypeError("add got incompatible shapes:\n  (2,) and (14,)")
        error.add_note("-" * 20 + "\nFor simplicity, JAX has removed its internal frames")
        raise error from KeyError("an earlier one")

    server.actions = fail
    with pytest.raises(TickguardError) as failure:
        connect().predict(at(0))
    assert str(failure.value).endswith(
        "reports an error: 'TypeError: add got incompatible shapes: (2,) and (14,)'"
    )


def test_tls_is_verified_and_a_servers_pings_are_answered(connect, tmp_path, monkeypatch, require):
    require(shutil.which("openssl"), "openssl is not on the PATH")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key "
        "-out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    answered = threading.Event()

    def talk(connection):
        connection.send(encode({}))
        if connection.ping().wait(30):
            answered.set()
        for _ in connection:
            connection.send(encode({"actions": np.ones((4, 2))}))

    with serve(talk, "127.0.0.1", 0, ssl=tls) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"wss://127.0.0.1:{server.socket.getsockname()[1]}"
        with pytest.raises(InputError, match="certificate verify failed"):
            connect("", url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        policy = connect("", url)
        assert answered.wait(30)
        assert policy.predict(at(0))[0, 0] == 1
        policy.close()


def test_a_late_reply_is_never_taken_for_the_next_ones(server, connect):
    policy, good = connect("timeout_s=0.5"), server.actions
    policy.predict(at(0))
    asked_again = threading.Event()

    def late(observation):
        asked_again.wait(10)
        return good(observation)

    server.actions = late
    with pytest.raises(TickguardError, match=r"no answer within 0\.5 s"):
        policy.predict(at(1))
    server.actions = good
    threading.Timer(0.05, asked_again.set).start()
    assert policy.predict(at(-1))[0, 0] == -1
    assert len(server.connections) == 2


def test_a_reply_that_nobody_asked_for_is_dropped(server, connect):
    policy = connect()
    server.connections[0].send(encode({"actions": np.ones((4, 2))}))
    for _ in range(2):  # a pong may leave before the stray is queued, but not the second
        assert server.connections[0].ping().wait(10)
    assert policy.predict(at(-1))[0, 0] == -1


def test_the_first_call_may_take_longer_than_the_deadline(server, connect):
    server.delay_s = 0.2
    assert connect("timeout_s=0.01").predict(at(1))[0, 0] == 1


def test_a_restarted_server_is_found_again(connect):
    with OpenpiServer(2) as first:
        policy = connect(url=first.url)
        policy.predict(at(0))
    with pytest.raises(TickguardError):  # the server's goodbye may still be on its way
        policy.predict(at(0))
    with pytest.raises(TickguardError, match="nothing listens there"):
        policy.predict(at(0))
    with OpenpiServer(2, port=first.port):
        assert policy.predict(at(1))[0, 0] == 1


def test_the_deadline_holds_when_the_server_stops_reading(server):
    remote = WebSocketClient(server.url, {})
    remote.greet(10)
    # Its reader needs this lock for every packet, so the line fills as if the process were frozen.
    with server.connections[0].protocol_mutex, pytest.raises(TickguardError, match="no answer"):
        remote.request(bytes(32 << 20), 0.5)


def test_closing_ends_a_call_in_flight(server, connect):
    policy = connect()

    def hang(_):
        policy.close()
        time.sleep(0.1)
        return np.zeros((4, 2))

    server.actions = hang
    with pytest.raises(TickguardError, match="connection was lost"):
        policy.predict(at(0))
    with pytest.raises(TickguardError, match="closed"):
        policy.predict(at(0))


def test_an_api_key_comes_from_the_environment_and_is_never_shown(connect, monkeypatch):
    with OpenpiServer(2, api_key="sesame") as server:
        with pytest.raises(InputError, match=r"HTTP 401; put .* OPENPI_API_KEY"):
            connect(url=server.url)
        monkeypatch.setenv("OPENPI_API_KEY", "barley")
        with pytest.raises(InputError, match="refuses the key") as refusal:
            connect(url=server.url + "/?token=barley")
        assert "barley" not in str(refusal.value)
        monkeypatch.setenv("OPENPI_API_KEY", "sesame")
        assert connect(url=server.url).predict(at(1))[0, 0] == 1


def test_an_absent_or_silent_server_is_refused_at_load(connect, monkeypatch):
    monkeypatch.setattr(openpi, "GREETING_TIMEOUT_S", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{port.getsockname()[1]}"
        with pytest.raises(InputError, match=r"nothing listens there|no answer"):
            connect(url=url)
        port.listen()
        with pytest.raises(InputError, match=r"no answer within 0\.2 s"):
            connect(url=url)


@pytest.mark.parametrize("url", ["ws://", "ws://127.0.0.1:port"])
def test_a_malformed_url_is_refused(connect, url):
    with pytest.raises(InputError, match="looks like ws://HOST:PORT"):
        connect(url=url)


def test_the_manuals_example_clips_and_grips_as_droid_does(server, tmp_path):
    page = (Path(__file__).parents[3] / "docs/openpi.md").read_text()
    example = page.split("```toml")[1].split("```")[0].replace("ws://gpu-box:8000", server.url)
    (tmp_path / "policy.toml").write_text(example)
    server.actions = lambda _: [[3, -3, 0.5, 0, 0, 0, 0, grip] for grip in (0.4, 0.6, -2, 2)]
    arm = read_profile("arm8")
    policy = load_policy(tmp_path, arm)
    images = {"side": PICTURE, "wrist": PICTURE}
    pose = np.append(arm.home[:7], 0.06)
    chunk = policy.predict(Observation(state=pose[None], images=images))
    policy.close()
    np.testing.assert_allclose(np.diff(chunk[:, :3], axis=0) * 15, [[1, -1, 0.5]] * 4)
    assert chunk[:4, 7].tolist() == [0.08, 0, 0.08, 0]  # DROID's 1 is closed
    assert server.observations[0]["observation/gripper_position"].tolist() == [0.25]
    assert server.observations[0]["observation/wrist_image_left"].shape == (224, 224, 3)
