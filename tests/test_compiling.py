"""Kernels work whatever was compiled or cached before them, and so does a user's own numba."""

import os
import pickle
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np

from core.pretyped import pretyped
from tests.helpers import ROOT

PROGRAM = """
import sys
import numba
import numpy as np
from core.compiled import array_kernel, array_subroutine, inner_kernel

@inner_kernel
def half(x):
    return max(x, 0.0) / 2

@array_subroutine
def halves(count):
    return np.zeros(count) + half(6.0)

@array_kernel
def inner(count):
    return halves(count).sum()

@array_kernel
def outer(count):
    return inner(count) + halves(1)[0]

@numba.njit
def users(count):
    return halves(count).sum() + np.zeros(count).sum()

print([globals()[name](4) for name in sys.argv[1:]])
"""


def test_in_any_order_and_from_the_cache(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    env = os.environ | {"PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(tmp_path)}

    def results(*names):
        return subprocess.check_output(
            [sys.executable, program, *names], env=env, text=True
        ).strip()

    assert results("inner") == "[12.0]"
    assert (
        results("outer", "inner", "users") == "[15.0, 12.0, 12.0]"
    )  # `inner` is loaded for `outer`


class Weighted(NamedTuple):
    values: np.ndarray
    weight: float


def test_a_pretyped_tuple_is_read_as_the_plain_one_is():
    total = numba.njit(lambda fields: fields.values.sum() * fields.weight)
    plain = Weighted(np.arange(4.0), 2.0)
    assert total(typed := pretyped(plain)) == total(plain) == 12
    assert len(total.signatures) == 1
    assert total(typed._replace(values=np.arange(5))) == 20  # integers, of the same size
    assert total(typed._replace(values=np.arange(6.0)[::2])) == 12
    assert total(pickle.loads(pickle.dumps(typed))) == 12
