from collections import Counter

import pytest

from core.api import load_experiment
from core.errors import InputError
from tests.helpers import mission_with

ZOMBIE = '<DrawEntity x="0.5" y="4" z="7.5" type="Zombie"/>'
HOLLOW = 'x2="9" y2="7" z2="9" type="air"'

# Model-labelled answers for public missions: arena, floor, mobs, weapon, time limit in seconds,
# and a word of the reason why the simulator refuses.
PUBLIC = {
    "02": ((26, 26), 4, {"Zombie": 1}, "diamond_sword", 200, None),
    "03": ((26, 26), 4, {}, "diamond_sword", 1000, "spawners"),
    "05": (None, 227, {"Zombie": 1}, "iron_sword", 20, "burn"),
    "07": ((39, 39), 2, {"Zombie": 2}, "wooden_sword", 20, "1,391 free"),
    "08": (None, 4, {}, "diamond_sword", 5000, "no mob"),
    "11": ((35, 35), 4, {"Zombie": 1}, "diamond_sword", 25, None),
    "12": ((39, 39), 226, {}, None, 120, "no mob"),
    "13": ((37, 37), 202, {"Zombie": 3}, "diamond_sword", 120, None),
    "14": ((13, 13), 4, {"Spider": 2}, "stone_sword", 50, "Spider"),
    "15": ((29, 29), 4, {"Skeleton": 1}, "wooden_sword", 25, "Skeleton"),
    "16": ((19, 19), 2, {"Zombie": 4, "Sheep": 50}, "diamond_sword", 60, "Sheep"),
    "17": ((7, 7), 202, {"Zombie": 1, "Villager": 1}, "diamond_sword", 45, "Villager"),
    "18": ((10, 10), 227, {"Zombie": 3}, None, 1000, "71 free"),
    "21": ((19, 19), 16, {"Zombie": 1}, None, 30, None),
    "22": (None, 9, {}, "diamond_sword", 120, "2 agents"),
    "23": (None, 2, {}, "iron_sword", 15, "burn"),
    "24": ((21, 21), 207, {}, "diamond_pickaxe", 120, "AnimationDecorator"),
    "26": ((10, 21), 46, {}, None, 20, "lava"),
    "27": ((7, 5), 4, {"Pig": 1}, None, 1000, "23 free"),
    "28": (None, 256, {}, None, 3000, "not a flat world"),
}
REPAIRED = {
    "19": (
        "</ServerInitialCondition>",
        "</ServerInitialConditions>",
        (39, 39),
        "lava or another block that hurts in 10",
    ),
    "20": ('"description', '" description', (15, 15), "no mob"),
}


def public(shared, number):
    return next((shared / "missions").glob(f"{number}-*.xml"))


@pytest.mark.parametrize("number", PUBLIC)
def test_public_missions(number, shared):
    fight = load_experiment(public(shared, number)).fight
    mobs = Counter([*fight.mobs, *(mob.kind for mob in fight.bystanders)])
    *facts, reason = PUBLIC[number]
    assert [
        fight.arena and fight.arena.size,
        fight.floor_y,
        mobs,
        fight.weapon,
        fight.time_limit_ms / 1000,
    ] == facts
    assert reason in " ".join(fight.unsimulated) if reason else not fight.unsimulated


@pytest.mark.parametrize(("number", "line"), [("08", 17), ("10", 61), ("19", 16), ("20", 27)])
def test_broken_public_missions_get_line_and_cause(number, line, shared, monkeypatch):
    monkeypatch.setenv("MALMO_XSD_PATH", str(shared / "schemas"))
    with pytest.raises(
        InputError, match=f"line {line}: (the XML is not well-formed|Malmo's schema)"
    ):
        load_experiment(public(shared, number))


@pytest.mark.parametrize("number", REPAIRED)
def test_repaired_public_missions(number, shared, tmp_path):
    wrong, right, size, reason = REPAIRED[number]
    (tmp_path / "m.xml").write_text(public(shared, number).read_text().replace(wrong, right))
    fight = load_experiment(tmp_path / "m.xml").fight
    assert fight.arena.size == size
    assert reason in " ".join(fight.unsimulated)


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
    assert (fight.arena, fight.armour, fight.time_limit_ms) == (
        (-10, -10, 3, 10),
        ("iron_boots",),
        120_000,
    )
    assert (fight.player_start, fight.mob_starts) == ((0.5, 0.5, 0), ((0.5, 7.5, 0),))
    assert (settings.task.name, settings.agent, settings.player.regeneration) == (
        "horde",
        "dqn",
        True,
    )


@pytest.mark.parametrize(
    ("drawn", "reason"),
    [
        (
            '<DrawBlock x="3" y="3" z="3" type="lava"/>',
            "lava or another block that hurts in 1 cells",
        ),
        ('<DrawBlock x="3" y="3" z="3" type="air"/>', "a hole"),
        (
            '<DrawLine x1="2" y1="5" z1="2" x2="4" y2="5" z2="4" type="stone"/>',
            "Obstacles block 5 cells",
        ),
        ('<DrawSphere x="5" y="4" z="-5" radius="1" type="stone"/>', "Obstacles block 5 cells"),
        ('<DrawEntity x="3" y="4" z="3" type="Creeper"/>', "other than zombies: Creeper"),
        ('<DrawEntity x="3" y="12" z="3" type="Zombie"/>', "1 of its mobs start outside"),
        ('<DrawEntity x="30" y="4" z="3" type="Zombie"/>', "1 of its mobs start outside"),
        ('<DrawCuboid x1="-9" y1="4" z1="5" x2="9" y2="6" z2="9" type="air"/>', "no mob to fight"),
    ],
)
def test_it_says_why_the_simulator_cannot_play(drawn, reason, tmp_path):
    assert reason in " ".join(
        load_experiment(mission_with(tmp_path, (ZOMBIE, ZOMBIE + drawn))).fight.unsimulated
    )


def test_a_mission_without_mobs_takes_them_from_the_settings(tmp_path):
    fight = load_experiment(mission_with(tmp_path, (ZOMBIE, "")), {"mobs.count": 4}).fight
    assert (fight.mobs, fight.unsimulated) == (("Zombie",) * 4, ())


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            'x2="9" y2="7"',
            'x2="2000000000" y2="7"',
            "line 20: this DrawCuboid takes the drawing past",
        ),
        ('x2="9"', 'x2="nine"', "line 20: x2 of DrawCuboid is 'nine'"),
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
