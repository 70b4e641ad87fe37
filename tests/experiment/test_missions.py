import re
from collections import Counter

import pytest

from core.api import load_experiment
from core.errors import InputError
from core.experiment.files import PRESETS
from core.studies.plan import parse_sweeps
from tests.helpers import creature, cuboid, experiment_of, mission_with, room

ZOMBIE = '<DrawEntity x="0.5" y="4" z="7.5" type="Zombie"/>'
HOLLOW = 'x2="9" y2="7" z2="9" type="air"'

# Model-labelled answers for public missions: arena, floor, mobs, weapon, time limit in seconds,
# and then the goal, or words of the reason why the simulator refuses.
PUBLIC = {
    "02": ((26, 26), 4, {"Zombie": 1}, "diamond_sword", 200, "kill"),
    "03": ((26, 26), 4, {}, "diamond_sword", 1000, "survive"),
    "05": (None, 227, {"Zombie": 1}, "iron_sword", 20, "kill"),
    "07": ((39, 39), 2, {"Zombie": 2}, "wooden_sword", 20, "kill"),
    "10": (None, 78, {"Zombie": 1}, "bow", 30, "kill"),
    "11": ((35, 35), 4, {"Zombie": 1}, "diamond_sword", 25, "kill"),
    "12": ((39, 39), 226, {}, None, 120, "no mob"),
    "13": ((37, 37), 202, {"Zombie": 3}, "diamond_sword", 120, "kill"),
    "14": ((13, 13), 4, {"Spider": 2}, "stone_sword", 50, "kill"),
    "15": ((29, 29), 4, {"Skeleton": 1}, "wooden_sword", 25, "kill"),
    "16": ((19, 19), 2, {"Zombie": 4, "Sheep": 50}, "diamond_sword", 60, "kill"),
    "17": ((7, 7), 202, {"Zombie": 1, "Villager": 1}, "diamond_sword", 45, "kill"),
    "18": ((10, 10), 227, {"Zombie": 3}, None, 1000, "survive"),
    "19": ((39, 39), 227, {"Zombie": 3, "Pig": 2}, "diamond_sword", 300, "kill"),
    "20": ((15, 15), 207, {}, "wooden_sword", 30, "no mob"),
    "21": ((19, 19), 16, {"Zombie": 1}, None, 30, "kill"),
    "22": (None, 9, {}, "diamond_sword", 120, "2 agents"),
    "23": (None, 2, {}, "iron_sword", 15, "no mob"),
    "24": ((21, 21), 207, {}, "diamond_pickaxe", 120, "AnimationDecorator"),
    "26": ((10, 21), 46, {}, None, 20, "reach"),
    "27": ((7, 5), 4, {"Pig": 1}, None, 1000, "2 agents"),
    "28": (None, 256, {}, None, 3000, "not a flat world"),
}
# What `check` must say of each small mission, among its notes and reasons, or in its error.
SMALL = {
    "sword-in-slot-1": "diamond_sword from slot 1; for the other tasks, set player.weapon",
    "fatal-drop": "moved 36 block(s) down to the floor",
    "falling-zombie": "1 mob(s) that are moved down to the floor",
    "command-quota": "AgentQuitFromReachingCommandQuota, which is ignored",
    "own-rewards": "own rewards are not used",
    "newer-generator-string": "default world, with the floor at y 4",
    "misspelt-block": "Did you mean lava?",
    "flying-mob": "Its Ghast flies",
    "drawing-before-generator": "the generator must come before DrawingDecorator",
    "misspelt-closing-tag": "a closing tag with the wrong name",
    "byte-order-mark-and-blank-line": "byte order mark",
    "camera-agent": "1 spectator AgentSection(s), which are left out",
    "only-pigs-may-spawn": "Natural spawning, which AllowSpawning turns on, is switched off",
    "mob-erased-by-later-drawing": "removes every mob that it draws, so draw the mobs last",
}
REFUSED = ("misspelt-block", "flying-mob", "drawing-before", "mob-erased")


