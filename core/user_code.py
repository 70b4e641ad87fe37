"""Loads a class from a user's file, and points at the line when that code fails."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from types import ModuleType

import numpy as np

from core import torch_state
from core.errors import InputError, RunError, ZombieArenaError
from core.experiment.experiment import UserClass
from core.user_state import USER_MODULE_PREFIX


@cache
def _run_file(user_class: UserClass) -> ModuleType:
    name, path = USER_MODULE_PREFIX + user_class.path.stem, str(user_class.path)
    spec = ModuleSpec(name, SourceFileLoader(name, path))  # from which a traceback gets its lines
    module = module_from_spec(spec)
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses look their module up
    with blaming(user_class, failure=InputError):
        exec(compile(user_class.source, user_class.path, "exec"), vars(module))
    return module


def load_class[Base](user_class: UserClass, base: type[Base]) -> type[Base]:
    found = getattr(_run_file(user_class), user_class.name, None)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(
            f"{user_class.path} has no class {user_class.name} that extends {base.__name__}."
        )
    return found


def require_numeric_arrays(owner: object, names: Iterable[str]) -> None:
    for name in names:
        array = getattr(owner, name, None)
        is_numeric = isinstance(array, np.ndarray) and array.dtype.kind in "biuf"
        if not (is_numeric or torch_state.is_module(array) or torch_state.is_tensor(array)):
            raise InputError(
                f"{type(owner).__name__}: '{name}' in policy_arrays must be a numpy array "
                "of numbers, or a torch module or tensor."
            )


@contextmanager
def blaming(*suspects: UserClass, failure: type[ZombieArenaError] = RunError) -> Iterator[None]:
    """Turn an exception that passed through these files into a message with file and line."""
    try:
        yield
    except Exception as error:
        files = {str(suspect.path) for suspect in suspects}
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno) for frame in frames if frame.filename in files]
        if isinstance(error, SyntaxError) and error.filename in files:
            places.append((error.filename, error.lineno))
        if not places:
            raise
        file, line = places[-1]
        raise failure(f"{file}, line {line}: {type(error).__name__}: {error}") from error
