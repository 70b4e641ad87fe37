"""What happens every tick without the agent: holding its action, aiming, swinging and shooting.

attack    swing at a living opponent in the crosshair, when the weapon is charged
pitch     look up or down at an opponent; with a bow, so that a full draw would reach it
face      turn to the nearest opponent at once
release   with a bow in hand, draw, and let go at full draw; with `pitch`, only once it would hit
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from core import rules
from core.compiled import inner_kernel, subroutine
from core.experiment.controls import ACTION_CONTROLS
from core.experiment.experiment import Experiment
from core.kinds.items import item_kind
from core.kinds.mobs import MOBS
from core.records import Table, table
from core.tasks.scene import LONG_AGO, ActionState, Scene
from core.tasks.sightings import note_sightings
from core.tasks.spec import Action, TaskSpec
from core.worlds.cells import CellGrid, cell_grid
from core.worlds.contract import Controls, MobView, PlayerView
from core.worlds.geometry import (
    NO_MOB,
    bearing,
    can_see,
    heading,
    in_crosshair,
    is_opponent,
    nearest_living,
    squared_distance,
)

# The share of the error in pitch that one tick's command removes. More would swing to and fro
# when commands are four ticks late.
PITCH_GAIN = 0.3
PITCH_TOLERANCE = 0.25  # degrees
SHOT_PITCH_TOLERANCE = 1.0
FULL_DRAW_TICKS = rules.DRAW_TICKS + 1  # one more, as the game may skip a tick


def controls_of(actions: Sequence[Action]) -> Table[Controls]:
    controls = table(Controls, len(actions))
    for name in ACTION_CONTROLS:
        controls[name] = [action[name] for action in actions]
    return controls


class Reflex(NamedTuple):
    actions: Table[Controls]  # what each action holds
    grid: CellGrid
    faces_mob: bool
    attacks: bool
    pitches: bool
    releases: bool
    resting_pitch: float  # without the reflex; NaN where the actions choose the pitch
    turn_scale: float  # from an action's `turn` and `pitch` to those of Controls
    fastest_turn: float
    watches_mobs: bool  # some shoot or explode; see sightings.py
    bow_slot: int  # or -1
    charge_ticks: int  # between fully charged swings
    decision_ticks: int

    @classmethod
    def of(cls, spec: TaskSpec, experiment: Experiment, turn_speed: float | None) -> Reflex:
        """`turn_speed` is what an action's `turn` of 1 means; None: the mission's own."""
        fight, actions, gear = experiment.fight, controls_of(spec.actions), experiment.fight.gear
        weapon = gear.melee_weapon if actions["hotbar"].any() else item_kind(gear.weapon)
        is_low = any(kind.height < rules.EYE_HEIGHT for kind in fight.opposing_kinds)
        chooses_pitch = bool(actions["pitch"].any())
        fastest = fight.turn_speed / rules.TURN_DEGREES_PER_SECOND
        return cls(
            actions,
            cell_grid(fight.terrain, fight.floor_y),
            bool(spec.faces_mob),
            "attack" in spec.reflexes,
            # A level swing would miss a low mob, so the attack brings this reflex with it.
            "pitch" in spec.reflexes
            or ("attack" in spec.reflexes and is_low and not chooses_pitch),
            "release" in spec.reflexes,
            math.nan if chooses_pitch else 0.0,
            min(fastest, (turn_speed or math.inf) / rules.TURN_DEGREES_PER_SECOND),
            fastest,
            any(kind.uses_bow or kind.explodes for kind in fight.kinds),
            -1 if gear.bow_slot is None else gear.bow_slot,
            math.ceil(weapon.charge_ticks - 0.5),  # charge is counted from the middle of a tick
            experiment.settings.task.decision_ticks,
        )


@inner_kernel
def most_in_line(player: PlayerView, mobs: Table[MobView]) -> int:
    """The living opponent that the player comes nearest to facing; mob 0 once all are dead."""
    (ahead_x, ahead_z), best, highest = heading(player.yaw), 0, -math.inf
    for index in range(len(mobs)):
        mob = mobs[index]
        if is_opponent(mob):
            along = (mob.x - player.x) * ahead_x + (mob.z - player.z) * ahead_z
            cosine = along / (math.sqrt(squared_distance(player, mob)) + 1e-6)
            if cosine > highest:
                best, highest = index, cosine
    return best


@subroutine
def pitch_for_shot(distance: float, rise: float) -> float:
    """At which a full draw passes through a point so far ahead and so high above the bow."""
    loss, angle = 1 - rules.ARROW_DRAG, math.atan2(rise, distance)
    for _ in range(3):
        # The ticks that the way would take without drag, and with it.
        undragged = min(distance / (rules.ARROW_SPEED * max(math.cos(angle), 0.1)), 0.9 / loss)
        ticks = math.log(1 - loss * undragged) / math.log(rules.ARROW_DRAG)
        angle = math.atan2(rise + rules.ARROW_GRAVITY / loss * (ticks - undragged), distance)
    return -math.degrees(angle)


@inner_kernel
def pitch_to_hit(player: PlayerView, mob: MobView) -> float:
    bow = player.y + rules.EYE_HEIGHT - rules.ARROW_BELOW_EYE
    middle = mob.y + MOBS[mob.kind].height / 2
    return pitch_for_shot(math.sqrt(squared_distance(player, mob)), middle - bow)


@inner_kernel
def _is_in_line(player: PlayerView, mob: MobView) -> bool:
    off_line = math.sqrt(squared_distance(player, mob)) * math.radians(abs(bearing(player, mob)))
    return off_line < MOBS[mob.kind].width / 2 + rules.ARROW_MARGIN


@inner_kernel
def _pitch_for_blow(player: PlayerView, mob: MobView) -> float:
    """Toward the part of its box that is nearest to eye level."""
    height, eye = MOBS[mob.kind].height, player.y + rules.EYE_HEIGHT
    aim = min(max(eye, mob.y + 0.2 * height), mob.y + 0.8 * height)
    return math.degrees(math.atan2(eye - aim, math.sqrt(squared_distance(player, mob))))


@subroutine
def _shoot(
    reflex: Reflex, player: PlayerView, mob: MobView, state: ActionState, controls: Controls
) -> float:
    """Draw and release, if that is a reflex. Returns the pitch for the shot."""
    pitch = pitch_to_hit(player, mob) if reflex.pitches else math.nan
    if reflex.releases and is_opponent(mob):
        is_aimed = not reflex.pitches or (
            abs(pitch - player.pitch) < SHOT_PITCH_TOLERANCE and _is_in_line(player, mob)
        )
        is_drawn = state.used_at != LONG_AGO and player.tick - state.used_at >= FULL_DRAW_TICKS
        # Drawing slows the player to a crawl, so it waits for someone to shoot at.
        is_in_sight = can_see(reflex.grid, player, mob)
        controls.use = is_in_sight and not (is_drawn and is_aimed)
    return pitch


@inner_kernel
def note_controls(bow_slot: int, state: ActionState, controls: Controls, tick: int) -> None:
    """Keep track of what the controls that answer this tick do to the player's hands."""
    if controls.hotbar and controls.hotbar - 1 != state.slot:
        state.slot, state.swung_at, state.used_at = controls.hotbar - 1, tick, LONG_AGO
    if controls.attack:
        state.swung_at = tick
    if not controls.use:
        state.shots += state.used_at != LONG_AGO and state.slot == bow_slot
        state.used_at = LONG_AGO
    elif state.used_at == LONG_AGO:
        state.used_at = tick


