"""The rules of fighting in Minecraft 1.11.2, and what Malmo 0.37 changes about them.

What differs between kinds of mob, block and item is in `core/kinds`. Units are blocks, ticks,
degrees and health points. Each rule names its evidence:

    measured    in per-tick recordings of the real game
    sourced     in open reimplementations (netherite, MinestomPvP, Glowstone, prismarine-physics),
                or in descriptions of the game's own code
    malmo       in Malmo's own source
    recalled    common knowledge of the game that nothing here confirms
"""

import math

VERSION = 2  # stored in runs and policies; raise it when a rule changes

TICKS_PER_SECOND = 20
MS_PER_TICK = 50
DEFAULT_TIME_LIMIT_MS = 120_000  # ours, for a mission that sets none
DIFFICULTIES = {"easy": 1, "normal": 2, "hard": 3}
EASY, NORMAL, HARD = DIFFICULTIES.values()

# Movement
GROUND_FRICTION = 0.546  # measured: AIR_FRICTION times the slip of most blocks
AIR_FRICTION = 0.91  # measured
INPUT_DAMPING = 0.98  # measured
WALK_ACCELERATION = 0.1  # measured
AIR_ACCELERATION = 0.02  # measured; the same in a liquid
GRAVITY = 0.08  # measured
FALL_DRAG = 0.98  # measured
RESTING_VY = -GRAVITY * FALL_DRAG
SLOWEST_VELOCITY = 0.003  # measured: anything slower becomes zero
STEP_HEIGHT = 0.6  # sourced
JUMP_VELOCITY = 0.42  # measured
JUMP_TICKS = 10  # sourced: between jumps with the key held
SAFE_FALL = 3.0  # measured
VOID_Y = -64  # recalled: below this a body takes 4 damage
VOID_DAMAGE = 4.0
SPRINT_FACTOR = 1.3  # measured, on the ground and in the air
SPRINT_JUMP_BOOST = 0.2  # measured
SPRINT_INPUT = 0.8  # sourced: the least forward input
SPRINT_FOOD = 6.0  # sourced: it needs more than this
DOUBLE_TAP_TICKS = 7  # sourced: the second rise through SPRINT_INPUT must come sooner
CROUCH_FACTOR = 0.3  # measured
USE_FACTOR = 0.2  # sourced: of the inputs, while drawing a bow or holding up a shield

# Liquids, fire and other blocks
LIQUID_MARGIN = 0.4  # sourced: a body's box is shrunk by this at the top and the bottom
LAVA_SIDE_MARGIN = 0.1  # sourced
LIQUID_GRAVITY = 0.02  # measured
SWIM_ACCELERATION = 0.04  # measured
BANK_VELOCITY = 0.3  # measured: upward, on pushing at a bank
MOB_SWIM_CHANCE = 0.8  # sourced: per tick
BREATH_TICKS = 320  # sourced: until drowning first hurts
DROWNING = (2.0, 20)  # sourced: this much damage, every so many ticks
WEB_FACTORS = (0.25, 0.05)  # sourced: of a move, sideways and upwards
BURN_TICKS = 20  # sourced: between points of damage
PLAYER_KINDLING_TICKS = 20  # sourced: in fire, until the player burns
SUN_BURN_TICKS = 160  # sourced
POISON_TICKS = 25  # recalled: between points of damage
HARD_POISON_FACTOR = 300 / 140  # recalled; on Easy there is no poison

# Light
FULL_LIGHT = 15
DAY_TICKS = 24_000
DARKEST_DAY = 3  # recalled: with more levels than this taken from the sky's light, it is night
SPIDER_LIGHT = 11  # sourced: the most in which a spider picks a target
SPIDER_CALM_CHANCE = 1 / 100  # sourced: per tick, in more light
SPAWN_LIGHT = 7  # sourced: the most in which a spawner makes a monster

# The player's body
PLAYER_HEALTH = 20.0  # measured
HALF_WIDTH = 0.3  # measured
PLAYER_HEIGHT = 1.8  # sourced
EYE_HEIGHT = 1.62  # sourced
CROUCH_EYE_HEIGHT = 1.54  # sourced
CROUCH_NOTICE_FACTOR = 0.8  # sourced: of the range at which mobs notice
PUSH = 0.05  # measured
SMALLEST_PUSH_OFFSET = 0.01  # sourced

