"""PPO's loss (Schulman and others, 2017), and its slope by each output of the network.

Output 0 is the state's value V. Each head is a softmax over what one control can do, so an action's
probability π(a) is a product over the heads, and the entropy H is a sum.

    ratio = π(a) / the chance with which a was drawn
    loss  = −min(ratio A, clip(ratio) A) + value_weight (V − return)² / 2 − entropy_weight H
"""

import math
from typing import NamedTuple

import numpy as np

from core.agents.network import NetworkShape
from core.compiled import array_subroutine
from core.records import Array, Floats, Indices


class Targets(NamedTuple):
    actions: Indices
    chances: Array  # with which they were drawn
    advantages: Array
    returns: Array


class LossSettings(NamedTuple):
    clip: float
    value_weight: float
    entropy_weight: float


@array_subroutine
def head_softmax(outputs: Floats, shape: NetworkShape) -> tuple[Floats, Floats]:
    """The probability of each output within its head, and its logarithm."""
    chances, logs = np.zeros_like(outputs), np.zeros_like(outputs)
    for row in range(len(outputs)):
        for head in range(len(shape.heads)):
            first, end = shape.heads[head, 0], shape.heads[head, 1]
            highest, total = outputs[row, first], np.float32(0)
            for each in range(first + 1, end):
                highest = max(highest, outputs[row, each])
            for each in range(first, end):
                # With a floor, no product over the heads is denormal, which would be slow.
                logs[row, each] = max(outputs[row, each] - highest, np.float32(-20))
                chances[row, each] = math.exp(logs[row, each])
                total += chances[row, each]
            log_total = math.log(total)
            for each in range(first, end):
                chances[row, each] /= total
                logs[row, each] -= log_total
    return chances, logs


@array_subroutine
def ppo_loss(
    outputs: Floats, shape: NetworkShape, targets: Targets, settings: LossSettings
) -> tuple[Floats, tuple[float, float, float]]:
    """The slopes; and the means of the loss, the entropy, and the KL divergence from the draws."""
    (chances, logs), slopes = head_softmax(outputs, shape), np.zeros_like(outputs)
    loss = entropy = divergence = 0.0
    for row, action in enumerate(targets.actions):
        chance, log, slope = chances[row], logs[row], slopes[row]
        taken, advantage = shape.parts[action, 1:], targets.advantages[row]
        log_ratio = -math.log(targets.chances[row])
        for output in taken:
            log_ratio += log[output]
        ratio = math.exp(log_ratio)
        gain = ratio * advantage
        clipped_gain = min(max(ratio, 1 - settings.clip), 1 + settings.clip) * advantage
        by_log_ratio = -gain if gain <= clipped_gain else 0.0

        for head, (first, end) in enumerate(shape.heads):
            head_entropy = 0.0
            for each in range(first, end):
                head_entropy -= chance[each] * log[each]
            for each in range(first, end):
                slope[each] = by_log_ratio * ((each == taken[head]) - chance[each])
                slope[each] += settings.entropy_weight * chance[each] * (log[each] + head_entropy)
            entropy += head_entropy

        error = outputs[row, 0] - targets.returns[row]
        slope[0] = settings.value_weight * error
        loss += -min(gain, clipped_gain) + settings.value_weight * error**2 / 2
        divergence += ratio - 1 - log_ratio
    share = 1 / len(outputs)
    slopes *= share
    loss -= settings.entropy_weight * entropy
    return slopes, (share * loss, share * entropy, share * divergence)
