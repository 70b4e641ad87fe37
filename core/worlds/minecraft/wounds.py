"""Tells the player's doing from other harm. Malmo reports that a mob lost health, but not why.

The server counts what the player's blows take from their targets, so a wound is a blow if that
count rises by as much. Sweeps and arrows are not counted, and are told by where they fall.
"""

import math
from collections.abc import Iterator, Sequence
from copy import copy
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

SWING_CREDIT = 30  # observations after a swing within which a wound can be its doing
SHOT_CREDIT = 6  # the same after a release, for an arrow that hit before it could be seen
NEAR = 5.0  # blocks: the reach, and what both may have moved since
SIDEWAYS = 1.5  # blocks from the line of aim
STATISTICS_LAG = 3  # observations by which DamageDealt may come before or after a wound
COUNT_PRECISION = 0.101  # health points; it is in tenths
BURN = 1.0  # health points, whatever the armour
BLAST_DISTANCE = 2 * rules.BLAST_POWER + 0.5
LONG_AGO = -1000


class Wound(NamedTuple):
    mob: MobView  # as it was before
    lost: float
    is_fatal: bool


class _Doubt(NamedTuple):
    """A wound that the server's count has yet to confirm."""

    at: int
    distance: float  # from the player
    wound: Wound


class WoundJudge:
    """Its times are numbers of observations."""

    def __init__(self, experiment: Experiment, scale: int) -> None:
        """The game's health points are worth `scale` of ours."""
        self._scale, self._precision = scale, scale * COUNT_PRECISION
        self._fight, self._mobs = experiment.fight, experiment.settings.mobs
        blocks = (BLOCK_KINDS[kind] for kind in self._fight.terrain.kinds_used)
        self._block_damages = {each.contact_damage + each.standing_damage for each in blocks} - {0}
        self._slot, self._is_using = 0, False
        self._swung_at = self._released_at = LONG_AGO
        self._doubtful: list[_Doubt] = []
        self._counted: int | None = None
        self._rises: list[tuple[int, float]] = []  # when, and by how many health points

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
        return now - self._released_at <= SHOT_CREDIT

    def by_player(
        self,
        now: int,
        player: PlayerView,
        wounds: Sequence[Wound],
        flights: Sequence[Flight],
        blasts: Sequence[MobView],
    ) -> list[Wound]:
        """Those of one observation's wounds that are known to be the player's doing."""
        has_swung = now - self._swung_at <= SWING_CREDIT
        if self._fight.is_closed:
            return list(wounds) if has_swung else []
        shot = []
        for wound in wounds:
            is_blasted = any(_distance(wound.mob, blast) < BLAST_DISTANCE for blast in blasts)
            if not is_blasted and self._is_shot(now, player, wound, flights):
                shot.append(wound)
            elif has_swung:
                before = wound._replace(mob=copy(wound.mob))
                self._doubtful.append(_Doubt(now, _distance(player, wound.mob), before))
        return shot

    def confirmed(self, now: int, damage_dealt: int | None) -> Iterator[Wound]:
        """Wounds that were in doubt, and that the server's count of blows now shows."""
        if damage_dealt is not None:
            if self._counted is not None and damage_dealt > self._counted:
                self._rises.append((now, self._scale * (damage_dealt - self._counted) / 10))
            self._counted = damage_dealt
        rises, self._rises = self._rises, []
        for at, points in rises:
            if target := self._target_of(points):
                yield from self._settle(target, points)
            elif now - at < STATISTICS_LAG:
                self._rises.append((at, points))
        self._doubtful = [each for each in self._doubtful if now - each.at < STATISTICS_LAG]

    def _target_of(self, points: float) -> _Doubt | None:
        """A wound of that size, or else a larger one nearby, in which other harm has a share."""

        def is_larger(each: _Doubt) -> bool:
            return each.wound.lost > points + self._precision

        fitting = [
            each
            for each in self._doubtful
            if each.wound.lost >= points - self._precision
            and (each.distance <= NEAR or not is_larger(each))
        ]
        return min(fitting, key=lambda each: (is_larger(each), each.distance), default=None)

    def _settle(self, target: _Doubt, points: float) -> Iterator[Wound]:
        struck = target.wound
        is_shared = struck.lost > points + self._precision
        yield Wound(struck.mob, points, False) if is_shared else struck
        others, self._doubtful = [each for each in self._doubtful if each is not target], []
        for each in others:
            if each.at == target.at and self._is_swept(each.wound, struck):
                yield each.wound
            else:
                self._doubtful.append(each)

    def _is_shot(
        self, now: int, player: PlayerView, wound: Wound, flights: Sequence[Flight]
    ) -> bool:
        if arrows := [flight.is_players for flight in flights if flight.may_have_hit(wound.mob)]:
            return any(arrows) and (wound.is_fatal or not self._is_ordinary(wound))
        if self.has_just_shot(now) and _is_near_and_ahead(player, wound.mob):
            if is_hit := not self._is_ordinary(wound):
                self._released_at = LONG_AGO  # an arrow hurts once
            return is_hit
        return False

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

    def _is_swept(self, wound: Wound, target: Wound) -> bool:
        widths = MOBS[wound.mob.kind].width + MOBS[target.mob.kind].width
        reach = rules.SWEEP_MARGIN[0] + widths / 2 + 1  # and a block, as the client lags
        is_slight = wound.lost <= rules.SWEEP_DAMAGE + 1e-3
        return self._in_hand.sweeps and is_slight and _distance(wound.mob, target.mob) <= reach


def _is_near_and_ahead(player: PlayerView, mob: MobView) -> bool:
    distance, angle = _distance(player, mob), abs(bearing(player, mob))
    off_line = distance * math.sin(math.radians(min(angle, 90))) - MOBS[mob.kind].width / 2
    return distance <= NEAR and off_line <= SIDEWAYS


def _distance(one: PlayerView | MobView, other: MobView) -> float:
    return math.hypot(one.x - other.x, one.z - other.z)
