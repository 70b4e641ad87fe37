"""Tells the user what has just happened to the run, and offers what may come next."""

import asyncio
from functools import partial
from pathlib import Path

from app.models.monitor import Monitor
from app.models.notices import Offer
from core.live.messages import SessionState
from core.storage.folder import RunFolder
from core.storage.library import last_saved_run
from core.storage.locks import is_in_use
from core.storage.manifest import Manifest
from core.worlds.minecraft.address import Address

WORTH_CONTINUING = 60  # seconds of training


class Guide:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._tell = monitor, monitor.notices.tell
        monitor.moved_on.connect(self._announce)

    async def welcome(self, games: list[Address] | None, policy_file: Path | None = None) -> None:
        """Begin the window's first run."""
        monitor = self._monitor
        unfinished = await asyncio.to_thread(_cut_short, monitor.runs_folder)
        await monitor.begin(games, policy_file)
        if policy_file:
            return
        if unfinished:
            folder, manifest = unfinished
            self._tell(
                f"Your last run, {manifest.name}, stopped unfinished after "
                f"{manifest.totals.episodes:,} episodes.",
                Offer("Continue it", partial(self._continue, folder)),
            )
        elif monitor.games and not monitor.experiment.fight.unsimulated:
            self._tell(
                "Training in Minecraft, at 20 ticks a second. "
                "The simulator takes seconds, and the policy carries over.",
                Offer("Train in the simulator first", partial(monitor.switch_world, False)),
            )

    def _continue(self, folder: RunFolder) -> None:
        async def open_and_continue() -> None:
            await self._monitor.open_run(folder)
            self._monitor.continue_training()

        self._monitor.notices.run(open_and_continue())

    def _announce(self) -> None:
        monitor = self._monitor
        if monitor.progress.state is SessionState.PAUSING:
            self._tell(
                "Minecraft cannot be paused. The episode is being finished; then the run holds."
            )
        elif monitor.progress.state is SessionState.PAUSED and monitor.games:
            self._tell("Holding between episodes.", Offer("Resume", monitor.continue_training))
        elif monitor.progress.state is SessionState.FINISHED and monitor.record:
            best = monitor.record.manifest.best_result
            result = best and f" Its best policy had {best}."
            result += monitor.progress.shortfall and f" {monitor.progress.shortfall}"
            offers = [Offer("Continue", monitor.continue_training)]
            if monitor.known_games and not monitor.games:
                offers.append(Offer("Play in Minecraft", monitor.toggle_game))
                offers.append(Offer("Train on there", partial(monitor.switch_world, True)))
            self._tell(f"Training has finished and is saved.{result}", *offers)


def _cut_short(runs_folder: Path) -> tuple[RunFolder, Manifest] | None:
    """The run that was trained last, if it is worth going on with."""
    if not (last := last_saved_run(runs_folder)):
        return None
    folder, manifest = last
    is_worth_it = not manifest.finished and manifest.totals.seconds >= WORTH_CONTINUING
    return (folder, manifest) if is_worth_it and not is_in_use(folder.path) else None
