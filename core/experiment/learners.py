"""The one place that knows the built-in agents: their names, their settings and their classes.

A learner is a settings class here, a field of `LearnerSections`, and a file in `core/agents`. The
field's name is its section in TOML and, with hyphens, the agent's name. Classes are named as text,
so that commands which only read settings need not import numba.
"""

import json
import math
import re
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import ConfigDict, model_validator

from core.experiment.section import Section, setting

USUAL_PPO_UPDATE = 8192  # decisions


def _discount(default: float) -> Any:
    return setting(default, "Discount per decision", ge=0, le=1)


def _step_size(default: float) -> Any:
    return setting(default, "Step size at the start", gt=0, le=1)


def _first_epsilon(default: float) -> Any:
    return setting(default, "Share of random actions at the start", ge=0, le=1)


def _last_epsilon(default: float) -> Any:
    return setting(default, "Share of random actions in the end", ge=0, le=1)


def _halving(default: int) -> Any:
    return setting(default, "Decisions an arena until it is halved; 0: never", ge=0)


def _width() -> Any:
    return setting(64, "Units in each of the two hidden layers", ge=4, le=1024)


def _averaging(default: float) -> Any:
    return setting(default, "How fast the policy follows the network", gt=0, le=1)


def _reward_scale() -> Any:
    return setting(1.0, "Rewards are learned in this unit", gt=0)


def _overlap() -> Any:
    return setting(True, "Play on during updates, which then take effect later")


class LearnerSettings(Section):
    """What every learner has."""

    gamma: float = _discount(0.97)
    learning_rate: float = _step_size(0.03)
    learning_rate_halving: int = _halving(0)
    epsilon_start: float = _first_epsilon(1.0)
    epsilon_end: float = _last_epsilon(0.02)
    epsilon_decisions: int = setting(1000, "Decisions an arena from start to end epsilon", ge=1)

    agent_class: ClassVar[str] = ""  # as module:Class
    shapes_policy: ClassVar[tuple[str, ...]] = ()  # the settings that a policy brings with it
    fills_table: ClassVar[tuple[str, ...]] = ()  # those that a starting policy leaves unused
    reads_bins: ClassVar[bool] = True  # so its policy plays only with the bins that it learned with
    learn_at_once: ClassVar[dict[str, int]] = {}  # values with which a few steps run every kernel

    def epsilon_after(self, decisions_per_arena: float) -> float:
        left = max(0.0, 1 - decisions_per_arena / self.epsilon_decisions)
        return self.epsilon_end + left * (self.epsilon_start - self.epsilon_end)

    def learning_rate_after(self, decisions_per_arena: float) -> float:
        halving = self.learning_rate_halving or math.inf
        return self.learning_rate / (1 + decisions_per_arena / halving)

    def suited_to(self, decisions: int, in_minecraft: bool, from_policy: bool) -> dict[str, Any]:
        """The values that suit a budget of about so many decisions."""
        return {}


class QLearningSettings(LearnerSettings):
    """Tabular Q-learning."""

    initial_value: float = setting(0.0, "What every cell of the table starts at")

    agent_class = "core.agents.q_learning:QLearning"
    fills_table = ("initial_value",)


class SarsaSettings(LearnerSettings):
    """Linear n-step Sarsa."""

    learning_rate: float = _step_size(0.001)
    steps: int = setting(8, "The n of n-step returns", ge=1, le=200)

    agent_class = "core.agents.sarsa:Sarsa"


