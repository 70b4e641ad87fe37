"""The simulator against figures measured in recordings of Minecraft 1.11.2 and Malmo.

docs/simulator.md names the recordings. The rest is worked out on paper from the rules.
"""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from core.api import load_experiment
from core.errors import InputError
from core.experiment.places import Bounds, Pose
from core.rng import Stream
from core.training.evaluation import Evaluation
from core.training.trainer import Trainer
from core.worlds.contract import Status
from core.worlds.simulator.world import Simulator

FAR = (0.5, 90.5)  # beyond the range at which a zombie notices
STILL = {"mobs.speed": 0, "mobs.damage": 0}


class Lab:
    """One large arena, with the player at the origin facing +z. Commands act in the next tick."""

    def __init__(self, mobs=(FAR,), seed=0, player=(0.5, 0.5, 0), **settings):
        overrides = {"delay.commands": 1, "arena.time_limit": 5000} | settings
        experiment = load_experiment("horde", overrides)
        fight = replace(
            experiment.fight,
            arena=Bounds(-100, -100, 100, 100),
            player_start=Pose(*player),
            mobs=("Zombie",) * len(mobs),
            mob_starts=tuple(Pose(*mob) for mob in mobs),
        )
        self.world = Simulator(fight, experiment.settings, 1)
        self.world.begin(np.array([0]), np.array([seed]))
        self.world.step()
        self.player, self.zombies = self.world.state.players[0], self.world.state.zombies[0]
        self.seen = self.world.snapshots.mobs[0]
        self.status = self.world.snapshots.players["status"]

    def play(self, ticks=1, watch=lambda: None, **controls):
        """Returns what `watch` gave after each tick."""
        self.world.controls[:] = 0
        for name, value in controls.items():
            self.world.controls[name] = value
        return np.array([(self.world.step(), watch())[1] for _ in range(ticks)])

    def steps(self, ticks, **controls):
        def place():
            return self.player.x, self.player.z

        return np.hypot(*np.diff([place(), *self.play(ticks, place, **controls)], axis=0).T)

    def strike_once(self):
        self.zombies["has_target"] = True
        while self.player.health == 20:
            self.play()
        self.zombies["strike_ticks"] = 10**6
        self.zombies["z"] = 60


def chasing(**settings):
    lab = Lab([(0.5, 20.5, 180)], **settings)
    lab.zombies["has_target"] = True
    lab.play(30)
    return lab


def test_a_zombie_accelerates_by_0_051842_along_its_yaw():
    lab = Lab([(0.5, 20.5, 180)])
    lab.zombies["has_target"] = True
    steps = -np.diff(lab.play(12, lambda: lab.zombies[0].z))
    assert steps[5:] - 0.546 * steps[4:-1] == approx(0.051842, abs=1e-6)


def test_a_mob_of_a_creepers_speed_walks_0_13489_a_tick():
    lab = chasing(**{"mobs.speed": 0.25})
    assert -np.diff(lab.play(24, lambda: lab.zombies[0].z)).mean() == approx(0.13489, abs=5e-5)


def test_the_client_trails_a_walking_zombie_by_two_ticks():
    lab = chasing()
    lag = lab.play(12, lambda: lab.seen[0].z - lab.zombies[0].z)
    # Recorded: 0.20 to 0.22 blocks, behind a zombie that walked 0.102 to 0.112 a tick.
    assert lag / 0.1142 == approx(2, abs=0.02)


def test_a_push_matches_the_recorded_one():
    lab = Lab(
        [(57.3335865776782 - 57.88159172843984, 128.56201843086006 - 127.97349958653734)],
        player=(0, 0, 0),
        **STILL,
    )
    lab.play()
    assert (lab.player.vx, lab.player.vz) == approx(
        (0.035716958710368, -0.03835749213987), abs=1e-8
    )


@pytest.mark.parametrize(
    ("strafe", "acceleration", "speed"), [(0, 0.098, 0.21585), (1, 0.1, 0.22026)]
)
def test_the_players_acceleration_and_walking_speed(strafe, acceleration, speed):
    steps = Lab().steps(40, move=1, strafe=strafe)
    assert steps[-1] == approx(speed, abs=2e-5)
    assert steps[-1] - 0.546 * steps[-2] == approx(acceleration, abs=1e-6)


