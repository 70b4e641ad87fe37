"""What blocks do to bodies, against recordings and the rules on paper."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from core.kinds.blocks import BOXES
from core.kinds.mobs import MOB_KINDS
from core.worlds.cells import cell_at
from tests.helpers import cuboid, room
from tests.worlds.lab import FAR, STILL, Lab

WIDE, NOON = (-9, 9), {"time": 6000}


def pool(liquid, depth=1, ahead=(-9, 9)):
    return cuboid(liquid, WIDE, (-depth, -1), ahead)


@pytest.mark.parametrize(("yaw", "wall", "stop"), [(0, 3, 2.7), (180, -3, -1.7)])
def test_a_wall_holds_the_centre_0_3_away(yaw, wall, stop):
    lab = Lab(player=(0.5, 0.5, yaw), blocks=cuboid("stone", WIDE, (0, 1), wall))
    lab.play(40, move=1)
    assert (lab.player.z, lab.player.vz) == (approx(stop, abs=1e-9), 0)


@pytest.mark.parametrize(
    ("block", "details", "jumps", "passes"),
    [
        ("stone_slab", {}, False, True),
        ("oak_stairs", {"face": "SOUTH"}, False, True),
        ("oak_stairs", {"face": "NORTH"}, False, False),
        ("stone_slab", {"variant": "top"}, False, False),
        ("stone", {}, False, False),
        ("stone", {}, True, True),
        ("fence", {}, True, False),
        ("cobblestone_wall", {}, True, False),
    ],
)
def test_a_step_of_0_6_needs_no_jump_and_a_fence_is_too_high_for_one(block, details, jumps, passes):
    lab = Lab(blocks=cuboid(block, WIDE, 0, 3, **details))
    lab.play(60, move=1, jump=jumps)
    assert (lab.player.z > 5) == passes


def test_a_lone_fence_post_is_0_25_wide():
    for x, z in ((0.92, 3.075), (0.93, None)):
        lab = Lab(player=(x, 0.5, 0), blocks=cuboid("fence", 0, 0, 3))
        lab.play(40, move=1)
        assert lab.player.z == approx(z) if z else lab.player.z > 5


def test_a_jump_from_5_blocks_up_costs_3_health_as_recorded():
    lab = Lab(blocks=cuboid("stone", 0, (0, 4), 0), mission={"y": 5}, **{"player.armour": "iron"})
    lab.play(1, jump=True)
    lab.player.x = 3
    falls = lab.play(25, lambda: lab.player.fall_distance)
    assert (falls.max(), lab.causes()) == (approx(5.657, abs=1e-3), {"FALL": 3})


def test_a_zombie_that_falls_5_blocks_loses_2_health_by_tick_13_as_recorded():
    lab = Lab(**STILL)
    zombie = lab.mobs[0]
    zombie.y, zombie.vy, zombie.on_ground = 5, 0, False
    assert lab.losses(20, of=zombie) == {13: 2}


def test_a_crouching_player_does_not_walk_off_an_edge():
    lab = Lab(blocks=cuboid("stone", 0, 0, 0), mission={"y": 1})
    lab.play(60, move=1, crouch=True)
    assert lab.player.y == 0 and 1.2 < lab.player.z < 1.3
    lab.play(10, move=1)
    assert lab.player.y == -1


@pytest.mark.parametrize(("strafe", "acceleration"), [(0, 0.0196), (1, 0.02)])
def test_water_drags_as_recorded(strafe, acceleration):
    lab = Lab(blocks=pool("water", 3))
    steps = lab.steps(30, move=1, strafe=strafe, sprint=True)
    assert steps[-1] - 0.8 * steps[-2] == approx(acceleration, abs=1e-6)
    assert lab.player.vz == approx(0.8 * steps[-1] / (1 + strafe) ** 0.5, rel=2e-3)


def test_in_water_one_sinks_by_0_02_swims_up_by_0_04_and_climbs_a_bank_at_0_3():
    lab = Lab(blocks=pool("water", 3, (-9, 1)))
    lab.play(2)
    lab.player.y, lab.player.vy = 0.5, 0  # above the bottom, on which the player starts
    assert lab.play(1, lambda: lab.player.vy) == approx([-0.02])
    assert lab.play(1, lambda: lab.player.vy, jump=True) == approx([0.02 * 0.8 - 0.02])
    assert 0.3 in lab.play(70, lambda: lab.player.vy, jump=True, move=1)
    assert lab.player.z > 2.5 and lab.player.y >= 3


def test_water_breaks_a_fall_puts_out_fire_and_drowns_from_tick_320():
    lab = Lab(blocks=pool("water", 3))
    lab.player.y, lab.player.on_ground = 12, False
    while lab.player.breath_ticks == 0:
        lab.play()
        lab.player.fire_ticks = 19 * (lab.player.y > 2.6 or lab.player.fire_ticks > 0)
    assert lab.losses(365) == {319: 2, 339: 2, 359: 2}
    assert lab.player.fire_ticks == 0


@pytest.mark.parametrize(
    ("blocks", "step"),
    [
        (cuboid("ice", WIDE, -1, (-9, 60)), 0.208),
        (cuboid("soul_sand", WIDE, -1, (-9, 60)), 0.125),
        (cuboid("web", WIDE, 0, WIDE), 0.0245),
        (pool("lava"), 0.039),
    ],
    ids=["ice", "soul sand", "web", "lava"],
)
def test_the_step_on_a_special_block(blocks, step):
    lab = Lab(blocks=blocks, mission={"mode": "Creative"})
    assert lab.steps(90, move=1)[60:].max() == approx(step, abs=1e-3)


def test_ice_has_the_recorded_slip():
    """An item, whose drag is 0.98, kept 0.9604 of its speed. A body's drag is 0.91."""
    lab = Lab(blocks=cuboid("ice", WIDE, -1, WIDE))
    lab.play(10, strafe=1)
    steps = lab.steps(3)
    assert steps[2] / steps[1] == approx(0.9604 / 0.98 * 0.91)


