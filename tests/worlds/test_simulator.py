"""The simulator as a World: its starts, clock, delay and endings."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from core.api import load_experiment
from core.errors import InputError
from core.experiment.places import Pose
from core.worlds.contract import Status
from core.worlds.simulator.world import Simulator
from tests.worlds.lab import Lab


def test_each_step_is_one_observation_of_one_tick_and_20_make_a_second():
    lab = Lab(**{"arena.time_limit": 1})
    assert lab.play(20, lambda: lab.world.snapshots.players[0].tick).tolist() == [*range(1, 21)]
    assert lab.status[0] == Status.TIMEOUT


@pytest.mark.parametrize("delay", [1, 2, 5])
def test_an_answer_acts_after_the_delay(delay):
    assert np.argmax(Lab(**{"delay.commands": delay}).steps(8, strafe=1) > 0) + 1 == delay


@given(st.integers(0, 2**60), st.lists(st.tuples(*[st.sampled_from([-1, 0, 1])] * 4), max_size=12))
def test_nobody_leaves_the_room_and_damage_adds_up(seed, moves):
    experiment = load_experiment(
        "horde", {"arena.width": 6, "arena.depth": 9, "arena.start_distance": 2, "mobs.count": 12}
    )
    world, walls = Simulator(experiment.fight, experiment.settings, 1), experiment.fight.arena
    world.begin(np.array([0]), np.array([seed]))
    for move, strafe, turn, attack in moves:
        world.controls[0] = (move, strafe, turn, 0, False, attack, *[0] * 6)
        for _ in range(15):
            world.step()
    player, mobs = world.snapshots.players[0], world.snapshots.mobs[0]
    assert all(walls.holds(Pose(body.x, body.z)) for body in (player, *mobs))
    assert player.damage_taken == approx(20 - player.health)
    assert player.damage_dealt == approx(12 * 20 - mobs["health"].sum())


def test_random_starts_keep_their_distance():
    experiment = load_experiment("horde", {"mobs.count": 200})
    world = Simulator(experiment.fight, experiment.settings, 50)
    world.begin(np.arange(50), np.arange(50))
    players, mobs = world.snapshots
    assert 5 <= np.hypot(mobs["x"].T - players["x"], mobs["z"].T - players["z"]).min() < 5.1


def test_it_refuses_a_fight_that_it_cannot_represent():
    experiment = load_experiment("horde")
    with pytest.raises(InputError, match=r"The floor is lava.*--minecraft"):
        Simulator(
            replace(experiment.fight, unsimulated=("The floor is lava.",)), experiment.settings, 1
        )


@pytest.mark.parametrize(
    ("own", "mobs", "status"), [(0, 0, "DEATH"), (1, 0, "WIN"), (1, 1, "TIMEOUT")]
)
def test_in_the_last_tick_a_death_comes_before_a_win_and_that_before_a_time_out(own, mobs, status):
    lab = Lab(**{"arena.time_limit": 0.1})
    assert lab.play(1, lambda: lab.status[0]).tolist() == [Status.FIGHTING]
    lab.player.health, lab.mobs["health"] = own, mobs
    assert lab.play(1, lambda: lab.status[0]).tolist() == [Status[status]]
