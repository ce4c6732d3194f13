"""How Numba is made to compile: machine code for what Python calls, and for nothing else.

Left alone, it optimises every function that a kernel calls, `min` and `np.empty` included, and
makes machine code of each. Then it copies them into the kernel, and does both again.
"""

import contextlib
from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numba
from llvmlite import binding, ir
from numba.core import codegen, compiler, registry
from numba.core.types.misc import unliteral

from lookalike.kernels.cache import ForgivingCache

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_WRAPPERS = ("_ZN7cpython", "cfunc.")
_ENVIRONMENT = "_ZN08NumbaEnv"


def for_python(function: Callable[..., Any], **options: object) -> Callable[..., Any]:
    """A function that compiles on its first call, unless the disk has its code."""
    compiled = numba.njit(nogil=True, pipeline_class=_Compiler, **_OPTIONS, **options)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile on every run.
        compiled._cache = ForgivingCache(function)
    return cast("Callable[..., Any]", compiled)


def for_kernels(function: Callable[..., Any], **options: object) -> object:
    """A function that is compiled as a part of its callers."""
    compiled = numba.njit(no_cpython_wrapper=True, **_OPTIONS, **options)(function)
    template_for = compiled.get_call_template
    # Or else it would be compiled again for each constant that it is called with.
    compiled.get_call_template = lambda given, named: template_for(
        tuple(map(unliteral, given)), named
    )
    return compiled


def intrinsic_type(name: str) -> object:
    """What Numba's type inference takes one of our intrinsics for."""
    from lookalike.kernels import intrinsics

    context = registry.cpu_target.typing_context
    context.refresh()
    return context.resolve_value_type(getattr(intrinsics, name))


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: object) -> object:
        """Numba holds its lock here, so no other package's code meets our kind of library."""
        generator = self.state.targetctx.codegen()
        usual, generator._library_class = generator._library_class, _Library
        try:
            return super().compile_extra(function)
        finally:
            generator._library_class = usual


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function's code. Without a wrapper it is a draft, which its callers finish."""

    @cached_property
    def _is_draft(self) -> bool:
        return not any(each.name.startswith(_WRAPPERS) for each in self.get_defined_functions())

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:
            if function.name.startswith(_WRAPPERS):  # Long, and nearly all calls into Python.
                function.attributes |= {"noinline", "optnone"}
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration and not function.name.startswith(_WRAPPERS):
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _optimize_final_module(self) -> None:
        if not self._is_draft:
            super()._optimize_final_module()
            return
        # This inlines helpers and drops reference counts, which would keep loops from vectorising.
        passes, builder = self._codegen._module_pass_manager(opt=0, cost="cheap")
        passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        if not self._is_draft:
            super()._finalize_final_module()
            return
        # Numba writes to a function's variable for its environment, so that alone has to exist.
        variables = self.create_ir_module(self.name)
        for each in self._final_module.global_variables:
            if each.name.startswith(_ENVIRONMENT):
                variable = ir.GlobalVariable(variables, ir.IntType(8).as_pointer(), each.name)
                variable.linkage, variable.initializer = "common", variable.value_type(None)
        self._codegen._add_module(binding.parse_assembly(str(variables)))
        self._finalized = True
