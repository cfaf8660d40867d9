import numpy as np
import pytest
from openpi_client import image_tools, msgpack_numpy
from openpi_client.websocket_client_policy import WebsocketClientPolicy

from tests import openpi_server
from tests.app_processor.lerobot.real.makers import ARM
from tests.openpi_server import OpenpiServer
from tickguard.app_processor.policies.base import Observation
from tickguard.app_processor.policies.loading import load_policy
from tickguard.app_processor.policies.openpi_codec import decode, encode


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", ">f8"])
def test_each_codec_reads_what_the_other_writes(dtype):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype).transpose(2, 0, 1)
    message = {"nested": {"array": array}, "scalar": array[1, 1, 1], "empty": array[:0], "a": "é"}
    for back in (decode(msgpack_numpy.packb(message)), msgpack_numpy.unpackb(encode(message))):
        np.testing.assert_equal(back, message)
        assert back["nested"]["array"].dtype == array.dtype


def test_the_real_client_works_with_our_stand_in_server():
    with OpenpiServer(14, 50, api_key="key") as server:
        client = WebsocketClientPolicy("127.0.0.1", server.port, api_key="key")
        assert client.get_server_metadata() == {"rate_hz": 30}
        assert client.infer({"state": np.zeros(14)})["actions"].shape == (50, 14)
        with pytest.raises(RuntimeError, match="KeyError"):
            client.infer({})


def test_a_server_with_the_real_codec_sees_images_as_the_real_client_sends_them(monkeypatch):
    monkeypatch.setattr(openpi_server, "encode", msgpack_numpy.packb)
    monkeypatch.setattr(openpi_server, "decode", msgpack_numpy.unpackb)
    frames = np.random.default_rng(0).integers(0, 256, (1, 480, 640, 3), dtype=np.uint8)
    with OpenpiServer(3, 5, speed=0) as server:
        policy = load_policy(server.url, ARM)
        chunk = policy.predict(Observation(state=np.ones((1, 3)), images={"top": frames}))
        policy.close()
    np.testing.assert_array_equal(chunk, np.ones((5, 3)))
    expected = image_tools.resize_with_pad(frames[0], 224, 224).transpose(2, 0, 1)
    np.testing.assert_array_equal(server.observations[0]["images"]["top"], expected)
