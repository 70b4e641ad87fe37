"""What the client does with Malmo's controls: turning, walking, jumping, clicking and using."""

import math

from core import rules
from core.compiled import inner_kernel
from core.kinds.items import ITEMS
from core.records import Table
from core.rng import uniform
from core.worlds.contract import Controls, MobView, PlayerView
from core.worlds.geometry import NO_MOB, heading, in_crosshair
from core.worlds.simulator.motion import friction_of, grip, travel, unless_tiny
from core.worlds.simulator.state import PLAYER, Body, Player, Site


@inner_kernel
def turn(site: Site, controls: Controls) -> None:
    """Malmo turns by the wall clock, so a long tick is made up for by a short one."""
    player, body, fastest = site.player, site.bodies[PLAYER], site.config.fastest_turn
    # The difference of two uniform errors in +-a has a deviation of a * sqrt(2/3).
    widest = site.arena.turn_noise * math.sqrt(1.5)
    clock_error = uniform(site.arena, -widest, widest)
    degrees = rules.TURN_DEGREES_PER_TICK * (1 + clock_error - player.clock_error)
    player.clock_error = clock_error
    body.yaw += degrees * min(max(controls.turn, -fastest), fastest)
    pitch = player.pitch + degrees * min(max(controls.pitch, -fastest), fastest)
    player.pitch = min(max(pitch, -90.0), 90.0)
    if controls.set_yaw:
        body.yaw = controls.yaw


@inner_kernel
def _click(site: Site, view: PlayerView, seen: Table[MobView]) -> None:
    """It is aimed at the mobs as the client has them. A miss spends the charge too."""
    config, player, body = site.config, site.player, site.bodies[PLAYER]
    item = ITEMS[config.hotbar[player.slot]]
    charge, player.charge = min(1.0, (player.charge + 0.5) / item.charge_ticks), 0
    aimed_at = in_crosshair(site.grid, view, seen, body.eye)
    if aimed_at == NO_MOB:
        return
    is_strong = charge > rules.STRONG_CHARGE
    damage = item.damage * (rules.UNCHARGED_SHARE + (1 - rules.UNCHARGED_SHARE) * charge**2)
    if is_strong and body.fall_distance > 0 and not player.is_sprinting:
        damage *= rules.CRITICAL_FACTOR
    player.clicked, player.click_x, player.click_z = aimed_at, body.x, body.z
    player.click_damage = damage + config.enchantment_damage * charge * (player.slot == 0)
    player.click_sprints = is_strong and player.is_sprinting
    player.click_sweeps = item.sweeps and is_strong and body.on_ground and not player.is_sprinting
    if player.click_sprints:
        body.vx, body.vz = body.vx * rules.SPRINT_HIT_SLOWING, body.vz * rules.SPRINT_HIT_SLOWING
        player.is_sprinting = False


@inner_kernel
def use_hands(site: Site, controls: Controls, view: PlayerView, seen: Table[MobView]) -> None:
    """`view` has the pose from which a click is aimed."""
    config, player = site.config, site.player
    player.charge += 1
    if controls.hotbar:
        if config.hotbar[controls.hotbar - 1] != config.hotbar[player.slot]:
            player.charge = player.use_ticks = 0
        player.slot = controls.hotbar - 1
    if controls.attack and player.use_ticks == 0:
        _click(site, view, seen)

    item = ITEMS[config.hotbar[player.slot]]
    draws = item.shoots and player.arrows > 0
    if controls.use and (draws or item.blocks or config.has_shield):
        player.use_ticks += 1
    else:
        player.released_after, player.use_ticks = player.use_ticks * draws, 0
    site.bodies[PLAYER].is_blocking = player.use_ticks >= rules.SHIELD_TICKS and not draws


@inner_kernel
def _ramp(player: Player, wanted: float) -> float:
    if wanted != player.move_target:
        player.move_target, player.ramp_tick = wanted, 0
    player.ramp_tick = min(player.ramp_tick + 1, rules.MOVE_RAMP_TICKS)
    player.move_input += (wanted - player.move_input) * (
        player.ramp_tick * (1 / rules.MOVE_RAMP_TICKS)
    )
    return player.move_input


@inner_kernel
def _keep_sprinting(player: Player, body: Body, forward: float, holds_key: bool) -> None:
    """Malmo's ramp can rise through the threshold twice, which the game takes for a double tap."""
    can_sprint = forward >= rules.SPRINT_INPUT and player.food > rules.SPRINT_FOOD
    player.tap_ticks = max(0, player.tap_ticks - 1)
    if can_sprint and body.on_ground and player.forward < rules.SPRINT_INPUT:
        player.is_sprinting = player.tap_ticks > 0
        player.tap_ticks = player.tap_ticks or rules.DOUBLE_TAP_TICKS
    player.is_sprinting = (player.is_sprinting or holds_key) and can_sprint and not body.is_blocked
    player.forward = forward


@inner_kernel
def _jump(player: Player, body: Body) -> None:
    if body.drag > 0:
        body.vy += rules.SWIM_ACCELERATION
    elif body.on_ground and player.jump_ticks == 0:
        body.vy, player.jump_ticks = rules.JUMP_VELOCITY, rules.JUMP_TICKS
        player.exhaustion += rules.JUMP_EXHAUSTION[int(player.is_sprinting)]
        if player.is_sprinting:
            ahead_x, ahead_z = heading(body.yaw)
            body.vx += rules.SPRINT_JUMP_BOOST * ahead_x
            body.vz += rules.SPRINT_JUMP_BOOST * ahead_z


@inner_kernel
def _crouch(body: Body, crouches: bool) -> None:
    body.is_crouching = crouches
    body.eye = rules.CROUCH_EYE_HEIGHT if crouches else rules.EYE_HEIGHT


@inner_kernel
def walk(site: Site, controls: Controls) -> None:
    player, body = site.player, site.bodies[PLAYER]
    _crouch(body, controls.crouch)
    share = rules.CROUCH_FACTOR if controls.crouch else 1.0
    share *= rules.USE_FACTOR if player.use_ticks else 1.0
    forward, right = share * _ramp(player, controls.move), share * controls.strafe
    _keep_sprinting(player, body, forward, controls.sprint)
    player.jump_ticks = max(0, player.jump_ticks - 1) * controls.jump
    if controls.jump:
        _jump(player, body)

    push_x = push_z = 0.0
    if forward != 0 or right != 0:
        forward, right = forward * rules.INPUT_DAMPING, right * rules.INPUT_DAMPING
        pace = rules.SPRINT_FACTOR if player.is_sprinting else 1.0
        strength = grip(body, rules.WALK_ACCELERATION * pace, rules.AIR_ACCELERATION * pace)
        if forward**2 + right**2 > 1:
            strength /= math.sqrt(forward**2 + right**2)
        ahead_x, ahead_z = heading(body.yaw)
        push_x = strength * (forward * ahead_x - right * ahead_z)
        push_z = strength * (forward * ahead_z + right * ahead_x)

    player.server_vx = unless_tiny(player.server_vx) * friction_of(body)
    player.server_vz = unless_tiny(player.server_vz) * friction_of(body)
    from_x, from_z = body.x, body.z
    travel(site, body, push_x, push_z)
    if player.is_sprinting and body.on_ground:
        step = math.sqrt((body.x - from_x) ** 2 + (body.z - from_z) ** 2)
        player.exhaustion += rules.SPRINT_EXHAUSTION * step
