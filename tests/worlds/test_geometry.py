import math

import numpy as np
from pytest import approx

from core.experiment.terrain import Terrain
from core.kinds.mobs import MOB_NAMES, MOBS
from core.worlds.cells import cell_grid
from core.worlds.contract import Snapshots
from core.worlds.geometry import NO_MOB, bearing, heading, in_crosshair, nearest_living, yaw_of

FIELD = cell_grid(Terrain.flat(4), 4)


def random_scenes(count):
    rng, scenes = np.random.default_rng(0), Snapshots.blank(count, 6)
    for views in scenes:
        for name, low, high in (("x", 8, 13), ("z", -13, -8), ("y", 0, 2), ("yaw", -720, 720)):
            views[name] = rng.uniform(low, high, views.shape)
    scenes.mobs["health"] = rng.integers(3, size=scenes.mobs.shape)
    scenes.mobs["present"] = rng.random(scenes.mobs.shape) < 0.8
    scenes.players["pitch"] = rng.uniform(-30, 30, count)
    kinds = [MOB_NAMES.index(name) for name in ("Zombie", "Spider", "Pig")]
    scenes.mobs["kind"] = rng.choice(kinds, scenes.mobs.shape)
    return zip(*scenes, strict=True)


def first_box_along_the_ray(player, mobs):
    """By walking the ray in steps of a millimetre."""
    along, yaw = np.arange(0, 3, 0.001)[:, None], math.radians(player.yaw)
    level, (width, height) = (
        along * math.cos(math.radians(player.pitch)),
        (MOBS[name][mobs["kind"]] for name in ("width", "height")),
    )
    x, z = player.x - level * math.sin(yaw), player.z + level * math.cos(yaw)
    y = player.y + 1.62 - along * math.sin(math.radians(player.pitch))
    is_level = (mobs["y"] <= y) & (y <= mobs["y"] + height)
    is_inside = (abs(x - mobs["x"]) <= width / 2) & (abs(z - mobs["z"]) <= width / 2)
    hits = np.argwhere(is_inside & is_level & mobs["present"])
    return set(hits[hits[:, 0] == hits[0, 0], 1]) if len(hits) else {NO_MOB}


def test_the_crosshair_meets_the_box_that_a_walk_along_the_ray_meets_first():
    targets = [
        (in_crosshair(FIELD, *s, 1.62), first_box_along_the_ray(*s)) for s in random_scenes(600)
    ]
    assert all(found in expected for found, expected in targets)
    assert sum(found != NO_MOB for found, _ in targets) > 50


def test_turning_by_the_bearing_faces_the_nearest_living_mob():
    for player, mobs in random_scenes(100):
        distances = np.hypot(mobs["x"] - player.x, mobs["z"] - player.z)
        nearest = nearest_living(player, mobs)
        assert nearest == np.where(mobs["health"] > 0, distances, np.inf).argmin()
        turn = bearing(player, mobs[nearest])
        yaw, distance = math.radians(player.yaw + turn), distances[nearest]
        faced = player.x - distance * math.sin(yaw), player.z + distance * math.cos(yaw)
        assert abs(turn) <= 180 and faced == approx((mobs[nearest].x, mobs[nearest].z))


def test_headings_and_yaws_from_the_tables_agree_with_the_library():
    for yaw in [*np.random.default_rng(0).uniform(-2000, 2000, 3000), 0, 45, 90, -90, 135]:
        x, z = -math.sin(math.radians(yaw)), math.cos(math.radians(yaw))
        assert heading(yaw) == approx((x, z), abs=1e-9)
        assert math.remainder(yaw_of(7 * x, 7 * z) - yaw, 360) == approx(0, abs=1e-6)
    assert yaw_of(0.0, 0.0) == 0
