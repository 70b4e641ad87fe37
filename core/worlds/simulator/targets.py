"""Whom a mob is after: noticing, revenge, calling others, and forgetting."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.mobs import MOBS
from core.rng import random
from core.worlds.cells import CellGrid, cell_at, light_in
from core.worlds.geometry import is_clear
from core.worlds.simulator.damage import darkness_now
from core.worlds.simulator.state import NOBODY, PLAYER, Body, Mob, Site

FOR_EVER = 2**30  # ticks


@inner_kernel
def apart_squared(one: Body, other: Body) -> float:
    """From feet to feet."""
    return (one.x - other.x) ** 2 + (one.y - other.y) ** 2 + (one.z - other.z) ** 2


@inner_kernel
def sees(grid: CellGrid, body: Body, other: Body) -> bool:
    eye, other_eye = (body.x, body.y + body.eye, body.z), (other.x, other.y + other.eye, other.z)
    return is_clear(grid, eye, other_eye, body.level)


@inner_kernel
def _take_target(mob: Mob, target: int, memory_ticks: int) -> None:
    mob.target, mob.unseen_ticks, mob.memory_ticks = target, 0, memory_ticks


@inner_kernel
def _is_too_bright(site: Site, body: Body) -> bool:
    x, y, z = math.floor(body.x), math.floor(body.y + body.eye), math.floor(body.z)
    return light_in(cell_at(site.grid, x, y, z), darkness_now(site)) > rules.SPIDER_LIGHT


@subroutine
def nearest_of(site: Site, body: Body, within: float, is_hunter: bool) -> int:
    """The nearest living villager, or the nearest mob that hunts them; else NOBODY."""
    nearest, least = NOBODY, within**2
    for index in range(len(site.mobs)):
        other, kind = site.bodies[index], MOBS[site.mobs[index].kind]
        is_wanted = kind.hunts_villagers if is_hunter else kind.is_hunted
        if is_wanted and other.health > 0 and apart_squared(body, other) < least:
            nearest, least = index, apart_squared(body, other)
    return nearest


@subroutine
def _take_revenge(site: Site, body: Body, mob: Mob) -> None:
    attacker, kind = body.hurt_by, MOBS[mob.kind]
    body.hurt_by, mob.panic_ticks = NOBODY, rules.PANIC_TICKS
    is_out_of_play = site.config.is_creative if attacker == PLAYER else False
    if not kind.hostile or is_out_of_play or (kind.explodes and mob.target == PLAYER):
        return
    _take_target(mob, attacker, rules.REVENGE_MEMORY_TICKS)
    for index in range(len(site.mobs) if kind.alerts_others else 0):
        other, ally = site.bodies[index], site.mobs[index]
        is_near = max(abs(other.x - body.x), abs(other.z - body.z)) <= kind.follow_range
        if ally.kind == mob.kind and ally.target == NOBODY and is_near and index != attacker:
            _take_target(ally, attacker, rules.REVENGE_MEMORY_TICKS)


@inner_kernel
def _keeps_target(site: Site, body: Body, mob: Mob) -> bool:
    target, kind = site.bodies[mob.target], MOBS[mob.kind]
    if target.health <= 0 or apart_squared(body, target) > kind.follow_range**2:
        return False
    calms = kind.needs_darkness and random(site.arena) < rules.GOAL_TICKS * rules.SPIDER_CALM_CHANCE
    if calms and _is_too_bright(site, body):
        return False
    is_seen = sees(site.grid, body, target)
    mob.unseen_ticks = 0 if is_seen else mob.unseen_ticks + rules.GOAL_TICKS
    return mob.unseen_ticks <= mob.memory_ticks


@subroutine
def _look_for_target(site: Site, body: Body, mob: Mob) -> None:
    kind, player = MOBS[mob.kind], site.bodies[PLAYER]
    if kind.seeks_player and random(site.arena) < rules.NOTICE_CHANCE:
        reach = kind.follow_range * (rules.CROUCH_NOTICE_FACTOR if player.is_crouching else 1)
        is_in_play = player.health > 0 and not site.config.is_creative
        is_calm = kind.needs_darkness and _is_too_bright(site, body)
        is_near = apart_squared(body, player) <= reach**2
        if is_in_play and is_near and not is_calm and sees(site.grid, body, player):
            _take_target(mob, PLAYER, rules.MEMORY_TICKS)
            return
    hunts = kind.hunts_villagers and site.config.has_villagers and mob.target == NOBODY
    if hunts and random(site.arena) < rules.NOTICE_CHANCE:
        _take_target(mob, nearest_of(site, body, kind.follow_range, False), FOR_EVER)


@inner_kernel
def choose_target(site: Site, body: Body, mob: Mob) -> None:
    """At a goal check."""
    if body.hurt_by != NOBODY:
        _take_revenge(site, body, mob)
    if mob.target != NOBODY and not _keeps_target(site, body, mob):
        mob.target = NOBODY
    # The player outranks a villager (recalled).
    if (mob.target == NOBODY or mob.memory_ticks == FOR_EVER) and MOBS[mob.kind].hostile:
        _look_for_target(site, body, mob)
