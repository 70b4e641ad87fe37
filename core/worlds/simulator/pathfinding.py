"""A mob's A* search over block cells, with the game's costs and limits.

A node is the cell of a mob's feet; for a mob two cells wide, the lowest in x and z of its four.
The search gives up after 199 nodes, and then leads to the one that came nearest.
"""

from typing import NamedTuple

from core import rules
from core.compiled import inner_kernel, subroutine
from core.experiment.places import Point
from core.kinds.blocks import BLOCKS, FORBIDDEN
from core.records import Array
from core.worlds.cells import CellGrid, cell_at, is_plain
from core.worlds.simulator.state import MOST_NODES, MOST_WAYPOINTS, REMEMBERED_PATHS, Workspace

NO_FLOOR = -2  # in place of a penalty
ANY_DROP = -1  # in a remembered path that met none deeper than every mob dares
NODE_BITS = 11  # a heap entry is a node's estimated total, and then its number in these bits
# The four sides in the game's order, and then each corner with the two sides that flank it.
WAYS = ((0, 1), (-1, 0), (1, 0), (0, -1), (-1, -1), (1, -1), (-1, 1), (1, 1))
FLANKS = (0, 0, 0, 0, 0b1010, 0b1100, 0b0011, 0b0101)


class Walker(NamedTuple):
    width: int  # cells
    height: int
    follow_range: int
    drop: int  # the deepest that it dares


@inner_kernel
def floor_height(grid: CellGrid, x: int, y: int, z: int) -> float:
    """Of the feet of a mob that stands in a cell."""
    top = BLOCKS[cell_at(grid, x, y - 1, z).block].top
    return y - 1 + top if top > 0 else float(y)


@inner_kernel
def _penalty(grid: CellGrid, walker: Walker, x: int, y: int, z: int) -> int:
    """That of the worst cell that the mob would fill."""
    worst, has_floor = 0, False
    for cell_x in range(x, x + walker.width):
        for cell_z in range(z, z + walker.width):
            cell = cell_at(grid, cell_x, y, cell_z)
            if cell.headroom < walker.height:
                return FORBIDDEN
            worst, has_floor = max(worst, int(cell.penalty)), has_floor or cell.has_floor
    return worst if has_floor else NO_FLOOR


@subroutine
def _climb_or_drop(
    grid: CellGrid, work: Workspace, walker: Walker, here: Point, x: int, z: int, penalty: int
) -> tuple[int, int]:
    """The y and the penalty of the node in a column that has none on the mob's own level."""
    y = here[1]
    if penalty == FORBIDDEN:
        y += 1
        if _penalty(grid, walker, here[0], y, here[2]) == FORBIDDEN:
            return y, FORBIDDEN
        penalty = _penalty(grid, walker, x, y, z)
        return y, max(penalty, FORBIDDEN)
    while penalty == NO_FLOOR:
        y -= 1
        work.met_deep_drop |= here[1] - y > rules.IDLE_DROP
        penalty = FORBIDDEN if here[1] - y > walker.drop else _penalty(grid, walker, x, y, z)
    return y, penalty


@inner_kernel
def _distance(one: Point, other: Point) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1]) + abs(one[2] - other[2])


@inner_kernel
def _node_at(work: Workspace, x: int, y: int, z: int) -> int:
    """Its number, from 1. A new one has no cost yet."""
    first: int = work.first_in_column[x + MOST_WAYPOINTS, z + MOST_WAYPOINTS]
    node = int(first)
    while node and work.place[node, 1] != y:
        node = work.next_in_column[node]
    if not node:
        work.nodes = node = work.nodes + 1
        work.place[node, 0], work.place[node, 1], work.place[node, 2] = x, y, z
        work.cost[node], work.is_closed[node], work.next_in_column[node] = 2**30, False, first
        work.first_in_column[x + MOST_WAYPOINTS, z + MOST_WAYPOINTS] = node
    return node


@inner_kernel
def _push(work: Workspace, total: int, node: int) -> None:
    heap, slot = work.heap, work.queued
    work.queued += 1
    while slot > 0 and total < heap[(slot - 1) >> 1] >> NODE_BITS:
        heap[slot] = heap[(slot - 1) >> 1]
        slot = (slot - 1) >> 1
    heap[slot] = total << NODE_BITS | node


@inner_kernel
def _pop(work: Workspace) -> int:
    work.queued -= 1
    heap, slot = work.heap, 0
    first, last = heap[0], heap[work.queued]
    while 2 * slot + 1 < work.queued:
        child = 2 * slot + 1
        if child + 1 < work.queued and heap[child + 1] >> NODE_BITS <= heap[child] >> NODE_BITS:
            child += 1
        if heap[child] >> NODE_BITS >= last >> NODE_BITS:
            break
        heap[slot], slot = heap[child], child
    heap[slot] = last
    return int(first & (1 << NODE_BITS) - 1)


