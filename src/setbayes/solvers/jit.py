"""Compiled loops. Importing this loads numba, so import a module of kernels late.

numba stamps its cache with the defining file only: keep kernels that call each other in one file.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from setbayes import clock

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# As in numpy, dividing by zero gives inf or nan, which spares a test at every division.
_OPTIONS = {"nogil": True, "error_model": "numpy"}


def jit(function: Kernel) -> Kernel:
    """Compile the function when it is first called, and keep the result on disk if possible."""
    try:
        kernel = numba.njit(cache=True, **_OPTIONS)(function)
        wait = "compiling inner loops, which only the first run has to do"
    except RuntimeError:  # no cache folder is writable
        kernel = numba.njit(**_OPTIONS)(function)
        wait = "compiling inner loops; set NUMBA_CACHE_DIR to a writable folder to keep them"
    compile_for = getattr(kernel, "compile", None)  # absent under NUMBA_DISABLE_JIT

    def announced(signature: Any) -> Any:
        clock.progress(wait)
        return compile_for and compile_for(signature)

    kernel.compile = announced
    return kernel
