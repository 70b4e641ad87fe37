import pytest

from core.api import load_experiment
from core.errors import InputError
from core.experiment.files import PRESETS
from core.experiment.overrides import FIELDS, parse_assignments
from core.storage.experiment_files import save_experiment
from core.worlds.cells import cell_at, cell_grid, light_in
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("preset", "size", "mobs", "seconds", "decision_ticks"),
    [("one-zombie", 20, 1, 60, 2), ("boss-duel", 40, 1, 120, 4), ("horde", 20, 5, 120, 2)],
)
def test_the_presets_fights_stay_as_published(preset, size, mobs, seconds, decision_ticks):
    experiment = load_experiment(preset)
    fight, settings = experiment.fight, experiment.settings
    assert (fight.arena.size, len(fight.mobs), fight.time_limit_ms) == (
        (size, size),
        mobs,
        1000 * seconds,
    )
    assert (fight.gear.weapon, fight.gear.armour, fight.player_start, fight.unsimulated) == (
        "diamond_sword",
        (),
        None,
        (),
    )
    assert (settings.task.decision_ticks, settings.delay.commands) == (decision_ticks, 2)
    assert (settings.player.regeneration, settings.arena.difficulty) == (False, "normal")


@pytest.mark.parametrize(
    ("preset", "size", "seconds", "mobs", "kinds", "gear"),
    [
        ("mixed-mobs", (24, 24), 120, 6, "Zombie Skeleton Spider Creeper", ("diamond_sword", 1, 0)),
        ("lava-pit", (25, 25), 60, 8, "Zombie", (None, 0, 0)),
        ("archery", (30, 14), 60, 3, "Skeleton", ("bow", 0, 64)),
    ],
)
def test_so_do_those_of_the_combat_task(preset, size, seconds, mobs, kinds, gear):
    experiment = load_experiment(preset)
    fight, settings, own = experiment.fight, experiment.settings, experiment.fight.gear
    assert (fight.arena.size, fight.time_limit_ms, len(fight.mobs)) == (size, 1000 * seconds, mobs)
    assert [kind.name for kind in fight.kinds] == kinds.split()
    assert (own.weapon, own.shield, own.arrows) == gear
    assert all(mob.has_bow for mob in fight.mobs) == ("Skeleton" in kinds)
    assert (own.armour, fight.player_start, experiment.notes) == ((), None, ())
    assert (settings.player.regeneration, settings.arena.difficulty) == (False, "normal")
    assert (fight.turn_speed, fight.has_sunshine, settings.delay.commands) == (180, False, 2)


def test_the_mixed_mobs_room_is_lit_but_too_dim_to_calm_a_spider():
    fight = load_experiment("mixed-mobs").fight
    grid = cell_grid(fight.terrain, fight.floor_y)
    cells = [
        cell_at(grid, x, y, z) for x in range(-12, 12) for z in range(-12, 12) for y in range(4)
    ]
    lights = [light_in(cell, 11) for cell in cells if cell.headroom]
    assert (len(lights), min(lights), max(lights)) == (4 * (24 * 24 - 16), 8, 11)


def test_set_wins_over_a_toml_which_wins_over_its_preset(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(
        'preset = "boss-duel"\r\n[mobs]\r\ncount = 2\r\ndamage = 1\r\n'.encode("utf-8-sig")
    )
    mobs = load_experiment(path, parse_assignments([" mobs.count = 3 "])).settings.mobs
    assert (mobs.count, mobs.damage, mobs.health) == (3, 1, 3500)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_experiment_loads_the_same(preset, tmp_path):
    experiment = load_experiment(preset, {"arena.width": 14})
    save_experiment(experiment, tmp_path / "é x.toml")
    loaded = load_experiment(tmp_path / "é x.toml")
    assert (loaded.settings, loaded.mission) == (experiment.settings, experiment.mission)


@pytest.mark.parametrize(
    ("assignment", "words"),
    [
        ("mobs.cuont=3", "Did you mean mobs.count"),
        ("gamma=0.9", "q_learning.gamma or sarsa.gamma"),
        ("mobs.count=201", "mobs.count cannot be '201'. It should be from 1 to 200, or a"),
        ("mobs.count=[6,2]", "a rising range such as"),
        ("mobs.count=[1,2,3]", "a rising range such as"),
        ("mobs.count=2.5", "a rising range such as"),
        ("task.reflexes=attack,pich", "Did you mean pitch"),
        ("mobs.speed=0,2", "valid number"),
        ("mobs.health=nan", "finite"),
        ("player.weapon=axe", "'diamond_sword'"),
        ("mobs.count", "Write KEY=VALUE"),
        ("arena.start_distance=50", "Set arena.start_distance to 12 or less"),
    ],
)
def test_a_wrong_setting_names_its_cure(assignment, words):
    with pytest.raises(InputError, match=words):
        load_experiment("horde", parse_assignments([assignment]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[mobs]\ncount = 3", 'needs mission = "FILE.xml" or preset'),
        ('preset = "horde"\n[mobs\n', "not valid TOML.*line 2"),
        ('preset = "hoard"', "preset must be one of"),
        ('mission = "absent.xml"', "Cannot read .*absent.xml"),
        ('preset = "horde"\nagent = "evil.py:Agent"', "agent cannot be"),
        ("a = " + "[" * 20_000, "not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_toml_names_its_cure(text, words, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        load_experiment(tmp_path / "mine.toml")


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs" / "experiments.md").read_text(encoding="utf-8")
    assert [key for key in FIELDS if f"`{key.rpartition('.')[2]}`" not in manual] == []
