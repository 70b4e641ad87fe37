"""Spares numba from working out the type of a long-lived named tuple at every call of a kernel.

That takes about 5 µs for a Scene, several times as long as the rest of a small call. This file uses
numba's internals, as `linking.py` does.
"""

from functools import cache, cached_property
from typing import Any, cast

import numba
from numba._dispatcher import compute_fingerprint
from numba.extending import typeof_impl

_TYPES: dict[bytes, Any] = {}  # as each takes milliseconds to build


class _Pretyped:
    _plain: Any  # the named tuple's own class
    _asdict = property()  # hidden, as numba inspects every field of a tuple that has it

    @cached_property
    def _numba_type_(self) -> Any:
        """numba reads this from any value that it cannot inspect."""
        plain = self._plain._make(self)
        if (fingerprint := compute_fingerprint(plain)) not in _TYPES:
            _TYPES[fingerprint] = numba.typeof(plain)
        return _TYPES[fingerprint]

    def __reduce__(self) -> tuple[Any, ...]:
        return pretyped, (self._plain._make(self),)


typeof_impl.register(_Pretyped)(lambda value, context: value._numba_type_)


@cache
def _subclass(plain: Any) -> Any:
    return type(plain.__name__, (_Pretyped, plain), {"_plain": plain})


def pretyped[Fields: tuple[Any, ...]](fields: Fields) -> Fields:
    """It has all the methods but `_asdict`. Pass it to kernels on its own, not within a tuple."""
    plain: Any = type(fields)
    return cast("Fields", _subclass(plain)._make(fields))
