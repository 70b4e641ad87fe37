"""The command that makes a video of a fight."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option
lazy from PySide6.QtGui import QGuiApplication

from app.cli import options, output
from core.errors import InputError
lazy from app.exporting.video import FRAME_RATES, write_clip
lazy from app.models.gallery import early_and_late
lazy from app.models.playback import Playback
lazy from app.theme import DARK, LIGHT
lazy from core.experiment.curriculum import stages_of
lazy from core.inspection.fights import play_fights
lazy from core.storage.folder import RunFolder
lazy from core.storage.ownership import OutputFolder
lazy from core.storage.record import RunRecord
lazy from core.storage.trajectory import Trajectory


def clip(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder.")],
    out: Annotated[Path, Option(metavar="FILE", help="An .mp4 or a .gif.")],
    replay: Annotated[
        str, Option(metavar="EPISODE", help="A kept training episode: its number, or its file.")
    ] = "",
    compare: Annotated[
        bool, Option("--early-and-late", help="An early policy beside the saved one.")
    ] = False,
    start: Annotated[
        int | None, Option(min=1, max=10**9, metavar="N", help="Which held-out episode; the first.")
    ] = None,
    height: Annotated[int, Option(min=240, max=1080, metavar="PIXELS")] = 720,
    caption: Annotated[str, Option(metavar="TEXT", help="In place of the usual one.")] = "",
    dark: Annotated[bool, Option("--dark", help="In the dark theme.")] = False,
    agents: options.TrustedAgents = None,
    tasks: options.TrustedTasks = None,
    json: options.Json = False,
) -> None:
    """Make a video of the saved policy, of a replay, or of early against late."""
    if out.suffix.lower() not in FRAME_RATES:
        raise InputError(f"--out must end in {' or '.join(FRAME_RATES)}.")
    if replay and (compare or start):
        raise InputError("A replay has its own policy and start. Give --replay alone.")
    if compare and caption:
        raise InputError("Early and late have their own captions. Leave --caption out.")
    record = RunRecord.read(RunFolder(run), options.trusted_code([*(agents or ()), *(tasks or ())]))
    output_folder = OutputFolder(out.parent, f"clip {out.name}")
    output_folder.require_ours([out.name])
    row = [_replayed(record, replay)] if replay else _played(record, compare, (start or 1) - 1)
    row[0].caption = caption or row[0].caption
    if sys.platform == "linux":  # elsewhere Qt needs no display, and has no fonts without its own
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    _application = QGuiApplication.instance() or QGuiApplication([])  # which fonts need
    with output_folder.replacing() as scratch:
        write_clip(row, DARK if dark else LIGHT, height - height % 2, scratch / out.name)
    if json:
        output.print_json(
            {"clip": str(out), "outcomes": [each.status.name.lower() for each in row]}
        )
    else:
        output.say(f"Wrote {out}.")


def _replayed(record: RunRecord, replay: str) -> Playback:
    if replay.isdecimal() and int(replay[:18]) not in record.replays:
        kept = ", ".join(map(str, record.replays)) or "none"
        raise InputError(f"Episode {replay:.20} was not kept. The run has these: {kept}.")
    is_kept = replay.isdecimal()
    fight = record.replays[int(replay)].load() if is_kept else Trajectory.load(Path(replay))
    stage = record.manifest.stage_of(fight.episode) if is_kept else -1
    return Playback(
        stages_of(record.experiment)[stage], fight, f"Training episode {fight.episode:,}"
    )


def _played(record: RunRecord, compare: bool, start: int) -> list[Playback]:
    if record.policy is None or record.experiment.fight.unsimulated:
        raise InputError("This run has no policy that the simulator can play. Name a --replay.")
    record.folder.require_code(record.experiment)
    row = early_and_late(record, record.policy, start) if compare else []
    for fight in () if compare else play_fights(record.experiment, record.policy, 1, start):
        caption = f"The saved policy, after {record.policy.about.decisions:,} decisions"
        row.append(Playback(record.experiment, fight.load(), caption))
    return row
