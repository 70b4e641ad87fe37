"""Plays the scenes in a game and in the simulator, and says in which rules they differ."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from core import VERSION, rules
from core.experiment.settings import DelaySettings
from core.fidelity.scenes import DELAY, TURN_NOISE
from core.fidelity.takes import FixedScene, Rule, Take, Transcript, play_in_game, simulate
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.mission_xml import WorldState

MOST_TAKES = 3  # a scene that seems to differ is played again, as mobs act by chance
CHANCE = (5, 95)  # the percentiles of the simulator's takes that the tolerance is added to


class Measurement(NamedTuple):
    rule: str
    case: str
    unit: str
    simulated: float
    measured: float  # NaN if no take showed it
    verdict: Literal["agrees", "differs", "not measured"]


class Trial:
    """`settings` are the link's. `delay` is the one that the simulator is expected to need."""

    def __init__(self, address: Address, settings: Mapping[str, Any], delay: int) -> None:
        self._address, self._link_settings = address, settings
        self._world = WorldState.UNKNOWN
        self.measurements: list[Measurement] = []
        self.problems: dict[str, str] = {}  # by scene, of those that could not be played
        self.settings: dict[str, float] = {"delay.commands": delay}  # to train with
        self._transcripts: list[dict[str, Any]] = []

    def run(self, scene: FixedScene) -> None:
        simulated = simulate(scene, {"delay.commands": self.settings["delay.commands"]})
        expected = {rule: _values(rule, simulated) for rule in scene.rules}
        takes, measurements = [], [_compare(*each, []) for each in expected.items()]
        for take in self._takes(scene):
            takes.append(take)
            measurements = [_compare(*each, takes) for each in expected.items()]
            if all(result.verdict == "agrees" for result in measurements):
                break
        if takes:
            self.problems.pop(scene.name, None)
        self.measurements += measurements
        for result in measurements:
            if result.rule == DELAY and result.measured >= 1:
                self.settings["delay.commands"] = _capped("commands", round(result.measured))
            if result.rule == TURN_NOISE and result.measured >= 0:
                self.settings["delay.turn_noise"] = _capped("turn_noise", round(result.measured, 2))

    def _takes(self, scene: FixedScene) -> Iterator[Take]:
        for _ in range(MOST_TAKES):
            transcript = Transcript()
            self._transcripts.append({"scene": scene.name, "lines": transcript.lines})
            problem, self._world = play_in_game(
                scene, self._link_settings, self._address, self._world, transcript
            )
            if problem:
                self.problems[scene.name] = self._transcripts[-1]["problem"] = problem
            else:
                yield transcript.take

    @property
    def differing(self) -> list[str]:
        return list(
            dict.fromkeys(each.rule for each in self.measurements if each.verdict == "differs")
        )

    def summary(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "rules_version": rules.VERSION,
            "link": dict(self._link_settings),
            "settings": self.settings,
            "differing": self.differing,
            "problems": self.problems,
            "rules": [
                each._asdict() | ({"measured": None} if math.isnan(each.measured) else {})
                for each in self.measurements
            ],
        }

    def report(self) -> dict[str, Any]:
        return self.summary() | {"takes": self._transcripts}


def _capped(name: str, value: float) -> float:
    """At the most that this setting of the `delay` section takes."""
    limits = DelaySettings.model_fields[name].metadata
    return min(value, *(limit.le for limit in limits if hasattr(limit, "le")))


def _values(rule: Rule, takes: Sequence[Take]) -> list[float]:
    return [value for value in map(rule.measure, takes) if math.isfinite(value)]


def _compare(rule: Rule, expected: list[float], takes: Sequence[Take]) -> Measurement:
    seen = _values(rule, takes)
    low, high = np.percentile(expected, CHANCE) + np.array([-1, 1]) * rule.tolerance
    measured = float(np.median(seen)) if seen else math.nan
    result = Measurement(
        rule.name, rule.case, rule.unit, float(np.median(expected)), measured, "agrees"
    )
    if low <= measured <= high:
        return result
    return result._replace(verdict="differs" if len(seen) > 1 else "not measured")
