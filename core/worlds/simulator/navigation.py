"""How a mob asks for a path and follows it: waypoints, shortcuts, turns and jumps."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.blocks import BLOCKS
from core.kinds.mobs import MOBS
from core.worlds.cells import CellGrid, cell_at, is_plain
from core.worlds.geometry import Vector, crossing
from core.worlds.simulator.motion import grip
from core.worlds.simulator.pathfinding import Walker, find_path, floor_height
from core.worlds.simulator.state import NOBODY, Body, Mob, Site

GOAL_SEARCH_BLOCKS = 24  # up or down, for the floor under or over a goal
FARTHEST_GOAL = 100


@inner_kernel
def has_path(mob: Mob) -> bool:
    return mob.waypoint < mob.waypoints


@inner_kernel
def stop(mob: Mob) -> None:
    mob.waypoint = mob.waypoints = 0
    mob.has_beeline = False


@inner_kernel
def _cells_wide(body: Body) -> int:
    return int(2 * body.half_width + 1)


@inner_kernel
def is_safe(grid: CellGrid, x: int, y: int, z: int, height: int) -> bool:
    """Whether a shortcut may cross a cell."""
    cell = cell_at(grid, x, y, z)
    return bool(
        cell.has_floor and cell.headroom >= height and cell.penalty < rules.SHORTCUT_PENALTY
    )


@inner_kernel
def _is_safe_ahead(
    grid: CellGrid, body: Body, x: int, y: int, z: int, size: int, dx: float, dz: float
) -> bool:
    """In a square of cells around one. Those behind the mob do not count."""
    for cell_x in range(x - size // 2, x - size // 2 + size):
        for cell_z in range(z - size // 2, z - size // 2 + size):
            is_ahead = (cell_x + 0.5 - body.x) * dx + (cell_z + 0.5 - body.z) * dz >= 0
            if is_ahead and not is_safe(grid, cell_x, y, cell_z, int(body.height + 1)):
                return False
    return True


@subroutine
def can_walk_straight(grid: CellGrid, body: Body, y: int, to_x: float, to_z: float) -> bool:
    """The test covers the cells around the mob too, so beside a wall it goes cell by cell."""
    x, z, last_x, last_z = (
        math.floor(body.x),
        math.floor(body.z),
        math.floor(to_x),
        math.floor(to_z),
    )
    size, dx, dz = _cells_wide(body), to_x - body.x, to_z - body.z
    low_x, low_z = min(x - size, last_x - size + 1), min(z - size, last_z - size + 1)
    if is_plain(grid, y, low_x, low_z, max(x + 1, last_x), max(z + 1, last_z)):
        return True
    if not _is_safe_ahead(grid, body, x, y, z, size + 2, dx, dz):
        return False
    way_x, next_x, across_x = crossing(body.x, dx)
    way_z, next_z, across_z = crossing(body.z, dz)
    for _ in range(min(abs(last_x - x) + abs(last_z - z), FARTHEST_GOAL)):
        if z == last_z or (x != last_x and next_x < next_z):
            x, next_x = x + way_x, next_x + across_x
        else:
            z, next_z = z + way_z, next_z + across_z
        if not _is_safe_ahead(grid, body, x, y, z, size, dx, dz):
            return False
    return True


@inner_kernel
def _steering_point(body: Body, mob: Mob, waypoint: int) -> tuple[float, float]:
    middle = _cells_wide(body) / 2
    return mob.path_x + mob.path[waypoint, 0] + middle, mob.path_z + mob.path[waypoint, 2] + middle


@subroutine
def _head_for(grid: CellGrid, body: Body, mob: Mob, waypoint: int) -> None:
    mob.waypoint = waypoint
    if has_path(mob):
        mob.way_x, mob.way_z = _steering_point(body, mob, waypoint)
        x, y, z = mob.path[waypoint, 0], mob.path[waypoint, 1], mob.path[waypoint, 2]
        mob.way_y = floor_height(grid, mob.path_x + x, mob.path_y + y, mob.path_z + z)


@inner_kernel
def _deepest_drop(site: Site, body: Body, mob: Mob) -> int:
    if mob.target == NOBODY:
        return rules.IDLE_DROP
    kind = MOBS[mob.kind]
    if kind.explodes:
        return int(2 + body.health)
    spare = math.floor(body.health - 0.33 * mob.full_health)
    return rules.IDLE_DROP + max(0, spare - 4 * (rules.HARD - site.config.difficulty))


@inner_kernel
def _standing_level(grid: CellGrid, x: int, y: int, z: int) -> int:
    """A place in the air is lowered to the floor, and one in a block or under water is raised."""
    for _ in range(GOAL_SEARCH_BLOCKS):
        cell = cell_at(grid, x, y, z)
        is_under_water = (
            BLOCKS[cell.block].quenches and cell_at(grid, x, y + 1, z).block == cell.block
        )
        if BLOCKS[cell.block].top > 0 or is_under_water:
            y += 1
        elif not cell.has_floor:
            y -= 1
        else:
            break
    return y


@subroutine
def walk_to(site: Site, body: Body, mob: Mob, place: Vector, pace: float) -> bool:
    """Tells whether a path was found. If none is, the mob keeps the one that it has."""
    grid, kind = site.grid, MOBS[mob.kind]
    goal_x, goal_z = math.floor(place[0]), math.floor(place[2])
    if kind.climbs:
        mob.has_beeline, mob.beeline_x, mob.beeline_z = True, goal_x + 0.5, goal_z + 0.5
        mob.pace = pace
    if not body.on_ground and body.drag == 0:
        return False
    x, y, z = math.floor(body.x), math.floor(body.y + 0.5), math.floor(body.z)
    y = _standing_level(grid, x, y, z) if body.drag > 0 else y
    goal_y = _standing_level(grid, goal_x, math.floor(place[1]), goal_z)
    distance, size = abs(goal_x - x) + abs(goal_y - y) + abs(goal_z - z), _cells_wide(body)
    if not 0 < distance < FARTHEST_GOAL:
        return False

    # A search is needless where the first shortcut would skip all of its path.
    is_near = goal_y == y and distance < kind.follow_range
    if is_near and can_walk_straight(grid, body, y, goal_x + size / 2, goal_z + size / 2):
        mob.path[0, 0], mob.path[0, 1], mob.path[0, 2] = goal_x - x, 0, goal_z - z
        mob.waypoints = 1
    else:
        drop = min(_deepest_drop(site, body, mob), int(kind.follow_range))
        walker = Walker(size, int(body.height + 1), int(kind.follow_range), drop)
        count = find_path(grid, site.work, walker, (x, y, z), (goal_x, goal_y, goal_z), mob.path)
        if count == 1:
            return False
        mob.waypoints = count
    mob.path_x, mob.path_y, mob.path_z, mob.pace = x, y, z, pace
    mob.checked_x, mob.checked_z, mob.checked_at = body.x, body.z, mob.age
    _head_for(grid, body, mob, 0)
    return True


@subroutine
def _take_shortcut(grid: CellGrid, body: Body, mob: Mob) -> None:
    """To the furthest waypoint on the mob's level to which it can walk straight."""
    y, last = math.floor(body.y + 0.5), mob.waypoint
    while last < mob.waypoints and mob.path_y + mob.path[last, 1] == y:
        last += 1
    for waypoint in range(last - 1, mob.waypoint, -1):
        x, z = _steering_point(body, mob, waypoint)
        if can_walk_straight(grid, body, y, x, z):
            _head_for(grid, body, mob, waypoint)
            return


