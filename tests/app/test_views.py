"""The wall, early against late, why it loses, diagnostics, comparing, and clips."""

import av
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt

from app.models.viewer import Mode
from core import api
from core.report.series import load_series
from core.report.style import series_styles
from core.studies.runner import Study
from core.worlds.contract import Status
from tests.helpers import EXAMPLES, QUICK_FIGHT


@pytest.fixture(scope="module")
def yard(tmp_path_factory, evaluating_as_usual):
    experiment = api.load_experiment(EXAMPLES / "yard.toml", {"training.decisions": 120_000})
    with evaluating_as_usual():
        return api.train(experiment, tmp_path_factory.mktemp("yard") / "first")


def opened(open_window, record):
    user = open_window(watch=[record.folder.path])
    user.wait_for(lambda: user.monitor.record)
    return user


def test_the_wall_shows_training_episodes_and_a_click_replays_one(open_window):
    user = open_window("horde", **{"training.decisions": 60_000, "training.evaluate_every": 0})
    user.set_speed("Maximum")
    user.choose("Wall of arenas")
    gallery, view = user.window.gallery, user.window.gallery_view
    user.wait_for(lambda: len(gallery.playbacks) == 16 and gallery.playbacks[5].position > 1)
    assert view.isVisible() and not user.window.arena.isVisible()
    assert len({each.trajectory.episode for each in gallery.playbacks}) > 12
    user.press("Pause")
    episode = gallery.playbacks[5].trajectory.episode
    user.click(view, view.tile_rect(5).center().toPoint())
    assert (user.viewer.mode, user.viewer.trajectory.episode) == (Mode.REPLAY, episode)
    assert user.window.arena.isVisible()


def test_early_and_late_start_alike_and_a_loss_is_explained(open_window, yard):
    user = opened(open_window, yard)
    user.choose("Early against late")
    user.wait_for(lambda: user.window.gallery.playbacks)
    early, late = (each.trajectory for each in user.window.gallery.playbacks)
    assert early.players[0].x == late.players[0].x and (early.mobs[0] == late.mobs[0]).all()
    assert not np.array_equal(early.trace, late.trace, equal_nan=True)

    user.choose("Show me a loss")
    user.wait_for(lambda: user.viewer.mode is Mode.REPLAY)
    assert user.viewer.caption.startswith("A loss of the best policy")
    assert user.viewer.trajectory.players[-1].status == Status.DEATH
    _, losses = user.docks.losses.picture.shown
    held_out = api.evaluate(yard.experiment, yard.policy, losses.episodes)
    lost = held_out.filter(outcome="death")
    assert len(losses.fights) == len(lost) and {"lava", "zombie"} <= losses.damage.keys()
    assert sum(losses.damage.values()) == pytest.approx(lost["damage_taken"].sum(), abs=0.1)

    user.viewer.seek(20)
    user.docks.reveal("inputs")
    player, mobs = user.viewer.trajectory.players[20], user.viewer.trajectory.mobs[20]
    distance = np.hypot(mobs["x"] - player.x, mobs["z"] - player.z).min()
    table = user.docks.inputs
    user.wait_for(
        lambda: (
            table.topLevelItemCount() and table.topLevelItem(0).text(1) == f"{distance:.3g} blocks"
        )
    )
    assert user.inspector.answer.policy is user.viewer.policy is not None


def test_a_dot_plays_its_episode_or_says_that_it_was_not_kept(open_window, yard):
    user = opened(open_window, yard)
    plot = user.docks.curves["score"]
    user.docks.reveal("score")
    user.wait_for(lambda: "greedy" in plot.lines)

    def click(x, y):
        user.click(
            plot.view.viewport(), plot.view.mapFromScene(plot.item.vb.mapViewToScene(QPointF(x, y)))
        )

    (x, y, episodes, _), (_, _, decisions, _) = plot._clickable
    dropped = [index for index in np.argsort(y) if episodes[index] not in yard.replays]
    click(x[dropped[0]], y[dropped[0]])
    user.wait_for_notice("was not kept")
    assert user.viewer.mode is Mode.LIVE
    user.window.notices.current.offers[0].accept()
    user.wait_for(lambda: user.viewer.mode is Mode.REPLAY)
    user.window.notices.run(user.viewer.play_policy(int(decisions[-1])))
    user.wait_for(lambda: f"after {decisions[-1]:,} decisions" in user.viewer.caption)


