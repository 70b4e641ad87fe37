"""How a body loses health, to a hit or to its surroundings, and how the player regains it."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.blocks import BLOCKS
from core.rng import Rng, random
from core.worlds.cells import cell_at, light_in
from core.worlds.geometry import heading
from core.worlds.simulator.state import NOBODY, PLAYER, Body, Cause, Player, SimulatorConfig, Site

after_armour = inner_kernel(rules.after_armour)


@subroutine
def hurt(config: SimulatorConfig, body: Body, damage: float, cause: Cause, attacker: int) -> bool:
    """Deal `damage`, and tell whether it was a fresh hit. All lost health passes through here."""
    is_fresh = body.immune_ticks == 0
    excess = damage if is_fresh else damage - body.last_hit
    if excess <= 0 or body.health <= 0 or (body.is_player and config.is_creative):
        return False
    body.last_hit, body.has_news = damage, True
    if is_fresh:
        body.immune_ticks = rules.PLAYER_IMMUNE_TICKS if body.is_player else rules.MOB_IMMUNE_TICKS
    if cause.value <= Cause.BLOCK.value:  # armour stops none of the rest
        excess = after_armour(excess, body.armour, body.toughness)
    lost = min(excess, body.health)
    body.health -= lost
    body.losses[cause.value] += lost
    if attacker != NOBODY:
        body.hurt_by = attacker
    if attacker == PLAYER:
        body.lost_to_player += lost
        body.killed_by_player = body.health == 0
    return is_fresh


@subroutine
def knock_back(rng: Rng, body: Body, away_x: float, away_z: float, strength: float) -> None:
    if random(rng) < body.knockback_resistance:
        return
    per_block = strength / max(math.sqrt(away_x**2 + away_z**2), 1e-4)
    body.vx, body.vz = body.vx / 2 + away_x * per_block, body.vz / 2 + away_z * per_block
    body.has_news = True
    if body.on_ground:
        body.vy = min(rules.KNOCKBACK, body.vy / 2 + strength)


@subroutine
def hit(
    site: Site, body: Body, damage: float, cause: Cause, attacker: int, away: tuple[float, float]
) -> bool:
    """A blow, arrow or blast, which knocks back. Tells whether it hurt."""
    health, player = body.health, site.player
    if hurt(site.config, body, damage, cause, attacker):
        if body.is_player:
            body.vx, body.vz = player.server_vx, player.server_vz
        knock_back(site.arena, body, away[0], away[1], rules.KNOCKBACK)
        if body.is_player:
            player.server_vx, player.server_vz = body.vx, body.vz
            player.exhaustion += rules.FIGHT_EXHAUSTION
    return body.health < health


@inner_kernel
def is_shielded(body: Body, from_x: float, from_z: float) -> bool:
    """Against what comes from there."""
    if not body.is_blocking:
        return False
    ahead_x, ahead_z = heading(body.yaw)
    return (from_x - body.x) * ahead_x + (from_z - body.z) * ahead_z > 0


@inner_kernel
def at_difficulty(config: SimulatorConfig, body: Body, damage: float) -> float:
    """What a mob's blow or blast does to that body. Only the player's is scaled."""
    if not body.is_player or config.difficulty == rules.NORMAL:
        return damage
    return min(damage, damage / 2 + 1) if config.difficulty == rules.EASY else 1.5 * damage


@inner_kernel
def darkness_now(site: Site) -> int:
    second = site.arena.tick % rules.DAY_TICKS // rules.TICKS_PER_SECOND
    return int(site.config.darkness[second])


@inner_kernel
def ignite(body: Body, ticks: int) -> None:
    if not body.fireproof:
        body.fire_ticks, body.is_afflicted = max(body.fire_ticks, ticks), True


@subroutine
def stand_in_sun(site: Site, body: Body) -> None:
    eyes = cell_at(site.grid, math.floor(body.x), math.floor(body.y + body.eye), math.floor(body.z))
    darkness = darkness_now(site)
    if darkness <= rules.DARKEST_DAY and eyes.sky_light == rules.FULL_LIGHT:
        light = light_in(eyes, darkness)
        brightness = light / (60 - 3 * light)
        if brightness > 0.5 and random(site.arena) < (brightness - 0.4) / 15:
            ignite(body, rules.SUN_BURN_TICKS)


@subroutine
def suffer(site: Site, body: Body) -> None:
    """One tick of what afflicts a body."""
    config, nobody, block = site.config, int(NOBODY), BLOCKS[body.harmful_block]
    eyes = cell_at(site.grid, math.floor(body.x), math.floor(body.y + body.eye), math.floor(body.z))
    if config.is_raining and eyes.sky_light == rules.FULL_LIGHT:
        body.fire_ticks = 0
    if body.fire_ticks > 0:
        if body.fire_ticks % rules.BURN_TICKS == 0:
            hurt(config, body, 1.0, Cause.BURNING, nobody)
        body.fire_ticks -= 1

    if body.harmful_block and not (block.hot and body.fireproof):
        hurt(config, body, block.contact_damage + block.standing_damage, Cause.BLOCK, nobody)
    body.kindling_ticks = body.kindling_ticks + 1 if block.burn_ticks else 0
    is_slow_to_burn = body.is_player and block.drag == 0
    if body.kindling_ticks > is_slow_to_burn * (rules.PLAYER_KINDLING_TICKS - 1):
        ignite(body, block.burn_ticks)

    body.breath_ticks = body.breath_ticks + 1 if BLOCKS[eyes.block].quenches else 0
    drowning, every = rules.DROWNING
    if body.breath_ticks >= rules.BREATH_TICKS and body.breath_ticks % every == 0:
        hurt(config, body, drowning, Cause.DROWNING, nobody)
    if body.poison_ticks > 0:
        if body.poison_ticks % rules.POISON_TICKS == 0 and body.health > 1:
            hurt(config, body, 1.0, Cause.POISON, nobody)
        body.poison_ticks -= 1
    if body.landing_damage:
        hurt(config, body, float(body.landing_damage), Cause.FALL, nobody)
        body.landing_damage = 0
    if body.y + config.floor_y < rules.VOID_Y:
        hurt(config, body, rules.VOID_DAMAGE, Cause.VOID, nobody)

    lasting = body.fire_ticks + body.poison_ticks + body.harmful_block
    body.is_afflicted = lasting > 0 or body.drag > 0 or body.is_entangled


@inner_kernel
def digest(config: SimulatorConfig, player: Player, body: Body) -> None:
    """Hunger, and the healing or starving that follows from it."""
    if player.exhaustion > rules.EXHAUSTION_PER_FOOD:
        player.exhaustion -= rules.EXHAUSTION_PER_FOOD
        if player.saturation > 0:
            player.saturation = max(0.0, player.saturation - 1)
        else:
            player.food = max(0.0, player.food - 1)

    is_hurt = 0 < body.health < rules.PLAYER_HEALTH
    heals = config.regeneration and is_hurt and player.food >= rules.WELL_FED
    if not (heals or player.food == 0):
        player.heal_ticks = 0
        return
    player.heal_ticks += 1
    is_quick = player.food == rules.FULL_FOOD and player.saturation > 0
    if player.heal_ticks < (rules.QUICK_HEAL_TICKS if is_quick else rules.SLOW_HEAL_TICKS):
        return
    player.heal_ticks = 0
    if heals:
        healed = min(1.0, player.saturation / rules.EXHAUSTION_PER_HEALTH) if is_quick else 1.0
        body.health = min(rules.PLAYER_HEALTH, body.health + healed)
        player.exhaustion += healed * rules.EXHAUSTION_PER_HEALTH
    elif body.health > rules.STARVED_HEALTH[config.difficulty - 1]:
        hurt(config, body, 1.0, Cause.HUNGER, int(NOBODY))
