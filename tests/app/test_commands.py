"""The command line. Most cases call it in this process, as a new one takes seconds to start."""

import csv
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from core.storage.folder import RunFolder
from tests.helpers import MAIN, QUICK_FIGHT, ROOT, closed_port, json_lines, run_main

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")


def test_train_evaluate_and_resume(command):
    status, out, _ = command("train boss-duel --out run --episodes 50 --arenas 4 --seed 2 --json")
    (totals,) = json_lines(out)
    assert (status, totals["episodes"]) == (0, 50)
    assert 0 < totals["decisions"] < totals["ticks"] <= 4 * totals["decisions"]

    (totals,) = json_lines(command("train boss-duel --out run --episodes 70 --resume --json")[1])
    assert totals["episodes"] == 70
    (result,) = json_lines(
        command("evaluate boss-duel --policy run/policy.npz --episodes 30 --json")[1]
    )
    assert (
        result["win_rate_interval"][0]
        <= result["win_rate"]
        <= result["win_rate_interval"][1] + 1e-12
    )
    assert {
        "mean_return",
        "mean_ticks",
        "mean_kills",
        "mean_damage_dealt",
        "mean_damage_taken",
    } < set(result)


def test_a_corrupt_policy_gets_a_row_of_its_own(command, trained, tmp_path):
    (tmp_path / "=bad.npz").write_text("not a policy")
    good = trained("boss-duel").folder.policy
    status, out, _ = command(
        "evaluate boss-duel --episodes 20 --out marks.csv --policy =bad.npz", good
    )
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        bad_row, good_row = csv.DictReader(file)
    assert (status, bad_row["policy"], bad_row["win_rate"]) == (0, "'=bad.npz", "")
    assert "is damaged" in bad_row["error"] and "is damaged" in out
    assert float(good_row["win_rate"]) > 0.8


def test_repeat_goes_on_past_a_folder_that_is_no_run(command):
    command("train boss-duel --out run --episodes 30 --arenas 4")
    status, out, _ = command("repeat nowhere run --json")
    absent, run = json_lines(out)
    assert (status, "has no run.json" in absent["error"]) == (1, True)
    assert run["same_policy"] and run["win_rate"] == run["repeated_win_rate"]
    status, out, _ = command("repeat run")
    assert (status, out.splitlines()[1].split()[2]) == (0, "yes")


def test_evaluating_in_the_game_shows_the_simulators_result_too(command, stand_in):
    options = [f"--set={key}={value}" for key, value in QUICK_FIGHT.items()]
    line = "evaluate one-zombie --agent scripted --episodes 2 --json"
    (both,) = json_lines(command(line, *options, "--minecraft", stand_in().address)[1])
    (simulated,) = json_lines(command(line, *options)[1])
    assert both["simulator"].items() <= simulated.items() and "simulator" not in simulated


def test_check_and_settings(command):
    (found,) = json_lines(command("check horde --set mobs.count=3 --json")[1])
    wanted = {
        "arena": [20, 20],
        "mobs": {"Zombie": 3},
        "weapon": "diamond_sword",
        "time_limit_ms": 120_000,
    }
    assert found.items() >= (wanted | {"simulator": True, "reasons": []}).items()
    assert "Sharpness 385" in command("check boss-duel")[1]
    assert ["mobs.health", "3500.0", "Health", "points"] in [
        line.split() for line in command("settings")[1].splitlines()
    ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train bossduel --out run", "Name a preset (boss-duel, one-zombie, horde, "),
        ("train horde --out run --set mobs.cont=3", "Did you mean mobs.count"),
        ("train horde --out run --agent q-learning", "or use --agent dqn"),
        ("train horde --out run --episodes 0", "training.episodes cannot be 0"),
        ("train horde --out run --minecraft a:b", "Write HOST:PORT"),
        ("train boss-duel --out file/run", "Cannot create the folder"),
        ("check absent.xml", "Cannot read absent.xml"),
        ("evaluate horde", "Name what to evaluate"),
        ("evaluate horde --policy file", "is damaged"),
        ("export nowhere --out report", "has no run.json"),
        ("fidelity file", "is not a Malmo record"),
        ("stand-in --port 0 --fault gremlins", "one of: busy"),
        ("evaluate horde --agent random --delays 4-1", "Write 1-4, or 1,2,4"),
        ("evaluate horde --agent random --delays 0-99", "delay.commands cannot be"),
        ("horde --simulator --minecraft 1", "not both"),
    ],
)
def test_a_mistake_gets_status_2_and_its_cure(line, words, command, tmp_path):
    (tmp_path / "file").write_text("text")
    status, out, error = command(line)
    assert (status, out) == (2, "")
    assert words in error
    assert not (tmp_path / "run").exists()


def test_a_game_that_is_not_there_gets_status_1_and_its_cure(command):
    with closed_port() as address:
        status, _, error = command(
            "train boss-duel --out run --set minecraft.patience=0.2 --minecraft", address
        )
    assert status == 1
    assert f"{address}: cannot connect (nothing listens there). Start Malmo" in error


def test_doctor_finds_one_game_and_misses_another(command, stand_in):
    with closed_port() as absent:
        present = stand_in(version="0.36.0").address
        status, out, _ = command("doctor --json --minecraft", present, "--minecraft", absent)
    findings = {finding["check"]: finding for finding in json_lines(out)}
    assert (
        status,
        findings["Simulator"]["verdict"],
        findings[f"Minecraft at {absent}"]["verdict"],
    ) == (1, "ok", "problem")
    assert re.match(
        rf"Malmo 0.36.0 answers.*`fidelity --minecraft {present}`",
        findings[f"Minecraft at {present}"]["detail"],
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_missing_display_gets_status_2_and_its_cure():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")
    result = run_main(
        "--simulator", env={key: value for key, value in os.environ.items() if key not in hidden}
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "Use `train`" in result.stderr


def test_help_and_check_import_nothing_slow():
    script = "import sys, app.cli as c; c.check.check('horde'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert not {"numba", "PySide6", "polars", "scipy", "sklearn", "matplotlib"} & set(modules)


@posix_only
@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["train", "one-zombie", "--out", "data/runs/a"], 130), (["one-zombie"], 0)],
)
def test_ctrl_c_ends_the_mission_and_saves_the_run(arguments, status, tmp_path):
    options = [f"--set={key}={value}" for key, value in QUICK_FIGHT.items()]
    with subprocess.Popen(
        [*MAIN, "stand-in", "--port", "0", "--json"], stdout=subprocess.PIPE, text=True
    ) as game:
        try:
            address = json_lines(game.stdout.readline())[0]["address"]
            ours = subprocess.Popen(
                [*MAIN, *arguments, *options, "--minecraft", address],
                cwd=tmp_path,
                stderr=subprocess.PIPE,
                text=True,
            )
            for _ in range(2):
                assert json_lines(game.stdout.readline())[0]["status"] == "ENDED"
            time.sleep(0.05)
            ours.send_signal(signal.SIGINT)
            assert "Traceback" not in ours.communicate(timeout=60)[1]
        finally:
            game.send_signal(signal.SIGINT)
    assert (ours.returncode, game.returncode) == (status, 0)
    (run,) = (tmp_path / "data" / "runs").iterdir()
    assert RunFolder(run).manifest().totals.episodes >= 2
