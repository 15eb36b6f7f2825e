"""How the Numba kernels are compiled: on first use, cached on disk, and free of the interpreter's lock."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from rulegen.progress import status

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Call a kernel with one set of types only: a read-only or wider array would compile it again."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, numba.njit(**options)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        status("Compiling the learner for this machine. This happens once, and takes a few seconds")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
