"""The loop's bookkeeping, in kernels: choosing actions, pairing steps and adding up episodes."""

from typing import NamedTuple

import numpy as np

from core.agents import Steps
from core.agents.n_step import copy_row
from core.chance import Dice, below, reseed, roll
from core.compiled import inner_kernel, kernel
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Floats, Indices, Table, table
from core.runs.episodes import Episode
from core.runs.film import ACTION, EXPLORED, REWARDS, TICK, VALUES
from core.tasks.scene import NO_ACTION, Scene
from core.worlds.contract import Status


class Ledger(NamedTuple):
    """What the loop keeps about each arena's episode."""

    episodes: Table[Episode]
    terms: Array  # the reward so far, by term
    features: Floats  # at the last decision
    dice: Table[Dice]

    @classmethod
    def blank(cls, arenas: int, features: int) -> "Ledger":
        return cls(
            table(Episode, arenas),
            np.zeros((arenas, len(REWARD_TERMS))),
            np.zeros((arenas, features), np.float32),
            table(Dice, arenas),
        )


class Traces(NamedTuple):
    """Each arena's latest decisions, in a ring. The simulator's arenas decide in step, so a round
    of decisions lies side by side, which is far quicker to write than an episode's would be."""

    rows: Floats  # by place in the ring, arena and column of a trace
    written: Indices

    @classmethod
    def blank(cls, length: int, arenas: int, actions: int) -> "Traces":
        return cls(
            np.zeros((length, arenas, VALUES + actions), np.float32), np.zeros(arenas, np.int64)
        )

    def last(self, arena: int, count: int) -> Floats:
        trace = np.empty((min(count, len(self.rows)), self.rows.shape[2]), np.float32)
        _unroll(self.rows, arena, self.written[arena] - len(trace), trace)
        return trace


@kernel
def _unroll(ring: Floats, arena: int, first: int, trace: Floats) -> None:
    for row in range(len(trace)):
        copy_row(ring[(first + row) % len(ring), arena], trace[row])


def blank_steps(rows: int, features: int) -> Steps:
    return Steps(
        arenas=np.zeros(rows, np.int64),
        features=np.zeros((rows, features), np.float32),
        actions=np.zeros(rows, np.int64),
        rewards=np.zeros(rows),
        next_features=np.zeros((rows, features), np.float32),
        next_actions=np.zeros(rows, np.int64),
        terminated=np.zeros(rows, np.bool_),
        ended=np.zeros(rows, np.bool_),
    )


@kernel
def open_episodes(
    ledger: Ledger, arenas: Indices, seeds: Indices, first: int, start: tuple[float, int, float]
) -> None:
    """Number episodes from `first`. `start` is epsilon and the run's decisions and seconds."""
    for row, arena in enumerate(arenas):
        episode = ledger.episodes[arena]
        episode.episode, episode.steps, episode.ticks, episode.score = first + row, 0, 0, 0.0
        episode.outcome = Status.FIGHTING
        episode.epsilon, episode.decisions, episode.seconds = start
        reseed(ledger.dice[arena], ~seeds[row])  # not the world's sequence
        for term in range(ledger.terms.shape[1]):
            ledger.terms[arena, term] = 0.0


@inner_kernel
def _greedy(values: Floats, dice: Dice) -> int:
    """The action of highest value, with ties broken at random."""
    best, ties = 0, 1
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best, ties = action, 1
        elif values[action] == values[best]:
            ties += 1
            best = action if below(dice, ties) == 0 else best
    return best


@kernel
def decide(
    ledger: Ledger,
    scene: Scene,
    arenas: Indices,
    seen: tuple[Floats, Array, Floats],
    epsilon: float,
    actions: Indices,
    steps: Steps,
    traces: Traces,
) -> tuple[int, int, int]:
    """Choose `actions` from what was `seen`: features, reward terms and values, a row an arena.

    Writes the steps just completed to `steps`, and each decision to its arena's trace. Returns
    the number of those steps, their ticks, and the episodes that ended.
    """
    features, terms, values = seen
    completed, ticks, ended = 0, 0, 0
    for row, arena in enumerate(arenas):
        episode, dice, player = ledger.episodes[arena], ledger.dice[arena], scene.now.players[arena]
        explored = roll(dice) < epsilon
        actions[row] = below(dice, values.shape[1]) if explored else _greedy(values[row], dice)

        reward = 0.0
        for term in range(terms.shape[1]):
            reward += terms[row, term]
            ledger.terms[arena, term] += terms[row, term]
        if scene.stances[arena].action != NO_ACTION:
            steps.arenas[completed] = arena
            copy_row(ledger.features[arena], steps.features[completed])
            copy_row(features[row], steps.next_features[completed])
            steps.actions[completed] = scene.stances[arena].action
            steps.next_actions[completed] = actions[row]
            steps.rewards[completed] = reward
            steps.ended[completed] = player.status != Status.FIGHTING
            steps.terminated[completed] = player.status in (Status.WIN, Status.DEATH)
            completed += 1
            episode.steps += 1
        copy_row(features[row], ledger.features[arena])

        if len(traces.rows):
            trace = traces.rows[traces.written[arena] % len(traces.rows), arena]
            traces.written[arena] += 1
            trace[TICK], trace[ACTION], trace[EXPLORED] = player.tick, actions[row], explored
            copy_row(terms[row], trace[REWARDS:])
            copy_row(values[row], trace[VALUES:])

        ticks += player.tick - episode.ticks
        ended += player.status != Status.FIGHTING
        episode.score += reward
        episode.outcome, episode.ticks, episode.kills = player.status, player.tick, player.kills
        episode.damage_dealt, episode.damage_taken = player.damage_dealt, player.damage_taken
    return completed, ticks, ended
