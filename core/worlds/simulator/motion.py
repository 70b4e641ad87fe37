"""How bodies walk, fall, stop at walls and push each other."""

import math

from core import rules
from core.compiled import inner_kernel
from core.records import Array, Table
from core.rng import uniform
from core.worlds.contract import Controls, MobView, View
from core.worlds.geometry import heading
from core.worlds.simulator.state import ArenaState, Body, Player, SimulatorConfig, Zombie

WIDTH = 2 * rules.HALF_WIDTH


@inner_kernel
def _unless_tiny(velocity: float) -> float:
    return 0.0 if abs(velocity) < rules.SLOWEST_VELOCITY else velocity


@inner_kernel
def _friction(body: Body) -> float:
    return rules.GROUND_FRICTION if body.on_ground else rules.AIR_FRICTION


@inner_kernel
def move(body: Body, setup: SimulatorConfig, push_x: float, push_z: float) -> None:
    """One tick of motion under the acceleration (push_x, push_z)."""
    friction = _friction(body)
    vx, vz = _unless_tiny(body.vx) + push_x, _unless_tiny(body.vz) + push_z
    x, z = body.x + vx, body.z + vz
    body.x = min(max(x, setup.min_x), setup.max_x)
    body.z = min(max(z, setup.min_z), setup.max_z)
    body.vx = vx * friction if body.x == x else 0.0
    body.vz = vz * friction if body.z == z else 0.0

    vy = _unless_tiny(body.vy)
    body.on_ground = body.y + vy < 0
    body.y = max(body.y + vy, 0.0)
    body.vy = ((0.0 if body.on_ground else vy) - rules.GRAVITY) * rules.FALL_DRAG


@inner_kernel
def turn(player: Player, arena: ArenaState, controls: Controls) -> None:
    """Malmo turns by the wall clock, so a long tick is made up for by a short one."""
    # The difference of two uniform errors in +-a has a deviation of a * sqrt(2/3).
    widest = arena.turn_noise * math.sqrt(1.5)
    clock_error = uniform(arena, -widest, widest)
    player.yaw += (
        controls.turn * rules.TURN_DEGREES_PER_TICK * (1 + clock_error - player.clock_error)
    )
    player.clock_error = clock_error
    if controls.set_yaw:
        player.yaw = controls.yaw


@inner_kernel
def walk(player: Player, setup: SimulatorConfig, controls: Controls) -> None:
    if controls.move != player.move_target:
        player.move_target, player.ramp_tick = controls.move, 0
    player.ramp_tick = min(player.ramp_tick + 1, rules.MOVE_RAMP_TICKS)
    ramp = player.ramp_tick / rules.MOVE_RAMP_TICKS
    player.move_input += (player.move_target - player.move_input) * ramp

    forward = player.move_input * rules.INPUT_DAMPING
    right = controls.strafe * rules.INPUT_DAMPING
    strength = rules.WALK_ACCELERATION if player.on_ground else rules.AIR_ACCELERATION
    strength /= max(1.0, math.sqrt(forward**2 + right**2))
    ahead_x, ahead_z = heading(player.yaw)

    player.server_vx = _unless_tiny(player.server_vx) * _friction(player)
    player.server_vz = _unless_tiny(player.server_vz) * _friction(player)
    from_x, from_z = player.x, player.z
    move(
        player,
        setup,
        strength * (forward * ahead_x - right * ahead_z),
        strength * (forward * ahead_z + right * ahead_x),
    )
    player.last_step = math.sqrt((player.x - from_x) ** 2 + (player.z - from_z) ** 2)


@inner_kernel
def _push(pushed: View, pusher: View) -> tuple[float, float]:
    """The velocity that `pushed` gains where their boxes overlap.

    They always do in height, as knock-back lifts a body by less than one block.
    """
    dx, dz = pushed.x - pusher.x, pushed.z - pusher.z
    offset = max(abs(dx), abs(dz))
    if not rules.SMALLEST_PUSH_OFFSET <= offset < WIDTH:
        return 0.0, 0.0
    strength = rules.PUSH / math.sqrt(offset)
    return dx * strength, dz * strength


@inner_kernel
def push_player(player: Player, mobs: Table[MobView]) -> None:
    """The client moves the player, so the push comes from where the client has the mobs."""
    for index in range(len(mobs)):
        if mobs[index].health > 0:
            push_x, push_z = _push(player, mobs[index])
            player.vx += push_x
            player.vz += push_z


@inner_kernel
def _shove(pushed: Body, pusher: Body) -> tuple[float, float]:
    """On the server each of the two pushes the other in its own turn, so a push counts twice."""
    push_x, push_z = _push(pushed, pusher)
    pushed.vx += 2 * push_x
    pushed.vz += 2 * push_z
    return 2 * push_x, 2 * push_z


@inner_kernel
def push_zombies(player: Player, zombies: Table[Zombie], west_to_east: Array) -> None:
    """Sweep from west to east, so that each zombie meets only its neighbours."""
    # An insertion sort, as the order hardly changes from one tick to the next.
    for rank in range(1, len(zombies)):
        index, place = west_to_east[rank], rank
        while place > 0 and zombies[west_to_east[place - 1]].x > zombies[index].x:
            west_to_east[place] = west_to_east[place - 1]
            place -= 1
        west_to_east[place] = index

    for rank in range(len(zombies)):
        zombie = zombies[west_to_east[rank]]
        if zombie.health <= 0:
            continue
        push_x, push_z = _shove(zombie, player)
        player.server_vx -= push_x
        player.server_vz -= push_z
        for later in range(rank + 1, len(zombies)):
            other = zombies[west_to_east[later]]
            if other.x - zombie.x >= WIDTH:
                break
            if abs(other.z - zombie.z) < WIDTH and other.health > 0:
                push_x, push_z = _shove(zombie, other)
                other.vx -= push_x
                other.vz -= push_z