@inner_kernel
def react(reflex: Reflex, scene: Scene, answers: Table[Controls], arena: int) -> None:
    """Answer the arena's newest Snapshot."""
    player, mobs = scene.now.players[arena], scene.now.mobs[arena]
    state = scene.action_states[arena]
    answers[arena] = reflex.actions[state.action]
    controls, since_swing = answers[arena], player.tick - state.swung_at
    controls.turn, controls.pitch = (
        controls.turn * reflex.turn_scale,
        controls.pitch * reflex.turn_scale,
    )
    controls.attack &= since_swing >= reflex.decision_ticks  # a chosen attack is one click

    controls.set_yaw = reflex.faces_mob
    if reflex.faces_mob:
        controls.yaw = player.yaw + bearing(player, mobs[nearest_living(player, mobs)])

    slot = controls.hotbar - 1 if controls.hotbar else state.slot
    pitch, holds_bow = reflex.resting_pitch, slot == reflex.bow_slot
    if holds_bow and (reflex.pitches or reflex.releases):
        for_shot = _shoot(reflex, player, mobs[most_in_line(player, mobs)], state, controls)
        pitch = for_shot if reflex.pitches else pitch
    elif reflex.pitches:
        pitch = _pitch_for_blow(player, mobs[nearest_living(player, mobs)])
    if abs(pitch - player.pitch) > PITCH_TOLERANCE:
        rate = PITCH_GAIN * (pitch - player.pitch) / rules.TURN_DEGREES_PER_TICK
        controls.pitch = min(max(rate, -reflex.fastest_turn), reflex.fastest_turn)

    # The game discards a click while an item is in use.
    is_ready = since_swing >= reflex.charge_ticks and state.used_at == LONG_AGO
    if reflex.attacks and is_ready and slot == state.slot and not controls.use:
        target = in_crosshair(reflex.grid, player, mobs, rules.EYE_HEIGHT)
        controls.attack |= target != NO_MOB and is_opponent(mobs[target])
    note_controls(reflex.bow_slot, state, controls, player.tick)
    if reflex.watches_mobs:
        note_sightings(player, mobs, scene.sightings[arena])
