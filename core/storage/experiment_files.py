"""Writes an experiment as files that people and commands can read."""

import itertools
from pathlib import Path

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.files import (
    choices_toml,
    exact_toml,
    load_experiment,
    load_mission,
    settings_in,
)
from core.experiment.settings import Settings
from core.storage.files import make_folder, write_bytes, write_text
from core.storage.folder import EXPERIMENT_FILE, MISSION_FILE
from core.storage.manifest import Manifest


def save_experiment(
    experiment: Experiment, path: Path, earlier: tuple[Path, str] | None = None
) -> Path:
    """As the TOML file `path`, with its mission beside it under a name that is free.

    `earlier` is a mission that the caller has saved, and its text. That name is free while the
    file is unchanged. Returns the mission's path.
    """
    suffixes = itertools.chain([""], (f"-{count}" for count in itertools.count(2)))
    names = (path.with_name(f"{path.stem}{suffix}.mission.xml") for suffix in suffixes)
    xml = experiment.mission.indented_xml

    def is_free(name: Path) -> bool:
        ours = [xml, earlier[1]] if earlier and earlier[0] == name else [xml]
        return not name.exists() or name.read_bytes() in map(str.encode, ours)

    mission = next(filter(is_free, names))
    write_text(mission, xml)
    write_text(path, choices_toml(experiment, mission.name))
    return mission


def write_experiment(
    folder: Path, experiment: Experiment, earlier: Settings | None, toml: str = ""
) -> None:
    """Bring `experiment.toml` and `mission.xml` in a run's or a study's folder up to date.

    People may edit them, so the TOML file is replaced only while it holds nothing but the
    `earlier` settings that we wrote there. It gets every setting, unless `toml` is given.
    """
    mission, toml = experiment.mission, toml or exact_toml(experiment.settings, MISSION_FILE)
    toml_file, mission_file = folder / EXPERIMENT_FILE, folder / MISSION_FILE
    if not mission_file.exists():
        write_text(mission_file, mission.xml)
    elif load_mission(mission_file).digest != mission.digest:
        raise InputError(f"{mission_file} holds another mission. Choose another folder.")
    if toml_file.exists():
        found = load_experiment(toml_file).settings.in_force()
        if found == settings_in(toml).in_force():
            return
        if not (earlier and found == earlier.in_force()) or b"#" in toml_file.read_bytes():
            raise InputError(
                f"{toml_file} has been edited, and does not hold the settings that are about to "
                "run. Move it out of that folder; a new one will be written."
            )
    write_text(toml_file, toml)


def write_code(folder: Path, experiment: Experiment, manifest: Manifest) -> None:
    """A copy for people, of the user's files as they ran. Nothing runs it unasked."""
    make_folder(tasks := folder / manifest.task_folder)
    for place, code in ((folder, experiment.user_agent), (tasks, experiment.user_task)):
        if code and not (place / code.path.name).exists():
            write_bytes(place / code.path.name, code.source)