# Mobs' goals
GOAL_TICKS = 3  # sourced: a mob takes up a new goal only this often
NOTICE_CHANCE = 1 / 10  # sourced: per goal check
MEMORY_TICKS = 60  # sourced: for which an unseen target is kept
REVENGE_MEMORY_TICKS = 300  # sourced
STRIKE_TICKS = 20  # sourced
WANDER_CHANCE = 1 / 120  # sourced: per goal check
WANDER_BLOCKS = 10  # sourced
SPOT_TRIES = 10  # sourced: of random spots, for one to walk to
PANIC_TICKS = 100  # sourced
PANIC_BLOCKS = 5  # sourced
FLEE_DISTANCE = 8.0  # sourced: at which a villager flees a zombie
FLEE_BLOCKS = 16  # recalled
LEAP_DISTANCES = (2.0, 4.0)  # sourced
LEAP_CHANCE = 1 / 5  # sourced: per goal check
LEAP_VELOCITY = 0.4  # sourced: forward and upward
LEAP_MOMENTUM = 1.2  # sourced
CLIMB_VELOCITY = 0.2  # sourced
CORPSE_TICKS = 20  # sourced

# Mobs' paths
MOST_EXPANSIONS = 199  # sourced: nodes of one search
MOST_CLIMB = 1.125  # sourced
IDLE_DROP = 3  # sourced: blocks down that a mob without a target dares
SHORTCUT_PENALTY = 8  # sourced: a shortcut crosses only cells with less
STUCK = (100, 1.5)  # sourced: a path is dropped if in so many ticks the mob moves less than this
REPATH_MOVE = 1.0  # sourced: how far the target must move to force a new path
REPATH_CHANCE = 0.05  # sourced: per tick, when it has not
REPATH_TICKS = (4, 10)  # sourced; 7 and 8 measured
REPATH_FAR = (16.0, 5)  # sourced: beyond this distance, this many ticks more
REPATH_VERY_FAR = (32.0, 10)  # sourced
REPATH_FAILED_TICKS = 15  # sourced

# Creepers
SWELL_DISTANCE = 3.0  # sourced
DEFUSE_DISTANCE = 7.0  # sourced
FUSE_TICKS = 30  # measured
BLAST_POWER = 3.0  # measured by its impulse; the damage is sourced

# Skeletons
BOW_RANGE = 15.0  # sourced
STRAFE_AFTER_TICKS = 20  # sourced: of seeing the target; also between changes of direction
STRAFE_FLIP_CHANCE = 0.3  # sourced
STRAFE_DISTANCES = (7.5, 12.99)  # sourced: it backs off inside the first, advances beyond the other
STRAFE_INPUT = 0.5  # sourced
STRAFE_PACE = 0.25  # sourced
STRAFE_TURN = 30.0  # sourced: degrees a tick
SHOT_PAUSE_TICKS = (40, 20)  # sourced: usually, and on Hard
SKELETON_ARROW_SPEED = 1.6  # sourced
SKELETON_LOFT = 0.2  # sourced: it aims higher by this share of the distance
SKELETON_INACCURACY = (14, 4)  # sourced: the first, less the second for each level of difficulty
SKELETON_ARROW_BONUS = (0.11, 0.25)  # sourced: for each level of difficulty, and the deviation

# Bows, arrows and shields
DRAW_TICKS = 20  # sourced
WEAKEST_DRAW = 0.1  # sourced
ARROW_SPEED = 3.0  # sourced: at full draw
ARROW_SCATTER = 0.0075  # sourced: the deviation of each component of the direction
ARROW_BELOW_EYE = 0.1  # sourced
ARROW_DRAG = 0.99  # measured
ARROW_WATER_DRAG = 0.6  # sourced
ARROW_GRAVITY = 0.05  # measured
ARROW_WALL_GAP = 0.05  # measured
ARROW_MARGIN = 0.3  # sourced: by which boxes are grown
ARROW_DAMAGE = 2.0  # sourced: times the speed
ARROW_REBOUND = 0.1  # sourced
SHOOTER_EXEMPT_TICKS = 5  # sourced
SHIELD_TICKS = 5  # sourced: of use, from which it blocks
SHIELD_KNOCKBACK = 0.5  # sourced