@pytest.mark.parametrize(
    ("blocks", "damage", "ticks"),
    [
        (pool("lava", ahead=(1, 9)), 4, 5),
        (cuboid("fire", WIDE, 0, (1, 9)), 1, 20),
        (cuboid("cactus", 0, 0, 1), 1, 20),
        (cuboid("magma", WIDE, -1, (1, 9)), 1, 20),
    ],
    ids=["lava", "fire", "cactus", "magma"],
)
def test_a_harmful_block_hurts_malmos_player_every_tick(blocks, damage, ticks):
    lab = Lab(blocks=blocks)
    losses = lab.losses(60, move=1)
    assert (list(losses.values()), np.ptp(list(losses)) + 1) == ([damage] * ticks, ticks)


def test_magma_spares_a_crouching_player_and_armour_lessens_lava():
    assert not Lab(blocks=cuboid("magma", WIDE, -1, WIDE)).losses(20, crouch=True)
    losses = Lab(blocks=pool("lava"), **{"player.armour": "iron"}).losses(3)
    assert losses[2] == approx(4 * (1 - 13 / 25))


def test_lava_hurts_a_mob_every_10_ticks_and_it_burns_on_but_a_pigman_does_not():
    mobs = [(5.5, 5.5), ("PigZombie", -5.5, 5.5)]
    lab = Lab(mobs, blocks=pool("lava", ahead=(3, 9)), **STILL, **{"mobs.armour": 0})
    zombie = lab.mobs[0]
    assert lab.losses(15, of=zombie) == {1: 4, 11: 4}
    zombie.y, zombie.z, zombie.level = 0, 50, 0
    assert np.diff(list(lab.losses(400, of=zombie))).tolist() == [20] * 11
    assert (lab.causes(zombie), lab.mobs[1].health) == ({"BLOCK": 7, "BURNING": 13}, 20)


def test_the_void_kills():
    lab = Lab(blocks=cuboid("air", WIDE, (-4, -1), (2, 9)))
    lab.play(120, move=0.5)
    assert lab.causes() == {"VOID": 20}


