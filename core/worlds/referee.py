"""Judges Snapshots, in either world: the goal, the time limit and the mission's own rewards."""

import math
from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np

from core import rules
from core.compiled import inner_kernel, kernel, subroutine
from core.experiment.fight import Fight
from core.experiment.mission.objectives import MOST_BLOCKS
from core.kinds.mobs import MOB_NAMES, MOBS
from core.records import Array, Struct, Table, table
from core.worlds.cells import CellGrid, cell_at
from core.worlds.contract import MobView, PlayerView, Snapshots, Status
from core.worlds.geometry import is_opponent

NEVER = -(10**9)  # the tick at which a trigger has fired, until it has
REMEMBERED_BLOCKS = 1024  # for oncePerBlock; an earlier one pays again


class Repeats(IntEnum):
    """Malmo's words for how often a trigger pays."""

    onceOnly, oncePerBlock, oncePerTimeSpan, constant = range(4)


class TriggerRow(Struct):
    x: float  # NaN for one that is set off by blocks
    y: float
    z: float
    tolerance: float
    reward: float
    repeats: int
    cooldown: float  # ticks
    status: int  # with which it ends the fight, or FIGHTING


class Terms(Struct):
    time_limit: int
    wins_by_kills: bool
    wins_at_limit: bool
    awaits_spawns: bool  # no opponent is there at first
    protected: int  # a kind, or -1
    drawn_mobs: int
    # The mission's rewards:
    each_tick: float
    each_tick_squared: float  # the rise of that reward from one tick to the next
    final: float
    final_each_tick: float
    death: float
    timeout: float
    quit: float
    damage: Annotated[Array, np.float64, (len(MOBS),)]


class Referee(NamedTuple):
    terms: Table[Terms]  # one row
    triggers: Table[TriggerRow]
    triggers_of: Array  # for each material, a bit for every trigger that it sets off
    # For each arena: the tick at which each trigger last fired, and then the blocks that have paid.
    memory: Array

    @classmethod
    def of(cls, fight: Fight, arenas: int) -> Referee:
        goal, paying = fight.goal, [each for each in fight.objectives.triggers if not each.ends]
        ends = {Status.FIGHTING: paying, Status.WIN: goal.wins, Status.DEATH: goal.losses}
        # Those of blocks come first, as each needs a bit.
        rows = [(each, status) for status, triggers in ends.items() for each in triggers]
        rows.sort(key=lambda row: row[0].place is not None)
        chosen = [each for each, _ in rows]
        triggers = table(TriggerRow, len(chosen))
        for row, (each, status) in enumerate(rows):
            x, y, z = each.place or (math.nan,) * 3
            pay = (each.reward, Repeats[each.repeats], each.cooldown_ms / rules.MS_PER_TICK)
            triggers[row] = (x, y - fight.floor_y, z, each.tolerance, *pay, status)
        bits = [
            sum(each.matches(material) << row for row, each in enumerate(chosen))
            for material in fight.terrain.materials
        ]
        counts_blocks = (triggers["repeats"] == Repeats.oncePerBlock).any()
        memory = np.zeros((arenas, len(chosen) + counts_blocks * (1 + REMEMBERED_BLOCKS)), np.int64)
        return cls(_terms_of(fight), triggers, np.array(bits) * fight.is_terrain_known, memory)


def _terms_of(fight: Fight) -> Table[Terms]:
    goal, objectives, (terms,) = fight.goal, fight.objectives, (rows := table(Terms, 1))
    terms.time_limit, terms.drawn_mobs = fight.time_limit_ticks, len(fight.mobs)
    terms.wins_at_limit = goal.name == "survive"
    terms.wins_by_kills = goal.name == "kill" or (terms.wins_at_limit and not fight.spawners)
    terms.awaits_spawns = not fight.opponents
    terms.protected = MOB_NAMES.index(goal.protect) if goal.protect else -1

    match objectives.time_reward:
        case ("PER_TICK", _, delta):
            terms.each_tick = delta
        case ("PER_TICK_ACCUMULATED", initial, delta):
            terms.each_tick, terms.each_tick_squared = initial, delta
        case (_, initial, delta):
            terms.final, terms.final_each_tick = initial, delta
    terms.death, terms.timeout = objectives.death_reward, objectives.timeout_reward
    terms.quit = objectives.quit_reward
    for kind, reward in objectives.damage_rewards:
        terms.damage[MOB_NAMES.index(kind)] = reward
    return rows


