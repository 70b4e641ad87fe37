"""How an action is picked: epsilon-greedily from values, or by chance from probabilities."""

from core.compiled import brief_kernel, inner_kernel
from core.records import Array, Floats, Indices, Table
from core.rng import Rng, random, random_index


@inner_kernel
def _greedy(values: Floats, rng: Rng) -> int:
    """The action of highest value, with ties broken at random."""
    best, ties = 0, 1
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best, ties = action, 1
        elif values[action] == values[best]:
            ties += 1
            if random_index(rng, ties) == 0:
                best = action
    return best


@brief_kernel
def epsilon_greedy(
    values: Floats,
    epsilon: float,
    generators: Table[Rng],
    arenas: Indices,
    actions: Indices,
    explored: Array,
) -> None:
    """Fill `actions` and `explored`, drawing for each row from its own arena's generator."""
    for row, arena in enumerate(arenas):
        rng = generators[arena]
        explored[row] = random(rng) < epsilon
        if explored[row]:
            actions[row] = random_index(rng, values.shape[1])
        else:
            actions[row] = _greedy(values[row], rng)


@brief_kernel
def sample(
    probabilities: Floats,
    epsilon: float,
    generators: Table[Rng],
    arenas: Indices,
    actions: Indices,
    explored: Array,
) -> None:
    """Likewise, by each action's probability. Any but the likeliest counts as exploration."""
    for row, arena in enumerate(arenas):
        chances, left = probabilities[row], random(generators[arena])
        action = likeliest = int(chances.argmax())  # in case rounding leaves their sum too low
        for each in range(len(chances)):
            left -= (1 - epsilon) * chances[each] + epsilon / len(chances)
            if left < 0:
                action = each
                break
        actions[row], explored[row] = action, chances[action] < chances[likeliest]