def test_at_noon_a_zombie_ignites_4_percent_of_ticks_and_dies_in_about_420():
    lab = Lab([(3 * n, 90) for n in range(-80, 80)], mission=NOON, **STILL)
    unlit, alive = lab.play(
        700, lambda: ((lab.mobs["health"] == 20).mean(), (lab.mobs["health"] > 0).mean())
    ).T
    assert (1 / unlit.sum(), alive.sum()) == (approx(0.04, abs=0.008), approx(420, abs=45))


@pytest.mark.parametrize(
    ("kind", "roof", "mission", "burns"),
    [
        ("Skeleton", "air", NOON, True),
        ("Zombie", "glass", NOON, True),
        ("Zombie", "stone", NOON, False),
        ("Zombie", "air", {}, False),
        ("Zombie", "air", NOON | {"conditions": "<Weather>rain</Weather>"}, False),
        *((kind, "air", NOON, False) for kind in ("Husk", "PigZombie", "Creeper", "Spider")),
    ],
)
def test_who_burns_in_the_sun(kind, roof, mission, burns):
    lab = Lab([(kind, *FAR)], blocks=cuboid(roof, 0, 3, 90), mission=mission, **STILL)
    assert bool(lab.losses(200, of=lab.mobs[0])) == burns


def is_inside_a_block(grid, body):
    low = np.array([body.x - body.half_width, body.y, body.z - body.half_width])
    high = np.array([body.x + body.half_width, body.y + body.height, body.z + body.half_width])
    first = np.floor(low).astype(int) - (0, 1, 0)
    cells = first + np.argwhere(np.ones(np.floor(high).astype(int) - first + 1))
    boxes = BOXES[[cell_at(grid, *cell).block for cell in cells.tolist()]]
    overlaps = np.minimum(boxes[..., 3:] + cells[:, None], high)
    overlaps -= np.maximum(boxes[..., :3] + cells[:, None], low)
    return (overlaps > 1e-6).all(axis=2).any()


SIMULATED = [kind.name for kind in MOB_KINDS.values() if kind.simulated]
STANDING = ["stone", "stone_slab", "oak_stairs", "fence", "iron_bars", "cactus", "web", "fire"]
SUNKEN = ["lava", "water", "ice", "magma", "soul_sand"]
PLACES = st.tuples(st.integers(-4, 4), st.integers(-4, 4))
CONTROLS = ("move", "strafe", "turn", "pitch", "jump", "crouch", "sprint", "use", "attack")


@given(
    st.integers(0, 2**60),
    st.lists(st.tuples(st.sampled_from(STANDING + SUNKEN), PLACES, st.integers(0, 2)), max_size=30),
    st.lists(st.tuples(st.sampled_from(SIMULATED), PLACES), min_size=1, max_size=6),
)
def test_no_body_ends_inside_a_block_and_all_lost_health_has_a_cause(seed, blocks, mobs):
    drawn = "".join(
        cuboid(name, x, -1 if name in SUNKEN else (0, top), z) for name, (x, z), top in blocks
    )
    mobs = [(kind, x + 0.3, z + 0.9) for kind, (x, z) in mobs]
    gear = {"items": ["iron_sword", "bow", "arrow"]}
    lab = Lab(mobs, seed, blocks=room(4) + drawn, mission=gear, **{"mobs.bows": True})
    rng, state = np.random.default_rng(seed), lab.world.state
    bodies, full = state.bodies[0], state.bodies[0]["health"].copy()
    for _ in range(12):
        choice = dict(zip(CONTROLS, [*rng.uniform(-1, 1, 4), *(rng.random(5) < 0.4)], strict=True))
        lab.play(int(rng.integers(1, 30)), hotbar=rng.integers(3), **choice)
        assert not any(is_inside_a_block(state.grid, body) for body in bodies)
        assert bodies["losses"].sum(axis=1) == approx(full - bodies["health"])
        assert lab.view.damage_taken == approx(20 - lab.view.health)
        assert lab.view.damage_dealt <= bodies["losses"][:-1, :2].sum() + 1e-9
