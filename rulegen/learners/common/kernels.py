"""How the Numba kernels are compiled: on first use, cached on disk, and free of the interpreter's lock."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from rulegen.progress import status

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Call a kernel with one set of types only: a read-only or wider array would compile it again."""
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates no array. It counts no references, so it compiles and calls much faster."""
    return _compiled(function, _nrt=False)


def vector_kernel(function: Function) -> Function:
    """A lean kernel that may add its floats in any order, so that its sums use vector instructions."""
    return _compiled(function, _nrt=False, fastmath={"reassoc", "contract"})


def subroutine(function: Function) -> Function:
    """A part of a lean kernel. It is compiled with no entry for Python, which runs it as it is written."""
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


def unchecked(dispatcher: Function) -> Function:
    """Fix a kernel's types at its first call. To find those of a named tuple takes longer than a short run.

    A later call with other types would misread its arrays, and no other kernel can call the result.
    """
    entry: Callable[..., Any] | None = None

    @wraps(dispatcher)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = cast(Any, dispatcher).compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return cast(Function, call)


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    # This fails if neither the package's folder nor the user's cache can be written.
    with suppress(RuntimeError, OSError):
        dispatcher._cache = _TolerantCache(function)
    return cast(Function, dispatcher)


class _TolerantCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache stops the program on a damaged file or a full disk. This one only costs a compile."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        status("Compiling the learner for this machine. This happens once, and takes a few seconds")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())
