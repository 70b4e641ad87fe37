"""Swings, strikes, armour, knock-back and healing."""

import math

from core import rules
from core.compiled import inner_kernel
from core.records import Table
from core.rng import random
from core.worlds.contract import MobView
from core.worlds.geometry import NO_MOB, heading, in_crosshair, squared_distance
from core.worlds.simulator.state import ArenaState, Body, Player, SimulatorConfig, Zombie


@inner_kernel
def _hurt(body: Body, damage: float, armour: float, toughness: float, immunity: int) -> bool:
    """Deal `damage`, and tell whether it was a fresh hit, which knocks back."""
    fresh = body.immune_ticks == 0
    excess = damage if fresh else damage - body.last_hit
    if excess <= 0:
        return False
    body.last_hit = damage
    if fresh:
        body.immune_ticks = immunity
    effective = min(max(armour - excess / (2 + toughness / 4), armour / 5), rules.ARMOUR_CAP)
    body.health = max(0.0, body.health - excess * (1 - effective / rules.ARMOUR_SCALE))
    return fresh


@inner_kernel
def _knock_back(body: Body, away_x: float, away_z: float) -> None:
    strength = rules.KNOCKBACK / max(math.sqrt(away_x**2 + away_z**2), 1e-4)
    body.vx = body.vx / 2 + away_x * strength
    body.vz = body.vz / 2 + away_z * strength
    if body.on_ground:
        body.vy = min(rules.KNOCKBACK, body.vy / 2 + rules.KNOCKBACK)


@inner_kernel
def _hit_zombie(
    zombie: Zombie, player: Player, arena: ArenaState, setup: SimulatorConfig, damage: float
) -> None:
    health = zombie.health
    fresh = _hurt(zombie, damage, setup.mob_armour, 0.0, rules.MOB_IMMUNE_TICKS)
    player.damage_dealt += health - zombie.health
    if fresh and random(arena) >= setup.mob_knockback_resistance:
        _knock_back(zombie, zombie.x - player.x, zombie.z - player.z)
    if zombie.health == 0:
        zombie.corpse_ticks = rules.CORPSE_TICKS
        player.kills += 1


@inner_kernel
def _is_swept(zombie: Zombie, target: Zombie, player: Player) -> bool:
    sideways, upwards = rules.SWEEP_MARGIN
    return (
        max(abs(zombie.x - target.x), abs(zombie.z - target.z)) < 2 * rules.HALF_WIDTH + sideways
        and abs(zombie.y - target.y) < rules.ZOMBIE_HEIGHT + upwards
        and squared_distance(zombie, player) + (zombie.y - player.y) ** 2 < rules.SWEEP_RANGE**2
    )


@inner_kernel
def swing(
    player: Player,
    zombies: Table[Zombie],
    seen: Table[MobView],
    arena: ArenaState,
    setup: SimulatorConfig,
) -> None:
    """One click. It is aimed at the mobs as the client has them; a miss spends the charge too."""
    charge = min(1.0, (player.charge + 0.5) / setup.charge_ticks)
    player.charge = 0
    aimed_at = in_crosshair(player, seen)
    if aimed_at == NO_MOB or zombies[aimed_at].health <= 0:
        return

    target = zombies[aimed_at]
    strong = charge > rules.STRONG_CHARGE
    damage = setup.weapon_damage * (rules.UNCHARGED_SHARE + (1 - rules.UNCHARGED_SHARE) * charge**2)
    if strong and not player.on_ground and player.vy < -rules.GRAVITY * rules.FALL_DRAG:
        damage *= rules.CRITICAL_FACTOR
    _hit_zombie(target, player, arena, setup, damage + setup.enchantment_damage * charge)
    player.exhaustion += rules.FIGHT_EXHAUSTION

    steady = player.on_ground and player.last_step < rules.SWEEP_FASTEST_STEP
    sweeps = setup.sweeps and strong and steady
    for index in range(len(zombies)):
        zombie = zombies[index]
        if max(abs(zombie.x - target.x), abs(zombie.z - target.z)) <= rules.FOLLOW_RANGE:
            zombie.has_target = True  # the victim takes revenge, and calls the others
        if sweeps and index != aimed_at and zombie.health > 0 and _is_swept(zombie, target, player):
            if random(arena) >= setup.mob_knockback_resistance:
                ahead_x, ahead_z = heading(player.yaw)
                _knock_back(zombie, ahead_x, ahead_z)
            _hit_zombie(zombie, player, arena, setup, rules.SWEEP_DAMAGE)


@inner_kernel
def strike(zombie: Zombie, player: Player, setup: SimulatorConfig) -> None:
    health = player.health
    armour, toughness = setup.player_armour, setup.player_toughness
    if _hurt(player, setup.mob_damage, armour, toughness, rules.PLAYER_IMMUNE_TICKS):
        player.vx, player.vz = player.server_vx, player.server_vz
        _knock_back(player, player.x - zombie.x, player.z - zombie.z)
        player.server_vx, player.server_vz = player.vx, player.vz
        player.exhaustion += rules.FIGHT_EXHAUSTION
    player.damage_taken += health - player.health


@inner_kernel
def regenerate(player: Player) -> None:
    if player.exhaustion > rules.EXHAUSTION_PER_FOOD:
        player.exhaustion -= rules.EXHAUSTION_PER_FOOD
        if player.saturation > 0:
            player.saturation = max(0.0, player.saturation - 1)
        else:
            player.food = max(0.0, player.food - 1)

    if not 0 < player.health < rules.PLAYER_HEALTH or player.food < rules.WELL_FED:
        player.heal_ticks = 0
        return
    player.heal_ticks += 1
    quick = player.food == rules.FULL_FOOD and player.saturation > 0
    if player.heal_ticks >= (rules.QUICK_HEAL_TICKS if quick else rules.SLOW_HEAL_TICKS):
        healed = min(1.0, player.saturation / rules.EXHAUSTION_PER_HEALTH) if quick else 1.0
        player.health = min(rules.PLAYER_HEALTH, player.health + healed)
        player.exhaustion += healed * rules.EXHAUSTION_PER_HEALTH
        player.heal_ticks = 0
