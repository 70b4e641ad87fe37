"""Walks Malmo's schema: each element and attribute is obeyed, named in a note, or a reason."""

from dataclasses import replace

import numpy as np

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.files import load_experiment
from core.experiment.mission import read_mission
from core.experiment.settings import Settings
from tests.experiment.schema_walk import samples
from tests.helpers import creature, cuboid, experiment_of

# These change no fight by themselves: words for people, commands that are only allowed, and what
# takes effect through something else.
WITHOUT_EFFECT = {
    *("SchemaVersion", "Description", "description", "quitDescription", "ModSettings"),
    *("InventoryCommands", "ChatCommands", "MissionQuitCommands"),
    *("AllowedMobs", "RewardForMissionEnd"),
}
# The samples put these into solid rock, where a change cannot show. The last test has them.
PLACES = {"x", "y", "z", "x1", "y1", "z1", "x2", "z2", "steptype"}


def understood(mission):
    """All that was read from it. The text itself and the remarks do not count."""
    landscape = mission.landscape._replace(ground=None, notes=(), reasons=())
    return replace(mission, xml="", notes=(), landscape=landscape)


def test_nothing_in_the_schema_is_passed_over_in_silence(shared):
    preset, read, texts, hidden = load_experiment("one-zombie").mission, {}, {}, []
    for path, attribute, text in samples(shared / "schemas"):
        try:
            mission = read_mission(text, "sample")
            experiment = Experiment("sample", Settings(), mission)
            said = " ".join([*experiment.notes, *experiment.fight.unsimulated])
        except InputError as error:
            mission, said = None, str(error)
        read[path, attribute] = mission = mission and understood(mission)
        without = read[path, None] if attribute else read.get((path[:-1], None))
        is_named = any(name in said for name in (*path[2:], attribute) if name)
        is_in_preset = attribute is None and f"<{path[-1]}" in preset.xml
        is_required = attribute is None and text == texts.get(path[:-1])
        is_in_rock = path[-1].startswith("Draw") and attribute in PLACES
        texts.setdefault(path, text)
        if not (is_named or is_in_preset or is_required or is_in_rock or mission != without):
            hidden.append((*path[-2:], attribute))
    assert len(read) > 700
    assert [each for each in hidden if WITHOUT_EFFECT.isdisjoint(each)] == []


def test_each_shape_is_drawn_where_malmo_draws_it():
    shapes = (
        '<DrawLine x1="2" y1="4" z1="1" x2="4" y2="5" z2="2" type="wool" steptype="log"/>'
        '<DrawSphere x="-5" y="7" z="6" radius="1" type="glass"/>'
        '<DrawBlock x="7" y="5" z="-3" type="ice"/>'
        '<DrawContainer x="8" y="4" z="2" type="chest"><Object type="apple"/></DrawContainer>'
    )
    fight = experiment_of(
        shapes + cuboid("clay", 9, (1, 2), 9) + creature("Pig", 9.5, 9.5, y=5)
    ).fight

    def cells_of(name):
        is_it = fight.terrain.by_material(lambda material: material.name == name)
        return (np.argwhere(is_it) + fight.terrain.origin).tolist()

    assert (cells_of("wool"), cells_of("log")) == ([[2, 4, 1], [4, 5, 2]], [[3, 5, 1], [3, 5, 2]])
    assert (len(cells_of("glass")), np.mean(cells_of("glass"), 0).tolist()) == (7, [-5, 7, 6])
    assert (cells_of("ice"), cells_of("chest")) == ([[7, 5, -3]], [[8, 4, 2]])
    assert (cells_of("clay"), fight.mobs[0].start.y) == ([[9, 5, 9], [9, 6, 9]], 7)
