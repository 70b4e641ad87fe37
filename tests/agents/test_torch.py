"""A user's torch modules, and Stable-Baselines3. Both need the `sb3` extra."""

import runpy
import zipfile

import numpy as np
import pytest

from core import api
from core.errors import InputError
from core.experiment.unused import Use, unused_settings
from core.inspection import probe
from core.inspection.scenes import MOST_SCENES, duels
from core.saving import SavedState, to_arrays
from core.storage.policy import Policy
from core.training.evaluation import playing_agent
from tests.helpers import EXAMPLES, QUICK_FIGHT, read_csv, write_class

TORCH_AGENT = f"{EXAMPLES / 'torch_agent.py'}:TorchAgent"


@pytest.fixture(autouse=True)
def _one_thread():
    pytest.importorskip("stable_baselines3", reason="needs the sb3 extra")
    pytest.importorskip("torch").set_num_threads(1)


def test_a_torch_agent_learns_resumes_exactly_and_keeps_plain_arrays(tmp_path):
    plain = api.load_experiment(EXAMPLES / "yard.toml").with_agent(TORCH_AGENT)
    plain = plain.without_choices(["agent"])
    settings = {"custom.hidden": 16, "custom.learning_rate": 0.01, "custom.epsilon_decisions": 300}
    settings |= {"custom.gamma": 0.9, "training.decisions": 30_000, "training.evaluate_every": 100}
    experiment = plain.with_settings(settings | {"training.evaluation_episodes": 30})
    whole = api.train(experiment, tmp_path / "whole")
    api.train(experiment, tmp_path / "cut", should_stop=lambda run: run.rollout.decisions > 9000)
    assert api.train(experiment, tmp_path / "cut", resume=True).policy.has_arrays_of(whole.policy)
    assert read_csv(whole.folder.metrics)["loss"].min() > 0

    policy = Policy.load(whole.folder.path)
    assert policy.arrays["network.0.weight"].shape == (16, 1)
    for file in (whole.folder.policy, whole.folder.checkpoint):
        assert all(name.endswith(".npy") for name in zipfile.ZipFile(file).namelist())
    # The policy brings `hidden`. Random play wins half.
    assert api.summarise(api.evaluate(plain, policy, 200))["win_rate"] > 0.75
    misspelt = unused_settings(experiment.with_settings({"custom.hiden": 8}), Use())
    assert [unused.key for unused in misspelt] == ["custom.hiden"]
    with pytest.raises(InputError, match="'network' does not fit"):
        api.evaluate(plain.with_settings({"custom.hidden": 8}), policy)


def test_modules_within_lists_and_helpers_are_checkpointed(tmp_path):
    body = """
        learns, extra_state = False, ("parts",)

        def __init__(self, task, settings, rng):
            import torch

            class Critic(torch.nn.Linear): ...

            super().__init__(task, settings, rng)
            critic, scale = Critic(1, 1), torch.zeros(1, requires_grad=True)
            optimiser = torch.optim.Adam([*critic.parameters(), scale], 1)
            self.parts = {"critics": [critic], "scale": scale, "optimiser": optimiser}

        def values(self, features):
            (critic,), scale, optimiser = self.parts.values()
            optimiser.zero_grad()
            loss = (critic.bias + scale - 5) ** 2
            loss.backward()
            optimiser.step()
            return loss.item()
    """
    experiment = api.load_experiment("horde").with_agent(write_class(tmp_path, "Agent", body))
    first, second = (playing_agent(experiment, None, 1) for _ in range(2))
    first.values(None)
    second.load_state_dict(SavedState(to_arrays(first.state_dict())))
    assert [second.values(None) for _ in range(3)] == [first.values(None) for _ in range(3)]


def test_stable_baselines3_is_recorded_and_its_model_plays_everywhere(
    command, tmp_path, stand_in, monkeypatch
):
    from stable_baselines3 import PPO

    with pytest.warns(UserWarning, match="render_mode"):
        assert PPO("MlpPolicy", "core.gym:ZombieArena/Horde-v0").action_space.n == 27
    learn = PPO.learn
    monkeypatch.setattr(PPO, "learn", lambda model, _, **more: learn(model, 12_288, **more))
    script = runpy.run_path(EXAMPLES / "sb3_train.py")
    script["arenas"].close()
    model, run = script["model"], tmp_path / "runs" / "sb3"
    logged = read_csv(run / "episodes.csv").sort("end_decisions", "episode")
    theirs = [episode["r"] for episode in model.ep_info_buffer]
    assert np.mean(theirs) == pytest.approx(logged["return"].tail(len(theirs)).mean(), abs=0.02)
    assert read_csv(run / "metrics.csv")["train/value_loss"].drop_nulls().len() == 2

    agent = f"{EXAMPLES / 'sb3_agent.py'}:Trained"
    assert len((EXAMPLES / "sb3_agent.py").read_text().splitlines()) <= 25
    line = "evaluate horde --episodes 20 --json --set custom.model=ppo.zip --agent"
    assert command(line, agent).json["episodes"] == 20
    assert "custom.model is not set" in command("evaluate horde --agent", agent).error

    experiment = api.load_experiment("horde", {"custom.model": "ppo.zip"}).with_agent(agent)
    player = playing_agent(experiment, None, MOST_SCENES)
    scene = duels(experiment, np.array([3.0]), np.array([40.0]), False)
    reading = probe.read(player, scene)
    seen = player.task.observe(scene, np.zeros(1, np.int64))
    assert reading.values.argmax() == model.predict(seen[0], deterministic=True)[0]
    assert reading.values.sum() == pytest.approx(1) and reading.state_value is not None
    quick = experiment.with_settings(QUICK_FIGHT | {"mobs.count": 1})
    assert len(api.evaluate(quick, None, 1, [stand_in().address])) == 1
