"""What differs from one episode to the next: delay, late ticks, doubtful rules, and the mobs."""

import numpy as np
import pytest
from pytest import approx

from core import api, rules
from core.rng import Stream
from core.training.evaluation import Evaluation
from core.training.trainer import Trainer
from core.worlds.simulator.state import PLAYER
from core.worlds.starts import ABSENT, StartPlan
from tests.helpers import QUICK_FIGHT, creature, experiment_of, room
from tests.worlds.lab import STILL, Lab

FACTORS = ("reach_factor", "pace_factor", "arrow_factor", "blast_factor")


def first_state(rollout):
    rollout.step()
    return rollout.env.state_dict()["simulator"]


def test_training_and_the_choice_of_a_policy_vary_the_conditions_and_evaluation_does_not():
    experiment = api.load_experiment("horde", {"training.arenas": 256})
    choosing, scoring = (
        Evaluation(experiment, None, 256, stream).rollout
        for stream in (Stream.SELECTION, Stream.HELD_OUT)
    )
    for state in (first_state(Trainer(experiment).rollout), first_state(choosing)):
        arenas = state["arenas"]
        assert np.bincount(arenas["delay"]) == approx([0, 64, 64, 64, 64], abs=20)
        spans = {"turn_noise": np.multiply(rules.TURN_NOISE, (0.5, 1.5)), "late_share": (0, 0.2)}
        for name, span in (spans | dict.fromkeys(FACTORS, (0.9, 1.1))).items():
            assert (arenas[name].min(), arenas[name].max()) == approx(tuple(span), abs=0.01)
        steps = rules.walking_step(state["mobs"]["speed"][:, 0])
        assert steps == approx(rules.walking_step(0.23) * arenas["pace_factor"])

    exact = first_state(scoring)["arenas"]
    names = ("delay", "turn_noise", "late_share", *FACTORS)
    assert {tuple(each) for each in exact[list(names)].tolist()} == {(2, 2.4 / 9, 0, 1, 1, 1, 1)}


def test_a_late_answer_leaves_the_keys_held_and_its_click_lands_with_the_next():
    lab = Lab([(0.5, 2.5)], **STILL, **{"delay.turn_noise": 0})
    arena = lab.world.state.arenas[0]
    lab.play(turn=0.1)
    arena.late_share = 1
    lab.play(turn=-1, attack=True)
    lab.play()
    assert (lab.view.yaw, lab.view.damage_dealt) == (approx(3 * 0.9), 0)
    arena.late_share = 0
    assert lab.play(3, lambda: lab.view.damage_dealt) == approx([0, 6.888, 6.888])
    assert (lab.view.yaw, lab.player.charge) == (approx(3 * 0.9), 2)


@pytest.mark.parametrize(("factor", "strikes"), [(1, False), (1.1, True)])
def test_a_longer_reach_strikes_from_farther(factor, strikes):
    lab = Lab([(0.5, 2.0)], **{"mobs.speed": 0}).provoke()  # a zombie's reach is 1.43
    lab.world.state.arenas[0].reach_factor = factor
    assert bool(lab.losses(30)) == strikes


def test_the_factors_scale_a_skeletons_arrow_and_a_blast():
    def speed_and_damage(factor):
        archery = Lab([("Skeleton", 0.5, 10.5)], **{"mobs.bows": True}).provoke()
        blast = Lab([("Creeper", 0.5, 3.4)], mission={"items": ()}).provoke()
        for lab in (archery, blast):
            lab.world.state.arenas["arrow_factor"] = lab.world.state.arenas["blast_factor"] = factor
        while not archery.arrows[0].is_flying:
            archery.play()
        return archery.arrows[0].vz, sum(blast.losses(40).values())

    assert np.divide(speed_and_damage(0.9), speed_and_damage(1)) == approx(0.9)


def test_a_range_of_mobs_is_drawn_evenly_and_only_those_drawn_must_die():
    settings = {"mobs.count": "[2, 4]", "agent": "scripted"}
    results = api.evaluate(api.load_experiment("horde", settings), None, 300)
    assert set(results["outcome"]) == {"win"}
    assert np.bincount(results["kills"]) == approx([0, 0, 100, 100, 100], abs=25)


def test_the_game_gets_the_simulators_count_and_its_bystanders_keep_their_columns(stand_in):
    settings = {key: QUICK_FIGHT[key] for key in QUICK_FIGHT if key.startswith("minecraft.")}
    settings |= {"mobs.count": [1, 3], "mobs.health": 1, "task.protect": "Pig", "agent": "scripted"}
    experiment = experiment_of(room(6) + creature("Pig", -5.5, -5.5), settings)
    linked = api.evaluate(experiment, None, 4, [stand_in().address])
    simulated = api.evaluate(experiment, None, 4)
    assert linked["kills"].to_list() == simulated["kills"].to_list()
    assert (set(linked["outcome"]), linked["kills"].n_unique() > 1) == ({"win"}, True)


def starts_of(preset, **settings):
    experiment = api.load_experiment(preset, settings)
    plan = StartPlan.of(experiment.fight, experiment.settings.arena.start_distance)
    return experiment.fight, np.stack([plan.draw(seed) for seed in range(200)])


@pytest.mark.parametrize("settings", [{}, {"mobs.count": [1, 5]}])
def test_mobs_that_a_trench_keeps_apart_start_on_their_own_side(settings):
    _, starts = starts_of("archery", **settings)
    players, mobs = starts[:, 0], starts[:, 1:][starts[:, 1:]["kind"] != ABSENT]
    assert (players["x"].min(), players["x"].max()) == approx((-14.5, -2.3), abs=0.4)
    assert (mobs["x"].min(), mobs["x"].max()) == approx((2.3, 14.5), abs=0.4)


def test_in_the_lava_pit_all_start_on_the_platform_and_a_step_off_it_kills():
    fight, starts = starts_of("lava-pit")
    assert np.isfinite(fight.start_floor[0]).sum() == 15 * 15
    assert (starts["x"].min(), starts["z"].max()) == approx((-6.7, 7.7), abs=0.1)
    world = Evaluation(api.load_experiment("lava-pit"), None, 1, Stream.HELD_OUT).rollout
    world.step()
    body = world.env.state_dict()["simulator"]["bodies"][0][PLAYER]
    body.x, body.on_ground, lowest = 9.0, False, 0
    while not world.ended:
        world.step()
        lowest = min(lowest, body.y)
    assert body.health == 0 and -3 <= lowest < -2
