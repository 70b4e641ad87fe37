"""An experiment as it is being edited: its sketch, and the settings that have been changed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from core.editing.mission_xml import with_empty_room
from core.editing.sketch import Cell, Sketch, Tile, cell_of
from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.fight import NO_OPPONENT
from core.experiment.files import PRESETS, load_experiment
from core.experiment.learners import LEARNER_SECTIONS
from core.experiment.overrides import apply_overrides, as_text
from core.experiment.places import Pose, Spawn
from core.experiment.section import flatten
from core.experiment.settings import Settings
from core.experiment.task_settings import CHOICE_KEYS
from core.experiment.unused import Unused, Use, reasons_for_no_effect
from core.kinds.mobs import MOB_KINDS, MOB_NAMES
from core.tasks import Task
from core.tasks.choices import notes_on
from core.training.vetting import vetted_task
from core.worlds.starts import ABSENT, StartPlan

BLANK_SIZE = 16  # blocks
# One file may serve several agents, so these get only a note where they have no effect.
_OF_SOME_AGENTS = (*CHOICE_KEYS, *(f"{section}." for section in LEARNER_SECTIONS))
_REWORDED = {NO_OPPONENT: "It has no mob to fight. Place one with the Mob tool."}


@dataclass(frozen=True, eq=False)
class Draft:
    """It never changes, so earlier ones serve to undo. It need not add up to an experiment."""

    base: Experiment
    sketch: Sketch
    changes: Mapping[str, Any] = field(default_factory=dict)  # as they were typed

    @classmethod
    def of(cls, experiment: Experiment) -> Draft:
        return cls(experiment, Sketch.of(experiment.mission))

    @classmethod
    def blank(cls) -> Draft:
        mission = with_empty_room(load_experiment("horde").mission, BLANK_SIZE, BLANK_SIZE)
        return cls.of(Experiment("my-arena", Settings(), mission))

    @cached_property
    def values(self) -> dict[str, Any]:
        """Every setting; as they were typed, while one of them is faulty."""
        try:
            return flatten(apply_overrides(self.base.settings, self.changes).model_dump())
        except InputError:
            return self.base.values | dict(self.changes)

    @cached_property
    def experiment(self) -> Experiment | InputError:
        """Only what differs counts as chosen, so the rest is still fitted to a run."""
        base, before = self.base, self.base.values
        try:
            apply_overrides(base.settings, self.changes)
            changed = {key: value for key, value in self.values.items() if value != before.get(key)}
            changed |= dict.fromkeys(before.keys() - self.values.keys())
            mission = self.sketch.mission
            if (changed or mission is not base.mission) and base.name in PRESETS:
                base = replace(base, name=f"my-{base.name}")
            return base.with_settings(changed, mission)
        except InputError as error:
            return error

    @cached_property
    def task(self) -> Task | InputError:
        """Or why the experiment cannot be trained as it stands."""
        if isinstance(experiment := self.experiment, InputError):
            return experiment
        for unused in self._without_effect(experiment):
            if not unused.key.startswith(_OF_SOME_AGENTS):
                before = self.base.values.get(unused.key)
                cure = "Clear it" if before is None else f"Set it back to {as_text(before)}"
                return InputError(f"{unused}. {cure}.")
        try:
            return vetted_task(experiment)
        except InputError as error:
            return error

    @property
    def notes(self) -> list[str]:
        """As `check` gives them."""
        if isinstance(self.experiment, InputError):
            return []
        of_task = notes_on(self.task.spec, self.experiment) if isinstance(self.task, Task) else []
        reasons = (_REWORDED.get(each, each) for each in self.experiment.fight.unsimulated)
        unused = (f"{each}." for each in self._without_effect(self.experiment))
        return [*reasons, *unused, *self.experiment.notes, *of_task]

    @cached_property
    def shown(self) -> Sketch:
        """With the room and the mobs that settings put in place of those that are drawn."""
        return self._with_own_mobs().sketch

    @property
    def draws_mobs_at_random(self) -> bool:
        return bool(self.values["mobs.count"] or self.values["mobs.kinds"])

    def with_values(self, values: Mapping[str, Any]) -> Draft:
        return replace(self, changes={**self.changes, **values})

    def painted(self, cells: Iterable[Cell], tile: Tile) -> Draft:
        draft = self.with_own_room()
        return replace(draft, sketch=draft.sketch.painted(cells, tile))

    def with_player(self, cell: Cell, yaw: float) -> Draft:
        draft = self.with_own_room().with_values({"arena.random_start": False})
        return replace(draft, sketch=draft.sketch.with_player(cell, yaw))

    def with_mob(self, kind: str, cell: Cell, yaw: float | None = None) -> Draft:
        return self._with_mobs(lambda sketch: sketch.with_mob(kind, cell, yaw))

    def without_mob(self, cell: Cell) -> Draft:
        return self._with_mobs(lambda sketch: sketch.without_mobs([cell]))

    def has_mob_in(self, cell: Cell) -> bool:
        return any(cell_of(mob.pose) == cell for mob in self.shown.mobs)

    def _without_effect(self, experiment: Experiment) -> list[Unused]:
        """Among the changes."""
        before, reasons = (
            self.base.values,
            reasons_for_no_effect(experiment, Use(in_minecraft=None)),
        )
        return [
            Unused(key, reason)
            for key, reason in reasons.items()
            if key in self.changes and self.values.get(key) not in (before.get(key), None)
        ]

    def _with_mobs(self, change: Callable[[Sketch], Sketch]) -> Draft:
        """The first skeleton gets the bow that people expect, and Malmo would not give it."""
        draft = self._with_own_mobs()
        had_archer, sketch = _has_archer(draft.sketch), change(draft.sketch)
        if had_archer != _has_archer(sketch):
            draft = draft.with_values({"mobs.bows": None if had_archer else True})
        return replace(draft, sketch=sketch)

    def with_own_room(self) -> Draft:
        """The plain room of `arena.width` and `depth` becomes a drawing, which can be painted."""
        experiment = self.experiment
        if isinstance(experiment, InputError) or not experiment.fight.room_block:
            return self
        room = Sketch.of(with_empty_room(self.sketch.source, *experiment.fight.start_area.size))
        values = {"arena.width": None, "arena.depth": None, "arena.random_start": True}
        return replace(self.with_values(values), sketch=_with_a_start(room, experiment))

    def _with_own_mobs(self) -> Draft:
        """So do the mobs of `mobs.count` and `kinds`, as one episode has them."""
        draft = self.with_own_room()
        if isinstance(experiment := draft.experiment, InputError) or not draft.draws_mobs_at_random:
            return draft
        sketch = _with_a_start(draft.sketch, experiment)
        has_bows = _has_archer(sketch) and draft.values["mobs.bows"] is not False
        values = {"mobs.count": None, "mobs.kinds": None, "mobs.bows": has_bows or None}
        return replace(draft.with_values(values), sketch=sketch)


def precompile_starts() -> None:
    """Drafts place mobs with a kernel. Its first call may wait while the simulator compiles."""
    StartPlan.of(load_experiment("horde").fight, 0).draw(0)


def _has_archer(sketch: Sketch) -> bool:
    return any(mob.kind in MOB_KINDS and MOB_KINDS[mob.kind].uses_bow for mob in sketch.mobs)


def _with_a_start(sketch: Sketch, experiment: Experiment) -> Sketch:
    """With everyone where one of the experiment's episodes has them."""
    fight, settings = experiment.fight, experiment.settings
    starts = StartPlan.of(fight, settings.arena.start_distance).draw(settings.training.seed)
    shift_x = shift_z = 0.0
    if fight.room_block and (arena := sketch.source.landscape.ground.arena):
        shift_x, shift_z = (arena[axis] - fight.start_area[axis] for axis in (0, 1))
    player, *mobs = (
        Spawn(
            MOB_NAMES[each.kind] if index else "",
            Pose(float(each.x + shift_x), float(each.z + shift_z), float(round(each.yaw))),
            sketch.floor_y + float(each.y),
        )
        for index, each in enumerate(starts)
        if not index or each.kind != ABSENT
    )
    return replace(sketch, player=player, mobs=(*mobs, *fight.props))