def test_move_ramps_up_as_recorded_and_strafe_does_not():
    recorded = [0.0163, 0.0525, 0.0994, 0.1432, 0.1747, 0.1934, 0.2036]
    assert Lab().steps(7, move=1) == approx(recorded, abs=6e-5)
    assert Lab().steps(1, strafe=1) == approx([0.098])


def test_strafing_right_while_facing_south_goes_west():
    lab = Lab()
    lab.play(5, strafe=1)
    assert lab.player.x < 0.5
    assert lab.player.z == approx(0.5)


def test_a_diamond_sword_deals_6_888_and_three_hits_kill():
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.knockback_resistance": 1})
    healths = []
    for _ in range(3):
        healths += [*lab.play(attack=True, watch=lambda: lab.zombies[0].health)]
        lab.play(11)
    assert healths == approx([13.112, 6.224, 0])
    assert (lab.status[0], lab.player.kills, lab.player.damage_dealt) == (Status.WIN, 1, approx(20))


def test_a_hit_gives_immunity_for_10_ticks():
    """Recorded on a player outside Malmo; mobs share the rule."""
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.knockback_resistance": 1})
    healths = lab.play(35, lambda: lab.zombies[0].health, attack=True)
    assert np.flatnonzero(np.diff(healths)).tolist() == [9, 19, 29]


def test_under_malmo_hits_on_the_player_stack_a_tick_apart():
    lab = Lab([(0.5, 1.3), (0.5, -0.3), (1.3, 0.5), (-0.3, 0.5)])
    lab.zombies["has_target"], lab.zombies["clock"] = True, [0, 0, 2, 2]
    assert lab.play(2, lambda: lab.player.health).tolist() == [17, 14]


def test_a_mob_strikes_no_more_often_than_recorded():
    """Recorded: 23 to 84 ticks, knock-back included. The timer alone is 20."""
    lab = Lab([(0.5, 3.5)], **{"mobs.damage": 0.1})
    gaps = np.diff(np.flatnonzero(np.diff(lab.play(1500, lambda: lab.player.health))))
    assert len(gaps) > 18
    assert 20 <= gaps.min() <= gaps.max() <= 84


def test_knock_back_flies_10_ticks_and_1_988_blocks():
    lab = Lab([(0.5, 1.8)])
    lab.strike_once()
    assert lab.player.vy == approx(0.36075, abs=1e-4)
    heights = lab.play(30, lambda: lab.player.y)
    assert (np.argmax(heights == 0) + 1, heights.max()) == (10, approx(0.965, abs=1e-3))
    assert 0.5 - lab.player.z == approx(1.988, abs=2e-3)


def test_regeneration_heals_as_recorded():
    lab = Lab(**{"player.regeneration": True})
    lab.player.health, lab.player.saturation, lab.player.exhaustion = 10, 5, 0.5
    gains = np.diff(lab.play(75, lambda: lab.player.health), prepend=10)
    assert np.diff(np.flatnonzero(gains)).tolist() == [10] * 6
    assert gains[gains > 0] == approx([0.83, 0.67, 0.5, 0.33, 0.33, 0.17, 0.17], abs=0.005)


def test_turning_is_180_degrees_a_second_and_noisy():
    lab = Lab()
    turns = np.diff(lab.play(2000, lambda: lab.player.yaw, turn=1))
    assert turns.mean() * 20 == approx(179.9, abs=0.3)
    assert turns.std() == approx(2.4, abs=0.15)


def test_each_step_is_one_observation_of_one_tick_and_20_make_a_second():
    lab = Lab(**{"arena.time_limit": 1})
    assert lab.play(20, lambda: lab.world.snapshots.players[0].tick).tolist() == [*range(1, 21)]
    assert lab.status[0] == Status.TIMEOUT


