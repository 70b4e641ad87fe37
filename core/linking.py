"""Shortens the start: has numba do less as it compiles a kernel, and as it loads one.

Left alone, numba optimises every function that a kernel calls, turns it into machine code, and does
both again for each caller of that function. Here it does them once, when the kernel is linked.
This file uses numba's internals, so `pyproject.toml` holds numba to one minor version.
"""

import gc
from graphlib import TopologicalSorter
from typing import Any

from llvmlite import binding as llvm
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime.nrt import rtsys


class _Callee(JITCodeLibrary):
    """The code of a function that only compiled code calls. It stays LLVM's IR."""

    unlinked: Any = None  # its own code alone; None if it came from a cache, and so is whole

    def finalize(self) -> None:
        self.unlinked = code = self._final_module
        for function in code.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"  # so that it is dropped once it is inlined
        # numba stores a pointer in each function's environment variable, so that must exist.
        variables = [str(each) for each in code.global_variables if "NumbaEnv" in each.name]
        self._final_module: Any = llvm.parse_assembly("\n".join(variables))
        self._finalize_final_module()

    def _optimize_functions(self, ll_module: Any) -> None:
        """numba would set its passes up anew for each function, even one that is only declared."""
        ll_module.data_layout = self._codegen._data_layout
        passes, builder = self._codegen._function_pass_manager()
        for function in ll_module.functions:
            if not function.is_declaration:
                passes.run(function, builder)

    def _get_module_for_linking(self) -> Any:
        """For a caller that is not ours, such as a user's own compiled function."""
        if self.unlinked is None:
            return super()._get_module_for_linking()
        _link(whole := self.unlinked.clone(), self._linking_libraries)
        return whole


class _Kernel(JITCodeLibrary):
    """The code of a kernel, with that of all the functions that it reaches."""

    def finalize(self) -> None:
        _link(self._final_module, self._linking_libraries)
        self._linking_libraries.clear()
        super().finalize()


def _link(module: Any, libraries: list[Any]) -> None:
    """Add their code, and that of all they call, to the module."""
    callees: dict[Any, list[Any]] = {}
    unseen = list(libraries)
    while unseen:
        if (library := unseen.pop()) not in callees:
            callees[library] = library._linking_libraries if _unlinked(library) else []
            unseen += callees[library]
    # Callers come first, as LLVM leaves out a function to which nothing refers yet.
    for library in reversed([*TopologicalSorter(callees).static_order()]):
        module.link_in(_unlinked(library) or library._get_module_for_linking(), preserve=True)


def _unlinked(library: Any) -> Any:
    return library.unlinked if isinstance(library, _Callee) else None


class KernelCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        """numba compiles under a lock, so no other thread meets what is changed here."""
        codegen = self.state.targetctx.codegen()
        self.state.library = _Kernel(codegen, func.__qualname__)
        self.state.library.enable_object_caching()
        usual, codegen._library_class = codegen._library_class, _Callee
        collects = gc.isenabled()
        gc.disable()  # the compiler's objects are many, and nearly all of them stay
        try:
            return super().compile_extra(func)
        finally:
            codegen._library_class = usual
            if collects:
                gc.enable()


class KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import all that it can compile. Machine code needs only the runtime."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
