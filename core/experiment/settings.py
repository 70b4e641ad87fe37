"""Every setting, with its type, limits and help. The form is made from these."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from core import rules
from core.experiment.learners import AGENT_CLASSES, AgentName, LearnerSections
from core.experiment.section import Section, as_list, as_toml, flatten, setting
from core.experiment.task_settings import MobName, TaskSettings
from core.kinds.items import WEAPON_NAMES

ArmourName = Literal["bare", "leather", "golden", "chainmail", "iron", "diamond"]
if TYPE_CHECKING:
    WeaponName = str
else:
    WeaponName = Literal[WEAPON_NAMES]
MobNames = Annotated[list[MobName], BeforeValidator(as_list)]

MOST_MOBS, MOST_STAGES = 200, 20
LONGEST_DELAY = 15  # ticks, spread included
_COUNTS = TypeAdapter(list[int])


def _ends(count: Any) -> Any:
    return count if isinstance(count, list | tuple) else [count]


def _as_count(value: Any) -> int | list[int]:
    ends = _ends(as_list(value))
    with suppress(ValidationError):
        counts = _COUNTS.validate_python(ends)
        is_rising = 1 <= len(counts) <= 2 and 1 <= counts[0] <= counts[-1] <= MOST_MOBS
        if is_rising and not any(isinstance(end, bool) for end in ends):
            return counts[0] if counts[0] == counts[-1] else counts
    raise ValueError(f"It should be from 1 to {MOST_MOBS}, or a rising range such as [2, 6]")


MobCount = Annotated[int | list[int], BeforeValidator(_as_count)]


class ArenaSettings(Section):
    """Where the fight happens. What is left unset comes from the mission."""

    width: int | None = setting(None, "Blocks along x; draws a plain room", ge=3, le=256)
    depth: int | None = setting(None, "Blocks along z; draws a plain room", ge=3, le=256)
    time_limit: float | None = setting(None, "Game seconds an episode may last", ge=0.1, le=5000)
    difficulty: Literal["easy", "normal", "hard"] = setting("normal", "Scales the mobs' damage")
    random_start: bool = setting(False, "Start everyone at a random place and yaw")
    start_distance: float = setting(5.0, "Least blocks from player to a random mob", ge=0, le=100)


class PlayerSettings(Section):
    """The player's gear. What is left unset comes from the mission."""

    weapon: WeaponName | None = setting(None, "In place of all in the hotbar")
    sharpness: int = setting(0, "Level L adds (L + 1) / 2 damage", ge=0, le=32767)
    arrows: int | None = setting(None, "For a bow", ge=0, le=1728)
    shield: bool | None = setting(None, "A shield in the off hand")
    armour: ArmourName | None = setting(None, "A full set of this material")
    regeneration: bool = setting(True, "Natural regeneration, as in a new world")


class MobSettings(Section):
    """The opponents. What is left unset comes from the mission, or from their kind."""

    count: MobCount | None = setting(None, "In place of the mission's own: 3, or a range: [2, 6]")
    kinds: MobNames | None = setting(None, "Each is drawn from these; else zombies", min_length=1)
    bows: bool | None = setting(None, "Skeletons have bows; unset, all but the mission's own")
    health: float | None = setting(None, "Health points", ge=1, le=1e6)
    damage: float | None = setting(None, "Health points a blow, on Normal", ge=0, le=2048)
    speed: float | None = setting(None, "Minecraft's speed attribute", ge=0, le=1)
    armour: float | None = setting(None, "Armour points", ge=0, le=30)
    knockback_resistance: float = setting(0.0, "Chance to ignore knock-back", ge=0, le=1)

    @property
    def counts(self) -> tuple[int, int] | None:
        """The fewest and the most in an episode."""
        return None if self.count is None else (min(ends := _ends(self.count)), max(ends))


class DelaySettings(Section):
    """How the simulator imitates a real game: late, noisy, and not quite as we think."""

    commands: int = setting(2, "Ticks from an observation to its answer's effect", ge=1, le=10)
    spread: int = setting(2, "Training varies the delay by up to this many ticks", ge=0, le=5)
    turn_noise: float = setting(rules.TURN_NOISE, "Relative noise of a tick's turn", ge=0, le=0.4)
    noise_spread: float = setting(0.5, "Training varies the noise by up to this share", ge=0, le=1)
    late_ticks: float = setting(0.2, "In training, up to this share of answers is late", ge=0, lt=1)
    rule_spread: float = setting(0.1, "Training varies doubtful rules by this share", ge=0, le=0.5)


