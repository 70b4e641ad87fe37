"""Writes a report's folder: figures, tables, every episode, and one page that holds it all."""

import base64
from collections.abc import Callable, Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import polars as pl
from joblib import Parallel, delayed
from matplotlib.figure import Figure

from core import VERSION, rules
from core.errors import InputError
from core.experiment.experiment import UserClass
from core.experiment.learners import BASELINES, LEARNER_SECTIONS
from core.experiment.overrides import as_text
from core.experiment.section import flatten
from core.experiment.synopsis import synopsis
from core.inspection.table_view import TableView, dimensions_of
from core.report import palette
from core.report.curve_figures import chart_figure, reward_figure
from core.report.delays import delay_figure, delays_table
from core.report.heatmap_figure import heatmap_figure
from core.report.metrics_figure import metrics_figure
from core.report.outcome_figures import outcomes_figure, paths_figure, results_figure
from core.report.policies import copy_policies
from core.report.series import Series, load_series
from core.report.statistics import comparisons_table, results_table
from core.report.style import report_style, save_figure
from core.storage.curves import XAxis
from core.storage.episodes import IN_MINECRAFT
from core.storage.files import write_bytes, write_text
from core.storage.folder import RunFolder
from core.storage.manifest import Manifest
from core.storage.ownership import OutputFolder
from core.storage.tables import csv_bytes

MOST_HEATMAPS = 6
MOST_NAMED = 5  # runs in an error
REPORT_FILE = "report.html"
_OPENERS = ("paths", "results")  # the figures that come first on the page
_IS_PERSON = pl.col("agent") == "human"  # who plays in the simulator, wherever the run is
_IS_IN_GAME = pl.col("agent") == IN_MINECRAFT

type Figures = Iterator[tuple[str, Figure]]  # each with its file's name


class RunsLeftOut(InputError):
    """The report was written, but a study in it is incomplete."""


def export(
    sources: Sequence[Path],
    out: Path,
    axis: XAxis = XAxis.DECISIONS,
    trusted: Sequence[UserClass] = (),
    on_written: Callable[[str], None] = lambda name: None,
    view: TableView | None = None,
) -> Path:
    """Export runs and studies to the folder `out`, and return the report's path.

    A run made with a user's code is scored only with that very code, which must be `trusted`.
    `view` is for the heatmaps of the Q-tables that it fits.
    """
    if RunFolder(out).manifest_file.exists():
        raise InputError(
            f"{out} is a run, whose episodes.csv would be lost. Export to {out / 'report'}."
        )
    with report_folder(out).replacing() as scratch:
        all_series, missing = load_series(sources, trusted)
        if view:
            _require_table_for(view, all_series)
        _write(all_series, missing, scratch, axis, view, on_written)
    if missing:
        names = ", ".join(map(str, missing[:MOST_NAMED])) + ", …" * (len(missing) > MOST_NAMED)
        raise RunsLeftOut(
            f"{out / REPORT_FILE} lacks {len(missing)} run(s) that the study has not finished: "
            f"{names}. Repeat its `study` command."
        )
    return out / REPORT_FILE


def report_folder(path: Path) -> OutputFolder:
    return OutputFolder(path, "report")


def _require_table_for(view: TableView, all_series: list[Series]) -> None:
    manifests = (series.runs[0].record.manifest for series in all_series)
    specs = [each.task_spec for each in manifests if each.agent == "q-learning" and each.task_spec]
    misfits = [view.misfit(dimensions_of(spec)) for spec in specs]
    if all(misfits):
        raise InputError(
            next(iter(misfits), "Only a Q-table has axes to choose, and no run has one.")
        )


def _write(
    all_series: list[Series],
    missing: list[Path],
    folder: Path,
    axis: XAxis,
    view: TableView | None,
    on_written: Callable[[str], None],
) -> None:
    commands = copy_policies(all_series, folder)
    tables: dict[str, pl.DataFrame] = {}

    def figures() -> Figures:
        """Workers, if the caller has given joblib some, save the first while the policies play."""
        yield from _training_figures(all_series, axis, view)
        tables["results"] = results_table(all_series)
        tables["comparisons"] = comparisons_table(all_series)
        tables["delays"] = delays_table(all_series)
        yield from _result_figures(all_series, tables)

    drawn = {}
    with report_style():
        saving = (delayed(save_figure)(figure, folder / name) for name, figure in figures())
        for title, png in Parallel(return_as="generator", batch_size=1, pre_dispatch="all")(saving):
            drawn[png.stem] = title, base64.b64encode(png.read_bytes()).decode()
            on_written(png.name)
    pictures = [drawn[name] for name in sorted(drawn, key=lambda name: name not in _OPENERS)]
    logs = {"episodes": _all_episodes(all_series), "metrics": _all_metrics(all_series)}
    for name, table in (logs | tables).items():
        if len(table):
            write_bytes(folder / f"{name}.csv", csv_bytes(table))
            on_written(f"{name}.csv")
    left_out = ["/".join(path.parts[-2:]) for path in missing]
    write_text(folder / REPORT_FILE, _page(all_series, left_out, pictures, tables, commands))


