import json
import tarfile
from datetime import datetime, timedelta

import pytest

from core.errors import InputError
from core.experiment.files import PRESET_FOLDER
from core.fidelity.comparison import compare, summary
from core.fidelity.recordings import read_recordings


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
