"""Writes a report's folder: figures, tables, every episode, and one page that holds it all."""

import base64
from collections.abc import Callable, Iterator, Sequence
from importlib import resources
from pathlib import Path

import jinja2
import polars as pl
from joblib import Parallel, delayed
from matplotlib.figure import Figure

from core import VERSION
from core.errors import InputError
from core.experiment.experiment import UserClass
from core.experiment.overrides import flatten
from core.experiment.settings import BASELINES
from core.report import palette
from core.report.curve_figures import chart_figure, reward_figure
from core.report.heatmap_figure import heatmap_figure
from core.report.policies import copy_policies
from core.report.series import Series, load_series
from core.report.statistics import comparisons_table, results_table
from core.report.style import FORMATS, report_style, save_figure
from core.runs.curves import XAxis
from core.runs.episodes import csv_bytes
from core.runs.folder import RunFolder
from core.runs.storage import make_folder, write_bytes, write_text

MOST_HEATMAPS = 6
REPORT_FILE = "report.html"


def export(
    sources: Sequence[Path],
    out: Path,
    axis: XAxis = XAxis.EPISODES,
    trusted: Sequence[UserClass] = (),
    on_written: Callable[[Path], None] = lambda path: None,
) -> Path:
    """Export runs and studies to the folder `out`, and return the report's path.

    A run made with a user's code is evaluated and mapped only if that code is `trusted`.
    """
    _require_own_folder(out)
    all_series = load_series(sources, trusted)
    make_folder(out)
    commands = copy_policies(all_series, out)
    if (out / REPORT_FILE).exists():
        _remove_optional_files(out)
    pictures = []
    with report_style():
        # On one core, unless the caller has given joblib workers.
        saving = (
            delayed(save_figure)(figure, out / name) for name, figure in _figures(all_series, axis)
        )
        for title, png in Parallel(return_as="generator", batch_size=1)(saving):
            pictures.append((title, base64.b64encode(png.read_bytes()).decode()))
            on_written(png)

    tables = {"results": results_table(all_series), "comparisons": comparisons_table(all_series)}
    for name, table in {"episodes": _all_episodes(all_series), **tables}.items():
        if len(table):
            write_bytes(out / f"{name}.csv", csv_bytes(table))
            on_written(out / f"{name}.csv")
    write_text(out / REPORT_FILE, _page(all_series, pictures, tables, commands))
    return out / REPORT_FILE


def _require_own_folder(out: Path) -> None:
    if RunFolder(out).manifest_file.exists():
        raise InputError(
            f"{out} is a run, whose episodes.csv would be lost. Export to {out / 'report'}."
        )


def _remove_optional_files(out: Path) -> None:
    """Those of an earlier report that this one may not replace, and that would pass for its own."""
    figures = ["kills", *map(_heatmap_name, range(MOST_HEATMAPS))]
    files = [f"{figure}.{suffix}" for figure in figures for suffix in FORMATS]
    for file in (*files, "results.csv", "comparisons.csv"):
        (out / file).unlink(missing_ok=True)


def _heatmap_name(index: int) -> str:
    return f"q_values_{index + 1}" if index else "q_values"


def _figures(all_series: list[Series], axis: XAxis) -> Iterator[tuple[str, Figure]]:
    for name, chart in palette.CHARTS.items():
        yield name, chart_figure(chart, all_series, axis)
    if any(len(series.runs[0].record.experiment.fight.mobs) > 1 for series in all_series):
        yield "kills", chart_figure(palette.KILLS, all_series, axis)
    yield "reward_terms", reward_figure(all_series, axis)
    records = [series.runs[0].record for series in all_series if series.runs[0].is_playable]
    learners = [record for record in records if record.manifest.agent not in BASELINES]
    for index, record in enumerate(learners[:MOST_HEATMAPS]):
        if record.policy:
            yield _heatmap_name(index), heatmap_figure(record.manifest.name, record, record.policy)


def _all_episodes(all_series: list[Series]) -> pl.DataFrame:
    return pl.concat(
        frame.select(
            pl.lit(series.label).alias("run"),
            pl.lit(run.record.manifest.seed, pl.Int64).alias("seed"),
            pl.lit(phase).alias("phase"),
            pl.all(),
        )
        for series in all_series
        for run in series.runs
        for phase, frame in (
            ("training", run.episodes),
            ("baseline", run.record.baselines),
            ("held-out", run.held_out),
        )
    )


def _page(
    all_series: list[Series],
    pictures: list[tuple[str, str]],
    tables: dict[str, pl.DataFrame],
    commands: dict[str, list[str]],
) -> str:
    manifests = {series.label: series.runs[0].record.manifest for series in all_series}
    columns = [
        flatten(manifest.settings) | {"agent": manifest.agent} for manifest in manifests.values()
    ]
    template = resources.files("resources").joinpath(REPORT_FILE).read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(template).render(
        version=VERSION,
        pictures=pictures,
        manifests=manifests,
        settings={key: [column.get(key) for column in columns] for key in columns[0]},
        unevaluated=[s.label for s in all_series if not any(len(run.held_out) for run in s.runs)],
        commands=commands,
        **{name: table.to_dicts() for name, table in tables.items()},
    )