def _heatmap_name(index: int) -> str:
    return f"q_values_{index + 1}" if index else "q_values"


def _result_figures(all_series: list[Series], tables: dict[str, pl.DataFrame]) -> Figures:
    if playable := _playable(all_series):
        yield "paths", paths_figure(playable)
    if len(tables["results"]):
        yield "results", results_figure(all_series, tables["results"])
    if len(tables["delays"]):
        yield "delays", delay_figure(tables["delays"])


def _training_figures(all_series: list[Series], axis: XAxis, view: TableView | None) -> Figures:
    yield "outcomes", outcomes_figure(all_series, axis)
    for name, chart in palette.CHARTS.items():
        yield name, chart_figure(chart, all_series, axis)
    if any(series.runs[0].record.experiment.fight.mob_columns > 1 for series in all_series):
        yield "kills", chart_figure(palette.KILLS, all_series, axis)
    yield "reward_terms", reward_figure(all_series, axis)
    if any(len(series.runs[0].record.metrics) for series in all_series):
        yield "metrics", metrics_figure(all_series, axis)
    records = (series.runs[0].record for series in all_series)
    learned = [
        (record, record.policy)
        for record in records
        if record.policy and record.manifest.agent not in BASELINES and not record.missing_code()
    ]
    for index, (record, policy) in enumerate(learned[:MOST_HEATMAPS]):
        yield _heatmap_name(index), heatmap_figure(record.manifest.name, record, policy, view)


def _playable(all_series: list[Series]) -> list[Series]:
    firsts = ((series, series.runs[0]) for series in all_series)
    return [each for each, run in firsts if run.can_be_scored and not run.record.missing_code()]


def _all_episodes(all_series: list[Series]) -> pl.DataFrame:
    return pl.concat(
        frame.select(
            pl.lit(series.label).alias("run"),
            pl.lit(run.record.manifest.seed, pl.Int64).alias("seed"),
            pl.lit(phase).alias("phase"),
            pl.lit(world).alias("world"),
            pl.all(),
        )
        for series in all_series
        for run in series.runs
        for phase, world, frame in (
            ("training", run.record.manifest.world, run.episodes),
            (
                "baseline",
                run.record.manifest.world,
                run.record.baselines.filter(~_IS_PERSON & ~_IS_IN_GAME),
            ),
            ("baseline", "simulator", run.record.baselines.filter(_IS_PERSON)),
            ("greedy", "minecraft", run.record.baselines.filter(_IS_IN_GAME)),
            ("held-out", "simulator", run.held_out),
        )
    )


def _all_metrics(all_series: list[Series]) -> pl.DataFrame:
    """Where a scalar is itself named `run` or `seed`, our column has that name in brackets."""
    frames = (
        run.record.metrics.select(
            pl.lit(series.label).alias("(run)"),
            pl.lit(run.record.manifest.seed, pl.Int64).alias("(seed)"),
            pl.all(),
        )
        for series in all_series
        for run in series.runs
    )
    table = pl.concat(frames, how="diagonal")
    return table.rename({f"({name})": name for name in ("run", "seed") if name not in table})


def _settings_of(manifest: Manifest) -> dict[str, Any]:
    """Another program's learner has read none of ours."""
    unread = ("training.", *(f"{name}." for name in LEARNER_SECTIONS)) * manifest.is_outside
    settings = {k: v for k, v in flatten(manifest.settings).items() if not k.startswith(unread)}
    return settings | {"agent": manifest.agent, "task": manifest.user_task}


def _page(
    all_series: list[Series],
    left_out: list[str],
    pictures: list[tuple[str, str]],
    tables: dict[str, pl.DataFrame],
    commands: dict[str, list[str]],
) -> str:
    manifests = {series.label: series.runs[0].record.manifest for series in all_series}
    columns = list(map(_settings_of, manifests.values()))
    template = resources.files("resources").joinpath(REPORT_FILE).read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(template).render(
        version=VERSION,
        fights=dict.fromkeys(synopsis(each.runs[0].record.experiment) for each in all_series),
        pictures=pictures,
        openers=int(bool(_playable(all_series))),  # the paths show the fight
        manifests=manifests,
        settings={
            key: ["–" if each.get(key) is None else as_text(each[key]) for each in columns]
            for key in dict.fromkeys(key for column in columns for key in column)
        },
        left_out=left_out,
        without_code=[each.label for each in all_series if each.runs[0].record.missing_code()],
        under_earlier_rules=[
            each.label
            for each in all_series
            if any(run.record.manifest.rules_version != rules.VERSION for run in each.runs)
        ],
        within_a_stage=[
            each.label
            for each in all_series
            if any(run.record.manifest.stages_left for run in each.runs)
        ],
        commands=commands,
        **{name: table.to_dicts() for name, table in tables.items()},
    )
