"""Whatever happens to one file of a run, each command is right or says why it cannot be."""

import csv
import io
import json
import os
import random
import re
import shutil
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.errors import InputError, ZombieArenaError
from core.report import export
from core.storage.folder import RunFolder
from tests.helpers import EXAMPLES, json_lines, read_csv, rewrite_npz, snapshot_of

SETTINGS = {
    "training.episodes": 24,
    "training.arenas": 4,
    "training.evaluate_every": 200,
    "training.evaluation_episodes": 5,
    "training.replay_megabytes": 0.05,
    "arena.time_limit": 8,
}
FIGHT = "boss-duel --set arena.time_limit=8 --agent run/my_agent.py:MyAgent"
COMMANDS = {
    "evaluate": f"evaluate {FIGHT} --policy run --episodes 20 --json",
    "export": "export run --out report --agent run/my_agent.py:MyAgent --json",
    "repeat": "repeat run --agent run/my_agent.py:MyAgent --json",
    "fidelity": "fidelity run --json",
    "resume": f"train {FIGHT} --out run --resume --episodes 30 --json",
}


def as_spreadsheet(data, separator=",", order=list):
    """Quotes, a byte-order mark, CRLF, no needless decimals, and blank rows at the end."""
    header, *rows = csv.reader(io.StringIO(data.decode()))
    rows = [[cell.removesuffix(".0") for cell in row] for row in order(rows)]
    if separator == ";":
        rows = [[re.sub(r"(\d)\.(\d)", r"\1,\2", cell) for cell in row] for row in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL)
    writer.writerows([header, *rows, [""] * len(header)])
    return text.getvalue().encode("utf-8-sig")


def zipped_again(data):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in reversed(old.namelist()):
            new.writestr(name, old.read(name))
    return packed.getvalue()


def resavings(suffix, data):
    """The same content, as other programs write it. These must change no result."""
    if suffix == ".npz":
        return {"zipped again": zipped_again(data)}
    forms = {"notepad": b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")}
    if suffix == ".csv":
        forms |= {"spreadsheet": as_spreadsheet(data), "semicolons": as_spreadsheet(data, ";")}
        forms["no last line break"] = data.rstrip()
    elif suffix == ".json":
        forms["sorted keys"] = json.dumps(json.loads(data), sort_keys=True).encode()
    elif suffix == ".xml":
        forms["not indented"] = re.sub(rb">\s+<", b"><", data)
    return forms


def damages(suffix, data, rng):
    at = rng.randrange(len(data))
    digit = rng.choice([match.start() for match in re.finditer(rb"[1-8]", data)])
    forms = {
        "deleted": None,
        "emptied": b"",
        "cut short": data[:at],
        "a bit flipped": data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :],
        "a digit changed": data[:digit] + bytes([data[digit] + 1]) + data[digit + 1 :],
    }
    if suffix != ".npz":
        lines = data.splitlines(keepends=True)
        del lines[rng.randrange(len(lines))]
        forms |= {"a line removed": b"".join(lines), "UTF-16": data.decode().encode("utf-16")}
    if suffix == ".csv":
        forms["sorted"] = as_spreadsheet(
            data, order=lambda rows: sorted(rows, key=lambda r: r[:4][-1])
        )
        forms["a column added"] = data.replace(b"\n", b",mine\n")
        forms["a sum added"] = data + b"total,,,123\n"
    return forms


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    experiment = api.load_experiment("boss-duel", SETTINGS)
    experiment = experiment.with_agent(f"{EXAMPLES / 'my_agent.py'}:MyAgent")
    folder = tmp_path_factory.mktemp("whole")
    start = api.train(experiment, folder / "first").policy
    return api.train(experiment, folder / "run", start_from=start).folder.path


def answer_of(name, out, folder):
    """What a command found, without timings."""
    answer = {key: value for key, value in json_lines(out)[-1].items() if key != "seconds"}
    if name == "export":
        answer |= {
            file: read_csv(folder / "report" / file) for file in ("results.csv", "episodes.csv")
        }
    if name == "resume":
        for file in ("episodes.csv", "baselines.csv", "evaluations.csv"):
            answer[file] = read_csv(folder / "run" / file).drop("seconds")
        answer["metrics"] = read_csv(folder / "run" / "metrics.csv")
        answer["policy"] = api.Policy.load(folder / "run").arrays["table"].tolist()
    return {key: getattr(value, "rows", lambda v=value: v)() for key, value in answer.items()}


