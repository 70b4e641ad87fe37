"""The rollout's bookkeeping, in kernels: pairing decisions into steps, and adding up episodes."""

from typing import NamedTuple

import numpy as np

from core.agents.agent import Choices, Steps
from core.agents.n_step import copy_row
from core.compiled import brief_kernel
from core.envs.vector import TimeStep
from core.recording.traces import Traces, note_decision
from core.records import Array, Floats, Indices, Table, table
from core.rng import Rng, reseed
from core.storage.episodes import Episode, Episodes
from core.tasks.scene import NO_ACTION, Scene
from core.worlds.contract import Status


class EpisodeStatistics(NamedTuple):
    """What the rollout keeps about each arena's episode."""

    episodes: Table[Episode]
    terms: Array  # the return so far, by reward term
    features: Floats  # at the last decision
    generators: Table[Rng]  # from which the agent explores

    @classmethod
    def blank(cls, arenas: int, features: int) -> EpisodeStatistics:
        last_features = np.zeros((arenas, features), np.float32)
        return cls(*Episodes.blank(arenas), last_features, table(Rng, arenas))


@brief_kernel
def begin_episodes(
    statistics: EpisodeStatistics,
    arenas: Indices,
    seeds: Indices,
    first_number: int,
    start: tuple[float, int, float],
) -> None:
    """`start` is epsilon, and the run's decisions and seconds."""
    for row, arena in enumerate(arenas):
        episode = statistics.episodes[arena]
        episode.episode, episode.outcome = first_number + row, Status.FIGHTING
        episode.steps, episode.ticks, episode.score = 0, 0, 0.0
        episode.epsilon, episode.decisions, episode.seconds = start
        reseed(statistics.generators[arena], ~seeds[row])  # the world draws from the seed itself
        for term in range(statistics.terms.shape[1]):
            statistics.terms[arena, term] = 0.0


@brief_kernel
def record_decisions(
    statistics: EpisodeStatistics,
    scene: Scene,
    arenas: Indices,
    seen: TimeStep,
    chosen: Choices,
    steps: Steps,
    traces: Traces,
) -> tuple[int, int, int]:
    """Fill `steps` with those that these decisions complete. An episode's first completes none.

    Returns the number of those steps, their ticks, and the number of episodes that ended.
    """
    completed, ticks, ended = 0, 0, 0
    for row, arena in enumerate(arenas):
        episode, player = statistics.episodes[arena], scene.now.players[arena]
        terms, last_action = seen.reward_terms[row], scene.action_states[arena].action
        reward = 0.0
        for term in range(len(terms)):
            reward += terms[term]
            statistics.terms[arena, term] += terms[term]

        if last_action != NO_ACTION:
            steps.arenas[completed] = arena
            copy_row(statistics.features[arena], steps.features[completed])
            copy_row(seen.features[row], steps.next_features[completed])
            steps.actions[completed] = last_action
            steps.next_actions[completed] = chosen.actions[row]
            steps.rewards[completed] = reward
            steps.terminated[completed] = seen.terminated[row]
            steps.ended[completed] = seen.ended[row]
            completed += 1
            episode.steps += 1
        copy_row(seen.features[row], statistics.features[arena])
        if len(traces.rows):
            value = chosen.state_values[row] if len(chosen.state_values) else np.nan
            choice = (chosen.actions[row], chosen.explored[row], value)
            note_decision(traces, scene.now.players, arena, choice, terms, chosen.values[row])

        ticks += player.tick - episode.ticks
        ended += seen.ended[row]
        episode.score += reward
        episode.outcome, episode.ticks, episode.kills = player.status, player.tick, player.kills
        episode.damage_dealt, episode.damage_taken = player.damage_dealt, player.damage_taken
    return completed, ticks, ended
