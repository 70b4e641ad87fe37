"""Brings what an earlier release stored up to the present format, in memory, as it is read.

To change a format, raise FORMAT and add a step for each kind of file that changes. A step alters
the file's JSON and arrays in place. It spells out the names of its own time and imports none, so
that it stays true when the code moves on. A new field with a default needs no step.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import recfunctions

from core.errors import InputError
from core.records import Array, Arrays

FORMAT = 2

Document = dict[str, Any]


def migrate(path: Path, kind: str, document: Document, arrays: Arrays) -> None:
    """A file that is not what its format says raises a LookupError, TypeError or ValueError."""
    version = int(document["format"])
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, from a later Zombie Arena. Upgrade to open it."
        )
    if version < 1:
        raise ValueError("there is no such format")
    for earlier in range(version, FORMAT):
        if step := _STEPS.get((kind, earlier)):
            step(document, arrays)
    document["format"] = FORMAT


_TERMS_1 = ("tick", "idle", "damage_dealt", "damage_taken", "kill", "win", "death", "custom")
_EVALUATION_COLUMNS_1 = (
    *("episode", "decisions", "seconds", "return", "wins", "kills"),
    *("damage_dealt", "damage_taken", "time_to_kill", "time_survived"),
)
_BINS_1 = {
    "boss-duel": {"distance": [3, 6, 9, 12, 15], "boss_angle": [30], "boss_speed": [0.03]},
    "one-zombie": {"distance": [2, 3.5, 6], "angle": [-60, -20, -7, 7, 20, 60]},
}
# Format 1 used the paths of attributes as keys. The first prefix that matches is replaced.
_CHECKPOINT_PREFIXES_1 = {
    "loop.fights.scene.now.": "rollout.env.snapshot.",
    "loop.fights.scene.before.": "rollout.env.previous_snapshot.",
    "loop.fights.scene.stances": "rollout.env.action_states",
    "loop.fights.controls": "rollout.env.controls",
    "loop.fights.state.zombies": "rollout.env.simulator.mobs",
    "loop.fights.state.": "rollout.env.simulator.",
    "loop.ledger.terms": "rollout.reward_terms",
    "loop.ledger.dice": "rollout.generators",
    "loop.ledger.": "rollout.",
    "loop.": "rollout.",
    "selection.rows": "evaluator.results",
    "selection.": "evaluator.",
    "keeper.": "replays.",
    "log.held_rows": "log.pending",
    "log.held_terms": "log.pending_reward_terms",
}
_LEARNER_PREFIXES_1 = {
    "agent.n_step.pending.": "agent.n_step.",
    "agent.moments": "agent.adam_moments",
    "agent.stored": "agent.steps_stored",
    "agent.owed": "agent.decisions_since_update",
}


def _run_from_1(run: Document, arrays: Arrays) -> None:
    unknown = {f"{name}.csv": {"rows": None} for name in ("baselines", "evaluations", "held_out")}
    run["tables"] = {"episodes.csv": {"rows": run["totals"]["episodes"]}, **unknown}
    run["schedule_has_head_start"] = run["from_policy"]


def _policy_from_1(about: Document, arrays: Arrays) -> None:
    about["task_spec"] = {
        "actions": [{"name": name, "controls": None} for name in about.pop("actions")],
        "features": dict.fromkeys(about.pop("features")),
    }
    if bins := _BINS_1.get(about["task"]):
        about["task_spec"]["axes"] = [
            {"feature": feature, "title": "", "edges": edges, "labels": []}
            for feature, edges in bins.items()
        ]
    width = about.pop("width", None)
    about["training"] = {"dqn.width": width} if width else {}
    about["decisions_per_arena"] = about.pop("rounds", 0.0)


def _replay_from_1(about: Document, arrays: Arrays) -> None:
    about["reward_terms"] = _TERMS_1


def _checkpoint_from_1(about: Document, arrays: Arrays) -> None:
    is_our_learner = "agent.n_step.pending.steps" in arrays
    prefixes = _CHECKPOINT_PREFIXES_1 | (_LEARNER_PREFIXES_1 if is_our_learner else {})
    for key in list(arrays):
        if prefix := next((each for each in prefixes if key.startswith(each)), None):
            arrays[prefixes[prefix] + key.removeprefix(prefix)] = arrays.pop(key)

    for key in ("rollout.reward_terms", "log.pending_reward_terms"):
        arrays[key] = _with_names(arrays[key], _TERMS_1)
    arrays["evaluator.results"] = _with_names(arrays["evaluator.results"], _EVALUATION_COLUMNS_1)
    for key in arrays.keys() & {"rollout.generators", "rollout.env.simulator.arenas"}:
        names = arrays[key].dtype.names or ()
        arrays[key].dtype.names = tuple("rng_state" if name == "chance" else name for name in names)
    # Where an episode ended was not kept, so it is placed where it began.
    pending = arrays["log.pending"]
    arrays["log.pending"] = recfunctions.append_fields(
        np.asarray(pending), "end_decisions", pending["decisions"], usemask=False
    )
    if is_our_learner and "agent.steps_stored" in arrays:  # the empty part of the memory goes
        for key in [key for key in arrays if key.startswith("agent.memory.")]:
            arrays[key] = arrays[key][: int(arrays["agent.steps_stored"])]
    for name in ("epsilon", "learning_rate"):  # NaN stood for none
        if np.isnan(arrays[f"schedule.fixed_{name}"]):
            del arrays[f"schedule.fixed_{name}"]
    arrays["earlier_decisions_per_arena"] = arrays["schedule.head_start"]
    about["tables"] = {"episodes.csv": {"rows": int(arrays["log.rows"])}}


def _with_names(matrix: Array, names: tuple[str, ...]) -> Array:
    records: Array = np.rec.fromarrays(list(matrix.T), [(name, float) for name in names])
    return records


_STEPS: dict[tuple[str, int], Callable[[Document, Arrays], None]] = {
    ("run", 1): _run_from_1,
    ("policy", 1): _policy_from_1,
    ("replay", 1): _replay_from_1,
    ("checkpoint", 1): _checkpoint_from_1,
}
