"""What a real game may do otherwise than we think: its delay, its ticks, and doubtful rules."""

from core.compiled import inner_kernel
from core.records import Table
from core.rng import random, random_between, uniform
from core.worlds.contract import Controls
from core.worlds.simulator.state import ArenaState, SimulatorConfig


@inner_kernel
def _factor(arena: ArenaState, spread: float) -> float:
    return 1 + spread * uniform(arena, -1.0, 1.0)


@inner_kernel
def draw_conditions(config: SimulatorConfig, arena: ArenaState) -> None:
    """For a new episode. Where the spreads are 0, all is as the rules say."""
    delays = (max(1, config.delay - config.delay_spread), config.delay + config.delay_spread)
    arena.delay, arena.queue_slot, arena.owes_click = random_between(arena, delays), 0, False
    arena.turn_noise = config.turn_noise * _factor(arena, config.noise_spread)
    arena.late_share = config.late_share * random(arena)
    arena.reach_factor = _factor(arena, config.rule_spread)
    arena.pace_factor = _factor(arena, config.rule_spread)
    arena.arrow_factor = _factor(arena, config.rule_spread)
    arena.blast_factor = _factor(arena, config.rule_spread)


@inner_kernel
def controls_in_force(arena: ArenaState, queued: Table[Controls], answer: Controls) -> Controls:
    """Queue the newest answer, and return what acts in this tick."""
    # Only as much of the queue is used as the delay needs, so that it stays in the cache.
    queued[arena.queue_slot] = answer
    arena.queue_slot = arena.queue_slot + 1 if arena.queue_slot + 1 < arena.delay else 0
    due, in_force = queued[arena.queue_slot], queued[arena.delay]
    if arena.late_share and random(arena) < arena.late_share:
        # Held keys stay as they were, and a click waits for the next tick.
        arena.owes_click |= due.attack
        in_force.attack = in_force.set_yaw = False
    else:
        queued[arena.delay] = due
        in_force.attack |= arena.owes_click
        arena.owes_click = False
    return in_force
