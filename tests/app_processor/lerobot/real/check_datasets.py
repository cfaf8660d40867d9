import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

from tests.app_processor.lerobot.real.makers import ARM, DECLARED, ORDER
from tickguard.app_processor.datasets import read_motion


def test_every_episode_of_a_v3_dataset_in_several_files_reads_back(tmp_path):
    vector = {"dtype": "float32", "shape": (3,), "names": DECLARED["joints"]}
    features = {"action": vector, "observation.state": vector}
    root = tmp_path / "data"
    dataset = LeRobotDataset.create("me/arm", 30, features, root=root, use_videos=False)
    dataset.meta.update_chunk_settings(chunks_size=2, data_files_size_in_mb=0.008)
    rng = np.random.default_rng(0)
    episodes = [rng.uniform(-1, 1, (40 + n, 3)).astype(np.float32) for n in range(8)]
    for episode in episodes:
        for row in episode[:, ORDER]:
            dataset.add_frame({"action": row, "observation.state": -row, "task": "wave"})
        dataset.save_episode()
    dataset.finalize()

    assert 2 < len(list(root.glob("data/*/*.parquet"))) < len(episodes)
    for number, episode in enumerate(episodes):
        motion = read_motion(root, ARM, episode=number)
        assert (motion.rate_hz, motion.warnings) == (30, ())
        np.testing.assert_array_equal(motion.positions, episode)
