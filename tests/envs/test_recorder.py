"""Other people's loops, recorded as runs."""

import subprocess
import sys

import gymnasium
import numpy as np
import polars as pl
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx

from core import api
from core.errors import InputError, RunError
from core.experiment.files import PRESETS
from core.gym import Arena, Recorder, VectorArena
from core.storage.folder import RunFolder
from core.storage.record import RunRecord
from core.storage.trajectory import ACTION
from tests.helpers import QUICK_FIGHT, read_csv


def play(env, steps):
    """The return and the actions of each episode, in the order of ending."""
    rng, arenas, played = np.random.default_rng(0), env.num_envs, []
    so_far, has_ended = [[] for _ in range(arenas)], np.zeros(arenas, bool)
    resets_late = env.metadata["autoreset_mode"].value == "NextStep"
    env.reset(seed=1)
    for _ in range(steps):
        actions = rng.integers(env.single_action_space.n, size=arenas)
        _, rewards, terminated, truncated, _ = env.step(actions)
        for arena in np.flatnonzero(~(has_ended & resets_late)):
            so_far[arena].append((rewards[arena], actions[arena]))
        for arena in np.flatnonzero(has_ended := terminated | truncated):
            rewards_of, actions_of = zip(*so_far[arena], strict=True)
            played.append((round(sum(rewards_of), 3), list(actions_of)))
            so_far[arena] = []
    return played


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_loop_becomes_a_run_with_its_episodes_replays_and_scalars(mode, tmp_path):
    with Recorder(VectorArena("horde", 8, mode), tmp_path / "run", "mine") as env:
        assert isinstance(env, gymnasium.vector.VectorWrapper)
        played = play(env, 200)
        env.log("loss", 0.25)
        env.log("loss", np.float32(0.75))
        with pytest.raises(RunError, match="must be one number"):
            env.log("loss", [1, 2])
    assert played == play(VectorArena("horde", 8, mode), 200)  # recording changes nothing

    record = RunRecord.read(RunFolder(tmp_path / "run"))
    logged, totals = read_csv(record.folder.episodes), record.manifest.totals
    assert sorted(logged["return"]) == approx(sorted(score for score, _ in played), abs=1e-3)
    assert set(logged["agent"]) == {"mine"} and record.manifest.finished and not record.policy
    assert totals.decisions == 8 * 200 or mode == "NextStep"
    assert read_csv(record.folder.metrics).rows() == [(totals.decisions, 0.5)]
    assert len(record.replays) > 10 and len(record.baselines) == 200
    for episode, replay in record.replays.items():
        fight, (row,) = replay.load(), logged.filter(episode=episode).rows(named=True)
        assert fight.trace[:-1, ACTION].tolist() in [actions for _, actions in played]
        assert fight.players[-1].damage_taken == approx(row["damage_taken"], abs=1e-3)


def test_a_loops_own_time_limit_makes_time_outs(tmp_path):
    env = gymnasium.make("core.gym:ZombieArena/OneZombie-v0", max_episode_steps=5)
    with Recorder(env, tmp_path / "run") as env:
        for _ in range(3):
            env.reset()
            while not any(env.step(2)[2:4]):
                pass
    logged = read_csv(tmp_path / "run" / "episodes.csv")
    assert logged["outcome", "ticks"].rows() == [("timeout", 10)] * 3


def test_every_preset_is_registered_and_a_recorder_is_an_ordinary_wrapper(tmp_path):
    ids = [name for name in gymnasium.registry if name.startswith("ZombieArena/")]
    assert len(ids) == len(PRESETS) and "ZombieArena/MixedMobs-v0" in ids
    assert isinstance(gymnasium.make_vec("core.gym:ZombieArena/Horde-v0", 3), VectorArena)
    with Recorder(Arena("horde"), tmp_path / "run") as env, pytest.warns(UserWarning):
        check_env(env, skip_render_check=True)
    with pytest.raises(InputError, match=r"is not empty\. Choose another"):
        Recorder(Arena("horde"), tmp_path / "run")
    with pytest.raises(InputError, match="not a CartPoleEnv"):
        Recorder(gymnasium.make("CartPole-v1"), tmp_path / "other")


def test_a_loop_in_the_game_is_recorded(stand_in, tmp_path):
    game, experiment = stand_in(), api.load_experiment("one-zombie", QUICK_FIGHT)
    env = gymnasium.make("ZombieArena/OneZombie-v0", experiment=experiment, minecraft=game.address)
    with Recorder(env, tmp_path / "run") as env:
        env.reset()
        while not any(env.step(0)[2:4]):
            pass
    record = RunRecord.read(RunFolder(tmp_path / "run"))
    assert (record.manifest.world, record.manifest.totals.episodes) == ("minecraft", 1)
    assert set(record.replays[1].load().trace[:, ACTION]) == {0}


def test_a_script_that_never_closes_leaves_a_whole_run_which_exports(command, tmp_path):
    script = """if True:
        from core.gym import Recorder, VectorArena
        env = Recorder(VectorArena("horde", 8), "run")
        env.reset()
        for step in range(300):
            env.step(env.action_space.sample())
            env.log("run", step)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert command("export run --out report").status == 0
    (result,) = pl.read_csv(tmp_path / "report" / "results.csv").rows(named=True)
    episodes = len(read_csv(tmp_path / "run" / "episodes.csv"))
    assert (result["phase"], result["episodes"]) == ("end of training", -(-episodes // 10))
    assert pl.read_csv(tmp_path / "report" / "metrics.csv")["run"][-1] == 299
    page = (tmp_path / "report" / "report.html").read_text()
    assert "has no policy to score" in page and "ppo.gamma" not in page
    for line in ("evaluate horde --policy run", "train horde --out run --resume", "repeat run"):
        assert "recorded from another program's learner" in command(line).error