class DqnSettings(LearnerSettings):
    """Double DQN with n-step returns."""

    gamma: float = _discount(0.99)
    learning_rate: float = _step_size(0.001)
    learning_rate_halving: int = _halving(60_000)
    epsilon_end: float = _last_epsilon(0.05)
    steps: int = setting(6, "The n of n-step returns", ge=1, le=200)
    width: int = _width()
    batch: int = setting(128, "Steps in one update", ge=1, le=8192)
    decisions_per_update: int = setting(64, "Decisions between updates", ge=1)
    memory: int = setting(60_000, "Steps in the replay memory", ge=100, le=5_000_000)
    warm_up: int = setting(5_000, "Steps stored before the first update", ge=1)
    target_updates: int = setting(20, "Updates between copies to the target network", ge=1)
    averaging: float = _averaging(0.002)
    reward_scale: float = _reward_scale()
    overlap: bool = _overlap()

    agent_class = "core.agents.dqn:Dqn"
    shapes_policy = ("width",)
    reads_bins = False
    learn_at_once: ClassVar = {
        "steps": 1,
        "warm_up": 1,
        "decisions_per_update": 1,
        "overlap": False,
    }

    def suited_to(self, decisions: int, in_minecraft: bool, from_policy: bool) -> dict[str, Any]:
        # A horde takes about 2,000 updates to learn. With fewer than 8 decisions between them,
        # the network overfits its memory.
        between_updates = max(8, decisions // 2000)
        # In the game, 300 decisions are half a minute.
        warm_up = min(max(1, decisions // 16), 300 if in_minecraft else self.warm_up)
        suited: dict[str, Any] = {"warm_up": min(self.warm_up, warm_up)}
        if in_minecraft or between_updates < self.decisions_per_update:
            suited["overlap"] = False  # it saves time, but here decisions are what is scarce
        if not from_policy:
            suited["decisions_per_update"] = min(self.decisions_per_update, between_updates)
        elif in_minecraft or between_updates < self.decisions_per_update:
            # With so small a memory, larger or more steps undo what the policy has learned.
            suited["learning_rate"] = min(self.learning_rate, 1e-4)
        return suited


class PpoSettings(LearnerSettings):
    """Proximal policy optimisation, with generalised advantage estimation."""

    gamma: float = _discount(0.99)
    learning_rate: float = _step_size(0.002)
    learning_rate_halving: int = _halving(30_000)
    epsilon_start: float = _first_epsilon(0.0)  # it explores by its own probabilities
    epsilon_end: float = _last_epsilon(0.0)
    gae_lambda: float = setting(0.9, "Decay of later steps in an advantage", ge=0, le=1)
    clip: float = setting(0.2, "How far an update may move a probability ratio", gt=0, le=10)
    entropy_weight: float = setting(0.01, "Of the bonus for an undecided policy", ge=0, le=10)
    value_weight: float = setting(0.5, "Of the value's loss", gt=0, le=100)
    width: int = _width()
    decisions_per_update: int = setting(USUAL_PPO_UPDATE, "Steps in an update", ge=2, le=1_000_000)
    epochs: int = setting(2, "Passes over those steps", ge=1, le=100)
    batch: int = setting(512, "Steps in one step of Adam", ge=2, le=8192)
    averaging: float = _averaging(0.02)
    reward_scale: float = _reward_scale()
    overlap: bool = _overlap()

    agent_class = "core.agents.ppo:Ppo"
    shapes_policy = ("width", "reward_scale")
    reads_bins = False
    learn_at_once: ClassVar = {"decisions_per_update": 2}

    def suited_to(self, decisions: int, in_minecraft: bool, from_policy: bool) -> dict[str, Any]:
        # A horde takes 30 updates to learn, and 200 to learn well. Small ones must use their
        # steps more often and more gently.
        between_updates = max(512, decisions // 200)
        if (shrink := USUAL_PPO_UPDATE / between_updates) <= 1:
            return {"overlap": False} if in_minecraft else {}
        return {
            "overlap": False,  # it saves time, but here decisions are what is scarce
            "decisions_per_update": min(self.decisions_per_update, between_updates),
            "batch": min(self.batch, max(64, round(self.batch / shrink))),
            "epochs": max(self.epochs, min(10, round(self.epochs * shrink**0.6))),
            "learning_rate": min(self.learning_rate, 1e-4 if from_policy else 1e-3),
        }


class CustomSettings(LearnerSettings):
    """For a user's own agent, which may have any further keys, and reads them as attributes."""

    model_config = ConfigDict(extra="allow")

    @property
    def own(self) -> dict[str, Any]:
        """The further keys."""
        return dict(self.model_extra or {})

    @model_validator(mode="after")
    def _require_plain_keys(self) -> Self:
        for name, value in self.own.items():
            if not name.isidentifier() or name.startswith("_") or hasattr(type(self), name):
                raise ValueError(f"'{name:.40}' cannot be the name of an attribute. Rename it.")
            if isinstance(value, str) and re.fullmatch(
                r"\s*[-+]?\d+(\.\d+)?(e[-+]?\d+)?\s*", value
            ):
                raise ValueError(f"{name:.40} is a number within quotes. Take the quotes away.")
            try:
                json.dumps(value, allow_nan=False)
            except TypeError, ValueError:
                raise ValueError(
                    f"{name:.40} may hold only finite numbers, text, switches, lists and tables."
                ) from None
        return self

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            try:
                return super().__getattr__(name)
            except AttributeError:
                raise AttributeError(f"custom.{name} is not set. Add it under [custom].") from None


class LearnerSections(Section):
    q_learning: QLearningSettings = QLearningSettings()
    sarsa: SarsaSettings = SarsaSettings()
    dqn: DqnSettings = DqnSettings()
    ppo: PpoSettings = PpoSettings()
    custom: CustomSettings = CustomSettings()


BASELINES = {  # the agents that do not learn
    "random": "core.agents.baselines:RandomAgent",
    "scripted": "core.agents.baselines:ScriptedAgent",
}

_SECTIONS: dict[str, LearnerSettings] = dict(LearnerSections())
LEARNER_SECTIONS = tuple(_SECTIONS)
SECTION_OF = {name.replace("_", "-"): name for name, each in _SECTIONS.items() if each.agent_class}
AGENT_CLASSES = {
    agent: _SECTIONS[name].agent_class for agent, name in SECTION_OF.items()
} | BASELINES
POLICY_SHAPE_KEYS = tuple(
    f"{name}.{key}" for name, each in _SECTIONS.items() for key in each.shapes_policy
)
INITIAL_VALUE_KEYS = tuple(
    f"{name}.{key}" for name, each in _SECTIONS.items() for key in each.fills_table
)

if TYPE_CHECKING:
    AgentName = str
else:
    AgentName = Literal[tuple(AGENT_CLASSES)]