# Spawners
SPAWNER_RANGE = 16.0  # sourced: a player must be this near
FIRST_SPAWN_TICKS = 20  # sourced
SPAWN_TICKS = (200, 799)  # sourced
SPAWN_TRIES = 4  # sourced
SPAWN_BLOCKS = 4  # sourced
SPAWN_CROWD = 6  # sourced: with so many of the kind near, it makes none

# The player's attack
REACH = 3.0  # sourced: from the eye to the mob's box
UNCHARGED_SHARE = 0.2  # measured
STRONG_CHARGE = 0.9  # sourced
CRITICAL_FACTOR = 1.5  # measured
SHARPNESS_DAMAGE = 0.5  # sourced: per level, and once more
SWEEP_DAMAGE = 1.0  # sourced
SWEEP_MARGIN = (1.0, 0.25)  # sourced: around the target's box, sideways and upwards
SWEEP_RANGE = 3.0  # sourced
SPRINT_KNOCKBACK = 0.5  # sourced
SPRINT_HIT_SLOWING = 0.6  # sourced

# Taking damage
MOB_IMMUNE_TICKS = 10  # measured on the player, who shares the rule outside Malmo
KNOCKBACK = 0.4  # measured
ARMOUR_CAP = 20.0  # sourced
ARMOUR_SCALE = 25.0  # measured
HEALTH_CAP = 1024.0  # sourced

# Food and natural regeneration
FULL_FOOD = 20.0  # sourced
WELL_FED = 18.0  # sourced
QUICK_HEAL_TICKS = 10  # measured
SLOW_HEAL_TICKS = 80  # sourced; starving is as slow
STARVED_HEALTH = (10.0, 1.0, 0.0)  # sourced: where starving stops, by difficulty
EXHAUSTION_PER_HEALTH = 6.0  # measured
EXHAUSTION_PER_FOOD = 4.0  # sourced
FIGHT_EXHAUSTION = 0.1  # sourced for a hit dealt, recalled for one taken
JUMP_EXHAUSTION = (0.05, 0.2)  # sourced: walking and sprinting
SPRINT_EXHAUSTION = 0.1  # sourced: per block

# What the client is told, and what Malmo changes
TRACKER_TICKS = 3  # measured: how often the client hears where a mob is, and how long it glides
YAW_STEP = 360 / 256  # measured: the precision of a mob's reported yaw
PLAYER_IMMUNE_TICKS = 1  # malmo
MOVE_RAMP_TICKS = 6  # malmo, measured
TURN_DEGREES_PER_SECOND = 180  # malmo, measured: `turn 1`, unless the mission says otherwise
TURN_DEGREES_PER_TICK = TURN_DEGREES_PER_SECOND / TICKS_PER_SECOND
TURN_NOISE = 2.4 / 9.0  # measured: the deviation of one tick's turn, as a share of it
TOUCH_MARGIN = 0.001  # malmo: the player touches the blocks within this of their box


def walking_step(speed: float) -> float:
    """Blocks a tick that a mob with this speed attribute settles at (measured)."""
    return INPUT_DAMPING * speed**2 / (1 - GROUND_FRICTION)


def after_armour(damage: float, armour: float, toughness: float) -> float:
    """What is left of a hit (measured)."""
    points = max(armour - damage / (2 + toughness / 4), armour / 5)
    return damage * (1 - min(points, ARMOUR_CAP) / ARMOUR_SCALE)


def sharpness_damage(level: int) -> float:
    return SHARPNESS_DAMAGE * (level + 1) if level else 0.0


def sky_darkness(time: int, weather: str) -> int:
    """The levels that night and clouds take from the sky's light, 0 to 11 (recalled)."""
    since_noon = (time / DAY_TICKS - 0.25) % 1
    angle = since_noon + ((1 - math.cos(math.pi * since_noon)) / 2 - since_noon) / 3
    daylight = min(max(2 * math.cos(math.tau * angle) + 0.5, 0), 1)
    clouds = {"rain": 11 / 16, "thunder": (11 / 16) ** 2}.get(weather, 1)
    return int(11 * (1 - daylight * clouds))
