"""A quicker compiler for the steps that only kernels call. It rests on numba's private names.

numba would optimise each step and make machine code of it, and then do both again in every caller
up to the kernel. Here a step stays unoptimised LLVM code until the kernel has taken it in.
"""

from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Overriding only some of these, in a numba that has renamed the others, would not be safe.
attrgetter(
    "_optimize_final_module", "_finalize_final_module", "get_pointer_to_function", "codegen"
)(JITCodeLibrary)


class _UnfinishedLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0  # as for any function without a wrapper for Python

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class StepCompiler(Compiler):
    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _UnfinishedLibrary(self.state.targetctx.codegen(), name)
        return super().define_pipelines()