def test_diagnostics_have_help_and_can_be_smoothed(open_window, yard):
    user = opened(open_window, yard)
    user.docks.reveal("diagnostics")
    plot = user.docks.diagnostics
    user.wait_for(lambda: plot.scalars.count() == 5)
    user.pick(plot.scalars, "td_error")
    user.wait_for(lambda: "misses its target" in plot.help.text())
    user.qtbot.keyClick(plot.smoothing, Qt.Key_Home)
    logged = yard.metrics["td_error"].to_numpy()
    user.wait_for(lambda: np.allclose(plot.lines["first"][1], logged))
    user.qtbot.keyClick(plot.smoothing, Qt.Key_End)
    user.wait_for(lambda: np.diff(plot.lines["first"][1]).std() < np.diff(logged).std() / 5)


def test_runs_are_named_by_their_differences_and_keep_their_colours(open_window, tmp_path):
    small = {"training.decisions": 8000, "training.evaluate_every": 0, "agent": "q-learning"}
    study = Study(api.load_experiment("one-zombie", small), tmp_path / "st", ["q-learning"], 2, {})
    list(study.run(workers=1))
    other = api.load_experiment("one-zombie", small | {"mobs.count": 2})
    api.train(other, tmp_path / "2027-01-01-120000-one-zombie")
    user = open_window("one-zombie", **small)
    user.finish_training()
    for source in sorted(tmp_path.glob("[2s]*")):
        user.choose("Overlay a run or a study…")
        user.answer_with(source)
        user.wait_for(lambda source=source: source in user.window.comparison.overlays)
    plot = user.docks.curves["wins"]
    user.wait_for(lambda: ("band", "q-learning") in plot._items)
    exported, _ = load_series([user.monitor.record.folder.path, *user.window.comparison.overlays])
    assert [each.label for each in exported] == [
        *("one-zombie, q-learning", "one-zombie, q-learning, mobs.count=2", "q-learning")
    ]
    for series, (_, colour) in zip(exported, series_styles(), strict=False):
        assert plot.lines[series.label][2] == colour
    assert user.docks.by_name["damage"].visibleRegion()  # as random play mostly wins here

    user.press("Scripted")
    user.wait_for(lambda: "scripted" in user.monitor.record.baselines["agent"])
    assert user.monitor.record.baselines.filter(agent="scripted")["outcome"][0] == "win"


def test_clips_are_made_without_a_window(command, yard, tmp_path, qapp):
    run = yard.folder.path
    shortest = min(yard.replays, key=lambda episode: yard.replays[episode].size)
    assert command(f"clip --out a.mp4 --height 1080 --replay {shortest}", run).status == 0
    with av.open(tmp_path / "a.mp4") as video:
        frames = list(video.decode(video=0))
    seconds = (len(yard.replays[shortest].load().players) - 1) / 20 + 1.2
    assert (frames[0].height, len(frames)) == (1080, pytest.approx(30 * seconds, abs=1))
    assert (frames[0].to_ndarray() != frames[-1].to_ndarray()).mean() > 0.002

    assert (
        len(command("clip --out b.gif --height 240 --early-and-late --json", run).json["outcomes"])
        == 2
    )
    with Image.open(tmp_path / "b.gif") as gif:
        assert gif.size == (426, 240) and gif.n_frames > 40
    (tmp_path / "mine.gif").write_text("mine")
    assert "someone else wrote" in command("clip --out mine.gif", run).error
    assert (
        "was not kept. The run has these" in command("clip --out c.gif --replay 99999", run).error
    )


def test_a_policy_plays_in_the_game_beside_its_curves(open_window, stand_in):
    user, game = (
        open_window("one-zombie", **QUICK_FIGHT, **{"training.decisions": 5000}),
        stand_in(),
    )
    user.finish_training()
    run, totals, panel = user.monitor.record.folder, user.totals, user.docks.game
    user.choose("Minecraft")
    user.wait_for(panel.address.text)
    user.type_into(panel.address, game.address)
    user.press("Play there")
    user.wait_for(lambda: user.viewer.caption.startswith("In Minecraft"))
    user.wait_for(lambda: "in Minecraft" in user.docks.curves["wins"].lines)
    user.press("Stop playing")
    user.wait_for_notice("In Minecraft it had")
    assert (user.monitor.record.folder, user.totals.decisions) == (run, totals.decisions)
    played = user.monitor.record.baselines.filter(agent="in Minecraft")
    assert played["kills"][0] == game.truths[0].kills


def test_the_plots_keep_their_share_of_a_wider_window(open_window, yard, qtbot):
    window = opened(open_window, yard).window
    plots = [window.docks.by_name[name] for name in ("values", "score", "wins")]
    window.docks.arrange()
    qtbot.wait(50)
    shares = [plot.width() / window.width() for plot in plots]
    window.resize(2000, 740)
    qtbot.wait(50)
    assert [plot.width() / window.width() for plot in plots] == pytest.approx(shares, abs=0.02)
