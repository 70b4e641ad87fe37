"""The combat task: goals, the mission's own rewards, actions, reflexes, features and learning."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from core import api
from core.errors import InputError
from core.experiment.unused import Use, unused_settings
from core.kinds.mobs import ARROW, MOB_NAMES
from core.tasks import make_task
from core.tasks.route import way_from
from core.tasks.scene import Scene
from core.worlds.contract import Status
from core.worlds.simulator.world import Simulator
from tests.helpers import creature, cuboid, experiment_of, room, write_class
from tests.worlds.lab import FAR, STILL, Lab

GOLD = cuboid("gold_block", (-4, 4), -1, 3)
ENDS_ON_GOLD = (
    '<AgentQuitFromTouchingBlockType><Block type="gold_block" description="found"/>'
    "</AgentQuitFromTouchingBlockType>"
)
MARKER = '<Marker x="0.5" y="4" z="3.5" tolerance="1"'
ZOMBIE = creature("Zombie", 0.5, 4.5)


def ending_of(lab, ticks=100, **controls):
    statuses = lab.play(ticks, lambda: (lab.status[0], lab.view.z), **controls)
    status, z = statuses[statuses[:, 0].astype(bool).argmax()]
    return Status(status).name, z


def pays(**rewards):
    cases = "".join(f'<Reward description="{name}" reward="{n}"/>' for name, n in rewards.items())
    return f'<RewardForMissionEnd rewardForDeath="-7">{cases}</RewardForMissionEnd>'


@pytest.mark.parametrize(
    ("handlers", "status", "z"),
    [
        (ENDS_ON_GOLD, "WIN", 2.7),
        (ENDS_ON_GOLD + pays(found=-5), "DEATH", 2.7),
        (f"<AgentQuitFromReachingPosition>{MARKER}/></AgentQuitFromReachingPosition>", "WIN", 2.5),
    ],
)
def test_touching_a_block_or_reaching_a_place_ends_the_fight(handlers, status, z):
    lab = Lab(blocks=GOLD, mission={"handlers": handlers})
    assert ending_of(lab, move=1) == (status, approx(z + 0.11, abs=0.11))


def test_where_the_goal_is_to_reach_killing_does_not_win():
    lab = Lab([(0.5, 2)], blocks=GOLD, mission={"handlers": ENDS_ON_GOLD}, **{"mobs.health": 1})
    assert (ending_of(lab, attack=True)[0], lab.view.kills) == ("FIGHTING", 1)


@pytest.mark.parametrize(("goal", "status"), [("survive", "WIN"), ("kill", "TIMEOUT")])
def test_the_time_limit_wins_where_the_goal_is_to_survive(goal, status):
    assert ending_of(Lab(**{"task.goal": goal, "arena.time_limit": 2}))[0] == status


def test_only_hostile_mobs_must_die_and_count_and_where_none_is_the_animals():
    lab = Lab([(5.5, 0.5), ("Chicken", 0.5, 2)], **STILL, **{"mobs.health": 1})
    lab.player.pitch = 35
    assert (ending_of(lab, 5, attack=True)[0], lab.view.damage_dealt) == ("FIGHTING", 0)
    assert lab.mobs["health"].tolist() == [1, 0]
    lab.mobs["health"], lab.mobs["x"] = [0, 4], [5, 9]
    assert ending_of(lab)[0] == "WIN"

    spares_pigs = '<RewardForDamagingEntity><Mob type="Pig" reward="-1"/></RewardForDamagingEntity>'
    farm = creature("Pig", 1, 1) + creature("Sheep", 3, 3)
    assert [mob.kinds for mob in experiment_of(farm).fight.opponents] == [("Pig",), ("Sheep",)]
    assert len(experiment_of(farm, handlers=spares_pigs).fight.opponents) == 1


def test_the_death_of_the_protected_loses_the_fight():
    lab = Lab([FAR, ("Villager", 0.5, 9), ("Pig", 9, 9)], **{"task.protect": "Villager"})
    lab.mobs["health"][2] = 0
    assert ending_of(lab, 2)[0] == "FIGHTING"
    lab.mobs["health"][1] = 0
    assert (ending_of(lab, 2)[0], lab.view.health) == ("DEATH", 20)


def touching(behaviour):
    block = f'<Block type="gold_block" reward="2" behaviour="{behaviour}" cooldownInMs="450"/>'
    return f"<RewardForTouchingBlockType>{block}</RewardForTouchingBlockType>"


def timed(density):
    return f'<RewardForTimeTaken initialReward="100" delta="-1" density="{density}"/>'


@pytest.mark.parametrize(
    ("handlers", "paid"),
    [
        (touching("onceOnly"), 2),
        (touching("oncePerBlock"), 2 * 2),
        (touching("oncePerTimeSpan"), 2 * 4),  # in ticks 1, 11, 21 and 31
        (touching("constant"), 2 * 2 * 40),
        (f'<RewardForReachingPosition>{MARKER} reward="3"/></RewardForReachingPosition>', 3),
        (
            f'<RewardForReachingPosition>{MARKER} reward="3" oneshot="false"/>'
            "</RewardForReachingPosition>",
            3 * 40,
        ),
        (timed("PER_TICK"), -40),
        (timed("MISSION_END"), 60),
        (timed("PER_TICK_ACCUMULATED"), sum(range(60, 100))),
        (pays(late=-9, other=4), -9),
    ],
)
def test_the_missions_rewards_for_standing_40_ticks_on_two_blocks_of_gold(handlers, paid):
    lab = Lab(
        player=(1, 3.5, 0), blocks=GOLD, mission={"handlers": handlers}, **{"arena.time_limit": 2}
    )
    lab.play(40)
    assert lab.view.mission_reward == paid


def test_the_missions_rewards_become_a_term_with_a_weight():
    damage = (
        '<RewardForDamagingEntity><Mob type="Pig Zombie" reward="3"/></RewardForDamagingEntity>'
    )
    handlers = damage + pays(won=40) + '<MissionQuitCommands quitDescription="won"/>'
    for weight in (0, 0.5):
        settings = {"agent": "scripted", "rewards.mission": weight, "player.regeneration": False}
        rows = api.evaluate(experiment_of(room(4) + ZOMBIE, settings, handlers=handlers), None, 20)
        assert rows["reward_mission"].to_list() == approx([weight * (3 * 20 + 40)] * 20)


def test_progress_pays_for_the_way_round_a_wall_and_the_script_takes_it():
    maze = room(4) + GOLD + cuboid("stone", (-4, 2), (0, 3), 1)
    experiment = experiment_of(
        maze, {"agent": "scripted"}, start=(-3.5, -3.5, 0), handlers=ENDS_ON_GOLD
    )
    rows = api.evaluate(experiment, None, 5)
    assert set(rows["outcome"]) == {"win"}
    assert rows["reward_progress"].to_list() == approx([0.05 * 13.3] * 5, abs=0.03)


def test_each_mob_is_drawn_from_the_kinds_and_starts_on_safe_floor():
    hazards = cuboid("lava", (-6, 6), -1, (2, 3)) + cuboid("stone", (-2, 2), (0, 3), (-4, -3))
    settings = {"mobs.kinds": ["Spider", "Skeleton"], "mobs.count": 4, "arena.random_start": True}
    experiment = experiment_of(room(6) + hazards, settings | {"arena.start_distance": 3})
    world = Simulator(experiment.fight, experiment.settings, 300)
    world.begin(np.arange(300), np.arange(300))
    bodies, kinds = world.state.bodies, world.state.mobs["kind"]
    assert (kinds == MOB_NAMES.index("Spider")).mean() == approx(0.5, abs=0.05)
    assert (world.state.mobs["has_bow"] == (kinds == MOB_NAMES.index("Skeleton"))).all()
    x, z, half = bodies["x"], bodies["z"], bodies["half_width"]
    assert (z + half < 2).all() and not (
        (abs(x - 0.5) < 2.5 + half) & (abs(z + 3) < 1 + half)
    ).any()


@pytest.mark.parametrize(
    ("drawn", "mission", "controls"),
    [
        (ZOMBIE, {}, set()),
        (ZOMBIE + cuboid("stone", 3, 0, 3), {}, {"jump"}),
        (ZOMBIE, {"items": ["iron_axe", "shield"]}, {"use"}),
        (ZOMBIE, {"items": ["iron_axe", "bow", "arrow"]}, {"hotbar"}),
        (ZOMBIE, {"items": ["iron_axe", "bow"]}, set()),
        (ZOMBIE, {"items": {1: "iron_axe"}}, {"hotbar"}),
        (creature("Cow", 3, 3), {}, {"sprint"}),
        (GOLD, {"handlers": ENDS_ON_GOLD}, {"sprint", "jump"}),
        (ZOMBIE, {"items": ["bow", "arrow", "shield"]}, {"hotbar", "use"}),
    ],
)
def test_the_controls_are_those_that_the_gear_and_the_goal_call_for(drawn, mission, controls):
    actions = make_task(experiment_of(room(4) + drawn, **mission)).actions
    assert {verb for action in actions for verb in action.controls} == {
        "move",
        "strafe",
        "turn",
    } | controls
    assert len({action.name for action in actions}) == len(actions)


def result_of(drawn, settings=None, **mission):
    experiment = experiment_of(drawn, {"agent": "scripted"} | (settings or {}), **mission)
    return api.summarise(api.evaluate(experiment, None, 30))


def test_the_sword_in_slot_1_is_taken_and_slow_turning_is_felt():
    behind = room(6) + creature("Zombie", 0.5, -4.5)
    usual = result_of(behind)
    assert result_of(behind, items={1: "diamond_sword"})["mean_kills"] == usual["mean_kills"] == 1
    assert result_of(behind, turn_speed=10)["mean_return"] < usual["mean_return"]


@pytest.mark.parametrize("kind", ["Silverfish", "CaveSpider", "Chicken"])
def test_the_pitch_reflex_meets_low_mobs(kind):
    assert result_of(room(4) + creature(kind, 0.5, 3.5))["win_rate"] > 0.9


def test_the_bows_reflexes_hit_a_pig_on_a_far_tower():
    tower = cuboid("stone", 9, (0, 11), 30) + creature("Pig", 9.5, 30.5, y=12)
    result = result_of(
        tower, {"mobs.speed": 0, "mobs.knockback_resistance": 1}, items=["bow", "arrow"]
    )
    assert result["win_rate"] == 1 and result["mean_ticks"] < 120


def test_the_features_of_one_scene_worked_out_on_paper():
    blocks = cuboid("lava", -3, -1, 0) + cuboid("stone", 3, (0, 2), 0) + cuboid("stone", 0, 0, 2)
    mobs = [("Creeper", 0.5, 8.5), ("Skeleton", 5.5, 0.5), ("Villager", 0.5, -3.5)]
    lab = Lab(mobs, blocks=blocks, **{"mobs.bows": True, "arena.time_limit": 10})
    scene, arrow = Scene.around(lab.world.snapshots), lab.seen[3]
    arrow.x, arrow.z, arrow.yaw, arrow.present = 1, 4.5, 180, True
    lab.view.tick = 50
    task = make_task(lab.experiment)
    seen = dict(zip(task.feature_names, task.features(scene, np.array([0]))[0], strict=True))
    expected = {
        "time_left": 0.75,
        "mobs_left": 4 / 12,
        "step_ahead": 0.25,
        "wall_ahead": 0,
        "hazard_right": 2 * 0.75**2,
        "hazard_left": 0,
        "wall_left": 0.75,
        "wall_right": 0,
        "mob1_is_skeleton": 1,
        "mob1_in_sight": 0,
        "mob1_right": -1,
        "mob1_distance": 10 / 21,
        "mob2_is_creeper": 1,
        "mob2_is_skeleton": 0,
        "mob3_distance": 0,
        "aim_fine": 0,
        "arrow_nearness": 2 - 16.25**0.5 / 8,
        "arrow_miss": -0.5,
        "aim_distance": 2 / 3,
        "bystander_nearness": 1.5,
        "bystander_ahead": -1,
        "bystander_health": 1,
    }
    assert arrow.kind == ARROW and len(seen) == 145
    assert {name: seen[name] for name in expected} == approx(expected, abs=1e-5)


def test_a_users_task_can_choose_the_attack_and_the_pitch(tmp_path):
    body = """
        actions = (Action("chop", attack=1, pitch=0.1), Action("wait"))
        reflexes = ()
        def script(self, features):
            return (self.column(features, "charge") < 1).astype(int)
    """
    drawn, settings = creature("Zombie", 0.5, 2.5), STILL | {"mobs.knockback_resistance": 1}
    experiment = experiment_of(drawn, settings | {"agent": "scripted"})
    (row,) = api.evaluate(
        experiment.with_task(write_class(tmp_path, "Combat", body)), None, 1
    ).to_dicts()
    assert (row["outcome"], row["ticks"]) == ("win", 27)  # 2 late, twice 12 to charge, 1 to land

    clashing = write_class(tmp_path, "Combat", 'actions = (Action("nod", pitch=1),)', file="u.py")
    with pytest.raises(InputError, match="take that out of its reflexes"):
        make_task(experiment.with_task(clashing))


def test_it_learns_mixed_mobs_among_pillars_and_resumes_and_replays_exactly(tmp_path):
    pillars = room(7) + cuboid("stone", (2, 3), (0, 3), (2, 3)) + cuboid("lava", -4, -1, (-4, 0))
    settings = {"mobs.kinds": "Skeleton,Spider,Creeper", "mobs.count": 2, "player.shield": True}
    settings |= {"arena.random_start": True, "training.decisions": 250_000}
    experiment = experiment_of(pillars, settings | {"training.evaluate_every": 0})
    record = api.train(experiment, tmp_path / "whole")
    learned, random = (
        api.summarise(api.evaluate(played, policy, 200))["win_rate"]
        for played, policy in ((experiment, record.policy), (experiment.with_agent("random"), None))
    )
    assert learned > random + 0.15

    api.train(experiment, tmp_path / "cut", should_stop=lambda run: run.rollout.decisions > 99_000)
    resumed = api.train(experiment, tmp_path / "cut", resume=True)
    assert resumed.policy.has_arrays_of(record.policy)
    for replay in list(record.replays.values())[:20]:
        trajectory = replay.load()
        assert trajectory.players[-1].status != Status.FIGHTING == trajectory.players[-2].status


def test_the_way_leads_to_a_marker_itself_though_it_lies_on_the_corner_of_four_blocks():
    marker = '<Marker x="3" y="4" z="3" tolerance="0.4"/>'
    handlers = f"<AgentQuitFromReachingPosition>{marker}</AgentQuitFromReachingPosition>"
    assert result_of(room(4), handlers=handlers)["win_rate"] == 1


def ends_on(types):
    return (
        f'<AgentQuitFromTouchingBlockType><Block type="{types}"/></AgentQuitFromTouchingBlockType>'
    )


def test_an_ending_is_split_into_the_blocks_that_win_and_those_that_lose():
    wool = cuboid("wool", -3, -1, 3, colour="RED") + cuboid("wool", 3, -1, 3, colour="GREEN")
    paid = "".join(
        f'<Block type="wool" colour="{c}" reward="{n}"/>' for c, n in (("RED", -9), ("GREEN", 9))
    )
    handlers = (
        ends_on("wool lava") + f"<RewardForTouchingBlockType>{paid}</RewardForTouchingBlockType>"
    )
    goal = experiment_of(room(4) + wool + cuboid("lava", 0, -1, 3), handlers=handlers).fight.goal
    assert (str(goal), str(*goal.losses)) == (
        "reach, by touching green wool",
        "touching red wool or lava",
    )


def test_the_way_and_random_starts_keep_clear_of_an_ending_that_loses():
    drawn = room(6) + cuboid("gold_block", (-6, 6), -1, 6) + cuboid("clay", (-6, 3), -1, (2, 3))
    ends = '<Block type="gold_block"/><Block type="clay" description="mud"/>'
    handlers = f"<AgentQuitFromTouchingBlockType>{ends}</AgentQuitFromTouchingBlockType>" + pays(
        mud=-1
    )
    task = make_task(experiment_of(drawn, handlers=handlers))
    assert way_from(task._route, SimpleNamespace(x=0.5, y=0, z=1.5)) == approx((9, 1, 0), abs=1e-4)
    fight = experiment_of(drawn, {"arena.random_start": True}, handlers=handlers).fight
    assert np.isfinite(fight.start_floor[0]).sum() == 13 * 12 - 10 * 2


def test_a_goal_under_a_balcony_is_reached_from_below_and_one_over_a_gap_is_kept():
    stairs = cuboid("stone", 4, 0, (-2, 0)) + cuboid("stone", 4, 1, (-1, 0))
    balcony = cuboid("stone", (-4, 4), 2, (1, 4)) + stairs + cuboid("air", (-4, 4), (4, 7), (-4, 4))
    assert (
        result_of(room(4) + GOLD + balcony, start=(0.5, -2.5, 0), handlers=ENDS_ON_GOLD)["win_rate"]
        == 1
    )

    gap = cuboid("air", (-4, 4), (-4, -1), 2)
    experiment = experiment_of(room(4) + GOLD + gap, handlers=ENDS_ON_GOLD)
    assert experiment.fight.goal.name == "reach" and "No way on foot" in " ".join(experiment.notes)


def test_random_starts_from_the_rim_of_a_platform_or_from_a_dais():
    platform = cuboid("air", (-20, 20), (-4, -1), (-20, 20)) + cuboid("stone", (-6, 6), -1, (-6, 6))
    dais = room(8) + cuboid("stone", (-1, 1), (0, 1), (-1, 1))
    for drawn, start, y, cells in (
        (platform, (7, 0.5, 0), 0, 13**2),
        (dais, (0.5, 0.5, 0), 2, 17**2),
    ):
        fight = experiment_of(drawn, {"mobs.count": 3}, start=start, y=y).fight
        assert np.isfinite(fight.start_floor[0]).sum() == cells


def test_the_horde_task_looks_down_at_a_low_mob():
    assert (
        result_of(room(4) + creature("Endermite", 0.5, 3.5), {"task.name": "horde"})["win_rate"]
        > 0.9
    )


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("player.shield", {"player.shield": True}),
        ("player.weapon", {"player.weapon": "bow"}),
        ("mobs.damage", {"mobs.damage": 0, "mobs.kinds": "Skeleton, Creeper"}),
        ("mobs.bows", {"mobs.bows": True}),
        ("rewards.mission", {"rewards.mission": 1}),
    ],
)
def test_a_setting_that_the_fight_or_its_task_leaves_unused_is_named(key, settings):
    assert [
        each.key for each in unused_settings(api.load_experiment("horde", settings), Use())
    ] == [key]
