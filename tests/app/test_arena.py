"""The arena draws terrain, each kind of mob and arrows."""

import numpy as np
from PySide6.QtGui import QColor

from app.models.viewer import Mode
from app.panels.arena.floor_plan import BLOCK_COLOURS, GOAL_COLOUR
from app.panels.arena.painter import FAMILY_COLOURS
from core.kinds.mobs import ARROW, Family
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
    picture, colours = arena.grab().toImage(), user.window._theme.colours

    def colour_at(x, z):
        return picture.pixelColor(arena.geometry_now().point(x, z).toPoint()).name()

    blocks = [colour_at(x, z) for x, z in ((-4.5, 2.5), (-4.5, -4.5), (4.5, -1.5), (7.5, -7.5))]
    assert blocks == [BLOCK_COLOURS["lava"], BLOCK_COLOURS["water"], colours.faint, GOAL_COLOUR]
    spider, arrow = seen[frame, 1], seen[frame, column]
    assert colour_at(spider["x"] + 0.55, spider["z"] - 0.55) == FAMILY_COLOURS[Family.SPIDER]
    assert QColor(colour_at(arrow["x"], arrow["z"])).lightness() < 150
