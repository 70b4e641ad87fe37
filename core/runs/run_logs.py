"""A run's tables as it trains: episodes, baselines, evaluations and metrics."""

import polars as pl

from core.saving import SavedState, StateDict
from core.storage.curves import CurveBuilder
from core.storage.episodes import BASELINE_TABLE, COLUMNS, EPISODE_TABLE, Episodes
from core.storage.evaluations import EVALUATION_TABLE
from core.storage.folder import RunFolder
from core.storage.manifest import Totals
from core.storage.metrics import metrics_frame, metrics_table
from core.storage.outcomes import Outcomes
from core.storage.tables import Fingerprint, TableWriter

_NO_EVALUATIONS = pl.DataFrame(schema=EVALUATION_TABLE.columns)


class RunLogs:
    """Rows wait here until `flush`, and beyond it while another program holds their file."""

    def __init__(self, folder: RunFolder, agent: str, arenas: int) -> None:
        self._agent = agent
        self.curves, self.outcomes = CurveBuilder(arenas), Outcomes()
        self.baselines = pl.DataFrame(schema=COLUMNS)
        self._episode_table = TableWriter(folder.episodes, EPISODE_TABLE)
        self.baseline_table = TableWriter(folder.baselines, BASELINE_TABLE)
        self._evaluation_table = TableWriter(folder.evaluations, EVALUATION_TABLE)
        self._metrics_table = TableWriter(folder.metrics, metrics_table([]))
        self.metrics = metrics_frame(self._metrics_table.form, [])  # as far as it is written
        self._uncounted: list[Episodes] = []
        self._unwritten = Episodes.blank(0)
        self._unwritten_metrics: list[dict[str, float]] = []

    @property
    def tables(self) -> list[TableWriter]:
        return [
            self._episode_table,
            self.baseline_table,
            self._evaluation_table,
            self._metrics_table,
        ]

    @property
    def fingerprints(self) -> dict[str, Fingerprint]:
        return {table.path.name: table.fingerprint for table in self.tables}

    def add_episodes(self, episodes: Episodes) -> None:
        self._uncounted.append(episodes)

    def add_metrics(self, metrics: dict[str, float]) -> None:
        self._unwritten_metrics.append(metrics)

    def add_baseline(self, results: pl.DataFrame, totals: Totals) -> bool:
        """Place another agent's episodes where training stands. Tells whether they were written."""
        placed = results.with_columns(
            episode=pl.lit(totals.episodes, pl.Int64),
            decisions=pl.lit(totals.decisions, pl.Int64),
            end_decisions=pl.lit(totals.decisions, pl.Int64),
            seconds=pl.lit(round(totals.seconds, 4), pl.Float64),
        )
        self.baselines = pl.concat([self.baselines, placed], rechunk=True)
        return self._write_baselines()

    def count_new_episodes(self) -> None:
        """Bring the curves and the outcomes up to date."""
        new, self._uncounted = Episodes.join(self._uncounted).in_order_of_ending(), []
        self._unwritten = Episodes.join([self._unwritten, new]).in_order_of_ending()
        self._count(new.frame(self._agent))

    def flush(self, evaluations: pl.DataFrame = _NO_EVALUATIONS) -> None:
        """`evaluations` are all so far. If writing fails, no row is lost."""
        self.count_new_episodes()
        if self._episode_table.append(self._unwritten.frame(self._agent)):
            self._unwritten = Episodes.blank(0)
        self._write_baselines()
        self._evaluation_table.append(evaluations[self._evaluation_table.rows :])
        metrics = metrics_frame(self._metrics_table.form, self._unwritten_metrics)
        if self._metrics_table.append(metrics, metrics_table(metrics.columns)):
            if len(metrics):
                self.metrics = pl.concat([self.metrics, metrics], how="diagonal", rechunk=True)
            self._unwritten_metrics = []

    def resume(self, fingerprints: dict[str, Fingerprint], evaluations: int) -> pl.DataFrame:
        """Check the stored tables, and return the episodes.

        Rows from after the checkpoint are left out, as they are about to be played again.
        """
        episodes, baselines, evaluated, metrics = (
            fingerprints.get(table.path.name, Fingerprint()) for table in self.tables
        )
        self.baselines = self.baseline_table.take_over(baselines)
        self._evaluation_table.take_over(evaluated, most_rows=evaluations)
        self._metrics_table.form = metrics_table(list(metrics.checksums))
        self.metrics = self._metrics_table.take_over(metrics)
        stored = self._episode_table.take_over(episodes)
        self._count(stored)
        return stored

    def state_dict(self) -> StateDict:
        return self._unwritten.state_dict("pending", "pending_reward_terms")

    def load_state_dict(self, saved: SavedState) -> None:
        pending = Episodes.blank(saved.rows("pending"))
        pending.load_state_dict(saved, "pending", "pending_reward_terms")
        self._uncounted = [pending]

    def _count(self, episodes: pl.DataFrame) -> None:
        self.curves.add(episodes)
        self.outcomes += Outcomes.of(episodes)

    def _write_baselines(self) -> bool:
        return self.baseline_table.append(self.baselines[self.baseline_table.rows :])
