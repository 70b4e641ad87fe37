"""The fixed scenes in which the game's rules are measured."""

import math
from collections.abc import Iterator
from functools import partial

from core import rules
from core.fidelity import measures
from core.fidelity.takes import FixedScene, Held, Rule, Take
from core.kinds.mobs import MOB_KINDS, MobKind

DELAY, TURN_NOISE = "Delay", "Noise of turning"
SPEED, POINTS = "blocks/tick", "points"
CREEP = 0.1  # of full speed: 0.02 blocks a tick
GAIT_FRAMES, STEADY_FRAMES = 40, 15
GAITS: dict[str, Held] = {
    "walking": {"move": 1},
    "sprinting": {"move": 1, "sprint": 1},
    "crouching": {"move": 1, "crouch": 1},
    "behind a shield": {"move": 1, "use": 1},
    "sideways": {"strafe": 1},
}
STILL = {"mobs.speed": 0, "mobs.health": 1000}  # a zombie that stays where it is put
FIRM = STILL | {"mobs.knockback_resistance": 1}


def _turn(take: Take) -> Held | None:
    return {"turn": take.frame % 30 >= 15} if take.frame < 7 * 30 else None


def _walk(take: Take) -> Held | None:
    gaits, number = list(GAITS.values()), take.frame // GAIT_FRAMES
    return gaits[number] if number < len(gaits) else None


def _steady(gait: int) -> slice:
    """The last frames of that gait in the walk, when the one before has worn off."""
    end = (gait + 1) * GAIT_FRAMES
    return slice(end - STEADY_FRAMES, end)


def _jump(take: Take) -> Held | None:
    return {"jump": True} if take.frame < 45 else None


def _strike_once(frames: int, take: Take) -> Held | None:
    return {"attack": take.clicked_at < 0} if take.frame < frames else None


def _creep_and_strike(take: Take) -> Held | None:
    is_ready = take.frame - take.clicked_at >= 2
    return None if take.is_mob_hurt else {"move": CREEP, "attack": is_ready}


def _creep_until_struck(take: Take) -> Held | None:
    """A first blow makes the zombie take notice."""
    if not take.is_player_hurt:
        return {"move": CREEP, "attack": take.clicked_at < 0}
    rested = sum(not held for held in take.answers.values())
    return {} if rested < 25 else None


def _creep_behind_shield(take: Take) -> Held | None:
    return {"use": True, "move": take.frame > 20} if take.frame < 140 else None


def _shoot(take: Take) -> Held | None:
    return {"use": take.frame < 30} if take.frame < 60 else None


def _wait_until_hurt(take: Take) -> Held | None:
    return None if take.is_player_hurt else {}


def _provoke(take: Take) -> Held | None:
    return None if take.is_player_hurt else _strike_once(80, take)


def _scenes_of_the_player() -> Iterator[FixedScene]:
    apart = partial(FixedScene, ahead=-5, aside=9)
    turning = (
        Rule(DELAY, "", "ticks", measures.delay, 0.5),
        Rule("Turning", "", "degrees/tick", measures.turn_rate, 0.5),
        Rule(TURN_NOISE, "", "of a turn", measures.turn_noise, 0.15),
    )
    yield apart("turning", _turn, turning, STILL)
    gaits = tuple(
        Rule("Player's pace", gait, SPEED, partial(measures.player_pace, _steady(number)), 0.005)
        for number, gait in enumerate(GAITS)
    )
    yield apart("walking", _walk, gaits, STILL | {"player.shield": True})
    yield apart("jumping", _jump, (Rule("Jump", "", "blocks", measures.jump_height, 0.03),), STILL)
    arrow = (
        Rule("Arrows' speed", "the player's", SPEED, measures.arrow_speed, 0.1),
        Rule("Arrows' gravity", "", "blocks/tick²", measures.arrow_gravity, 0.005),
    )
    yield apart("shooting", _shoot, arrow, STILL | {"player.weapon": "bow"})


def _scenes_of_melee() -> Iterator[FixedScene]:
    def of(who: str) -> tuple[Rule, Rule]:
        striker = "Mobs'" if who == "player" else "Player's"
        return (
            Rule(f"{striker} reach", "", "blocks", partial(measures.gap_at_wound, who), 0.08),
            Rule("Knock-back", f"of the {who}", "blocks", partial(measures.knock_back, who), 0.2),
        )

    (own_reach, mob_thrown), (mob_reach, player_thrown) = of("mob"), of("player")
    blow = Rule("Player's damage", "", POINTS, partial(measures.first_wound, "mob"), 0.05)
    yield FixedScene("striking", partial(_strike_once, 45), (blow, mob_thrown), STILL, ahead=2.3)
    yield FixedScene(
        "reaching", _creep_and_strike, (own_reach,), FIRM | {"mobs.damage": 0}, ahead=4.6
    )
    yield FixedScene(
        "being struck", _creep_until_struck, (mob_reach, player_thrown), FIRM, ahead=3.1
    )
    blocked = Rule("Shield", "health lost behind it", POINTS, measures.health_lost, 0.05)
    yield FixedScene(
        "blocking", _creep_behind_shield, (blocked,), FIRM | {"player.shield": True}, ahead=4
    )


def _scene_of(kind: MobKind) -> FixedScene:
    """One that seeks the player is waited for, and any other is punched."""
    name = kind.name
    measured = [Rule("Mobs' health", name, POINTS, measures.mob_health, 0.05)]
    if kind.damage:
        wound = partial(measures.first_wound, "player")
        measured.append(Rule("Mobs' damage", name, POINTS, wound, 0.05))
    if kind.explodes:
        measured.append(Rule("Creepers' fuse", "", "ticks", measures.fuse, 4))
    if kind.seeks_player:
        measured.append(Rule("Mobs' pace", name, SPEED, measures.chasing_pace, 0.008))
        return FixedScene(name, _wait_until_hurt, tuple(measured), {}, name, ahead=12)
    if kind.panic_pace:
        measured.append(Rule("Mobs' pace", f"{name}, fleeing", SPEED, measures.fleeing_pace, 0.015))
    pitch = math.degrees(math.atan2(rules.EYE_HEIGHT - kind.height / 2, ahead := 1.6))
    settings = {"player.weapon": "fist"}
    return FixedScene(name, _provoke, tuple(measured), settings, name, ahead, pitch=round(pitch))


def _scene_of_an_archer() -> FixedScene:
    arrow = Rule("Arrows' speed", "a skeleton's", SPEED, measures.arrow_speed, 0.1)
    return FixedScene("an archer", _wait_until_hurt, (arrow,), {"mobs.bows": True}, "Skeleton", 12)


# The first measures the delay, with which the others are simulated.
SCENES = (
    *_scenes_of_the_player(),
    *_scenes_of_melee(),
    _scene_of_an_archer(),
    *(_scene_of(kind) for kind in MOB_KINDS.values() if kind.simulated),
)
