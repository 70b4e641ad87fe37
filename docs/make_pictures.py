"""Makes every picture in docs/pictures from real runs: `uv run docs/make_pictures.py`.

It needs a display of at least 1366 x 768, such as xvfb-run's, and takes about four minutes.
"""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

from PySide6.QtCore import Qt

from app.dialogs.editor.dialog import Editor
from app.exporting.video import pixels_of, write_gif
from app.launch import make_application, qasync, share_the_interpreter
from app.theme import Theme
from app.window import Window
from core.api import load_experiment
from core.editing.draft import Draft
from core.live.pacing import FASTEST, PACES
from core.report.export import export
from core.studies.runner import Study

PICTURES = Path(__file__).parent / "pictures"
YARD = Path(__file__).parent / "examples" / "yard.toml"
ANIMATION_WIDTH = 820  # pixels
ANIMATION_FRAMES = 70  # or a few more


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


async def photograph(widget, name):
    await asyncio.sleep(1)
    widget.grab().save(str(PICTURES / f"{name}.png"))


def is_in_the_thick_of_it(viewer):
    return 30 < viewer.trajectory.players[viewer.frame].damage_dealt < 70


async def first_run(window):
    """The window with nothing clicked, sped up."""
    await window.monitor.begin([])
    await until(lambda: window.viewer.trajectory)
    frames = []
    while not window.monitor.is_finished:
        image = window.grab().toImage().scaledToWidth(ANIMATION_WIDTH, Qt.SmoothTransformation)
        frames.append(pixels_of(image))
        await asyncio.sleep(0.6)
    frames = frames[:: max(1, len(frames) // ANIMATION_FRAMES)]
    write_gif(frames, frames[::8], 150, PICTURES / "learning.gif")
    window.notices.clear()
    await until(lambda: is_in_the_thick_of_it(window.viewer))
    await photograph(window, "window")


async def tools(window, theme):
    window.view_menu.dark.trigger()
    window.toolbar.speed.setValue(PACES.index(FASTEST))
    experiment = load_experiment("horde", {"mobs.count": 10, "training.decisions": 1_000_000})
    await window.monitor.start(experiment, [])
    await until(lambda: window.monitor.is_finished)
    window.notices.clear()
    await window.viewer.replay(max(window.monitor.record.replays))
    hits = window.viewer.trajectory.hits()
    window.viewer.seek(hits[len(hits) // 2] + 1)
    window.docks.reveal("damage")
    window.explain_menu.history.trigger()
    await photograph(window, "replay")

    window.view_menu.dark.trigger()
    window.inspector.set_probing(True)
    window.docks.reveal("episodes")
    await photograph(window, "probe")

    editor = Editor(window, Draft.of(load_experiment(YARD)), theme, lambda experiment: None)
    editor.form.setCurrentWidget(editor.form.features)
    editor.show()
    await photograph(editor, "editor")
    editor.close()


async def pictures_of_the_window(application):
    theme = Theme(application)
    window = Window(load_experiment("mixed-mobs"), theme)
    window.show()
    share_the_interpreter(application)
    await first_run(window)
    await tools(window, theme)
    window.close()
    await window.closed.wait()


def picture_of_a_study(scratch):
    experiment = load_experiment("boss-duel", {"training.episodes": 6000})
    list(Study(experiment, scratch / "study", ["q-learning", "sarsa"], 5, {}).run(workers=1))
    export([scratch / "study"], scratch / "report")
    shutil.copy(scratch / "report" / "wins.png", PICTURES / "study.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ZOMBIE_ARENA_DATA"] = folder
        qasync.run(pictures_of_the_window(make_application()))
        picture_of_a_study(Path(folder))