@pytest.mark.parametrize("delay", [1, 2, 5])
def test_an_answer_acts_after_the_delay(delay):
    assert np.argmax(Lab(**{"delay.commands": delay}).steps(8, strafe=1) > 0) + 1 == delay


@pytest.mark.parametrize(("ticks", "share"), [(5, 0.355), (10, 0.764), (11, 0.877), (12, 1)])
def test_damage_follows_the_charge_which_a_miss_spends(ticks, share):
    lab = Lab([(0.5, -1.5)], **STILL, **{"mobs.armour": 0})
    lab.play(attack=True)
    lab.play(ticks - 1, set_yaw=True, yaw=180)
    lab.play(attack=True)
    assert lab.player.damage_dealt == approx(7 * share, abs=0.01)


@pytest.mark.parametrize(
    ("mob", "hit"),
    [((0.5, 3.79), True), ((0.5, 3.81), False), ((0.79, 2.5), True), ((0.81, 2.5), False)],
)
def test_reach_is_a_ray_of_3_blocks_against_the_box(mob, hit):
    lab = Lab([mob], **STILL)
    lab.play(attack=True)
    assert (lab.player.damage_dealt > 0) == hit


def test_a_corpse_blocks_the_aim_for_20_ticks():
    lab = Lab(
        [(0.5, 2), (0.5, 3.7)], **STILL, **{"player.sharpness": 30, "mobs.knockback_resistance": 1}
    )
    assert np.argmax(lab.play(30, lambda: lab.zombies[1].health, attack=True) < 20) == 20


def test_a_standing_swing_sweeps_the_neighbours_for_1():
    lab = Lab([(0.5, 2.5), (1.7, 2.5), (2.4, 2.5)], **STILL, **{"mobs.armour": 0})
    lab.play(attack=True)
    assert lab.zombies["health"].tolist() == [13, 19, 20]


@pytest.mark.parametrize(
    ("settings", "lost"),
    [
        ({}, 3),
        ({"arena.difficulty": "easy"}, 2.5),
        ({"arena.difficulty": "hard"}, 4.5),
        ({"player.armour": "iron"}, 3 * (1 - 13.5 / 25)),
        ({"player.armour": "diamond"}, 3 * (1 - 19.25 / 25)),
    ],
)
def test_a_zombies_hit_by_difficulty_and_armour(settings, lost):
    lab = Lab([(0.5, 1.8)], **settings)
    lab.strike_once()
    assert lab.player.damage_taken == approx(lost)


def test_zombies_take_30_ticks_on_average_to_notice():
    lab = Lab([(10 * math.cos(n), 10 * math.sin(n)) for n in range(200)], **STILL)
    unaware = lab.play(300, lambda: (~lab.zombies["has_target"]).mean())
    assert unaware.sum() == approx(30, abs=6)


@given(st.integers(0, 2**60), st.lists(st.tuples(*[st.sampled_from([-1, 0, 1])] * 4), max_size=12))
def test_nobody_leaves_the_room_and_damage_adds_up(seed, moves):
    experiment = load_experiment(
        "horde", {"arena.width": 6, "arena.depth": 9, "arena.start_distance": 2, "mobs.count": 12}
    )
    world, walls = Simulator(experiment.fight, experiment.settings, 1), experiment.fight.arena
    world.begin(np.array([0]), np.array([seed]))
    for move, strafe, turn, attack in moves:
        world.controls[0] = (move, strafe, turn, 0, False, attack)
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
    ("height", "rising", "wait", "damage"),
    [(0.3, -0.2, 20, 10.5), (0.3, 0.2, 20, 7), (0, -0.0784, 20, 7), (0.3, -0.2, 6, 7 * 0.41632)],
)
def test_a_charged_hit_while_falling_is_critical(height, rising, wait, damage):
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.armour": 0})
    lab.player.y, lab.player.vy, lab.player.on_ground = height, rising, height == 0
    lab.player.charge = wait - 1
    lab.play(attack=True)
    assert lab.player.damage_dealt == approx(damage)


def test_sharpness_follows_the_charge_in_a_straight_line():
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.armour": 0, "player.sharpness": 3})
    lab.player.charge = 5
    lab.play(attack=True)
    assert lab.player.damage_dealt == approx(7 * 0.41632 + 2 * 0.52)


