"""A clip of what the window shows, made by `clip` in a process of its own."""

import asyncio
import tempfile
from pathlib import Path

from app.models.command import Subcommand, code_options
from app.models.viewer import Mode, Viewer
from core.errors import InputError
from core.storage.files import write_bytes

HEIGHTS = {".mp4": 1080, ".gif": 540}  # pixels


async def export_clip(viewer: Viewer, is_dark: bool, path: Path) -> None:
    """Of the replay on show, of early against late, or else of the saved policy."""
    monitor, fight, mode = viewer.monitor, viewer.trajectory, viewer.mode
    if monitor.record is None:
        raise InputError("There is no run to make a clip of yet.")
    monitor.notices.tell("Making the clip…")
    run, caption = monitor.record.folder.path, viewer.caption
    if monitor.session:
        await asyncio.wrap_future(monitor.session.save())
    with tempfile.TemporaryDirectory() as folder:
        scratch, suffix = Path(folder), path.suffix.lower()
        options = [f"--out={scratch / f'clip{suffix}'}", f"--height={HEIGHTS.get(suffix, 540)}"]
        options += ["--dark"] * is_dark + ["--early-and-late"] * (mode is Mode.SIDE_BY_SIDE)
        if mode is Mode.REPLAY and fight:
            await asyncio.to_thread(fight.save, scratch / "fight.npz")
            options += [f"--replay={scratch / 'fight.npz'}", f"--caption={caption}"]
        code = code_options("--agent", monitor.trusted, scratch)
        await Subcommand(["clip", run, *options, *code], lambda result: None).wait()
        await asyncio.to_thread(write_bytes, path, (scratch / f"clip{suffix}").read_bytes())
    monitor.notices.tell(f"Saved the clip as {path}.")
