"""The arena draws terrain, each kind of mob and arrows."""

import itertools

import numpy as np
from pytest import approx

from app.models.arena_frame import frame_of
from app.models.viewer import Mode
from app.panels.arena import camera
from app.panels.arena.art import SPRITE_PIXELS, sprite_pixels
from core import api
from core.kinds.mobs import ARROW, CREATURES, MOB_KINDS, MOB_NAMES
from core.records import table
from core.storage.trajectory import Trajectory
from core.worlds.contract import Controls, Snapshots
from tests.helpers import creature, cuboid, experiment_of, room

MARKER = '<Marker x="7.5" y="4" z="-7.5"/>'
ENDS = f"<AgentQuitFromReachingPosition>{MARKER}</AgentQuitFromReachingPosition>"


def test_blocks_mobs_and_arrows_are_drawn_where_they_are(open_window):
    blocks = (
        cuboid("lava", -5, -1, 2) + cuboid("water", -5, -1, -5) + cuboid("stone", 4, (0, 3), -2)
    )
    mobs = creature("Skeleton", 0.5, 7.5) + creature("Spider", -6.5, 6.5)
    settings = {"mobs.bows": True, "mobs.speed": 0, "training.decisions": 20_000}
    gear = {"items": ["iron_sword", "bow", "arrow", "shield"], "turn_speed": 720, "handlers": ENDS}
    user = open_window(experiment_of(room(8) + blocks + mobs, settings, **gear))
    user.finish_training()
    viewer, arena = user.viewer, user.window.arena
    user.window.notices.run(viewer.replay(max(user.monitor.record.replays)))
    user.wait_for(lambda: viewer.mode is Mode.REPLAY)
    seen = np.asarray(viewer.trajectory.mobs)
    frame, column = np.argwhere(seen["present"] & (seen["kind"] == ARROW))[1]
    viewer.seek(int(frame))
    user.qtbot.wait(100)
    picture = arena.grab().toImage()

    def colour_at(x, z):
        return picture.pixelColor(arena.geometry_now().point(x, z).toPoint())

    lava, water, goal = (colour_at(x, z) for x, z in ((-4.5, 2.5), (-4.5, -4.5), (7.5, -7.5)))
    assert [each.hue() for each in (lava, water, goal)] == approx([21, 217, 49], abs=6)
    assert colour_at(4.5, -1.5).lightness() < colour_at(-2.5, -7.5).lightness() - 40
    spider, arrow = seen[frame, 1], seen[frame, column]
    assert colour_at(spider["x"], spider["z"]).name() in ("#54406b", "#aa1625")  # or it is hurt
    assert colour_at(arrow["x"], arrow["z"]).lightness() < 150


def test_every_kind_has_a_sprite_that_differs_without_its_colours():
    names = ["Player", "Other", *(name for name in CREATURES if MOB_KINDS[name].simulated)]
    shapes = {name: sprite_pixels(name)[..., 3] > 0 for name in names}
    assert {shape.shape for shape in shapes.values()} == {(SPRITE_PIXELS, SPRITE_PIXELS)}
    for one, other in itertools.combinations(names, 2):
        assert (shapes[one] != shapes[other]).sum() >= 4, (one, other)


def fight_of(frames):
    players, mobs = Snapshots.blank(frames, 2)
    players["health"], mobs["health"], mobs["present"] = 20, 20, True
    return Trajectory(1, "", (), players, mobs, table(Controls, frames), np.zeros((0, 0)))


def test_wounds_blasts_and_swings_are_read_from_the_frames():
    fight, experiment = fight_of(8), api.load_experiment("mixed-mobs")
    fight.mobs["kind"], fight.mobs["x"] = MOB_NAMES.index("Creeper"), [2, -3]
    fight.mobs["health"][3:, 0], fight.controls["attack"][3] = 0, True  # this one leaves a corpse
    fight.mobs["health"][5:, 1], fight.mobs["present"][5:, 1] = 0, False
    fight.players["health"][5:], fight.controls["use"][4:] = 12.5, True
    shown = frame_of(fight, 6, experiment)
    assert [(each.x, each.points, each.is_players) for each in shown.wounds] == [
        (2, 20, False),
        (0, 7.5, True),
    ]
    assert ([blast.x for blast in shown.blasts], shown.swing, shown.using) == ([-3], 0.25, "shield")


def test_the_camera_frames_a_large_arenas_fight_within_its_walls_and_never_jumps():
    fight, experiment = fight_of(60), api.load_experiment("boss-duel")
    fight.players["x"], fight.mobs["x"] = 17, 12
    fight.mobs["x"][30:] = -3
    views = [camera.view_at(experiment.fight, 1, fight, at) for at in np.arange(0, 59, 0.5)]
    assert (views[0].width(), views[0].right()) == (16, experiment.fight.arena.max_x + 1)
    assert views[-1].contains(-3, 0) and views[-1].contains(17, 0)
    assert np.abs(np.diff([view.left() for view in views])).max() < 0.3