@kernel
def begin_judging(referee: Referee, player: PlayerView, arena: int) -> None:
    player.tick, player.status, player.kills = 0, Status.FIGHTING, 0
    player.damage_taken = player.damage_dealt = player.mission_reward = 0.0
    for slot in range(min(referee.memory.shape[1], len(referee.triggers) + 1)):
        referee.memory[arena, slot] = NEVER if slot < len(referee.triggers) else 0


@inner_kernel
def credit(terms: Terms, player: PlayerView, mob: MobView, lost: float, killed: bool) -> None:
    """The player's own blow or arrow has cost a mob this much health."""
    player.mission_reward += lost * terms.damage[mob.kind]
    if not mob.bystander:
        player.damage_dealt += lost
        player.kills += killed


@inner_kernel
def _is_new_block(remembered: Array, key: int) -> bool:
    """Notes the key too. `remembered` begins with how many it has been given."""
    for slot in range(min(remembered[0], REMEMBERED_BLOCKS)):
        if remembered[1 + slot] == key:
            return False
    remembered[1 + remembered[0] % REMEMBERED_BLOCKS] = key
    remembered[0] += 1
    return True


@subroutine
def _fire(referee: Referee, player: PlayerView, memory: Array, row: int, block: int) -> None:
    trigger, since = referee.triggers[row], player.tick - memory[row]
    if trigger.repeats == Repeats.oncePerBlock:
        pays = _is_new_block(memory[len(referee.triggers) :], block * 64 + row)
    elif trigger.repeats == Repeats.onceOnly:
        pays = memory[row] == NEVER
    else:
        pays = trigger.repeats == Repeats.constant or since > trigger.cooldown
    if pays:
        memory[row] = player.tick
        player.mission_reward += trigger.reward
    player.status = max(player.status, trigger.status)


@subroutine
def _set_off_triggers(referee: Referee, grid: CellGrid, player: PlayerView, arena: int) -> None:
    memory = referee.memory[arena]
    for row, trigger in enumerate(referee.triggers):
        dx, dy, dz = player.x - trigger.x, player.y - trigger.y, player.z - trigger.z
        if dx**2 + dy**2 + dz**2 <= trigger.tolerance**2:
            _fire(referee, player, memory, row, 0)

    reach, top = rules.HALF_WIDTH + rules.TOUCH_MARGIN, player.y + rules.PLAYER_HEIGHT
    for x in range(math.floor(player.x - reach), math.floor(player.x + reach) + 1):
        for z in range(math.floor(player.z - reach), math.floor(player.z + reach) + 1):
            for y in range(math.floor(player.y - rules.TOUCH_MARGIN), math.floor(top) + 1):
                bits = referee.triggers_of[cell_at(grid, x, y, z).material]
                for row in range(2 * MOST_BLOCKS if bits else 0):
                    if bits >> row & 1:
                        _fire(referee, player, memory, row, ((x << 20) + z << 10) + y)


@inner_kernel
def judge(
    referee: Referee,
    grid: CellGrid,
    player: PlayerView,
    mobs: Table[MobView],
    arena: int,
    ticks: int,
) -> None:
    """Set the status of a Snapshot that is so many ticks after the last, and pay for them."""
    terms, is_anyone_left, is_ward_dead = referee.terms[0], False, False
    for index in range(len(mobs)):
        if is_opponent(mobs[index]):
            is_anyone_left = True
            break
    for index in range(terms.drawn_mobs if terms.protected >= 0 else 0):
        mob = mobs[index]
        is_ward_dead |= mob.bystander and mob.kind == terms.protected and mob.health <= 0

    player.status = Status.FIGHTING
    if len(referee.triggers):
        _set_off_triggers(referee, grid, player, arena)
    middle = player.tick - (ticks - 1) / 2
    reward = ticks * (terms.each_tick + terms.each_tick_squared * middle)
    if player.health <= 0 or is_ward_dead:
        player.status = Status.DEATH
        reward += terms.death * (player.health <= 0)
    elif player.status == Status.FIGHTING:
        if terms.wins_by_kills and not is_anyone_left and (player.kills or not terms.awaits_spawns):
            player.status = Status.WIN
            reward += terms.quit
        elif player.tick >= terms.time_limit:
            player.status = Status.WIN if terms.wins_at_limit else Status.TIMEOUT
            reward += terms.timeout
    if player.status != Status.FIGHTING:
        reward += terms.final + terms.final_each_tick * player.tick
    player.mission_reward += reward


@kernel
def judge_snapshot(referee: Referee, grid: CellGrid, snapshot: Snapshots, ticks: int) -> None:
    """The same, from Python, for a Snapshot of one arena."""
    judge(referee, grid, snapshot.players[0], snapshot.mobs[0], 0, ticks)
