"""LeRobot's own loader, trainer and tools on a dataset that `export` wrote."""

import sys

import numpy as np
import pytest
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.dataset_tools import delete_episodes
from lerobot.scripts import lerobot_train

import tickguard
from tickguard.app_processor.cameras.video import VideoWriter
from tickguard.app_processor.lerobot.importing import import_checkpoint
from tickguard.hil.benchmarks.counting import number_of, numbered


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    with tickguard.Arm("so101", virtual_time=True, task="wave", out=folder / "run") as arm:
        for outcome in ("success", "failure", "success"):
            arm.mark("start")
            for _ in range(24):
                arm.send_action(arm.profile.home + 0.2 * np.sin(2 * arm.get_observation().time))
                arm.pace(30)
            arm.mark(outcome)
    writer = VideoWriter(folder / "run" / "run.mcap")
    for number in range(100):
        writer.add("top", round(number * 100 / 3), numbered(number, 96, 64), 0)
    writer.close()
    with pytest.warns(UserWarning, match="left out: 1"):
        arm.run.export_lerobot(folder / "data")
    return folder / "data", arm.run.episodes()[::2]


def test_its_loader_gives_each_row_with_its_picture(exported):
    root, episodes = exported
    dataset = LeRobotDataset("me/arm", root=root, delta_timestamps={"action": [0, 1 / 30]})
    assert (dataset.num_episodes, dataset.meta.robot_type) == (2, "so_follower")
    rows = iter(dataset[index] for index in range(len(dataset)))
    gripper, pictures = episodes[0].profile.joints[-1], []
    for episode in episodes:
        for tick, command, row in zip(episode.tick, episode.command, rows, strict=False):
            share = 100 * (command[-1] - gripper.min) / gripper.span
            assert row["action"][0].tolist() == pytest.approx([*np.degrees(command[:-1]), share])
            pictures.append(row["observation.images.top"].numpy())
            assert number_of(255 * pictures[-1].transpose(1, 2, 0)) == round(tick * 3 / 100)
            assert (row["task"], row["intervention"].item()) == ("wave", True)
        assert row["action_is_pad"].tolist() == [False, True]
    assert len(pictures) == len(dataset)
    statistics = dataset.meta.stats["observation.images.top"]
    assert statistics["mean"].ravel() == pytest.approx(np.mean(pictures, (0, 2, 3)), abs=0.03)


def test_its_tools_edit_it(exported, tmp_path):
    root, episodes = exported
    fewer = delete_episodes(LeRobotDataset("me/arm", root=root), [0], tmp_path / "less", "me/less")
    assert (len(fewer), fewer[0]["task"]) == (len(episodes[1].tick), "wave")


def test_its_trainer_trains_on_it_and_import_knows_the_units(exported, tmp_path, monkeypatch):
    small = {"dim_model": 32, "dim_feedforward": 32, "n_heads": 2, "n_encoder_layers": 1}
    small |= {"chunk_size": 20, "n_action_steps": 20, "use_vae": "false", "type": "act"}
    small |= {"pretrained_backbone_weights": "null", "push_to_hub": "false", "device": "cpu"}
    flags = [f"--policy.{key}={value}" for key, value in small.items()]
    flags += ["--dataset.repo_id=me/arm", f"--dataset.root={exported[0]}", "--steps=3"]
    flags += ["--trackio.enable=false"]
    flags += ["--batch_size=4", "--num_workers=0", f"--output_dir={tmp_path / 'act'}"]
    monkeypatch.setattr(sys, "argv", ["train", *flags])
    lerobot_train.main()
    profile = tickguard.load_profile("so101")
    import_checkpoint(tmp_path / "act", profile, tmp_path / "policy")
    seen = tickguard.Observation(
        state=profile.home[None], images={"top": numbered(0, 96, 64)[None]}
    )
    chunk = tickguard.load_policy(tmp_path / "policy", profile).predict(seen)
    assert np.abs(chunk - profile.home).max() < 0.5  # in radians again
