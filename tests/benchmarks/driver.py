"""Runs one scenario in the real window, in a process of its own, and prints what it measured."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[2]


def in_window(scenario, *arguments, **options):
    command = [
        sys.executable,
        "-m",
        "tests.benchmarks.driver",
        scenario,
        str(time.time()),
        *map(str, arguments),
    ]
    output = subprocess.check_output(command, cwd=ROOT, timeout=3600, **options)
    return json.loads(output.splitlines()[-1])


def smoothness(frames):
    return "{rate:.0f} frames/s, 99% under {p99:.0f} ms".format(**frames)


class Driver:
    def __init__(self, window, began):
        self.window, self.monitor, self.began = window, window.monitor, began
        self.ticks = []
        window.clock.timeout.connect(lambda: self.ticks.append(time.perf_counter()))

    async def until(self, condition):
        began = time.perf_counter()
        while not condition():
            await asyncio.sleep(0.01)
        return time.perf_counter() - began

    def frames(self):
        """Since the last call. Painting happens between the clock's ticks, on the same thread."""
        import numpy as np

        gaps, self.ticks = 1000 * np.diff(self.ticks), []
        return {"rate": 1000 / gaps.mean(), "p99": np.percentile(gaps, 99), "worst": gaps.max()}

    def megabytes(self):
        import psutil

        return psutil.Process().memory_info().rss / 1e6

    async def train(self, preset, seconds, spells=1, agent=None):
        from core.experiment.files import load_experiment
        from core.live.pacing import FASTEST

        appeared, monitor = time.time() - self.began, self.monitor
        experiment = load_experiment(preset, {"training.decisions": 10**12, "training.seed": 71})
        monitor.set_pace(FASTEST)
        await monitor.start(experiment.with_agent(agent) if agent else experiment, [])
        await self.until(lambda: monitor.record)
        result = {
            "appeared": appeared,
            "training": time.time() - self.began,
            "preparing": self.frames(),
            "spells": [],
        }
        for _ in range(int(spells)):
            before = monitor.record.manifest.totals.decisions
            await asyncio.sleep(float(seconds))
            speed = (monitor.record.manifest.totals.decisions - before) / float(seconds)
            result["spells"].append(self.frames() | {"megabytes": self.megabytes(), "speed": speed})
        monitor.pause(True)
        result["pause"] = await self.until(lambda: monitor.progress.state == "paused")
        totals = monitor.record.manifest.totals
        return result | {"decisions": totals.decisions, "seconds": float(seconds) * int(spells)}

    async def crowded(self):
        """While training, at the usual pace and at the highest."""
        from app.models.viewer import Mode
        from core.experiment.files import load_experiment
        from core.live.pacing import FASTEST, PACED

        # Harmless, so that all forty stay around the player.
        crowd = load_experiment("horde", {"mobs.count": 40, "mobs.damage": 0})
        views = {"40 mobs": (crowd, Mode.LIVE), "Wall": (load_experiment("mixed-mobs"), Mode.WALL)}
        results, viewer = {}, self.window.viewer
        for name, (experiment, mode) in views.items():
            await self.monitor.start(experiment, [])
            viewer.show_gallery(mode) if mode is Mode.WALL else viewer.go_live()
            await self.until(
                lambda: self.monitor.record and self.monitor.record.manifest.totals.decisions
            )
            for pace in (PACED, FASTEST):
                self.monitor.set_pace(pace)
                await asyncio.sleep(6 if pace is PACED else 0.5)
                self.frames()
                await asyncio.sleep(6)
                results[f"{name}, {pace.label}"] = self.frames()
        return results

    async def paced(self, preset):
        """When the training wins have come a tenth and nine tenths of the way to 100%."""
        from core.experiment.files import load_experiment

        monitor, result = self.monitor, {}
        await monitor.start(load_experiment(preset), [])
        await self.until(lambda: monitor.record)
        began = time.perf_counter()
        for name, share in (("from", 0.1), ("to", 0.9)):
            await self.until(
                lambda share=share: monitor.progress.risen >= share or monitor.is_finished
            )
            result[name] = time.perf_counter() - began
        return result | {
            "evaluations": len(monitor.record.evaluations),
            "risen": monitor.progress.risen,
        }

    async def restart(self, times):
        """The memory in use after each restart of `horde`, once it has filled its buffers."""
        from core.experiment.files import load_experiment
        from core.live.pacing import FASTEST

        monitor, megabytes = self.monitor, []
        monitor.set_pace(FASTEST)
        await monitor.start(load_experiment("horde"), [])
        for _ in range(int(times)):
            token = monitor.run_token
            monitor.start_again()
            await self.until(lambda token=token: monitor.run_token is not token and monitor.record)
            await self.until(lambda: monitor.record.manifest.totals.decisions > 100_000)
            megabytes.append(self.megabytes())
        return megabytes

    async def train_to_the_end(self, source):
        """Then exports the run."""
        from app.exporting.report import export_report
        from core.experiment.files import load_experiment
        from core.live.pacing import FASTEST

        monitor, began = self.monitor, time.perf_counter()
        monitor.set_pace(FASTEST)
        await monitor.start(load_experiment(source), [])
        await self.until(lambda: monitor.record)
        self.frames()
        await self.until(lambda: monitor.is_finished)
        result = {"seconds": time.perf_counter() - began, "frames": self.frames()}
        began = time.perf_counter()
        await export_report(monitor, self.window.comparison, None, monitor.runs_folder.parent)
        return result | {"export": time.perf_counter() - began}

    async def explore(self, run, *overlays):
        """Opens stored runs, then zooms, replays and probes."""
        from app.exporting.clip import export_clip
        from core.experiment.places import Pose
        from core.storage.folder import RunFolder

        window, plot = self.window, self.window.docks.curves["score"]
        began = time.perf_counter()
        await self.monitor.open_run(RunFolder(Path(run)))
        for overlay in overlays:
            await window.comparison.overlay(Path(overlay))
        await self.until(lambda: len(plot.lines) > len(overlays))
        result = {"open": time.perf_counter() - began}
        await self.until(lambda: window.viewer.frame and window.inspector.answer.cell)
        self.frames()

        def zoom():
            plot.item.vb.scaleBy(x=0.97 if len(self.ticks) % 240 < 120 else 1 / 0.97)
            plot.item.vb.translateBy(x=plot.item.vb.viewRect().width() / 300)
            plot.item.vb.sigRangeChangedManually.emit([True, False])

        window.clock.timeout.connect(zoom)
        await asyncio.sleep(6)
        window.clock.timeout.disconnect(zoom)
        result["zooming"], began = self.frames(), time.perf_counter()
        await window.viewer.replay(max(self.monitor.record.replays))
        window.arena.repaint()
        result["replay"] = time.perf_counter() - began

        began = time.perf_counter()
        await export_clip(window.viewer, False, Path(run).parent / "clip.gif")
        result["clip"] = time.perf_counter() - began

        window.inspector.set_probing(True)
        await self.until(lambda: window.inspector.answer.reading)
        answered, waits = asyncio.Event(), []
        window.inspector.answered.connect(answered.set)
        for step in range(100):
            await asyncio.sleep(0.02)
            answered.clear()
            began = time.perf_counter()
            window.inspector.move(0, Pose(step / 20, 3))
            await answered.wait()
            window.arena.repaint()
            waits.append(time.perf_counter() - began)
        result["probe"] = median(waits)

        window.docks.by_name["runs"].hide()
        await window.notices.finish_jobs()
        window.docks.runs.tree.clear()
        began = time.perf_counter()
        window.docks.reveal("runs")
        await self.until(window.docks.runs.tree.topLevelItemCount)
        window.docks.runs.repaint()
        return result | {
            "list": time.perf_counter() - began,
            "runs": window.docks.runs.tree.topLevelItemCount(),
        }

    async def watch(self, *runs):
        """The time until the first run's curve is drawn."""
        from core.live.watch import Watch

        began = time.perf_counter()
        await self.window.watcher.begin(Watch([Path(run) for run in runs]))
        await self.until(lambda: self.window.docks.curves["score"].lines)
        return time.perf_counter() - began

    async def edit(self, source):
        """Each time lasts until the editor has been painted."""
        from PySide6.QtCore import QPoint, Qt
        from PySide6.QtTest import QTest

        from app.dialogs.editor.dialog import Editor
        from core.editing.draft import Draft
        from core.experiment.files import load_experiment

        began, window = time.perf_counter(), self.window
        editor = Editor(window, Draft.of(load_experiment(source)), window._theme, print)
        editor.open()
        await self.until(editor.windowHandle().isExposed)
        opening, canvas, moves, ends = time.perf_counter() - began, editor.canvas, [], []

        def painted(action, *arguments):
            began = time.perf_counter()
            action(canvas, *arguments)
            canvas.repaint()
            return time.perf_counter() - began

        for row in range(-2, 3):
            line = [canvas.rect().center() + QPoint(8 * x, 40 * row) for x in range(-15, 15)]
            button = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
            QTest.mousePress(canvas, *button, line[0])
            moves += [painted(QTest.mouseMove, point) for point in line]
            ends.append(painted(QTest.mouseRelease, *button, line[-1]))
        assert editor.history.earlier, editor.problem.text()
        editor.done(0)
        return {"open": opening, "move": median(moves), "end": median(ends)}


def main(scenario, began, *arguments):
    from app.launch import make_application, qasync, share_the_interpreter
    from app.theme import Theme
    from app.window import Window
    from core.experiment.files import load_experiment

    application = make_application()

    async def drive():
        window = Window(load_experiment("boss-duel"), Theme(application))
        window.show()
        share_the_interpreter(application)
        driver = Driver(window, float(began))
        await driver.until(lambda: window.windowHandle().isExposed() and driver.ticks)
        try:
            print(json.dumps(await getattr(driver, scenario)(*arguments)))
        finally:
            window.close()
            await window.closed.wait()

    qasync.run(drive())


if __name__ == "__main__":
    main(*sys.argv[1:])
