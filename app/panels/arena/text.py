"""The lines of text around the arena: its heading, legend, health bars and the last action."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from app.models.arena_frame import ArenaFrame
from app.panels.arena import art
from app.panels.arena.floor_plan import FloorPlan
from app.theme import Colours
from core import rules
from core.experiment.experiment import Experiment
from core.experiment.fight import Fight
from core.experiment.synopsis import in_words, synopsis
from core.inspection.probe import Reading
from core.records import Table
from core.report import palette
from core.storage.trajectory import ACTION, EXPLORED, Trajectory
from core.worlds.contract import MobView, Status

GAP = 10  # pixels
ENDINGS = {Status.WIN: "Won", Status.DEATH: "Died", Status.TIMEOUT: "Out of time"}


def write(painter: QPainter, line: QRectF, text: str, colour: str, right: bool = False) -> None:
    painter.setPen(QColor(colour))
    fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(line.width()))
    side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
    painter.drawText(line, side, fitted)


def paint_heading(
    painter: QPainter, colours: Colours, line: QRectF, experiment: Experiment
) -> None:
    """What the fight and its goal are."""
    painter.save()
    font = painter.font()
    font.setBold(True)
    painter.setFont(font)
    write(painter, line, synopsis(experiment), colours.text)
    painter.restore()


def paint_legend(
    painter: QPainter, colours: Colours, line: QRectF, fight: Fight, plan: FloorPlan
) -> None:
    """As many entries as fit."""
    names = ["Player", *(kind.name for kind in fight.kinds)]
    ratio = painter.device().devicePixelRatioF()
    zoom = max(1, round(line.height() * ratio / art.SPRITE_PIXELS))
    side, x = zoom * art.SPRITE_PIXELS / ratio, line.x()
    pictures = {in_words(name): art.sprite(name, zoom, ratio).toImage() for name in names}
    for name, picture in (pictures | plan.legend).items():
        width = side + 4 + painter.fontMetrics().horizontalAdvance(name)
        if x + width > line.right():
            break
        painter.drawImage(
            QRectF(round(x), round(line.center().y() - side / 2), side, side), picture
        )
        write(painter, QRectF(x + side + 4, line.y(), width, line.height()), name, colours.faint)
        x += width + GAP


def paint_health(
    painter: QPainter,
    colours: Colours,
    line: QRectF,
    experiment: Experiment,
    arena_frame: ArenaFrame,
    at_start: Table[MobView],
) -> None:
    """Two labels on `line`, with a bar under each."""
    fight = experiment.fight
    living = [mob for mob in arena_frame.mobs if mob.health > 0 and not mob.bystander]
    mobs = max(1, len(living), int((at_start["present"] & ~at_start["bystander"]).sum()))
    if fight.spawners or not fight.opponents:
        opponents = f"Mobs: {len(living)}"
    elif mobs == 1 and len(fight.opposing_kinds) == 1:
        points = sum(mob.health * experiment.full_health[mob.kind] for mob in living)
        opponents = f"{fight.opposing_kinds[0].name} {points:,.0f}"
    else:
        opponents = f"{len(living)} of {mobs} mobs"
    own = arena_frame.player.health
    bars = (
        (f"Player {own * rules.PLAYER_HEALTH:.0f}", own, colours.accent),
        (opponents, sum(mob.health for mob in living) / mobs, palette.GREEN),
    )
    cell = line.adjusted(0, 0, -(line.width() + GAP) / 2, 0)
    for text, share, colour in bars:
        write(painter, cell, text, colours.text)
        bar = QRectF(cell.bottomLeft() + QPointF(0, 1), cell.bottomRight() + QPointF(0, 6))
        painter.fillRect(bar, QColor(colours.line))
        bar.setWidth(bar.width() * min(1.0, share))
        painter.fillRect(bar, QColor(colour))
        cell.translate(cell.width() + GAP, 0)


def action_text(trajectory: Trajectory, frame: int, probed: Reading | None) -> str:
    if probed:
        return f"Would choose: {probed.actions[int(probed.values.argmax())].name}"
    if ending := ENDINGS.get(Status(trajectory.players[frame].status)):
        return ending
    if not len(trajectory.trace):
        return ""
    decision = trajectory.trace[trajectory.decision_at(frame)]
    text = f"Action: {trajectory.actions[int(decision[ACTION])]}"
    return f"{text} (exploring)" if decision[EXPLORED] else text