@inner_kernel
def _offer(
    work: Workspace, walker: Walker, goal: Point, node: int, place: Point, step: int, penalty: int
) -> None:
    """Queue a neighbour of `node`, if this is the best way to it. Places count from the start."""
    length, cost = work.length[node] + step, work.cost[node] + step + penalty
    dx, dy, dz = abs(place[0] - goal[0]), abs(place[1] - goal[1]), abs(place[2] - goal[2])
    if length < walker.follow_range and dx * dx + dy * dy + dz * dz < walker.follow_range**2:
        neighbour = _node_at(work, place[0], place[1], place[2])
        if cost < work.cost[neighbour] and not work.is_closed[neighbour]:
            work.cost[neighbour], work.length[neighbour] = cost, length
            work.parent[neighbour] = node
            _push(work, cost + dx + dy + dz + penalty, neighbour)


@inner_kernel
def _expand(
    grid: CellGrid, work: Workspace, walker: Walker, start: Point, goal: Point, node: int
) -> None:
    """`goal` counts from `start`."""
    own_x, own_z = work.place[node, 0], work.place[node, 2]
    here = x, y, z = start[0] + own_x, start[1] + work.place[node, 1], start[2] + own_z
    if is_plain(grid, y, x - 1, z - 1, x + walker.width, z + walker.width):
        for dx, dz in WAYS[:4]:
            _offer(work, walker, goal, node, (own_x + dx, y - start[1], own_z + dz), 1, 0)
        return
    feet, free_sides = floor_height(grid, x, y, z), 0
    for way in range(len(WAYS)):
        if free_sides & FLANKS[way]:  # a diagonal is tried only between two missing or costly sides
            continue
        x, y, z = here[0] + WAYS[way][0], here[1], here[2] + WAYS[way][1]
        penalty = _penalty(grid, walker, x, y, z)
        if penalty < 0:
            y, penalty = _climb_or_drop(grid, work, walker, here, x, z, penalty)
        if penalty >= 0 and floor_height(grid, x, y, z) - feet <= rules.MOST_CLIMB:
            free_sides |= (penalty == 0) << way
            place = (x - start[0], y - start[1], z - start[2])
            _offer(work, walker, goal, node, place, _distance(here, (x, y, z)), penalty)


@subroutine
def search(
    grid: CellGrid, work: Workspace, walker: Walker, start: Point, goal: Point, path: Array
) -> int:
    """Fill `path` with waypoints counted from `start`, itself the first, and count them."""
    work.nodes, work.queued, work.met_deep_drop = 0, 0, False
    wanted = (goal[0] - start[0], goal[1] - start[1], goal[2] - start[2])
    nearest = first = _node_at(work, 0, 0, 0)
    work.cost[first] = work.length[first] = work.parent[first] = 0
    _push(work, 0, first)
    least, expansions = 2**30, 0
    while work.queued and expansions < rules.MOST_EXPANSIONS and work.nodes + 8 < MOST_NODES:
        node = _pop(work)
        if work.is_closed[node]:
            continue
        place = work.place[node]
        distance = _distance((int(place[0]), int(place[1]), int(place[2])), wanted)
        if distance < least:
            nearest, least = node, distance
        if distance == 0:
            break
        work.is_closed[node], expansions = True, expansions + 1
        _expand(grid, work, walker, start, wanted, node)

    for node in range(1, work.nodes + 1):
        x, z = work.place[node, 0], work.place[node, 2]
        work.first_in_column[x + MOST_WAYPOINTS, z + MOST_WAYPOINTS] = 0
    count, node = 0, nearest
    while node:
        count, node = count + 1, work.parent[node]
    for waypoint in range(count - 1, -1, -1):
        for axis in range(3):
            path[waypoint, axis] = work.place[nearest, axis]
        nearest = work.parent[nearest]
    return count


@inner_kernel
def find_path(
    grid: CellGrid, work: Workspace, walker: Walker, start: Point, goal: Point, path: Array
) -> int:
    """As `search`, from memory if it can. The goal is within 127 blocks on each axis."""
    where, what = (start[0] << 32) + start[2], start[1]
    for number in (goal[0] - start[0], goal[1] - start[1], goal[2] - start[2], walker.follow_range):
        what = (what << 8) + number
    what = (what << 8) + 4 * walker.width + walker.height
    slot = (where * 0x2545F4914F6CDD1D + what * 0x1E3779B97F4A7C15) >> 44 & (REMEMBERED_PATHS - 1)
    key, remembered = work.keys[slot], work.paths[slot]
    if key[0] != where or key[1] != what or (key[2] != ANY_DROP and key[2] != walker.drop):
        key[3] = search(grid, work, walker, start, goal, remembered)
        key[0], key[1], key[2] = where, what, walker.drop if work.met_deep_drop else ANY_DROP
    for waypoint in range(key[3]):
        for axis in range(3):
            path[waypoint, axis] = remembered[waypoint, axis]
    return int(key[3])
