"""What is painted is what the saved mission draws, and nothing else in it changes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import api
from core.editing.draft import Draft
from core.editing.sketch import Sketch, Tile, cell_of
from core.errors import InputError
from core.experiment.files import PRESETS
from core.experiment.mission import document
from tests.helpers import creature, cuboid, experiment_of, room

CELLS = st.tuples(st.integers(-5, 5), st.integers(-5, 5))
STROKES = st.lists(st.tuples(st.sets(CELLS, max_size=12), st.sampled_from(Tile)), max_size=6)


def names_in(terrain, like):
    spans = (
        np.arange(size) + low for size, low in zip(like.blocks.shape, like.origin, strict=True)
    )
    at = (
        np.clip(span - low, 0, size - 1)
        for span, low, size in zip(spans, terrain.origin, terrain.blocks.shape, strict=True)
    )
    return np.array([each.name for each in terrain.materials])[terrain.blocks[np.ix_(*at)]]


@settings(max_examples=20)
@given(STROKES)
def test_the_mission_draws_what_was_painted_and_nobody_is_lost_or_buried(strokes):
    drawing = room(5) + cuboid("wool", 2, 0, 2, colour="RED") + creature("Zombie", 3.5, 3.5)
    sketch = Sketch.of(experiment_of(drawing + creature("Pig", -2.5, 1.5)).mission)
    for cells, tile in strokes:
        sketch = sketch.painted(cells, tile)
    landscape = sketch.mission.landscape
    floor = sketch.floor_y - sketch.terrain.origin[1]
    drawn, painted = (
        names_in(each, sketch.terrain) for each in (landscape.terrain, sketch.terrain)
    )
    assert (drawn == painted)[:, floor - 1 :].all()
    assert landscape.mobs == sketch.mobs and [mob.kind for mob in sketch.mobs] == ["Zombie", "Pig"]
    assert not [note for note in landscape.notes if "moved" in note or "removes" in note]
    assert not landscape.reasons


def test_a_filled_rectangle_is_one_cuboid_and_the_rest_of_the_mission_stays():
    paid = '<RewardForDamagingEntity><Mob type="Zombie" reward="3"/></RewardForDamagingEntity>'
    before = experiment_of(room(5) + creature("Zombie", 3.5, 3.5), handlers=paid, turn_speed=90)
    cells = [(x, z) for x in range(-4, -1) for z in range(-4, 2)]
    after = Draft.of(before).painted(cells, Tile.WALL).experiment.mission
    assert after.xml.count("<DrawCuboid") == before.mission.xml.count("<DrawCuboid") + 1
    assert (after.objectives, after.turn_speed) == (before.mission.objectives, 90)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_opens_unchanged_and_takes_a_mob(preset):
    draft = Draft.of(experiment := api.load_experiment(preset))
    assert draft.experiment == experiment
    x, z = cell_of(draft.shown.player.pose)
    edited = draft.with_mob("Husk", (x, z - 1) if z > 0 else (x, z + 1)).experiment
    assert len(edited.fight.mobs) == len(experiment.fight.mobs) + 1
    assert edited.fight.mobs[-1].kinds == ("Husk",)
    assert edited.mission.xml.count("<DrawCuboid") == experiment.mission.xml.count("<DrawCuboid")
    assert any(mob.has_bow for mob in edited.fight.mobs) == (experiment.fight.arrow_columns > 0)


def test_every_public_mission_is_painted_into_a_valid_one_or_refused(shared):
    schema, painted = document.load_schema(shared / "schemas", "Mission"), 0
    for file in sorted(shared.glob("missions/*.xml")):
        try:
            draft = Draft.of(api.load_experiment(file))
            x, z = cell_of(draft.sketch.player.pose)
            edited = draft.painted([(x + 1, z)], Tile.PILLAR).sketch.mission
        except InputError:
            continue
        schema.assertValid(document.parse(edited.xml.encode()))
        assert len(edited.landscape.mobs) == len(draft.sketch.mobs), file.name
        painted += 1
    assert painted >= 15
