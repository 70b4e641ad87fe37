"""Experiments on disk: a preset's name, a TOML file or a Malmo mission XML file."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import tomli_w

import missions
from core.errors import InputError
from core.experiment.experiment import Experiment, Origins
from core.experiment.mission import Mission, read_mission
from core.experiment.overrides import UNSET, apply_overrides, setting_of
from core.experiment.section import flatten
from core.experiment.settings import Settings

PRESETS = ("boss-duel", "one-zombie", "horde", "mixed-mobs", "lava-pit", "archery")
PRESET_FOLDER = Path(missions.__file__).parent
LONGEST_LIST = 72  # characters
LARGEST_TOML = 64 * 1024  # bytes
LARGEST_MISSION = 4 * 1024 * 1024


def load_experiment(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Experiment:
    """Load `source`. `overrides`, such as `{"mobs.count": 10}`, win over what its files say."""
    path = PRESET_FOLDER / f"{source}.toml" if source in PRESETS else Path(source).expanduser()
    if path.suffix.lower() == ".xml":
        settings, mission, origins = Settings(), load_mission(path), Origins()
    elif path.suffix.lower() == ".toml":
        settings, mission, origins = _load_toml(path)
    else:
        raise InputError(
            f"'{source}' is not an experiment. Name a preset ({', '.join(PRESETS)}), "
            "a .toml file or a Malmo .xml mission."
        )
    overrides = overrides or {}
    origins = Origins(preset=str(source)) if source in PRESETS else origins
    origins = origins.model_copy(update={"overridden": tuple(overrides)})
    return Experiment(path.stem, apply_overrides(settings, overrides), mission, origins=origins)


def exact_toml(settings: Settings, mission_file: str) -> str:
    """A TOML file that gives these settings, whatever the defaults may become."""
    return _as_toml({"mission": mission_file, **settings.in_force()})


def choices_toml(experiment: Experiment, mission_file: str) -> str:
    """A TOML file with only what was chosen or differs, so the rest is still fitted to a run."""
    preset, chosen = experiment.origins.preset, experiment.origins.chosen
    usual = flatten(base_settings(preset).model_dump())
    document: dict[str, Any] = {"preset": preset} if preset else {}
    document["mission"] = mission_file
    for key, value in experiment.values.items():
        if value != usual.get(key) or (key in chosen and value is not None):
            section, _, name = key.rpartition(".")
            table = document.setdefault(section, {}) if section else document
            table[name] = UNSET if value is None else value
    if experiment.settings.training.has_other_budget:
        document["training"].pop("decisions", None)
    return _as_toml(document)


def _as_toml(document: dict[str, Any]) -> str:
    """With each short list on one line, where tomli_w gives every item its own."""

    def joined(found: re.Match[str]) -> str:
        line = f"[{' '.join(map(str.strip, found[1].split('\n'))).strip().removesuffix(',')}]"
        return line if len(line) <= LONGEST_LIST else found[0]

    return re.sub(r"\[\n((?: +[^][{ ].*,\n)+)\]", joined, tomli_w.dumps(document))


def settings_in(toml: str) -> Settings:
    """Of a text that `exact_toml` or `choices_toml` made."""
    document = tomllib.loads(toml)
    del document["mission"]
    preset = document.pop("preset", None)
    return apply_overrides(base_settings(preset), flatten(document))


def base_settings(preset: str | None) -> Settings:
    """Those of a preset, or else the defaults."""
    return _load_preset(preset)[0] if preset and preset in PRESETS else Settings()


def _read(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 1024:,} KiB.")
    return data


def load_mission(path: Path) -> Mission:
    """A run's or a study's own must open, even if it was stored before the schema was checked."""
    has_run = any((path.parent / name).exists() for name in ("run.json", "study.json"))
    return read_mission(_read(path, LARGEST_MISSION), str(path), has_run)


@cache
def _load_preset(name: str) -> tuple[Settings, Mission]:
    return _load_toml(PRESET_FOLDER / f"{name}.toml")[:2]


def _load_toml(path: Path) -> tuple[Settings, Mission, Origins]:
    try:
        document = tomllib.loads(_read(path, LARGEST_TOML).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None

    preset, mission_file = document.pop("preset", None), document.pop("mission", None)
    if preset is not None and preset not in PRESETS:
        raise InputError(f"{path}: preset must be one of {', '.join(PRESETS)}, not {preset!r}.")
    settings, mission = _load_preset(preset) if preset else (Settings(), None)
    if mission_file is not None:
        mission = load_mission(path.parent / str(mission_file))
    if mission is None:
        raise InputError(f'{path} needs mission = "FILE.xml" or preset = "NAME" at its top.')
    try:
        settings = apply_overrides(settings, flatten(document))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    values = flatten(settings.model_dump())
    written = {key: values.get(key) for key in map(setting_of, flatten(document))}
    return settings, mission, Origins(preset=preset, file=written)
