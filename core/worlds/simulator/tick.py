"""One arena's start, and one tick of it: the server's half, the client's, and what Malmo sees.

The server's half comes first. So a click shows in the next Snapshot, while a mob's blow and the
first step of its knock-back show in the same one.
"""

import math

from core import rules
from core.compiled import inner_kernel, kernel, subroutine, tuple_kernel
from core.kinds.mobs import ARROW, MOBS
from core.records import Indices, Table
from core.worlds.contract import Controls, MobView, PlayerView, Snapshots
from core.worlds.geometry import Vector, wrap, yaw_of
from core.worlds.referee import begin_judging, credit, judge
from core.worlds.simulator.arrows import fly
from core.worlds.simulator.attacks import land_blow, release_bow
from core.worlds.simulator.conditions import controls_in_force, draw_conditions
from core.worlds.simulator.damage import digest, suffer
from core.worlds.simulator.goals import live
from core.worlds.simulator.motion import push_mobs, push_player, travel
from core.worlds.simulator.player import turn, use_hands, walk
from core.worlds.simulator.spawning import run_spawners, spawn, stand
from core.worlds.simulator.state import (
    NOBODY,
    PLAYER,
    Arrow,
    Body,
    Mob,
    SimulatorState,
    Site,
)
from core.worlds.starts import ABSENT, Start, StartPlan, draw_start

FULLY_CHARGED = 1000  # ticks since the last swing
# The cosine of a turn so far under a step of yaw that it is not worth an arc tangent.
SAME_HEADING = math.cos(math.radians(rules.YAW_STEP / 4))


@tuple_kernel
def site_of(state: SimulatorState, arena: int) -> Site:
    config, work, player = state.config[0], state.work[0], state.players[arena]
    bodies, mobs, arrows = state.bodies[arena], state.mobs[arena], state.arrows[arena]
    return Site(config, state.arenas[arena], player, bodies, mobs, arrows, state.grid, work)


@inner_kernel
def _begin_player(site: Site, start: Start) -> None:
    config, player, body = site.config, site.player, site.bodies[PLAYER]
    stand(body, (start.x, start.y, start.z), start.yaw, rules.PLAYER_HEALTH)
    body.half_width, body.height, body.eye = rules.HALF_WIDTH, rules.PLAYER_HEIGHT, rules.EYE_HEIGHT
    body.armour, body.toughness = config.player_armour, config.player_toughness
    body.is_player = body.takes_fall_damage = True

    player.pitch, player.arrows, player.is_sprinting = config.start_pitch, config.arrows, False
    player.move_input = player.move_target = player.forward = player.clock_error = 0.0
    player.server_vx = player.server_vz = player.exhaustion = 0.0
    player.tap_ticks = player.jump_ticks = player.slot = player.use_ticks = 0
    player.released_after = player.heal_ticks = 0
    player.food = player.saturation = rules.FULL_FOOD
    player.charge, player.clicked = FULLY_CHARGED, NOBODY


@inner_kernel
def _unless_nan(chosen: float, usual: float) -> float:
    return usual if math.isnan(chosen) else chosen


@inner_kernel
def _make_opponent(site: Site, seen: MobView, index: int) -> None:
    config, body, mob = site.config, site.bodies[index], site.mobs[index]
    seen.health = body.health = mob.full_health = _unless_nan(config.mob_health, body.health)
    body.armour = _unless_nan(config.mob_armour, body.armour)
    body.knockback_resistance = config.mob_knockback_resistance
    # A mob's step goes with the square of this attribute.
    mob.speed = _unless_nan(config.mob_speed, mob.speed) * math.sqrt(site.arena.pace_factor)
    mob.damage = _unless_nan(config.mob_damage, mob.damage) if mob.damage else 0.0
    mob.has_bow = config.mobs_have_bows and MOBS[mob.kind].uses_bow


@inner_kernel
def _show_player(site: Site, view: PlayerView) -> None:
    body = site.bodies[PLAYER]
    view.x, view.y, view.z, view.yaw = body.x, body.y, body.z, body.yaw
    view.pitch, view.health = site.player.pitch, body.health


@kernel
def begin(
    state: SimulatorState,
    snapshots: Snapshots,
    plan: StartPlan,
    starts: Table[Start],
    arenas: Indices,
    seeds: Indices,
) -> None:
    """Start an episode in each arena. `starts` is scratch space."""
    for row, number in enumerate(arenas):
        site, seen = site_of(state, number), snapshots.mobs[number]
        config, arena = site.config, site.arena
        draw_start(plan, arena, seeds[row], starts)
        draw_conditions(config, arena)
        arena.tick = 0
        for slot in range(len(state.queued[number])):
            state.queued[number][slot] = state.no_controls[0]
        for slot in range(len(state.spawners)):
            state.spawn_ticks[number, slot] = rules.FIRST_SPAWN_TICKS

        _begin_player(site, starts[0])
        for arrow in site.arrows:
            arrow.is_flying = False
        for index in range(len(seen)):
            view = seen[index]
            view.x = view.y = view.z = view.yaw = view.health = 0.0
            view.present, view.bystander = False, index >= config.opponents
            view.kind = ARROW if index >= len(site.mobs) else 0
        for index in range(len(site.mobs)):
            state.west_to_east[number, index] = index
            if index + 1 >= len(starts) or starts[index + 1].kind == ABSENT:
                stand(site.bodies[index], (0.0, 0.0, 0.0), 0.0, 0.0)
                continue
            start = starts[index + 1]
            spawn(site, seen[index], index, start.kind, (start.x, start.y, start.z), start.yaw)
            if index < config.opponents:
                _make_opponent(site, seen[index], index)
        begin_judging(state.referee, snapshots.players[number], number)
        _show_player(site, snapshots.players[number])