@pytest.mark.parametrize("number", PUBLIC)
def test_public_missions(number, shared):
    fight = load_experiment(next((shared / "missions").glob(f"{number}-*.xml"))).fight
    mobs = Counter(mob.kinds[0] for mob in fight.mobs)
    *facts, words = PUBLIC[number]
    size, seconds = fight.arena and fight.arena.size, fight.time_limit_ms / 1000
    assert [size, fight.floor_y, mobs, fight.gear.weapon, seconds] == facts
    assert words in (" ".join(fight.unsimulated) or fight.goal.name)


def test_small_missions_are_played_or_refused_and_nothing_is_hidden(shared, command):
    found = {}
    for path in (shared / "small-missions").glob("*.xml"):
        result = command("check --json", path)
        found[path.stem] = row = {"simulator": False} if result.status else result.json
        said = " ".join([result.error, *row.get("notes", ()), *row.get("reasons", ())])
        assert SMALL.get(path.stem, "") in " ".join(said.split())
        assert row["simulator"] != path.stem.startswith(REFUSED)
    assert (found["turn-speed"]["turn_speed"], found["newer-generator-string"]["floor_y"]) == (
        10,
        4,
    )
    assert (found["goal-block"]["goal"], found["spawner-only"]["goal"]) == ("reach", "survive")
    assert load_experiment(shared / "small-missions/flying-mob.xml").fight.mobs[0].start.y == 20


def test_an_oblong_room_with_armour_and_the_defaults_of_a_bare_mission(tmp_path):
    boots = '<InventoryItem slot="36" type="iron_boots"/></Inventory>'
    limit = '<ServerQuitFromTimeUp timeLimitMs="60000"/>'
    experiment = load_experiment(
        mission_with(
            tmp_path,
            (HOLLOW, HOLLOW.replace('x2="9"', 'x2="2"')),
            ("</Inventory>", boots),
            (limit, ""),
        )
    )
    fight, settings = experiment.fight, experiment.settings
    assert (fight.arena, fight.gear.armour, fight.time_limit_ms) == (
        (-10, -10, 3, 10),
        ("iron_boots",),
        120_000,
    )
    assert (fight.player_start.pose, fight.mobs[0].start.pose) == ((0.5, 0.5, 0), (0.5, 7.5, 0))
    assert (settings.task.name, settings.agent, settings.player.regeneration) == (
        "combat",
        "dqn",
        True,
    )


@pytest.mark.parametrize(
    ("drawn", "reason"),
    [
        (cuboid("water", 3, 0, 3), "water is not enclosed, and flowing liquids"),
        (cuboid("lava", 3, -1, 3) + cuboid("air", 3, -2, 3), "lava is not enclosed"),
        (cuboid("ladder", 3, 0, 3), "ladder blocks"),
        (cuboid("sand", 3, 2, 3), "sand with nothing under it"),
        (creature("Enderman", 3, 3), "Its Enderman teleports"),
        (creature("Witch", 3, 3), "Its Witch is not simulated"),
        (creature("Boat", 3, 3), "Its Boat is not simulated"),
    ],
)
def test_what_the_simulator_cannot_play_it_names_and_the_game_still_can(drawn, reason, tmp_path):
    fight = load_experiment(mission_with(tmp_path, (ZOMBIE, drawn + ZOMBIE))).fight
    assert reason in " ".join(fight.unsimulated) and not fight.unplayable


def test_a_terrain_past_the_limit_is_left_to_the_game():
    drawn = cuboid("stone", (-200, 200), 70, (-200, 200)) + creature("Zombie", 3, 3)
    assert "over the limit of 8,000,000" in " ".join(experiment_of(drawn).fight.unsimulated)


