"""How bodies walk, swim, fall and push each other."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.blocks import BLOCKS, USUAL_SLIP
from core.kinds.mobs import MOBS
from core.records import Array, Table
from core.worlds.cells import PLAIN_HEADROOM, CellGrid, cell_at, is_plain
from core.worlds.contract import MobView
from core.worlds.simulator.collision import TOUCH, allowed_move, can_move_by
from core.worlds.simulator.state import PLAYER, Body, Site

WIDEST = float(MOBS["width"].max())
LONGEST_MOVE = 10.0  # blocks on an axis, so that no checkpoint can make a move take for ever


@inner_kernel
def unless_tiny(velocity: float) -> float:
    return 0.0 if abs(velocity) < rules.SLOWEST_VELOCITY else velocity


@inner_kernel
def friction_of(body: Body) -> float:
    return body.friction if body.on_ground else rules.AIR_FRICTION


@inner_kernel
def grip(body: Body, speed: float, in_air: float) -> float:
    """The acceleration that a full input gives."""
    if body.drag > 0:
        return rules.AIR_ACCELERATION
    if not body.on_ground:
        return in_air
    if body.friction == rules.GROUND_FRICTION:
        return speed
    return speed * (rules.GROUND_FRICTION / body.friction) ** 3


@inner_kernel
def _count_fall(body: Body, dy: float) -> None:
    """The step that lands does not count."""
    if not body.on_ground:
        body.fall_distance -= min(dy, 0.0)
        return
    if body.fall_distance > rules.SAFE_FALL and body.takes_fall_damage:
        body.landing_damage = math.ceil(body.fall_distance - rules.SAFE_FALL)
        body.is_afflicted = True
    body.fall_distance = 0.0


@inner_kernel
def _stays_on_plain_floor(grid: CellGrid, body: Body, dx: float, dz: float) -> bool:
    x, z, half = body.x, body.z, body.half_width
    is_open = cell_at(grid, math.floor(x), body.level, math.floor(z)).is_open
    if is_open and half + max(abs(dx), abs(dz)) < 1:
        return True
    low_x, high_x = math.floor(x + min(dx, 0.0) - half), math.floor(x + max(dx, 0.0) + half)
    low_z, high_z = math.floor(z + min(dz, 0.0) - half), math.floor(z + max(dz, 0.0) + half)
    return is_plain(grid, body.level, low_x, low_z, high_x, high_z)


@inner_kernel
def travel(site: Site, body: Body, push_x: float, push_z: float) -> None:
    """One tick of motion under the acceleration (push_x, push_z)."""
    vx, vz = unless_tiny(body.vx) + push_x, unless_tiny(body.vz) + push_z
    vy, floor = unless_tiny(body.vy), body.level
    # Most moves are in the open, where nothing but the floor can be in the way.
    is_low = floor <= body.y <= floor + PLAIN_HEADROOM - body.height - max(vy, 0.0)
    if body.is_afflicted or not is_low or not _stays_on_plain_floor(site.grid, body, vx, vz):
        body.vx, body.vy, body.vz = vx, vy, vz
        _travel_among_blocks(site, body)
        return
    friction = friction_of(body)
    body.x, body.z, body.vx, body.vz = body.x + vx, body.z + vz, vx * friction, vz * friction
    body.on_ground, body.is_blocked = body.y + vy < floor, False
    body.y, body.friction = max(body.y + vy, floor), rules.GROUND_FRICTION
    body.vy = ((0.0 if body.on_ground else vy) - rules.GRAVITY) * rules.FALL_DRAG
    _count_fall(body, vy)


@inner_kernel
def _limited(velocity: float) -> float:
    return min(max(velocity, -LONGEST_MOVE), LONGEST_MOVE)


@subroutine
def _travel_among_blocks(site: Site, body: Body) -> None:
    friction, drag = friction_of(body), body.drag
    wanted_x, wanted_y, wanted_z = _limited(body.vx), _limited(body.vy), _limited(body.vz)
    if body.is_entangled:
        sideways, upwards = rules.WEB_FACTORS
        wanted_x, wanted_y, wanted_z = wanted_x * sideways, wanted_y * upwards, wanted_z * sideways
        body.vx = body.vy = body.vz = 0.0
    dx, dy, dz = allowed_move(site.grid, site.work, body, wanted_x, wanted_y, wanted_z)
    body.x, body.y, body.z = body.x + dx, body.y + dy, body.z + dz
    body.vx *= dx == wanted_x
    body.vy *= dy == wanted_y
    body.vz *= dz == wanted_z
    if body.on_ground:
        body.y = round(body.y * 1024) / 1024  # every block's top is such a number
        body.level = math.floor(body.y)
    if site.config.has_special_blocks:
        _meet_blocks(site, body)
    if body.climbs and body.is_blocked and drag == 0:
        body.vy, body.fall_distance = rules.CLIMB_VELOCITY, 0.0
    _count_fall(body, dy)
    body.is_afflicted |= body.y + site.config.floor_y < rules.VOID_Y

    if drag == 0:
        body.vx, body.vz = body.vx * friction, body.vz * friction
        body.vy = (body.vy - rules.GRAVITY) * rules.FALL_DRAG
        return
    body.vx, body.vz = body.vx * drag, body.vz * drag
    body.vy = body.vy * drag - rules.LIQUID_GRAVITY
    onto_bank = (body.vx, body.vy + rules.STEP_HEIGHT - dy, body.vz)
    if body.is_blocked and can_move_by(site.grid, site.work, body, onto_bank):
        body.vy = rules.BANK_VELOCITY


@inner_kernel
def _is_in_liquid(body: Body, x: int, y: int, z: int, is_lava: bool) -> bool:
    """By a box that is shrunk at the top and the bottom, which turns a low one inside out."""
    bottom, top = body.y + rules.LIQUID_MARGIN, body.y + body.height - rules.LIQUID_MARGIN
    reach = 0.5 + body.half_width - rules.LAVA_SIDE_MARGIN * is_lava
    is_beside = max(abs(x + 0.5 - body.x), abs(z + 0.5 - body.z)) >= reach
    return not is_beside and y < max(bottom, top) and y + 1 > min(bottom, top)


@inner_kernel
def _meet_blocks(site: Site, body: Body) -> None:
    """Note what the blocks in and under a body do to it."""
    under = cell_at(site.grid, math.floor(body.x), math.floor(body.y - 0.2), math.floor(body.z))
    body.friction = rules.GROUND_FRICTION * (BLOCKS[under.block].slip / USUAL_SLIP)
    burns_feet = BLOCKS[under.block].standing_damage > 0 and body.on_ground
    body.harmful_block = int(under.block) if burns_feet and not body.is_crouching else 0
    body.drag, body.is_entangled, worst = 0.0, False, 0.0

    half, top = body.half_width - TOUCH, body.y + body.height - TOUCH
    for y in range(math.floor(body.y + TOUCH), math.floor(top) + 1):
        for x in range(math.floor(body.x - half), math.floor(body.x + half) + 1):
            for z in range(math.floor(body.z - half), math.floor(body.z + half) + 1):
                number = cell_at(site.grid, x, y, z).block
                block = BLOCKS[number]
                if block.drag > 0 and not _is_in_liquid(body, x, y, z, block.hot):
                    continue
                body.drag = max(body.drag, block.drag)
                body.vx, body.vz = body.vx * block.slowing, body.vz * block.slowing
                body.is_entangled |= block.entangles and not body.climbs
                if block.contact_damage > worst:
                    body.harmful_block, worst = int(number), block.contact_damage
                if block.quenches:
                    body.fire_ticks, body.fall_distance = 0, 0.0
    body.fall_distance *= not body.is_entangled
    body.is_afflicted |= body.drag > 0 or body.is_entangled or body.harmful_block != 0


@inner_kernel
def _push(dx: float, dz: float) -> tuple[float, float]:
    """The velocity that a body gains from one that overlaps it, from this far away."""
    offset = max(abs(dx), abs(dz))
    if offset < rules.SMALLEST_PUSH_OFFSET:
        return 0.0, 0.0
    strength = rules.PUSH / max(math.sqrt(offset), offset)
    return dx * strength, dz * strength


@inner_kernel
def _touches(body: Body, x: float, y: float, z: float, half_width: float, height: float) -> bool:
    is_near = max(abs(body.x - x), abs(body.z - z)) < body.half_width + half_width
    return is_near and y < body.y + body.height and body.y < y + height


@inner_kernel
def push_player(body: Body, seen: Table[MobView]) -> None:
    """The client moves the player, so the push comes from where the client has the mobs."""
    for index in range(len(seen)):
        mob = seen[index]
        if abs(mob.x - body.x) < WIDEST and mob.health > 0:
            kind = MOBS[mob.kind]
            if _touches(body, mob.x, mob.y, mob.z, kind.width / 2, kind.height):
                push_x, push_z = _push(body.x - mob.x, body.z - mob.z)
                body.vx, body.vz = body.vx + push_x, body.vz + push_z


@inner_kernel
def _shove(pushed: Body, pusher: Body) -> tuple[float, float]:
    """On the server each of the two pushes the other in its own turn, so a push counts twice."""
    push_x, push_z = _push(pushed.x - pusher.x, pushed.z - pusher.z)
    pushed.vx, pushed.vz, pushed.has_news = pushed.vx + 2 * push_x, pushed.vz + 2 * push_z, True
    return 2 * push_x, 2 * push_z


@inner_kernel
def push_mobs(site: Site, west_to_east: Array) -> None:
    """Sweep from west to east, so that each mob meets only its neighbours."""
    bodies, own, widest = site.bodies, site.bodies[PLAYER], 0.0
    # An insertion sort, as the order hardly changes from one tick to the next.
    for rank in range(len(west_to_east)):
        index, place = west_to_east[rank], rank
        while place > 0 and bodies[west_to_east[place - 1]].x > bodies[index].x:
            west_to_east[place] = west_to_east[place - 1]
            place -= 1
        west_to_east[place], widest = index, max(widest, bodies[index].half_width)

    for rank in range(len(west_to_east)):
        body = bodies[west_to_east[rank]]
        if body.health <= 0:
            continue
        if _touches(body, own.x, own.y, own.z, own.half_width, own.height):
            push_x, push_z = _shove(body, own)
            site.player.server_vx -= push_x
            site.player.server_vz -= push_z
        for later in range(rank + 1, len(west_to_east)):
            other = bodies[west_to_east[later]]
            if other.x - body.x >= body.half_width + widest:
                break
            touches = _touches(body, other.x, other.y, other.z, other.half_width, other.height)
            if touches and other.health > 0:
                push_x, push_z = _shove(body, other)
                other.vx, other.vz, other.has_news = other.vx - push_x, other.vz - push_z, True
