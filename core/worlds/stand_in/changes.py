"""Rules of the stand-in that can be changed on purpose, to see whether `fidelity` notices."""

import math

from pydantic import BaseModel, Field, ValidationError

from core import rules
from core.errors import InputError
from core.experiment.overrides import parse_assignments
from core.worlds.simulator.state import NOBODY, PLAYER
from core.worlds.stand_in.level import Level


class Changes(BaseModel, frozen=True, extra="forbid"):
    """The first four are factors."""

    reach: float = Field(1.0, ge=0.5, le=2)  # of mobs
    player_reach: float = Field(1.0, ge=0.5, le=1)
    pace: float = Field(1.0, ge=0.1, le=3)  # of mobs
    knock_back: float = Field(1.0, ge=0, le=3)
    delay: int = Field(2, ge=2, le=10)  # ticks
    lookup: float = Field(0.0, ge=0, le=60)  # seconds for its caller's name, before a first answer

    @classmethod
    def read(cls, assignments: list[str]) -> Changes:
        """From texts such as `knock-back=1.5`."""
        given = parse_assignments(assignments).items()
        try:
            return cls.model_validate({name.replace("-", "_"): value for name, value in given})
        except ValidationError as error:
            first, names = error.errors()[0], ", ".join(cls.model_fields).replace("_", "-")
            raise InputError(
                f"--change {first['loc'][0]}: {first['msg']}. The rules are {names}."
            ) from None

    def play_tick(self, level: Level) -> None:
        """The simulator's rules are compiled in, so its state is changed around each tick."""
        bodies, player = level.bodies, level.player
        level.simulator.state.arenas["reach_factor"] = self.reach
        if player.clicked != NOBODY and self.player_reach < 1:
            target, own = bodies[player.clicked], bodies[PLAYER]
            gap = math.hypot(target.x - own.x, target.z - own.z) - target.half_width
            player.clicked = player.clicked if gap <= rules.REACH * self.player_reach else NOBODY
        healths = bodies["health"].copy()
        level.mobs["speed"][:] *= math.sqrt(self.pace)  # a step goes with its square
        level.tick()
        level.mobs["speed"][:] /= math.sqrt(self.pace)
        for axis in ("vx", "vz"):
            bodies[axis][bodies["health"] < healths] *= self.knock_back
