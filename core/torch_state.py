"""A user's torch modules, optimisers and tensors as plain arrays, so that no file needs pickle.

torch is never imported here. If the user's code has not imported it, no value is one of its own.
"""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from core.records import Array, Arrays

TENSOR, _GROUPS = "tensor", "param_groups"
_seeding = threading.RLock()


def is_module(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def has_state(value: object) -> bool:
    is_optimiser = "torch" in sys.modules and isinstance(
        value, sys.modules["torch"].optim.Optimizer
    )
    return is_optimiser or is_module(value) or is_tensor(value)


def array_of(tensor: Any) -> Array:
    """A copy. numpy has no bfloat16."""
    plain = tensor.detach().cpu()
    return np.array((plain.float() if "bfloat" in str(plain.dtype) else plain).numpy())


def tensor_of(array: Array) -> Any:
    return sys.modules["torch"].from_numpy(np.array(array))


def arrays_of(value: Any) -> Arrays:
    if is_tensor(value):
        return {TENSOR: array_of(value)}
    state = value.state_dict()
    if is_module(value):
        return {name: array_of(tensor) for name, tensor in state.items()}
    moments = {
        f"{parameter}.{name}": array_of(sys.modules["torch"].as_tensor(tensor))
        for parameter, tensors in state["state"].items()
        for name, tensor in tensors.items()
        if tensor is not None
    }
    return moments | {_GROUPS: np.array(json.dumps(state[_GROUPS], default=float))}


def load(value: Any, arrays: Arrays) -> None:
    """In place. Raises a ValueError if the arrays are of something else."""
    try:
        tensors = {name: tensor_of(each) for name, each in arrays.items() if name != _GROUPS}
        if is_tensor(value):
            value.data = tensors[TENSOR].to(value)
        elif is_module(value):
            value.load_state_dict(tensors)
        else:
            state: dict[int, dict[str, Any]] = {}
            for key, tensor in tensors.items():
                parameter, _, name = key.partition(".")
                state.setdefault(int(parameter), {})[name] = tensor
            value.load_state_dict({"state": state, _GROUPS: json.loads(arrays[_GROUPS].item())})
    except (RuntimeError, LookupError, TypeError) as error:
        raise ValueError(" ".join(str(error).split())) from error


def restored(current: Any, arrays: Arrays) -> Any:
    """`current` with that state, as an optimiser may hold it; a plain tensor is made anew."""
    if arrays.keys() == {TENSOR} and not getattr(current, "requires_grad", False):
        return tensor_of(arrays[TENSOR])
    if not has_state(current):
        raise ValueError("a module or an optimiser must be made in __init__")
    load(current, arrays)
    return current


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For making modules, whose first weights come from torch's global generator."""
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
