"""The rules of melee in Minecraft 1.11.2, and what Malmo 0.37 changes about them.

Units are blocks, ticks, degrees and health points. Each rule names its evidence:

    measured    in per-tick recordings of the real game
    sourced     in open reimplementations (netherite, MinestomPvP, Glowstone, prismarine-physics)
    malmo       in Malmo's own source
    recalled    common knowledge of the game that nothing here confirms
"""

from typing import NamedTuple

VERSION = 1  # stored in policies; raise it when a rule changes

TICKS_PER_SECOND = 20
MS_PER_TICK = 50
DEFAULT_TIME_LIMIT_MS = 120_000  # ours, for a mission that sets none

# Movement
GROUND_FRICTION = 0.546  # measured
AIR_FRICTION = 0.91  # measured
INPUT_DAMPING = 0.98  # measured
WALK_ACCELERATION = 0.1  # measured
AIR_ACCELERATION = 0.02  # measured
GRAVITY = 0.08  # measured
FALL_DRAG = 0.98  # measured
SLOWEST_VELOCITY = 0.003  # sourced: anything slower becomes zero

# Boxes
HALF_WIDTH = 0.3  # sourced: players and zombies alike
EYE_HEIGHT = 1.62  # sourced
ZOMBIE_HEIGHT = 1.95  # sourced
PUSH = 0.05  # measured
SMALLEST_PUSH_OFFSET = 0.01  # sourced

# Zombies
ZOMBIE_HEALTH = 20.0  # measured
ZOMBIE_ARMOUR = 2.0  # measured
ZOMBIE_SPEED = 0.23  # measured
ZOMBIE_DAMAGE = 3.0  # sourced
ZOMBIE_REACH_SQUARED = 2.04  # sourced: feet to feet, (2 x 0.6)^2 + 0.6
STRIKE_TICKS = 20  # sourced
FOLLOW_RANGE = 35.0  # sourced
GOAL_TICKS = 3  # sourced: a mob takes up a new goal only this often
NOTICE_CHANCE = 1 / 10  # sourced: per goal check
WANDER_CHANCE = 1 / 120  # sourced: per goal check
WANDER_BLOCKS = 10  # sourced
WAYPOINT_RADIUS = 0.45  # sourced: on each axis
REPATH_MOVE = 1.0  # sourced: how far the player must move to force a new path
REPATH_CHANCE = 0.05  # sourced: per tick, when the player has not
REPATH_TICKS = (4, 10)  # sourced; 7 and 8 measured
REPATH_FAR = (16.0, 5)  # sourced: beyond this distance, this many ticks more
REPATH_VERY_FAR = (32.0, 10)  # sourced
REPATH_FAILED_TICKS = 15  # sourced
CORPSE_TICKS = 20  # sourced

# The player's attack
PLAYER_HEALTH = 20.0  # measured
REACH = 3.0  # sourced: from the eye to the mob's box
UNCHARGED_SHARE = 0.2  # sourced
STRONG_CHARGE = 0.9  # sourced
CRITICAL_FACTOR = 1.5  # sourced
SHARPNESS_DAMAGE = 0.5  # sourced: per level, and once more
SWEEP_DAMAGE = 1.0  # sourced
SWEEP_MARGIN = (1.0, 0.25)  # sourced: around the target's box, sideways and upwards
SWEEP_RANGE = 3.0  # sourced
SWEEP_FASTEST_STEP = 0.1 / 0.6  # recalled

# Taking damage
MOB_IMMUNE_TICKS = 10  # measured on the player, who shares the rule outside Malmo
KNOCKBACK = 0.4  # measured
ARMOUR_CAP = 20.0  # sourced
ARMOUR_SCALE = 25.0  # measured
HEALTH_CAP = 1024.0  # sourced

# Natural regeneration
FULL_FOOD = 20.0  # sourced
WELL_FED = 18.0  # sourced
QUICK_HEAL_TICKS = 10  # measured
SLOW_HEAL_TICKS = 80  # sourced
EXHAUSTION_PER_HEALTH = 6.0  # measured
EXHAUSTION_PER_FOOD = 4.0  # sourced
FIGHT_EXHAUSTION = 0.1  # sourced for a hit dealt, recalled for one taken

# What Malmo changes
PLAYER_IMMUNE_TICKS = 1  # malmo
MOVE_RAMP_TICKS = 6  # malmo, measured
TURN_DEGREES_PER_SECOND = 180  # malmo, measured: `turn 1`, unless the mission says otherwise
TURN_DEGREES_PER_TICK = TURN_DEGREES_PER_SECOND / TICKS_PER_SECOND
TURN_NOISE = 2.4 / 9.0  # measured: the deviation of one tick's turn, as a share of it
TRACKER_TICKS = 3  # measured: how often the client hears where a mob is
YAW_STEP = 360 / 256  # measured: the precision of a mob's reported yaw


class Weapon(NamedTuple):
    damage: float
    charge_ticks: float
    sweeps: bool


FIST = Weapon(1.0, 5.0, sweeps=False)  # sourced
SWORDS = {  # sourced; diamond measured
    "wooden_sword": Weapon(4.0, 12.5, sweeps=True),
    "golden_sword": Weapon(4.0, 12.5, sweeps=True),
    "stone_sword": Weapon(5.0, 12.5, sweeps=True),
    "iron_sword": Weapon(6.0, 12.5, sweeps=True),
    "diamond_sword": Weapon(7.0, 12.5, sweeps=True),
}

ARMOUR_PIECES = ("boots", "leggings", "chestplate", "helmet")  # inventory slots 36 to 39
ARMOUR_POINTS = {  # by piece; the sums are sourced, gold and the split are recalled
    "leather": (1, 2, 3, 1),
    "golden": (1, 3, 5, 2),
    "chainmail": (1, 4, 5, 2),
    "iron": (2, 5, 6, 2),
    "diamond": (3, 6, 8, 3),
}
DIAMOND_TOUGHNESS = 2.0  # sourced: per piece


def walking_step(speed: float) -> float:
    """Blocks a tick that a mob with this speed attribute settles at (measured)."""
    return INPUT_DAMPING * speed**2 / (1 - GROUND_FRICTION)


def sharpness_damage(level: int) -> float:
    return SHARPNESS_DAMAGE * (level + 1) if level else 0.0


def damage_at_difficulty(damage: float, difficulty: str) -> float:
    """What a mob's hit does to a player (sourced)."""
    return {"easy": min(damage, damage / 2 + 1), "normal": damage, "hard": 1.5 * damage}[difficulty]


def armour_of(items: tuple[str, ...]) -> tuple[float, float]:
    """The points and toughness of worn items such as `iron_helmet`."""
    points = toughness = 0.0
    for item in items:
        material, _, piece = item.partition("_")
        if material in ARMOUR_POINTS and piece in ARMOUR_PIECES:
            points += ARMOUR_POINTS[material][ARMOUR_PIECES.index(piece)]
            toughness += DIAMOND_TOUGHNESS * (material == "diamond")
    return points, toughness
