import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from core.api import load_experiment
from core.errors import InputError
from core.gym import Arena, VectorArena
from core.tasks import make_task
from core.worlds.stand_in.fault_injection import InjectedFault
from tests.helpers import QUICK_FIGHT


@pytest.mark.parametrize("preset", ["boss-duel", "one-zombie", "horde"])
def test_gymnasiums_checker_passes_and_the_script_wins(preset):
    env, task = Arena(preset, varied=False), make_task(load_experiment(preset))
    check_env(env, skip_render_check=True)
    (observation, info), ended = env.reset(seed=1), False
    while not ended:
        observation, _, ended, _, info = env.step(task.script(observation[None] / task.scale)[0])
    assert info == {"is_success": True}


@pytest.mark.parametrize(
    ("mode", "period"), [(AutoresetMode.NEXT_STEP, 6), (AutoresetMode.SAME_STEP, 5)]
)
def test_the_vector_environment_truncates_and_resets_itself(mode, period):
    env = VectorArena(load_experiment("horde", {"arena.time_limit": 0.5}), 3, mode)
    env.reset(seed=0)
    steps = [env.step(np.ones(3)) for _ in range(12)]
    assert [count for count, step in enumerate(steps) if step[3].all()] == [4, 4 + period]
    assert not any(step[2].any() for step in steps)
    assert all(step[0] in env.observation_space for step in steps)
    moving = make_task(load_experiment("horde")).feature_names.index("move")
    last, first = (
        (steps[4][4]["final_obs"], steps[4][0]) if period == 5 else (steps[4][0], steps[5][0])
    )
    assert (last[0, moving], first[0, moving]) == (1, 0)


def test_an_action_out_of_range_is_refused():
    env = VectorArena("horde", 2)
    env.reset()
    with pytest.raises(InputError, match="must lie in"):
        env.step(np.array([0, 27]))


def test_gymnasiums_own_ways_to_give_arguments_take_effect():
    env = VectorArena(load_experiment("horde", {"arena.time_limit": 0.1}), 1, "SameStep")
    env.reset(seed=0)
    assert "final_obs" in env.step(np.zeros(1))[4]
    spec = EnvSpec("Horde-v0", "core.gym:Arena")
    assert gymnasium.make(spec, render_mode=None).reset(seed=0)[0].shape == (64,)
    for mistake in (
        lambda: VectorArena(autoreset_mode="Disabled"),
        lambda: Arena(render_mode="human"),
        lambda: env.reset(options={"mobs": 3}),
        lambda: env.step(np.array([1.5])),
    ):
        with pytest.raises(InputError):
            mistake()


def test_rewards_and_endings_are_those_of_the_fight():
    env, task = Arena("boss-duel", varied=False), make_task(load_experiment("boss-duel"))
    for policy, won in (
        (lambda seen: task.script(seen[None] / task.scale)[0], True),
        (lambda _: 0, False),
    ):
        (observation, _), rewards, terminated = env.reset(seed=1), [], False
        while not terminated:
            observation, reward, terminated, truncated, info = env.step(policy(observation))
            rewards.append(reward)
        assert (info, truncated, rewards[0]) == ({"is_success": won}, False, -3)
        assert rewards[-1] > 1500 if won else rewards[-1] < -600


def test_the_same_environment_plays_in_the_game_and_truncates_what_a_fault_ends(stand_in):
    game = stand_in(faults=[InjectedFault.INTRUDER], fault_rate=0.5)
    # Three hits take longer than the intruder does to come, and nothing else can end the fight.
    settings = QUICK_FIGHT | {"player.sharpness": 0, "mobs.damage": 0, "arena.time_limit": 120}
    experiment, endings = load_experiment("one-zombie", settings), []
    task = make_task(experiment)
    with Arena(experiment, minecraft=game.address) as env:
        for _ in range(4):
            (observation, _), terminated, truncated = env.reset(), False, False
            while not (terminated or truncated):
                action = task.script(observation[None] / task.scale)[0]
                observation, reward, terminated, truncated, info = env.step(action)
            endings.append((terminated, info["is_success"], reward > 900))
    assert endings[::2] == [(True, True, True)] * 2 and endings[1::2] == [(False, False, False)] * 2
