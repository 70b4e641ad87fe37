"""Checks the arrays that a user's code may have made, before kernels index by them."""

import math

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from core import torch_state
from core.compiled import brief_kernel
from core.errors import RunError
from core.records import Array, Indices


@brief_kernel
def _all_finite(values: Array) -> bool:
    finite = True
    for value in values:
        finite &= abs(value) < math.inf
    return finite


@brief_kernel
def all_below(values: Indices, limit: int) -> bool:
    within = True
    for value in values:
        within &= 0 <= value < limit
    return within


def numbers(
    method: str, result: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike, cure: str = ""
) -> Array:
    """What `method` returned, as a contiguous array of finite numbers."""
    array = _shaped(method, result, shape, dtype)
    if not _all_finite(array.reshape(-1)):
        raise RunError(f"{method}() returned numbers that are no longer finite. {cure}".strip())
    return array


def indices(method: str, result: ArrayLike, count: int, limit: int) -> Indices:
    """What `method` returned, as `count` whole numbers from 0 up to `limit`."""
    array = _shaped(method, result, (count,), np.int64)
    are_whole = array is result or (array == _shaped(method, result, (count,), float)).all()
    if not (are_whole and all_below(array, limit)):
        raise RunError(f"{method}() must return whole numbers from 0 to {limit - 1}.")
    return array


def _shaped(method: str, result: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    try:
        plain = torch_state.array_of(result) if torch_state.is_tensor(result) else result
        array = np.ascontiguousarray(plain, dtype)
    except TypeError, ValueError:
        raise RunError(f"{method}() must return an array of numbers.") from None
    if array.shape != shape:
        raise RunError(f"{method}() returned an array of shape {array.shape}, not {shape}.")
    return array