@pytest.mark.parametrize(
    ("drawn", "mission", "note"),
    [
        (creature("Skeleton", 3, 3), {}, "no bow, as in Malmo.*set mobs.bows=true"),
        (creature("Zombie", 5, 0), {}, r"1 mob\(s\) that are moved out of a block"),
        (creature("Zombie", 9, 0), {}, "1 of its mobs start outside the arena"),
        (cuboid("stone", 0, 1, 0), {}, r"inside a block, and is moved to \(-0.5, 4, 0.5\)"),
        (creature("Villager", 2, 2) + creature("Husk", 3, 3), {}, "set task.protect=Villager"),
        (cuboid("mob_spawner", 2, -1, 2), {}, "Pig spawners do nothing, as AllowSpawning"),
        ("", {"items": ["stone_sword", "bread", "shield"]}, "off hand.*carries bread, which no"),
        ("", {"mode": "Survival"}, "Breaking and placing blocks is not simulated"),
    ],
)
def test_what_is_moved_or_left_out_has_a_note(drawn, mission, note):
    assert re.search(note, " ".join(experiment_of(room(4) + drawn, **mission).notes))


def test_the_presets_have_nothing_to_note():
    assert [load_experiment(preset).notes for preset in PRESETS] == [()] * len(PRESETS)


@pytest.mark.parametrize("text", ["Zombie,Spider", '["Zombie", "Spider"]', "[Zombie, Spider]"])
def test_kinds_can_be_typed_as_a_list_and_swept(text):
    (plan,) = load_experiment("one-zombie", {"mobs.kinds": text}).fight.mobs
    assert plan.kinds == ("Zombie", "Spider")
    assert parse_sweeps(["mobs.kinds=Pig, [Cow,Husk]"]) == {"mobs.kinds": ["Pig", "[Cow,Husk]"]}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mobs.kinds": "cave_spider"}, "Did you mean CaveSpider"),
        ({"task.protect": "Villager"}, "draws none to protect"),
        ({"task.goal": "reach"}, "has no AgentQuitFromReachingPosition"),
    ],
)
def test_settings_that_do_not_fit_the_mission_are_refused(settings, words):
    with pytest.raises(InputError, match=words):
        load_experiment("horde", settings)


def test_a_mission_without_mobs_takes_them_from_the_settings(tmp_path):
    fight = load_experiment(mission_with(tmp_path, (ZOMBIE, "")), {"mobs.count": 4}).fight
    assert ([mob.kinds for mob in fight.mobs], fight.unsimulated) == ([("Zombie",)] * 4, ())


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            'x2="9" y2="7"',
            'x2="2000000000" y2="7"',
            "line 20: this DrawCuboid takes the drawing past",
        ),
        ('x2="9"', 'x2="nine"', "line 20: .*x2 of DrawCuboid is 'nine'"),
        (ZOMBIE, ZOMBIE * 201, "201 mobs; the limit is 200"),
        (ZOMBIE, "<a>" * 5000 + "</a>" * 5000, "not well-formed"),
        (ZOMBIE, "<a/>" * 60_000, "limit of 50,000 elements"),
        (ZOMBIE, " " * 5_000_000, "larger than the limit"),
        ("<Mission ", '<!DOCTYPE m [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><Mission ', "no DOCTYPE"),
        (' xmlns="http://ProjectMalmo.microsoft.com"', "", "a mission starts <Mission xmlns"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_missions_are_refused_with_the_cause(old, new, words, tmp_path):
    with pytest.raises(InputError, match=words):
        load_experiment(mission_with(tmp_path, (old, new)))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda text: f"\n  {text}".encode(),
    ],
)
def test_a_mission_reads_the_same_however_it_was_saved(save, tmp_path):
    clean = mission_with(tmp_path)
    (tmp_path / "saved.XML").write_bytes(save(clean.read_text()))
    assert load_experiment(tmp_path / "saved.XML").fight == load_experiment(clean).fight
