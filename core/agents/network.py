"""A network with two hidden ReLU layers, its gradient, and Adam. The DQN and PPO share it.

Output 0 is for the state. The others form heads, and each action picks one output from every head.
So what is learned about "back, turn left" also counts for "back" and for every other left turn.

All weights lie in one flat array, so that copying, averaging and Adam are single loops.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from core.agents.n_step import copy_row
from core.compiled import array_kernel, array_subroutine
from core.experiment.controls import ACTION_CONTROLS
from core.records import Floats, Indices
from core.tasks import Action

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-6
# Adam's moments for a unit that is never active decay into denormal numbers, which are slow.
NEGLIGIBLE = 1e-12


class NetworkShape(NamedTuple):
    inputs: int
    width: int
    outputs: int
    parts: Indices  # for each action, output 0 and then its output in each head
    heads: Indices  # for each, its first output and the one after its last

    @classmethod
    def of(
        cls, inputs: int, width: int, actions: Sequence[Action], heads: Iterable[Sequence[str]]
    ) -> NetworkShape:
        """A head has an output for each combination of its controls that some action holds."""
        parts, ends = [np.zeros(len(actions), np.int64)], [1]
        for controls in heads:
            held = [[action[name] for name in controls] for action in actions]
            combinations, choices = np.unique(held, axis=0, return_inverse=True)
            parts.append(ends[-1] + choices.ravel())
            ends.append(ends[-1] + len(combinations))
        spans = np.column_stack([ends[:-1], ends[1:]]).astype(np.int64)
        return cls(inputs, width, ends[-1], np.column_stack(parts), spans)


def chosen_controls(actions: Sequence[Action]) -> list[str]:
    """Those in which the actions differ."""
    return [name for name in ACTION_CONTROLS if len({action[name] for action in actions}) > 1]


def output_layer(weights: Floats, shape: NetworkShape) -> Floats:
    """A view, with a column for each output."""
    return weights[-(shape.width + 1) * shape.outputs :].reshape(-1, shape.outputs)


def initial_weights(shape: NetworkShape, rng: np.random.Generator) -> Floats:
    """Each layer is a matrix with its biases as one more row."""
    layers = [(shape.inputs, shape.width), (shape.width, shape.width), (shape.width, shape.outputs)]
    return np.concatenate(
        [rng.uniform(-1, 1, (rows + 1) * columns) / math.sqrt(rows) for rows, columns in layers]
    ).astype(np.float32)


@array_subroutine
def _layers(weights: Floats, shape: NetworkShape) -> tuple[Floats, Floats, Floats]:
    second = (shape.inputs + 1) * shape.width
    third = second + (shape.width + 1) * shape.width
    return (
        weights[:second].reshape(shape.inputs + 1, shape.width),
        weights[second:third].reshape(shape.width + 1, shape.width),
        weights[third:].reshape(shape.width + 1, shape.outputs),
    )


@array_subroutine
def _apply(layer: Floats, inputs: Floats, floor: np.float32) -> Floats:
    """max(floor, inputs @ matrix + biases)."""
    outputs: Floats = np.dot(inputs, layer[:-1])
    biases = layer[-1]
    for row in range(outputs.shape[0]):
        for unit in range(outputs.shape[1]):
            outputs[row, unit] = max(outputs[row, unit] + biases[unit], floor)
    return outputs


@array_subroutine
def forward(weights: Floats, shape: NetworkShape, inputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The activations of the two hidden layers, and the outputs."""
    first, second, third = _layers(weights, shape)
    hidden = _apply(first, inputs, np.float32(0))
    deeper = _apply(second, hidden, np.float32(0))
    return hidden, deeper, _apply(third, deeper, np.float32(-1e30))


@array_subroutine
def gather(features: Floats, rows: Indices) -> Floats:
    batch = np.empty((len(rows), features.shape[1]), np.float32)
    for row in range(len(rows)):
        copy_row(features[rows[row]], batch[row])
    return batch


@array_subroutine
def transposed(matrix: Floats) -> Floats:
    copy = np.empty((matrix.shape[1], matrix.shape[0]), np.float32)
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            copy[column, row] = matrix[row, column]
    return copy


@array_subroutine
def _through_relu(errors: Floats, activations: Floats, inputs: Floats, gradient: Floats) -> None:
    """Carry `errors` back through a layer's ReLU, in place, and fill that layer's gradient."""
    biases = gradient[-1]
    for row in range(errors.shape[0]):
        for unit in range(errors.shape[1]):
            errors[row, unit] *= activations[row, unit] > 0
            biases[unit] += errors[row, unit]
    np.dot(inputs.T, errors, gradient[:-1])


@array_subroutine
def backward(
    weights: Floats, shape: NetworkShape, activations: tuple[Floats, Floats, Floats], errors: Floats
) -> Floats:
    """The gradient of a loss whose slope by each output is in `errors`.

    `activations` are the inputs and the two hidden layers.
    """
    inputs, hidden, deeper = activations
    _, second, third = _layers(weights, shape)
    gradient = np.zeros_like(weights)
    first_gradient, second_gradient, third_gradient = _layers(gradient, shape)
    for row in range(len(errors)):
        for output in range(shape.outputs):
            third_gradient[-1, output] += errors[row, output]
    np.dot(deeper.T, errors, third_gradient[:-1])
    errors = np.dot(errors, third[:-1].T)
    _through_relu(errors, deeper, hidden, second_gradient)
    _through_relu(np.dot(errors, second[:-1].T), hidden, inputs, first_gradient)
    return gradient


@array_kernel
def adam(weights: Floats, gradient: Floats, moments: Floats, step: int, rate: float) -> None:
    """The `step`-th step, from 1, of Adam (Kingma and Ba, 2015)."""
    size = np.float32(rate * math.sqrt(1 - ADAM_BETAS[1] ** step) / (1 - ADAM_BETAS[0] ** step))
    fade, square_fade = np.float32(1 - ADAM_BETAS[0]), np.float32(1 - ADAM_BETAS[1])
    means, squares = moments[0], moments[1]
    for index in range(len(weights)):
        slope = gradient[index] + np.float32(NEGLIGIBLE)
        means[index] += fade * (slope - means[index])
        squares[index] += square_fade * (slope * slope - squares[index])
        weights[index] -= size * means[index] / (np.sqrt(squares[index]) + np.float32(ADAM_EPSILON))


@array_kernel
def polyak_update(average: Floats, weights: Floats, share: float) -> None:
    """Move an average this share of the way to the weights."""
    for index in range(len(weights)):
        average[index] += np.float32(share) * (weights[index] - average[index])