# Those that make episodes differ in training, and in the choice of the best policy.
VARIATION_KEYS = ("delay.spread", "delay.noise_spread", "delay.late_ticks", "delay.rule_spread")


class RewardSettings(Section):
    """The terms that add up to a step's reward."""

    tick: float = setting(0.0, "For each tick")
    idle: float = setting(0.0, "For a step in which nobody is hurt")
    damage_dealt: float = setting(0.05, "For each health point a mob loses")
    damage_taken: float = setting(-0.3, "For each health point the player loses")
    other_damage: float = setting(0.0, "For each that a mob loses otherwise, as to lava")
    knock_back: float = setting(0.0, "For a blow toward a hazard; the nearer, the more")
    kill: float = setting(0.3, "For each mob killed")
    win: float = setting(0.0, "For meeting the goal")
    death: float = setting(-1.0, "For dying")
    progress: float = setting(0.05, "For each block nearer to a goal, or to harmless prey")
    mission: float = setting(0.0, "The weight of the mission's own reward handlers")


REWARD_TERMS = (*RewardSettings.model_fields, "custom")


class TrainingSettings(Section):
    """How long to train, and how to pick the best policy."""

    seed: int = setting(0, "One seed for world, learner and evaluation", ge=0, lt=2**63)
    arenas: int = setting(64, "Fights the simulator runs side by side", ge=1, le=4096)
    threads: int | None = setting(None, "That share the work; never changes a result", ge=1, le=256)
    decisions: int = setting(4_000_000, "The budget", ge=1, lt=2**62)
    episodes: int | None = setting(None, "A budget in episodes instead", ge=1, lt=2**62)
    seconds: float | None = setting(None, "A budget in seconds instead", gt=0)
    evaluate_every: int = setting(4000, "Decisions an arena between evaluations; 0: none", ge=0)
    evaluation_episodes: int = setting(200, "Episodes in each of those", ge=1, le=100_000)
    checkpoint_seconds: float = setting(10.0, "Seconds between checkpoints", gt=0)
    replay_megabytes: float = setting(50.0, "Disk space for replays; 0: record none", ge=0)

    @property
    def has_other_budget(self) -> bool:
        """Episodes or seconds have replaced the budget in decisions."""
        return bool(self.episodes or self.seconds)


BUDGET_KEYS = ("training.decisions", "training.episodes", "training.seconds")


class Stage(Section):
    """A fight to master before the experiment's own."""

    set: Annotated[dict[str, Any], AfterValidator(flatten)] = setting(
        ..., "The settings in which it differs", min_length=1
    )
    until_wins: float = setting(..., "Share of training episodes to win", gt=0, le=1, strict=True)
    over_episodes: int = setting(100, "Of so many in a row", ge=1, le=100_000, strict=True)


Stages = Annotated[list[Stage], BeforeValidator(as_toml), Field(max_length=MOST_STAGES)]


class MinecraftSettings(Section):
    """The link to the real game."""

    ms_per_tick: int | None = setting(None, "Under 50 overclocks the game", ge=1, le=1000)
    transport: Literal["tcp", "malmo"] = setting("tcp", "Our own client, or the malmo package")
    start_timeout: float = setting(120.0, "Seconds a mission may take to load", gt=0)
    silence_timeout: float = setting(10.0, "Seconds of silence that end an episode", gt=0)
    patience: float = setting(90.0, "Seconds a command waits for a game that has gone", gt=0)


class _FirstSections(Section):
    agent: AgentName = setting("dqn", f"Who fights: {', '.join(AGENT_CLASSES)}")
    arena: ArenaSettings = ArenaSettings()
    player: PlayerSettings = PlayerSettings()
    mobs: MobSettings = MobSettings()
    delay: DelaySettings = DelaySettings()
    task: TaskSettings = TaskSettings()
    rewards: RewardSettings = RewardSettings()


class Settings(LearnerSections, _FirstSections):
    """pydantic lists the fields of the last base first."""

    training: TrainingSettings = TrainingSettings()
    minecraft: MinecraftSettings = MinecraftSettings()
    curriculum: Stages | None = setting(
        None, "Stages, as in [{set = {mobs.count = 1}, until_wins = 0.9}]"
    )

    def in_force(self) -> dict[str, Any]:
        """By section, without what is unset, or a budget that another has replaced."""
        replaced = {"training": {"decisions"}} if self.training.has_other_budget else None
        return self.model_dump(exclude=replaced, exclude_none=True)
