import pytest

from core.api import load_experiment
from core.errors import InputError
from core.experiment.files import PRESETS
from core.experiment.overrides import FIELDS, parse_assignments
from core.storage.experiment_files import save_experiment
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
        ("mobs.count=201", "mobs.count cannot be '201'. It should be less than or equal to 200"),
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
