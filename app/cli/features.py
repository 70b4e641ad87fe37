"""The command that lists the features."""

from typing import Annotated, Any

from typer import Argument

from app.cli import options, output
from core.errors import InputError
lazy from core.experiment.overrides import as_text
lazy from core.tasks import Task, make_task
lazy from core.tasks.catalogue import CATALOGUE, Feature
lazy from core.tasks.choices import catalogued

_HEADERS = {"name": "Feature", "group": "Group", "unit": "Unit", "bins": "Bins"}


def features(
    source: Annotated[
        str | None, Argument(metavar="[EXPERIMENT]", help="Marks those that it uses.")
    ] = None,
    task: options.TaskName = None,
    assignments: options.Assignments = None,
    json: options.Json = False,
) -> None:
    """List the features that task.features and task.bins can name, with units and meanings."""
    if source is None and (task or assignments):
        raise InputError("--task and --set change an experiment, so name one.")
    if source:
        experiment = options.load(source, options.overrides_from(assignments), task=task)
        rows = _rows_for(make_task(experiment))
    else:
        rows = list(map(_row, CATALOGUE.values()))
    if json:
        for row in rows:
            output.print_json(row)
        return
    headers = _HEADERS | ({"used": "Used"} if source else {}) | {"meaning": "Meaning"}
    texts = (
        row | {"bins": as_text(row["bins"] or ""), "used": "yes" * row.get("used", False)}
        for row in rows
    )
    output.print_table(([row[key] for key in headers] for row in texts), list(headers.values()))


def _row(feature: Feature) -> dict[str, Any]:
    name, group, measure, meaning, _ = feature
    bins = list(measure.edges)
    return {"name": name, "group": group, "unit": measure.unit, "bins": bins, "meaning": meaning}


def _rows_for(task: Task) -> list[dict[str, Any]]:
    """Those that it uses come first. A small task's own features are listed too."""
    catalogue = catalogued(task.own_spec, task.rescaled_features)
    rows = {name: _row(feature) for name, feature in catalogue.items()}
    titles = {axis.feature: axis.title for axis in task.own_spec.axes or ()}
    is_chosen = task.experiment.task_settings.chooses_features
    for name in task.own_spec.features:
        if name not in task.rescaled_features or (name not in rows and name in task.feature_names):
            meaning = ": ".join(filter(None, [f"The {task.name} task's own", titles.get(name)]))
            rows[name] = {"name": name, "group": "", "unit": "", "bins": None, "meaning": meaning}
        elif name in rows and not is_chosen:
            rows[name]["meaning"] += f". The {task.name} task scales it to about 1"
    for axis in task.axes:
        rows[axis.feature]["bins"] = list(axis.edges)
    order = dict.fromkeys([*task.feature_names, *rows])
    return [rows[name] | {"used": name in task.feature_names} for name in order]
