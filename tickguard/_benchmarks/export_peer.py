"""LeRobot's own writer, for `bench export`. It runs in LeRobot's Python, and prints JSON."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from tickguard._benchmarks.export import CAMERAS, RATE_HZ, SIZE, costing
from tickguard.hil.benchmarks.counting import LOOPED, numbered


def main(folder: str, episodes: str, rows: str) -> dict[str, Any]:
    from lerobot.configs.video import RGBEncoderConfig
    from lerobot.datasets import LeRobotDataset

    streaming = {"streaming_encoding": True, "encoder_drop_on_full": False}
    as_ours = RGBEncoderConfig(vcodec="h264", preset="ultrafast", crf=23)
    ways: dict[str, dict[str, Any]] = {
        "by default": {"image_writer_threads": 4 * len(CAMERAS)},  # as `lerobot-record` has it
        "streaming": streaming,
        "streaming with our encoder's settings": streaming | {"rgb_encoder": as_ours},
    }
    vector = {"dtype": "float32", "shape": (6,), "names": None}
    video = {"dtype": "video", "shape": (*SIZE[::-1], 3), "names": ["height", "width", "channels"]}
    keys = [f"observation.images.{name}" for name in CAMERAS]
    features = {"action": vector, "observation.state": vector} | dict.fromkeys(keys, video)
    frames = [numbered(number, *SIZE) for number in range(LOOPED)]
    found: dict[str, Any] = {}
    for way, options in ways.items():
        copied, root = {key: dict(each) for key, each in features.items()}, Path(folder, way)
        with costing(root, int(episodes) * int(rows)) as found[way]:
            dataset = LeRobotDataset.create("me/arm", RATE_HZ, copied, root=root, **options)
            for _ in range(int(episodes)):
                for row in range(int(rows)):
                    pose = np.full(6, row, np.float32)
                    frame = {"action": pose, "observation.state": pose, "task": "wave"}
                    dataset.add_frame(frame | dict.fromkeys(keys, frames[row % LOOPED]))
                dataset.save_episode()
            dataset.finalize()
    return found


if __name__ == "__main__":
    answer = os.fdopen(os.dup(1), "w")
    for stream in (1, 2):  # its encoders print pages
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        figures = main(*sys.argv[1:])
    except ModuleNotFoundError as error:
        figures = {"missing": error.name}
    print(json.dumps(figures), file=answer, flush=True)
