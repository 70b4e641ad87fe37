"""A network with two hidden ReLU layers, its gradient, and Adam.

All weights lie in one flat array, so that copying, averaging and Adam are single loops.
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiled import array_kernel
from core.records import Floats, Indices

ADAM_BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-6
# Adam's moments for a unit that is never active decay into denormal numbers, which are slow.
NEGLIGIBLE = 1e-12


class Shape(NamedTuple):
    inputs: int
    width: int
    outputs: int


def initial_weights(shape: Shape, rng: np.random.Generator) -> Floats:
    """Each layer is a matrix with its biases as one more row."""
    layers = [(shape.inputs, shape.width), (shape.width, shape.width), (shape.width, shape.outputs)]
    return np.concatenate(
        [rng.uniform(-1, 1, (rows + 1) * columns) / math.sqrt(rows) for rows, columns in layers]
    ).astype(np.float32)


@array_kernel
def _layers(weights: Floats, shape: Shape) -> tuple[Floats, Floats, Floats]:
    second = (shape.inputs + 1) * shape.width
    third = second + (shape.width + 1) * shape.width
    return (
        weights[:second].reshape(shape.inputs + 1, shape.width),
        weights[second:third].reshape(shape.width + 1, shape.width),
        weights[third:].reshape(shape.width + 1, shape.outputs),
    )


@array_kernel
def _apply(layer: Floats, inputs: Floats, floor: np.float32) -> Floats:
    """max(floor, inputs @ matrix + biases)."""
    outputs: Floats = np.dot(inputs, layer[:-1])
    biases = layer[-1]
    for row in range(outputs.shape[0]):
        for unit in range(outputs.shape[1]):
            outputs[row, unit] = max(outputs[row, unit] + biases[unit], floor)
    return outputs


@array_kernel
def forward(weights: Floats, shape: Shape, inputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The activations of the three layers. The last are the action values."""
    first, second, third = _layers(weights, shape)
    hidden = _apply(first, inputs, np.float32(0))
    deeper = _apply(second, hidden, np.float32(0))
    return hidden, deeper, _apply(third, deeper, np.float32(-1e30))


@array_kernel
def _through_relu(errors: Floats, activations: Floats, inputs: Floats, gradient: Floats) -> None:
    """Carry `errors` back through a layer's ReLU, in place, and fill that layer's gradient."""
    biases = gradient[-1]
    for row in range(errors.shape[0]):
        for unit in range(errors.shape[1]):
            errors[row, unit] *= activations[row, unit] > 0
            biases[unit] += errors[row, unit]
    np.dot(inputs.T, errors, gradient[:-1])


@array_kernel
def huber_gradient(
    weights: Floats, shape: Shape, inputs: Floats, actions: Indices, targets: Floats
) -> Floats:
    """The gradient of the mean Huber loss between the values of `actions` and `targets`."""
    hidden, deeper, values = forward(weights, shape, inputs)
    _, second, third = _layers(weights, shape)
    gradient = np.zeros_like(weights)
    first_gradient, second_gradient, third_gradient = _layers(gradient, shape)

    # Only one output a row has an error, so the last layer needs no matrix product.
    errors = np.empty_like(deeper)
    for row, action in enumerate(actions):
        error = np.float32(min(max(values[row, action] - targets[row], -1), 1) / len(actions))
        third_gradient[-1, action] += error
        for unit in range(shape.width):
            third_gradient[unit, action] += error * deeper[row, unit]
            errors[row, unit] = error * third[unit, action]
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
