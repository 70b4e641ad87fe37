"""Random numbers for kernels, from a generator whose whole state is one field of a record.

The generator is SplitMix64 (Steele, Lea and Flood, 2014). Each episode has its own, so it
depends only on its seed and its actions, and on no other arena.
"""

import math
from enum import IntEnum

import numpy as np

from core.compiled import inner_kernel, kernel, subroutine
from core.records import Struct

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


class Rng(Struct):
    rng_state: np.uint64


class Stream(IntEnum):
    """The uses of a run's seed. No two share an episode or a random number."""

    TRAINING = 0
    LEARNER = 1
    SELECTION = 2  # the evaluations that pick the best policy
    HELD_OUT = 3  # the evaluations that are reported
    BASELINE = 4
    DEMO = 5


def stream_seed(seed: int, stream: Stream) -> int:
    """A 62-bit seed, which leaves room to add an episode's number in a signed integer."""
    return int(np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64)[0]) >> 2


@inner_kernel
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def reseed(rng: Rng, seed: int) -> None:
    rng.rng_state = _scramble(np.uint64(seed))


@inner_kernel
def random(rng: Rng) -> float:
    """Uniform in [0, 1)."""
    rng.rng_state += _GOLDEN_GAMMA
    return float(np.int64(_scramble(rng.rng_state) >> np.uint64(11))) * 2.0**-53


@inner_kernel
def uniform(rng: Rng, low: float, high: float) -> float:
    return low + (high - low) * random(rng)


@inner_kernel
def random_index(rng: Rng, count: int) -> int:
    """Uniform among 0 .. count - 1."""
    return int(count * random(rng))


@inner_kernel
def random_between(rng: Rng, limits: tuple[int, int]) -> int:
    """Uniform among the whole numbers from the first limit to the second."""
    return limits[0] + random_index(rng, limits[1] - limits[0] + 1)


@subroutine
def normal(rng: Rng, deviation: float) -> float:
    """By the Box-Muller transform."""
    radius = math.sqrt(-2 * math.log(1 - random(rng)))
    return deviation * radius * math.cos(math.tau * random(rng))
