"""Starts a study of the current experiment, and watches its runs come in."""

import tempfile
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QProgressBar,
    QSpinBox,
    QWidget,
)

from app import widgets
from app.dialogs.files import ask_for_folder
from app.models.command import Subcommand, code_options
from app.models.notices import Notices
from core.errors import describe
from core.experiment.experiment import Experiment, is_user_code
from core.experiment.learners import AGENT_CLASSES
from core.storage.experiment_files import save_experiment
from core.storage.library import data_folder, unused_path
from core.storage.outcomes import Outcomes


class StudyDialog(QDialog):
    """Closing it stops the study. Starting again with the same folder finishes what is missing."""

    def __init__(self, parent: QWidget, experiment: Experiment, notices: Notices) -> None:
        super().__init__(parent)
        self._experiment, self._notices = experiment, notices
        self._command: Subcommand | None = None
        self._report = ""
        own = experiment.user_agent
        self.agents = {name: QCheckBox(name) for name in AGENT_CLASSES}
        self.agents |= {f"{own.path}:{own.name}": QCheckBox(own.name)} if own else {}
        for name, box in self.agents.items():
            box.setChecked(
                name == "random"
                or (is_user_code(name) if own else name == experiment.settings.agent)
            )
        self.seeds = QSpinBox(minimum=1, maximum=1000, value=5)
        self.sweeps = QLineEdit(
            placeholderText="optional, as in: mobs.count=3,10; dqn.gamma=0.95,0.99"
        )
        self.scheduler = QLineEdit(placeholderText="optional; by default this computer's cores")
        self.folder = QLineEdit(str(unused_path(data_folder() / "studies", experiment.name)))
        browse = widgets.button(
            "Choose…",
            lambda: ask_for_folder(
                self, "The study's folder", lambda path: self.folder.setText(str(path))
            ),
        )
        self.results, self.message = QListWidget(), widgets.label(wraps=True)
        self.bar = QProgressBar(textVisible=False, value=0)
        self._start = widgets.button("Start", self._start_or_stop)
        self._open = widgets.button(
            "Open report", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(self._report))
        )
        self._open.setEnabled(False)

        form = QFormLayout()
        form.addRow("Agents", widgets.row(*self.agents.values()))
        form.addRow("Seeds", self.seeds)
        form.addRow("Sweeps", self.sweeps)
        form.addRow("Dask scheduler", self.scheduler)
        form.addRow("Folder", widgets.row(self.folder, browse))
        footer = widgets.row(self.message, self._open, self._start, stretch=self.message)
        self.setLayout(
            widgets.column(form, self.results, self.bar, footer, stretch=self.results, margin=10)
        )
        self.setWindowTitle(f"Study of {experiment.name}")
        self.resize(640, 440)
        self.finished.connect(self.stop)

    def stop(self) -> None:
        if self._command:
            self._command.cancel()

    def _start_or_stop(self) -> None:
        if self._command:
            self.stop()
        else:
            self._notices.run(self._study())

    async def _study(self) -> None:
        self.results.clear()
        self.bar.setValue(0)
        self._open.setEnabled(False)
        self.message.setText("Training…")
        self._start.setText("Stop")
        try:
            with tempfile.TemporaryDirectory() as scratch:
                source = Path(scratch, f"{self._experiment.name}.toml")
                save_experiment(self._experiment, source)
                self._report = ""
                self._command = Subcommand(
                    ["study", source, *self._options(Path(scratch))], self._take
                )
                await self._command.wait()
            self.message.setText(
                "Finished." if self._report else "Stopped. Start finishes what is missing."
            )
        except Exception as error:
            self.message.setText(describe(error))
        finally:
            self._command = None
            self._start.setText("Start")
            self._open.setEnabled(bool(self._report))

    def _options(self, scratch: Path) -> list[str]:
        agents = ",".join(name for name, box in self.agents.items() if box.isChecked())
        options = [
            f"--out={Path(self.folder.text()).expanduser().absolute()}",
            f"--agents={agents}",
            f"--seeds={self.seeds.value()}",
        ]
        options += [f"--sweep={sweep}" for sweep in self.sweeps.text().split(";") if sweep.strip()]
        if scheduler := self.scheduler.text().strip():
            options.append(f"--scheduler={scheduler}")
        return options + code_options("--task", filter(None, [self._experiment.user_task]), scratch)

    def _take(self, result: dict[str, Any]) -> None:
        if "report" in result:
            self._report = result["report"]
            return
        self.bar.setMaximum(result["total"])
        self.bar.setValue(result["done"])
        outcome = result["error"] or f"{Outcomes.model_validate(result)}, held out"
        self.results.addItem(f"{result['run']}: {outcome}")
        self.results.scrollToBottom()
