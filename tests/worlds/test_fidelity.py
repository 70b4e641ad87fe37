import json
import tarfile
from datetime import datetime, timedelta

import numpy as np
import pytest
from pytest import approx

from core.errors import InputError
from core.experiment.files import PRESET_FOLDER
from core.fidelity.comparison import compare, summary
from core.fidelity.recordings import read_recordings
from core.fidelity.scenes import SCENES
from core.fidelity.takes import simulate
from core.worlds.stand_in.changes import Changes
from core.worlds.stand_in.fault_injection import InjectedFault


def measured(path):
    recordings = read_recordings(path)
    return summary(recordings, compare(recordings, delay=2))


def made_up_record(folder, step):
    """A player who holds `move 1` and covers `step` blocks a tick."""
    folder.mkdir()
    (folder / "missionInit.xml").write_bytes((PRESET_FOLDER / "boss-duel.xml").read_bytes())
    stamps = [
        f"{datetime(2020, 1, 1) + timedelta(milliseconds=50 * tick):%Y%m%dT%H%M%S.%f}"
        for tick in range(140)
    ]
    poses = [
        {"TotalTime": tick, "XPos": 0, "YPos": 4, "ZPos": step * tick - 18, "Yaw": 0}
        for tick in range(140)
    ]
    (folder / "observations.txt").write_text(
        "".join(f"{s} {json.dumps(p)}\r\n" for s, p in zip(stamps, poses, strict=True))
    )
    (folder / "commands.txt").write_text(f"{stamps[0]} move 1\n")
    return folder


def test_a_slower_game_shows_as_error_in_a_folder_or_an_archive(tmp_path):
    slow = made_up_record(tmp_path / "slow", 0.11586)
    with tarfile.open(tmp_path / "slow.tgz", "w:gz") as archive:
        archive.add(slow, "some-id")
    assert measured(slow) == measured(tmp_path / "slow.tgz")
    assert measured(slow)["position_error"] == pytest.approx(20 * 0.1, abs=0.1)
    assert measured(made_up_record(tmp_path / "true", 0.21586))["position_error"] < 0.1


def test_a_simulated_run_is_not_taken_for_the_game(command, trained):
    result = command("fidelity --json", trained("one-zombie").folder.path)
    assert result.json["ticks"] and "was played in the simulator" in result.error


def test_an_incomplete_record_says_what_it_lacks(tmp_path):
    (made_up_record(tmp_path / "record", 0.2) / "commands.txt").unlink()
    with pytest.raises(InputError, match=r"has no commands\.txt"):
        measured(tmp_path / "record")


def test_walking_and_jumping_match_the_real_game(shared):
    walk = measured(shared / "recordings" / "malmo-0.36-walk-turn")
    assert walk["by_motion"]["straight"]["position_error"] < 0.25
    jump = measured(shared / "recordings" / "malmo-0.37-jump-turn")
    assert list(jump["by_motion"]) == ["jumping or hit"]
    assert jump["position_error"] < 0.5


SHORT = ("turning", "striking", "reaching", "being struck", "Silverfish")
QUICKLY = "--json --set minecraft.ms_per_tick=6"


@pytest.fixture
def few_scenes(monkeypatch):
    monkeypatch.setattr("app.cli.fidelity.SCENES", [each for each in SCENES if each.name in SHORT])
    monkeypatch.setattr("core.fidelity.takes.SIMULATED_TAKES", 4)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({}, []),
        ({"reach": 1.2, "pace": 0.8}, ["Mobs' reach", "Mobs' pace"]),
        (
            {"delay": 5, "knock_back": 1.3, "player_reach": 0.9},
            ["Delay", "Knock-back", "Player's reach"],
        ),
    ],
)
def test_scenes_in_a_game_name_each_changed_rule_and_no_other(
    changes, named, command, stand_in, few_scenes, tmp_path
):
    game = stand_in(changes=Changes(**changes))
    result = command(f"fidelity --minecraft {game.address} {QUICKLY}").json
    assert result["differing"] == named
    assert {each["verdict"] for each in result["rules"]} <= {"agrees", "differs"}
    report = json.loads((tmp_path / "fidelity.json").read_text())
    assert report["settings"]["delay.commands"] == changes.get("delay", 2)
    lines = report["takes"][0]["lines"]
    assert "turn 1" in lines and json.loads(lines[0])["zombie_arena"][0]["name"] == "Fighter"


def test_every_rule_of_every_scene_shows_in_the_simulator(monkeypatch):
    monkeypatch.setattr("core.fidelity.takes.SIMULATED_TAKES", 2)
    values = {
        (rule.name, rule.case): np.mean([rule.measure(take) for take in takes])
        for scene in SCENES
        for takes in [simulate(scene, {})]
        for rule in scene.rules
    }
    assert np.isfinite(list(values.values())).all()
    # From recordings of the game.
    assert values["Player's pace", "walking"] == approx(0.2159, abs=1e-3)
    assert values["Jump", ""] == approx(1.2522, abs=1e-3)
    assert values["Mobs' pace", "Zombie"] == approx(0.114, abs=1e-3)


def test_a_scene_that_cannot_be_played_is_named_and_the_rest_is_kept(
    command, stand_in, monkeypatch, tmp_path
):
    monkeypatch.setattr("app.cli.fidelity.SCENES", SCENES[2:3])
    game = stand_in(faults=[InjectedFault.PAUSE])
    result = command(f"fidelity --minecraft {game.address} --set minecraft.ms_per_tick=3")
    assert result.status == 1 and "'jumping' could not be played: the game is paused" in result.out
    assert "not measured" in result.out and (tmp_path / "fidelity.json").exists()


@pytest.mark.parametrize("line", ["", "run --minecraft 1", "--minecraft 1 --set mobs.count=2"])
def test_fidelity_refuses_what_it_would_ignore(line, command):
    assert command(f"fidelity {line}").status == 2


def test_a_delay_too_long_to_train_with_is_reported_and_the_scenes_go_on(
    command, stand_in, monkeypatch
):
    monkeypatch.setattr("app.cli.fidelity.SCENES", [SCENES[0], SCENES[2]])
    game = stand_in(changes=Changes.model_construct(delay=12))
    result = command(f"fidelity --minecraft {game.address} --json --set minecraft.ms_per_tick=3")
    assert result.json["rules"][0]["measured"] >= 12
    assert result.json["settings"]["delay.commands"] == 10


def test_changes_to_the_stand_in_are_read_as_settings_are(command):
    assert Changes.read(["knock-back = 1.5", "delay=4"]) == Changes(knock_back=1.5, delay=4)
    assert "both 1 and 2" in command("stand-in --port 0 --change pace=1 --change pace=2").error
