"""What a mission pays for and ends at, as Malmo's reward and quit handlers define it."""

from collections import defaultdict
from typing import NamedTuple

from core.experiment.mission import document as xml
from core.experiment.mission.document import Element, MissionError
from core.kinds.blocks import Material

MOST_BLOCKS, MOST_MARKERS = 30, 1000  # that pay or end the mission


class Trigger(NamedTuple):
    """Blocks to touch, or a place to come near."""

    blocks: tuple[str, ...] = ()
    colours: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    place: tuple[float, float, float] | None = None
    tolerance: float = 0.0
    ends: bool = False  # the mission
    reward: float = 0.0  # for one that ends it, what RewardForMissionEnd then pays
    repeats: str = "onceOnly"  # in Malmo's words
    cooldown_ms: float = 0.0
    materials: tuple[Material, ...] = ()  # if it has been narrowed to some in the terrain

    def matches(self, material: Material) -> bool:
        if self.materials:
            return material in self.materials
        return (
            material.name in self.blocks
            and (not self.colours or (material.colour or "WHITE") in self.colours)
            and (not self.variants or material.variant in self.variants)
        )

    def __str__(self) -> str:
        if self.place:
            return "reaching ({:g}, {:g}, {:g})".format(*self.place)
        names = [f"{each.colour.lower()} {each.name}".strip() for each in self.materials]
        return f"touching {' or '.join(dict.fromkeys(names or self.blocks))}"


class TimeReward(NamedTuple):
    density: str = "PER_TICK"
    initial: float = 0.0
    delta: float = 0.0


class Objectives(NamedTuple):
    triggers: tuple[Trigger, ...] = ()
    damage_rewards: tuple[tuple[str, float], ...] = ()  # for each health point, by kind
    time_reward: TimeReward = TimeReward()
    death_reward: float = 0.0
    timeout_reward: float = 0.0
    quit_reward: float = 0.0  # for `quit`, which a script sends when it has won

    @property
    def pays(self) -> bool:
        rewards = (self.death_reward, self.timeout_reward, self.quit_reward, *self.time_reward[1:])
        return any((*rewards, *self.damage_rewards, *(each.reward for each in self.triggers)))


def read_objectives(handlers: Element, time_limit: Element | None) -> Objectives:
    """From an agent's handlers. `time_limit` is the handler that ends the mission first."""
    endings: dict[str, float] = defaultdict(float)
    for case in xml.find_all(handlers, "RewardForMissionEnd/Reward"):
        endings[xml.attribute(case, "description").lower()] += xml.number(case, "reward")

    def paid_at(ending: Element | None, attribute: str = "description") -> float:
        return 0.0 if ending is None else endings[ending.get(attribute, "").strip().lower()]

    ends = xml.find_all(handlers, "AgentQuitFromTouchingBlockType/Block")
    ends += xml.find_all(handlers, "AgentQuitFromReachingPosition/Marker")
    paying = xml.find_all(handlers, "RewardForTouchingBlockType/Block")
    paying += xml.find_all(handlers, "RewardForReachingPosition/Marker")
    for name, limit in (("Block", MOST_BLOCKS), ("Marker", MOST_MARKERS)):
        if sum(xml.name_of(each) == name for each in ends + paying) > limit:
            raise MissionError(
                handlers.sourceline, f"over {limit:,} {name} elements pay or end it."
            )

    damage_rewards: dict[str, float] = defaultdict(float)
    for mob in xml.find_all(handlers, "RewardForDamagingEntity/Mob"):
        for kind in xml.attribute(mob, "type").split():
            damage_rewards[kind] += xml.number(mob, "reward")
    end = xml.find(handlers, "RewardForMissionEnd")
    return Objectives(
        triggers=(
            *(_trigger(each)._replace(ends=True, reward=paid_at(each)) for each in ends),
            *map(_paying_trigger, paying),
        ),
        damage_rewards=tuple(damage_rewards.items()),
        time_reward=_time_reward(xml.find(handlers, "RewardForTimeTaken")),
        death_reward=0.0 if end is None else xml.number(end, "rewardForDeath", 0.0),
        timeout_reward=paid_at(time_limit),
        quit_reward=paid_at(xml.find(handlers, "MissionQuitCommands"), "quitDescription"),
    )


def _trigger(element: Element) -> Trigger:
    if xml.name_of(element) == "Marker":
        x, y, z = (xml.number(element, axis) for axis in "xyz")
        return Trigger(place=(x, y, z), tolerance=xml.number(element, "tolerance", 0.5))
    blocks, colours, variants = (
        tuple(element.get(name, "").split()) for name in ("type", "colour", "variant")
    )
    return Trigger(blocks, colours, variants)


def _paying_trigger(element: Element) -> Trigger:
    trigger = _trigger(element)
    if trigger.place:
        repeats = "onceOnly" if xml.is_true(element.get("oneshot", "true")) else "constant"
    else:
        repeats = element.get("behaviour", "oncePerBlock")
    cooldown_ms = xml.number(element, "cooldownInMs", 1000)
    reward = xml.number(element, "reward")
    return trigger._replace(reward=reward, repeats=repeats, cooldown_ms=cooldown_ms)


def _time_reward(element: Element | None) -> TimeReward:
    if element is None:
        return TimeReward()
    figures = (xml.number(element, name) for name in ("initialReward", "delta"))
    return TimeReward(xml.attribute(element, "density"), *figures)
