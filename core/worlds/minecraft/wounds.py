"""Tells the player's doing from other harm. Malmo reports that a mob lost health, but not why."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core import rules
from core.experiment.experiment import Experiment
from core.experiment.roster import with_figures
from core.kinds.blocks import BLOCK_KINDS
from core.kinds.items import ItemKind, item_kind
from core.kinds.mobs import MOB_NAMES, MOBS
from core.worlds.contract import Controls, MobView, PlayerView
from core.worlds.geometry import bearing
from core.worlds.minecraft.arrow_tracker import Flight

# Observations after a swing within which a wound is its doing: where nothing else can hurt a mob,
# and elsewhere.
SURE_SWING_CREDIT, SWING_CREDIT = 30, 6
SWING_DISTANCE = 5.0  # blocks: the reach, and what both may have moved since
SWING_SIDEWAYS = 1.5  # blocks from the line of aim
STATISTICS_LAG = 3  # observations by which DamageDealt may come before or after a wound
BURN = 1.0  # health points, whatever the armour
BLAST_DISTANCE = 2 * rules.BLAST_POWER + 0.5
LONG_AGO = -1000


class Wound(NamedTuple):
    mob: MobView  # as it was before
    lost: float
    is_fatal: bool


class WoundJudge:
    """Its times are numbers of observations."""

    def __init__(self, experiment: Experiment) -> None:
        self._fight, self._mobs = experiment.fight, experiment.settings.mobs
        blocks = (BLOCK_KINDS[kind] for kind in self._fight.terrain.kinds_used)
        self._block_damages = {each.contact_damage + each.standing_damage for each in blocks} - {0}
        self._slot, self._is_using = 0, False
        self._swung_at = self._released_at = LONG_AGO
        self._doubtful: list[tuple[int, Wound]] = []
        self._counted: int | None = None
        self._rises: deque[tuple[int, int]] = deque(maxlen=2 * STATISTICS_LAG)

    @property
    def _in_hand(self) -> ItemKind:
        return item_kind(self._fight.gear.hotbar[self._slot])

    def note(self, controls: Controls, now: int) -> None:
        """What was sent in answer to that observation."""
        self._slot = int(controls.hotbar) - 1 if controls.hotbar else self._slot
        if controls.attack:
            self._swung_at = now
        if self._is_using and not controls.use and self._in_hand.shoots:
            self._released_at = now
        self._is_using = controls.use

    @property
    def is_in_doubt(self) -> bool:
        """About a wound, for up to STATISTICS_LAG more observations."""
        return bool(self._doubtful)

    def has_just_shot(self, now: int) -> bool:
        return now - self._released_at <= SWING_CREDIT

    def by_player(
        self,
        now: int,
        player: PlayerView,
        wounds: Sequence[Wound],
        flights: Sequence[Flight],
        blasts: Sequence[MobView],
    ) -> list[Wound]:
        """Those of one observation's wounds that are known to be the player's doing."""
        if self._fight.is_closed:
            return list(wounds) if now - self._swung_at <= SURE_SWING_CREDIT else []
        shot, unexplained = [], []
        for wound in wounds:
            if any(_distance(wound.mob, blast) < BLAST_DISTANCE for blast in blasts):
                continue
            arrows = [flight.is_players for flight in flights if flight.may_have_hit(wound.mob)]
            if not arrows:
                unexplained.append(wound)
            elif any(arrows) and (wound.is_fatal or not self._is_ordinary(wound)):
                shot.append(wound)

        # A swing hurts once. So does an arrow that hit before it could be seen.
        in_reach = [wound for wound in unexplained if self._is_in_reach(now, player, wound.mob)]
        struck = [wound for wound in in_reach if not self._is_ordinary(wound)]
        if not struck:
            self._doubtful += [(now, wound) for wound in in_reach]
            return shot
        self._swung_at = self._released_at = LONG_AGO
        target = min(struck, key=lambda wound: _distance(player, wound.mob))
        return shot + [
            each for each in unexplained if each is target or self._is_swept(each, target)
        ]

    def confirmed(self, now: int, damage_dealt: int | None) -> Iterator[Wound]:
        """Wounds that were in doubt, and that the server's count of blows now shows."""
        if damage_dealt is not None:
            if self._counted is not None and damage_dealt > self._counted:
                self._rises.append((now, damage_dealt - self._counted))
            self._counted = damage_dealt
        doubtful, self._doubtful = self._doubtful, []
        for at, wound in doubtful:
            near = (rise for rise in self._rises if abs(rise[0] - at) <= STATISTICS_LAG)
            if match := next((rise for rise in near if abs(rise[1] - 10 * wound.lost) <= 1), None):
                self._rises.remove(match)
                yield wound
            elif now - at < STATISTICS_LAG:
                self._doubtful.append((at, wound))

    def _is_ordinary(self, wound: Wound) -> bool:
        """Whether it is just what burning or a block would cost."""
        mob, amounts = wound.mob, [BURN]
        armour = MOBS[mob.kind].armour
        if not mob.bystander:
            armour = with_figures(MOB_NAMES[mob.kind], self._mobs).armour
        for damage in self._block_damages:  # just after a burn, only the excess is lost
            amounts += [rules.after_armour(each, armour, 0.0) for each in (damage, damage - BURN)]
        if wound.is_fatal:
            return wound.lost <= max(amounts)
        return any(math.isclose(wound.lost, each, abs_tol=1e-3) for each in amounts)

    def _is_in_reach(self, now: int, player: PlayerView, mob: MobView) -> bool:
        distance, angle = _distance(player, mob), abs(bearing(player, mob))
        off_line = distance * math.sin(math.radians(min(angle, 90))) - MOBS[mob.kind].width / 2
        is_soon = now - max(self._swung_at, self._released_at) <= SWING_CREDIT
        return is_soon and distance <= SWING_DISTANCE and off_line <= SWING_SIDEWAYS

    def _is_swept(self, wound: Wound, target: Wound) -> bool:
        widths = MOBS[wound.mob.kind].width + MOBS[target.mob.kind].width
        reach = rules.SWEEP_MARGIN[0] + widths / 2 + 1  # and a block, as the client lags
        is_slight = wound.lost <= rules.SWEEP_DAMAGE + 1e-3
        return self._in_hand.sweeps and is_slight and _distance(wound.mob, target.mob) <= reach


def _distance(one: PlayerView | MobView, other: MobView) -> float:
    return math.hypot(one.x - other.x, one.z - other.z)