@pytest.mark.parametrize(
    "pattern",
    [
        *("run.json", "experiment.toml", "mission.xml", "my_agent.py"),
        *("episodes.csv", "baselines.csv", "evaluations.csv", "metrics.csv"),
        *("policy.npz", "start.npz", "checkpoint.npz", "history/*", "replays/*"),
    ],
)
def test_each_command_is_right_or_refuses_and_harms_nothing(
    pattern, whole_run, command, tmp_path, monkeypatch
):
    # Figures take seconds, and are drawn from the very tables that are compared here.
    for figures in ("_training_figures", "_result_figures"):
        monkeypatch.setattr(export, figures, lambda *_: [])
    monkeypatch.setattr(export, "delays_table", lambda _: pl.DataFrame())
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    rng = random.Random(f"{pattern} {os.environ.get('ZOMBIE_ARENA_TEST_SEED', 0)}")
    file = rng.choice(sorted(whole_run.glob(pattern))).relative_to(whole_run)
    run, data = tmp_path / "run", (whole_run / file).read_bytes()

    def results_with(contents):
        shutil.rmtree(run, ignore_errors=True)
        shutil.rmtree(tmp_path / "report", ignore_errors=True)
        shutil.copytree(whole_run, run)
        (run / "notes.txt").write_text("mine")
        (run / file).unlink() if contents is None else (run / file).write_bytes(contents)
        before = snapshot_of(run)
        for name, line in COMMANDS.items():
            status, out, error = command(line)
            if status or name != "resume":
                assert snapshot_of(run) == before, name
            yield name, status, answer_of(name, out, tmp_path) if status == 0 else error
        assert (run / "notes.txt").read_text() == "mine"

    right = {name: answer for name, _, answer in results_with(data)}
    assert all(isinstance(answer, dict) for answer in right.values()), right
    harmless = resavings(file.suffix, data)
    for form, contents in (harmless | damages(file.suffix, data, rng)).items():
        for name, status, answer in results_with(contents):
            case = f"{name} with {file} {form}: {answer!s:.300}"
            if name == "repeat" and file.suffix == ".py" and form not in harmless:
                continue  # it is meant to try other code, and says so
            if name == "fidelity" and file.parent.name == "replays" and contents is None:
                continue  # it compares the replays that there are
            if status == 0:
                assert answer == right[name], case
            else:
                assert form not in harmless and status == 2, case
                assert re.search(rf"Error: .*({file.name}|{file.parent.name or 'run'})", answer), (
                    case
                )
                assert "Unexpected" not in answer and len(answer.partition("Error: ")[2]) < 500, (
                    case
                )


@pytest.fixture(scope="module")
def network_run(tmp_path_factory):
    settings = {"training.decisions": 600, "training.arenas": 3, "training.evaluate_every": 0}
    settings |= {"dqn.memory": 200, "dqn.width": 8, "arena.time_limit": 3, "mobs.count": 3}
    folder = tmp_path_factory.mktemp("network") / "run"
    return api.train(api.load_experiment("horde", settings | {"agent": "dqn"}), folder).folder


@pytest.fixture(scope="module")
def staged_run(tmp_path_factory):
    """Of PPO, in the second of two stages."""
    stages = [
        {"set": {"mobs.count": 1, "mobs.health": 1}, "until_wins": 0.01},
        {"set": {"mobs.count": [2, 3]}, "until_wins": 1},
    ]
    settings = {"training.decisions": 600, "training.arenas": 3, "training.evaluate_every": 0}
    settings |= {"ppo.decisions_per_update": 70, "ppo.width": 8, "arena.time_limit": 3}
    stages[0]["set"] |= {"arena.width": 3, "arena.depth": 3, "arena.start_distance": 0}
    settings["curriculum"] = [stage | {"over_episodes": 2} for stage in stages]
    folder = tmp_path_factory.mktemp("staged") / "run"
    record = api.train(api.load_experiment("mixed-mobs", settings), folder)
    assert len(record.manifest.stage_ends) == 1
    return record.folder


def resume_with(run, change, scratch):
    folder = RunFolder(shutil.copytree(run.path, scratch / "run"))
    rewrite_npz(folder.checkpoint, change)
    longer = folder.experiment().with_settings({"training.decisions": 900})
    return api.train(longer, folder.path, resume=True)


