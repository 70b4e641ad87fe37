"""Loads Qt. It must come before pyqtgraph and qasync, which would pick PyQt where they find it."""

import builtins

_plain_import = builtins.__import__
import PySide6.QtCore  # noqa: E402, F401

# To offer `from __feature__ import ...`, which we do not use, PySide reads and keeps the source
# of every module that is imported after it. For numba and scipy that is a lot of time and memory.
builtins.__import__ = _plain_import
