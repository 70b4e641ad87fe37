"""Estimates what Malmo hides, a creeper's fuse and a skeleton's next shot, from what it shows."""

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.mobs import ARROW, MOBS
from core.records import Table
from core.tasks.scene import Sighting
from core.worlds.contract import MobView, PlayerView
from core.worlds.geometry import heading, relative, squared_distance

# An arrow is first seen one step from its archer, who is seen two ticks late.
FIRST_STEP, OFF_LINE = 2.2, 0.5  # blocks
SHOT_TICKS = rules.DRAW_TICKS + rules.SHOT_PAUSE_TICKS[0]  # from one shot to the next


@inner_kernel
def _has_just_shot(archer: MobView, arrow: MobView) -> bool:
    along, beside = relative(arrow.x - archer.x, arrow.z - archer.z, heading(arrow.yaw))
    return 0 < along < FIRST_STEP and abs(beside) < OFF_LINE


@subroutine
def note_sightings(player: PlayerView, mobs: Table[MobView], sightings: Table[Sighting]) -> None:
    """Call it once for each Snapshot."""
    for index in range(len(mobs)):
        mob = mobs[index]
        if mob.health > 0 and MOBS[mob.kind].explodes:
            sighting = sightings[index]
            reach = rules.DEFUSE_DISTANCE if sighting.fuse else rules.SWELL_DISTANCE
            step = 1 if squared_distance(player, mob) < reach**2 else -1
            sighting.fuse = min(max(sighting.fuse + step, 0), rules.FUSE_TICKS)
        elif mob.present and mob.kind == ARROW:
            for other in range(index):
                archer = mobs[other]
                if MOBS[archer.kind].uses_bow and _has_just_shot(archer, mob):
                    sightings[other].shot_at = player.tick