@pytest.mark.parametrize(
    ("neighbour", "change", "swept"),
    [
        ((2.05, 2.0), {}, True),
        ((2.15, 2.0), {}, False),  # outside the target's box and its margin
        ((0.5, 3.55), {}, False),  # over 3 blocks from the player
        ((1.5, 2.0), {"charge": 9}, False),
        ((1.5, 2.0), {"last_step": 0.2}, False),
        ((1.5, 2.0), {"on_ground": False, "y": 0.1, "vy": 0.1}, False),
    ],
)
def test_what_a_sweep_needs(neighbour, change, swept):
    lab = Lab([(0.5, 2.0), neighbour], **STILL, **{"mobs.armour": 0})
    for name, value in change.items():
        setattr(lab.player, name, value)
    lab.play(attack=True)
    assert lab.zombies["health"][1] == 20 - swept
    assert (lab.zombies["z"][1] > neighbour[1] + 0.3) == swept


@pytest.mark.parametrize(("resistance", "blocks"), [(0, [0.817, 1.313, 1.686]), (1, [0, 0, 0])])
def test_a_mob_is_knocked_back_as_recorded_unless_it_resists(resistance, blocks):
    lab = Lab(
        [(2.1, 1.7)], player=(0.5, 0.5, -53), **STILL, **{"mobs.knockback_resistance": resistance}
    )
    lab.play(attack=True)
    offsets = lab.play(8, lambda: (lab.zombies["x"][0] - 2.1, lab.zombies["z"][0] - 1.7))
    assert offsets[[1, 4, 7]] == approx(np.outer(blocks, [0.8, 0.6]), abs=2e-3)


def test_a_hit_calls_the_zombies_within_35_blocks_of_the_victim():
    lab = Lab([(0.5, 2.5), (30.5, 2.5), (0.5, -34)], **STILL)
    lab.zombies["clock"] = 1  # no goal check in this tick
    lab.play(attack=True)
    assert lab.zombies["has_target"].tolist() == [True, True, False]


@pytest.mark.parametrize(("distance", "strikes"), [(1.42, 4), (1.44, 0)])
def test_a_zombie_strikes_within_1_43_blocks_every_20_ticks(distance, strikes):
    lab = Lab([(0.5, 0.5 + distance, 180)], **{"mobs.speed": 0, "mobs.damage": 1})
    lab.zombies["has_target"], lab.zombies["clock"] = True, 0

    def hold_still():
        lab.player.x, lab.player.y, lab.player.z, lab.player.vy, lab.player.vz = 0.5, 0, 0.5, -1, 0
        return lab.player.damage_taken

    hits = np.flatnonzero(np.diff(lab.play(70, hold_still), prepend=0))
    assert hits.tolist() == [0, 20, 40, 60][:strikes]


@pytest.mark.parametrize(("distance", "gaps"), [(10, (4, 10)), (20, (9, 15)), (33, (14, 20))])
def test_a_zombie_finds_a_new_path_less_often_from_afar(distance, gaps):
    lab = Lab([(0.5, 0.5 + distance, 180)], **STILL)
    lab.zombies["has_target"] = True

    def flee():
        lab.player.x = lab.zombies["pathed_x"][0].clip(-1, 1) + (
            1.1 if lab.zombies["pathed_x"][0] <= 0 else -1.1
        )
        return lab.zombies["pathed_x"][0]

    paths = lab.play(1500, flee)[9:]
    between = np.diff(np.flatnonzero(np.diff(paths)))
    assert (between.min(), between.max()) == gaps


def test_a_zombie_heads_for_the_centre_of_the_players_block_and_turns_90_degrees_a_tick():
    lab = Lab([(0.5, 9.5, 0)], player=(-0.1, -0.9, 0))
    lab.zombies["has_target"], lab.zombies["clock"] = True, 0
    ahead = lab.play(2, lambda: (lab.zombies["ahead_x"][0], lab.zombies["ahead_z"][0]))
    assert (lab.zombies["waypoint_x"][0], lab.zombies["waypoint_z"][0]) == (-0.5, -0.5)
    assert ahead == approx(np.array([[-1, 0], [-0.095, -0.995]]), abs=0.01)


