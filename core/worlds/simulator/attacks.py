"""What the server makes of the player's click, and of a released bow."""

from core import rules
from core.compiled import inner_kernel, subroutine
from core.worlds.geometry import heading, line_of_aim
from core.worlds.simulator.arrows import loose
from core.worlds.simulator.damage import hit, knock_back
from core.worlds.simulator.state import NOBODY, PLAYER, Body, Cause, Site
from core.worlds.simulator.targets import apart_squared


@inner_kernel
def _is_swept(body: Body, target: Body, own: Body) -> bool:
    sideways, upwards = rules.SWEEP_MARGIN
    offset = max(abs(body.x - target.x), abs(body.z - target.z))
    return (
        offset < body.half_width + target.half_width + sideways
        and target.y - upwards - body.height < body.y < target.y + target.height + upwards
        and apart_squared(body, own) < rules.SWEEP_RANGE**2
    )


@subroutine
def land_blow(site: Site) -> None:
    player, own, aimed_at = site.player, site.bodies[PLAYER], site.player.clicked
    target, by, player.clicked = site.bodies[aimed_at], int(PLAYER), NOBODY
    away = (target.x - player.click_x, target.z - player.click_z)
    if not hit(site, target, player.click_damage, Cause.BLOW, by, away):
        return
    player.exhaustion += rules.FIGHT_EXHAUSTION
    ahead_x, ahead_z = heading(own.yaw)
    if player.click_sprints:
        knock_back(site.arena, target, ahead_x, ahead_z, rules.SPRINT_KNOCKBACK)
    for index in range(len(site.mobs) if player.click_sweeps else 0):
        body = site.bodies[index]
        if index != aimed_at and body.health > 0 and _is_swept(body, target, own):
            knock_back(site.arena, body, ahead_x, ahead_z, rules.KNOCKBACK)
            away = (body.x - player.click_x, body.z - player.click_z)
            hit(site, body, rules.SWEEP_DAMAGE, Cause.BLOW, by, away)


@subroutine
def release_bow(site: Site) -> None:
    player = site.player
    drawn, player.released_after = player.released_after / rules.DRAW_TICKS, 0
    power = min(1.0, (drawn**2 + 2 * drawn) / 3)
    if power >= rules.WEAKEST_DRAW and len(site.arrows):
        aim = line_of_aim(site.bodies[PLAYER].yaw, player.pitch, 1.0)
        arrow = loose(site, int(PLAYER), aim, rules.ARROW_SPEED * power, 1.0)
        arrow.is_critical = power == 1
        player.arrows -= not site.config.is_creative