@pytest.mark.parametrize(
    ("key", "field", "value"),
    [
        ("agent.memory.actions", None, 27),
        ("agent.n_step.actions", None, -1),
        ("agent.decisions_since_update", None, 10**15),
        ("agent.online", None, np.nan),
        ("rollout.env.action_states", "action", 27),
        ("rollout.env.action_states", "previous_action", -2),
        ("rollout.episodes", "outcome", 1),
        ("rollout.env.simulator.west_to_east", None, 3),
        ("rollout.env.simulator.mobs", "waypoints", 37),
        ("rollout.env.simulator.mobs", "target", 3),
        ("rollout.env.simulator.bodies", "vy", 1e9),
        ("rollout.env.simulator.bodies", "x", np.inf),
        ("rollout.env.snapshot.players", "status", 9),
        ("rollout.episodes", "steps", -5),
        ("rollout.started", None, 10**6),
        ("replays.stride", None, 0),
    ],
)
def test_a_checkpoints_numbers_are_checked(key, field, value, network_run, tmp_path):
    def spoil(about, arrays):
        (arrays[key][field] if field else arrays[key])[...] = value

    with pytest.raises(InputError, match=r"checkpoint\.npz does not fit this run: (agent|r)"):
        resume_with(network_run, spoil, tmp_path)


@pytest.mark.parametrize(
    ("key", "field", "value"),
    [
        ("agent.buffer.steps", "arena", 3),
        ("agent.buffer.steps", "action", 54),
        ("agent.buffer.decisions", "chance", 0),
        ("curriculum.first_unjudged", None, 1),
        ("curriculum.ends", "last_episode", -1),
    ],
)
def test_so_are_those_of_ppo_and_a_curriculum(key, field, value, staged_run, tmp_path):
    def spoil(about, arrays):
        (arrays[key][field] if field else arrays[key])[...] = value

    with pytest.raises(InputError, match=r"does not fit this run: (agent|curriculum)"):
        resume_with(staged_run, spoil, tmp_path)


@given(data=st.data())
def test_no_number_in_a_checkpoint_can_crash_or_hang_a_run(
    data, network_run, staged_run, tmp_path_factory
):
    run = data.draw(st.sampled_from([network_run, staged_run]))

    def spoil(about, arrays):
        keys = [key for key, array in arrays.items() if array.dtype.kind != "U" and array.size]
        array = arrays[data.draw(st.sampled_from(keys))]
        array = array[data.draw(st.sampled_from(array.dtype.names))] if array.dtype.names else array
        value = data.draw(st.sampled_from([-(2**62), -1000, -1, 0, 255, 10**6, 2**61]))
        array[...] = np.array(value).astype(array.dtype)

    try:
        assert resume_with(run, spoil, tmp_path_factory.mktemp("spoilt")).manifest.finished
    except ZombieArenaError as error:
        assert re.search("does not fit this run|no longer finite|give a larger|missing", str(error))


def test_a_log_that_is_saved_again_while_training_is_continued_whole(tmp_path):
    experiment = api.load_experiment("boss-duel", SETTINGS)

    def save_again(trainer):
        trainer.callback.flush()
        if trainer.rollout.ended == 10:
            log = tmp_path / "resaved" / "episodes.csv"
            log.write_bytes(as_spreadsheet(log.read_bytes(), ";"))

    resaved = api.train(experiment, tmp_path / "resaved", should_stop=save_again).folder
    plain = api.train(experiment, tmp_path / "plain").folder
    assert (
        read_csv(resaved.episodes).drop("seconds").equals(read_csv(plain.episodes).drop("seconds"))
    )


def test_resuming_needs_no_history_and_leaves_other_peoples_files_in_its_folders(command, tmp_path):
    command("train boss-duel --out run --episodes 40")
    shutil.rmtree(tmp_path / "run" / "history")
    (tmp_path / "run" / "history").mkdir()
    mine = [
        tmp_path / "run" / name for name in ("history/7.npz", "replays/999.npz", "run.json.partial")
    ]
    for file in mine:
        file.write_text("mine")
    assert command("train boss-duel --out run --episodes 99 --resume --json").json["episodes"] == 99
    assert [file.read_text() for file in mine] == ["mine"] * 3


@pytest.mark.parametrize("addition", [b"mean,,,12.5", b",my note\n"])
def test_what_someone_typed_into_a_log_stops_resuming(addition, command, tmp_path):
    command("train boss-duel --out run --episodes 3")
    log = tmp_path / "run" / "episodes.csv"
    typed = (log.read_bytes().rstrip() if b"note" in addition else log.read_bytes()) + addition
    log.write_bytes(typed)
    assert command("train boss-duel --out run --episodes 5 --resume").status == 2
    assert log.read_bytes() == typed