def test_beyond_35_blocks_a_zombie_forgets_the_player_and_wanders_up_to_10_blocks():
    lab = Lab([(40.5, 0.5)] + [(x + 0.5, 60.5) for x in range(-90, 90, 2)], **STILL)
    lab.zombies["has_target"] = True
    lab.play(360)
    wandering = lab.zombies[lab.zombies["waypoint_z"] != 0][1:]
    assert not lab.zombies["has_target"].any() and 45 < len(wandering) < 70  # 90 x (1 - 1/e)
    for axis in "xz":
        offsets = wandering[f"waypoint_{axis}"] - wandering[axis]
        assert -10 <= offsets.min() < -7 and 7 < offsets.max() <= 10


def test_overlapping_bodies_push_each_other_apart_and_corpses_do_not():
    lab = Lab([(0.9, 0.5), (20.5, 0.5), (20.5, 0.75), (40.5, 0.5), (40.75, 0.5)], **STILL)
    lab.zombies["health"][4], lab.zombies["corpse_ticks"][4] = 0, 9
    lab.play()
    assert lab.zombies["vx"] == approx([0.1 * 0.4**0.5, 0, 0, 0, 0])
    assert lab.zombies["vz"] == approx([0, -0.05, 0.05, 0, 0])
    assert (lab.player.vx, lab.player.server_vx) == approx((-0.05 * 0.4**0.5, -0.1 * 0.4**0.5))


def test_a_wall_stops_motion_on_its_own_axis_only():
    lab = Lab(player=(99.6, 0.5, -45))
    lab.play(30, move=1)
    assert (lab.player.x, lab.player.vx) == (approx(99.7), 0)
    assert lab.player.vz == approx(0.21585 * 0.546 / 2**0.5, abs=1e-4)


def test_a_mobs_yaw_is_reported_in_256ths_of_a_circle():
    lab = Lab([(0.5, 90.5, 10)], **STILL)
    lab.play(3)
    assert lab.seen["yaw"][0] == 7 * 360 / 256


def test_without_saturation_the_player_heals_a_point_every_80_ticks_while_well_fed():
    lab = Lab(**{"player.regeneration": True})
    lab.player.health, lab.player.saturation = 10, 0
    healed = np.flatnonzero(np.diff(lab.play(400, lambda: lab.player.health), prepend=10)) + 1
    assert (healed.tolist(), lab.player.health, lab.player.food) == ([80, 160, 240], 13, 16)


@pytest.mark.parametrize(
    ("own", "mobs", "status"), [(0, 0, "DEATH"), (1, 0, "WIN"), (1, 1, "TIMEOUT")]
)
def test_in_the_last_tick_a_death_comes_before_a_win_and_that_before_a_time_out(own, mobs, status):
    lab = Lab(**{"arena.time_limit": 0.1})
    assert lab.play(1, lambda: lab.status[0]).tolist() == [Status.FIGHTING]
    lab.player.health, lab.zombies["health"] = own, mobs
    assert lab.play(1, lambda: lab.status[0]).tolist() == [Status[status]]


def test_training_varies_the_delay_and_the_noise_and_evaluation_does_not():
    experiment = load_experiment("horde", {"training.arenas": 200})
    training, evaluation = Trainer(experiment), Evaluation(experiment, None, 200, Stream.HELD_OUT)
    conditions = []
    for rollout in (training.rollout, evaluation.rollout):
        rollout.step()
        conditions.append(rollout.env.state_dict()["simulator"]["arenas"])
    varied, exact = conditions
    assert (set(varied["delay"]), set(exact["delay"])) == ({1, 2, 3}, {2})
    noise = varied["turn_noise"] / (2.4 / 9)
    assert (noise.min(), noise.max(), set(exact["turn_noise"])) == (
        approx(0.5, abs=0.03),
        approx(1.5, abs=0.03),
        {2.4 / 9},
    )
