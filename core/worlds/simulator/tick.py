"""One arena's start, and one tick of it: the client's half, the server's, and what Malmo sees."""

import math

from core import rules
from core.compiled import inner_kernel, kernel
from core.records import Array, Indices, Table
from core.rng import random_index, uniform
from core.worlds.contract import Controls, MobView, Snapshots, Status
from core.worlds.geometry import heading, yaw_of
from core.worlds.simulator.combat import regenerate, swing
from core.worlds.simulator.motion import move, push_player, push_zombies, turn, walk
from core.worlds.simulator.state import QUEUE_TICKS, Body, SimulatorState, Zombie
from core.worlds.simulator.zombies import live
from core.worlds.starts import StartPlan, draw_start

FULLY_CHARGED = 1000  # ticks since the last swing


@inner_kernel
def _stand(body: Body, pose: Array, health: float) -> None:
    body.x, body.y, body.z, body.yaw = pose[0], 0.0, pose[1], pose[2]
    body.vx, body.vy, body.vz = 0.0, -rules.GRAVITY * rules.FALL_DRAG, 0.0
    body.health, body.immune_ticks, body.on_ground = health, 0, True


@kernel
def spawn(state: SimulatorState, snapshots: Snapshots, arena: int, index: int, pose: Array) -> None:
    """Put a new zombie at (x, z, yaw), in column `index`."""
    zombie, seen = state.zombies[arena][index], snapshots.mobs[arena][index]
    _stand(zombie, pose, state.setup[0].mob_health)
    zombie.ahead_x, zombie.ahead_z = heading(zombie.yaw)
    zombie.has_target = zombie.attacking = zombie.has_path = False
    zombie.pathed_x = zombie.pathed_z = math.inf
    zombie.strike_ticks = zombie.corpse_ticks = 0
    zombie.clock = random_index(state.arenas[arena], rules.GOAL_TICKS)
    zombie.sent_x, zombie.sent_y, zombie.sent_z = zombie.x, zombie.y, zombie.z
    seen.x, seen.y, seen.z, seen.yaw = zombie.x, zombie.y, zombie.z, zombie.yaw
    seen.health, seen.present = zombie.health, True


@inner_kernel
def _report(state: SimulatorState, snapshots: Snapshots, arena: int, anyone_left: bool) -> None:
    player, seen = state.players[arena], snapshots.players[arena]
    seen.x, seen.y, seen.z, seen.yaw = player.x, player.y, player.z, player.yaw
    seen.health, seen.damage_taken = player.health, player.damage_taken
    seen.damage_dealt, seen.kills = player.damage_dealt, player.kills
    seen.tick = state.arenas[arena].tick
    if player.health <= 0:
        seen.status = Status.DEATH
    elif not anyone_left:
        seen.status = Status.WIN
    elif seen.tick >= state.setup[0].time_limit:
        seen.status = Status.TIMEOUT
    else:
        seen.status = Status.FIGHTING


@kernel
def begin(
    state: SimulatorState,
    snapshots: Snapshots,
    plan: StartPlan,
    poses: Array,
    arenas: Indices,
    seeds: Indices,
) -> None:
    """Start an episode in each arena. `poses` is scratch space."""
    setup = state.setup[0]
    for row, index in enumerate(arenas):
        arena, player = state.arenas[index], state.players[index]
        draw_start(plan, arena, seeds[row], poses)
        arena.tick = 0
        delay = setup.delay + random_index(arena, 2 * setup.delay_spread + 1) - setup.delay_spread
        arena.delay = max(1, delay)
        arena.turn_noise = setup.turn_noise * (1 + setup.noise_spread * uniform(arena, -1.0, 1.0))
        for controls in state.queued[index]:
            controls.move = controls.strafe = controls.turn = 0.0
            controls.set_yaw = controls.attack = False

        _stand(player, poses[0], rules.PLAYER_HEALTH)
        player.move_input = player.move_target = player.clock_error = player.last_step = 0.0
        player.server_vx = player.server_vz = player.exhaustion = 0.0
        player.damage_taken, player.damage_dealt, player.kills = 0.0, 0.0, 0
        player.food = player.saturation = rules.FULL_FOOD
        player.charge, player.heal_ticks = FULLY_CHARGED, 0
        for column in range(len(poses) - 1):
            spawn(state, snapshots, index, column, poses[1 + column])
            state.west_to_east[index, column] = column
        _report(state, snapshots, index, True)


@inner_kernel
def _track(zombie: Zombie, seen: MobView) -> None:
    """The client hears of a mob every third tick, and glides it there over the next three."""
    if zombie.clock == 0:
        zombie.sent_x, zombie.sent_y, zombie.sent_z = zombie.x, zombie.y, zombie.z
        steps = math.floor(yaw_of(zombie.ahead_x, zombie.ahead_z) / rules.YAW_STEP)
        seen.yaw = steps * rules.YAW_STEP
    share = 1 / (rules.TRACKER_TICKS - zombie.clock)
    seen.x += (zombie.sent_x - seen.x) * share
    seen.y += (zombie.sent_y - seen.y) * share
    seen.z += (zombie.sent_z - seen.z) * share
    seen.health = zombie.health
    seen.present = zombie.health > 0 or zombie.corpse_ticks > 0
    zombie.clock = zombie.clock + 1 if zombie.clock + 1 < rules.TRACKER_TICKS else 0


@inner_kernel
def tick(state: SimulatorState, snapshots: Snapshots, answers: Table[Controls], index: int) -> None:
    """Queue the answer to arena `index`'s last Snapshot, play one tick and take the next."""
    setup, arena, player = state.setup[0], state.arenas[index], state.players[index]
    zombies, seen, queued = state.zombies[index], snapshots.mobs[index], state.queued[index]
    queued[(arena.tick + arena.delay) % QUEUE_TICKS] = answers[index]
    arena.tick += 1
    controls = queued[arena.tick % QUEUE_TICKS]

    player.charge += 1
    player.immune_ticks = max(0, player.immune_ticks - 1)
    turn(player, arena, controls)
    if controls.attack:
        swing(player, zombies, seen, arena, setup)
    walk(player, setup, controls)
    push_player(player, seen)

    anyone_left = False
    for column in range(len(zombies)):
        zombie = zombies[column]
        if zombie.health > 0:
            anyone_left = True
            live(zombie, player, arena, setup)
        elif seen[column].present:
            zombie.corpse_ticks -= 1
            move(zombie, setup, 0.0, 0.0)
        else:
            continue
        _track(zombie, seen[column])
    push_zombies(player, zombies, state.west_to_east[index])
    if setup.regeneration:
        regenerate(player)
    _report(state, snapshots, index, anyone_left)


@kernel
def tick_each(
    state: SimulatorState, snapshots: Snapshots, answers: Table[Controls], arenas: Indices
) -> None:
    for index in arenas:
        tick(state, snapshots, answers, index)
