"""Has numba optimise a kernel, and turn it into machine code, only once it is linked.

Left alone, numba does both for every function that the kernel calls, and again for each caller of
that function, which doubles the first start. This file uses numba's internals, so `pyproject.toml`
holds numba to one minor version.
"""

import gc
from typing import Any

from llvmlite import binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Callee(JITCodeLibrary):  # type: ignore[misc]
    """The code of a function that only kernels call. It stays LLVM's IR."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._shared_module = code = self._final_module
        for function in code.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"  # so that it is dropped once it is inlined
        # numba stores a pointer in each function's environment variable, so that must exist.
        variables = [str(each) for each in code.global_variables if "NumbaEnv" in each.name]
        self._final_module: Any = llvm.parse_assembly("\n".join(variables))
        self._finalize_final_module()

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _Kernel(JITCodeLibrary):  # type: ignore[misc]
    """The code of a kernel, with that of all the functions that it reaches."""

    def add_linking_library(self, library: Any) -> None:
        if library not in self._linking_libraries:
            super().add_linking_library(library)
            for callee in library._linking_libraries if isinstance(library, _Callee) else ():
                self.add_linking_library(callee)


class KernelCompiler(Compiler):  # type: ignore[misc]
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