@subroutine
def _lie_dead(site: Site, index: int) -> None:
    site.mobs[index].corpse_ticks -= 1
    travel(site, site.bodies[index], 0.0, 0.0)


@inner_kernel
def _play_server(state: SimulatorState, site: Site, seen: Table[MobView], number: int) -> None:
    own = site.bodies[PLAYER]
    own.immune_ticks = max(0, own.immune_ticks - 1)
    if site.player.clicked != NOBODY:
        land_blow(site)
    if site.player.released_after:
        release_bow(site)
    if own.is_afflicted:
        suffer(site, own)
    for index in range(len(site.mobs)):
        if site.bodies[index].health > 0:
            live(site, index)
        elif seen[index].present:
            _lie_dead(site, index)
    for arrow in site.arrows:
        if arrow.is_flying:
            fly(site, arrow)
    push_mobs(site, state.west_to_east[number])
    digest(site.config, site.player, own)
    if len(state.spawners):
        first = state.referee.terms[0].drawn_mobs
        run_spawners(site, seen, state.spawners, state.spawn_ticks[number], first)


@inner_kernel
def _track(body: Body, mob: Mob, seen: MobView) -> None:
    """The client hears of a mob every third tick, or at once of news, and glides it there."""
    if mob.clock == 0 or body.has_news:
        mob.sent_x, mob.sent_y, mob.sent_z = body.x, body.y, body.z
        if mob.ahead_x * mob.sent_ahead_x + mob.ahead_z * mob.sent_ahead_z < SAME_HEADING:
            steps = math.floor(yaw_of(mob.ahead_x, mob.ahead_z) / rules.YAW_STEP)
            mob.sent_yaw = seen.yaw + wrap(steps * rules.YAW_STEP - seen.yaw)
            mob.sent_ahead_x, mob.sent_ahead_z = mob.ahead_x, mob.ahead_z
        mob.glide_ticks, body.has_news = rules.TRACKER_TICKS, False
    if mob.glide_ticks > 0:
        share = 1 / mob.glide_ticks
        seen.x += (mob.sent_x - seen.x) * share
        seen.y += (mob.sent_y - seen.y) * share
        seen.z += (mob.sent_z - seen.z) * share
        seen.yaw += (mob.sent_yaw - seen.yaw) * share
        mob.glide_ticks -= 1
    seen.health, seen.present = body.health, body.health > 0 or mob.corpse_ticks > 0
    mob.clock = mob.clock + 1 if mob.clock + 1 < rules.TRACKER_TICKS else 0


@inner_kernel
def _show_arrow(arrow: Arrow, seen: MobView) -> None:
    """The client flies arrows itself, so they are not late."""
    seen.present = arrow.is_flying
    if arrow.is_flying:
        seen.x, seen.y, seen.z, seen.yaw = arrow.x, arrow.y, arrow.z, yaw_of(arrow.vx, arrow.vz)
        seen.pitch = math.degrees(math.atan2(-arrow.vy, math.sqrt(arrow.vx**2 + arrow.vz**2)))


@inner_kernel
def tick(
    state: SimulatorState, snapshots: Snapshots, answers: Table[Controls], number: int
) -> None:
    """Queue the answer to an arena's last Snapshot, play one tick and take the next."""
    site, view, seen = site_of(state, number), snapshots.players[number], snapshots.mobs[number]
    arena, own = site.arena, site.bodies[PLAYER]
    controls = controls_in_force(arena, state.queued[number], answers[number])
    arena.tick += 1
    _play_server(state, site, seen, number)

    # A click is aimed before the client moves anyone.
    turn(site, controls)
    view.yaw, view.pitch = own.yaw, site.player.pitch
    use_hands(site, controls, view, seen)
    walk(site, controls)
    for index in range(len(site.mobs)):
        if seen[index].present:
            body = site.bodies[index]
            _track(body, site.mobs[index], seen[index])
            if body.lost_to_player:
                terms, lost = state.referee.terms[0], body.lost_to_player
                credit(terms, view, seen[index], lost, body.killed_by_player)
                body.lost_to_player = 0.0
    push_player(own, seen)
    for index in range(len(site.arrows)):
        _show_arrow(site.arrows[index], seen[len(site.mobs) + index])

    if own.has_news:
        view.damage_taken, own.has_news = own.losses.sum(), False
    _show_player(site, view)
    view.tick = arena.tick
    judge(state.referee, site.grid, view, seen, number, 1)


@kernel
def tick_each(
    state: SimulatorState, snapshots: Snapshots, answers: Table[Controls], arenas: Indices
) -> None:
    for number in arenas:
        tick(state, snapshots, answers, number)


@kernel
def summon(
    state: SimulatorState, snapshots: Snapshots, index: int, kind: int, place: Vector, yaw: float
) -> None:
    """Put a new mob into the first arena, in column `index`."""
    spawn(site_of(state, 0), snapshots.mobs[0][index], index, kind, place, yaw)
