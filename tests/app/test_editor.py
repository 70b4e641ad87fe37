"""The editor, worked with the mouse and the keyboard."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QLineEdit, QMessageBox

from app.dialogs.editor.dialog import Editor
from app.dialogs.editor.feature_table import BINS
from core import api
from core.experiment.mission import document
from core.experiment.overrides import FIELDS
from tests.helpers import SHARED, mission_with


class Artist:
    def __init__(self, user, command):
        user.choose(command)
        self.user, self.editor = user, user.dialog(Editor)
        self.fields = self.editor.form.fields

    @property
    def fight(self):
        return self.editor.draft.experiment.fight

    def drag(self, tool, *cells, button=Qt.LeftButton, keys=Qt.NoModifier):
        self.user.press(tool, self.editor)
        canvas, qtbot = self.editor.canvas, self.user.qtbot
        to_screen = canvas.geometry_now().to_screen
        points = [to_screen.map(QPointF(x + 0.6, z + 0.6)).toPoint() for x, z in cells]
        qtbot.mousePress(canvas, button, keys, points[0])
        for point in points[1:]:
            qtbot.mouseMove(canvas, point)
        qtbot.mouseRelease(canvas, button, keys, points[-1])

    def tick(self, feature, edges=None):
        table, qtbot = self.editor.form.features, self.user.qtbot
        self.editor.form.setCurrentWidget(table)
        table.tree.scrollToItem(row := table.rows[feature])
        cell = table.tree.visualRect(table.tree.indexFromItem(row, BINS if edges else 0))
        self.user.click(table.tree.viewport(), cell.topLeft() + QPointF(9, 8).toPoint())
        if edges:
            self.user.type_into(field := table.tree.findChildren(QLineEdit)[-1], edges)
            qtbot.keyClick(field, Qt.Key_Return)
        self.user.wait_for(lambda: feature in (self.editor.draft.values["task.features"] or ()))


def block_at(fight, x, y, z):
    terrain = fight.terrain
    return terrain.materials[terrain.blocks[terrain.index(x, fight.floor_y + y, z)]].name


def test_an_arena_is_drawn_saved_reopened_and_trained(open_window, tmp_path, stand_in):
    artist = Artist(user := open_window(), "New arena…")
    editor = artist.editor
    assert "It has no mob to fight" in editor.notes.toPlainText()
    assert not editor.play.isEnabled()

    artist.drag("Wall", (-6, -3), (-1, -3))
    artist.drag("Pillar", (4, 4))
    artist.drag("Step", (-6, 5), (-5, 6), keys=Qt.ShiftModifier)
    artist.drag("Lava", (3, -6), (5, -5), keys=Qt.ShiftModifier)
    artist.drag("Water", (0, 6))
    artist.drag("Wall", (-3, -3), button=Qt.RightButton)
    artist.drag("Player", (-2, 1), (3, 1))
    artist.drag("Mob", (2, 1))
    user.pick(editor.kinds, "Skeleton")
    artist.drag("Mob", (-6, 5))
    artist.drag("Mob", (4, -6))
    assert "Nobody can start there" in editor.problem.text()
    artist.drag("Wall", (7, 7))
    user.press("Undo", editor)
    user.pick(artist.fields["player.weapon"], "iron_axe")

    user.type_into(artist.fields["task.actions"], "move 1")
    user.qtbot.keyClick(artist.fields["task.actions"], Qt.Key_Return)
    user.qtbot.keyClicks(artist.fields["task.actions"], "trun 1")
    assert "Did you mean turn?" in editor.problem.text()
    user.type_into(artist.fields["task.actions"], "")
    user.type_into(artist.fields["task.controls"], "{move = [-1, 1], turn = [-1, 0, 1]}")
    artist.tick("mob1_bearing")
    artist.tick("mob1_distance", "2, 4")
    user.pick(artist.fields["agent"], "q-learning")
    user.type_into(artist.fields["training.decisions"], "20000")
    assert not editor.problem.text()

    user.press("Save as TOML…")
    user.answer_with(tmp_path / "mine.toml")
    saved = api.load_experiment(tmp_path / "mine.toml")
    fight = saved.fight
    assert [block_at(fight, x, 3, -3) == "air" for x in range(-7, 1)] == [1, 0, 0, 0, 1, 0, 0, 1]
    assert {block_at(fight, x, 0, z) for x in (4, 5) for z in (4, 5)} == {"quartz_block"}
    assert [block_at(fight, -5, y, 5) for y in (0, 1)] == ["sandstone", "air"]
    assert [block_at(fight, 5, y, -6) for y in (-1, 0)] == ["lava", "air"]
    assert (block_at(fight, 0, -1, 6), block_at(fight, 7, 0, 7)) == ("water", "air")
    assert fight.player_start.pose == (-1.5, 1.5, pytest.approx(-90, abs=2))
    assert [(mob.start.kind, mob.start.y, mob.has_bow) for mob in fight.mobs[1:]] == [
        ("Skeleton", 5, True)
    ]
    assert (fight.gear.weapon, fight.unsimulated) == ("iron_axe", ())
    assert saved.settings.task.bins == {"mob1_distance": [2, 4]}
    if SHARED.exists():
        schema = document.load_schema(SHARED / "schemas", "Mission")
        schema.assertValid(document.parse((tmp_path / "mine.mission.xml").read_bytes()))

    artist.drag("Wall", (7, 7))
    (tmp_path / "mine.toml").unlink()  # or the file dialog would ask whether to replace it
    user.press("Save as TOML…")
    user.answer_with(tmp_path / "mine.toml")
    assert sorted(file.name for file in tmp_path.glob("mine*")) == ["mine.mission.xml", "mine.toml"]
    user.press("Cancel", editor)

    artist = Artist(user, "Edit this experiment…")
    user.choose("A file…", artist.editor)
    user.answer_with(tmp_path / "mine.toml")
    assert block_at(artist.fight, 7, 0, 7) == "cobblestone"
    user.press("Start")
    user.wait_for(lambda: user.monitor.record and user.monitor.record.experiment.name == "mine")
    user.finish_training()
    assert user.monitor.record.policy.arrays["q"].shape == (5 * 3, 6)
    assert user.totals.episodes > 0

    quick = saved.with_settings({"minecraft.ms_per_tick": 2, "arena.time_limit": 2})
    assert len(api.evaluate(quick, user.monitor.record.policy, 1, [stand_in().address])) == 1


def test_the_form_shows_what_is_in_force_and_refuses_what_is_faulty(open_window, tmp_path):
    artist = Artist(user := open_window("horde"), "Edit this experiment…")
    editor, fields = artist.editor, artist.fields
    assert {*fields, "task.features", "task.bins"} == {*FIELDS}
    shown = {key: fields[key].placeholderText() for key in ("mobs.count", "mobs.speed")}
    assert shown == {"mobs.count": "5", "mobs.speed": "0.23"}
    assert fields["player.weapon"].currentText() == "(diamond_sword)"
    unset = [
        fields[key] for key, value in editor.draft.values.items() if value is None and key in fields
    ]
    for field in unset:
        if not hasattr(field, "boxes"):
            text = field.currentText() if hasattr(field, "currentText") else field.placeholderText()
            assert text.strip("()") not in ("", "none"), field.accessibleName()

    user.type_into(fields["mobs.count"], "999")
    assert "from 1 to 200" in editor.problem.text()
    user.type_into(fields["mobs.count"], "12")
    user.type_into(fields["arena.width"], "30")
    user.pick(fields["player.armour"], "iron")
    assert (len(editor.draft.shown.mobs), editor.draft.shown.terrain.bounds.size) == (12, (32, 22))
    user.type_into(fields["player.arrows"], "5")
    assert "player.arrows has no effect, as the player has no bow" in editor.problem.text()
    user.press("Undo", editor)
    assert (fields["player.arrows"].text(), editor.problem.text()) == ("", "")

    artist.drag("Lava", (14, 9))  # the plain room becomes a drawing, of the same size
    (tmp_path / "mine.mission.xml").write_text("someone's own")
    user.press("Save as TOML…")
    user.answer_with(tmp_path / "mine.toml")
    user.press("Start")
    user.wait_for(lambda: user.monitor.record and user.monitor.record.experiment.name == "mine")
    fight = user.monitor.experiment.fight
    assert (len(fight.mobs), fight.arena.size, fight.gear.armour[0]) == (12, (30, 20), "iron_boots")
    assert block_at(fight, 14, -1, 9) == "lava"
    assert api.load_experiment(tmp_path / "mine.toml").fight == fight
    assert (tmp_path / "mine.mission.xml").read_text() == "someone's own"


def test_the_arena_is_played_at_once_and_a_drawing_is_not_lost_unasked(open_window, tmp_path):
    user = open_window(api.load_experiment(mission_with(tmp_path)))
    artist = Artist(user, "Edit this experiment…")
    editor = artist.editor
    artist.drag("Player", (0, 0), (0, -5))
    artist.drag("Lava", (-2, -3), (2, -2), keys=Qt.ShiftModifier)
    user.press("Play", editor)
    user.wait_for(lambda: "Press a key" in editor.hint.text())
    user.qtbot.keyPress(editor.canvas, Qt.Key_W)
    user.wait_for(lambda: editor.canvas.fight.player.health < 1)
    assert editor.canvas.fight.player.z < -1
    user.qtbot.keyClick(editor.canvas, Qt.Key_Escape)
    assert editor.canvas.fight is None and editor.isVisible()

    user.press("Cancel", editor)
    user.press("Cancel", user.dialog(QMessageBox))
    assert editor.isVisible()
