"""What the combat task works out about archers, creepers and hazards, and what it pays for them."""

import numpy as np
import pytest
from pytest import approx

from core import api, rules
from core.agents.network import chosen_controls
from core.envs.decisions import keep_snapshot
from core.errors import InputError
from core.experiment.files import PRESET_FOLDER
from core.experiment.settings import REWARD_TERMS
from core.inspection.scenes import appraise, scene_at
from core.rng import Stream
from core.storage.trajectory import STATE_VALUE, VALUES, Trajectory
from core.tasks import Scene, make_task
from core.tasks.scene import LONG_AGO
from core.tasks.sightings import note_sightings
from core.training.evaluation import Evaluation
from core.training.trainer import Trainer
from tests.helpers import cuboid
from tests.worlds.lab import ARENA, STILL, Lab


def features_of(task, scene):
    return dict(zip(task.feature_names, task.features(scene, ARENA)[0], strict=True))


def watch(lab, scene, ticks, look):
    def noted():
        note_sightings(lab.view, lab.seen, scene.sightings[0])
        return look()

    return lab.play(ticks, noted)


def test_each_arrow_is_put_down_to_the_skeleton_that_shot_it():
    skeletons = [("Skeleton", 0.5, 10.5), ("Skeleton", -9.5, 0.5)]
    lab = Lab(skeletons, **{"mobs.bows": True, "player.armour": "diamond"}).provoke()
    lab.mobs["clock"][1], scene = 1, Scene.around(lab.world.snapshots)
    rows = watch(
        lab, scene, 150, lambda: [*lab.mobs["draw_ticks"], *scene.sightings["shot_at"][0, :2]]
    )
    for column in (0, 1):
        shots = np.flatnonzero(rows[:, column] == -rules.SHOT_PAUSE_TICKS[0]) + 1
        assert np.unique(rows[:, 2 + column]).tolist() == [LONG_AGO, *shots] and len(shots) == 3

    scene.sightings["shot_at"][0, :2] = lab.view.tick - np.array([30, 45])
    seen = features_of(make_task(lab.experiment), scene)
    assert seen["next_archer_readiness"] == approx(2 * 0.75**4) and seen["next_archer_right"] > 0.5


def test_the_estimated_fuse_is_within_four_ticks_of_the_creepers_own():
    lab = Lab([("Creeper", 0.5, 6.5)]).provoke()
    scene = Scene.around(lab.world.snapshots)
    own, estimate = watch(lab, scene, 50, lambda: (lab.mobs[0].fuse, scene.sightings[0][0].fuse)).T
    assert own[-1] > 15 and np.abs(own - estimate).max() <= 4
    seen = features_of(make_task(lab.experiment), scene)
    assert (seen["creeper_fuse"], seen["creeper_ahead"]) == approx((estimate[-1] / 15, 1), abs=1e-3)


def test_a_replay_of_ppo_holds_what_the_policy_makes_of_each_moment(tmp_path):
    rollout = Evaluation(api.load_experiment("mixed-mobs"), None, 1, Stream.HELD_OUT).rollout
    rollout.keep_traces()
    while not rollout.ended:
        rollout.step()
    rollout.capture(0)[0]().save(tmp_path / "1.npz")
    replay, fuses = Trajectory.load(tmp_path / "1.npz"), []
    for frame, row in zip(replay.decision_frames(), replay.trace, strict=True):
        scene = scene_at(replay, frame)
        values, state_values, has_probabilities = appraise(rollout.agent, scene)
        assert (values[0], state_values[0]) == (approx(row[VALUES:]), approx(row[STATE_VALUE]))
        fuses.append(scene.sightings["fuse"].max() + scene.sightings["shot_at"].max())
    assert has_probabilities and max(fuses) > 0


@pytest.mark.parametrize(("lava_z", "nearness"), [(5, 0.75**2), (-3, 0)])
def test_a_blow_pays_by_the_nearness_of_the_hazard_behind_the_mob(lava_z, nearness):
    settings = STILL | {"rewards.knock_back": 2, "mobs.knockback_resistance": 1}
    lab = Lab([(0.5, 2.5)], blocks=cuboid("lava", 0, -1, lava_z), **settings)
    task, scene = make_task(lab.experiment), Scene.around(lab.world.snapshots)
    assert features_of(task, scene)["mob1_hazard"] == approx(2 * nearness, abs=1e-5)
    assert not task.reward_terms(scene, ARENA).any()
    lab.swing()
    terms = dict(zip(REWARD_TERMS, task.reward_terms(scene, ARENA)[0], strict=True))
    assert (terms["knock_back"], terms["other_damage"]) == (approx(2 * nearness, abs=1e-5), 0)


def test_what_lava_takes_from_a_mob_is_paid_apart_from_the_players_blows():
    lava = cuboid("lava", (-2, 2), -1, (4, 9))
    lab = Lab([(0.5, 3.2)], blocks=lava, **STILL, **{"rewards.other_damage": 1})
    task, scene, paid = make_task(lab.experiment), Scene.around(lab.world.snapshots), 0
    lab.play(attack=True)
    while lab.seen[0].health > 0:
        keep_snapshot(scene, 0)
        lab.play(2)
        paid += task.reward_terms(scene, ARENA)[0, REWARD_TERMS.index("other_damage")]
    assert (paid, lab.view.damage_dealt) == approx((20 - 6.888, 6.888))


def test_in_archery_nothing_aims_for_the_agent():
    """Left to its reflex, it lets go at every full draw, and neither turns nor pitches."""
    settings = {"agent": "random", "mobs.speed": 0, "player.armour": "diamond"}
    rollout = Evaluation(api.load_experiment("archery", settings), None, 1, Stream.HELD_OUT).rollout
    env = rollout.env
    env.reset(ARENA, np.array([3]))
    env.advance()
    yaw = env.scene.now.players[0].yaw
    while env.scene.now.players[0].tick < 70:
        env.act(ARENA, np.array([0]))
        env.advance()
    assert (env.scene.now.players[0].yaw, env.scene.now.players[0].pitch) == (yaw, 0)
    assert env.scene.action_states[0].shots == 3


@pytest.mark.parametrize(
    ("preset", "reflexes", "chosen"),
    [
        ("mixed-mobs", "attack,pitch", {"use"}),
        ("mixed-mobs", "pitch", {"use", "attack"}),
        ("archery", "release", {"pitch"}),
        ("archery", "[]", {"pitch", "use"}),
    ],
)
def test_what_no_reflex_does_is_left_to_the_agent(preset, reflexes, chosen):
    task = make_task(api.load_experiment(preset, {"task.reflexes": reflexes}))
    assert {*chosen_controls(task.actions)} == {"move", "strafe", "turn", *chosen}
    assert task.reflex.attacks == ("attack" in reflexes)


def test_a_policy_brings_its_reflexes_to_a_bare_mission_and_names_them_where_they_are_chosen():
    policy = Trainer(api.load_experiment("archery")).latest_policy()
    bare = api.load_experiment(PRESET_FOLDER / "archery.xml")
    assert policy.agent_for(bare).task.spec.reflexes == ("release",)
    with pytest.raises(InputError, match=r"set task\.reflexes=\[release\]"):
        policy.agent_for(bare.with_settings({"task.reflexes": "pitch,release"}))