@inner_kernel
def _follow_path(grid: CellGrid, body: Body, mob: Mob) -> None:
    off = max(abs(mob.way_x - body.x), abs(mob.way_z - body.z))
    if not body.on_ground and body.drag == 0:
        if off < 0.5 and body.y > mob.way_y and mob.waypoints > 1:  # it is dropping onto it
            _head_for(grid, body, mob, mob.waypoint + 1)
        return
    radius = body.half_width if body.half_width > 0.375 else 0.75 - body.half_width
    if off < radius and abs(mob.way_y - body.y) < 1:
        _head_for(grid, body, mob, mob.waypoint + 1)
    if mob.waypoints - mob.waypoint > 1:
        _take_shortcut(grid, body, mob)
    ticks, least = rules.STUCK
    if mob.age - mob.checked_at > ticks:
        if (body.x - mob.checked_x) ** 2 + (body.z - mob.checked_z) ** 2 < least**2:
            stop(mob)
        mob.checked_x, mob.checked_z, mob.checked_at = body.x, body.z, mob.age


@inner_kernel
def turn_toward(mob: Mob, dx: float, dz: float, cos: float, sin: float) -> None:
    """By no more than the angle with that cosine and sine."""
    distance = math.sqrt(dx**2 + dz**2)
    if dx * mob.ahead_x + dz * mob.ahead_z > cos * distance:
        per_block = 1 / distance
        mob.ahead_x, mob.ahead_z = dx * per_block, dz * per_block
    else:
        sin = math.copysign(sin, mob.ahead_x * dz - mob.ahead_z * dx)
        x, z = mob.ahead_x, mob.ahead_z
        mob.ahead_x, mob.ahead_z = cos * x - sin * z, cos * z + sin * x


@inner_kernel
def steer(grid: CellGrid, body: Body, mob: Mob) -> tuple[float, float]:
    """Follow the path, if there is one, and return the acceleration."""
    if has_path(mob):
        _follow_path(grid, body, mob)
    if has_path(mob):
        dx, dz = mob.way_x - body.x, mob.way_z - body.z
        if mob.way_y - body.y > rules.STEP_HEIGHT and dx**2 + dz**2 < 1 and body.on_ground:
            body.vy, body.has_news = rules.JUMP_VELOCITY, True
    elif mob.has_beeline:
        dx, dz = mob.beeline_x - body.x, mob.beeline_z - body.z
        mob.has_beeline = dx**2 + dz**2 >= (2 * body.half_width) ** 2
    else:
        return 0.0, 0.0
    turn_toward(mob, dx, dz, 0.0, 1.0)
    # A mob's speed is both its forward input and its grip on the ground.
    speed = mob.speed * mob.pace
    push = min(1.0, rules.INPUT_DAMPING * speed) * grip(body, speed, rules.AIR_ACCELERATION)
    return push * mob.ahead_x, push * mob.ahead_z
